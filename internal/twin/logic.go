package twin

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
)

// PersonKind is the kind of node for someone whom a logical model names.
const PersonKind = "Person"

// Logic is a network described in MulVAL's terms: facts and rules, or a graph that was drawn from them.
type Logic struct {
	Files  []LogicFile
	Graphs []LogicGraph
	Hosts  []string // the names that stand for hosts and other places
	People []string
}

// LogicFile is a file of facts and rules in MulVAL's dialect.
type LogicFile struct {
	Name, Text string
}

// LogicGraph is a finished attack graph.
type LogicGraph struct {
	Name  string
	Facts []string // such as "execCode(web,root)"; one that no step gives is given
	Rules []LogicRule
	Steps []LogicStep // sorted by Gives
	Goals []int32
}

// StepsOf returns the range of the steps that give a fact.
func (g *LogicGraph) StepsOf(fact int32) (first, end int) {
	from := func(f int32) int { return sort.Search(len(g.Steps), func(i int) bool { return g.Steps[i].Gives >= f }) }
	return from(fact), from(fact + 1)
}

// LogicRule is a rule as a graph names it.
type LogicRule struct {
	Number int // -1 if it has none
	Text   string
}

// LogicStep is one use of a rule, in positions within its graph's lists.
type LogicStep struct {
	Rule, Gives int32
	Needs       []int32
}

// Model is all that is said in MulVAL's terms about one site.
type Model struct {
	Site   string
	Files  []LogicFile
	Graphs []LogicGraph
	Hosts  map[string]NodeID
	People map[string]NodeID
	// Known holds the hosts that another source describes too, with their asset if they have one.
	Known map[NodeID]*Asset
}

// mergeLogic makes a model for each site. A file replaces those of the same name from earlier imports.
func mergeLogic(t *Twin, oldestFirst []Source) {
	newest := map[[2]string]int{}
	for _, s := range oldestFirst {
		newest[[2]string{s.Site, s.Name}] = s.Import
	}
	bySite := map[string]*modelMerger{}
	for order, s := range oldestFirst {
		for _, facts := range s.Facts {
			if facts.Logic == nil || newest[[2]string{s.Site, s.Name}] != s.Import {
				continue
			}
			if bySite[s.Site] == nil {
				bySite[s.Site] = t.newModelMerger(s.Site)
			}
			bySite[s.Site].add(facts.Logic, order)
		}
	}
	for _, site := range slices.Sorted(maps.Keys(bySite)) {
		t.Models = append(t.Models, bySite[site].Model)
	}
}

type modelMerger struct {
	Model
	t      *Twin
	others map[string]NodeID // by lower-case name or address; None where that is ambiguous
	assets map[NodeID]*Asset
}

// newModelMerger indexes the hosts that a model's names may mean: the site's assets, and computers by full name.
func (t *Twin) newModelMerger(site string) *modelMerger {
	m := &modelMerger{
		Model: Model{Site: site, Hosts: map[string]NodeID{}, People: map[string]NodeID{}, Known: map[NodeID]*Asset{}},
		t:     t, others: map[string]NodeID{}, assets: map[NodeID]*Asset{},
	}
	offer := func(name string, n NodeID) {
		name = strings.ToLower(name)
		if other, taken := m.others[name]; taken && other != n {
			n = None
		}
		m.others[name] = n
	}
	for i := range t.Nodes {
		if n := &t.Nodes[i]; n.Kind == Computer && !n.Is(Deleted) {
			offer(n.Name, NodeID(i))
		}
	}
	for i := range t.Assets {
		if a := &t.Assets[i]; a.Site == site {
			m.assets[a.Node] = a
			for _, name := range a.Names {
				offer(name, a.Node)
			}
			for _, face := range a.Interfaces {
				offer(face.Address.String(), a.Node)
			}
		}
	}
	return m
}

func (m *modelMerger) add(l *Logic, source int) {
	m.Files, m.Graphs = append(m.Files, l.Files...), append(m.Graphs, l.Graphs...)
	for _, name := range l.Hosts {
		if _, done := m.Hosts[name]; done {
			continue
		}
		n, known := m.others[strings.ToLower(name)]
		switch {
		case name == InternetID:
			n = m.t.Node(InternetID)
			node := &m.t.Nodes[n]
			node.Name, node.Kind, node.Flags = InternetID, InternetKind, node.Flags|Described
		case known && n != None:
			m.Known[n] = m.assets[n]
		default:
			n = m.newNode(HostKind, name, source)
		}
		m.Hosts[name] = n
	}
	for _, name := range l.People {
		if _, done := m.People[name]; !done {
			m.People[name] = m.newNode(PersonKind, name, source)
		}
	}
}

func (m *modelMerger) newNode(kind, name string, source int) NodeID {
	qualified := strings.TrimPrefix(m.Site+"/", "/") + name
	id := strings.ToLower(kind) + ":" + qualified
	for _, taken := m.t.ByID(id); taken; _, taken = m.t.ByID(id) {
		id += "+"
	}
	n := m.t.Node(id)
	node := &m.t.Nodes[n]
	node.Name, node.Kind, node.Flags, node.Source = cmp.Or(name, id), kind, Described, int32(source)
	if m.Site != "" {
		node.SetProp(AliasProp, qualified)
	}
	return n
}
