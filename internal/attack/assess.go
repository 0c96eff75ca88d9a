package attack

import (
	"slices"
	"sync"
)

// Assessment is a scenario's risk with what a mean would hide.
type Assessment struct {
	Risk    float64
	Targets []TargetExposure
	Entries []EntryExposure
}

// TargetExposure is how open one target is.
type TargetExposure struct {
	Worst   float64 // the likelihood of its likeliest path
	Entry   int     // where that path starts, or -1
	Exposed int     // entries with any path to it
	Share   float64 // their weight
}

// EntryExposure is how far one entry leads.
type EntryExposure struct {
	Risk    float64 // if every intrusion started there
	Worst   float64 // the likelihood of its likeliest path
	Targets int     // that it has any path to
}

// Assess returns the exposure of the scenario's targets and entries.
func (s *Scenario) Assess() Assessment { return s.Sequence(nil)[0] }

// Sequence returns the assessment before some distinct fixes and after each in turn.
func (s *Scenario) Sequence(fixes []FixID) []Assessment {
	r, overlays := s.Keeping(fixes), make([]*Overlay, len(fixes)+1)
	for i, f := range fixes {
		overlays[i+1] = r.making(overlays[i], f)
	}
	return r.assess(overlays)
}

// Keeping returns the scenario reduced as far as it goes while these fixes can be told apart.
func (s *Scenario) Keeping(fixes []FixID) *Reduction {
	if len(fixes) == 0 {
		return s.Core()
	}
	kept := newBitset(len(s.Fixes))
	for _, f := range fixes {
		kept.set(int32(f))
	}
	return s.Reduce(nil, func(f FixID) bool { return kept.has(int32(f)) })
}

// After returns the assessment after some of the original's fixes, which it must have kept.
func (r *Reduction) After(fixes []FixID) Assessment {
	var o *Overlay
	for _, f := range fixes {
		o = r.making(o, f)
	}
	return r.assess([]*Overlay{o})[0]
}

func (r *Reduction) making(o *Overlay, original FixID) *Overlay {
	if own := slices.Index(r.Original, original); own >= 0 {
		return r.With(o, FixID(own))
	}
	return o
}

func (r *Reduction) assess(overlays []*Overlay) []Assessment {
	tallies, views, pivot := make([]tally, len(overlays)), r.views(), r.pivot()
	r.each(len(overlays), func(i int) {
		r.look(views, overlays[i], pivot, func(_ int, seen sight) { tallies[i].add(r, seen) })
	})
	after := make([]Assessment, len(tallies))
	for i := range tallies {
		after[i] = tallies[i].assessment(r)
	}
	return after
}

// pivot returns the target with the most steps to other targets, such as the root of a forest, or NoState. Most ways to
// those others pass through it, and need not be searched again for each.
func (s *Scenario) pivot() State {
	isGoal, leading := newBitset(s.States()), map[State]int{}
	for _, t := range s.Targets {
		isGoal.set(int32(t.State))
	}
	best := NoState
	for _, t := range s.Targets {
		for _, a := range s.incoming().of(t.State) {
			if isGoal.has(int32(a.other)) {
				if leading[a.other]++; leading[a.other] > leading[best] {
					best = a.other
				}
			}
		}
	}
	return best
}

// tally adds up sights. Its sums are in fixed point, so that the order in which searches end does not show.
type tally struct {
	sync.Mutex
	entries []entryTally
	targets []TargetExposure
	shares  []int64
}

type entryTally struct {
	risk    int64
	worst   float64
	targets int
}

const unit = 1 << 60

func (t *tally) start(r *Reduction) {
	if t.shares == nil {
		t.entries, t.shares = make([]entryTally, len(r.Entries)), make([]int64, len(r.Targets))
		t.targets = slices.Repeat([]TargetExposure{{Entry: -1}}, len(r.Targets))
	}
}

func (t *tally) add(r *Reduction, seen sight) {
	t.Lock()
	defer t.Unlock()
	t.start(r)
	r.pairs(seen, func(entry, target int, _ State, likelihood float64) {
		e, x := &t.entries[entry], &t.targets[target]
		e.worst, e.targets = max(e.worst, likelihood), e.targets+1
		e.risk += max(1, int64(r.Targets[target].Value*likelihood*unit))
		t.shares[target] += int64(r.Entries[entry].Weight * unit)
		x.Exposed += r.Entries[entry].count
		if likelihood > x.Worst || likelihood == x.Worst && entry < x.Entry {
			x.Worst, x.Entry = likelihood, entry
		}
	})
}

// assessment speaks of the entries of the scenario that was reduced.
func (t *tally) assessment(r *Reduction) Assessment {
	t.start(r)
	a := Assessment{Targets: t.targets, Entries: make([]EntryExposure, len(r.EntryOf))}
	for i, e := range t.entries {
		a.Risk += r.Entries[i].Weight * 100 * float64(e.risk) / unit
	}
	first := make([]int, len(t.entries))
	for i, e := range slices.Backward(r.EntryOf) {
		if e >= 0 {
			a.Entries[i], first[e] = EntryExposure{100 * float64(t.entries[e].risk) / unit, t.entries[e].worst, t.entries[e].targets}, i
		}
	}
	for i := range a.Targets {
		if x := &a.Targets[i]; x.Entry >= 0 {
			x.Entry, x.Share = first[x.Entry], float64(t.shares[i])/unit
		}
	}
	return a
}
