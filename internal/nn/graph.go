package nn

import (
	"fmt"
	"math"
	"sync"

	"glacis/internal/nn/kernel"
)

// Graph is a directed graph along whose edges messages flow, from each edge's source to its target. For messages
// both ways, list the reversed edges too, with kinds of their own if direction matters. It never changes, and sorts
// its edges for each sort of layer on first use, so build it once. Several graphs side by side make a batch.
type Graph struct {
	nodes          int
	from, to, kind []int32
	kinds          int // one more than the largest kind

	edges       func() *adjacency
	looped      func() *adjacency // with exactly one loop at each node
	mean        convolution       // the mean over each kind of edge
	untypedMean convolution
	symmetrical convolution // Kipf and Welling's D^-½ (A + I) D^-½
}

// NewGraph checks and wraps the edges from[e] → to[e]. kind gives each edge's kind, counted from 0, or is nil. The
// graph keeps the slices, which must not change.
func NewGraph(nodes int, from, to, kind []int32) (*Graph, error) {
	if len(to) != len(from) || kind != nil && len(kind) != len(from) {
		return nil, fmt.Errorf("graph has %d sources, %d targets and %d kinds", len(from), len(to), len(kind))
	}
	if nodes < 0 || nodes+len(from) > math.MaxInt32 {
		return nil, fmt.Errorf("graph of %d nodes and %d edges is outside the limit of 2³¹ in all", nodes, len(from))
	}
	g := &Graph{nodes: nodes, from: from, to: to, kind: kind, kinds: 1}
	for e := range from {
		if min(from[e], to[e]) < 0 || int(max(from[e], to[e])) >= nodes {
			return nil, fmt.Errorf("edge %d joins %d and %d in a graph of %d nodes", e, from[e], to[e], nodes)
		}
	}
	for e, k := range kind {
		if k < 0 {
			return nil, fmt.Errorf("edge %d has the negative kind %d", e, k)
		}
		g.kinds = max(g.kinds, int(k)+1)
	}
	g.edges = sync.OnceValue(func() *adjacency { return newAdjacency(nodes, from, to) })
	g.looped = sync.OnceValue(func() *adjacency {
		from, to := g.withLoops()
		return newAdjacency(nodes, from, to)
	})
	g.mean = newConvolution(func() weighted { return g.meanWeights(kind, g.kinds) })
	g.untypedMean = newConvolution(func() weighted { return g.meanWeights(nil, 1) })
	g.symmetrical = newConvolution(g.symmetricalWeights)
	return g, nil
}

// Nodes is the number of nodes.
func (g *Graph) Nodes() int { return g.nodes }

// Edges is the number of edges.
func (g *Graph) Edges() int { return len(g.from) }

func (g *Graph) fits(x *Tensor) {
	need(x.Rows == g.nodes, "%v features for a graph of %d nodes", x, g.nodes)
}

// withLoops lists the edges that are not loops, then one loop for each node.
func (g *Graph) withLoops() (from, to []int32) {
	from, to = make([]int32, 0, len(g.from)+g.nodes), make([]int32, 0, len(g.from)+g.nodes)
	for e := range g.from {
		if g.from[e] != g.to[e] {
			from, to = append(from, g.from[e]), append(to, g.to[e])
		}
	}
	for v := range int32(g.nodes) {
		from, to = append(from, v), append(to, v)
	}
	return from, to
}

// meanWeights weighs each edge by one over the number of edges of its kind into its target.
func (g *Graph) meanWeights(kind []int32, kinds int) weighted {
	w := weighted{g.nodes, kinds, g.from, g.to, kind, make([]float32, len(g.from))}
	start, order := kernel.SortBy(g.to, g.nodes)
	count := make([]float32, kinds)
	for v := range g.nodes {
		into := order[start[v]:start[v+1]]
		for _, e := range into {
			count[w.kindOf(e)]++
		}
		for _, e := range into {
			w.weight[e] = 1 / count[w.kindOf(e)]
		}
		for _, e := range into {
			count[w.kindOf(e)] = 0
		}
	}
	return w
}

func (g *Graph) symmetricalWeights() weighted {
	from, to := g.withLoops()
	degree := make([]float64, g.nodes)
	for _, v := range to {
		degree[v]++
	}
	w := weighted{g.nodes, 1, from, to, nil, make([]float32, len(from))}
	for e := range from {
		w.weight[e] = float32(1 / math.Sqrt(degree[from[e]]*degree[to[e]]))
	}
	return w
}

// adjacency holds edges sorted both ways, for operations with a value on each edge.
type adjacency struct {
	into, outOf *kernel.Sparse // rows are targets; rows are sources
	edge        []int32        // the edge at each entry of into
	twin        []int32        // the entry of into at each entry of outOf
}

func newAdjacency(nodes int, from, to []int32) *adjacency {
	a := &adjacency{}
	a.into, a.edge = kernel.SparseOf(nodes, nodes, to, from)
	targets := make([]int32, len(from))
	for i, e := range a.edge {
		targets[i] = to[e]
	}
	a.outOf, a.twin = kernel.SparseOf(nodes, nodes, a.into.Columns(), targets)
	return a
}
