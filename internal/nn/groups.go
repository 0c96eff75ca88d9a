package nn

import (
	"math"

	"glacis/internal/nn/kernel"
)

// Groups sorts the rows of a tensor into groups: the nodes of each graph in a batch, the edges out of each node, the
// words of each text. It never changes.
type Groups struct {
	members     *kernel.Sparse // the rows of each group, in order
	owner       *kernel.Sparse // the group of each row
	ones        []float32
	memberShare []float32 // one over the group's size, in the order of members
	ownerShare  []float32 // the same in the order of rows
}

// GroupBy puts row i in group[i], of count groups. A group may be empty.
func GroupBy(group []int32, count int) *Groups {
	n := len(group)
	rows := make([]int32, n)
	g := &Groups{ones: make([]float32, n), memberShare: make([]float32, n), ownerShare: make([]float32, n)}
	for i := range rows {
		rows[i], g.ones[i] = int32(i), 1
	}
	var order []int32
	g.members, order = kernel.SparseOf(count, n, group, rows)
	g.owner, _ = kernel.SparseOf(n, count, rows, group)
	for i, row := range order {
		share := 1 / float32(len(g.members.Row(int(group[row]))))
		g.memberShare[i], g.ownerShare[row] = share, share
	}
	return g
}

// Consecutive groups the first sizes[0] rows, then the next sizes[1], and so on.
func Consecutive(sizes []int) *Groups {
	var group []int32
	for i, size := range sizes {
		for range size {
			group = append(group, int32(i))
		}
	}
	return GroupBy(group, len(sizes))
}

// Count is the number of groups.
func (g *Groups) Count() int { return g.members.Rows() }

func (g *Groups) fits(x *Tensor) {
	need(x.Rows == len(g.ones), "groups of %d rows for %v", len(g.ones), x)
}

// each visits the groups in parallel. cols is about the work for each row.
func (g *Groups) each(cols int, visit func(group int, rows []int32)) {
	eachPiece(g.Count(), cols*len(g.ones)/max(1, g.Count()), func(i, _, _ int) { visit(i, g.members.Row(i)) })
}

// SumBy has a row for each group: the sum of its rows of x.
func (t *Tape) SumBy(g *Groups, x *Tensor) *Tensor { return t.pool(g, x, g.ones, g.ones) }

// MeanBy has a row for each group: the mean of its rows of x, or zeros if it has none.
func (t *Tape) MeanBy(g *Groups, x *Tensor) *Tensor { return t.pool(g, x, g.memberShare, g.ownerShare) }

func (t *Tape) pool(g *Groups, x *Tensor, byMember, byRow []float32) *Tensor {
	g.fits(x)
	out := t.result(g.Count(), x.Cols, x)
	sumRows(g.members, byMember, out.matrix(), kernel.Zero, x.matrix(), Identity)
	out.backward = func(grad []float32) {
		sum, init := t.gradMatrix(x)
		sumRows(g.owner, byRow, sum, init, out.shaped(grad), Identity)
	}
	return out
}

// MaxBy has a row for each group: the largest value in each column of its rows of x, or zeros if it has none.
func (t *Tape) MaxBy(g *Groups, x *Tensor) *Tensor { return t.KMaxBy(g, x, 1) }

// KMaxBy is k-max pooling (Kalchbrenner et al., 2014). It has k rows for each group: in each column, the group's k
// largest values in their original order, then zeros if it has fewer. Of equal values the earlier is taken.
func (t *Tape) KMaxBy(g *Groups, x *Tensor, k int) *Tensor {
	g.fits(x)
	need(k > 0, "KMaxBy with k = %d", k)
	out, cols := t.result(g.Count()*k, x.Cols, x), x.Cols
	source := make([]int32, len(out.Data)) // the row of x behind each element, or -1
	g.each(4*cols, func(group int, rows []int32) {
		lo, hi := group*k*cols, (group+1)*k*cols
		keepLargest(out.Data[lo:hi], source[lo:hi], x, rows)
	})
	out.backward = func(grad []float32) {
		sum := t.Grad(x)
		g.each(cols, func(group int, _ []int32) {
			for at := group * k * cols; at < (group+1)*k*cols; at += cols {
				for c, row := range source[at : at+cols] {
					if row >= 0 {
						sum[int(row)*cols+c] += grad[at+c]
					}
				}
			}
		})
	}
	return out
}

// keepLargest fills the k rows of kept and source from the given rows of x. A value that beats its column's smallest
// kept one drives that out and joins at the end, so each column stays in the original order.
func keepLargest(kept []float32, source []int32, x *Tensor, rows []int32) {
	cols := x.Cols
	clear(kept)
	for i := range source {
		source[i] = -1
	}
	for at := 0; at < len(kept) && len(rows) > 0; at, rows = at+cols, rows[1:] {
		copy(kept[at:], x.Row(int(rows[0])))
		for c := range cols {
			source[at+c] = rows[0]
		}
	}
	weakest := func(c int) int {
		at := c
		for i := c + cols; i < len(kept); i += cols {
			if kept[i] <= kept[at] {
				at = i
			}
		}
		return at
	}
	spare := borrow(cols)
	defer spare.release()
	floor := spare.data
	for c := range floor {
		floor[c] = kept[weakest(c)]
	}
	for _, row := range rows {
		for c, v := range x.Row(int(row)) {
			if v > floor[c] {
				at := weakest(c)
				for ; at+cols < len(kept); at += cols {
					kept[at], source[at] = kept[at+cols], source[at+cols]
				}
				kept[at], source[at] = v, row
				floor[c] = kept[weakest(c)]
			}
		}
	}
}

// SoftmaxBy turns each column of x into probabilities within each group.
func (t *Tape) SoftmaxBy(g *Groups, x *Tensor) *Tensor { return t.Activate(t.LogSoftmaxBy(g, x), Exp) }

// LogSoftmaxBy is the logarithm of SoftmaxBy. Minus its mean at the right rows is the loss for choosing one row from
// each group.
func (t *Tape) LogSoftmaxBy(g *Groups, x *Tensor) *Tensor {
	g.fits(x)
	out, cols := t.result(x.Rows, x.Cols, x), x.Cols
	p := t.keep(out, len(x.Data)) // the probabilities: a column of each group after another
	columns := func(visit func(c int, rows []int32, p []float32)) {
		g.each(8*cols, func(group int, rows []int32) {
			first, _ := g.members.Span(group, group+1)
			for c := 0; c < cols && len(rows) > 0; c++ {
				visit(c, rows, p[first*cols+c*len(rows):][:len(rows)])
			}
		})
	}
	columns(func(c int, rows []int32, p []float32) {
		for i, row := range rows {
			p[i] = x.Data[int(row)*cols+c]
		}
		top := largest(p)
		exponentials(p, p, len(p))
		mass := sumOf(p)
		logMass := float32(math.Log(float64(mass)))
		for i, row := range rows {
			out.Data[int(row)*cols+c] = x.Data[int(row)*cols+c] - top - logMass
			p[i] /= mass
		}
	})
	out.backward = func(grad []float32) {
		columns(func(c int, rows []int32, p []float32) {
			var sum float32
			for _, row := range rows {
				sum += grad[int(row)*cols+c]
			}
			for i, row := range rows {
				grad[int(row)*cols+c] -= p[i] * sum
			}
		})
		t.passGrad(out, x)
	}
	return out
}
