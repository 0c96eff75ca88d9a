package attack

import "slices"

// mostQuickTargets is how many targets of a group a quick scenario searches from.
const mostQuickTargets = 6

// quick returns a scenario that is close to this one and cheaper to evaluate, if an evaluation would search more than
// this many steps. It is for guiding a search, never for reporting.
//
// Where steps need several states, it takes the bound for every class of entries that is not small. If that is not
// enough, targets that lead to each other whatever is fixed, as the domains of a forest do, count as one; and of a
// group that still has many, an even sample stands for all.
func (s *Scenario) quick(work int) *Scenario {
	cheap := func(s *Scenario) bool { return len(s.views())*s.Steps() <= work }
	if cheap(s) {
		return s
	}
	quick := &Scenario{Graph: s.Graph, Entries: slices.Clone(s.Entries), Targets: s.Targets}
	size := map[string]int{}
	for _, e := range s.Entries {
		size[e.Class]++
	}
	pooled := false
	for i := range quick.Entries {
		quick.Entries[i].bounded = size[quick.Entries[i].Class] > fewEntries
		pooled = pooled || quick.Entries[i].bounded
	}
	if !pooled || cheap(quick) {
		return quick
	}
	quick.Targets = nil
	for _, goals := range s.groups() {
		group := slices.DeleteFunc(slices.Clone(s.Targets), func(t Target) bool { return !slices.Contains(goals, t.State) })
		quick.Targets = append(quick.Targets, sample(s.joined(group))...)
	}
	return quick
}

// joined returns targets with those that lead to each other by steps without a fix made one.
func (s *Scenario) joined(targets []Target) []Target {
	unfixable := s.copyOverlay(nil)
	for id := range StepID(s.Steps()) {
		if len(s.fixesOf(id)) > 0 {
			unfixable.changed.set(int32(id))
		}
	}
	var joined []Target
	for len(targets) > 0 {
		t := targets[0]
		if targets = targets[1:]; len(targets) > 0 && len(s.outgoing().of(t.State)) > 0 && len(joined) < 4*mostQuickTargets {
			from, to := s.forward([]State{t.State}, unfixable, aim{}), s.backward([]State{t.State}, unfixable, nil)
			targets = slices.DeleteFunc(targets, func(other Target) bool {
				same := from.reached(other.State) && to.reached(other.State)
				if same {
					t.Value, t.others = t.Value+other.Value, append(t.others, other.State)
				}
				return same
			})
		}
		joined = append(joined, t)
	}
	return joined
}

// sample picks targets at even steps of their summed value, each standing for one step.
func sample(targets []Target) []Target {
	if len(targets) <= mostQuickTargets {
		return targets
	}
	stride := 0.0
	for _, t := range targets {
		stride += t.Value / mostQuickTargets
	}
	var picked []Target
	ahead := stride / 2
	for _, t := range targets {
		ahead -= t.Value
		for t.Value = 0; ahead < 0; ahead += stride {
			t.Value += stride
		}
		if t.Value > 0 {
			picked = append(picked, t)
		}
	}
	return picked
}
