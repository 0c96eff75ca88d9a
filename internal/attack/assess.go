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

// Assess returns the exposure of the original scenario's targets and entries after some of the reduction's fixes.
func (r *Reduction) Assess(fixes ...FixID) Assessment {
	// Sums are kept in fixed point, so that the order in which the searches end does not show in the result.
	const unit = 1 << 60
	risks, shares := make([]uint64, len(r.Entries)), make([]uint64, len(r.Targets))
	entries := make([]EntryExposure, len(r.Entries))
	a := Assessment{Targets: slices.Repeat([]TargetExposure{{Entry: -1}}, len(r.Targets))}
	var mu sync.Mutex
	r.look(r.views(), r.With(nil, fixes...), func(_ int, seen sight) {
		mu.Lock()
		defer mu.Unlock()
		r.pairs(seen, func(entry, target int, _ State, likelihood float64) {
			e, t := &entries[entry], &a.Targets[target]
			e.Worst, e.Targets = max(e.Worst, likelihood), e.Targets+1
			risks[entry] += max(1, uint64(r.Targets[target].Value*likelihood*unit))
			shares[target] += uint64(r.Entries[entry].Weight * unit)
			t.Exposed += r.Entries[entry].count
			if likelihood > t.Worst || likelihood == t.Worst && entry < t.Entry {
				t.Worst, t.Entry = likelihood, entry
			}
		})
	})
	for i := range entries {
		entries[i].Risk = 100 * float64(risks[i]) / unit
		a.Risk += r.Entries[i].Weight * entries[i].Risk
	}
	first := make([]int, len(entries))
	a.Entries = make([]EntryExposure, len(r.EntryOf))
	for i, e := range slices.Backward(r.EntryOf) {
		if e >= 0 {
			a.Entries[i], first[e] = entries[e], i
		}
	}
	for i := range a.Targets {
		if t := &a.Targets[i]; t.Entry >= 0 {
			t.Entry, t.Share = first[t.Entry], float64(shares[i])/unit
		}
	}
	return a
}

// Sequence returns the assessment before the fixes and after each in turn.
func (s *Scenario) Sequence(fixes []FixID) []Assessment {
	r := s.Core()
	if len(fixes) > 0 {
		kept := newBitset(len(s.Fixes))
		for _, f := range fixes {
			kept.set(int32(f))
		}
		r = s.Reduce(nil, func(f FixID) bool { return kept.has(int32(f)) })
	}
	var made []FixID
	after := []Assessment{r.Assess()}
	for _, f := range fixes {
		if here := slices.Index(r.Original, f); here >= 0 && !slices.Contains(made, FixID(here)) {
			made = append(made, FixID(here))
			after = append(after, r.Assess(made...))
		} else {
			after = append(after, after[len(after)-1])
		}
	}
	return after
}
