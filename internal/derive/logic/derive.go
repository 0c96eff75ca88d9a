package logic

import (
	"fmt"
	"maps"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// mostDetailedSteps is the size up to which a flow between every two hosts is spelled out, so that each can be closed
// by itself. Past it, a fact with variables stays one hub and one fix.
const mostDetailedSteps = 250_000

// Derive adds the steps of the twin's logical models. Their entries are where the attacker is located, and their
// targets are the goals.
func Derive(b *attack.Builder, t *twin.Twin) (attack.Defaults, error) {
	var found attack.Defaults
	for i := range t.Models {
		m := &model{Model: &t.Models[i], b: b, found: &found, targets: map[twin.NodeID]attack.State{}}
		if err := m.derive(); err != nil {
			return found, err
		}
	}
	return found, nil
}

// model derives the steps of one site.
type model struct {
	*twin.Model
	b       *attack.Builder
	found   *attack.Defaults
	targets map[twin.NodeID]attack.State
	entries []twin.NodeID
	ratings map[string]float64 // by vulnerability: the factor on its steps' probability
	unrated map[string]bool
}

func (m *model) gap(format string, args ...any) {
	m.found.Gaps = append(m.found.Gaps, fmt.Sprintf(format, args...))
}

func (m *model) derive() error {
	entriesBefore := len(m.found.Entries)
	m.unrated = map[string]bool{}
	if len(m.Files) > 0 {
		if err := m.fromFiles(); err != nil {
			return err
		}
	}
	goalsStated := len(m.targets) > 0
	for i := range m.Graphs {
		if err := m.fromGraph(&m.Graphs[i], !goalsStated); err != nil {
			return err
		}
	}
	slices.Sort(m.entries)
	for _, n := range slices.Compact(m.entries) {
		m.found.Entries = append(m.found.Entries, attack.Entry{Node: n, Class: m.entryClass(n)})
	}
	if len(m.Hosts) > 0 && len(m.found.Entries) == entriesBefore {
		m.gap("The MulVAL input has no attackerLocated fact, so it gives no entry.")
	}
	if len(m.Hosts) > 0 && len(m.targets) == 0 {
		m.gap("The MulVAL input has no attackGoal fact, so it gives no target.")
	}
	if n := len(m.unrated); n > 0 {
		m.gap("Vulnerabilities without a cvss fact in the MulVAL input (%d) count as of medium difficulty, with a probability of %g.",
			n, m.b.Chance(m.b.Table.Kind("RemoteExploit"), 1))
	}
	return nil
}

func (m *model) entryClass(n twin.NodeID) string {
	if internet, named := m.Hosts[twin.InternetID]; named && n == internet {
		return attack.Internet
	}
	return "attacker locations"
}

func (m *model) fromFiles() error {
	p, err := Load(true, m.Files...)
	if err != nil {
		return err
	}
	for _, w := range p.Warnings() {
		m.gap("%v.", w)
	}
	c := newConversion(m, p)
	c.assumeFootholds()
	if err := p.Run(); err != nil {
		return err
	}
	m.ratings = ratings(p)
	// With a foothold assumed everywhere, every host's steps are derived, whether the attacker gets there or not.
	q := datalog.Query{Goals: p.Goals(), Besides: []datalog.Atom{c.execCode.Every(), c.compromised.Every(), c.located.Every()}}
	p.Limits.Steps = mostDetailedSteps
	proof, err := p.Explain(q)
	if err != nil {
		p.Limits.Steps, q.General = datalog.DefaultLimits.Steps, true
		if proof, err = p.Explain(q); err != nil {
			return err
		}
	}
	c.convert(proof)
	for _, goal := range p.Goals() {
		m.target(c.subject(goal)) // even if nothing leads there
	}
	for _, n := range proof.Goals {
		c.reachTarget(n)
	}
	return nil
}

func (m *model) fromGraph(g *twin.LogicGraph, takeGoals bool) error {
	d, err := newDrawn(g)
	if err != nil {
		return err
	}
	c := newConversion(m, d.program)
	c.convert(d)
	if takeGoals {
		for _, goal := range g.Goals {
			c.reachTarget(datalog.Node(goal))
		}
		m.gap("%s does not mark its goals, so the targets are the facts at the top of the graph, and only steps "+
			"towards them are known. Import the input file as well to have all goals and steps.", g.Name)
	}
	return nil
}

// target returns the state in which a goal on a node is met, making the node a target.
func (m *model) target(n twin.NodeID) attack.State {
	if n == twin.None {
		return attack.NoState
	}
	s, ok := m.targets[n]
	if !ok {
		s = m.b.State(n)
		m.targets[n] = s
		m.found.Targets = append(m.found.Targets, attack.Target{Node: n, Group: "attack goals", State: s})
		m.touch(s, n)
	}
	return s
}

// touch lets any foothold count as holding a node that only the model knows. For a host that the directory or a scan
// knows too, holding it means administering it, and leads further.
func (m *model) touch(s attack.State, n twin.NodeID) {
	if _, known := m.Known[n]; !known && m.entryClass(n) != attack.Internet {
		m.b.Add(attack.Step{From: s, To: attack.Holds(n)})
	}
}

// assumeFootholds states that every host and person has been taken, apart from where the attacker starts.
func (c *conversion) assumeFootholds() {
	c.stated = map[*datalog.Pred]int{c.execCode: c.execCode.Len(), c.compromised: c.compromised.Len()}
	outside := map[string]bool{twin.InternetID: true}
	for row := range c.located.Len() {
		outside[c.p.Name(c.located.Fact(row)[0])] = true
	}
	for _, name := range slices.Sorted(maps.Keys(c.Hosts)) {
		if host, ok := c.p.Constant(name); ok && !outside[name] {
			c.p.Add(c.execCode, host, c.p.Symbol("root"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.People)) {
		if person, ok := c.p.Constant(name); ok {
			c.p.Add(c.compromised, person)
		}
	}
}
