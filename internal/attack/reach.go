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

// StepIndex tells whether a graph has a step between two nodes. It is for one goroutine.
type StepIndex struct {
	g      *Graph
	inner  map[twin.NodeID][]State
	loaded map[twin.NodeID]bool
	steps  map[indexedStep]bool
}

type indexedStep struct {
	from, to twin.NodeID
	kind     KindID
}

// NewStepIndex returns an index that fills as it is asked.
func (g *Graph) NewStepIndex() *StepIndex {
	x := &StepIndex{g, map[twin.NodeID][]State{}, map[twin.NodeID]bool{}, map[indexedStep]bool{}}
	for i, n := range g.inner {
		x.inner[n] = append(x.inner[n], State(g.nodes+i))
	}
	return x
}

// Has reports whether a step of this kind leads from one node to the other, or to it from a hub that stands for many.
func (x *StepIndex) Has(from, to twin.NodeID, kind string) bool {
	k, ok := x.g.Table.Lookup(kind)
	if !ok || from == twin.None || to == twin.None {
		return false
	}
	if !x.loaded[to] {
		x.loaded[to] = true
		x.g.Into(append(x.inner[to], Holds(to)), func(id StepID, _ State) {
			x.steps[indexedStep{x.g.Node(x.g.steps[id].from), to, x.g.steps[id].kind}] = true
		})
	}
	return x.steps[indexedStep{from, to, k}] || x.steps[indexedStep{twin.None, to, k}]
}
