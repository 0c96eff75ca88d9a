package attack

import (
	"cmp"
	"slices"
	"sync"

	"glacis/internal/twin"
)

// Entry is where an intrusion may start.
type Entry struct {
	Node  twin.NodeID
	Class string
	// Weight is the entry's share of all intrusions. NewScenario takes it as a weight within the class, 0 meaning 1.
	Weight float64
	// State is where the search starts. NewScenario takes the node's start if it is zero.
	State State

	count   int  // of the entries that it stands for
	bounded bool // see Scenario.Bounded
}

// Target is what must not be lost.
type Target struct {
	Node  twin.NodeID
	Group string // the directory, or a plant
	// Value is the target's share of all value. NewScenario takes it as a weight within the group, 0 meaning 1.
	Value float64
	// State is what counts as losing it. NewScenario takes holding the node if it is zero.
	State State
	// Unassessed says why there is too little data to judge the target. If nothing reaches such a target, it is left
	// out of the risk rather than counted as safe.
	Unassessed string

	others []State // that count as the same loss, in a quick scenario
}

// Usual classes of entry and group of targets.
const (
	Accounts     = "accounts"
	Internet     = "internet"
	RemoteAccess = "remote access"
	Directory    = "directory"
)

// Scenario is a graph with its entries and targets. Their weights and values are frozen, so no fix raises its risk.
type Scenario struct {
	*Graph
	Entries []Entry
	Targets []Target

	relevantOnce sync.Once
	relevant     *relevance
	alikeOnce    sync.Once
	classes      *reducer
	coreOnce     sync.Once
	core         *Reduction
	guideOnce    sync.Once
	guide        *tree // to all the targets
}

// exactWork is the most steps, summed over one search from each distinct entry of a class, that an exact answer may
// take where steps need several states: about a second.
const exactWork = 100_000_000

// NewScenario gives each class of entries, and each group of targets, an equal share unless shares names another
// weight for it. Nodes that stand twice are taken once.
func NewScenario(g *Graph, entries []Entry, targets []Target, shares map[string]float64) *Scenario {
	s := &Scenario{Graph: g}
	seen := newBitset(g.States())
	for _, e := range entries {
		if e.State = cmp.Or(e.State, g.Start(e.Node)); !seen.has(int32(e.State)) {
			seen.set(int32(e.State))
			e.count = 1
			s.Entries = append(s.Entries, e)
		}
	}
	clear(seen)
	for _, t := range targets {
		if t.State = cmp.Or(t.State, Holds(t.Node)); !seen.has(int32(t.State)) {
			seen.set(int32(t.State))
			s.Targets = append(s.Targets, t)
		}
	}
	share(s.Entries, shares, func(e *Entry) (string, *float64) { return e.Class, &e.Weight })
	share(s.Targets, shares, func(t *Target) (string, *float64) {
		if t.Unassessed != "" && !s.relevance().live.reached(t.State) {
			t.Value = 0
			return "", nil
		}
		return t.Group, &t.Value
	})
	if g.Joint() {
		s.boundLargeClasses()
	}
	return s
}

// share scales weights so that they add up to 1, set by set.
func share[T any](items []T, shares map[string]float64, of func(*T) (set string, weight *float64)) {
	sums, all := map[string]float64{}, 0.0
	for i := range items {
		if set, w := of(&items[i]); w != nil {
			if *w = cmp.Or(*w, 1); sums[set] == 0 {
				all += cmp.Or(shares[set], 1)
			}
			sums[set] += *w
		}
	}
	for i := range items {
		if set, w := of(&items[i]); w != nil {
			*w *= cmp.Or(shares[set], 1) / all / sums[set]
		}
	}
}

// boundLargeClasses decides once which classes are too large to search from entry by entry.
func (s *Scenario) boundLargeClasses() {
	if len(s.Entries)*s.Steps() <= exactWork/100 || len(s.Entries) == 1 {
		return
	}
	core := s.Core()
	distinct := map[string]int{}
	for _, e := range core.Entries {
		distinct[e.Class]++
	}
	for _, entries := range [][]Entry{s.Entries, core.Entries} {
		for i := range entries {
			n := distinct[entries[i].Class]
			entries[i].bounded = n > fewEntries && n*core.Steps() > exactWork
		}
	}
}

// fewEntries is the size of class that is always searched exactly.
const fewEntries = 8

// Bounded reports whether some likelihoods are upper bounds. That happens where steps need several states and a class
// has too many distinct entries to search from each: a step's side needs then count as being as likely as they are
// for the best-placed entry of the class.
func (s *Scenario) Bounded() bool {
	return slices.ContainsFunc(s.Entries, func(e Entry) bool { return e.bounded })
}

// Part returns the scenario of some of the entries and targets.
func (s *Scenario) Part(entry func(Entry) bool, target func(Target) bool) *Scenario {
	return &Scenario{Graph: s.Graph,
		Entries: slices.DeleteFunc(slices.Clone(s.Entries), func(e Entry) bool { return !entry(e) }),
		Targets: slices.DeleteFunc(slices.Clone(s.Targets), func(t Target) bool { return !target(t) })}
}

// On returns the scenario on a graph that extends its own.
func (s *Scenario) On(g *Graph) *Scenario {
	if g == s.Graph {
		return s
	}
	return &Scenario{Graph: g, Entries: s.Entries, Targets: s.Targets}
}

// Core returns the scenario reduced as far as it goes when no fix has to be told apart.
func (s *Scenario) Core() *Reduction {
	s.coreOnce.Do(func() {
		if !s.sketchable() {
			s.core = s.alike().build()
		} else {
			s.core = s.Reduce(nil, noFix)
		}
	})
	return s.core
}

func (s *Scenario) starts() []State {
	states := make([]State, len(s.Entries))
	for i, e := range s.Entries {
		states[i] = e.State
	}
	return states
}

func (s *Scenario) goals() []State {
	states := make([]State, len(s.Targets))
	for i, t := range s.Targets {
		states[i] = t.State
	}
	return states
}

// Defaults is what a derivation reports beside its steps.
type Defaults struct {
	Entries []Entry
	Targets []Target
	// Gaps say, each in a sentence, what was not collected or not understood, so that paths may be missing.
	Gaps []string
}
