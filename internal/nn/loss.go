package nn

import (
	"math"

	"glacis/internal/nn/kernel"
)

// loss builds a 1×1 loss of x from terms, which returns the summed loss of rows lo to hi-1 and writes its derivative
// by those rows. The sum is divided by weight; with no weight at all the loss is 0.
func (t *Tape) loss(x *Tensor, weight float64, terms func(lo, hi int, slopes []float32) float64) *Tensor {
	out := t.result(1, 1, x)
	slopes := t.keep(out, len(x.Data))
	scale := 0.0
	if weight != 0 {
		scale = 1 / weight
	}
	out.Data[0] = float32(scale * total(x.Rows, 4*x.Cols, func(lo, hi int) float64 {
		return terms(lo, hi, slopes[lo*x.Cols:hi*x.Cols])
	}))
	out.backward = func(grad []float32) { t.addGrad(x, slopes, grad[0]*float32(scale)) }
	return out
}

// BinaryCrossEntropy is the weighted mean loss of one logit for each target between 0 and 1. weights may be nil; a
// weight of 0 masks its element.
func (t *Tape) BinaryCrossEntropy(logits *Tensor, targets, weights []float32) *Tensor {
	n := len(logits.Data)
	need(len(targets) == n && (weights == nil || len(weights) == n), "%d targets and %d weights for %v",
		len(targets), len(weights), logits)
	all := float64(n)
	if weights != nil {
		all = 0
		for _, w := range weights {
			all += float64(w)
		}
	}
	return t.loss(logits, all, func(lo, _ int, slopes []float32) (sum float64) {
		first := lo * logits.Cols
		z := logits.Data[first:]
		kernel.Sigmoid.Apply(slopes, z, z, 0)
		for i, p := range slopes {
			y, w := targets[first+i], weightOf(weights, first+i)
			slopes[i] = 0
			if w != 0 {
				// -log of the likelier side's probability is log(1 + e^-|z|), which never overflows.
				sum += float64(w) * (float64(max(z[i], 0)-z[i]*y) - math.Log(float64(max(p, 1-p))))
				slopes[i] = w * (p - y)
			}
		}
		return sum
	})
}

func weightOf(weights []float32, i int) float32 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// CrossEntropy is the mean loss of a row of logits for each label, weighted by class unless classWeights is nil. A
// label of -1 masks its row.
func (t *Tape) CrossEntropy(logits *Tensor, labels []int32, classWeights []float32) *Tensor {
	need(len(labels) == logits.Rows, "%d labels for %v", len(labels), logits)
	all, cols := 0.0, logits.Cols
	for _, label := range labels {
		if int(label) >= cols {
			need(false, "label %d for %v", label, logits)
		} else if label >= 0 {
			all += float64(weightOf(classWeights, int(label)))
		}
	}
	return t.loss(logits, all, func(lo, hi int, slopes []float32) (sum float64) {
		exponentials(slopes, logits.Data[lo*cols:hi*cols], cols)
		for i, label := range labels[lo:hi] {
			row, z := slopes[i*cols:][:cols], logits.Row(lo+i)
			if label < 0 {
				clear(row)
				continue
			}
			w, mass := weightOf(classWeights, int(label)), sumOf(row)
			sum += float64(w) * (math.Log(float64(mass)) + float64(largest(z)-z[label]))
			kernel.Scale.Apply(row, row, row, w/mass)
			row[label] -= w
		}
		return sum
	})
}

// MeanSquaredError is the mean of (x - target)² over all elements.
func (t *Tape) MeanSquaredError(x, target *Tensor) *Tensor {
	diff := t.Sub(x, target)
	return t.loss(diff, float64(len(diff.Data)), func(lo, hi int, slopes []float32) float64 {
		d := diff.Data[lo*diff.Cols : hi*diff.Cols]
		kernel.Scale.Apply(slopes, d, d, 2)
		return float64(kernel.Dot(d, d))
	})
}

// MarginLoss is the mean of max(0, margin - better + worse): each score in better should beat its rival by margin.
func (t *Tape) MarginLoss(better, worse *Tensor, margin float32) *Tensor {
	return t.Mean(t.Map(t.Sub(worse, better), func(lead float32) (float32, float32) {
		if margin+lead <= 0 {
			return 0, 0
		}
		return margin + lead, 1
	}))
}

// Softmax turns each row into probabilities.
func (t *Tape) Softmax(x *Tensor) *Tensor {
	out := t.result(x.Rows, x.Cols, x)
	rowSpans(x.Rows, 4*x.Cols, func(lo, hi int) {
		exponentials(out.Data[lo*x.Cols:hi*x.Cols], x.Data[lo*x.Cols:hi*x.Cols], x.Cols)
		for i := lo; i < hi; i++ {
			kernel.Scale.Apply(out.Row(i), out.Row(i), out.Row(i), 1/sumOf(out.Row(i)))
		}
	})
	out.backward = func(grad []float32) {
		eachPiece(x.Rows, x.Cols, func(_, lo, hi int) { revertSoftmax(grad[lo:hi], out.Data[lo:hi]) })
		t.passGrad(out, x)
	}
	return out
}

// revertSoftmax turns the gradient of the probabilities p into that of their logits, in place.
func revertSoftmax(grad, p []float32) {
	var mean float32
	for i, g := range grad {
		mean += g * p[i]
	}
	for i, g := range grad {
		grad[i] = p[i] * (g - mean)
	}
}

// exponentials sets dst to e^(z - the largest of its row), for rows of cols elements.
func exponentials(dst, z []float32, cols int) {
	for lo := 0; lo < len(z); lo += cols {
		row, to := z[lo:lo+cols], dst[lo:lo+cols]
		top := largest(row)
		for i, v := range row {
			to[i] = v - top
		}
	}
	kernel.Exp.Apply(dst, dst, dst, 0)
}

func largest(values []float32) float32 {
	top := values[0]
	for _, v := range values[1:] {
		top = max(top, v)
	}
	return top
}

func sumOf(values []float32) (sum float32) {
	for _, v := range values {
		sum += v
	}
	return sum
}
