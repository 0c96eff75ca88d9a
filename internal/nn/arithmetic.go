package nn

import (
	"math"

	"glacis/internal/nn/kernel"
)

func sameShape(op string, a, b *Tensor) {
	need(a.Rows == b.Rows && a.Cols == b.Cols, "%s of %v and %v", op, a, b)
}

// Add is a + b.
func (t *Tape) Add(a, b *Tensor) *Tensor { return t.AddScaled(a, b, 1) }

// Sub is a - b.
func (t *Tape) Sub(a, b *Tensor) *Tensor { return t.AddScaled(a, b, -1) }

// AddScaled is a + factor × b, as for a loss with a weighted term.
func (t *Tape) AddScaled(a, b *Tensor, factor float32) *Tensor {
	sameShape("sum", a, b)
	out := t.result(a.Rows, a.Cols, a, b)
	apply(kernel.AddScaled, out.Data, a.Data, b.Data, factor)
	out.backward = func(grad []float32) {
		t.addGrad(b, grad, factor)
		t.passGrad(out, a)
	}
	return out
}

// Scale is factor × x.
func (t *Tape) Scale(x *Tensor, factor float32) *Tensor {
	out := t.result(x.Rows, x.Cols, x)
	apply(kernel.Scale, out.Data, x.Data, x.Data, factor)
	out.backward = func(grad []float32) { t.addGrad(x, grad, factor) }
	return out
}

// Mul is the product of a and b, element by element.
func (t *Tape) Mul(a, b *Tensor) *Tensor {
	sameShape("Mul", a, b)
	out := t.result(a.Rows, a.Cols, a, b)
	apply(kernel.Product, out.Data, a.Data, b.Data, 0)
	out.backward = func(grad []float32) {
		apply(kernel.AddProduct, t.Grad(a), grad, b.Data, 0)
		apply(kernel.AddProduct, t.Grad(b), grad, a.Data, 0)
	}
	return out
}

// Map applies f, which returns its value and its derivative, to each element. f is called from several goroutines.
func (t *Tape) Map(x *Tensor, f func(x float32) (y, slope float32)) *Tensor {
	out := t.result(x.Rows, x.Cols, x)
	slopes := t.keep(out, len(x.Data))
	spans(len(x.Data), grain/8, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			out.Data[i], slopes[i] = f(x.Data[i])
		}
	})
	out.backward = func(grad []float32) { apply(kernel.AddProduct, t.Grad(x), grad, slopes, 0) }
	return out
}

// Sum adds all elements into a 1×1 tensor.
func (t *Tape) Sum(x *Tensor) *Tensor { return t.sumTimes(x, 1) }

// Mean is the mean of all elements, or 0 of none.
func (t *Tape) Mean(x *Tensor) *Tensor { return t.sumTimes(x, 1/float64(max(1, len(x.Data)))) }

func (t *Tape) sumTimes(x *Tensor, factor float64) *Tensor {
	out := t.result(1, 1, x)
	out.Data[0] = float32(factor * total(len(x.Data), 1, func(lo, hi int) (sum float64) {
		for _, v := range x.Data[lo:hi] {
			sum += float64(v)
		}
		return sum
	}))
	out.backward = func(grad []float32) {
		sum, share := t.Grad(x), grad[0]*float32(factor)
		for i := range sum {
			sum[i] += share
		}
	}
	return out
}

// RowDot is the dot product of each row of a with the same row of b, as one column.
func (t *Tape) RowDot(a, b *Tensor) *Tensor {
	sameShape("RowDot", a, b)
	out := t.result(a.Rows, 1, a, b)
	eachPiece(a.Rows, a.Cols, func(i, lo, hi int) { out.Data[i] = kernel.Dot(a.Data[lo:hi], b.Data[lo:hi]) })
	out.backward = func(grad []float32) {
		addScaledPieces(t.Grad(a), b.Data, grad)
		addScaledPieces(t.Grad(b), a.Data, grad)
	}
	return out
}

// ScaleRows multiplies each row of x by its factor in by. With several columns in by, as for attention heads, each
// scales an equal share of x's columns.
func (t *Tape) ScaleRows(x, by *Tensor) *Tensor {
	need(x.Rows == by.Rows && by.Cols > 0 && x.Cols%by.Cols == 0, "ScaleRows of %v by %v", x, by)
	out, width := t.result(x.Rows, x.Cols, x, by), x.Cols/by.Cols
	eachPiece(len(by.Data), width, func(i, lo, hi int) {
		kernel.Scale.Apply(out.Data[lo:hi], x.Data[lo:hi], x.Data[lo:hi], by.Data[i])
	})
	out.backward = func(grad []float32) {
		addScaledPieces(t.Grad(x), grad, by.Data)
		sum := t.Grad(by)
		eachPiece(len(sum), width, func(i, lo, hi int) { sum[i] += kernel.Dot(grad[lo:hi], x.Data[lo:hi]) })
	}
	return out
}

// Norm is the Euclidean length of each row, as one column. It is never quite zero, so that it has a derivative.
func (t *Tape) Norm(x *Tensor) *Tensor {
	return t.Map(t.RowDot(x, x), func(squares float32) (float32, float32) {
		length := float32(math.Sqrt(float64(squares) + 1e-12))
		return length, 0.5 / length
	})
}

// Normalize scales each row to unit length.
func (t *Tape) Normalize(x *Tensor) *Tensor {
	return t.ScaleRows(x, t.Map(t.Norm(x), func(length float32) (float32, float32) {
		return 1 / length, -1 / (length * length)
	}))
}

// eachPiece visits count adjacent pieces of width elements, in parallel.
func eachPiece(count, width int, visit func(i, lo, hi int)) {
	rowSpans(count, width+16, func(first, end int) {
		for i := first; i < end; i++ {
			visit(i, i*width, (i+1)*width)
		}
	})
}

// addScaledPieces cuts src into one piece for each factor, and adds the scaled pieces to dst unless that is nil.
func addScaledPieces(dst, src, factors []float32) {
	if len(dst) > 0 {
		eachPiece(len(factors), len(src)/len(factors), func(i, lo, hi int) {
			kernel.AddScaled.Apply(dst[lo:hi], dst[lo:hi], src[lo:hi], factors[i])
		})
	}
}
