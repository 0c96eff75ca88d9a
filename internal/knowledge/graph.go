package knowledge

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"
)

// NodeID is a node's index in Graph.Nodes.
type NodeID int32

// Node is what the sources together say of one id. Its Affected are those of one source, Source, which is the first that
// names any. It has no Claims: see Graph.Out.
type Node struct {
	Entry
	Kind    Kind
	Sources SourceSet // that have an entry for it; none if it is only linked to
}

// Link is one source's statement that two nodes are related. Several sources give several links.
type Link struct {
	From, To NodeID
	Relation Relation // never the inverse of a pair
	Source   Source
	Role     Role
}

// Graph is built once and then only read.
type Graph struct {
	Nodes  []Node
	Links  []Link // sorted by From, Relation, To, Source and Role
	Scores Scores

	ids      map[string]NodeID
	firstOut []int32
	firstIn  []int32
	in       []int32 // indices of Links, by To
	named    sync.Once
	byName   map[string][]NodeID // products, by key
}

// Build joins releases into a graph. Links to a revoked technique lead to its successor. The same entries give the
// same ids, in whatever order they come.
func Build(releases ...*Release) *Graph {
	releases = Join(releases)
	size := 0
	for _, r := range releases {
		size = max(size, len(r.Entries))
	}
	g := &Graph{ids: make(map[string]NodeID, size), Nodes: make([]Node, 0, size)}
	successor := numberedNames(releases)
	for _, r := range releases {
		if r.Source == EPSS {
			g.Scores = r.Scores
		}
		for i := range r.Entries {
			e := &r.Entries[i]
			id := e.ID
			if strings.Contains(id, ":") {
				id = cmp.Or(successor[id], id)
			}
			n := g.add(id)
			g.Nodes[n].merge(e)
			for _, c := range e.Claims {
				if c.Relation == RevokedBy {
					successor[e.ID] = c.To
				}
			}
		}
	}
	for _, r := range releases {
		for i := range r.Entries {
			g.addLinks(&r.Entries[i], successor)
		}
	}
	for n := range NodeID(len(g.Nodes)) {
		source, last := g.Nodes[n].Source, ""
		for _, a := range g.Nodes[n].Affected {
			if a.Product != last {
				g.Links, last = append(g.Links, Link{From: n, To: g.add(a.Product), Relation: Affects, Source: source}), a.Product
			}
		}
	}
	g.index()
	g.joinThroughPatterns()
	return g
}

func (g *Graph) add(id string) NodeID {
	n, ok := g.ids[id]
	if !ok {
		n = NodeID(len(g.Nodes))
		node := Node{Kind: KindOf(id)}
		if node.ID = id; node.Kind == Product {
			node.Name = productName(id)
		}
		g.Nodes, g.ids[id] = append(g.Nodes, node), n
	}
	return n
}

// merge fills in what the sources before e left unsaid.
func (n *Node) merge(e *Entry) {
	// Only those who keep a CVE's record can reject it, and the newer of their two copies knows better.
	if n.Sources == 0 || e.Source == CVEList && e.Modified.After(n.Modified) {
		n.Status, n.Modified = e.Status, e.Modified
	}
	n.Sources |= 1 << e.Source
	n.Name, n.Text, n.Assigner = cmp.Or(n.Name, e.Name), cmp.Or(n.Text, e.Text), cmp.Or(n.Assigner, e.Assigner)
	n.Level, n.Usage, n.Ransom = cmp.Or(n.Level, e.Level), cmp.Or(n.Usage, e.Usage), n.Ransom || e.Ransom
	n.Published, n.Exploited = firstTime(n.Published, e.Published), firstTime(n.Exploited, e.Exploited)
	if n.Vector == "" {
		n.Vector, n.Score = e.Vector, e.Score
	}
	if len(n.Affected) == 0 {
		n.Affected, n.Source = e.Affected, e.Source
	}
	if len(n.Aliases) == 0 {
		n.Aliases = e.Aliases
	}
	if e.Actions != nil {
		n.Actions, n.Cites = e.Actions, e.Cites
	}
	n.Order, n.Advice = cmp.Or(n.Order, e.Order), append(n.Advice, e.Advice...)
}

func firstTime(a, b time.Time) time.Time {
	if a.IsZero() {
		return b
	}
	return a
}

func (g *Graph) addLinks(e *Entry, successor map[string]string) {
	if e.Status == Rejected {
		return
	}
	for _, c := range e.Claims {
		// A revoked technique keeps only the link to its successor.
		// Others' links from it hold for the successor.
		from := e.ID
		if _, revoked := successor[from]; revoked && c.Relation == CounteredBy {
			from = latest(from, successor)
		} else if revoked && c.Relation != RevokedBy {
			continue
		}
		c.To = latest(c.To, successor)
		l := Link{g.add(from), g.add(c.To), c.Relation, e.Source, c.Role}
		if l.Relation.isInverse() || l.Relation == PeerOf && strings.Compare(e.ID, c.To) > 0 {
			l.Relation, _ = l.Relation.Inverse()
			l.From, l.To = l.To, l.From
		}
		if l.From != l.To {
			g.Links = append(g.Links, l)
		}
	}
}

// maxRevocations ends a cycle of revocations.
const maxRevocations = 8

func latest(id string, successor map[string]string) string {
	for hops := 0; successor[id] != "" && hops < maxRevocations; hops++ {
		id = successor[id]
	}
	return id
}

func (g *Graph) joinThroughPatterns() {
	before := len(g.Links)
	for _, l := range g.Links[:before] {
		if l.Relation == AttackOf {
			for _, technique := range g.Follow(l.To, CorrespondsTo) {
				g.Links = append(g.Links, Link{l.From, technique, CorrespondsTo, CAPEC, ThroughPattern})
			}
		}
	}
	if len(g.Links) > before {
		g.index()
	}
}

func (g *Graph) index() {
	slices.SortFunc(g.Links, func(a, b Link) int {
		if a.From != b.From {
			return int(a.From - b.From)
		}
		return cmp.Or(int(a.Relation)-int(b.Relation), int(a.To-b.To), int(a.Source)-int(b.Source), int(a.Role)-int(b.Role))
	})
	g.Links = slices.Compact(g.Links)
	g.firstOut, g.firstIn, g.in = make([]int32, len(g.Nodes)+1), make([]int32, len(g.Nodes)+1), make([]int32, len(g.Links))
	for _, l := range g.Links {
		g.firstOut[l.From+1]++
		g.firstIn[l.To+1]++
	}
	for n := range g.Nodes {
		g.firstOut[n+1] += g.firstOut[n]
		g.firstIn[n+1] += g.firstIn[n]
	}
	next := slices.Clone(g.firstIn)
	for i, l := range g.Links {
		g.in[next[l.To]] = int32(i)
		next[l.To]++
	}
}

// Find returns the node with this exact id.
func (g *Graph) Find(id string) (NodeID, bool) {
	n, ok := g.ids[id]
	return n, ok
}

// Current returns the successor of a revoked technique, and any other node as it is.
func (g *Graph) Current(n NodeID) NodeID {
	if next := g.Follow(n, RevokedBy); len(next) > 0 {
		return next[0]
	}
	return n
}

// Out returns the links from a node. The slice is the graph's own.
func (g *Graph) Out(n NodeID) []Link { return g.Links[g.firstOut[n]:g.firstOut[n+1]] }

// In yields the links to a node, in the order of Links.
func (g *Graph) In(n NodeID) iter.Seq[Link] {
	return func(yield func(Link) bool) {
		for _, i := range g.in[g.firstIn[n]:g.firstIn[n+1]] {
			if !yield(g.Links[i]) {
				return
			}
		}
	}
}

// Follow returns the distinct nodes that n has a relation to, which may be an inverse one.
func (g *Graph) Follow(n NodeID, r Relation) (nodes []NodeID) {
	for _, l := range g.Out(n) {
		if l.Relation == r {
			nodes = append(nodes, l.To)
		}
	}
	if inverse, _ := r.Inverse(); r.isInverse() || r == PeerOf {
		nodes = append(nodes, g.Back(n, inverse)...)
		slices.Sort(nodes)
	}
	return slices.Compact(nodes)
}

// Back returns the distinct nodes that have a relation to n.
func (g *Graph) Back(n NodeID, r Relation) (nodes []NodeID) {
	for l := range g.In(n) {
		if l.Relation == r {
			nodes = append(nodes, l.From)
		}
	}
	return slices.Compact(nodes)
}

// Triple is a link whoever stated it.
type Triple struct {
	From, To NodeID
	Relation Relation
}

// Inverse returns the same statement from its other end, if that has a name.
func (t Triple) Inverse() (Triple, bool) {
	r, ok := t.Relation.Inverse()
	return Triple{t.To, t.From, r}, ok
}

// Triples yields each distinct triple once, in one direction, with the links that state it.
func (g *Graph) Triples() iter.Seq2[Triple, []Link] {
	return func(yield func(Triple, []Link) bool) {
		for rest := g.Links; len(rest) > 0; {
			t, n := Triple{rest[0].From, rest[0].To, rest[0].Relation}, 1
			for n < len(rest) && t == (Triple{rest[n].From, rest[n].To, rest[n].Relation}) {
				n++
			}
			if !yield(t, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
