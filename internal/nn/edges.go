package nn

import "glacis/internal/nn/kernel"

// Propagate sends each row of x along the edges: out[v] is the sum of weights[e] × x[u] over the edges e = u → v.
// weights has one element for each edge, and may itself be learned.
func (t *Tape) Propagate(g *Graph, x, weights *Tensor) *Tensor {
	g.fits(x)
	need(len(weights.Data) == g.Edges(), "%v weights for %d edges", weights, g.Edges())
	out, a := t.result(x.Rows, x.Cols, x, weights), g.edges()
	t.sumInto(a, weights.Data, out.matrix(), kernel.Zero, x.matrix())
	out.backward = func(grad []float32) {
		t.addSumOutOf(a, weights.Data, x, out.shaped(grad))
		if weights.learns {
			t.addEdgeDots(a, t.Grad(weights), x.matrix(), out.shaped(grad))
		}
	}
	return out
}

// EdgeDot scores each edge u → v by the dot product of source[u] and target[v], as one column. With source = h·W and
// target = h it is a bilinear score.
func (t *Tape) EdgeDot(g *Graph, source, target *Tensor) *Tensor {
	g.fits(source)
	sameShape("EdgeDot", source, target)
	out, a := t.result(g.Edges(), 1, source, target), g.edges()
	clear(out.Data)
	t.addEdgeDots(a, out.Data, source.matrix(), target.matrix())
	out.backward = func(grad []float32) {
		t.addSumOutOf(a, grad, source, target.matrix())
		if target.learns {
			sum, init := t.gradMatrix(target)
			t.sumInto(a, grad, sum, init, source.matrix())
		}
	}
	return out
}

// sumInto sets dst to init plus the rows of src sent along the edges. weights is in the order of the graph's edges.
func (t *Tape) sumInto(a *adjacency, weights []float32, dst, init, src kernel.Matrix) {
	sorted := t.permuted(weights, a.edge)
	sumRows(a.into, sorted, dst, init, src, Identity)
	t.arena.give(sorted)
}

// addSumOutOf adds the rows of src, sent against the edges, to the gradient of x if it needs one.
func (t *Tape) addSumOutOf(a *adjacency, weights []float32, x *Tensor, src kernel.Matrix) {
	if !x.learns {
		return
	}
	byTarget := t.permuted(weights, a.edge)
	bySource := t.permuted(byTarget, a.twin)
	sum, init := t.gradMatrix(x)
	sumRows(a.outOf, bySource, sum, init, src, Identity)
	t.arena.give(byTarget)
	t.arena.give(bySource)
}

func (t *Tape) addEdgeDots(a *adjacency, sum []float32, source, target kernel.Matrix) {
	dots := t.arena.take(len(a.edge))
	spans(target.Rows, blockRows, func(lo, hi int) {
		a.into.Dots(a.into.Of(dots, lo, hi), lo, target.Slice(lo, hi), source)
		first, end := a.into.Span(lo, hi)
		for i := first; i < end; i++ {
			sum[a.edge[i]] += dots[i]
		}
	})
	t.arena.give(dots)
}

// permuted is values in the given order, in memory that the caller gives back to the arena.
func (t *Tape) permuted(values []float32, order []int32) []float32 {
	out := t.arena.take(len(order))
	spans(len(order), grain, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			out[i] = values[order[i]]
		}
	})
	return out
}
