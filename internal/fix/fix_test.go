package fix

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/twin"
)

func unit(attack.FixID) float64 { return 1 }

func optimum(s *attack.Scenario, made []attack.FixID, next attack.FixID, budget float64, cost Costs) float64 {
	best := attacktest.Risk(s, made)
	for f := next; int(f) < len(s.Fixes); f++ {
		if cost(f) <= budget {
			best = min(best, optimum(s, append(made, f), f+1, budget-cost(f), cost))
		}
	}
	return best
}

func TestChooseFindsTheOptimumOfSmallGraphs(t *testing.T) {
	uneven := func(f attack.FixID) float64 { return []float64{1, 1, 0.5, 2, math.Inf(1)}[f%5] }
	for seed := range uint64(240) {
		s := attacktest.Random(seed, attacktest.Shape{Nodes: 14, Steps: 36, Fixes: 15, Entries: 5, Targets: 2, Joint: float64(seed%2) * 0.2})
		budget, cost := float64(1+seed%3), []Costs{unit, uneven}[seed/2%2]
		plan, spent := Choose(s, budget, cost), 0.0
		got := attacktest.Risk(s, plan)
		for i, f := range plan {
			if spent += cost(f); attacktest.Risk(s, slices.Delete(slices.Clone(plan), i, i+1)) <= got {
				t.Errorf("seed %d: fix %d of %v is idle", seed, f, plan)
			}
		}
		if want := optimum(s, nil, 0, budget, cost); got > want+1e-6 || spent > budget {
			t.Errorf("seed %d: %v costs %v of %v and leaves %v, but %v is possible", seed, plan, spent, budget, got, want)
		}
	}
}

func TestChooseBeatsTheBusiestStepsOfLargeGraphs(t *testing.T) {
	for seed, steps := range []int{900, 900, 900, 24_000, 120_000} {
		s := attacktest.Random(uint64(seed), attacktest.Shape{Nodes: steps / 3, Steps: steps, Fixes: steps, Entries: steps / 9, Targets: 3})
		whole := s.Reduce(nil, func(attack.FixID) bool { return true })
		var order []attack.FixID
		for _, l := range slices.SortedFunc(slices.Values(whole.Evaluate(math.MaxInt).Loads()), func(a, b attack.Load) int { return cmp.Compare(b.Risk, a.Risk) }) {
			order = append(order, whole.Original[l.Fix])
		}
		after := func(fixes []attack.FixID) float64 { return s.Sequence(fixes)[len(fixes)].Risk }
		if got, busiest := after(Choose(s, 5, unit)), after(order[:5]); got > busiest+1e-6 || got >= after(nil) {
			t.Errorf("seed %d: risk %v falls to %v, but to %v by the busiest steps", seed, after(nil), got, busiest)
		}
	}
}

// Many accounts reach the target through parallel rights, beside others that each have a way of their own.
func parallelRights(rights, accounts int, flags attack.FixFlag) *attack.Scenario {
	table := attack.NewTable()
	const target, group, loners = 0, 1, 30
	b := attack.NewBuilder(table, 2+loners+accounts)
	right := func(from attack.State, flags attack.FixFlag) {
		f := b.NewFix(attack.Fix{Flags: flags})
		b.Add(attack.Step{From: from, To: target, Kind: table.Kind("GenericAll"), Fixes: []attack.FixID{f}})
	}
	for range rights {
		right(group, flags)
	}
	var entries []attack.Entry
	for i := range loners + accounts {
		if entries = append(entries, attack.Entry{Node: twin.NodeID(2 + i)}); i < loners {
			right(attack.State(2+i), 0)
		} else {
			b.Add(attack.Step{From: attack.State(2 + i), To: group, Kind: table.Kind("MemberOf"), Fixes: []attack.FixID{b.NewFix(attack.Fix{})}})
		}
	}
	return attack.NewScenario(b.Graph(), entries, []attack.Target{{Node: target}}, nil)
}

func TestParallelRightsAreChosenTogether(t *testing.T) {
	for _, accounts := range []int{20, 30_000, 110_000} {
		for rights := 2; rights <= 6; rights += 4 {
			plan := Choose(parallelRights(rights, accounts, 0), float64(rights+1), unit)
			if len(plan) != rights+1 || slices.Max(plan[:rights]) != attack.FixID(rights-1) {
				t.Errorf("%d accounts, %d rights: got %v", accounts, rights, plan)
			}
		}
	}
}

func TestWhatAServiceNeedsComesLast(t *testing.T) {
	s := parallelRights(1, 0, attack.Needed)
	s = attack.NewScenario(s.Graph, append(s.Entries, attack.Entry{Node: 1, Weight: 9}), s.Targets, nil)
	if plan := Choose(s, 3, unit); len(plan) != 3 || slices.Contains(plan, 0) {
		t.Errorf("with budget 3: %v", plan)
	}
	if plan := Choose(s, 40, unit); len(plan) != 31 || plan[30] != 0 {
		t.Errorf("with budget to spare: %v", plan)
	}
}
