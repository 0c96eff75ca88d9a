package attack

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"glacis/internal/twin"
)

// Walkers are simulated intruders. Each is drawn with an entry and a target in proportion to that pair's share of the
// risk, and walks by the table's probabilities alone. They are for one goroutine.
//
// A walk follows a backward search from its target. On a large graph only a few such searches are affordable, so
// targets of one group then share a search, and the intruder heads for whichever of them is easiest.
type Walkers struct {
	*Scenario
	guides   []*guide
	isTarget bitset // by node
	ways     int    // searches towards side needs that may still be made

	innerAt []int32
	innerOf []State
}

// class is the entries of one class, which price side needs alike.
type class struct {
	entries []Entry
	weight  float64
	sides   *tree
	ways    map[State]*tree
}

// guide leads one class of entries to some targets.
type guide struct {
	class   *class
	value   float64
	tree    *tree
	depth   []int32   // printed steps on the likeliest way from each state
	sums    []float64 // running, over the class's entries, of their risk
	sum     float64   // running, over the guides
	options map[State][]option
}

// Intrusion is one intruder's start, goal and luck.
type Intrusion struct {
	guide *guide
	start State
	seed  uint64
}

// walkWork is the most states and steps that guides may search in all, and likewise the searches towards side needs.
const walkWork = 16_000_000

// Walkers prepares the scenario's simulated intruders.
func (s *Scenario) Walkers() *Walkers {
	searches := walkWork / (1 + s.Steps() + s.States())
	w := &Walkers{Scenario: s, isTarget: newBitset(s.nodes), ways: max(searches, 8)}
	for _, t := range s.Targets {
		w.isTarget.set(int32(t.Node))
	}
	classes, sum := s.entryClasses(), 0.0
	bundles := s.bundles(searches / max(1, len(classes)))
	for _, c := range classes {
		for _, targets := range bundles {
			if gd := w.newGuide(c, targets); gd != nil {
				sum += gd.sums[len(gd.sums)-1]
				gd.sum, w.guides = sum, append(w.guides, gd)
			}
		}
	}
	w.innerAt, w.innerOf = index(s.nodes, func(yield func(int32, State)) {
		for i, n := range s.inner {
			if n != twin.None {
				yield(int32(n), State(s.nodes+i))
			}
		}
	})
	return w
}

func (s *Scenario) entryClasses() (classes []*class) {
	named := map[string]*class{}
	for _, e := range s.Entries {
		if !s.Joint() {
			e.Class = "" // without side needs, one search serves all
		}
		if named[e.Class] == nil {
			named[e.Class] = &class{ways: map[State]*tree{}}
			classes = append(classes, named[e.Class])
		}
		c := named[e.Class]
		c.entries, c.weight = append(c.entries, e), c.weight+e.Weight
	}
	for _, c := range classes {
		c.sides = s.sidesFrom((&Scenario{Entries: c.entries}).starts(), nil)
	}
	return classes
}

// bundles cuts the targets into about so many parts, none across two groups.
func (s *Scenario) bundles(parts int) (bundles [][]Target) {
	targets := slices.SortedStableFunc(slices.Values(s.Targets), func(a, b Target) int { return cmp.Compare(a.Group, b.Group) })
	parts = max(1, parts)
	size := (len(targets) + parts - 1) / parts
	for i, t := range targets {
		if i == 0 || t.Group != targets[i-1].Group || len(bundles[len(bundles)-1]) == size {
			bundles = append(bundles, nil)
		}
		bundles[len(bundles)-1] = append(bundles[len(bundles)-1], t)
	}
	return bundles
}

// newGuide returns nil if the targets are worth nothing or nothing leads to them.
func (w *Walkers) newGuide(c *class, targets []Target) *guide {
	gd := &guide{class: c, options: map[State][]option{}, tree: w.backward((&Scenario{Targets: targets}).goals(), nil, c.sides)}
	for _, t := range targets {
		gd.value += t.Value
	}
	if gd.value == 0 || len(gd.tree.order) == len(targets) {
		w.spare.Put(gd.tree)
		return nil
	}
	gd.depth = make([]int32, w.States())
	for _, s := range gd.tree.order {
		if id := gd.tree.via[s]; id != noStep {
			gd.depth[s] = gd.depth[w.steps[id].to] + w.printed(id)
		}
	}
	sum := 0.0
	for _, e := range c.entries {
		sum += e.Weight * gd.value * gd.tree.cost[e.State].likelihood()
		gd.sums = append(gd.sums, sum)
	}
	return gd
}

// wayTo returns the backward search from a side need, or nil if no more searches are affordable: the need then counts
// as met, as it is for the best placed entry of the class.
func (w *Walkers) wayTo(c *class, need State) *tree {
	if c.ways[need] == nil && w.ways > 0 {
		c.ways[need], w.ways = w.backward([]State{need}, nil, c.sides), w.ways-1
	}
	return c.ways[need]
}

// Draw returns n intrusions, or none if no entry leads to a target.
func (w *Walkers) Draw(r *rand.Rand, n int) (all []Intrusion) {
	if len(w.guides) == 0 || w.guides[len(w.guides)-1].sum == 0 {
		return nil
	}
	for range n {
		gd := w.guides[drawn(r, len(w.guides), func(i int) float64 { return w.guides[i].sum })]
		entry := gd.class.entries[drawn(r, len(gd.sums), func(i int) float64 { return gd.sums[i] })]
		all = append(all, Intrusion{gd, entry.State, r.Uint64()})
	}
	return all
}

// DrawAt returns n intrusions that have got as far as a node, or none if it leads to no target.
func (w *Walkers) DrawAt(r *rand.Rand, n int, at twin.NodeID) (all []Intrusion) {
	var ways []Intrusion
	var sums []float64
	sum, states := 0.0, w.statesOn(at)
	for _, gd := range w.guides {
		s := slices.MinFunc(states, func(a, b State) int { return cmp.Compare(gd.tree.cost[a], gd.tree.cost[b]) })
		if c := gd.tree.cost[s]; c != never && c != 0 {
			sum += gd.class.weight * gd.value * c.likelihood()
			ways, sums = append(ways, Intrusion{guide: gd, start: s}), append(sums, sum)
		}
	}
	for i := 0; i < n && sum > 0; i++ {
		in := ways[drawn(r, len(ways), func(i int) float64 { return sums[i] })]
		in.seed = r.Uint64()
		all = append(all, in)
	}
	return all
}

func (w *Walkers) statesOn(n twin.NodeID) []State {
	return append([]State{Holds(n)}, w.innerOf[w.innerAt[n]:w.innerAt[n+1]]...)
}

// Neighbours returns, sorted, the nodes that one move leads to from a node or, against the steps, those that it leads
// from. A move passes any number of hubs but only one printed step.
func (w *Walkers) Neighbours(n twin.NodeID, against bool) (nodes []twin.NodeID) {
	arcs := w.outgoing()
	if against {
		arcs = w.incoming()
	}
	seen, waiting := newBitset(w.States()), w.statesOn(n)
	for printed := range int32(2) {
		var beyond []State
		for ; len(waiting) > 0; waiting = waiting[1:] {
			s := waiting[0]
			if seen.has(int32(s)) {
				continue
			}
			seen.set(int32(s))
			if other := w.Node(s); other != twin.None && other != n {
				nodes = append(nodes, other)
				continue
			}
			for _, a := range arcs.of(s) {
				switch {
				case !against && w.steps[a.id()].from != s:
				case w.printed(a.id()) == 0:
					waiting = append(waiting, a.other)
				case printed == 0:
					beyond = append(beyond, a.other)
				}
			}
		}
		waiting = beyond
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Useful returns the steps that lie on some way from an entry to a target.
func (s *Scenario) Useful() (steps []StepID) {
	from, to := s.forward(s.starts(), nil, aim{}), s.guideTo(s.goals())
	for id := range StepID(s.Steps()) {
		if step := &s.steps[id]; from.reached(step.from) && to.reached(step.to) && from.sum(s.alsoOf(id)) != never {
			steps = append(steps, id)
		}
	}
	s.spare.Put(from)
	s.spare.Put(to)
	return steps
}

// Repriced returns the scenario with only these steps, at other probabilities. The states keep their numbers, and a
// step's Fact is its position in the list.
func (s *Scenario) Repriced(steps []StepID, probability func(position int) float64) *Scenario {
	b := NewBuilder(s.Table, s.nodes)
	for _, n := range s.inner {
		b.State(n)
	}
	for i, id := range steps {
		old := &s.steps[id]
		b.Add(Step{From: old.from, To: old.to, Also: s.alsoOf(id), Kind: old.kind, Probability: probability(i), Fact: int32(i)})
	}
	return &Scenario{Graph: b.Graph(), Entries: s.Entries, Targets: s.Targets}
}
