package attack

import (
	"math/bits"

	"glacis/internal/twin"
)

// CountReaching returns, for each set of states, how many of the starts lead to one of them without passing a blocked
// state. Side needs count as met. It follows 64 sets at a time, one to a bit.
func (g *Graph) CountReaching(starts []State, sets [][]State, blocked func(State) bool) []int {
	in, counts := g.incoming(), make([]int, len(sets))
	isStart, isBlocked := newBitset(g.States()), newBitset(g.States())
	for _, s := range starts {
		isStart.set(int32(s))
	}
	for s := range int32(g.States()) {
		if blocked(State(s)) {
			isBlocked.set(s)
		}
	}
	g.each((len(sets)+63)/64, func(batch int) {
		leadsTo, queued := make([]uint64, g.States()), make([]bool, g.States())
		var waiting, next []State
		spread := func(s State, mask uint64) {
			if leadsTo[s]|mask != leadsTo[s] {
				if leadsTo[s] |= mask; !queued[s] {
					queued[s], next = true, append(next, s)
				}
			}
		}
		for i, set := range sets[batch*64 : min(len(sets), batch*64+64)] {
			for _, s := range set {
				spread(s, 1<<i)
			}
		}
		for len(next) > 0 {
			waiting, next = next, waiting[:0]
			for _, s := range waiting {
				queued[s] = false
				for _, a := range in.of(s) {
					if !isBlocked.has(int32(a.other)) {
						spread(a.other, leadsTo[s])
					}
				}
			}
		}
		byMask := map[uint64]int{}
		for s, mask := range leadsTo {
			if mask != 0 && isStart.has(int32(s)) {
				byMask[mask]++
			}
		}
		for mask, n := range byMask {
			for ; mask != 0; mask &= mask - 1 {
				counts[batch*64+bits.TrailingZeros64(mask)] += n
			}
		}
	})
	return counts
}

// Into yields the printed steps that lead to any of the states, directly or through a hub, each with the state that it
// leads to. A step into a hub is yielded once for each of the states behind it.
func (g *Graph) Into(states []State, yield func(id StepID, to State)) {
	in := g.incoming()
	for _, to := range states {
		for _, a := range in.of(to) {
			if g.steps[a.id()].kind != Silent {
				yield(a.id(), to)
			} else if g.Node(a.other) == twin.None {
				for _, a := range in.of(a.other) {
					if g.steps[a.id()].kind != Silent {
						yield(a.id(), to)
					}
				}
			}
		}
	}
}

// StatesOf returns all states that are a foothold on one of the nodes.
func (g *Graph) StatesOf(wanted func(twin.NodeID) bool) []State {
	var states []State
	for s := range State(g.States()) {
		if n := g.Node(s); n != twin.None && wanted(n) {
			states = append(states, s)
		}
	}
	return states
}
