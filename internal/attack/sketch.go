package attack

import (
	"math"
	"slices"
	"sync"
)

// A large graph can be searched some tens of times while a person waits, but choosing fixes takes hundreds of searches.
// So the outcomes of a large graph remember their trees, and a sketch is made of the ways that a sample of the entries
// takes in any of them. A plan is chosen on the sketch and tried on the graph, which adds the ways around it.
const (
	large      = 100_000 // steps
	sampleSize = 300     // entries for each search
)

// sketchable reports whether the scenario is searched whole and sketched, rather than reduced. Where steps need several
// states or entries are few, searches go forwards and the number of distinct entries decides, so reducing pays.
func (s *Scenario) sketchable() bool {
	return s.Steps() >= large && !s.Joint() && len(s.Entries) >= max(len(s.Targets), sampleSize)
}

// memory is what the searches of an outcome and its successors have seen.
type memory struct {
	sync.Mutex
	ways   [][]StepID // of each search, the step to take from each state
	chance []float64  // of each entry to be in the sample: it follows the entry's largest share of any search's risk
}

func (m *memory) add(s *Scenario, seen sight, risk float64) {
	way := slices.Repeat([]StepID{noStep}, s.States())
	for _, state := range seen.tree.order {
		way[state] = seen.tree.via[state]
	}
	m.Lock()
	defer m.Unlock()
	m.ways = append(m.ways, way)
	s.pairs(seen, func(entry, target int, _ State, likelihood float64) {
		if share := 100 * s.Entries[entry].Weight * s.Targets[target].Value * likelihood / risk; share > 0 {
			m.chance[entry] = max(m.chance[entry], min(1, sampleSize*share))
		}
	})
}

// Sketch returns a small scenario that has about the same risk under every plan evaluated so far, given that the
// graph is large. Each sampled entry weighs for those left out (Horvitz and Thompson, 1952).
func (o *Outcome) Sketch() *Reduction {
	s := o.whole
	sample, inside := &Scenario{Graph: s.Graph, Targets: s.Targets}, newBitset(s.States())
	for _, t := range s.Targets {
		inside.set(int32(t.State))
	}
	for i, e := range s.Entries {
		if draw := float64(mix(0, uint64(e.State))) / math.MaxUint64; draw < o.memory.chance[i] {
			e.Weight /= o.memory.chance[i]
			sample.Entries = append(sample.Entries, e)
		}
	}
	passed := newBitset(s.States())
	for _, way := range o.memory.ways {
		clear(passed)
		for _, e := range sample.Entries {
			for at := e.State; way[at] != noStep && !passed.has(int32(at)); at = s.steps[way[at]].to {
				passed.set(int32(at))
				inside.set(int32(at))
			}
		}
	}
	outside := s.copyOverlay(o.overlay)
	for id := range StepID(s.Steps()) {
		if !inside.has(int32(s.steps[id].from)) || !inside.has(int32(s.steps[id].to)) {
			outside.remove(id)
		}
	}
	return sample.classify(outside, func(FixID) bool { return true }).build()
}
