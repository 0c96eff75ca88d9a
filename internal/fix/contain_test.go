package fix

import (
	"math"
	"slices"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/twin"
)

// Without side needs, an intruder at several nodes is as likely to reach a target as from the best of them.
func TestContainFindsTheOptimumAgainstAnIntruderAtSeveralNodes(t *testing.T) {
	for seed := range uint64(150) {
		s := attacktest.Random(seed, attacktest.Shape{Nodes: 14, Steps: 36, Fixes: 12, Entries: 3, Targets: 2})
		risk := func(fixes ...attack.FixID) (sum float64) {
			for _, target := range s.Targets {
				best := 0.0
				for _, e := range s.Entries {
					best = max(best, attacktest.Likelihoods(s.Graph, e.State, fixes)[target.State])
				}
				sum += 100 * target.Value * best
			}
			return sum
		}
		want := risk()
		for a := range attack.FixID(len(s.Fixes)) {
			for b := range a {
				want = min(want, risk(a, b))
			}
		}
		var held []twin.NodeID
		for _, e := range s.Entries {
			held = append(held, e.Node)
		}
		plan := Contain(s.Foothold(held), 2, unit)
		if said, _ := s.Foothold(held).Risk(plan...); len(plan) > 2 || risk(plan...) > want+1e-3 || math.Abs(said-risk(plan...)) > 1e-3 {
			t.Errorf("seed %d: %v leaves %v, said to be %v, and %v is possible", seed, plan, risk(plan...), said, want)
		}
	}
}

func TestNearestGivesEachEntrysTrueLikelihoodInOrder(t *testing.T) {
	for seed := range uint64(150) {
		s := attacktest.Random(seed, attacktest.Shape{Nodes: 14, Steps: 36, Fixes: 1, Entries: 6, Targets: 1, Joint: 0.3})
		var got, want []float64
		s.Nearest(s.Targets[0].State, func(_ twin.NodeID, likelihood float64) bool {
			got = append(got, likelihood)
			return true
		})
		for _, e := range s.Entries {
			if l := attacktest.Likelihoods(s.Graph, e.State, nil)[s.Targets[0].State]; l > 0 {
				want = append(want, l)
			}
		}
		slices.Sort(want)
		if slices.Reverse(want); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
			t.Errorf("seed %d: %v, want %v", seed, got, want)
		}
	}
}
