package workspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// examples is how many accounts an answer names beside a count of them.
const examples = 20

// round drops the last bits of a computed figure, which differ between equal results, without ever making it zero.
func round(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 8, 64), 64)
	return x
}

func (e *Estate) node(n twin.NodeID) Node {
	if n == twin.None {
		return Node{}
	}
	node := &e.twin.Nodes[n]
	return Node{ID: node.ID, Name: node.Label(), Kind: node.Kind, Short: node.ShortName(),
		TierZero: e.directory.Tier[n] == 0, Target: e.isTarget[n], Stale: node.Is(twin.Stale)}
}

func (e *Estate) optionalNode(n twin.NodeID) *Node {
	if n == twin.None {
		return nil
	}
	return new(e.node(n))
}

// someNodes returns the first few nodes in the order of their names.
func (e *Estate) someNodes(ids []twin.NodeID) []Node {
	var first []Node
	for _, n := range ids {
		name := e.twin.Nodes[n].Label()
		if len(first) < examples || name < first[examples-1].Name {
			at, _ := slices.BinarySearchFunc(first, name, func(n Node, name string) int { return strings.Compare(n.Name, name) })
			first = slices.Insert(first, at, e.node(n))
			first = first[:min(len(first), examples)]
		}
	}
	return first
}

// explain words a kind of step between two nodes. Names keep their domain only where there are several.
func (e *Estate) explain(kind *attack.Kind, from, to Node) string {
	if e.domains > 1 {
		from.Short, to.Short = from.Name, to.Name
	}
	return strings.NewReplacer("{from}", from.Short, "{to}", to.Short).Replace(kind.Explanation)
}

func (e *Estate) path(p attack.Path) Path {
	path := Path{Likelihood: round(p.Likelihood), From: e.node(p.From), To: e.node(p.To), Steps: []Step{}, Entries: len(p.Alike)}
	if len(p.Alike) > 1 {
		path.Alike = e.someNodes(p.Alike)
	}
	g := e.scenario.Graph
	for _, h := range p.Hops {
		taken := g.Step(h.Step)
		kind := &g.Table.Kinds[taken.Kind]
		s := Step{From: e.node(h.From), To: e.node(h.To), Kind: kind.Name, Technique: kind.Technique,
			Probability: round(taken.Probability), Note: taken.Note, Side: h.Side}
		s.Explanation = e.explain(kind, s.From, s.To)
		e.briefing.label(&s)
		for _, n := range h.Needs {
			s.Needs = append(s.Needs, e.node(n))
		}
		for _, id := range h.Parallel {
			if other := g.Step(id).Kind; other != taken.Kind && other != attack.Silent && !slices.Contains(s.Also, g.Table.Kinds[other].Name) {
				s.Also = append(s.Also, g.Table.Kinds[other].Name)
			}
		}
		for _, f := range h.Fixes {
			s.Fixes = append(s.Fixes, e.fixRef(f))
		}
		if taken.Fact > 0 {
			fact := &e.twin.Edges[taken.Fact-1]
			from := &e.twin.Sources[fact.Source]
			s.Source, s.Collected, s.Stale = from.Name, from.Collected, fact.Is(twin.StaleEdge)
		}
		s.Stale = s.Stale || taken.Fact == 0 && len(h.Fixes) > 0 && (s.From.Stale || s.To.Stale)
		path.Steps = append(path.Steps, s)
	}
	return path
}

func (e *Estate) paths(found []attack.Path) []Path {
	paths := make([]Path, len(found))
	for i, p := range found {
		paths[i] = e.path(p)
	}
	return paths
}

// idNumber is the 40 bits of an id. It is made from what a thing is about, so that it is the same after every import.
type idNumber uint64

func (n idNumber) String() string { return fmt.Sprintf("f-%010x", uint64(n)) }

func numberOf(parts ...string) idNumber {
	var d xxhash.Digest
	d.Reset()
	for _, p := range parts {
		_, _ = d.WriteString(p)
		_, _ = d.WriteString("\x00")
	}
	return idNumber(d.Sum64() >> 24)
}

func idOf(parts ...string) string { return numberOf(parts...).String() }

func (e *Estate) fixID(id attack.FixID) string { return e.fixNumber(id).String() }

func (e *Estate) fixNumber(id attack.FixID) idNumber {
	f := e.fixAt(id)
	nodeID := func(n twin.NodeID) string {
		if n == twin.None {
			return ""
		}
		return e.twin.Nodes[n].ID
	}
	return numberOf(e.scenario.Table.Remedies[f.Remedy].Name, nodeID(f.Who), nodeID(f.Where), f.What)
}

func (e *Estate) numberFixes() []idNumber {
	numbers := make([]idNumber, len(e.fixable().Fixes))
	for f := range numbers {
		numbers[f] = e.fixNumber(attack.FixID(f))
	}
	return numbers
}

func (e *Estate) wording(f *attack.Fix) *strings.Replacer {
	return strings.NewReplacer("{who}", e.node(f.Who).Name, "{where}", e.node(f.Where).Name, "{what}", f.What)
}

func (e *Estate) fixRef(id attack.FixID) FixRef {
	f := e.fixAt(id)
	return FixRef{e.fixID(id), e.wording(f).Replace(e.scenario.Table.Remedies[f.Remedy].Action)}
}

func (e *Estate) fix(id attack.FixID) Fix {
	f := e.fixAt(id)
	r, words := &e.scenario.Table.Remedies[f.Remedy], e.wording(f)
	fix := Fix{FixRef: e.fixRef(id), Type: r.Name, Cost: e.prices.nominal(f, id), Who: e.optionalNode(f.Who), Where: e.optionalNode(f.Where),
		How: words.Replace(r.How), Confirm: words.Replace(r.Confirm), Loses: words.Replace(r.Loses), Undo: words.Replace(r.Undo),
		Inferred: f.Flags&attack.Inferred != 0, Needed: f.Flags&attack.Needed != 0, Outage: f.Flags&attack.Outage != 0}
	if len(r.Mitigations) > 0 {
		fix.Mitigations, fix.Effectiveness = r.Mitigations, round(1-f.Left())
		fix.Cautions = []string{fmt.Sprintf("It weakens steps and removes none. That it stops %.0f%% of attempts is an estimate, which the site file can change.", 100*fix.Effectiveness)}
	}
	caution := func(applies bool, text string) {
		if applies {
			fix.Cautions = append(fix.Cautions, words.Replace(text))
		}
	}
	caution(fix.Needed, "{who} looks like a service (Entra Connect, Exchange) that needs this right. If it is in use, protect it as Tier Zero instead.")
	caution(fix.Inferred, "The place is inferred: the grant itself was not collected, so look for it at or near {where}.")
	caution(fix.Outage, "This needs a planned outage.")
	return fix
}
