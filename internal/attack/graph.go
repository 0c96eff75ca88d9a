package attack

import (
	"iter"
	"math"
	"slices"
	"sync"

	"glacis/internal/twin"
)

// State is something that an intruder holds.
type State int32

// StepID is a step's position in its Graph.
type StepID int32

// FixID is a fix's position in its Graph.
type FixID int32

// Absent states and steps.
const (
	NoState State  = -1
	noStep  StepID = -1
)

// Holds is the state of holding a node: acting as the account, having the group's rights, controlling the host.
func Holds(n twin.NodeID) State { return State(n) }

// Step is one move of an intruder.
type Step struct {
	// From is the need that carries the intruder, along which paths are drawn. Also are the other needs.
	From, To State
	Also     []State
	Kind     KindID
	// Probability is the step's own; zero takes its kind's.
	Probability float64
	// Fixes are those that remove or weaken it, each by itself.
	Fixes []FixID
	// Fact is the position in the twin's edges, plus one, of the fact behind it; zero if it rests on no single edge.
	Fact int32
	// Note says in a few words what else it rests on, such as a template or a CVE.
	Note string
}

// Fix is one administrative action. Its words come from its Remedy.
type Fix struct {
	What       string
	Who, Where twin.NodeID // twin.None where the remedy names none
	// Leaves is the share of each step's probability that remains; zero removes the step.
	Leaves float32
	Remedy RemedyID
	Flags  FixFlag
}

// Left is Leaves as it was written, without the error of its few bits.
func (f Fix) Left() float64 { return math.Round(float64(f.Leaves)*1e6) / 1e6 }

// FixFlag qualifies a fix.
type FixFlag uint8

// The fix flags.
const (
	Inferred FixFlag = 1 << iota // the place that grants the right was not collected, and is the likeliest one
	Needed                       // a service appears to need what the fix takes away
	Outage                       // it cannot be made while the system runs
)

// step is a Step as stored. Its other needs lie in the graph's flat array, and end where the next step's begin.
type step struct {
	from, to    State
	alsoAt      int32
	fact, note  int32
	probability float64
	kind        KindID
}

// Graph is an attack graph. It is safe to search from many goroutines.
type Graph struct {
	Table *Table
	Fixes []Fix

	nodes  int           // states below this hold the node of the same number
	inner  []twin.NodeID // the node of each further state; twin.None for a hub
	starts map[twin.NodeID]State
	steps  []step // with one more at the end, to close the lists
	also   []State
	fixes  []FixID
	first  []int32 // of each step's fixes, with one more at the end
	notes  []string

	out, in     *adjacency
	spare       sync.Pool // of trees that are no longer needed
	sparePlaces sync.Pool // of a number for each fix
	fixOnce     sync.Once
	fixAt       []int32
	fixSteps    []StepID
	kindOnce    sync.Once
	kindAt      []int32
	kindSteps   []StepID
	bearings    bearings
}

// States returns the number of states.
func (g *Graph) States() int { return g.nodes + len(g.inner) }

// Steps returns the number of steps, silent ones included.
func (g *Graph) Steps() int { return len(g.steps) - 1 }

// Step returns a step. Its slices are the graph's own.
func (g *Graph) Step(id StepID) Step {
	s := &g.steps[id]
	return Step{From: s.from, To: s.to, Also: g.alsoOf(id), Kind: s.kind, Probability: s.probability,
		Fixes: g.fixesOf(id), Fact: s.fact, Note: g.notes[s.note]}
}

func (g *Graph) alsoOf(id StepID) []State  { return g.also[g.steps[id].alsoAt:g.steps[id+1].alsoAt] }
func (g *Graph) fixesOf(id StepID) []FixID { return g.fixes[g.first[id]:g.first[id+1]] }

// Extended returns the same graph with more fixes. more is given each printed step, and a function to add a fix to it.
// The fixes that were there keep their ids.
func (g *Graph) Extended(more func(id StepID, kind KindID, add func(Fix))) *Graph {
	x := &Graph{Table: g.Table, Fixes: slices.Clip(g.Fixes), nodes: g.nodes, inner: g.inner, starts: g.starts, steps: g.steps, also: g.also,
		notes: g.notes, out: g.out, in: g.in, fixes: make([]FixID, 0, len(g.fixes)), first: make([]int32, 1, len(g.first))}
	ids := map[Fix]FixID{}
	add := func(f Fix) {
		if _, known := ids[f]; !known {
			ids[f], x.Fixes = FixID(len(x.Fixes)), append(x.Fixes, f)
		}
		x.fixes = append(x.fixes, ids[f])
	}
	for id := range StepID(g.Steps()) {
		if x.fixes = append(x.fixes, g.fixesOf(id)...); g.steps[id].kind != Silent {
			more(id, g.steps[id].kind, add)
		}
		x.first = append(x.first, int32(len(x.fixes)))
	}
	if len(ids) == 0 {
		return g
	}
	return x
}

// Weaken multiplies a step's probability, for a mitigation that is in place. The graph must not have been searched yet.
func (g *Graph) Weaken(id StepID, leaves float64) { g.steps[id].probability *= leaves }

// Joint reports whether any step needs several states.
func (g *Graph) Joint() bool { return len(g.also) > 0 }

// Node returns the node that a state is a foothold on, or twin.None for a hub.
func (g *Graph) Node(s State) twin.NodeID {
	if int(s) < g.nodes {
		return twin.NodeID(s)
	}
	return g.inner[int(s)-g.nodes]
}

// Start returns the state of an intruder who begins at a node.
func (g *Graph) Start(n twin.NodeID) State {
	if s, ok := g.starts[n]; ok {
		return s
	}
	return Holds(n)
}

// StepsOf returns the steps that a fix removes or weakens.
func (g *Graph) StepsOf(f FixID) []StepID {
	g.fixOnce.Do(func() {
		g.fixAt, g.fixSteps = index(len(g.Fixes), func(yield func(int32, StepID)) {
			for id := range StepID(g.Steps()) {
				for _, f := range g.fixesOf(id) {
					yield(int32(f), id)
				}
			}
		})
	})
	return g.fixSteps[g.fixAt[f]:g.fixAt[f+1]]
}

// OfKind returns the steps of a kind.
func (g *Graph) OfKind(k KindID) []StepID {
	g.kindOnce.Do(func() {
		g.kindAt, g.kindSteps = index(len(g.Table.Kinds), func(yield func(int32, StepID)) {
			for id := range StepID(g.Steps()) {
				yield(int32(g.steps[id].kind), id)
			}
		})
	})
	return g.kindSteps[g.kindAt[k]:g.kindAt[k+1]]
}

// arc is a step as a search meets it.
type arc struct {
	other State
	step  StepID // complemented if the step needs several states
	cost  cost
}

func (a arc) id() StepID { return max(a.step, ^a.step) }

// adjacency is built on first use, since many questions search in one direction only.
type adjacency struct {
	once sync.Once
	at   []int32
	arcs []arc
	// others repeats each arc's other end. Most arcs lead to a state that is already settled, and a search that learns
	// so from here reads a quarter of the memory.
	others []State
}

func (a *adjacency) of(s State) []arc { return a.arcs[a.at[s]:a.at[s+1]] }

// outside yields the arcs of a state whose other end is not in the set.
func (a *adjacency) outside(s State, set bitset) iter.Seq[arc] {
	return func(yield func(arc) bool) {
		arcs := a.of(s)
		for i, other := range a.others[a.at[s]:a.at[s+1]] {
			if !set.has(int32(other)) && !yield(arcs[i]) {
				return
			}
		}
	}
}

// outgoing lists each step under every state that it needs.
func (g *Graph) outgoing() *adjacency {
	return g.build(g.out, func(id StepID, a arc, yield func(int32, arc)) {
		a.other = g.steps[id].to
		yield(int32(g.steps[id].from), a)
		for _, need := range g.alsoOf(id) {
			yield(int32(need), a)
		}
	})
}

// incoming lists each step under the state that it gives.
func (g *Graph) incoming() *adjacency {
	return g.build(g.in, func(id StepID, a arc, yield func(int32, arc)) {
		a.other = g.steps[id].from
		yield(int32(g.steps[id].to), a)
	})
}

func (g *Graph) build(a *adjacency, place func(StepID, arc, func(int32, arc))) *adjacency {
	a.once.Do(func() {
		var known [256]struct { // logarithms are dear, and few probabilities occur
			probability float64
			cost        cost
		}
		a.at, a.arcs = index(g.States(), func(yield func(int32, arc)) {
			for id := range StepID(g.Steps()) {
				s := &g.steps[id]
				k := &known[math.Float64bits(s.probability)*0x9e3779b97f4a7c15>>56]
				if k.probability != s.probability {
					k.probability, k.cost = s.probability, costOf(s.probability)+hop
				}
				next := arc{step: id, cost: k.cost}
				if s.alsoAt != g.steps[id+1].alsoAt {
					next.step = ^id
				}
				place(id, next, yield)
			}
		})
		a.others = make([]State, len(a.arcs))
		for i := range a.arcs {
			a.others[i] = a.arcs[i].other
		}
	})
	return a
}

// index groups values by a small key, in compressed rows: key k has values[at[k]:at[k+1]]. It calls each twice.
func index[V any](keys int, each func(yield func(int32, V))) (at []int32, values []V) {
	at = make([]int32, keys+2)
	each(func(k int32, _ V) { at[k+2]++ })
	for k := range keys {
		at[k+2] += at[k+1]
	}
	values = make([]V, at[keys+1])
	each(func(k int32, v V) {
		values[at[k+1]] = v
		at[k+1]++
	})
	return at[:keys+1], values
}

// Counts returns the number of steps of each kind, counting a step into a hub once for each node behind the hub.
func (g *Graph) Counts() map[string]int {
	behind := make([]int, g.States())
	for _, s := range g.steps[:g.Steps()] {
		if s.kind == Silent && g.Node(s.from) == twin.None && g.Node(s.to) != twin.None {
			behind[s.from]++
		}
	}
	byKind := make([]int, len(g.Table.Kinds))
	for _, s := range g.steps[:g.Steps()] {
		byKind[s.kind] += max(1, behind[s.to])
	}
	counts := map[string]int{}
	for k, n := range byKind {
		if n > 0 && KindID(k) != Silent {
			counts[g.Table.Kinds[k].Name] = n
		}
	}
	return counts
}
