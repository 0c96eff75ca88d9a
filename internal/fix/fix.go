// Package fix chooses the set of fixes that lowers risk most within a budget.
//
// This is network interdiction, which is NP-hard, and not submodular either: of two parallel rights, neither is worth
// anything alone. So the search has three stages, each of which can only improve on the last. A greedy stage follows
// the risk that a fix displaces, and takes whole cuts as one move. The second goes back over its moves and tries
// others. Branch and bound then proves the plan best on a small graph, and on a large one improves it while a fixed
// amount of work lasts. Work is counted in steps searched, not in seconds, so the answer is the same on any machine.
package fix

import (
	"math"
	"slices"
	"sync"

	"glacis/internal/attack"
)

// Costs returns what a fix costs, which is more than zero: +Inf if it must not be proposed.
type Costs func(attack.FixID) float64

const (
	// Up to smallGraph steps, every fix is weighed. In a larger graph a fix that only sets one state apart from more
	// than crowd others is left out, unless that state is among the busiest.
	smallGraph = 20_000
	crowd      = 8
	busiest    = 256
	// rounds is how often the fixes to weigh are picked anew while budget is left.
	rounds = 3
)

// Choose returns the fixes, in the order in which to make them. A fix that a service needs is chosen only with budget
// that no other fix can use.
func Choose(s *attack.Scenario, budget float64, cost Costs) []attack.FixID {
	var plan []attack.FixID
	var made *attack.Overlay
	for _, needed := range []attack.FixFlag{attack.Needed, 0} {
		for range rounds {
			offered := func(f attack.FixID) bool {
				return s.Fixes[f].Flags&needed == 0 && cost(f) <= budget+slack && !slices.Contains(plan, f)
			}
			more, left := chooseAmong(s, made, budget, cost, offered)
			for _, f := range more {
				budget -= cost(f)
			}
			plan, made = append(plan, more...), s.With(made, more...)
			if left == 0 || budget < slack {
				return plan
			}
			if len(more) == 0 || s.Steps() <= smallGraph {
				break
			}
		}
		if !slices.ContainsFunc(s.Fixes, func(f attack.Fix) bool { return f.Flags&attack.Needed != 0 }) {
			break
		}
	}
	return plan
}

// chooseAmong returns more fixes, and the risk that they leave.
func chooseAmong(s *attack.Scenario, made *attack.Overlay, budget float64, cost Costs, offered func(attack.FixID) bool) ([]attack.FixID, float64) {
	weighed := offered
	if s.Steps() > smallGraph {
		crowded := s.Crowded(made, crowd, busiest)
		weighed = func(f attack.FixID) bool { return !crowded[f] && offered(f) }
	}
	reduced := s.Reduce(made, weighed)
	return solveReduced(reduced, budget, mostWork, func(f attack.FixID) float64 {
		if !weighed(f) {
			return math.Inf(1)
		}
		return cost(f)
	})
}

// solveReduced speaks of fixes by their ids in the scenario that was reduced.
func solveReduced(r *attack.Reduction, budget float64, work int, cost Costs) ([]attack.FixID, float64) {
	costs := make([]float64, len(r.Original))
	for i, f := range r.Original {
		costs[i] = cost(f)
	}
	best := solve(r, costs, budget, work)
	chosen := best.fixes()
	for i, f := range chosen {
		chosen[i] = r.Original[f]
	}
	return chosen, best.Risk
}

// never is a share of the risk that no loads add up to.
const never = math.MaxFloat32

// The work that one solution may take: so many evaluations of the whole graph, within these limits.
const (
	evaluations = 400
	leastWork   = 3_000_000
	mostWork    = 40_000_000
)

func solve(r *attack.Reduction, costs []float64, budget float64, work int) plan {
	start := plan{Outcome: r.Evaluate(work / 100)}
	v := &solver{Reduction: r, costs: costs, budget: budget, start: start, tolerance: start.Risk * 1e-9}
	if start.Large() {
		return v.bySketches()
	}
	v.work = min(max(evaluations*start.Work, leastWork), work)
	var baselines []plan
	var wg sync.WaitGroup
	beside := *v
	wg.Go(func() { baselines = []plan{beside.busiest(never), beside.busiest(0)} })
	greedy := v.greedy(start, v.work/3)
	wg.Wait()
	best := greedy
	for _, baseline := range baselines {
		if v.better(baseline, best) {
			best = baseline
		}
	}
	if start.Work*evaluations > mostWork/10 { // too large for branching to get anywhere
		best = v.reconsider(best, 0)
	} else {
		best = v.reconsider(best, leastWork/2)
		v.branch(start, &best)
	}
	if lean := v.withoutIdle(best); lean.cost < best.cost {
		best = v.withoutIdle(v.greedy(lean, 0))
	}
	if slices.Equal(best.fixes(), greedy.fixes()) {
		return v.softened(best)
	}

	// Among the chosen fixes alone, the greedy stage finds the order in which they pay soonest.
	chosen := best.fixes()
	v.costs = slices.Repeat([]float64{math.Inf(1)}, len(costs))
	for _, f := range chosen {
		v.costs[f] = costs[f]
	}
	ordered := v.greedy(start, work/8)
	v.costs = costs
	return v.softened(v.with(ordered, slices.DeleteFunc(chosen, ordered.has)...))
}

// bySketches solves a large graph. Cutting the busiest steps one after another shows the main ways through it; then a
// plan is chosen on a sketch of all the ways seen, and tried on the graph, until the sketch holds no surprise.
func (v *solver) bySketches() plan {
	const sketches, work, foreseen = 4, leastWork, 0.03
	best := v.busiest(0.5)
	if static := v.busiest(never); v.better(static, best) {
		best = static
	}
	for i := range sketches {
		sketch := v.start.Sketch()
		fixes, hoped := solveReduced(sketch, v.budget, work, func(f attack.FixID) float64 { return v.costs[f] })
		tried := v.with(v.start, fixes...)
		gained, margin := best.Risk-tried.Risk, foreseen*(v.start.Risk-min(tried.Risk, best.Risk))
		if !v.better(best, tried) {
			best = tried
		}
		// Where ways are countless, each sketch hides new ones and none does better than the last.
		if tried.Risk <= hoped+margin || i > 0 && math.Abs(gained) < 4*margin {
			break
		}
	}
	return best
}
