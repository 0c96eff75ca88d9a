package logic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// Kind returns the kind of step that a rule makes, and the step's probability: the kind's, times the rule's weight.
// A rule that names a kind which the table lacks defines it.
func Kind(table *attack.Table, r *datalog.Rule) (attack.KindID, float64) {
	kind, known := table.Lookup(cmp.Or(r.Name, customKind))
	if !known {
		kind = table.Define(r.Name, table.Kinds[table.Kind(customKind)])
	}
	if r.Weight > 0 { // rule files for MulVAL write 0 for a step that takes no effort
		return kind, min(1, table.Kinds[kind].Probability*r.Weight)
	}
	return kind, table.Kinds[kind].Probability
}

const customKind = "CustomRule"

// conversion turns derivations into states and steps. A fact is a state if it depends on where the intruder is.
// Every other fact is a circumstance, which a fix may change.
type conversion struct {
	*model
	p *datalog.Program
	g derivations

	execCode, compromised, located *datalog.Pred
	stated                         map[*datalog.Pred]int // rows that the user gave, where more have been assumed

	states  []attack.State // by node; NoState for a circumstance
	nodes   []twin.NodeID
	fixes   map[datalog.Node]attack.FixID
	outside map[twin.NodeID]bool // see startsOutside
	plant   map[twin.NodeID]bool // see findPlant
}

func newConversion(m *model, p *datalog.Program) *conversion {
	return &conversion{
		model: m, p: p, fixes: map[datalog.Node]attack.FixID{},
		execCode: p.Pred("execCode", 2), compromised: p.Pred("principalCompromised", 1), located: p.Pred("attackerLocated", 1),
	}
}

// subject returns the node that a fact is about: the first host or person that it names.
func (c *conversion) subject(a datalog.Atom) twin.NodeID {
	for _, t := range a.Args {
		host, isHost := c.Hosts[c.p.Name(t)]
		person, isPerson := c.People[c.p.Name(t)]
		switch {
		case isPerson && (!isHost || a.Pred == c.compromised):
			return person
		case isHost:
			return host
		case t.IsVariable() && a.Pred.Role == datalog.Derived && isBase(a.Pred):
			return twin.None // it is about every host, not about a later argument
		}
	}
	if n, ok := c.Hosts[a.Pred.Name]; ok {
		return n
	}
	return twin.None
}

func isBase(pred *datalog.Pred) bool { return isFoothold(pred) || isPassage(pred) }

// isFoothold reports whether facts of a predicate are something that an intruder holds, however they came about.
func isFoothold(pred *datalog.Pred) bool {
	return slices.Contains([]string{"attackerLocated", "execCode", "principalCompromised", "accessFile"}, pred.Name)
}

// isPassage reports whether facts of a predicate only say that a host can be reached. Paths leave them out, and run
// from host to host.
func isPassage(pred *datalog.Pred) bool {
	return pred.Name == "netAccess" || pred.Name == "canAccessHost"
}

func (c *conversion) convert(g derivations) {
	c.g = g
	c.makeStates()
	for n := range datalog.Node(g.Nodes()) {
		if c.states[n] == attack.NoState {
			continue
		}
		c.anchor(n)
		for s, end := g.Steps(n); s < end; s++ {
			c.addStep(s, n)
		}
	}
}

// makeStates gives a state to each foothold, and to each fact whose every derivation needs a state.
func (c *conversion) makeStates() {
	g := c.g
	c.states, c.nodes = make([]attack.State, g.Nodes()), make([]twin.NodeID, g.Nodes())
	circumstance := make([]bool, g.Nodes())
	var derived []datalog.Node
	for n := datalog.Node(g.Nodes()) - 1; n >= 0; n-- { // premises mostly come after their conclusions
		if first, end := g.Steps(n); !isFoothold(g.Atom(n).Pred) {
			if circumstance[n] = first == end || g.Source(n) >= 0; !circumstance[n] {
				derived = append(derived, n)
			}
		}
	}
	for before := -1; before != len(derived); {
		before = len(derived)
		derived = slices.DeleteFunc(derived, func(n datalog.Node) bool {
			for s, end := g.Steps(n); s < end && !circumstance[n]; s++ {
				circumstance[n] = !slices.ContainsFunc(g.Premises(s), func(p datalog.Node) bool { return !circumstance[p] })
			}
			return circumstance[n]
		})
	}
	for n := range datalog.Node(g.Nodes()) {
		c.states[n], c.nodes[n] = attack.NoState, twin.None
		if a := g.Atom(n); !circumstance[n] {
			if !isPassage(a.Pred) {
				c.nodes[n] = c.subject(a)
			}
			c.states[n] = c.b.State(c.nodes[n])
		}
	}
}

// anchor ties a foothold to its node: what it means to hold the node, and what an intruder who starts there has.
func (c *conversion) anchor(n datalog.Node) {
	a, s, node := c.g.Atom(n), c.states[n], c.nodes[n]
	if node == twin.None {
		return
	}
	_, known := c.Known[node]
	switch source, limit := c.g.Source(n), c.stated[a.Pred]; {
	case a.Pred == c.located:
		c.entries = append(c.entries, node)
		c.b.Add(attack.Step{From: c.b.Start(node), To: s})
		return
	case source >= 0 && (source < limit || c.stated == nil || a.Pred != c.execCode && a.Pred != c.compromised):
		c.found.Entries = append(c.found.Entries, attack.Entry{Node: node, Class: c.entryClass(node), State: s})
	}
	switch {
	case a.Pred != c.execCode && a.Pred != c.compromised:
	case known:
		c.b.Add(attack.Step{From: attack.Holds(node), To: s})
		if account := a.Args[len(a.Args)-1]; account.IsVariable() || c.p.Name(account) == "root" {
			c.b.Add(attack.Step{From: s, To: attack.Holds(node)})
		}
	default:
		c.touch(s, node)
		if !c.startsOutside(node) {
			c.b.Add(attack.Step{From: c.b.Start(node), To: s})
		}
	}
}

// startsOutside reports whether the attacker is located at a node, which is less than running code there.
func (c *conversion) startsOutside(node twin.NodeID) bool {
	if c.outside == nil {
		c.outside = map[twin.NodeID]bool{}
		for n := range datalog.Node(c.g.Nodes()) {
			if c.g.Atom(n).Pred == c.located {
				c.outside[c.nodes[n]] = true
			}
		}
	}
	return c.outside[node]
}

func (c *conversion) addStep(s datalog.Step, gives datalog.Node) {
	rule := c.g.Rule(s)
	step := attack.Step{From: attack.NoState, To: c.states[gives]}
	step.Kind, step.Probability = Kind(c.b.Table, rule)
	var notes []string
	if rule.File != baseFile {
		notes = append(notes, cmp.Or(rule.Text, fmt.Sprint("the clause at ", rule.Place)))
	}
	for _, n := range c.g.Premises(s) {
		a := c.g.Atom(n)
		switch {
		case c.states[n] == attack.NoState:
			step.Fixes = c.appendFix(step.Fixes, n)
			step.Probability *= c.difficulty(a)
			if note := c.note(a); note != "" {
				notes = append(notes, note)
			}
		case step.From == attack.NoState && a.Pred != c.compromised: // credentials open the way, but are not a place
			step.From = c.states[n]
		default:
			step.Also = append(step.Also, c.states[n])
		}
	}
	if step.From == attack.NoState && len(step.Also) > 0 {
		step.From = step.Also[0]
	} else if step.From == attack.NoState {
		step.From = c.unaided(c.nodes[gives])
	}
	if rule.Name == "LogOn" && len(step.Also) == 1 {
		c.seat(c.g.Premises(s), step.From)
	}
	step.Note = strings.Join(notes, ", ")
	if isPassage(c.g.Atom(gives).Pred) && step.Probability >= 1 {
		step.Kind, step.Note = attack.Silent, ""
	}
	c.b.Add(step)
}

// seat lets an intruder who starts as a person reach the logon of a host where that person has an account. One who
// steals the credentials on the way must get there through the network.
func (c *conversion) seat(premises []datalog.Node, logon attack.State) {
	for _, n := range premises {
		if c.g.Atom(n).Pred == c.compromised && c.nodes[n] != twin.None {
			c.b.Add(attack.Step{From: c.b.Start(c.nodes[n]), To: logon})
		}
	}
}

// unaided returns an entry for a rule that gives a foothold without needing one, such as a rule about insiders.
func (c *conversion) unaided(node twin.NodeID) attack.State {
	s := c.b.State(node)
	if node != twin.None {
		c.found.Entries = append(c.found.Entries, attack.Entry{Node: node, Class: c.entryClass(node), State: s})
	}
	return s
}

// reachTarget makes a fact one way to lose its node.
func (c *conversion) reachTarget(n datalog.Node) {
	a := c.g.Atom(n)
	target := c.target(c.subject(a))
	switch {
	case target == attack.NoState:
		c.gap("The goal %s names no host or person, so it is not a target.", c.p.Format(a))
	case c.states[n] == attack.NoState:
		c.b.Add(attack.Step{From: c.unaided(c.subject(a)), To: target})
	case isPassage(a.Pred): // the path must end in a step that is shown
		c.b.Add(attack.Step{From: c.states[n], To: target, Kind: c.b.Table.Kind("Connect")})
	default:
		c.b.Add(attack.Step{From: c.states[n], To: target})
	}
}
