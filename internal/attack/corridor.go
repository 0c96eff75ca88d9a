package attack

import (
	"cmp"
	"iter"
	"slices"
)

// Corridor is the part of a graph that matters between one start and one goal: the steps of the lines that are not
// much longer than the shortest. Its size is bounded, so work on it does not grow with the estate. It numbers its own
// states, the start being 0 and the goal 1, and its own steps.
type Corridor struct {
	States   []State
	Steps    []StepID
	From, To []int32   // of each step, as positions in States
	Price    []float64 // of each step, by the table
}

// A corridor measures a line by the table's prices plus one nat for each step, so that it has room for intruders who
// care about either, and takes in lines of up to this much more than the shortest.
const (
	stride       cost = perNat
	corridorRoom      = 8 * stride
)

// Corridor returns the corridor to a goal, or nil if nothing leads there. It holds the likeliest line, the steps to
// keep, and then the nearest others until it has about limit steps.
func (in *Intruder) Corridor(goal State, limit int, keep ...StepID) *Corridor {
	g, likeliest := in.g, in.Cheapest(goal, in.Price)
	if likeliest == nil {
		return nil
	}
	length := func(a arc) cost { return a.cost.plus(stride).plus(in.sideCost(a.id())) }
	ahead := in.sweep(g.outgoing(), in.start, goal, corridorRoom, length)
	behind := in.sweep(g.incoming(), goal, in.start, corridorRoom, func(a arc) cost {
		if !ahead.reached(a.other) {
			return never
		}
		return length(a)
	})
	type candidate struct {
		through cost
		id      StepID
	}
	var near []candidate
	for _, s := range behind.order {
		for _, a := range g.in.of(s) {
			if s == in.start || a.other == goal || !ahead.reached(a.other) || in.sideCost(a.id()) == never {
				continue
			}
			if through := ahead.cost[a.other].plus(length(a)).plus(behind.cost[s]); through < ahead.cost[goal]+corridorRoom {
				near = append(near, candidate{through, a.id()})
			}
		}
	}
	slices.SortFunc(near, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.through, b.through), cmp.Compare(a.id, b.id)) })

	taken, steps := newBitset(g.Steps()), []StepID(nil)
	take := func(id StepID) bool {
		if id == noStep || taken.has(int32(id)) {
			return false
		}
		taken.set(int32(id))
		steps = append(steps, id)
		return true
	}
	for _, c := range near {
		if len(steps) >= limit {
			break
		}
		take(c.id)
		for id := c.id; take(ahead.via[g.steps[id].from]); id = ahead.via[g.steps[id].from] {
		}
		for id := c.id; take(behind.via[g.steps[id].to]); id = behind.via[g.steps[id].to] {
		}
	}
	for _, id := range slices.Concat(likeliest, keep) {
		take(id)
	}
	slices.Sort(steps)
	return in.corridorOf(goal, steps)
}

func (in *Intruder) corridorOf(goal State, steps []StepID) *Corridor {
	c := &Corridor{States: []State{in.start, goal}, Steps: steps}
	positions := map[State]int32{in.start: 0, goal: 1}
	position := func(s State) int32 {
		at, ok := positions[s]
		if !ok {
			at, positions[s], c.States = int32(len(c.States)), int32(len(c.States)), append(c.States, s)
		}
		return at
	}
	for _, id := range steps {
		c.From, c.To = append(c.From, position(in.g.steps[id].from)), append(c.To, position(in.g.steps[id].to))
		c.Price = append(c.Price, in.Price(id))
	}
	return c
}

// Lines yields the corridor's lines at these prices of its steps, cheapest first, as positions in Steps. Lines that
// differ only in which of two parallel steps they take are one.
func (c *Corridor) Lines(prices []float64) iter.Seq[[]int32] {
	g := &Graph{nodes: len(c.States), steps: make([]step, len(c.Steps)+1), out: &adjacency{}, in: &adjacency{}}
	for i, price := range prices {
		g.steps[i] = step{from: State(c.From[i]), to: State(c.To[i]), probability: priceOf(price).likelihood()}
	}
	return func(yield func([]int32) bool) {
		further := g.newAlternatives()
		further.begin(g.proofOf(g.forward([]State{0}, nil, aim{goals: []State{1}}), 1))
		for p, ok := further.next(); ok; p, ok = further.next() {
			line := make([]int32, len(p.steps))
			for i, id := range p.steps {
				line[len(line)-1-i] = int32(id)
			}
			if !yield(line) {
				return
			}
		}
	}
}
