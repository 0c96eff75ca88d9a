package twin

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Twin is everything known about an estate. It is read-only once merged.
//
// Its edges are sorted by To, then kind, then From, and no edge stands twice.
type Twin struct {
	Graph
	Extras
	Sources  []Source // oldest first
	Warnings []string // from merging

	indexOnce sync.Once
	inAt      []int32
	namesOnce sync.Once
	names     atomic.Pointer[names]
}

// In returns the edges that point to n, and the position of the first of them in Edges.
func (t *Twin) In(n NodeID) (edges []Edge, first int) {
	t.indexOnce.Do(func() { t.inAt = offsets(len(t.Nodes), t.Edges) })
	return t.Edges[t.inAt[n]:t.inAt[n+1]], int(t.inAt[n])
}

// Lookup returns the word for a string, or -1, which no edge has.
func (t *Twin) Lookup(text string) Word { return Word(slices.Index(t.Words, text)) }

// offsets returns where each node's edges start once the edges are sorted by To.
func offsets(nodes int, edges []Edge) []int32 {
	at := make([]int32, nodes+1)
	for i := range edges {
		at[edges[i].To+1]++
	}
	for n := range nodes {
		at[n+1] += at[n]
	}
	return at
}

// sortEdges puts edges in the twin's order. Of a fact that stands twice it keeps the newest.
func sortEdges(nodes int, each func(yield func(Edge))) []Edge {
	at := make([]int32, nodes+2)
	each(func(e Edge) { at[e.To+2]++ })
	for n := range nodes {
		at[n+2] += at[n+1]
	}
	edges := make([]Edge, at[nodes+1])
	each(func(e Edge) {
		edges[at[e.To+1]] = e
		at[e.To+1]++
	})
	var wg sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), 1+len(edges)>>16)
	const block = 256 // nodes; workers take turns, since kinds of node differ in their number of edges
	for w := range workers {
		wg.Go(func() {
			for first := w * block; first < nodes; first += workers * block {
				for n := first; n < min(first+block, nodes); n++ {
					slices.SortFunc(edges[at[n]:at[n+1]], func(a, b Edge) int {
						if c := compareFacts(&a, &b); c != 0 {
							return c
						}
						return cmp.Or(cmp.Compare(b.Source, a.Source), cmp.Compare(b.Aspect, a.Aspect))
					})
				}
			}
		})
	}
	wg.Wait()
	return slices.CompactFunc(edges, func(a, b Edge) bool { return a.To == b.To && compareFacts(&a, &b) == 0 })
}

func compareFacts(a, b *Edge) int {
	switch {
	case a.Kind != b.Kind:
		return int(a.Kind - b.Kind)
	case a.From != b.From:
		return int(a.From - b.From)
	case a.Detail != b.Detail:
		return int(a.Detail - b.Detail)
	}
	return int(a.Flags&^StaleEdge) - int(b.Flags&^StaleEdge)
}
