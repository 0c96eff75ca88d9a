package attack

import (
	"math"
	"slices"

	"glacis/internal/twin"
)

// Intruder searches from one start at prices other than the table's, such as a model's. What it prices is a line:
// the steps that carry the intruder, each from where the last one ended. A step's other needs are met in their
// likeliest way, and a step with a need that cannot be met is never taken.
type Intruder struct {
	g     *Graph
	start State
	sides *tree
}

// Intruder returns an intruder who starts in this state.
func (g *Graph) Intruder(start State) *Intruder {
	return &Intruder{g, start, g.sidesFrom([]State{start}, nil)}
}

// A price is in nats, the negative logarithm of a probability. It is never negative, and +Inf bars a step.
func priceOf(nats float64) cost {
	if math.IsInf(nats, 1) {
		return never
	}
	return cost(min(nats, -math.Log(leastLikelihood))*perNat) + hop
}

func (c cost) nats() float64 { return float64(c) / perNat }

// sideCost returns what the other needs of a step cost.
func (in *Intruder) sideCost(id StepID) cost {
	if in.sides == nil {
		return 0
	}
	return in.sides.sum(in.g.alsoOf(id))
}

// Price returns the table's price of a step, its other needs included.
func (in *Intruder) Price(id StepID) float64 {
	if side := in.sideCost(id); side != never {
		return side.nats() - math.Log(in.g.steps[id].probability)
	}
	return math.Inf(1)
}

// sweep searches from a root along or against the lines. It does not pass through the far end, and stops once it is
// more than slack beyond it.
func (in *Intruder) sweep(arcs *adjacency, root, far State, slack cost, price func(arc) cost) *tree {
	q := newQueue()
	defer q.release()
	t := in.g.newTree([]State{root}, q)
	for s := t.next(q); s != NoState; s = t.next(q) {
		if t.reached(far) && t.cost[s] >= t.cost[far]+slack {
			break
		}
		if s == far {
			continue
		}
		for _, a := range arcs.of(s) {
			aside := a.step < 0 && (in.sideCost(a.id()) == never || arcs == in.g.out && in.g.steps[a.id()].from != s)
			if aside || t.reached(a.other) {
				continue
			}
			if c := price(a); c != never && t.cost[s].plus(c) < t.cost[a.other] {
				t.cost[a.other], t.via[a.other] = t.cost[s].plus(c), a.id()
				q.push(t.cost[a.other], a.other)
			}
		}
	}
	return t
}

// Cheapest returns the cheapest line to a goal, or nil if there is none.
func (in *Intruder) Cheapest(goal State, price func(StepID) float64) []StepID {
	t := in.sweep(in.g.outgoing(), in.start, goal, 0, func(a arc) cost { return priceOf(price(a.id())) })
	var line []StepID
	for s := goal; t.reached(s) && s != in.start; s = in.g.steps[t.via[s]].from {
		line = append(line, t.via[s])
	}
	slices.Reverse(line)
	return line
}

// Path completes a line to a proof, with the table's likelihood.
func (in *Intruder) Path(line []StepID) Path {
	g, p := in.g, proof{start: in.start, goal: in.start}
	given := map[State]bool{in.start: true}
	var take func(id StepID)
	meet := func(need State) {
		if !given[need] {
			take(in.sides.via[need])
		}
	}
	take = func(id StepID) {
		meet(g.steps[id].from)
		for _, need := range g.alsoOf(id) {
			meet(need)
		}
		if to := g.steps[id].to; !given[to] { // the first way to a state stands, so the proof has no cycle
			given[to], p.steps = true, append(p.steps, id)
		}
	}
	for _, id := range line {
		take(id)
		p.goal = g.steps[id].to
	}
	slices.Reverse(p.steps)
	return g.path(p)
}

// Passes returns the nodes that a line passes as its printed path shows them, none twice in a row.
func (g *Graph) Passes(line []StepID) []twin.NodeID {
	var nodes []twin.NodeID
	for i, id := range line {
		s := &g.steps[id]
		if i == 0 {
			nodes = append(nodes, g.Node(s.from))
		}
		if s.kind != Silent {
			nodes = append(nodes, nodes[len(nodes)-1])
		}
		if n := g.Node(s.to); n != twin.None && len(nodes) > 1 {
			nodes[len(nodes)-1] = n
		}
	}
	return slices.Compact(nodes)
}

// Follow finds the lines that pass these nodes, the first of which is the start's. It returns all their steps, sorted,
// and the state in which they end. If there is no such line, passed is the number of nodes that one can pass.
func (in *Intruder) Follow(nodes []twin.NodeID) (steps []StepID, goal State, passed int) {
	type place struct {
		state State
		at    int  // the position of the node last passed
		free  bool // a printed step may follow; a state of a node that is not on the list is only passed silently
	}
	type move struct {
		from place
		step StepID
	}
	g, out := in.g, in.g.outgoing()
	root, last := place{in.start, 0, true}, len(nodes)-1
	into, waiting, end := map[place][]move{root: nil}, []place{root}, place{state: NoState}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		p := waiting[0]
		if passed = max(passed, p.at+1); p.at == last && g.Node(p.state) == nodes[last] && (end.state == NoState || p.state == Holds(nodes[last])) {
			end = p
		}
		for _, a := range out.of(p.state) {
			s, next := &g.steps[a.id()], place{a.other, p.at, true}
			if s.from != p.state || s.kind != Silent && !p.free || in.sideCost(a.id()) == never {
				continue
			}
			switch n := g.Node(a.other); {
			case n == nodes[p.at]:
			case p.at < last && n == nodes[p.at+1]:
				next.at++
			case n == twin.None || s.kind == Silent && p.state == in.start:
				next.free = p.free
			case slices.ContainsFunc(out.of(a.other), func(a arc) bool { return g.steps[a.id()].kind == Silent }):
				next.free = false
			default:
				continue
			}
			if _, seen := into[next]; !seen {
				waiting = append(waiting, next)
			}
			into[next] = append(into[next], move{p, a.id()})
		}
	}
	for waiting = []place{end}; len(waiting) > 0; waiting = waiting[1:] {
		for _, m := range into[waiting[0]] {
			steps, waiting = append(steps, m.step), append(waiting, m.from)
		}
		delete(into, waiting[0])
	}
	slices.Sort(steps)
	return slices.Compact(steps), end.state, passed
}

// Distance is how far apart two states are.
type Distance struct {
	State State
	Price float64 // of the likeliest line
	Steps int     // printed ones, on that line
}

// Distances returns the states that a start leads to or, against the steps, those that lead to a goal; nearest first.
// Against the steps, other needs count as being as likely as they are for the best placed of the entries.
func (g *Graph) Distances(root State, against bool, entries []State) []Distance {
	var t *tree
	if against {
		t = g.backward([]State{root}, nil, g.sidesFrom(entries, nil))
	} else {
		t = g.forward([]State{root}, nil, aim{})
	}
	all, steps := make([]Distance, 0, len(t.order)), make([]int32, g.States())
	for _, s := range t.order[1:] {
		taken := &g.steps[t.via[s]]
		if steps[s] = steps[taken.from+taken.to-s]; taken.kind != Silent {
			steps[s]++
		}
		all = append(all, Distance{s, t.cost[s].nats(), int(steps[s])})
	}
	return all
}
