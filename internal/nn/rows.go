package nn

import (
	"runtime"
	"slices"

	"glacis/internal/nn/kernel"
)

// Embedding is a table of learned vectors. A step of training costs only the rows that it looked up.
type Embedding struct{ Table *Tensor }

// NewEmbedding adds a table of count vectors, each of about unit length, to params.
func NewEmbedding(params *Params, name string, count, size int) *Embedding {
	return &Embedding{params.Uniform(name, count, size, glorot(size, size))}
}

// Apply looks up a row for each id. An id of -1 gives zeros.
func (e *Embedding) Apply(t *Tape, ids []int32) *Tensor { return t.Gather(e.Table, ids) }

// Pick names rows of a tensor, in any order and with repeats. Row -1 is zeros, and nil Rows are all rows in order.
// Rows must not change until Backward has run.
type Pick struct {
	From *Tensor
	Rows []int32
}

func (p Pick) count() int {
	if p.Rows == nil {
		return p.From.Rows
	}
	return len(p.Rows)
}

// rowGrad is the gradient of some rows of a weight.
type rowGrad struct {
	table *Tensor
	rows  []int32
	grad  []float32
}

// Gather is the given rows of x. Row -1 is zeros.
func (t *Tape) Gather(x *Tensor, rows []int32) *Tensor {
	if len(rows) == 0 {
		return t.result(0, x.Cols)
	}
	return t.GatherSum(Identity, Pick{x, rows})
}

// GatherSum is act of the sum of equally many rows from each pick. It is the cheap way to begin an MLP over edges:
// rather than multiply each edge's joined endpoints by a weight, multiply the nodes by its halves and sum the picks.
func (t *Tape) GatherSum(act Activation, picks ...Pick) *Tensor {
	inputs := make([]*Tensor, len(picks))
	rows, cols := picks[0].count(), picks[0].From.Cols
	for i, p := range picks {
		need(p.count() == rows && p.From.Cols == cols, "sum of %d rows of %v and %d×%d", p.count(), p.From, rows, cols)
		need(len(p.Rows) == 0 || int(slices.Max(p.Rows)) < p.From.Rows, "a row past the end of %v", p.From)
		inputs[i] = p.From
	}
	out := t.result(rows, cols, inputs...)
	rowSpans(rows, cols, func(lo, hi int) {
		block := out.Data[lo*cols : hi*cols]
		clear(block)
		for _, p := range picks {
			if p.Rows == nil {
				kernel.Add.Apply(block, block, p.From.Data[lo*cols:], 0)
			} else {
				kernel.AddPicked(out.matrix().Slice(lo, hi), p.From.matrix(), p.Rows[lo:hi])
			}
		}
		act.apply(block)
	})
	out.backward = func(grad []float32) {
		t.revert(out, act, nil)
		for _, p := range picks {
			t.unpick(p, grad)
		}
	}
	return out
}

func (t *Tape) unpick(p Pick, grad []float32) {
	switch x := p.From; {
	case !x.learns:
	case p.Rows == nil:
		t.addGrad(x, grad, 1)
	case x.param != nil:
		copied := t.arena.take(len(grad))
		copy(copied, grad)
		t.rowGrads = append(t.rowGrads, rowGrad{x, slices.Clone(p.Rows), copied})
	default:
		scatter(x.shaped(t.Grad(x)), p.Rows, kernel.Dense(grad, len(p.Rows), x.Cols))
	}
}

// scatter adds row i of src to row rows[i] of dst. Each core owns a range of dst and reads the whole list, so every
// row is summed in the list's order however many cores there are.
func scatter(dst kernel.Matrix, rows []int32, src kernel.Matrix) {
	parts := max(1, min(len(rows)*dst.Cols/(4*grain), runtime.GOMAXPROCS(0)))
	Parallel(parts, func(part int) {
		lo, hi := part*dst.Rows/parts, (part+1)*dst.Rows/parts
		kernel.AddScattered(dst.Slice(lo, hi), src, rows, lo)
	})
}

// Concat joins tensors with equally many rows, side by side.
func (t *Tape) Concat(parts ...*Tensor) *Tensor {
	left := make([]int, len(parts)+1)
	for i, x := range parts {
		need(x.Rows == parts[0].Rows, "Concat of %v and %v", parts[0], x)
		left[i+1] = left[i] + x.Cols
	}
	out := t.result(parts[0].Rows, left[len(parts)], parts...)
	rowSpans(out.Rows, out.Cols, func(lo, hi int) {
		for i, x := range parts {
			kernel.Copy(out.matrix().Slice(lo, hi).Columns(left[i], left[i+1]), x.matrix().Slice(lo, hi))
		}
	})
	out.backward = func(grad []float32) {
		for i, x := range parts {
			if x.learns {
				addMatrix(x.shaped(t.Grad(x)), out.shaped(grad).Columns(left[i], left[i+1]))
			}
		}
	}
	return out
}

// Stack joins tensors with equally many columns, one below the other.
func (t *Tape) Stack(parts ...*Tensor) *Tensor {
	rows := 0
	for _, x := range parts {
		need(x.Cols == parts[0].Cols, "Stack of %v and %v", parts[0], x)
		rows += x.Rows
	}
	out := t.result(rows, parts[0].Cols, parts...)
	rest := out.Data
	for _, x := range parts {
		rest = rest[copy(rest, x.Data):]
	}
	out.backward = func(grad []float32) {
		for _, x := range parts {
			t.addGrad(x, grad[:len(x.Data)], 1)
			grad = grad[len(x.Data):]
		}
	}
	return out
}

// Slice is rows lo to hi-1 of x.
func (t *Tape) Slice(x *Tensor, lo, hi int) *Tensor { return t.window(x, lo, hi, 0, x.Cols) }

// Columns is columns lo to hi-1 of x.
func (t *Tape) Columns(x *Tensor, lo, hi int) *Tensor { return t.window(x, 0, x.Rows, lo, hi) }

func (t *Tape) window(x *Tensor, top, bottom, left, right int) *Tensor {
	need(0 <= top && top <= bottom && bottom <= x.Rows && 0 <= left && left <= right && right <= x.Cols,
		"rows %d to %d and columns %d to %d of %v", top, bottom, left, right, x)
	out := t.result(bottom-top, right-left, x)
	kernel.Copy(out.matrix(), x.matrix().Slice(top, bottom).Columns(left, right))
	out.backward = func(grad []float32) {
		addMatrix(x.shaped(t.Grad(x)).Slice(top, bottom).Columns(left, right), out.shaped(grad))
	}
	return out
}

// Reshape is x's elements, in the same order, as rows×cols.
func (t *Tape) Reshape(x *Tensor, rows, cols int) *Tensor {
	need(rows*cols == len(x.Data), "Reshape of %v to %d×%d", x, rows, cols)
	out := t.result(rows, cols, x)
	copy(out.Data, x.Data)
	out.backward = func([]float32) { t.passGrad(out, x) }
	return out
}

func addMatrix(dst, src kernel.Matrix) {
	if dst.Cols > 0 {
		eachPiece(dst.Rows, dst.Cols, func(i, _, _ int) { kernel.Add.Apply(dst.Row(i), dst.Row(i), src.Row(i), 0) })
	}
}
