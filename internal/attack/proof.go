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

	// show adds the hops that lead to a state, and returns the node at which they end.
	shown, listed := map[State]twin.NodeID{p.start: path.From}, map[[2]int32]bool{}
	var show func(s State, side bool) twin.NodeID
	show = func(s State, side bool) twin.NodeID {
		if n, ok := shown[s]; ok {
			return n
		}
		hop, at := Hop{To: twin.None, Step: noStep, Side: side}, s
		var needs []State
		for hop.Step == noStep && at != p.start {
			step := g.Step(via[at])
			if hop.To == twin.None {
				hop.To = g.Node(at)
			}
			if step.Kind != Silent {
				hop.Step = via[at]
			}
			needs, hop.Fixes, at = append(needs, step.Also...), append(hop.Fixes, step.Fixes...), step.From
		}
		hop.From = show(at, side)
		for _, need := range needs {
			if n := show(need, true); n != hop.From && !slices.Contains(hop.Needs, n) {
				hop.Needs = append(hop.Needs, n)
			}
		}
		if hop.To == twin.None || hop.Step == noStep {
			hop.To = hop.From
		}
		if key := [2]int32{int32(hop.Step), int32(hop.To)}; hop.Step != noStep && !listed[key] {
			listed[key], hop.Parallel = true, g.parallel(hop.Step)
			path.Hops = append(path.Hops, hop)
		}
		shown[s] = hop.To
		return hop.To
	}
	show(p.goal, false)
	return path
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
