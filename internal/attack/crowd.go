package attack

import (
	"cmp"
	"slices"
)

// Crowded returns, for each fix, whether all that it does is set one state apart from more than limit others that are
// otherwise alike, such as taking one account out of a large group. The fixes of the busiest states never count so.
func (s *Scenario) Crowded(o *Overlay, limit, busiest int) []bool {
	if s.sketchable() {
		return make([]bool, len(s.Fixes))
	}
	core, busy := s.alike(), s.busiest(o, busiest)
	if o != nil {
		core = s.classify(o, noFix)
	}
	size := make([]int32, s.States())
	for _, c := range core.class {
		if c != NoState {
			size[c]++
		}
	}
	crowded, source := slices.Repeat([]bool{true}, len(s.Fixes)), slices.Repeat([]State{NoState}, len(s.Fixes))
	for _, id := range s.relevance().steps {
		from := s.steps[id].from
		if core.class[from] == NoState {
			continue
		}
		for _, f := range s.fixesOf(id) {
			if int(size[core.class[from]]) <= limit || busy.has(int32(from)) || source[f] != NoState && source[f] != from {
				crowded[f] = false
			}
			source[f] = from
		}
	}
	return crowded
}

// busiest returns, for each group of targets, the n states that the most risk passes through when each entry takes its
// likeliest path into the group.
func (s *Scenario) busiest(o *Overlay, n int) bitset {
	busy, sides := newBitset(s.States()), s.sidesFrom(s.starts(), o)
	for _, goals := range s.groups() {
		t, mass := s.backward(goals, o, sides), make([]float64, s.States())
		for _, e := range s.Entries {
			mass[e.State] += e.Weight * t.cost[e.State].likelihood()
		}
		var top []State
		for _, state := range slices.Backward(t.order) {
			if id := t.via[state]; id != noStep {
				mass[s.steps[id].to] += mass[state]
			}
			if mass[state] > 0 && (len(top) < n || mass[state] > mass[top[n-1]]) {
				at, _ := slices.BinarySearchFunc(top, mass[state], func(s State, m float64) int { return cmp.Compare(m, mass[s]) })
				top = slices.Insert(top, at, state)
				top = top[:min(len(top), n)]
			}
		}
		for _, state := range top {
			busy.set(int32(state))
		}
	}
	return busy
}
