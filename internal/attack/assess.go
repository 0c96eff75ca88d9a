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
	var r *Reduction
	if len(fixes) == 0 {
		r = s.Core()
	} else {
		kept := newBitset(len(s.Fixes))
		for _, f := range fixes {
			kept.set(int32(f))
		}
		r = s.Reduce(nil, func(f FixID) bool { return kept.has(int32(f)) })
	}
	overlays, changed := make([]*Overlay, len(fixes)+1), make([][]StepID, len(fixes))
	for i, f := range fixes {
		overlays[i+1] = overlays[i]
		if here := FixID(slices.Index(r.Original, f)); here >= 0 {
			overlays[i+1], changed[i] = r.With(overlays[i], here), r.StepsOf(here)
		}
	}
	tallies := make([]tally, len(overlays))
	if views := r.views(); len(views) == 0 || views[0].pool != nil && !r.Joint() {
		// Each search is made once, with all the fixes, and mended as they are taken back.
		r.look(views, overlays[len(fixes)], func(_ int, seen sight) {
			tallies[len(fixes)].add(r, seen)
			for i := len(fixes) - 1; i >= 0; i-- {
				r.restore(seen.tree, overlays[i], changed[i])
				tallies[i].add(r, seen)
			}
		})
	} else {
		for i, o := range overlays {
			r.look(views, o, func(_ int, seen sight) { tallies[i].add(r, seen) })
		}
	}
	after := make([]Assessment, len(tallies))
	for i := range tallies {
		after[i] = tallies[i].assessment(r)
	}
	return after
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
