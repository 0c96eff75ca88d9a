package fix

import (
	"cmp"
	"math"
	"slices"

	"glacis/internal/attack"
)

// slack absorbs the rounding of sums of costs.
const slack = 1e-9

// plan is some fixes and the risk that they leave.
type plan struct {
	*attack.Outcome
	moves [][]attack.FixID // the fixes of one move pay together
	cost  float64
}

func (p plan) fixes() []attack.FixID   { return slices.Concat(p.moves...) }
func (p plan) has(f attack.FixID) bool { return slices.Contains(p.fixes(), f) }

type solver struct {
	*attack.Reduction
	costs     []float64
	budget    float64
	start     plan
	tolerance float64 // risks that differ by less are equal
	work      int     // what is left
}

// with returns a plan after one more move.
func (v *solver) with(p plan, move ...attack.FixID) plan {
	if len(move) == 0 {
		return p
	}
	p.Outcome, p.moves = p.With(move...), append(slices.Clip(p.moves), move)
	for _, f := range move {
		p.cost += v.costs[f]
	}
	v.work -= p.Work
	return p
}

func (v *solver) better(a, b plan) bool {
	return a.Risk < b.Risk-v.tolerance || a.Risk <= b.Risk+v.tolerance && a.cost < b.cost-slack
}

// candidate is a fix with its load, and that load for each unit of its cost.
type candidate struct {
	attack.Load
	rate float64
}

// mostCandidates bounds the time that ranking takes. No search gets that far down in a graph that has more.
const mostCandidates = 1000

// ranked returns the fixes that the plan can still afford and that carry any load, the highest rate first. Of equals
// the one nearest to a target comes first, since more ways are likely to meet there.
func (v *solver) ranked(p plan, loads []attack.Load) []candidate {
	var all []candidate
	order := func() {
		slices.SortFunc(all, func(a, b candidate) int {
			if c := cmp.Compare(float32(b.rate), float32(a.rate)); c != 0 {
				return c
			}
			return cmp.Or(cmp.Compare(v.Remoteness(a.Fix), v.Remoteness(b.Fix)), cmp.Compare(a.Fix, b.Fix))
		})
	}
	made, least := p.fixes(), 0.0
	for _, l := range loads {
		cost := v.costs[l.Fix]
		if l.Risk > v.tolerance && l.Risk/cost > least && p.cost+cost <= v.budget+slack && !slices.Contains(made, l.Fix) {
			if all = append(all, candidate{l, l.Risk / cost}); len(all) == 2*mostCandidates {
				order()
				all, least = all[:mostCandidates], all[mostCandidates].rate
			}
		}
	}
	order()
	return all
}

// greedy adds the move with the best gain for its cost until none gains. It spreads the work over the moves, but
// always tries a few candidates for each.
func (v *solver) greedy(p plan, work int) plan {
	const fewest, nearly = 2, 0.98
	for end := v.work - work; ; {
		loads := p.Loads()
		stop := v.work - (v.work-end)/int(min(max(v.budget-p.cost, 1), 8))
		best, bestRate := p, 0.0
		for i, c := range v.ranked(p, loads) {
			if c.rate <= bestRate+v.tolerance || i >= fewest && v.work < stop && (bestRate > 0 || v.work < end) {
				break
			}
			// Follow the risk that the fix displaces, cutting it wherever it goes, while the move could still be the best.
			for next, move, cut := p, []attack.FixID(nil), c.Fix; ; {
				next, move = v.with(next, cut), append(slices.Clip(move), cut)
				spent := next.cost - p.cost
				if gain := p.Risk - next.Risk; gain/spent > bestRate+v.tolerance {
					best, bestRate = plan{next.Outcome, append(slices.Clip(p.moves), move), next.cost}, gain/spent
				}
				displaced := next.Loads()
				for j, l := range displaced {
					displaced[j].Risk -= attack.LoadOf(loads, l.Fix)
				}
				further := v.ranked(next, displaced)
				if len(further) == 0 || c.Risk/(spent+v.costs[further[0].Fix]) <= bestRate+v.tolerance {
					break
				}
				cut = further[0].Fix
				for _, other := range further {
					if other.rate < nearly*further[0].rate {
						break
					} else if v.Remoteness(other.Fix) < v.Remoteness(cut) {
						cut = other.Fix
					}
				}
			}
		}
		if bestRate == 0 {
			return p
		}
		p = best
	}
}

// busiest is the usual advice, to cut whatever carries the most, with or without a new look after each cut.
func (v *solver) busiest(lookAgain bool) plan {
	p := v.start
	for {
		var move []attack.FixID
		cost := p.cost
		for _, c := range v.ranked(p, p.Loads()) {
			if cost+v.costs[c.Fix] <= v.budget+slack && (!lookAgain || len(move) == 0) {
				move, cost = append(move, c.Fix), cost+v.costs[c.Fix]
			}
		}
		if p = v.with(p, move...); len(move) == 0 || !lookAgain {
			return p
		}
	}
}

// exchange drops each move in turn, the last first, and spends its cost on other fixes.
func (v *solver) exchange(best plan) plan {
	keep := v.work / 2
	for i := len(best.moves) - 1; i >= 0 && v.work > keep && best.Risk > 0; i-- {
		others := slices.Delete(slices.Clone(best.moves), i, i+1)
		rest := v.with(v.start, slices.Concat(others...)...)
		rest.moves = others
		banned := best.moves[i][0]
		cost := v.costs[banned]
		v.costs[banned] = math.Inf(1)
		other := v.greedy(rest, (v.work-keep)/4)
		if v.costs[banned] = cost; v.better(other, best) {
			best, i = other, len(other.moves)
		}
	}
	return best
}

// branch searches all plans that extend p. A better plan must hold a fix that now carries load, so it tries each of
// those in turn and bans it afterwards. The loads that the budget can still buy bound what a branch can gain.
func (v *solver) branch(p plan, best *plan) {
	if v.better(p, *best) {
		*best = p
	}
	ranked := v.ranked(p, p.Loads())
	for i, c := range ranked {
		f, least, left := c.Fix, p.Risk, v.budget-p.cost
		for j := i; j < len(ranked) && left > 0; j++ {
			least -= min(ranked[j].Risk, left*ranked[j].rate)
			left -= v.costs[ranked[j].Fix]
		}
		if v.work < 0 || least > best.Risk+v.tolerance {
			return
		}
		cost := v.costs[f]
		if max(least, 0) < best.Risk-v.tolerance || p.cost+cost < best.cost-slack {
			v.branch(v.with(p, f), best)
		}
		v.costs[f] = math.Inf(1)
		defer func() { v.costs[f] = cost }()
	}
}

// withoutIdle drops the fixes that others have made pointless.
func (v *solver) withoutIdle(p plan) plan {
	for _, f := range p.fixes() {
		if without := v.without(p, f); without.Risk <= p.Risk+v.tolerance {
			p = without
		}
	}
	return p
}

// softened swaps each harsh fix for a gentle one that does as much, if there is one.
func (v *solver) softened(p plan) plan {
	const tries = 2
	harsh := func(f attack.FixID) bool { return v.Table.Remedies[v.Fixes[f].Remedy].Harsh }
	for _, f := range slices.DeleteFunc(p.fixes(), func(f attack.FixID) bool { return !harsh(f) }) {
		rest := v.without(p, f)
		gain := rest.Risk - p.Risk
		gentle := slices.DeleteFunc(v.ranked(rest, rest.Loads()), func(c candidate) bool {
			return harsh(c.Fix) || v.costs[c.Fix] > v.costs[f] || c.Risk < gain-v.tolerance
		})
		for _, c := range gentle[:min(len(gentle), tries)] {
			if other := v.with(rest, c.Fix); other.Risk <= p.Risk+v.tolerance {
				order := p.fixes()
				order[slices.Index(order, f)] = c.Fix
				p = plan{other.Outcome, [][]attack.FixID{order}, other.cost}
				break
			}
		}
	}
	return p
}

func (v *solver) without(p plan, f attack.FixID) plan {
	return v.with(v.start, slices.DeleteFunc(p.fixes(), func(g attack.FixID) bool { return g == f })...)
}
