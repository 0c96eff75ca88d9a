package attack

import (
	"encoding/binary"
	"slices"

	"glacis/internal/twin"
)

// proof is a way to one state: the step that gives each state on it, the goal first and every other state after one
// that needs it.
type proof struct {
	start, goal State
	steps       []StepID
	cost        cost
}

// proofOf reads a proof out of a forward search.
func (g *Graph) proofOf(t *tree, goal State) proof {
	p := proof{start: goal, goal: goal, cost: t.cost[goal]}
	seen := map[State]bool{}
	for waiting := []State{goal}; len(waiting) > 0; {
		s := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; seen[s] {
			continue
		}
		seen[s] = true
		if id := t.via[s]; id == noStep {
			p.start = s
		} else {
			p.steps = append(p.steps, id)
			waiting = append(append(waiting, g.alsoOf(id)...), g.steps[id].from)
		}
	}
	return p
}

// chainOf reads the way from a state out of a backward search. It is a proof unless a step on it has side needs.
func (g *Graph) chainOf(t *tree, start State) proof {
	p := proof{start: start, goal: start, cost: t.cost[start]}
	for id := t.via[start]; id != noStep; id = t.via[p.goal] {
		p.steps, p.goal = append(p.steps, id), g.steps[id].to
	}
	slices.Reverse(p.steps)
	return p
}

// Path is a complete proof as a person reads it.
type Path struct {
	Likelihood float64
	From, To   twin.NodeID
	// Hops come in an order in which they can be taken. A hop that two later ones rest on stands once, though it
	// counts twice in the likelihood.
	Hops []Hop
	// Alike are the entries, From among them, that have this path or one that differs only in where it starts.
	Alike []twin.NodeID

	cost cost
}

// Hop is a step between two nodes, with the silent steps after it folded in.
type Hop struct {
	From, To twin.NodeID
	Step     StepID
	Needs    []twin.NodeID // what else it needs, each reached by an earlier hop or held from the start
	Side     bool          // it is not on the main line, but meets another hop's need
	Parallel []StepID      // other steps between the same two states, no more likely than this one
	Fixes    []FixID
}

// path folds a proof's silent steps and hubs away.
func (g *Graph) path(p proof) Path {
	via := make(map[State]StepID, len(p.steps))
	for _, id := range p.steps {
		via[g.steps[id].to] = id
	}
	likelihoods := map[State]float64{p.start: 1}
	var likelihood func(State) float64
	likelihood = func(s State) float64 {
		if _, known := likelihoods[s]; !known {
			step := g.Step(via[s])
			l := step.Probability * likelihood(step.From)
			for _, need := range step.Also {
				l *= likelihood(need)
			}
			likelihoods[s] = max(l, leastLikelihood)
		}
		return likelihoods[s]
	}
	path := Path{Likelihood: likelihood(p.goal), From: g.Node(p.start), To: g.Node(p.goal), cost: p.cost}
	path.Alike = []twin.NodeID{path.From}

	// show adds the hops that lead to a state. Silent steps beyond the last node only prepare the next hop, so what they
	// need and what would cut them is handed on to that.
	type arrival struct {
		at    twin.NodeID
		needs []State
		fixes []FixID
	}
	shown, listed := map[State]arrival{p.start: {at: path.From}}, map[[2]int32]bool{}
	var show func(s State, side bool) arrival
	show = func(s State, side bool) arrival {
		if a, ok := shown[s]; ok {
			return a
		}
		hop, at := Hop{To: twin.None, Step: noStep, Side: side}, s
		var own, onward arrival
		for hop.Step == noStep && at != p.start {
			step, whose := g.Step(via[at]), &own
			if hop.To == twin.None {
				hop.To = g.Node(at)
			}
			if step.Kind != Silent {
				hop.Step = via[at]
			} else if hop.To == twin.None {
				whose = &onward
			}
			whose.needs, whose.fixes, at = append(whose.needs, step.Also...), append(whose.fixes, step.Fixes...), step.From
		}
		before := show(at, side)
		own.needs, own.fixes = append(own.needs, before.needs...), append(own.fixes, before.fixes...)
		if hop.Step == noStep {
			shown[s] = arrival{before.at, append(own.needs, onward.needs...), append(own.fixes, onward.fixes...)}
			return shown[s]
		}
		if hop.From, onward.at = before.at, hop.To; hop.To == twin.None {
			hop.To, onward.at = hop.From, hop.From
		}
		for i := 0; i < len(own.needs); i++ {
			need := show(own.needs[i], true)
			if need.at != hop.From && !slices.Contains(hop.Needs, need.at) {
				hop.Needs = append(hop.Needs, need.at)
			}
			own.needs, own.fixes = union(own.needs, need.needs), append(own.fixes, need.fixes...)
		}
		if key := [2]int32{int32(hop.Step), int32(hop.To)}; !listed[key] {
			listed[key], hop.Parallel, hop.Fixes = true, g.parallel(hop.Step), union(nil, own.fixes)
			path.Hops = append(path.Hops, hop)
		}
		shown[s] = onward
		return onward
	}
	end := show(p.goal, false)
	for i := 0; i < len(end.needs); i++ { // a goal may itself lie beyond the last node
		need := show(end.needs[i], true)
		end.needs, end.fixes = union(end.needs, need.needs), append(end.fixes, need.fixes...)
	}
	if last := len(path.Hops) - 1; last >= 0 {
		path.Hops[last].Fixes = union(path.Hops[last].Fixes, end.fixes)
	}
	return path
}

// union appends the items that are new.
func union[T comparable](items, more []T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// parallel returns the other steps that need and give what this one does.
func (g *Graph) parallel(id StepID) []StepID {
	var others []StepID
	for _, a := range g.incoming().of(g.steps[id].to) {
		if a.other == g.steps[id].from && a.id() != id && slices.Equal(g.alsoOf(a.id()), g.alsoOf(id)) {
			others = append(others, a.id())
		}
	}
	return others
}

// route is what tells paths apart: the nodes that they pass. Look-alike paths have one route after their first node.
func (p *Path) route(withStart bool) string {
	key := binary.AppendVarint(nil, int64(p.To))
	if withStart {
		key = binary.AppendVarint(key, int64(p.From))
	}
	end := func(n twin.NodeID) uint64 {
		if n == p.From {
			return 0
		}
		return uint64(n + 2)
	}
	hops := make([]uint64, len(p.Hops))
	for i, h := range p.Hops {
		hops[i] = end(h.From)<<32 | end(h.To)
	}
	slices.Sort(hops)
	for _, h := range hops {
		key = binary.AppendUvarint(key, h)
	}
	return string(key)
}
