package attack

import (
	"cmp"
	"math"
	"slices"

	"glacis/internal/twin"
)

// Reduction is a smaller scenario with the same risk as its original, also after any set of the fixes that it kept.
// It leaves out what lies on no path, and merges states that lead to the same states by the same steps: a hundred
// thousand accounts become a few thousand kinds of account. Its states belong to no node.
type Reduction struct {
	*Scenario
	EntryOf  []int32 // for each of the original's entries, its entry here, or -1 if it reaches no target
	Original []FixID // for each fix here, the original's

	base *Overlay // what the original's overlay still has to do, if the graph is the original's own
}

// relevance is the part of a graph that lies between entries and targets.
type relevance struct {
	live   *tree
	useful []State // live and leading to a target, nearest first
	steps  []StepID
	pinned bitset // targets and side needs, which are never merged
}

func (s *Scenario) relevance() *relevance {
	s.relevantOnce.Do(func() { s.relevant = s.findRelevance(nil) })
	return s.relevant
}

func (s *Scenario) findRelevance(o *Overlay) *relevance {
	r := &relevance{pinned: newBitset(s.States())}
	var in *adjacency
	both(func() { r.live = s.forward(s.starts(), o, aim{}) }, func() { in = s.incoming() })
	seen, steps := newBitset(s.States()), newBitset(s.Steps())
	visit := func(state State) {
		if !seen.has(int32(state)) {
			seen.set(int32(state))
			r.useful = append(r.useful, state)
		}
	}
	for _, t := range s.Targets {
		r.pinned.set(int32(t.State))
		visit(t.State)
	}
	for i := 0; i < len(r.useful); i++ {
		for _, a := range in.of(r.useful[i]) {
			if !r.live.reached(a.other) || o.extra(a.id()) == never {
				continue
			}
			if a.step < 0 {
				if r.live.sum(s.alsoOf(a.id())) == never {
					continue
				}
				for _, need := range s.alsoOf(a.id()) {
					r.pinned.set(int32(need))
					visit(need)
				}
			}
			steps.set(int32(a.id()))
			visit(a.other)
		}
	}
	r.steps = make([]StepID, 0, s.Steps())
	for id := range StepID(s.Steps()) {
		if steps.has(int32(id)) {
			r.steps = append(r.steps, id)
		}
	}
	return r
}

// Reduce returns the scenario as it is under the overlay, reduced as far as the fixes to keep allow. One that can be
// sketched is returned whole, with all its fixes: to copy it would cost more than it saves.
func (s *Scenario) Reduce(o *Overlay, keep func(FixID) bool) *Reduction {
	if !s.sketchable() {
		return s.classify(o, keep).build()
	}
	return &Reduction{Scenario: s, EntryOf: count[int32](len(s.Entries)), Original: count[FixID](len(s.Fixes)), base: o}
}

func count[T ~int32](n int) []T {
	numbers := make([]T, n)
	for i := range numbers {
		numbers[i] = T(i)
	}
	return numbers
}

func noFix(FixID) bool { return false }

// alike returns which states are alike when no fix has to be told apart.
func (s *Scenario) alike() *reducer {
	s.alikeOnce.Do(func() { s.classes = s.classify(nil, noFix) })
	return s.classes
}

func (s *Scenario) classify(o *Overlay, keep func(FixID) bool) *reducer {
	r := &reducer{s: s, o: o, kept: newBitset(len(s.Fixes))}
	if o == nil {
		r.relevance = s.relevance()
	} else {
		r.relevance = s.findRelevance(o)
	}
	for f := range FixID(len(s.Fixes)) {
		if keep(f) {
			r.kept.set(int32(f))
		}
	}
	r.label()
	r.merge()
	return r
}

type reducer struct {
	*relevance
	s     *Scenario
	o     *Overlay
	kept  bitset
	class []State
	at    []int32
	moves []move // by the state that they leave

	moveCount int // of the states that stand for others
}

// move is a step with a hash of all that matters about it but its two ends.
type move struct {
	label uint64
	to    State
	step  StepID
}

// mix is the finaliser of SplitMix64. Steps and states are compared by 64-bit hashes of this quality, so that among
// a million states the chance of one wrong merge is about 3 in 100 million.
func mix(h, v uint64) uint64 {
	h = (h ^ v) + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func (r *reducer) probability(id StepID) float64 {
	if extra := r.o.extra(id); extra > 0 {
		return r.s.steps[id].probability * extra.likelihood()
	}
	return r.s.steps[id].probability
}

func (r *reducer) label() {
	g := r.s.Graph
	r.at, r.moves = index(g.States(), func(yield func(int32, move)) {
		for _, id := range r.steps {
			yield(int32(g.steps[id].from), move{r.labelOf(id), g.steps[id].to, id})
		}
	})
}

func (r *reducer) labelOf(id StepID) uint64 {
	h := mix(0, math.Float64bits(r.probability(id)))
	for _, need := range r.s.alsoOf(id) {
		h = mix(h, uint64(need)<<1)
	}
	for _, f := range r.s.fixesOf(id) {
		if r.kept.has(int32(f)) {
			h = mix(h, uint64(f)<<1|1)
		}
	}
	return h
}

func (r *reducer) find(s State) State {
	for r.class[s] != s {
		s = r.class[s]
	}
	return s
}

// merge joins states with the same moves. Each join is exact by itself, and may make more states alike.
func (r *reducer) merge() {
	r.class = slices.Repeat([]State{NoState}, r.s.States())
	for _, s := range r.useful {
		r.class[s] = s
	}
	const rounds = 4
	apart := slices.DeleteFunc(slices.Clone(r.useful), func(s State) bool { return r.pinned.has(int32(s)) })
	var hashes []uint64
	for range rounds {
		before, first := len(apart), make(map[uint64]State, len(apart)/4)
		apart = slices.DeleteFunc(apart, func(s State) bool {
			hashes = hashes[:0]
			for _, m := range r.moves[r.at[s]:r.at[s+1]] {
				hashes = append(hashes, mix(m.label, uint64(r.find(m.to))))
			}
			slices.Sort(hashes)
			var signature uint64
			for _, h := range slices.Compact(hashes) {
				signature = mix(signature, h)
			}
			alike, found := first[signature]
			if found {
				r.class[s] = alike
			} else {
				first[signature] = s
			}
			return found
		})
		if len(apart) > before*9/10 {
			break
		}
	}
	for _, s := range r.useful {
		if r.class[s] = r.find(s); r.class[s] == s {
			r.moveCount += int(r.at[s+1] - r.at[s])
		}
	}
}

func (r *reducer) build() *Reduction {
	s, b := r.s, NewBuilder(&Table{Kinds: []Kind{{Probability: 1}, {Probability: 1}}, Remedies: r.s.Table.Remedies}, 0)
	reduced := &Reduction{Scenario: &Scenario{}}
	state := make([]State, s.States())
	for _, old := range r.useful {
		if r.class[old] == old {
			state[old] = b.State(twin.None)
		}
	}
	b.Grow(r.moveCount+1, 0)
	fixIDs := slices.Repeat([]FixID{-1}, len(s.Fixes))
	next := Step{Kind: Silent + 1}
	for _, old := range r.useful {
		if r.class[old] != old {
			continue
		}
		moves := r.moves[r.at[old]:r.at[old+1]]
		for i := range moves {
			moves[i].to = state[r.class[moves[i].to]]
			moves[i].label = mix(moves[i].label, uint64(moves[i].to))
		}
		slices.SortFunc(moves, func(a, b move) int { return cmp.Compare(a.label, b.label) })
		for _, m := range slices.CompactFunc(moves, func(a, b move) bool { return a.label == b.label }) {
			next.From, next.To, next.Probability, next.Also, next.Fixes = state[old], m.to, r.probability(m.step), next.Also[:0], next.Fixes[:0]
			for _, need := range s.alsoOf(m.step) {
				next.Also = append(next.Also, state[need])
			}
			for _, f := range s.fixesOf(m.step) {
				if !r.kept.has(int32(f)) {
					continue
				}
				if fixIDs[f] < 0 {
					fixIDs[f], reduced.Original = b.NewFix(s.Fixes[f]), append(reduced.Original, f)
				}
				next.Fixes = append(next.Fixes, fixIDs[f])
			}
			b.Add(next)
		}
	}
	reduced.Graph = b.Graph()
	for _, t := range s.Targets {
		t.State = state[t.State]
		reduced.Targets = append(reduced.Targets, t)
	}
	type kind struct {
		state State
		class string
	}
	entryOf := map[kind]int32{}
	reduced.EntryOf = slices.Repeat([]int32{-1}, len(s.Entries))
	for i, e := range s.Entries {
		if r.class[e.State] == NoState {
			continue
		}
		e.State = state[r.class[e.State]]
		j, ok := entryOf[kind{e.State, e.Class}]
		if ok {
			reduced.Entries[j].Weight += e.Weight
			reduced.Entries[j].count += e.count
		} else {
			j = int32(len(reduced.Entries))
			entryOf[kind{e.State, e.Class}], reduced.Entries = j, append(reduced.Entries, e)
		}
		reduced.EntryOf[i] = j
	}
	return reduced
}
