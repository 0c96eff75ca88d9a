package datalog

import (
	"slices"
	"strings"
)

// Rule derives facts of one predicate.
type Rule struct {
	Place
	Head *Pred

	// From interaction_rule(…, rule_desc(Text, Weight, Name)). Such rules are numbered from 0 in the order they
	// were loaded. A plain clause has the number -1. The weight is 1 unless it is stated.
	Number int
	Text   string
	Weight float64
	Name   string

	index  int32 // in Program.rules
	bodies []*body
}

// Reads reports whether the rule has a condition on a predicate.
func (r *Rule) Reads(pred *Pred) bool {
	return slices.ContainsFunc(r.bodies, func(b *body) bool {
		return slices.ContainsFunc(b.conditions, func(c *condition) bool { return c.pred == pred })
	})
}

// body is one way to satisfy a rule: a rule with ";" has several.
type body struct {
	head       []Term
	conditions []*condition // as written
	variables  int
	plans      []plan // by where the join starts
}

func newBody(head []Term, conditions []*condition, variables int) *body {
	return &body{head, conditions, variables, make([]plan, len(conditions)-fromHead)}
}

type op uint8

const (
	opHolds op = iota
	opFails
	opSame
	opDiffers
	opLess
	opAtMost
)

type condition struct {
	op       op
	pred     *Pred // for opHolds and opFails
	args     []Term
	needs    []Term // for a test: the variables that must have a value
	position int
}

func (p *Program) addRule(rule *Rule, head, tail Expr) error {
	ways, err := alternatives(rule.Place, tail)
	if err != nil {
		return err
	}
	for _, way := range ways {
		s := scope{program: p, file: rule.File}
		conclusion, err := s.atom(head)
		if err != nil {
			return err
		}
		var conditions []*condition
		for i, e := range way {
			c, err := s.condition(e)
			if err != nil {
				return err
			}
			c.position = i
			conditions = append(conditions, c)
		}
		b := newBody(conclusion.Args, conditions, len(s.names))
		if err := s.checkSafe(rule.Place, b); err != nil {
			return err
		}
		rule.Head, rule.bodies = conclusion.Pred, append(rule.bodies, b)
	}
	if rule.Head.stated.Line == 0 {
		rule.Head.stated = rule.Place
	}
	p.register(rule)
	return nil
}

func (p *Program) register(rule *Rule) {
	rule.Head.rules = append(rule.Head.rules, rule)
	rule.index = int32(len(p.rules))
	p.rules = append(p.rules, rule)
}

// alternatives multiplies "," out over ";". It returns at least one list of conditions.
func alternatives(at Place, e Expr) (ways [][]Expr, err error) {
	switch {
	case e.is("true", 0):
		return [][]Expr{nil}, nil
	case e.is("member", 2) && e.Args[1].Kind == List && len(e.Args[1].Args) > 0:
		for _, item := range e.Args[1].Args {
			ways = append(ways, []Expr{{Name: "=", Args: []Expr{e.Args[0], item}, Line: e.Line}})
		}
	case e.is(",", 2), e.is(";", 2):
		left, err := alternatives(at, e.Args[0])
		if err != nil {
			return nil, err
		}
		right, err := alternatives(at, e.Args[1])
		if err != nil {
			return nil, err
		}
		if e.Name == ";" {
			ways = append(left, right...)
			break
		}
		for i := 0; i < len(left) && len(ways) <= MaxAlternatives; i++ {
			for _, r := range right {
				if len(left[i])+len(r) > MaxConditions {
					return nil, at.errorf("the rule has more than %d conditions", MaxConditions)
				}
				ways = append(ways, slices.Concat(left[i], r))
			}
		}
	default:
		return [][]Expr{{e}}, nil
	}
	if len(ways) > MaxAlternatives {
		return nil, at.errorf("the rule has more than %d alternatives", MaxAlternatives)
	}
	return ways, nil
}

func (s *scope) condition(e Expr) (*condition, error) {
	negated := false
	for e.is(`\+`, 1) || e.is("not", 1) || e.is("tnot", 1) {
		e, negated = e.Args[0], !negated
	}
	if test, swap := comparison(e); test != opHolds {
		if negated {
			swap = swap != (test >= opLess)
			test = [...]op{opSame: opDiffers, opDiffers: opSame, opLess: opAtMost, opAtMost: opLess}[test]
		}
		if slices.ContainsFunc(e.Args, func(a Expr) bool { return test >= opLess && len(a.Args) > 0 }) {
			return nil, Place{s.file, e.Line}.errorf("arithmetic is not supported")
		}
		args, err := s.terms(e.Args)
		if swap {
			slices.Reverse(args)
		}
		return &condition{op: test, args: args}, err
	}
	a, err := s.atom(e)
	if err != nil {
		return nil, err
	}
	if a.Pred.used.Line == 0 {
		a.Pred.used = Place{s.file, e.Line}
	}
	if negated {
		return &condition{op: opFails, pred: a.Pred, args: a.Args}, nil
	}
	return &condition{op: opHolds, pred: a.Pred, args: a.Args}, nil
}

// comparison returns the test that e is, and whether its sides must be swapped; or opHolds if it is none.
func comparison(e Expr) (test op, swap bool) {
	if e.Kind != Compound || len(e.Args) != 2 {
		return opHolds, false
	}
	switch e.Name {
	case "=", "==", "=:=":
		return opSame, false
	case `\=`, `\==`, `=\=`:
		return opDiffers, false
	case "<", ">":
		return opLess, e.Name == ">"
	case "=<", ">=":
		return opAtMost, e.Name == ">="
	}
	return opHolds, false
}

// checkSafe refuses a rule in which no condition gives a value to a variable that needs one. A name that starts
// with "_" says that every value is meant.
func (s *scope) checkSafe(at Place, b *body) error {
	bound := boundVariables(b)
	meant := func(t Term) bool { return strings.HasPrefix(s.names[^t], "_") }
	for _, c := range b.conditions {
		for _, t := range c.args {
			switch {
			case t >= 0 || c.op == opHolds || c.op == opSame:
			case bound[^t]:
				c.needs = append(c.needs, t)
			case c.op != opFails || !meant(t) || slices.Contains(b.head, t):
				return at.errorf("unsafe rule: %s is tested or negated, but no condition gives it a value", s.names[^t])
			}
		}
	}
	for i, t := range b.head {
		if t >= 0 || bound[^t] || meant(t) {
			continue
		}
		const slip = "%s is in the conclusion, but no condition gives it a value; write _ if every value is meant"
		if !s.program.Lenient || i == 0 {
			return at.errorf("unsafe rule: "+slip, s.names[^t])
		}
		s.program.warnings = append(s.program.warnings, at.errorf(slip, s.names[^t]))
	}
	return nil
}

func boundVariables(b *body) []bool {
	bound := make([]bool, b.variables)
	for range b.conditions { // once for each link that a chain of "=" can have
		for _, c := range b.conditions {
			if c.op == opHolds || c.op == opSame && c.ready(bound) {
				markBound(bound, c.args)
			}
		}
	}
	return bound
}
