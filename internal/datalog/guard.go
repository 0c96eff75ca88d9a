package datalog

import "slices"

// guard narrows the rules for a predicate to what its readers can use. Each reader contributes the given facts that
// it joins most closely with the predicate, and the rules get one more, hidden condition: to match one of those.
// This is one step of the magic-sets transformation, which needs no recursion and so cannot disturb the strata.
func (p *Program) guard(pred *Pred) {
	if len(pred.rules) == 0 {
		return
	}
	wanted := p.Pred("wanted "+pred.Name, pred.arity)
	wanted.Role, wanted.declared = Meta, true
	for _, r := range p.rules {
		for _, b := range r.bodies {
			for _, c := range b.conditions {
				if c.pred == pred {
					p.register(&Rule{Place: r.Place, Head: wanted, Number: -1, bodies: []*body{
						newBody(c.args, closestGiven(b, c), b.variables),
					}})
				}
			}
		}
	}
	for _, r := range pred.rules {
		for i, b := range r.bodies {
			guard := &condition{pred: wanted, args: b.head, position: len(b.conditions)}
			r.bodies[i] = newBody(b.head, append(b.conditions, guard), b.variables)
		}
	}
}

// closestGiven returns the condition on given facts that shares most variables with c, as a body, if there is one.
func closestGiven(b *body, c *condition) (closest []*condition) {
	most := 0
	for _, other := range b.conditions {
		if other.op != opHolds || len(other.pred.rules) > 0 {
			continue
		}
		shared := 0
		for _, t := range c.args {
			if t < 0 && slices.Contains(other.args, t) {
				shared++
			}
		}
		if shared > most {
			most, closest = shared, []*condition{{pred: other.pred, args: other.args}}
		}
	}
	return closest
}
