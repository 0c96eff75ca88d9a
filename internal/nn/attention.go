package nn

import "glacis/internal/nn/kernel"

// attentionSlope is that of the leaky ReLU on attention scores, as in the GAT paper.
const attentionSlope = 0.2

// GAT is multi-head graph attention (Veličković et al., 2018). It gives every node one loop, ignores kinds of edge,
// and sets the heads' outputs side by side.
type GAT struct {
	Linear
	Source, Target *Tensor // a row for each head, which scores that head's features at either end of an edge
	Dropout        float64 // on the attention weights
}

// NewGAT adds the weights of a layer with heads × size outputs to params.
func NewGAT(params *Params, name string, in, heads, size int, act Activation) *GAT {
	return &GAT{
		Linear: *NewLinear(params, name, in, heads*size, act),
		Source: params.Glorot(name+".source", heads, size),
		Target: params.Glorot(name+".target", heads, size),
	}
}

// Apply maps a row for each node to a row for each node.
func (l *GAT) Apply(t *Tape, g *Graph, x *Tensor) *Tensor {
	g.fits(x)
	h := t.MatMul(x, l.Weight)
	a := &attention{adjacency: g.looped(), h: h, heads: l.Source.Rows, size: l.Source.Cols}
	a.scores = t.MatMulT(t.spreadHeads(l.Source, l.Target), h)
	if t.Training() && l.Dropout > 0 {
		a.dropout, a.key = float32(l.Dropout), t.rand.Uint32()
	}
	out := t.result(h.Rows, h.Cols, h, a.scores, l.Bias)
	a.weights = t.keep(out, a.heads*len(a.edge))
	bias := repeated(l.Bias, out)
	spans(h.Rows, blockRows, func(lo, hi int) {
		a.forward(lo, hi, out.matrix().Slice(lo, hi), bias.Slice(lo, hi))
		l.Act.apply(out.Data[lo*h.Cols : hi*h.Cols])
	})
	out.backward = func(grad []float32) {
		t.revert(out, l.Act, l.Bias)
		a.backward(t, out.shaped(grad))
	}
	return out
}

// MeanOfHeads averages equal shares of x's columns, as the last layer of a GAT does with its heads.
func (t *Tape) MeanOfHeads(x *Tensor, heads int) *Tensor {
	need(heads > 0 && x.Cols%heads == 0, "%d heads in %v", heads, x)
	mean := t.Zeros(x.Cols, x.Cols/heads)
	for i := range x.Cols {
		mean.Row(i)[i%mean.Cols] = 1 / float32(heads)
	}
	return t.MatMul(x, mean)
}

// spreadHeads moves each row of source, then of target, to its head's columns, so that one product scores all heads.
func (t *Tape) spreadHeads(source, target *Tensor) *Tensor {
	both := t.Stack(source, target)
	heads, size := source.Rows, source.Cols
	place := func(data []float32, row int) []float32 { return data[(row*heads+row%heads)*size:][:size] }
	out := t.Custom(both.Rows, heads*size, func(grad []float32) {
		sum := t.Grad(both)
		for row := range both.Rows {
			copy(sum[row*size:], place(grad, row))
		}
	}, both)
	for row := range both.Rows {
		copy(place(out.Data, row), both.Row(row))
	}
	return out
}

// attention is one pass of a GAT over a graph. It works on blocks of nodes. A block's values on edges are held head
// after head, each in the order of the block's entries.
type attention struct {
	*adjacency
	h, scores   *Tensor // scores has a column for each node: the heads' scores as a source, then as a target
	heads, size int
	weights     []float32 // before dropout, block after block
	dropout     float32
	key         uint32
}

// onEdges is the part of values for the edges into nodes lo to hi-1, with a row for each head.
func (a *attention) onEdges(values []float32, lo, hi int) kernel.Matrix {
	first, end := a.into.Span(lo, hi)
	return kernel.Dense(values[first*a.heads:], a.heads, end-first)
}

func (a *attention) columns(m kernel.Matrix, head int) kernel.Matrix {
	return m.Columns(head*a.size, (head+1)*a.size)
}

// drop applies the dropout mask of the block from node lo on.
func (a *attention) drop(dst, src []float32, lo int) {
	if first, _ := a.into.Span(lo, lo); a.dropout > 0 {
		kernel.Dropout(dst, src, a.dropout, a.key, first*a.heads)
	} else if &dst[0] != &src[0] {
		copy(dst, src)
	}
}

// rawScores sets dst to the scores of the edges into nodes lo to hi-1, before the leaky ReLU.
func (a *attention) rawScores(dst []float32, lo, hi int) {
	for head := range a.heads {
		source, target := a.scores.Row(head), a.scores.Row(a.heads+head)
		for v := lo; v < hi; v++ {
			neighbours, own := a.into.Row(v), target[v]
			for i, u := range neighbours {
				dst[i] = source[u] + own
			}
			dst = dst[len(neighbours):]
		}
	}
}

// eachNode visits, for each head and each of rows lo to hi-1 of s, the bounds of its values within a block's.
func (a *attention) eachNode(s *kernel.Sparse, lo, hi int, visit func(head, v, from, to int)) {
	at := 0
	for head := range a.heads {
		for v := lo; v < hi; v++ {
			degree := len(s.Row(v))
			visit(head, v, at, at+degree)
			at += degree
		}
	}
}

func (a *attention) forward(lo, hi int, block, bias kernel.Matrix) {
	weights := a.onEdges(a.weights, lo, hi).Data
	a.rawScores(weights, lo, hi)
	kernel.Leaky.Apply(weights, weights, weights, attentionSlope)
	a.eachNode(a.into, lo, hi, func(_, _, from, to int) {
		w := weights[from:to]
		top := largest(w)
		for i := range w {
			w[i] -= top
		}
	})
	kernel.Exp.Apply(weights, weights, weights, 0)
	a.eachNode(a.into, lo, hi, func(_, _, from, to int) {
		w := weights[from:to]
		scale := 1 / sumOf(w)
		for i := range w {
			w[i] *= scale
		}
	})
	spare := borrow(len(weights))
	defer spare.release()
	a.drop(spare.data, weights, lo)
	a.sum(a.into, lo, spare.data, block, bias, a.h.matrix())
}

// sum sets a block to init plus the rows of src, each head's columns by that head's weights.
func (a *attention) sum(s *kernel.Sparse, lo int, weights []float32, block, init, src kernel.Matrix) {
	for head := range a.heads {
		s.Sum(a.columns(block, head), a.columns(init, head), lo, weights[head*len(weights)/a.heads:], a.columns(src, head))
	}
}

// backward visits the edges by target, for the softmax and the targets' scores, and then by source, for the features
// and the sources' scores. Each node's sums thus belong to one task. In between, the values on edges are held edge
// after edge, so that the second visit finds all heads of an edge in one cache line.
func (a *attention) backward(t *Tape, grad kernel.Matrix) {
	if !a.h.learns {
		return
	}
	scoreGrads := a.scores.shaped(t.Grad(a.scores))
	weights := kernel.Dense(a.weights, len(a.edge), a.heads)
	edgeGrads := kernel.Dense(t.arena.take(len(a.weights)), len(a.edge), a.heads)
	defer t.arena.give(edgeGrads.Data)
	spans(grad.Rows, blockRows, func(lo, hi int) {
		first, end := a.into.Span(lo, hi)
		p := a.onEdges(a.weights, lo, hi).Data
		spare := borrow(2 * len(p))
		defer spare.release()
		grads, work := kernel.Dense(spare.data, a.heads, end-first), kernel.Dense(spare.data[len(p):], a.heads, end-first)
		for head := range a.heads {
			a.into.Dots(grads.Row(head), lo, a.columns(grad.Slice(lo, hi), head), a.columns(a.h.matrix(), head))
		}
		a.drop(grads.Data, grads.Data, lo)
		a.eachNode(a.into, lo, hi, func(_, _, from, to int) { revertSoftmax(grads.Data[from:to], p[from:to]) })
		a.rawScores(work.Data, lo, hi)
		kernel.LeakyGrad.Apply(grads.Data, grads.Data, work.Data, attentionSlope)
		a.eachNode(a.into, lo, hi, func(head, v, from, to int) {
			scoreGrads.Row(a.heads + head)[v] += sumOf(grads.Data[from:to])
		})
		a.drop(work.Data, p, lo)
		kernel.Copy(weights.Slice(first, end), work.T())
		kernel.Copy(edgeGrads.Slice(first, end), grads.T())
	})
	hGrad, hInit := t.gradMatrix(a.h)
	spans(grad.Rows, blockRows, func(lo, hi int) {
		first, end := a.outOf.Span(lo, hi)
		spare := borrow(2 * a.heads * (end - first))
		defer spare.release()
		picked := kernel.Dense(spare.data, end-first, a.heads)
		byHead := kernel.Dense(spare.data[len(picked.Data):], a.heads, end-first)
		fetch := func(values kernel.Matrix) {
			clear(picked.Data)
			kernel.AddPicked(picked, values, a.twin[first:end])
			kernel.Copy(byHead, picked.T())
		}
		fetch(edgeGrads)
		a.eachNode(a.outOf, lo, hi, func(head, v, from, to int) { scoreGrads.Row(head)[v] += sumOf(byHead.Data[from:to]) })
		fetch(weights)
		a.sum(a.outOf, lo, byHead.Data, hGrad.Slice(lo, hi), hInit.Slice(lo, hi), grad)
	})
}
