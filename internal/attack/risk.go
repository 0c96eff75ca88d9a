package attack

import (
	"math/bits"
	"slices"
)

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

// look runs the views and hands each result to use, from several goroutines. Use must not keep the tree. With a pivot
// other than NoState, backward trees give the entries' costs and nothing more.
func (s *Scenario) look(views []view, o *Overlay, pivot State, use func(i int, seen sight)) {
	type shared struct{ sides, pivot *tree }
	pools, goals := map[*pool]shared{}, s.goals()
	for _, v := range views {
		if _, done := pools[v.pool]; !done && v.pool != nil {
			p := shared{sides: s.sidesFrom(v.pool.starts, o)}
			if pivot != NoState {
				p.pivot = s.backward([]State{pivot}, o, p.sides)
			}
			pools[v.pool] = p
		}
	}
	s.each(len(views), func(i int) {
		p := pools[views[i].pool]
		seen := sight{view: views[i], sides: p.sides}
		if seen.pool == nil {
			seen.tree = s.forward([]State{s.Entries[seen.entry].State}, o, aim{goals: goals})
		} else {
			t := s.Targets[seen.target]
			seen.tree = s.backwardBeside(append(slices.Clip(t.others), t.State), o, p.sides, p.pivot)
		}
		for j := 0; p.pivot != nil && j < len(seen.pool.starts); j++ {
			if start, t := seen.pool.starts[j], seen.tree; t.through(p.pivot, start) < t.cost[start] {
				t.cost[start] = t.through(p.pivot, start)
				t.settled.set(int32(start))
			}
		}
		use(i, seen)
		s.spare.Put(seen.tree)
	})
	for _, p := range pools {
		for _, t := range []*tree{p.sides, p.pivot} {
			if t != nil {
				s.spare.Put(t)
			}
		}
	}
}

// pairs yields each entry and target of the sight that a path joins, with the state at the tree's far end.
func (s *Scenario) pairs(seen sight, yield func(entry, target int, far State, likelihood float64)) {
	var known [64]struct { // few costs occur, and exponentials are dear
		cost       cost
		likelihood float64
	}
	visit := func(entry, target int, far State) {
		if !seen.tree.reached(far) {
			return
		}
		c := seen.tree.cost[far]
		k := &known[uint64(c)*0x9e3779b97f4a7c15>>58]
		if k.cost != c || k.likelihood == 0 {
			k.cost, k.likelihood = c, c.likelihood()
		}
		yield(entry, target, far, k.likelihood)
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
	// Remoteness orders the fixes on one path: the less it is, the nearer to the target.
	Remoteness uint64
}

// weigh returns the risk of a sight, and the loads that it puts on fixes, in the order of their ids.
func (s *Scenario) weigh(seen sight) (p part) {
	n := s.States()
	if seen.tree.mass == nil {
		seen.tree.mass = make([]float64, 2*n)
	}
	mass, sideMass := seen.tree.mass[:n], seen.tree.mass[n:]
	s.pairs(seen, func(entry, target int, far State, likelihood float64) {
		m := 100 * s.Entries[entry].Weight * s.Targets[target].Value * likelihood
		p.risk, mass[far] = p.risk+m, mass[far]+m
	})
	// push moves mass from the far ends of a tree along its steps, and leaves none behind.
	push := func(t *tree, mass, sideMass []float64, backward bool) {
		for _, state := range slices.Backward(t.order) {
			m, id := mass[state], t.via[state]
			if mass[state] = 0; m == 0 || id == noStep {
				continue
			}
			remoteness := uint64(t.cost[state])
			if !backward {
				remoteness = ^remoteness
			}
			for _, f := range s.fixesOf(id) {
				p.loads = append(p.loads, Load{f, m, remoteness})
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
	p.loads = s.sumLoads(p.loads)
	return p
}

// sumLoads adds up the loads of each fix, and returns them in the order of the fixes' ids.
func (g *Graph) sumLoads(loads []Load) []Load {
	place, ok := g.sparePlaces.Get().(*[]int32)
	if !ok {
		place = new(make([]int32, len(g.Fixes)))
	}
	defer g.sparePlaces.Put(place)
	touched, distinct := newBitset(len(g.Fixes)), 0
	for i, l := range loads {
		if !touched.has(int32(l.Fix)) {
			touched.set(int32(l.Fix))
			(*place)[l.Fix], distinct = int32(i), distinct+1
			continue
		}
		sum := &loads[(*place)[l.Fix]]
		sum.Risk, sum.Remoteness = sum.Risk+l.Risk, min(sum.Remoteness, l.Remoteness)
	}
	sums := make([]Load, 0, distinct)
	for i, word := range touched {
		for ; word != 0; word &= word - 1 {
			sums = append(sums, loads[(*place)[i*64+bits.TrailingZeros64(word)]])
		}
	}
	return sums
}

// LoadOf returns a fix's load among loads that are sorted by fix.
func LoadOf(loads []Load, f FixID) float64 {
	if i, ok := slices.BinarySearchFunc(loads, f, func(l Load, f FixID) int { return int(l.Fix - f) }); ok {
		return loads[i].Risk
	}
	return 0
}

// Outcome is a scenario's risk after some fixes.
type Outcome struct {
	Risk float64 // from 0 to 100
	Work int     // steps searched to find it, a measure of time that does not depend on the machine

	s       *Scenario
	overlay *Overlay
	views   []view
	parts   []part
	whole   *Scenario // of which s may be a quick form
	memory  *memory   // nil unless it is large
}

type part struct {
	risk  float64
	loads []Load
}

// Evaluate returns the risk before any further fix, or an estimate of it if an evaluation would search more than this
// many steps: see quick.
func (r *Reduction) Evaluate(work int) *Outcome {
	s := r.quick(work)
	o := &Outcome{s: s, overlay: r.base, views: s.views(), whole: r.Scenario}
	if r.sketchable() {
		o.memory = &memory{chance: make([]float64, len(s.Entries))}
	}
	o.parts = make([]part, len(o.views))
	o.update(func(part) bool { return true })
	return o
}

// With returns the outcome after further fixes. It repeats only the searches whose paths they touch.
func (o *Outcome) With(fixes ...FixID) *Outcome {
	next := new(*o)
	next.Risk, next.overlay, next.parts = 0, o.s.With(o.overlay, fixes...), slices.Clone(o.parts)
	next.update(func(p part) bool {
		return slices.ContainsFunc(fixes, func(f FixID) bool { return LoadOf(p.loads, f) > 0 })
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
	s.look(views, o.overlay, NoState, func(i int, seen sight) {
		if *parts[i] = s.weigh(seen); o.memory != nil {
			o.memory.add(s, seen, parts[i].risk)
		}
	})
	const overhead = 100 // of a search, however small the graph
	o.Work = max(len(views), 1) * (s.Steps() + s.States() + overhead)
	for _, p := range o.parts {
		o.Risk += p.risk
	}
}

// Large reports whether the outcome is of a graph that can be sketched.
func (o *Outcome) Large() bool { return o.memory != nil }

// Loads returns the fixes that carry any load, in the order of their ids.
func (o *Outcome) Loads() []Load {
	if len(o.parts) == 1 {
		return slices.Clone(o.parts[0].loads)
	}
	var loads []Load
	for _, p := range o.parts {
		loads = append(loads, p.loads...)
	}
	return o.s.sumLoads(loads)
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
