package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn/kernel"
)

// Params is the set of a model's named weights: what Adam updates and what a model file holds.
type Params struct {
	rand *rand.Rand
	all  []*param
}

type param struct {
	name string
	*Tensor
	sum []float32 // the gradient since the last step of Adam
	// Either the whole gradient is in use, or only the listed rows, as after look-ups in an embedding.
	whole  bool
	rows   []int32
	listed []bool
}

// NewParams returns an empty set whose starting weights follow from seed.
func NewParams(seed uint64) *Params { return &Params{rand: rand.New(rand.NewPCG(seed, 1))} }

// Uniform adds a weight drawn evenly from ±bound. With a bound of 0 it starts as zeros.
func (p *Params) Uniform(name string, rows, cols int, bound float64) *Tensor {
	need(p.Get(name) == nil, "two weights are named %q", name)
	w := NewTensor(rows, cols, nil)
	w.learns, w.param = true, &param{name: name, Tensor: w}
	if bound != 0 {
		for i := range w.Data {
			w.Data[i] = float32((2*p.rand.Float64() - 1) * bound)
		}
	}
	p.all = append(p.all, w.param)
	return w
}

// Glorot adds a rows×cols weight scaled to keep the variance of what passes through it (Glorot and Bengio, 2010).
func (p *Params) Glorot(name string, rows, cols int) *Tensor {
	return p.Uniform(name, rows, cols, glorot(rows, cols))
}

func glorot(in, out int) float64 { return math.Sqrt(6 / float64(in+out)) }

// Fixed adds zeros that are stored with the model but not trained, such as the means and spreads of its inputs.
func (p *Params) Fixed(name string, rows, cols int) *Tensor {
	w := p.Uniform(name, rows, cols, 0)
	w.learns = false
	return w
}

// Get returns the weight of that name, or nil.
func (p *Params) Get(name string) *Tensor {
	for _, w := range p.all {
		if w.name == name {
			return w.Tensor
		}
	}
	return nil
}

// Count is the number of values in all weights.
func (p *Params) Count() (n int) {
	for _, w := range p.all {
		n += len(w.Data)
	}
	return n
}

// snapshot copies all values into buffer, which it may reuse.
func (p *Params) snapshot(buffer []float32) []float32 {
	buffer = slices.Grow(buffer[:0], p.Count())
	for _, w := range p.all {
		buffer = append(buffer, w.Data...)
	}
	return buffer
}

// restore returns to a snapshot, and forgets any gradient.
func (p *Params) restore(snapshot []float32) {
	for _, w := range p.all {
		snapshot = snapshot[copy(w.Data, snapshot):]
		*w = param{name: w.name, Tensor: w.Tensor}
	}
}

func (w *param) allocate() {
	if w.sum == nil {
		w.sum, w.listed = make([]float32, len(w.Data)), make([]bool, w.Rows)
	}
}

func (w *param) add(grad []float32) {
	w.allocate()
	w.whole = true
	apply(kernel.Add, w.sum, w.sum, grad, 0)
}

func (w *param) addRows(rows []int32, grad []float32) {
	w.allocate()
	for _, r := range rows {
		if r >= 0 && !w.listed[r] {
			w.listed[r] = true
			w.rows = append(w.rows, r)
		}
	}
	scatter(w.shaped(w.sum), rows, kernel.Dense(grad, len(rows), w.Cols))
}

// parts counts the stretches of the weight that have a gradient, and part gives the bounds of one.
func (w *param) parts() (count, size int) {
	if w.whole {
		return (len(w.Data) + grain - 1) / grain, grain
	}
	return len(w.rows), w.Cols
}

func (w *param) part(i int) (lo, hi int) {
	if w.whole {
		return i * grain, min((i+1)*grain, len(w.Data))
	}
	return int(w.rows[i]) * w.Cols, int(w.rows[i]+1) * w.Cols
}

// settle marks the gradient as used up.
func (w *param) settle() {
	for _, r := range w.rows {
		w.listed[r] = false
	}
	w.whole, w.rows = false, w.rows[:0]
}

// Joined returns the weights of several sets as one, for a model whose parts are trained apart and stored together.
func Joined(sets ...*Params) *Params {
	joined := &Params{}
	for _, p := range sets {
		joined.all = append(joined.all, p.all...)
	}
	return joined
}
