package nn

import (
	"math"

	"glacis/internal/nn/kernel"
)

// lstmRows is how many sequences one task carries through all their steps: two tiles of the product's kernel.
const lstmRows = 12

// The gates, in the order of their columns in an LSTM's weights.
const (
	inputGate = iota
	forgetGate
	cellGate
	outputGate
	gateCount
)

// LSTM is a layer of long short-term memory (Hochreiter and Schmidhuber, 1997), starting from zeros.
type LSTM struct {
	Input     *Linear
	Recurrent *Tensor
}

// NewLSTM adds the weights of a layer with size units to params.
func NewLSTM(params *Params, name string, in, size int) *LSTM {
	l := &LSTM{
		NewLinear(params, name+".input", in, gateCount*size, Identity),
		params.Uniform(name+".recurrent", size, gateCount*size, 1/math.Sqrt(float64(size))),
	}
	// An open forget gate lets early gradients reach back (Jozefowicz et al., 2015).
	for i := range size {
		l.Input.Bias.Data[forgetGate*size+i] = 1
	}
	return l
}

// Apply runs a batch of sequences of equal length. x holds the first step of every sequence, then the second, and so
// on; the result holds the outputs in the same order.
func (l *LSTM) Apply(t *Tape, x *Tensor, steps int) *Tensor {
	return l.Recur(t, l.Input.Apply(t, x), steps)
}

// Last is Apply's output at the final step: a row for each sequence.
func (l *LSTM) Last(t *Tape, x *Tensor, steps int) *Tensor {
	return t.Slice(l.Apply(t, x, steps), x.Rows-x.Rows/steps, x.Rows)
}

// Recur is Apply for rows that have already been through l.Input. Overlapping windows of one series can so share
// that product, and be gathered from it.
func (l *LSTM) Recur(t *Tape, inputs *Tensor, steps int) *Tensor {
	need(steps > 0 && inputs.Rows%steps == 0 && inputs.Cols == l.Recurrent.Cols, "%d steps of an LSTM in %v", steps, inputs)
	out := t.result(inputs.Rows, l.Recurrent.Rows, inputs, l.Recurrent)
	r := &recurrence{out: out, steps: steps, batch: inputs.Rows / steps}
	r.cells, r.squashed = t.keep(out, len(out.Data)), t.keep(out, len(out.Data))
	for g := range r.gates {
		r.gates[g] = t.keep(out, len(out.Data))
	}
	spans(r.batch, lstmRows, func(lo, hi int) { r.forward(lo, hi, inputs.matrix(), l.Recurrent.matrix()) })
	out.backward = func(grad []float32) {
		turned := t.dense(l.Recurrent.matrix().T())
		gateGrads := inputs.shaped(t.arena.take(len(inputs.Data)))
		spans(r.batch, lstmRows, func(lo, hi int) { r.backward(lo, hi, grad, gateGrads, turned) })
		t.addProduct(l.Recurrent, out.matrix().Slice(0, out.Rows-r.batch).T(), gateGrads.Slice(r.batch, out.Rows))
		t.addGrad(inputs, gateGrads.Data, 1)
		t.arena.give(gateGrads.Data)
		t.arena.give(turned.Data)
	}
	return out
}

// recurrence is one pass of an LSTM. Each gate has an array in the shape of the output, so that a task's rows of it
// are adjacent and go through a kernel in one call.
type recurrence struct {
	out             *Tensor
	steps, batch    int
	gates           [gateCount][]float32
	cells, squashed []float32 // squashed is tanh of cells
}

func gateActivation(gate int) Activation {
	if gate == cellGate {
		return Tanh
	}
	return Sigmoid
}

// at is the part of data for sequences lo to hi-1 at a step.
func (r *recurrence) at(data []float32, step, lo, hi int) []float32 {
	return data[(step*r.batch+lo)*r.out.Cols : (step*r.batch+hi)*r.out.Cols]
}

func (r *recurrence) forward(lo, hi int, inputs, recurrent kernel.Matrix) {
	rows, size := hi-lo, r.out.Cols
	spare := borrow(rows * inputs.Cols)
	defer spare.release()
	for step := range r.steps {
		now := func(data []float32) []float32 { return r.at(data, step, lo, hi) }
		sums := inputs.Slice(step*r.batch+lo, step*r.batch+hi)
		if step > 0 {
			both := kernel.Dense(spare.data, rows, inputs.Cols)
			kernel.Mul(both, sums, kernel.Dense(r.at(r.out.Data, step-1, lo, hi), rows, size), recurrent)
			sums = both
		}
		for g, gate := range r.gates {
			kernel.Copy(kernel.Dense(now(gate), rows, size), sums.Columns(g*size, (g+1)*size))
			gateActivation(g).apply(now(gate))
		}
		cells := now(r.cells)
		kernel.Product.Apply(cells, now(r.gates[inputGate]), now(r.gates[cellGate]), 0)
		if step > 0 {
			kernel.AddProduct.Apply(cells, now(r.gates[forgetGate]), r.at(r.cells, step-1, lo, hi), 0)
		}
		kernel.Tanh.Apply(now(r.squashed), cells, cells, 0)
		kernel.Product.Apply(now(r.out.Data), now(r.gates[outputGate]), now(r.squashed), 0)
	}
}

// backward fills gateGrads with the gradient of the gates' sums, and adds each step's to grad at the step before.
func (r *recurrence) backward(lo, hi int, grad []float32, gateGrads, turned kernel.Matrix) {
	rows, size := hi-lo, r.out.Cols
	spare := borrow(2 * rows * size)
	defer spare.release()
	cellGrad, work := spare.data[:rows*size], spare.data[rows*size:]
	clear(cellGrad)
	for step := r.steps - 1; step >= 0; step-- {
		now := func(data []float32) []float32 { return r.at(data, step, lo, hi) }
		sums := gateGrads.Slice(step*r.batch+lo, step*r.batch+hi)
		// A gate multiplies partner on the way to something whose gradient is from.
		pass := func(gate int, from, partner []float32) {
			kernel.Product.Apply(work, from, partner, 0)
			gateActivation(gate).revert(work, now(r.gates[gate]))
			kernel.Copy(sums.Columns(gate*size, (gate+1)*size), kernel.Dense(work, rows, size))
		}
		pass(outputGate, now(grad), now(r.squashed))
		kernel.TanhGrad.Apply(work, now(grad), now(r.squashed), 0)
		kernel.AddProduct.Apply(cellGrad, work, now(r.gates[outputGate]), 0)
		pass(inputGate, cellGrad, now(r.gates[cellGate]))
		pass(cellGate, cellGrad, now(r.gates[inputGate]))
		if step == 0 {
			kernel.Copy(sums.Columns(forgetGate*size, (forgetGate+1)*size), kernel.Zero)
			return
		}
		pass(forgetGate, cellGrad, r.at(r.cells, step-1, lo, hi))
		kernel.Product.Apply(cellGrad, cellGrad, now(r.gates[forgetGate]), 0)
		before := kernel.Dense(r.at(grad, step-1, lo, hi), rows, size)
		kernel.Mul(before, before, sums, turned)
	}
}
