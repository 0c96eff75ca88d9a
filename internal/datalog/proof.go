package datalog

// Node is a fact in a Proof. Nodes count up from 0.
type Node int32

// Step is one use of a rule in a Proof. Steps count up from 0, in the order of their conclusions.
type Step int32

// Proof holds every derivation of some goals, of their premises, and so on. It may have cycles.
type Proof struct {
	Program *Program
	Goals   []Node // the facts that match a goal, each once

	nodes     []proofNode
	firstStep []Step // by node, with one more at the end
	steps     []proofStep
	premises  []Node
}

type proofNode struct {
	pred   int32
	row    int32
	source int32
}

type proofStep struct {
	rule int32
	end  int32 // of its premises
}

// Nodes returns the number of facts.
func (g *Proof) Nodes() int { return len(g.nodes) }

// Len returns the number of steps.
func (g *Proof) Len() int { return len(g.steps) }

// Pred returns the predicate of a fact.
func (g *Proof) Pred(n Node) *Pred { return g.Program.preds[g.nodes[n].pred] }

// Args returns the arguments of a fact, which the caller must not change.
func (g *Proof) Args(n Node) []Term { return g.Pred(n).row(g.nodes[n].row) }

// Atom returns a fact.
func (g *Proof) Atom(n Node) Atom { return Atom{g.Pred(n), g.Args(n)} }

// Source returns the row, as Add returned it, of a given fact that the node equals or is an instance of. It returns
// -1 if only rules make the fact hold.
func (g *Proof) Source(n Node) int { return int(g.nodes[n].source) }

// Steps returns the range of steps that conclude a fact. It is empty unless the predicate is Derived.
func (g *Proof) Steps(n Node) (first, end Step) { return g.firstStep[n], g.firstStep[n+1] }

// Rule returns the rule that a step uses.
func (g *Proof) Rule(s Step) *Rule { return g.Program.rules[g.steps[s].rule] }

// Premises returns the facts that a step needs, in the order of the rule's conditions. Tests, negations and Meta
// predicates are left out. The caller must not change the result.
func (g *Proof) Premises(s Step) []Node {
	if s == 0 {
		return g.premises[:g.steps[0].end]
	}
	return g.premises[g.steps[s-1].end:g.steps[s].end]
}
