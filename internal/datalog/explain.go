package datalog

import "slices"

// Query says what to explain.
type Query struct {
	// Goals may hold Any. Pred.Every asks for all facts of a predicate.
	Goals []Atom

	// Besides are explained like goals, but their facts are not listed in Proof.Goals.
	Besides []Atom

	// StopAtGiven leaves a given fact without steps even if rules derive it too.
	StopAtGiven bool

	// AsCalled keeps only the steps that a tabled Prolog would record on its way down from each fact that
	// matches a goal. It makes a difference only where derived facts hold variables. See demand.go.
	AsCalled bool

	// General names each premise by the fact that it matched, variables and all, and not by the instance that the
	// step uses. A fact such as link(_, _) then stays one node, and the proof grows no faster than the model.
	General bool
}

// Explain returns every derivation that leads to the goals. Call it after Run.
func (p *Program) Explain(q Query) (*Proof, error) {
	x := explanation{
		join:  join{program: p, work: p.Limits.Work, fresh: fromNothing},
		proof: &Proof{Program: p, firstStep: []Step{0}},
		nodes: make([][]Node, len(p.preds)), seen: make([]Step, 64), room: p.Limits.Facts,
	}
	x.findFacts(q.Goals)
	for n := range x.proof.nodes {
		x.proof.Goals = append(x.proof.Goals, Node(n))
	}
	x.findFacts(q.Besides)
	if q.AsCalled {
		var err error
		if x.demand, err = p.findCalls(x.proof); err != nil {
			return nil, err
		}
	}
	x.found, x.general = x.addStep, q.General
	g := x.proof
	for n := Node(0); int(n) < len(g.nodes); n++ {
		if g.Pred(n).Role == Derived && (!q.StopAtGiven || g.Source(n) < 0) {
			if err := x.derive(n); err != nil {
				return nil, err
			}
		}
		g.firstStep = append(grow(g.firstStep, 1), Step(len(g.steps)))
	}
	return g, nil
}

type explanation struct {
	join
	proof *Proof
	nodes [][]Node // by predicate and row: node+1
	room  int      // instances that may still be named
	rule  *Rule
	body  *body

	general bool
	demand  *demand // nil unless Query.AsCalled
	choosy  bool    // whether demand must admit each step of the current conclusion

	// The steps of the current conclusion start at first. They are hashed in seen as step+1, where an earlier step
	// counts as a free slot, so the table is never cleared.
	first Step
	seen  []Step
}

// asCondition turns an atom into a condition that can be joined on its own.
func (j *join) asCondition(a Atom) *condition {
	c := &condition{pred: a.Pred, args: slices.Clone(a.Args)}
	numberVariables(c.args)
	j.reset(len(c.args))
	j.order = []*condition{c}
	return c
}

func (x *explanation) findFacts(goals []Atom) {
	for _, goal := range goals {
		c := x.asCondition(goal)
		x.found = func() { x.node(c) }
		x.solve(0)
	}
}

// node returns the node for a condition as it is now matched. An instance of a fact with variables is interned in
// the fact's own relation, beyond the rows that joins see.
func (x *explanation) node(c *condition) Node {
	pred, source := c.pred, x.matched[c.position]
	row := source
	if !x.general && openColumns(pred.row(source)) != 0 {
		var buffer [MaxArity]Term
		var added bool
		if row, added = pred.insert(x.instance(c.args, &buffer)); added {
			x.room--
		}
	}
	byRow := x.nodes[pred.number]
	if int(row) >= len(byRow) {
		byRow = append(byRow, make([]Node, max(int(pred.rows)-len(byRow), len(byRow)/2))...)
		x.nodes[pred.number] = byRow
	}
	g := x.proof
	if byRow[row] == 0 {
		g.nodes = append(grow(g.nodes, 1), proofNode{pred.number, row, -1})
		byRow[row] = Node(len(g.nodes))
	}
	n := byRow[row] - 1
	if row < pred.given {
		g.nodes[n].source = row
	} else if source < pred.given && g.nodes[n].source < 0 {
		g.nodes[n].source = source
	}
	return n
}

// derive adds the steps that conclude a fact.
func (x *explanation) derive(n Node) error {
	var buffer [MaxArity]Term
	fact := buffer[:copy(buffer[:], x.proof.Args(n))]
	for i, t := range fact {
		if t < 0 {
			fact[i] = ^t // see firstConstant
		}
	}
	x.first = Step(len(x.proof.steps))
	pred := x.proof.Pred(n)
	x.choosy = x.demand != nil && x.demand.focus(pred, fact, openColumns(x.proof.Args(n)))
	err := x.applyRules(pred, fact)
	if err == nil && x.choosy && int(x.first) == len(x.proof.steps) {
		// No call asked for the fact: a later condition made it specific. It needs its steps all the same.
		x.choosy = false
		err = x.applyRules(pred, fact)
	}
	return err
}

func (x *explanation) applyRules(pred *Pred, fact []Term) error {
	for _, x.rule = range pred.rules {
		for _, x.body = range x.rule.bodies {
			x.work--
			var possible bool
			if x.order, possible = x.body.plan(fromHead); !possible {
				continue
			}
			if x.reset(x.body.variables); x.match(x.body.head, fact) {
				x.solve(0)
			}
		}
		if limits := x.program.Limits; x.full() {
			return x.rule.errorf("stopped in this rule: the graph has passed the limit of %d steps or %d facts",
				limits.Steps, limits.Facts)
		}
		if err := x.exhausted(x.rule); err != nil {
			return err
		}
	}
	return nil
}

func (x *explanation) full() bool {
	const premisesPerStep = 8
	g, limit := x.proof, x.program.Limits.Steps
	return x.room < 0 || len(g.steps) > limit || len(g.premises)/premisesPerStep > limit
}

// addStep records the current match, unless another match had the same premises. That happens where facts with
// variables overlap, or where matches differ only in what a proof leaves out.
func (x *explanation) addStep() {
	if x.choosy && !x.demand.admits(x.body, x.matched[:]) {
		return
	}
	g := x.proof
	start := len(g.premises)
	g.premises = grow(g.premises, len(x.body.conditions))
	for _, c := range x.body.conditions {
		if c.op == opHolds && c.pred.Role != Meta {
			g.premises = append(g.premises, x.node(c))
		}
	}
	if count := len(g.steps) - int(x.first); 2*count >= len(x.seen) {
		x.seen = make([]Step, 2*len(x.seen))
		for s := x.first; int(s) < len(g.steps); s++ {
			*x.slot(g.steps[s].rule, g.Premises(s)) = s + 1
		}
	}
	slot := x.slot(x.rule.index, g.premises[start:])
	if *slot > x.first {
		g.premises = g.premises[:start]
		return
	}
	g.steps = append(grow(g.steps, 1), proofStep{x.rule.index, int32(len(g.premises))})
	*slot = Step(len(g.steps))
	if x.full() {
		x.work = -1
	}
}

func (x *explanation) slot(rule int32, premises []Node) *Step {
	h := mix(0, rule)
	for _, n := range premises {
		h = mix(h, int32(n))
	}
	for mask := uint64(len(x.seen) - 1); ; h++ {
		s := &x.seen[h&mask]
		if *s <= x.first || x.proof.steps[*s-1].rule == rule && slices.Equal(x.proof.Premises(*s-1), premises) {
			return s
		}
	}
}
