package nn

import (
	"cmp"
	"math"

	"glacis/internal/nn/kernel"
)

// Adam is the optimiser of Kingma and Ba with decoupled weight decay (AdamW). A weight, or a row of an embedding,
// that got no gradient is left alone, so a step costs what the batch touched. The zero value is ready to use.
type Adam struct {
	Rate        float64 // 0.001 if zero
	WeightDecay float64
	Clip        float64 // if positive, the gradient is scaled down to at most this norm

	moments map[*param]*moments
}

type moments struct {
	mean, square []float32
	steps        float64
}

const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// Step moves the weights against the gradients gathered since the last step, at factor times the rate.
func (a *Adam) Step(params *Params, factor float64) {
	rate := cmp.Or(a.Rate, 0.001) * factor
	step := kernel.AdamStep{Beta1: beta1, Beta2: beta2, GradScale: 1, Keep: float32(1 - rate*a.WeightDecay)}
	if a.Clip > 0 {
		step.GradScale = float32(min(1, a.Clip/(params.gradNorm()+1e-6)))
	}
	for _, w := range params.all {
		count, size := w.parts()
		if count == 0 {
			continue
		}
		m := a.momentsOf(w)
		m.steps++
		correction := math.Sqrt(1 - math.Pow(beta2, m.steps))
		step.Rate = float32(rate * correction / (1 - math.Pow(beta1, m.steps)))
		step.Epsilon = float32(epsilon * correction)
		rowSpans(count, size, func(first, end int) {
			for i := first; i < end; i++ {
				lo, hi := w.part(i)
				step.Apply(w.Data[lo:hi], w.sum[lo:hi], m.mean[lo:hi], m.square[lo:hi])
			}
		})
		w.settle()
	}
}

func (a *Adam) momentsOf(w *param) *moments {
	if a.moments == nil {
		a.moments = map[*param]*moments{}
	}
	if a.moments[w] == nil {
		a.moments[w] = &moments{mean: make([]float32, len(w.Data)), square: make([]float32, len(w.Data))}
	}
	return a.moments[w]
}

func (p *Params) gradNorm() float64 {
	squares := 0.0
	for _, w := range p.all {
		count, _ := w.parts()
		for i := range count {
			lo, hi := w.part(i)
			squares += float64(kernel.Dot(w.sum[lo:hi], w.sum[lo:hi]))
		}
	}
	return math.Sqrt(squares)
}

// Schedule gives the factor on the learning rate at a step, counted from 0, of all the steps planned.
type Schedule func(step, steps int) float64

// Cosine rises evenly over the share warmup of the steps, then falls to zero along half a cosine wave.
func Cosine(warmup float64) Schedule {
	return func(step, steps int) float64 {
		rising := math.Floor(warmup * float64(steps))
		if float64(step) < rising {
			return float64(step+1) / rising
		}
		return (1 + math.Cos(math.Pi*(float64(step)-rising)/(float64(steps)-rising))) / 2
	}
}

// Exponential falls by the same ratio at every step, from 1 towards final.
func Exponential(final float64) Schedule {
	return func(step, steps int) float64 { return math.Pow(final, float64(step)/float64(steps)) }
}
