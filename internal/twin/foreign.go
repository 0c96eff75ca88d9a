package twin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Foreign is what a graph from another tool needs beyond nodes and edges. Such a graph does not say what it set out
// to collect, may name things that only other files identify, and may leave the meaning of its edges to a schema.
type Foreign struct {
	Collector string // empty if the facts are not of this sort
	Anonymous bool   // Collector is only the format, which different tools share
	// Declared are the nodes that the file lists. They need not be Described: another tool's sketch of an account
	// must not overrule the directory's record, nor count as a new collection of its domain.
	Declared    []NodeID
	References  []Reference
	Traversable map[string]bool // from a schema, by edge kind in lower case
}

// Reference is a node that stands in for one which is yet to be found.
type Reference struct {
	Node  NodeID
	Kind  string // empty for any
	Match []Prop // keys are among MatchKeys; all must hold, in any letter case
}

// MatchKeys are the properties by which a Reference can find a node, the most telling first.
var MatchKeys = []string{"objectid", "name", "dnshostname", "samaccountname", "distinguishedname", "domain"}

var directoryKinds = []string{User, Computer, Group, LocalGroup, Domain, OU, Container, GPO, CertTemplate, EnterpriseCA,
	RootCA, AIACA, NTAuthStore, IssuancePolicy}

// DirectoryKind returns the kind of directory node that one of the labels names in any letter case, or "".
func DirectoryKind(labels ...string) string {
	for _, kind := range directoryKinds {
		if slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, kind) }) {
			return kind
		}
	}
	return ""
}

// settleForeign replaces the foreign facts of the sources, which are the merger's own list, by settled copies.
func (m *merger) settleForeign() {
	var files []*Facts
	traversable := map[string]bool{}
	for i := range m.sources {
		s := &m.sources[i]
		s.Facts = slices.Clone(s.Facts)
		for j, f := range s.Facts {
			if f.Foreign.Collector == "" {
				continue
			}
			s.Facts[j] = &Facts{Graph: Graph{Nodes: slices.Clone(f.Nodes), Edges: slices.Clone(f.Edges), Words: f.Words}, Extras: f.Extras}
			files = append(files, s.Facts[j])
			for kind, is := range f.Foreign.Traversable {
				traversable[kind] = is
			}
		}
	}
	if len(files) == 0 {
		return
	}
	for _, f := range files {
		f.applySchema(traversable)
	}
	m.resolveReferences(files)
	m.dropRecollected()
}

// applySchema gives each edge that does not say whether it is traversable the verdict on its kind.
func (f *Facts) applySchema(traversable map[string]bool) {
	verdicts := make([]EdgeFlag, len(f.Words))
	for w, kind := range f.Words {
		if is, ok := traversable[strings.ToLower(kind)]; is {
			verdicts[w] = Traversable
		} else if ok {
			verdicts[w] = NotTraversable
		}
	}
	for i := range f.Edges {
		if e := &f.Edges[i]; !e.Is(Traversable | NotTraversable) {
			e.Flags |= verdicts[e.Kind]
		}
	}
}

// matchValue returns a node's value for one of MatchKeys.
func (n *Node) matchValue(key string) string {
	value, _ := n.Prop(key)
	switch {
	case key == "objectid":
		return n.ID
	case key == "name", key == "dnshostname" && n.Kind == Computer:
		return n.Name
	case key == "samaccountname" && n.Kind == Computer:
		return strings.TrimSuffix(n.ShortName(), "$") + "$"
	case key == "samaccountname":
		return n.ShortName()
	case key == "domain":
		return n.Domain
	}
	return value
}

// search is one distinct Reference with the ids of up to two nodes that fit it.
type search struct {
	Reference
	found []string
}

func (s *search) offer(n *Node) {
	fits := s.Kind == "" || strings.EqualFold(s.Kind, n.Kind) || strings.EqualFold(s.Kind, Unknown) || s.Match[0].Key == "objectid"
	for _, p := range s.Match {
		fits = fits && strings.EqualFold(n.matchValue(p.Key), p.Value)
	}
	if fits && len(s.found) < 2 && !slices.Contains(s.found, n.ID) {
		s.found = append(s.found, n.ID)
	}
}

// resolveReferences gives each stand-in the id of the one node that fits it. With none or several it stays apart.
func (m *merger) resolveReferences(files []*Facts) {
	byStandIn, byFirst := map[string]*search{}, map[Prop][]*search{}
	var keys []string
	for _, f := range files {
		for _, r := range f.Foreign.References {
			if id := f.Nodes[r.Node].ID; byStandIn[id] == nil {
				first := Prop{r.Match[0].Key, strings.ToUpper(r.Match[0].Value)}
				byStandIn[id] = &search{Reference: r}
				byFirst[first] = append(byFirst[first], byStandIn[id])
				if !slices.Contains(keys, first.Key) {
					keys = append(keys, first.Key)
				}
			}
		}
	}
	for _, source := range m.sources {
		for _, f := range source.Facts {
			f.eachListed(func(n *Node) {
				for _, key := range keys {
					for _, s := range byFirst[Prop{key, strings.ToUpper(n.matchValue(key))}] {
						s.offer(n)
					}
				}
			})
		}
	}
	var lost []string
	for _, f := range files {
		for _, r := range f.Foreign.References {
			n := &f.Nodes[r.Node]
			if found := byStandIn[n.ID].found; len(found) == 1 {
				*n = Node{ID: found[0]}
			} else if r.Match[0].Key != "objectid" || !slices.Contains(found, n.ID) {
				lost = append(lost, n.Label())
			}
		}
	}
	if slices.Sort(lost); len(lost) > 0 {
		lost = slices.Compact(lost)
		m.t.Warnings = append(m.t.Warnings, fmt.Sprintf("Of the nodes that OpenGraph edges refer to, %d cannot be found or "+
			"told apart, such as %q, so paths through them are missing. Import the files that describe them.", len(lost), lost[0]))
	}
}

// eachListed visits the nodes that a file holds rather than only refers to.
func (f *Facts) eachListed(visit func(*Node)) {
	for _, n := range f.Foreign.Declared {
		visit(&f.Nodes[n])
	}
	for i := range f.Nodes {
		if f.Nodes[i].Is(Described) {
			visit(&f.Nodes[i])
		}
	}
}

// dropRecollected removes the edges that a collector looked for again. Collectors also list their subject's
// neighbours, so one node in common proves nothing: a file counts as collected again once newer files of its collector
// list most of its own nodes. Then an edge goes if its ends are listed again, and is otherwise stale.
func (m *merger) dropRecollected() {
	type listing struct{ collector, id string }
	newest := map[listing]int32{}
	for i, s := range slices.Backward(m.sources) {
		var all []*Node // for a file of edges, the nodes of the files beside it
		for _, f := range s.Facts {
			all = append(all, f.declared()...)
		}
		for _, f := range s.Facts {
			if f.Foreign.Collector == "" {
				continue
			}
			own := f.declared()
			for _, n := range own {
				key := listing{f.Foreign.Collector, n.ID}
				newest[key] = cmp.Or(newest[key], m.rank[i])
			}
			if len(own) == 0 {
				own = all
			}
			f.dropIfRelisted(own, func(id string) bool { return newest[listing{f.Foreign.Collector, id}] > m.rank[i] })
		}
	}
}

func (f *Facts) declared() []*Node {
	nodes := make([]*Node, len(f.Foreign.Declared))
	for i, n := range f.Foreign.Declared {
		nodes[i] = &f.Nodes[n]
	}
	return nodes
}

func (f *Facts) dropIfRelisted(own []*Node, relisted func(id string) bool) {
	// Directory accounts recur in files about different things, so they vote only if there is nothing else, and the
	// collector is known.
	voters := slices.DeleteFunc(slices.Clone(own), func(n *Node) bool { return DirectoryKind(n.Kind) != "" })
	if len(voters) == 0 && !f.Foreign.Anonymous {
		voters = own
	}
	again := 0
	for _, n := range voters {
		if relisted(n.ID) {
			again++
		}
	}
	if 2*again <= len(voters) {
		return
	}
	missing := map[string]bool{}
	for _, n := range own {
		missing[n.ID] = !relisted(n.ID)
	}
	kept := f.Edges[:0]
	for _, e := range f.Edges {
		if e.Aspect == Logons || missing[f.Nodes[e.From].ID] || missing[f.Nodes[e.To].ID] {
			e.Flags |= StaleEdge
			kept = append(kept, e)
		}
	}
	f.Edges = kept
}

// describeDeclared lets a foreign file describe the nodes that no other source does.
func (m *merger) describeDeclared() {
	for _, p := range slices.Backward(m.parts) {
		for _, declared := range p.Foreign.Declared {
			if n := &m.t.Nodes[p.node[declared]]; !n.Is(Described) {
				n.Flags |= Described
				n.Name = cmp.Or(p.Nodes[declared].Name, n.Name)
			}
		}
	}
}
