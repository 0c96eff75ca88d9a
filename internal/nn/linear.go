package nn

import (
	"runtime"
	"strconv"

	"glacis/internal/nn/kernel"
)

// blockRows is how many rows one task of a product takes: a multiple of the kernels' tile height that leaves the
// task's input and output in the second-level cache.
const blockRows = 192

// Linear is a dense layer: Act(x·Weight + Bias).
type Linear struct {
	Weight, Bias *Tensor
	Act          Activation
}

// NewLinear adds a dense layer's weights to params.
func NewLinear(params *Params, name string, in, out int, act Activation) *Linear {
	return &Linear{params.Glorot(name+".weight", in, out), params.Uniform(name+".bias", 1, out, 0), act}
}

// Apply maps each row of x.
func (l *Linear) Apply(t *Tape, x *Tensor) *Tensor { return t.Affine(x, l.Weight, l.Bias, l.Act) }

// MLP is a stack of dense layers. The last has no activation.
type MLP struct {
	Layers  []*Linear
	Dropout float64 // after each hidden layer
}

// NewMLP adds layers from sizes[0] inputs to sizes[len(sizes)-1] outputs, with act between them.
func NewMLP(params *Params, name string, act Activation, sizes ...int) *MLP {
	m := &MLP{}
	for i := 1; i < len(sizes); i++ {
		if i == len(sizes)-1 {
			act = Identity
		}
		m.Layers = append(m.Layers, NewLinear(params, name+"."+strconv.Itoa(i-1), sizes[i-1], sizes[i], act))
	}
	return m
}

// Apply maps each row of x.
func (m *MLP) Apply(t *Tape, x *Tensor) *Tensor {
	for i, layer := range m.Layers {
		if i > 0 {
			x = t.Dropout(x, m.Dropout)
		}
		x = layer.Apply(t, x)
	}
	return x
}

// MatMul is the matrix product a·b.
func (t *Tape) MatMul(a, b *Tensor) *Tensor { return t.Affine(a, b, nil, Identity) }

// MatMulT is a·bᵀ: the dot product of every row of a with every row of b.
func (t *Tape) MatMulT(a, b *Tensor) *Tensor {
	need(a.Cols == b.Cols, "MatMulT of %v and %v", a, b)
	out := t.result(a.Rows, b.Rows, a, b)
	t.product(out.matrix(), kernel.Zero, a.matrix(), b.matrix().T(), Identity)
	out.backward = func(grad []float32) {
		t.addProduct(a, out.shaped(grad), b.matrix())
		t.addProduct(b, out.shaped(grad).T(), a.matrix())
	}
	return out
}

// Affine is act(x·w + bias), where bias is one row or nil.
func (t *Tape) Affine(x, w, bias *Tensor, act Activation) *Tensor {
	need(x.Cols == w.Rows, "product of %v and %v", x, w)
	out := t.result(x.Rows, w.Cols, x, w, bias)
	t.product(out.matrix(), repeated(bias, out), x.matrix(), w.matrix(), act)
	out.backward = func(grad []float32) {
		t.revert(out, act, bias)
		t.addProduct(w, x.matrix().T(), out.shaped(grad))
		t.addProduct(x, out.shaped(grad), w.matrix().T())
	}
	return out
}

// repeated is a bias as the starting value of out.
func repeated(bias, out *Tensor) kernel.Matrix {
	if bias == nil {
		return kernel.Zero
	}
	need(len(bias.Data) == out.Cols, "a %v bias for %v", bias, out)
	return kernel.Repeat(bias.Data, out.Rows)
}

// addProduct adds a·b to the gradient of x, if x needs one.
func (t *Tape) addProduct(x *Tensor, a, b kernel.Matrix) {
	if !x.learns {
		return
	}
	// A weight's gradient is small and sums over many rows, so it is the sum that the cores must share.
	if size := len(x.Data); a.Cols >= 2*blockRows && a.Cols > a.Rows && size <= 1<<16 && b.ColStep == 1 {
		sum := t.reduce(a.Cols, blockRows, size, func(lo, hi int, sum []float32) {
			kernel.Mul(x.shaped(sum), x.shaped(sum), a.Columns(lo, hi), b.Slice(lo, hi))
		})
		t.addGrad(x, sum, 1)
		t.arena.give(sum)
		return
	}
	grad, init := t.gradMatrix(x)
	t.product(grad, init, a, b, Identity)
}

// product sets the dense c to act(init + a·b), on all cores.
func (t *Tape) product(c, init, a, b kernel.Matrix, act Activation) {
	var packed []float32
	if b.ColStep != 1 || b.Cols > kernel.PackCols && c.Rows >= blockRows/4 {
		packed = t.arena.take(b.Rows * b.Cols)
		defer t.arena.give(packed)
		spans(b.Cols, kernel.PackCols*max(1, grain/kernel.PackCols/max(1, b.Rows)), func(lo, hi int) {
			kernel.Pack(packed[lo*b.Rows:], b.Columns(lo, hi))
		})
	}
	rows, cols := taskShape(c.Rows, c.Cols, a.Cols)
	across := (c.Cols + cols - 1) / cols
	Parallel((c.Rows+rows-1)/rows*across, func(task int) {
		top, left := task/across*rows, task%across*cols
		bottom, right := min(top+rows, c.Rows), min(left+cols, c.Cols)
		part := c.Slice(top, bottom).Columns(left, right)
		from := init.Slice(top, bottom).Columns(left, right)
		if packed != nil {
			kernel.MulPacked(part, from, a.Slice(top, bottom), packed[left*b.Rows:])
		} else {
			kernel.Mul(part, from, a.Slice(top, bottom), b.Columns(left, right))
		}
		if across == 1 {
			act.apply(part.Data[:part.Rows*part.Cols])
			return
		}
		for i := range part.Rows {
			act.apply(part.Row(i))
		}
	})
}

// taskShape cuts the result of a product into enough tasks to keep the cores evenly busy, as long as each is worth
// handing over. The cut has no effect on the result.
func taskShape(m, n, k int) (rows, cols int) {
	rows, cols = blockRows, max(1, n)
	for wanted := 12 * runtime.GOMAXPROCS(0); (m+rows-1)/rows*((n+cols-1)/cols) < wanted && min(rows, m)*cols*k > 1<<20; {
		switch {
		case cols > 2*rows:
			cols = (cols/2 + kernel.PackCols - 1) / kernel.PackCols * kernel.PackCols
		case rows > blockRows/4:
			rows /= 2
		default:
			return rows, cols
		}
	}
	return rows, cols
}

// dense copies a view, usually a transposed one, into memory that the caller gives back to the arena.
func (t *Tape) dense(m kernel.Matrix) kernel.Matrix {
	copied := kernel.Dense(t.arena.take(m.Rows*m.Cols), m.Rows, m.Cols)
	spans(m.Rows, max(16, grain/max(1, m.Cols)), func(lo, hi int) { kernel.Copy(copied.Slice(lo, hi), m.Slice(lo, hi)) })
	return copied
}
