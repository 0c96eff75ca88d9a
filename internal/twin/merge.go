package twin

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// MaxSources is the most sources that one twin can hold.
const MaxSources = math.MaxUint16

// Merge builds the twin from sources given in the order of their import.
//
// A newer source replaces an edge only where it has seen that aspect of the edge's owner, and the owner is of the
// source's own domain. What a newer collection of the domain did not see again stays, marked stale.
func Merge(sources []Source) (*Twin, error) {
	if len(sources) > MaxSources {
		return nil, fmt.Errorf("%d sources, but the limit is %d: remove old ones", len(sources), MaxSources)
	}
	m := merger{t: &Twin{}}
	m.sources, m.rank = inTimeOrder(sources)
	m.settleForeign()
	m.unite()
	m.mergeNodes()
	m.describeDeclared()
	m.t.Edges = sortEdges(len(m.t.Nodes), m.survivingEdges())
	m.t.Sources = slices.Clone(m.sources)
	for i := range m.t.Sources {
		m.t.Sources[i].Facts = nil
	}

	// Each of these may append nodes, but no edges.
	for _, mergeExtras := range []func(t *Twin, oldestFirst []Source){mergeNetwork, mergeSegmentation, mergeLogic} {
		mergeExtras(m.t, m.sources)
	}
	return m.t, nil
}

// inTimeOrder sorts sources, oldest first, and ranks them. Sources of equal rank do not replace each other.
// A source without a date counts as newer than everything imported before it.
func inTimeOrder(sources []Source) (sorted []Source, rank []int32) {
	type placed struct {
		Source
		at time.Time
	}
	all := make([]placed, len(sources))
	var newest, newestBefore time.Time
	for i, s := range sources {
		if i > 0 && s.Import != sources[i-1].Import {
			newestBefore = newest
		}
		all[i] = placed{s, newestBefore}
		if s.Dated {
			all[i].at = s.Collected
			if s.Collected.After(newest) {
				newest = s.Collected
			}
		}
	}
	compare := func(a, b placed) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.Import, b.Import)) }
	slices.SortStableFunc(all, compare)
	var r int32
	for i := range all {
		if i == 0 || !all[i].at.Equal(all[i-1].at) || !all[i].Dated && compare(all[i], all[i-1]) != 0 {
			r++
		}
		sorted, rank = append(sorted, all[i].Source), append(rank, r)
	}
	return sorted, rank
}

type merger struct {
	t       *Twin
	sources []Source
	rank    []int32 // of each source, from 1
	parts   []part  // oldest first

	own          []map[string]bool // each source's own domains
	domainNewest map[string]int32  // rank of the newest collection of each domain
}

// part is one Facts with the translation of its numbers into the twin's.
type part struct {
	*Facts
	source int
	node   []NodeID
	word   []Word
}

// unite numbers nodes and words in alphabetical order, so that answers do not depend on the order of the files.
func (m *merger) unite() {
	var ids []string
	most := 0
	for _, s := range m.sources {
		for _, f := range s.Facts {
			most = max(most, len(f.Nodes))
		}
	}
	position, words := make(map[string]NodeID, 2*most), map[string]bool{"": true}
	for i, s := range m.sources {
		for _, f := range s.Facts {
			p := part{Facts: f, source: i, node: make([]NodeID, len(f.Nodes))}
			for j := range f.Nodes {
				n, ok := position[f.Nodes[j].ID]
				if !ok {
					n = NodeID(len(ids))
					position[f.Nodes[j].ID] = n
					ids = append(ids, f.Nodes[j].ID)
				}
				p.node[j] = n
			}
			for _, w := range f.Words {
				words[w] = true
			}
			m.parts = append(m.parts, p)
		}
	}
	order := make([]NodeID, len(ids))
	for i := range order {
		order[i] = NodeID(i)
	}
	slices.SortFunc(order, func(a, b NodeID) int { return strings.Compare(ids[a], ids[b]) })
	sorted := make([]NodeID, len(ids))
	m.t.Nodes = make([]Node, len(ids))
	for i, n := range order {
		sorted[n], m.t.Nodes[i].ID = NodeID(i), ids[n]
	}
	m.t.Words = slices.Sorted(maps.Keys(words))
	for i := range m.parts {
		p := &m.parts[i]
		for j, n := range p.node {
			p.node[j] = sorted[n]
		}
		for _, w := range p.Words {
			p.word = append(p.word, m.t.Word(w))
		}
	}
}

func (m *merger) mergeNodes() {
	m.own, m.domainNewest = make([]map[string]bool, len(m.sources)), map[string]int32{}
	for _, p := range m.parts {
		if m.own[p.source] == nil {
			m.own[p.source] = map[string]bool{}
		}
		for i := range p.Nodes {
			n, merged := &p.Nodes[i], &m.t.Nodes[p.node[i]]
			if n.Is(Described) {
				merged.Flags &^= Deleted
				merged.Source = int32(p.source)
				// A collection of one domain also carries copies of the forest's shared objects, and of well-known
				// principals. Its own domain is the one whose head or accounts it holds.
				if n.Domain != "" && (n.Kind == Domain || (n.Kind == User || n.Kind == Computer) && strings.HasPrefix(n.ID, "S-1-5-21-")) {
					m.own[p.source][n.Domain], m.domainNewest[n.Domain] = true, m.rank[p.source]
				}
			} else if !merged.Is(Described) {
				merged.Source = int32(p.source)
			}
			if n.Seen&Logons != 0 {
				merged.LogonSource = int32(p.source)
			}
			if n.Is(Deleted) && merged.Is(Described) && m.rank[merged.Source] == m.rank[p.source] {
				continue // one collection both lists and deletes it: to keep it is the safe reading
			}
			merged.Absorb(n)
		}
	}
	for i := range m.t.Nodes {
		n := &m.t.Nodes[i]
		n.Kind = cmp.Or(n.Kind, Unknown)
		if n.Is(Described) && m.domainNewest[n.Domain] > m.rank[n.Source] {
			n.Flags |= Stale
		}
	}
}

// survivingEdges returns a function that yields, as often as it is called, the edges that no newer source replaces.
func (m *merger) survivingEdges() func(yield func(Edge)) {
	nodes := m.t.Nodes
	deleted := make([]bool, len(nodes)) // small enough to stay in the cache
	for i := range nodes {
		deleted[i] = nodes[i].Is(Deleted)
	}
	return func(yield func(Edge)) {
		seenLater := make([]Aspect, len(nodes))
		for end := len(m.parts); end > 0; {
			rank, start := m.rank[m.parts[end-1].source], end-1
			for start > 0 && m.rank[m.parts[start-1].source] == rank {
				start--
			}
			for _, p := range m.parts[start:end] {
				for _, e := range p.Edges {
					e.From, e.To, e.Kind, e.Detail = p.node[e.From], p.node[e.To], p.word[e.Kind], p.word[e.Detail]
					e.Source = uint16(p.source)
					if end < len(m.parts) {
						if seenLater[e.Owner()]&e.Aspect&^Logons != 0 {
							continue
						}
						if e.Aspect&(OtherInbound|OtherOutbound) == 0 && m.domainNewest[nodes[e.Owner()].Domain] > rank {
							e.Flags |= StaleEdge
						}
					}
					if !deleted[e.From] && !deleted[e.To] {
						yield(e)
					}
				}
			}
			for _, p := range m.parts[start:end] {
				own := m.own[p.source]
				for i := 0; start > 0 && i < len(p.Nodes); i++ {
					if n := &p.Nodes[i]; n.Seen != 0 && (len(own) == 0 || n.Domain == "" || own[n.Domain]) {
						seenLater[p.node[i]] |= n.Seen
					}
				}
			}
			end = start
		}
	}
}
