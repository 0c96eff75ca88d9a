package attack

import (
	"cmp"
	"slices"

	"glacis/internal/twin"
)

// Foothold is one intruder who holds several nodes at once, so that to part one of them from another gains nothing.
// It searches the whole graph only towards the targets, and remembers the steps that it has come across.
type Foothold struct {
	s      *Scenario
	starts []State
	known  []StepID
	has    map[StepID]bool
	// Work counts the states that its searches have settled.
	Work int
}

// Foothold returns an intruder at some nodes, for whom the scenario's targets keep their values.
func (s *Scenario) Foothold(nodes []twin.NodeID) *Foothold {
	f := &Foothold{s: s, has: map[StepID]bool{}}
	for _, n := range nodes {
		f.starts = append(f.starts, s.Start(n))
	}
	return f
}

// Likelihoods returns how likely the intruder is to gain each state.
func (f *Foothold) Likelihoods() []float64 { return f.s.likelihoods(f.starts, nil) }

// proofs returns the best proof of each target that can be reached after some fixes, and the risk.
func (f *Foothold) proofs(fixes []FixID) (proofs []proof, risk float64) {
	s := f.s
	s.guideOnce.Do(func() { s.guide = s.guideTo(s.goals()) })
	t := s.forward(f.starts, s.With(nil, fixes...), aim{goals: s.goals(), guide: s.guide})
	defer s.spare.Put(t)
	f.Work += len(t.order) + s.States()/100
	for _, target := range s.Targets {
		if t.reached(target.State) {
			proofs, risk = append(proofs, s.proofOf(t, target.State)), risk+100*target.Value*t.cost[target.State].likelihood()
		}
	}
	return proofs, risk
}

// Risk returns the risk from this intruder after some fixes, and whether it rests on a step that was not known yet.
func (f *Foothold) Risk(fixes ...FixID) (risk float64, learned bool) {
	proofs, risk := f.proofs(fixes)
	for _, p := range proofs {
		for _, id := range p.steps {
			if !f.has[id] {
				f.has[id], f.known, learned = true, append(f.known, id), true
			}
		}
	}
	return risk, learned
}

// Paths returns the likeliest path to each of the k targets that are likeliest to fall.
func (f *Foothold) Paths(k int) (paths []Path) {
	proofs, _ := f.proofs(nil)
	slices.SortStableFunc(proofs, func(a, b proof) int { return cmp.Compare(a.cost, b.cost) })
	for _, p := range proofs {
		if len(paths) < k && len(p.steps) > 0 {
			paths = append(paths, f.s.path(p))
		}
	}
	return paths
}

// Known returns a small scenario of the steps that Risk has come across, with one entry. Its risk is never above the true one.
func (f *Foothold) Known() *Reduction {
	s, b := f.s, NewBuilder(&Table{Kinds: []Kind{{Probability: 1}, {Probability: 1}}, Remedies: f.s.Table.Remedies}, 0)
	r, root, states, fixes := &Reduction{Scenario: &Scenario{}}, b.State(twin.None), map[State]State{}, map[FixID]FixID{}
	for _, start := range f.starts {
		states[start] = root
	}
	state := func(old State) State {
		if _, made := states[old]; !made {
			states[old] = b.State(twin.None)
		}
		return states[old]
	}
	for _, id := range f.known {
		step := Step{Kind: Silent + 1, From: state(s.steps[id].from), To: state(s.steps[id].to), Probability: s.steps[id].probability}
		for _, need := range s.alsoOf(id) {
			if state(need) != root && state(need) != step.From {
				step.Also = append(step.Also, state(need))
			}
		}
		for _, fix := range s.fixesOf(id) {
			if _, made := fixes[fix]; !made {
				fixes[fix], r.Original = b.NewFix(s.Fixes[fix]), append(r.Original, fix)
			}
			step.Fixes = append(step.Fixes, fixes[fix])
		}
		b.Add(step)
	}
	for _, t := range s.Targets {
		if reached, known := states[t.State]; known && reached != root {
			t.State = reached
			r.Targets = append(r.Targets, t)
		}
	}
	r.Graph, r.Entries = b.Graph(), []Entry{{Node: twin.None, Weight: 1, State: root, count: 1}}
	return r
}

// Nearest yields the entries that lead to a state, likeliest first, until yield returns false. Only a way with side needs
// takes a search of its own, and after a few dozen of those the rest are passed over.
func (s *Scenario) Nearest(goal State, yield func(entry twin.NodeID, likelihood float64) bool) {
	type found struct {
		node twin.NodeID
		cost cost
	}
	entries, searches := newBitset(s.States()), 32
	for _, e := range s.Entries {
		entries.set(int32(e.State))
	}
	var guide *tree
	var waiting []found // whose cost is above the bound at which they were come across
	t := s.backward([]State{goal}, nil, s.relevance().live)
	defer s.spare.Put(t)
	for i := 0; i <= len(t.order); i++ {
		bound := never
		if i < len(t.order) {
			bound = t.cost[t.order[i]]
		}
		for ; len(waiting) > 0 && waiting[0].cost <= bound; waiting = waiting[1:] {
			if !yield(waiting[0].node, waiting[0].cost.likelihood()) {
				return
			}
		}
		if i == len(t.order) || !entries.has(int32(t.order[i])) {
			continue
		}
		state := t.order[i]
		if slices.ContainsFunc(s.chainOf(t, state).steps, func(id StepID) bool { return len(s.alsoOf(id)) > 0 }) {
			if searches--; searches < 0 {
				continue
			} else if guide == nil {
				guide = s.guideTo([]State{goal})
			}
			own := s.forward([]State{state}, nil, aim{goals: []State{goal}, guide: guide})
			bound = own.sum([]State{goal})
			s.spare.Put(own)
		}
		if bound != never {
			at, _ := slices.BinarySearchFunc(waiting, bound+1, func(w found, c cost) int { return cmp.Compare(w.cost, c) })
			waiting = slices.Insert(waiting, at, found{s.Node(state), bound})
		}
	}
}
