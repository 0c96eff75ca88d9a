package attack

import "slices"

// view is one search of an evaluation: forwards from one entry, or backwards from one target for a pool of entries.
type view struct {
	entry, target int // the other is -1
	pool          *pool
}

// pool is the entries that share backward searches.
type pool struct {
	entries []int
	starts  []State
}

// views picks the fewest searches that give every entry's likelihood of every target.
func (s *Scenario) views() []view {
	var views []view
	var pools []*pool
	byClass := map[string]*pool{}
	for i, e := range s.Entries {
		if !e.bounded && (s.Joint() || len(s.Entries) < len(s.Targets)) {
			views = append(views, view{entry: i, target: -1})
			continue
		}
		if !s.Joint() {
			e.Class = "" // without side needs, the classes can share their searches
		}
		p := byClass[e.Class]
		if p == nil {
			p = &pool{}
			byClass[e.Class], pools = p, append(pools, p)
		}
		p.entries, p.starts = append(p.entries, i), append(p.starts, e.State)
	}
	for _, p := range pools {
		for t := range s.Targets {
			views = append(views, view{entry: -1, target: t, pool: p})
		}
	}
	return views
}

// sight is what one view saw.
type sight struct {
	view
	tree, sides *tree
}

// look runs the views and hands each result to use, from several goroutines.
func (s *Scenario) look(views []view, o *Overlay, use func(i int, seen sight)) {
	sides, goals := map[*pool]*tree{}, s.goals()
	for _, v := range views {
		if _, done := sides[v.pool]; !done && v.pool != nil {
			sides[v.pool] = s.sidesFrom(v.pool.starts, o)
		}
	}
	s.each(len(views), func(i int) {
		if v := views[i]; v.pool == nil {
			use(i, sight{view: v, tree: s.forward([]State{s.Entries[v.entry].State}, o, aim{goals: goals})})
		} else {
			use(i, sight{v, s.backward(goals[v.target:v.target+1], o, sides[v.pool]), sides[v.pool]})
		}
	})
}

// pairs yields each entry and target of the sight that a path joins, with the state at the tree's far end.
func (s *Scenario) pairs(seen sight, yield func(entry, target int, far State, likelihood float64)) {
	last, likelihood := never, 0.0
	visit := func(entry, target int, far State) {
		if !seen.tree.reached(far) {
			return
		}
		if c := seen.tree.cost[far]; c != last {
			last, likelihood = c, c.likelihood()
		}
		yield(entry, target, far, likelihood)
	}
	if seen.pool == nil {
		for t := range s.Targets {
			visit(seen.entry, t, s.Targets[t].State)
		}
		return
	}
	for i, e := range seen.pool.entries {
		visit(e, seen.target, seen.pool.starts[i])
	}
}

// Load is the risk that the likeliest paths carry over a fix's steps. Only the paths that a fix touches can get less
// likely by it, so a set of fixes lowers the risk by no more than the sum of their loads.
type Load struct {
	Fix  FixID
	Risk float64
}

// loads pushes mass, given at the far ends of a sight's tree, along its steps.
func (s *Scenario) loads(seen sight, mass []float64) []Load {
	byFix := make([]float64, len(s.Fixes))
	var touched []FixID
	var sideMass []float64
	if seen.sides != nil {
		sideMass = make([]float64, len(mass))
	}
	push := func(t *tree, mass, sideMass []float64, backward bool) {
		for _, state := range slices.Backward(t.order) {
			m, id := mass[state], t.via[state]
			if m == 0 || id == noStep {
				continue
			}
			for _, f := range s.fixesOf(id) {
				if byFix[f] == 0 {
					touched = append(touched, f)
				}
				byFix[f] += m
			}
			if backward {
				mass[s.steps[id].to] += m
			} else {
				mass[s.steps[id].from] += m
			}
			for _, need := range s.alsoOf(id) {
				sideMass[need] += m
			}
		}
	}
	if seen.pool == nil {
		push(seen.tree, mass, mass, false)
	} else if push(seen.tree, mass, sideMass, true); seen.sides != nil {
		push(seen.sides, sideMass, sideMass, false)
	}
	loads := make([]Load, len(touched))
	for i, f := range touched {
		loads[i] = Load{f, byFix[f]}
	}
	return loads
}

// Outcome is a scenario's risk after some fixes.
type Outcome struct {
	Risk float64 // from 0 to 100
	Work int     // steps searched to find it, a measure of time that does not depend on the machine

	s       *Scenario
	overlay *Overlay
	views   []view
	parts   []part
}

type part struct {
	risk  float64
	loads []Load
}

// Evaluate returns the risk before any fix. It searches the graph as it is, so reduce a large one first.
func (s *Scenario) Evaluate() *Outcome {
	o := &Outcome{s: s, views: s.views()}
	o.parts = make([]part, len(o.views))
	o.update(func(part) bool { return true })
	return o
}

// With returns the outcome after further fixes. It repeats only the searches whose paths they touch.
func (o *Outcome) With(fixes ...FixID) *Outcome {
	next := &Outcome{s: o.s, overlay: o.s.With(o.overlay, fixes...), views: o.views, parts: slices.Clone(o.parts)}
	next.update(func(p part) bool {
		return slices.ContainsFunc(p.loads, func(l Load) bool { return slices.Contains(fixes, l.Fix) })
	})
	return next
}

func (o *Outcome) update(stale func(part) bool) {
	var views []view
	var parts []*part
	for i := range o.parts {
		if stale(o.parts[i]) {
			views, parts = append(views, o.views[i]), append(parts, &o.parts[i])
		}
	}
	s := o.s
	s.look(views, o.overlay, func(i int, seen sight) {
		risk, mass := 0.0, make([]float64, s.States())
		s.pairs(seen, func(entry, target int, far State, likelihood float64) {
			m := 100 * s.Entries[entry].Weight * s.Targets[target].Value * likelihood
			risk, mass[far] = risk+m, mass[far]+m
		})
		*parts[i] = part{risk, s.loads(seen, mass)}
	})
	const overhead = 100 // of a search, however small the graph
	o.Work = (len(views) + 1) * (s.Steps() + s.States() + overhead)
	for _, p := range o.parts {
		o.Risk += p.risk
	}
}

// Loads returns the load of each fix.
func (o *Outcome) Loads() []float64 {
	loads := make([]float64, len(o.s.Fixes))
	for _, p := range o.parts {
		for _, l := range p.loads {
			loads[l.Fix] += l.Risk
		}
	}
	return loads
}

// groups returns the targets' states, group by group.
func (s *Scenario) groups() [][]State {
	var groups [][]State
	position := map[string]int{}
	for _, t := range s.Targets {
		if _, ok := position[t.Group]; !ok {
			position[t.Group], groups = len(groups), append(groups, nil)
		}
		groups[position[t.Group]] = append(groups[position[t.Group]], t.State)
	}
	return groups
}
