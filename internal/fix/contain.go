package fix

import (
	"slices"

	"glacis/internal/attack"
)

// Contain returns the fixes that best keep one intruder from the targets, in the order in which to make them.
//
// It solves for the paths that it knows, looks for a path that gets round that plan, and solves again. A plan that
// nothing new gets round is as good as Choose finds. If the work runs out first, it returns the best that it has tried.
func Contain(f *attack.Foothold, budget float64, cost Costs) (best []attack.FixID) {
	const mostRounds, mostWork, noticeable = 40, 600_000, 1e-6
	least, learned := f.Risk()
	for round := 0; learned && round < mostRounds && f.Work < mostWork; round++ {
		known := f.Known()
		plan := Choose(known.Scenario, budget, func(id attack.FixID) float64 { return cost(known.Original[id]) })
		for i, id := range plan {
			plan[i] = known.Original[id]
		}
		var risk float64
		if risk, learned = f.Risk(plan...); risk < least-noticeable {
			least, best = risk, plan
		}
	}
	for i := len(best) - 1; i >= 0 && learned; i-- { // some may cut only what the intruder can do without
		without := slices.Delete(slices.Clone(best), i, i+1)
		if risk, _ := f.Risk(without...); risk < least+noticeable {
			best = without
		}
	}
	return best
}
