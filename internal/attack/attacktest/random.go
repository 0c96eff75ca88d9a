// Package attacktest makes seeded random attack graphs, and answers questions on them by brute force, for tests.
package attacktest

import (
	"math/rand/v2"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Shape sizes a random scenario.
type Shape struct {
	Nodes, Steps, Fixes, Entries, Targets int
	Joint                                 float64 // the share of steps that need two states
}

// Random returns a scenario with cycles, parallel steps, certain steps, and fixes that remove or weaken several steps.
func Random(seed uint64, shape Shape) *attack.Scenario {
	r := rand.New(rand.NewPCG(seed, 1))
	table := attack.NewTable()
	b := attack.NewBuilder(table, shape.Nodes)
	for i := range shape.Fixes {
		b.NewFix(attack.Fix{Who: twin.NodeID(i % shape.Nodes), Leaves: []float32{0, 0, 0, 0, 0.5}[r.IntN(5)]})
	}
	state := func() attack.State { return attack.State(r.IntN(shape.Nodes)) }
	for range shape.Steps {
		s := attack.Step{From: state(), To: state(), Kind: table.Kind("GenericAll"), Probability: []float64{1, 0.9, 0.9, 0.6, 0.3}[r.IntN(5)]}
		if r.Float64() < shape.Joint {
			s.Also = []attack.State{state()}
		}
		for n := []int{0, 1, 1, 1, 1, 2}[r.IntN(6)]; n > 0 && shape.Fixes > 0; n-- {
			s.Fixes = append(s.Fixes, attack.FixID(r.IntN(shape.Fixes)))
		}
		b.Add(s)
	}
	var entries []attack.Entry
	var targets []attack.Target
	for i := range shape.Entries {
		entries = append(entries, attack.Entry{Node: twin.NodeID(i), Class: []string{"a", "a", "b"}[r.IntN(3)]})
	}
	for i := range shape.Targets {
		targets = append(targets, attack.Target{Node: twin.NodeID(shape.Nodes - 1 - i), Value: float64(1 + r.IntN(3))})
	}
	return attack.NewScenario(b.Graph(), entries, targets, nil)
}

// Likelihoods applies the definition of likelihood until nothing changes.
func Likelihoods(g *attack.Graph, start attack.State, fixes []attack.FixID) []float64 {
	l := make([]float64, g.States())
	l[start] = 1
	for changed := true; changed; {
		changed = false
		for id := range attack.StepID(g.Steps()) {
			s := g.Step(id)
			p := s.Probability * l[s.From]
			for _, need := range s.Also {
				p *= l[need]
			}
			for _, f := range s.Fixes {
				if slices.Contains(fixes, f) {
					p *= g.Fixes[f].Left()
				}
			}
			if p > l[s.To] {
				l[s.To], changed = p, true
			}
		}
	}
	return l
}

// Risk applies the definition of risk.
func Risk(s *attack.Scenario, fixes []attack.FixID) float64 {
	risk := 0.0
	for _, e := range s.Entries {
		l := Likelihoods(s.Graph, e.State, fixes)
		for _, t := range s.Targets {
			risk += 100 * e.Weight * t.Value * l[t.State]
		}
	}
	return risk
}
