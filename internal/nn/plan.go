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
	into, order := kernel.NewSparse(w.nodes, w.nodes, w.to, w.from)
	sumOf := make([]int32, len(w.from)) // the row of p.sums that each edge feeds
	byKind, slots := make([][]int32, w.kinds), map[int]int{}
	sums := 0
	for b := range p.blocks {
		lo, hi := b*blockRows, min((b+1)*blockRows, w.nodes)
		first, end := into.Span(lo, hi)
		for _, e := range order[first:end] {
			byKind[w.kindOf(e)] = append(byKind[w.kindOf(e)], e)
		}
		for kind, edges := range byKind {
			if len(edges) == 0 {
				continue
			}
			if _, ok := slots[kind]; !ok {
				slots[kind], p.kinds = len(p.kinds), append(p.kinds, kind)
			}
			next := bundle{kind: kind, slot: slots[kind], first: sums}
			next.assign(edges, w.to, lo, hi, sumOf)
			p.blocks[b], byKind[kind], sums = append(p.blocks[b], next), edges[:0], sums+next.rows
		}
	}
	p.sums, order = kernel.NewSparse(sums, w.nodes, sumOf, w.from)
	p.weight = make([]float32, len(order))
	for i, e := range order {
		p.weight[i] = w.weight[e]
	}
	return p
}

// assign gives the bundle a row for each target of edges, which are sorted by target within nodes lo to hi-1.
func (b *bundle) assign(edges, to []int32, lo, hi int, sumOf []int32) {
	for i, e := range edges {
		if i == 0 || to[e] != to[edges[i-1]] {
			b.nodes = append(b.nodes, to[e]-int32(lo))
		}
		sumOf[e] = int32(b.first + len(b.nodes) - 1)
	}
	b.rows = len(b.nodes)
	// A few empty rows cost less than moving all the others to their places.
	if 8*b.rows >= 7*(hi-lo) {
		b.nodes, b.rows = nil, hi-lo
		for _, e := range edges {
			sumOf[e] = int32(b.first-lo) + to[e]
		}
	}
}

// gather sums the rows of x that flow into each row of the bundle, in spare.
func (p *plan) gather(b bundle, x kernel.Matrix, spare []float32) kernel.Matrix {
	sums := kernel.Dense(spare, b.rows, x.Cols)
	p.sums.Sum(sums, kernel.Zero, b.first, p.weight, x)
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
