package nn

import (
	"fmt"
	"math/rand/v2"

	"glacis/internal/nn/kernel"
)

// Tensor is a matrix, row after row. One made by a tape lives until the tape's Reset or, unless it is 1×1, its
// Backward: copy out what must last longer.
type Tensor struct {
	Rows, Cols int
	Data       []float32

	learns   bool                 // whether a gradient flows to it
	param    *param               // set for weights
	grad     []float32            // nil until a gradient arrives; a weight's is in Tape.weightGrads
	backward func(grad []float32) // may overwrite grad
	kept     [][]float32          // what backward needs besides Data
}

// NewTensor wraps data as a constant input. With nil data it holds zeros.
func NewTensor(rows, cols int, data []float32) *Tensor {
	if data == nil {
		data = make([]float32, rows*cols)
	}
	need(len(data) == rows*cols, "NewTensor: %d elements for %d×%d", len(data), rows, cols)
	return &Tensor{Rows: rows, Cols: cols, Data: data}
}

// Row is row i, sharing x's memory.
func (x *Tensor) Row(i int) []float32 { return x.Data[i*x.Cols:][:x.Cols] }

// Value is the only element of a 1×1 tensor, such as a loss.
func (x *Tensor) Value() float64 {
	need(len(x.Data) == 1, "Value of %v", x)
	return float64(x.Data[0])
}

// Detach is x as a constant, through which no gradient flows. It shares x's memory.
func (x *Tensor) Detach() *Tensor { return NewTensor(x.Rows, x.Cols, x.Data) }

// String gives the shape.
func (x *Tensor) String() string { return fmt.Sprintf("%d×%d", x.Rows, x.Cols) }

func (x *Tensor) matrix() kernel.Matrix { return x.shaped(x.Data) }

// shaped views data, usually a gradient, in x's shape.
func (x *Tensor) shaped(data []float32) kernel.Matrix { return kernel.Dense(data, x.Rows, x.Cols) }

func need(ok bool, format string, args ...any) {
	if !ok {
		panic("nn: " + fmt.Sprintf(format, args...))
	}
}

// Tape computes tensors and, when training, records how to differentiate them. It serves one goroutine; any number
// of tapes may read the same weights and graphs at once. The zero value predicts: no dropout and no gradients.
type Tape struct {
	rand        *rand.Rand // nil unless training
	arena       arena
	made        []*Tensor
	weightGrads map[*Tensor][]float32
	rowGrads    []rowGrad
}

// NewTape returns a tape for training, whose dropout follows from seed.
func NewTape(seed uint64) *Tape {
	return &Tape{rand: rand.New(rand.NewPCG(seed, 0)), weightGrads: map[*Tensor][]float32{}}
}

// Training reports whether the tape records gradients.
func (t *Tape) Training() bool { return t.rand != nil }

// Rand is a training tape's random source, for sampling that must be repeatable, such as of negatives.
func (t *Tape) Rand() *rand.Rand { return t.rand }

// Reset ends the life of all tensors the tape has made, and keeps their memory for the next.
func (t *Tape) Reset() {
	for _, x := range t.made {
		t.arena.give(x.Data)
		x.Data = nil
		t.releaseRest(x)
	}
	clear(t.made)
	t.made = t.made[:0]
}

// releaseData frees x's values, except for a single one: losses are read after Backward.
func (t *Tape) releaseData(x *Tensor) {
	if len(x.Data) != 1 {
		t.arena.give(x.Data)
		x.Data = nil
	}
}

func (t *Tape) releaseRest(x *Tensor) {
	t.arena.give(x.grad)
	for _, buffer := range x.kept {
		t.arena.give(buffer)
	}
	x.grad, x.kept, x.backward = nil, nil, nil
}

// Zeros is a constant in the tape's memory, for the caller to fill with an input.
func (t *Tape) Zeros(rows, cols int) *Tensor {
	out := t.result(rows, cols)
	clear(out.Data)
	return out
}

// Custom adds an operation of the model's own. It returns zeros, which the caller fills from the inputs. Backward
// later calls backward with the gradient of that result, and backward adds each input's share to [Tape.Grad].
func (t *Tape) Custom(rows, cols int, backward func(grad []float32), inputs ...*Tensor) *Tensor {
	out := t.result(rows, cols, inputs...)
	clear(out.Data)
	out.backward = backward
	return out
}

// result starts an operation. Its Data has any content; nil inputs are skipped.
func (t *Tape) result(rows, cols int, inputs ...*Tensor) *Tensor {
	out := &Tensor{Rows: rows, Cols: cols, Data: t.arena.take(rows * cols)}
	for _, x := range inputs {
		if x != nil {
			need(len(x.Data) == x.Rows*x.Cols, "a %v tensor is used after its tape's Backward or Reset", x)
			out.learns = out.learns || x.learns && t.Training()
		}
	}
	t.made = append(t.made, out)
	return out
}

// keep returns n elements of any content that live as long as out.
func (t *Tape) keep(out *Tensor, n int) []float32 {
	buffer := t.arena.take(n)
	out.kept = append(out.kept, buffer)
	return buffer
}

// Grad is the gradient of x so far, for the backward function of a Custom operation to add to. It is nil when x
// needs none.
func (t *Tape) Grad(x *Tensor) []float32 {
	if x == nil || !x.learns {
		return nil
	}
	grad, fresh := t.gradBuffer(x)
	if fresh {
		spans(len(grad), grain, func(lo, hi int) { clear(grad[lo:hi]) })
	}
	return grad
}

// gradBuffer is Grad without the zeroing: a fresh buffer must be overwritten whole. Most tensors have one user, so
// this saves two passes over memory.
func (t *Tape) gradBuffer(x *Tensor) (grad []float32, fresh bool) {
	if x.param != nil {
		if grad, ok := t.weightGrads[x]; ok {
			return grad, false
		}
		grad = t.arena.take(len(x.Data))
		t.weightGrads[x] = grad
		return grad, true
	}
	if fresh = x.grad == nil; fresh {
		x.grad = t.arena.take(x.Rows * x.Cols)
	}
	return x.grad, fresh
}

// gradMatrix is gradBuffer for kernels that take a starting value.
func (t *Tape) gradMatrix(x *Tensor) (grad, init kernel.Matrix) {
	buffer, fresh := t.gradBuffer(x)
	if fresh {
		return x.shaped(buffer), kernel.Zero
	}
	return x.shaped(buffer), x.shaped(buffer)
}

// addGrad adds factor × grad to the gradient of x, if x needs one.
func (t *Tape) addGrad(x *Tensor, grad []float32, factor float32) {
	if x == nil || !x.learns {
		return
	}
	if sum, fresh := t.gradBuffer(x); fresh {
		apply(kernel.Scale, sum, grad, grad, factor)
	} else {
		apply(kernel.AddScaled, sum, sum, grad, factor)
	}
}

// passGrad adds the gradient of out to that of x, which has as many elements, by handing over the buffer if it can.
func (t *Tape) passGrad(out, x *Tensor) {
	if x.learns && x.param == nil && x.grad == nil {
		x.grad, out.grad = out.grad, nil
		return
	}
	t.addGrad(x, out.grad, 1)
}

// Backward adds the gradient of a 1×1 loss to the weights it came from, for [Adam.Step] to use. It frees each tensor
// as soon as it has passed it, so it runs once between Resets.
func (t *Tape) Backward(loss *Tensor) {
	t.differentiate(loss, 1)
	t.deposit()
}

// differentiate leaves the gradients of scale × loss in the tape, touching nothing shared.
func (t *Tape) differentiate(loss *Tensor, scale float32) {
	need(t.Training() && len(loss.Data) == 1, "Backward needs a training tape and a 1×1 loss, not %v", loss)
	t.addGrad(loss, []float32{1}, scale)
	for i := len(t.made) - 1; i >= 0; i-- {
		x := t.made[i]
		if x.grad != nil && x.backward != nil {
			x.backward(x.grad)
		}
		t.releaseData(x)
		t.releaseRest(x)
	}
}

// deposit moves the tape's gradients to the weights.
func (t *Tape) deposit() {
	for w, grad := range t.weightGrads {
		w.param.add(grad)
		t.arena.give(grad)
	}
	for _, g := range t.rowGrads {
		g.table.param.addRows(g.rows, g.grad)
		t.arena.give(g.grad)
	}
	clear(t.weightGrads)
	t.rowGrads = t.rowGrads[:0]
}
