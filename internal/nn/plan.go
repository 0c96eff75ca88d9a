package nn

import (
	"sync"

	"glacis/internal/nn/kernel"
)

// weighted is a list of edges with the fixed weights of a convolution.
type weighted struct {
	nodes, kinds   int
	from, to, kind []int32
	weight         []float32
}

func (w weighted) kindOf(e int32) int32 {
	if w.kind == nil {
		return 0
	}
	return w.kind[e]
}

// convolution gives the plans for sending messages along the edges and gradients against them.
type convolution struct{ along, against func() *plan }

func newConvolution(edges func() weighted) convolution {
	return convolution{
		along: sync.OnceValue(func() *plan { return newPlan(edges()) }),
		against: sync.OnceValue(func() *plan {
			w := edges()
			w.from, w.to = w.to, w.from
			return newPlan(w)
		}),
	}
}

// plan orders a convolution's sums for the cache. Nodes are taken in blocks of blockRows. Within a block, each kind
// of edge has a bundle of sums, one for each node that such an edge reaches, and the bundle meets that kind's weight
// in one product. The work thus grows with the pairs of node and kind that occur, not with nodes × kinds.
type plan struct {
	sums   *kernel.Sparse
	weight []float32
	blocks [][]bundle
	kinds  []int // those that occur
}

type bundle struct {
	kind, slot  int     // slot is the kind's place in plan.kinds
	first, rows int     // its rows of plan.sums
	nodes       []int32 // the node of each row, from the start of the block; nil if there is a row for every node
}

func newPlan(w weighted) *plan {
	p := &plan{blocks: make([][]bundle, (w.nodes+blockRows-1)/blockRows)}
	byTarget, order := kernel.SortBy(w.to, w.nodes)
	start := make([]int32, 0, w.nodes+1) // of each row of p.sums in order, once that is sorted by kind within blocks
	byKind, slots := make([][]int32, w.kinds), map[int]int{}
	for b := range p.blocks {
		lo, hi := b*blockRows, min((b+1)*blockRows, w.nodes)
		at := byTarget[lo]
		for _, e := range order[at:byTarget[hi]] {
			byKind[w.kindOf(e)] = append(byKind[w.kindOf(e)], e)
		}
		for kind, edges := range byKind {
			if len(edges) == 0 {
				continue
			}
			if _, ok := slots[kind]; !ok {
				slots[kind], p.kinds = len(p.kinds), append(p.kinds, kind)
			}
			next := bundle{kind: kind, slot: slots[kind], first: len(start)}
			start, next.nodes = appendRows(start, at, edges, w.to, lo, hi)
			next.rows = len(start) - next.first
			at += int32(copy(order[at:], edges))
			p.blocks[b], byKind[kind] = append(p.blocks[b], next), edges[:0]
		}
	}
	p.sums = kernel.NewSparse(append(start, int32(len(order))), order, w.from, w.nodes)
	p.weight = make([]float32, len(order))
	for i, e := range order {
		p.weight[i] = w.weight[e]
	}
	return p
}

// appendRows adds a bundle's rows to start, and returns its nodes. Its edges begin at position at, and are sorted by
// their targets, which lie from lo to hi-1.
func appendRows(start []int32, at int32, edges, to []int32, lo, hi int) (_, nodes []int32) {
	var count [blockRows]int32
	reached := 0
	for _, e := range edges {
		if count[int(to[e])-lo]++; count[int(to[e])-lo] == 1 {
			reached++
		}
	}
	// A few empty rows cost less than moving all the others to their places.
	full := 8*reached >= 7*(hi-lo)
	if !full {
		nodes = make([]int32, 0, reached)
	}
	for v, n := range count[:hi-lo] {
		if n > 0 && !full {
			nodes = append(nodes, int32(v))
		}
		if n > 0 || full {
			start, at = append(start, at), at+n
		}
	}
	return start, nodes
}

// gather sums the rows of x that flow into each row of the bundle, in spare.
func (p *plan) gather(b bundle, x kernel.Matrix, spare []float32) kernel.Matrix {
	sums := kernel.Dense(spare, b.rows, x.Cols)
	p.sums.Sum(sums, kernel.Zero, b.first, p.sums.Of(p.weight, b.first, b.first+b.rows), x)
	return sums
}

// spread adds sums·w to the bundle's nodes in block.
func (b bundle) spread(block, sums, w kernel.Matrix, spare []float32) {
	if b.nodes == nil {
		kernel.Mul(block, block, sums, w)
		return
	}
	messages := kernel.Dense(spare, b.rows, block.Cols)
	kernel.Mul(messages, kernel.Zero, sums, w)
	kernel.AddScattered(block, messages, b.nodes, 0)
}

// pick is the bundle's rows of block, copied to spare if they are not all of them.
func (b bundle) pick(block kernel.Matrix, spare []float32) kernel.Matrix {
	if b.nodes == nil {
		return block
	}
	picked := kernel.Dense(spare, b.rows, block.Cols)
	for i, v := range b.nodes {
		copy(picked.Row(i), block.Row(int(v)))
	}
	return picked
}
