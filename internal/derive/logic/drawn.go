package logic

import (
	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// derivations is what a datalog.Proof and an imported graph have in common.
type derivations interface {
	Nodes() int
	Atom(datalog.Node) datalog.Atom
	Source(datalog.Node) int
	Steps(datalog.Node) (first, end datalog.Step)
	Rule(datalog.Step) *datalog.Rule
	Premises(datalog.Step) []datalog.Node
}

// drawn is an imported graph, read as a proof.
type drawn struct {
	graph   *twin.LogicGraph
	program *datalog.Program
	atoms   []datalog.Atom
	own     []*datalog.Rule // by the graph's rule
	base    map[int]*datalog.Rule
}

func newDrawn(g *twin.LogicGraph) (*drawn, error) {
	d := &drawn{graph: g, program: New(), base: map[int]*datalog.Rule{}}
	for _, label := range g.Facts {
		at := datalog.Place{File: g.Name}
		e, err := datalog.ParseTerm(at, label)
		if err != nil {
			return nil, err
		}
		atom, err := d.program.Atom(at, e)
		if err != nil {
			return nil, err
		}
		d.atoms = append(d.atoms, atom)
	}
	for _, r := range d.program.Rules() {
		d.base[r.Number] = r
	}
	for _, r := range g.Rules {
		d.own = append(d.own, &datalog.Rule{Number: r.Number, Text: r.Text})
	}
	return d, nil
}

func (d *drawn) Nodes() int { return len(d.atoms) }

func (d *drawn) Atom(n datalog.Node) datalog.Atom { return d.atoms[n] }

func (d *drawn) Source(n datalog.Node) int {
	if first, end := d.Steps(n); first == end {
		return 0
	}
	return -1
}

func (d *drawn) Steps(n datalog.Node) (first, end datalog.Step) {
	from, to := d.graph.StepsOf(int32(n))
	return datalog.Step(from), datalog.Step(to)
}

// Rule takes a step for the base rule of its number only if it has that rule's form, since a graph may have been
// drawn with other rules.
func (d *drawn) Rule(s datalog.Step) *datalog.Rule {
	step := &d.graph.Steps[s]
	own := d.own[step.Rule]
	base := d.base[own.Number]
	if base == nil || base.Head != d.atoms[step.Gives].Pred {
		return own
	}
	for _, need := range step.Needs {
		if !base.Reads(d.atoms[need].Pred) {
			return own
		}
	}
	return base
}

// Premises undoes the order of a graph's arcs, which list a rule's conditions last first.
func (d *drawn) Premises(s datalog.Step) []datalog.Node {
	needs := d.graph.Steps[s].Needs
	premises := make([]datalog.Node, len(needs))
	for i, need := range needs {
		premises[len(needs)-1-i] = datalog.Node(need)
	}
	return premises
}
