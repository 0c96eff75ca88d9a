package datalog

import "slices"

// A tabled Prolog works down from the goals and records a derivation under its conclusion as far as the call made
// it specific. So a rule that yields p(a, _) gives the fact p(a, b) a step only if something asked for p(_, b) or
// p(a, b). Query.AsCalled reproduces this. The calls are found by the magic-sets transformation (Bancilhon, Maier,
// Sagiv and Ullman, 1986), run over the finished model.

// demand knows which calls a top-down evaluation would make.
type demand struct {
	join
	calls map[*Pred]*Pred
	open  []columns // for each call that covers the current fact: what it leaves open and the fact does not
}

func (p *Program) findCalls(g *Proof) (*demand, error) {
	d := &demand{join: join{program: p, work: p.Limits.Work, fresh: fromNothing}, calls: map[*Pred]*Pred{}}
	for _, pred := range p.preds {
		if pred.Role == Derived {
			d.calls[pred] = &Pred{Name: pred.Name, relation: relation{arity: pred.arity}}
		}
	}
	for _, goal := range g.Goals {
		if calls := d.calls[g.Pred(goal)]; calls != nil {
			calls.insert(g.Args(goal))
			calls.advance()
		}
	}
	var magic []*Rule
	for _, r := range p.rules {
		for _, b := range r.bodies {
			for i, c := range b.conditions {
				if c.op != opHolds || d.calls[c.pred] == nil || d.calls[r.Head] == nil {
					continue
				}
				// The condition is called if the rule is, and the conditions before it hold.
				called := &condition{pred: d.calls[r.Head], args: b.head, position: i}
				before := append(slices.Clone(b.conditions[:i]), called)
				magic = append(magic, &Rule{Place: r.Place, Head: d.calls[c.pred], bodies: []*body{
					newBody(c.args, before, b.variables),
				}})
			}
		}
	}
	return d, p.newEvaluation().saturate(magic)
}

// focus finds the calls that cover a fact, whose variables have been replaced as firstConstant describes. It
// reports whether some of the fact's derivations may have to be left out.
func (d *demand) focus(pred *Pred, fact []Term, open columns) bool {
	calls := d.calls[pred]
	d.open, d.order = d.open[:0], append(d.order[:0], &condition{pred: calls, args: fact})
	d.found = func() { d.open = append(d.open, openColumns(calls.row(d.matched[0]))&^open) }
	d.reset(0)
	d.solve(0)
	return len(d.open) > 0 && !slices.Contains(d.open, 0)
}

// admits reports whether some call turns the conclusion of a derivation into exactly the fact in focus.
func (d *demand) admits(b *body, matched []int32) bool {
	d.reset(b.variables)
	for _, c := range b.conditions {
		switch c.op {
		case opHolds:
			d.match(c.args, c.pred.row(matched[c.position]))
		case opSame:
			d.unify(c.args[0], c.args[1])
		default:
			for _, t := range c.needs {
				d.unify(t, firstConstant) // a test has fixed it, to whatever value
			}
		}
	}
	var buffer [MaxArity]Term
	general := openColumns(d.instance(b.head, &buffer))
	return slices.ContainsFunc(d.open, func(call columns) bool { return call&general == 0 })
}
