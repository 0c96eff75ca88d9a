package attack

import (
	"slices"

	"glacis/internal/twin"
)

// Builder collects states, steps and fixes. It is for one goroutine.
type Builder struct {
	Table *Table

	g       *Graph
	fixIDs  map[Fix]FixID
	noteIDs map[string]int32
}

// NewBuilder starts a graph over a twin with this many nodes.
func NewBuilder(table *Table, nodes int) *Builder {
	return &Builder{
		Table:   table,
		g:       &Graph{Table: table, nodes: nodes, starts: map[twin.NodeID]State{}, notes: []string{""}, out: &adjacency{}, in: &adjacency{}},
		fixIDs:  map[Fix]FixID{},
		noteIDs: map[string]int32{"": 0},
	}
}

// Grow makes room for this many more steps and fixes.
func (b *Builder) Grow(steps, fixes int) {
	b.g.steps, b.g.fixes, b.g.Fixes = withRoom(b.g.steps, steps), withRoom(b.g.fixes, fixes), withRoom(b.g.Fixes, fixes)
	b.g.first = withRoom(b.g.first, steps)
}

// withRoom differs from slices.Grow in not touching the room, so that what stays unused takes no memory.
func withRoom[T any](list []T, room int) []T {
	if cap(list)-len(list) >= room {
		return list
	}
	return append(make([]T, 0, len(list)+room), list...)
}

// State adds an inner state: a foothold on a node other than holding it, or a hub if the node is twin.None.
func (b *Builder) State(n twin.NodeID) State {
	b.g.inner = append(b.g.inner, n)
	return State(b.g.States() - 1)
}

// Start returns a state for beginning at a node, apart from holding it, for what only an intruder who begins there
// has: a phished account comes with a place in the network, a stolen one does not.
func (b *Builder) Start(n twin.NodeID) State {
	s, ok := b.g.starts[n]
	if !ok {
		s = b.State(n)
		b.g.starts[n] = s
		b.Add(Step{From: s, To: Holds(n)})
	}
	return s
}

// Fix returns the id of a fix, adding it if no equal one came through here before.
func (b *Builder) Fix(f Fix) FixID {
	id, ok := b.fixIDs[f]
	if !ok {
		id = b.NewFix(f)
		b.fixIDs[f] = id
	}
	return id
}

// NewFix adds a fix that the caller knows to be new, which is much quicker than Fix.
func (b *Builder) NewFix(f Fix) FixID {
	b.g.Fixes = append(b.g.Fixes, f)
	return FixID(len(b.g.Fixes) - 1)
}

// Chance returns a kind's probability times a factor, for a step that is harder than its kind.
func (b *Builder) Chance(k KindID, factor float64) float64 {
	return b.Table.Kinds[k].Probability * factor
}

// Add adds a step, unless it is pointless or the site has set its kind's probability to zero.
func (b *Builder) Add(s Step) {
	g, usual := b.g, b.Table.Kinds[s.Kind].Probability
	if usual == 0 || s.From == s.To || slices.Contains(s.Also, s.To) {
		return
	}
	stored := step{from: s.From, to: s.To, kind: s.Kind, probability: usual, fact: s.Fact, alsoAt: int32(len(g.also))}
	first := int32(len(g.fixes))
	if s.Probability > 0 && s.Kind != Silent {
		stored.probability = min(s.Probability, 1)
	}
	if s.Note != "" {
		var ok bool
		if stored.note, ok = b.noteIDs[s.Note]; !ok {
			stored.note = int32(len(g.notes))
			g.notes, b.noteIDs[s.Note] = append(g.notes, s.Note), stored.note
		}
	}
	for _, need := range s.Also {
		if need != s.From && !slices.Contains(g.also[stored.alsoAt:], need) {
			g.also = append(g.also, need)
		}
	}
	for _, f := range s.Fixes {
		if !slices.Contains(g.fixes[first:], f) {
			g.fixes = append(g.fixes, f)
		}
	}
	g.steps, g.first = append(g.steps, stored), append(g.first, first)
}

// Graph finishes the graph. The builder must not be used again.
func (b *Builder) Graph() *Graph {
	g := b.g
	g.steps, g.first = append(g.steps, step{alsoAt: int32(len(g.also))}), append(g.first, int32(len(g.fixes)))
	b.g = nil
	return g
}
