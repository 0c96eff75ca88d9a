package attack

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"

	"glacis/internal/twin"
)

// Style is how a simulated intruder chooses the next step.
type Style int

// The styles.
const (
	// ByChance takes each step in proportion to its probability times the likelihood of the best way on from there.
	ByChance Style = iota
	// Likeliest takes a likeliest path, and any one of them where several tie.
	Likeliest
)

const (
	detour    = 3    // printed steps by which a walk may be longer than the likeliest path
	mostTries = 2000 // steps that a walk tries before it gives up
)

// Walk is the way that one intruder took.
type Walk struct {
	Start State
	// Line is the steps that carried the intruder, up to the first target. Steps has all, with those that met
	// other needs.
	Line, Steps []StepID
	// Nodes are the nodes entered, each once: the start first, and last the first target.
	Nodes []twin.NodeID
	// Taken is the number of printed steps after which each node was entered.
	Taken []int32
}

// option is a step that leads on to a guide's goals.
type option struct {
	step        StepID
	weight, sum float64 // sum includes the options before it
}

// options returns the steps from a state, heaviest first.
func (w *Walkers) options(gd *guide, s State) []option {
	list, known := gd.options[s]
	if known {
		return list
	}
	for _, a := range w.outgoing().of(s) {
		if !gd.tree.reached(a.other) || w.steps[a.id()].from != s {
			continue
		}
		c := gd.tree.cost[a.other].plus(a.cost)
		if a.step < 0 {
			side := gd.class.sides.sum(w.alsoOf(a.id()))
			if side == never {
				continue
			}
			c = c.plus(side)
		}
		list = append(list, option{step: a.id(), weight: (c - min(c, gd.tree.cost[s])).likelihood()})
	}
	slices.SortStableFunc(list, func(a, b option) int { return cmp.Compare(b.weight, a.weight) })
	sum := 0.0
	for i := range list {
		sum += list[i].weight
		list[i].sum = sum
	}
	gd.options[s] = list
	return list
}

// walker is a walk in progress.
type walker struct {
	*Walkers
	guide  *guide
	style  Style
	avoid  []twin.NodeID
	random *rand.Rand
	tried  map[StepID]bool
	held   []State
	walk   Walk
}

// Walk lets an intruder go to a target without entering the nodes to avoid. It reports false if it finds no way.
// The same arguments give the same walk.
func (w *Walkers) Walk(in Intrusion, style Style, avoid []twin.NodeID) (Walk, bool) {
	k := walker{Walkers: w, guide: in.guide, style: style, avoid: avoid, random: rand.New(rand.NewPCG(in.seed, 3)),
		tried: map[StepID]bool{}, held: []State{in.start}, walk: Walk{Start: in.start}}
	if !k.from(in.start, in.guide.depth[in.start]+detour) {
		return Walk{}, false
	}
	walk, taken := k.walk, int32(0)
	walk.Nodes, walk.Taken = []twin.NodeID{w.Node(in.start)}, []int32{0}
	for _, id := range walk.Steps {
		taken += w.printed(id)
		if n := w.Node(w.steps[id].to); n != twin.None && !slices.Contains(walk.Nodes, n) {
			if walk.Nodes, walk.Taken = append(walk.Nodes, n), append(walk.Taken, taken); w.isTarget.has(int32(n)) {
				break
			}
		}
	}
	// A line that passes one target on its way to another ends there.
	last := walk.Nodes[len(walk.Nodes)-1]
	onLast := func(id StepID) bool { return w.Node(w.steps[id].to) == last }
	if end := slices.IndexFunc(walk.Line, onLast); end >= 0 {
		for end < len(walk.Line) && onLast(walk.Line[end]) {
			end++
		}
		walk.Line = walk.Line[:end]
	}
	return walk, true
}

func (g *Graph) printed(id StepID) int32 {
	if g.steps[id].kind == Silent {
		return 0
	}
	return 1
}

// from goes on from a state within so many printed steps, and turns back from dead ends.
func (k *walker) from(s State, left int32) bool {
	if k.guide.tree.cost[s] == 0 {
		return true
	}
	held, steps, line := len(k.held), len(k.walk.Steps), len(k.walk.Line)
	for len(k.tried) < mostTries {
		id := k.choose(k.options(k.guide, s), left)
		if id == noStep {
			break
		}
		if k.tried[id] = true; k.meetNeeds(id) && k.take(id) {
			if k.walk.Line = append(k.walk.Line, id); k.from(k.steps[id].to, left-k.printed(id)) {
				return true
			}
		}
		k.held, k.walk.Steps, k.walk.Line = k.held[:held], k.walk.Steps[:steps], k.walk.Line[:line]
	}
	return false
}

func (k *walker) take(id StepID) bool {
	to := k.steps[id].to
	k.held, k.walk.Steps = append(k.held, to), append(k.walk.Steps, id)
	return !slices.Contains(k.avoid, k.Node(to))
}

func (k *walker) choose(list []option, left int32) StepID {
	open := func(o option) bool {
		to := k.steps[o.step].to
		return k.printed(o.step)+k.guide.depth[to] <= left && !k.tried[o.step] && !slices.Contains(k.held, to) &&
			!slices.Contains(k.avoid, k.Node(to))
	}
	if k.style == Likeliest {
		first := slices.IndexFunc(list, open)
		if first < 0 {
			return noStep
		}
		// Weights that differ only by the cost of a hop are told apart, so that the shorter way wins.
		list = list[first:]
		list = list[:sort.Search(len(list), func(i int) bool { return list[i].weight < list[0].weight })]
		if o := list[k.random.IntN(len(list))]; open(o) {
			return o.step
		}
		return list[0].step
	}
	// A hub has many options and few are closed, so drawing again is cheaper than looking at them all.
	for range min(len(list)/4, 8) {
		if o := list[drawn(k.random, len(list), func(i int) float64 { return list[i].sum })]; open(o) {
			return o.step
		}
	}
	pick, sum := noStep, 0.0
	for _, o := range list {
		if open(o) {
			if sum += o.weight; k.random.Float64()*sum < o.weight {
				pick = o.step
			}
		}
	}
	return pick
}

// drawn picks one of n items, given the running sums of their weights.
func drawn(r *rand.Rand, n int, sum func(int) float64) int {
	x := r.Float64() * sum(n-1)
	return sort.Search(n-1, func(i int) bool { return sum(i) > x })
}

// meetNeeds takes the likeliest way from what the intruder holds to each other need of a step.
func (k *walker) meetNeeds(id StepID) bool {
	for _, need := range k.alsoOf(id) {
		if slices.Contains(k.held, need) {
			continue
		}
		t := k.wayTo(k.guide.class, need)
		if t == nil {
			continue
		}
		s := slices.MinFunc(k.held, func(a, b State) int { return cmp.Compare(t.cost[a], t.cost[b]) })
		if !t.reached(s) {
			return false
		}
		for ; s != need; s = k.steps[t.via[s]].to {
			if !k.take(t.via[s]) {
				return false
			}
		}
	}
	return true
}
