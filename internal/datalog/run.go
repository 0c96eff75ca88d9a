package datalog

// Run derives every fact that follows from the program.
func (p *Program) Run() error {
	for _, pred := range p.preds {
		if pred.OnDemand && p.byName[predKey{pred.Name, pred.arity, true}] == nil {
			p.guard(pred)
		}
	}
	strata, err := p.stratify()
	if err != nil {
		return err
	}
	for _, pred := range p.preds {
		pred.given = pred.rows
		pred.advance()
	}
	e := p.newEvaluation()
	for _, rules := range strata {
		if err := e.saturate(rules); err != nil {
			return err
		}
	}
	return nil
}

// stratify orders the rules so that a predicate is complete before any rule asks what is not in it.
func (p *Program) stratify() ([][]*Rule, error) {
	negations := 0
	p.eachCondition(func(_ *Rule, c *condition) {
		if c.op == opFails {
			negations++
		}
	})
	var circular *Rule
	for changed := true; changed && circular == nil; {
		changed = false
		p.eachCondition(func(r *Rule, c *condition) {
			need := c.pred.stratum
			if c.op == opFails {
				need++
			}
			if need > r.Head.stratum {
				r.Head.stratum, changed = need, true
				if need > negations && circular == nil && c.op == opFails {
					circular = r
				}
			}
		})
	}
	if circular != nil {
		return nil, circular.errorf("unsafe rule: it negates a predicate that depends on its own negation")
	}
	strata := make([][]*Rule, negations+1)
	for _, r := range p.rules {
		strata[r.Head.stratum] = append(strata[r.Head.stratum], r)
	}
	return strata, nil
}

// eachCondition visits the conditions that name a predicate.
func (p *Program) eachCondition(visit func(*Rule, *condition)) {
	for _, r := range p.rules {
		for _, b := range r.bodies {
			for _, c := range b.conditions {
				if c.pred != nil {
					visit(r, c)
				}
			}
		}
	}
}

type evaluation struct {
	join
	rule  *Rule
	body  *body
	room  int     // facts that may still be derived
	grown []*Pred // in this round
}

func (p *Program) newEvaluation() *evaluation {
	e := &evaluation{join: join{program: p, work: p.Limits.Work}, room: p.Limits.Facts}
	e.found = e.conclude
	return e
}

// use is a condition of a rule, which new rows of its predicate may satisfy.
type use struct {
	rule     *Rule
	body     *body
	position int
}

// saturate applies rules until nothing is new. After the first round it touches only the predicates that grew, so a
// long chain of conclusions costs no more than its length.
func (e *evaluation) saturate(rules []*Rule) error {
	uses := map[*Pred][]use{}
	for _, r := range rules {
		for _, b := range r.bodies {
			for _, c := range b.conditions {
				if c.op == opHolds {
					uses[c.pred] = append(uses[c.pred], use{r, b, c.position})
					c.pred.old = c.pred.known
				}
			}
			if err := e.apply(use{r, b, fromNothing}); err != nil {
				return err
			}
		}
	}
	var fresh []*Pred
	for len(e.grown) > 0 {
		for _, pred := range fresh {
			pred.old = pred.known
		}
		fresh, e.grown = e.grown, fresh[:0]
		for _, pred := range fresh {
			pred.advance()
		}
		for _, pred := range fresh {
			for _, u := range uses[pred] {
				if err := e.apply(u); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *evaluation) apply(u use) error {
	order, possible := u.body.plan(u.position)
	if !possible {
		return nil
	}
	e.rule, e.body, e.order, e.fresh = u.rule, u.body, order, u.position
	e.reset(u.body.variables)
	e.solve(0)
	if e.room < 0 {
		return u.rule.errorf("stopped in this rule at the limit of %d derived facts", e.program.Limits.Facts)
	}
	return e.exhausted(u.rule)
}

func (j *join) exhausted(r *Rule) error {
	if j.work < 0 {
		return r.errorf("stopped in this rule at the limit of %d combinations of facts", j.program.Limits.Work)
	}
	return nil
}

func (e *evaluation) conclude() {
	var buffer [MaxArity]Term
	head := e.rule.Head
	row, added := head.insert(e.instance(e.body.head, &buffer))
	if !added {
		return
	}
	if row == head.known {
		e.grown = append(e.grown, head)
	}
	if e.room--; e.room < 0 {
		e.work = -1
	}
}
