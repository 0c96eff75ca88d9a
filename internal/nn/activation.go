package nn

import "glacis/internal/nn/kernel"

// Activation is a function of each element whose derivative follows from its output. Layers take one and apply it
// in place while their result is still in the cache.
type Activation struct {
	forward, backward kernel.Func
	slope             float32
}

// The activations.
var (
	Identity = Activation{}
	ReLU     = LeakyReLU(0)
	ELU      = Activation{forward: kernel.ELU, backward: kernel.ELUGrad}
	Sigmoid  = Activation{forward: kernel.Sigmoid, backward: kernel.SigmoidGrad}
	Tanh     = Activation{forward: kernel.Tanh, backward: kernel.TanhGrad}
	Exp      = Activation{forward: kernel.Exp, backward: kernel.Product}
)

// LeakyReLU multiplies what is below zero by slope, which must not be negative.
func LeakyReLU(slope float32) Activation {
	return Activation{kernel.Leaky, kernel.LeakyGrad, slope}
}

func (a Activation) apply(x []float32) {
	if a != Identity {
		a.forward.Apply(x, x, x, a.slope)
	}
}

// revert turns the gradient of the output out into that of the input, in place.
func (a Activation) revert(grad, out []float32) {
	if a != Identity {
		a.backward.Apply(grad, grad, out, a.slope)
	}
}

// Activate applies act to each element.
func (t *Tape) Activate(x *Tensor, act Activation) *Tensor {
	if act == Identity {
		return x
	}
	out := t.result(x.Rows, x.Cols, x)
	apply(act.forward, out.Data, x.Data, x.Data, act.slope)
	out.backward = func(grad []float32) {
		t.revert(out, act, nil)
		t.passGrad(out, x)
	}
	return out
}

// revert starts the backward pass of out = act(… + bias): it turns out's gradient into that of the sum, and gives the
// bias, if there is one, its share. out's values are then done with, so the inputs' gradients can take their memory.
func (t *Tape) revert(out *Tensor, act Activation, bias *Tensor) {
	defer t.releaseData(out)
	cols := out.Cols
	if bias == nil || !bias.learns {
		if act != Identity {
			apply(act.backward, out.grad, out.grad, out.Data, act.slope)
		}
		return
	}
	rows := max(1, grain/max(1, cols))
	sum := t.reduce(out.Rows, rows, cols, func(first, end int, sum []float32) {
		for lo := first; lo < end; lo += rows {
			hi := min(lo+rows, end)
			act.revert(out.grad[lo*cols:hi*cols], out.Data[lo*cols:hi*cols])
			kernel.AddRows(sum, out.shaped(out.grad).Slice(lo, hi))
		}
	})
	t.addGrad(bias, sum, 1)
	t.arena.give(sum)
}

// Dropout zeroes the share rate of x's elements and scales up the rest. It does nothing on a tape for prediction.
func (t *Tape) Dropout(x *Tensor, rate float64) *Tensor {
	need(rate >= 0 && rate < 1, "Dropout at rate %v", rate)
	if rate == 0 || !t.Training() {
		return x
	}
	out, key := t.result(x.Rows, x.Cols, x), t.rand.Uint32()
	mask := func(dst, src []float32) {
		spans(len(dst), grain, func(lo, hi int) { kernel.Dropout(dst[lo:hi], src[lo:hi], float32(rate), key, lo) })
	}
	mask(out.Data, x.Data)
	out.backward = func(grad []float32) {
		mask(grad, grad)
		t.passGrad(out, x)
	}
	return out
}
