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

// attention is one pass of a GAT over a graph. Values on edges are held head after head, in the order of into.
type attention struct {
	*adjacency
	h, scores   *Tensor // scores has a column for each node: the heads' scores as a source, then as a target
	heads, size int
	weights     []float32 // before dropout
	dropout     float32
	key         uint32
}

func (a *attention) ofHead(values []float32, head int) []float32 {
	return values[head*len(a.edge):][:len(a.edge)]
}

func (a *attention) columns(m kernel.Matrix, head int) kernel.Matrix {
	return m.Columns(head*a.size, (head+1)*a.size)
}

// drop applies the dropout mask of a head's entries from first on.
func (a *attention) drop(values []float32, head, first int) {
	if a.dropout > 0 {
		kernel.Dropout(values, values, a.dropout, a.key, head*len(a.edge)+first)
	}
}

// rawScores sets dst to the score of each edge into nodes lo to hi-1, before the leaky ReLU.
func (a *attention) rawScores(dst []float32, head, lo, hi int) {
	source, target := a.scores.Row(head), a.scores.Row(a.heads+head)
	for v := lo; v < hi; v++ {
		neighbours, own := a.into.Row(v), target[v]
		for i, u := range neighbours {
			dst[i] = source[u] + own
		}
		dst = dst[len(neighbours):]
	}
}

func (a *attention) forward(lo, hi int, block, bias kernel.Matrix) {
	first, end := a.into.Span(lo, hi)
	spare := borrow(end - first)
	defer spare.release()
	for head := range a.heads {
		all := a.ofHead(a.weights, head)
		weights := all[first:end]
		a.rawScores(weights, head, lo, hi)
		kernel.Leaky.Apply(weights, weights, weights, attentionSlope)
		for v := lo; v < hi; v++ {
			from, to := a.into.Span(v, v+1)
			top := largest(all[from:to])
			for e := from; e < to; e++ {
				all[e] -= top
			}
		}
		kernel.Exp.Apply(weights, weights, weights, 0)
		for v := lo; v < hi; v++ {
			from, to := a.into.Span(v, v+1)
			scale := 1 / sumOf(all[from:to])
			for e := from; e < to; e++ {
				all[e] *= scale
			}
		}
		copy(spare.data, weights)
		a.drop(weights, head, first)
		a.into.Sum(a.columns(block, head), a.columns(bias, head), lo, all, a.columns(a.h.matrix(), head))
		copy(weights, spare.data)
	}
}

// backward visits the edges by target, for the softmax and the targets' scores, and then by source, for the features
// and the sources' scores. Each node's sums thus belong to one task.
func (a *attention) backward(t *Tape, grad kernel.Matrix) {
	if !a.h.learns {
		return
	}
	nodes := a.h.Rows
	edgeGrads, turned := t.arena.take(len(a.weights)), t.arena.take(len(a.edge))
	scoreGrads := a.scores.shaped(t.Grad(a.scores))
	spans(nodes, blockRows, func(lo, hi int) {
		first, end := a.into.Span(lo, hi)
		spare := borrow(end - first)
		defer spare.release()
		for head := range a.heads {
			weights, grads := a.ofHead(a.weights, head), a.ofHead(edgeGrads, head)
			a.into.Dots(grads, lo, a.columns(grad.Slice(lo, hi), head), a.columns(a.h.matrix(), head))
			a.drop(grads[first:end], head, first)
			for v := lo; v < hi; v++ {
				from, to := a.into.Span(v, v+1)
				revertSoftmax(grads[from:to], weights[from:to])
			}
			a.drop(weights[first:end], head, first)
			a.rawScores(spare.data, head, lo, hi)
			kernel.LeakyGrad.Apply(grads[first:end], grads[first:end], spare.data, attentionSlope)
			for v := lo; v < hi; v++ {
				from, to := a.into.Span(v, v+1)
				scoreGrads.Row(a.heads + head)[v] += sumOf(grads[from:to])
			}
		}
	})
	hGrad, hInit := t.gradMatrix(a.h)
	spans(nodes, blockRows, func(lo, hi int) {
		for head := range a.heads {
			weights, grads := a.ofHead(a.weights, head), a.ofHead(edgeGrads, head)
			for v := lo; v < hi; v++ {
				from, to := a.outOf.Span(v, v+1)
				var sum float32
				for e := from; e < to; e++ {
					turned[e] = weights[a.twin[e]]
					sum += grads[a.twin[e]]
				}
				scoreGrads.Row(head)[v] += sum
			}
			a.outOf.Sum(a.columns(hGrad.Slice(lo, hi), head), a.columns(hInit.Slice(lo, hi), head), lo, turned,
				a.columns(grad, head))
		}
	})
	t.arena.give(edgeGrads)
	t.arena.give(turned)
}
