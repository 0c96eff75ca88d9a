package fix

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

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
const mostCandidates = 200

// ranked returns the fixes that the plan can still afford and that carry any load, the highest rate first. Of equals
// the one nearest to a target comes first, since more ways are likely to meet there.
func (v *solver) ranked(p plan, loads []attack.Load) []candidate {
	var all []candidate
	order := func() {
		slices.SortFunc(all, func(a, b candidate) int {
			if c := cmp.Compare(float32(b.rate), float32(a.rate)); c != 0 {
				return c
			}
			return cmp.Or(cmp.Compare(a.Remoteness, b.Remoteness), cmp.Compare(a.Fix, b.Fix))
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

// greedy makes moves until none gains, and spreads the work over them.
func (v *solver) greedy(p plan, work int) plan {
	for end := v.work - work; ; {
		next := v.move(p, (v.work-end)/int(min(max(v.budget-p.cost, 1), 8)))
		if len(next.moves) == len(p.moves) {
			return p
		}
		p = next
	}
}

// move adds the move with the best gain for its cost, if any gains. It tries a few fixes to begin with, and more while
// the work lasts.
func (v *solver) move(p plan, work int) plan {
	const fewest, mostInVain = 2, 6
	loads, stop := p.Loads(), v.work-work
	best, bestRate := p, 0.0
	for i, c := range v.ranked(p, loads) {
		if c.rate <= bestRate+v.tolerance || v.work < stop && (i >= fewest && bestRate > 0 || i >= mostInVain) {
			break
		}
		// Follow the risk that the fix displaces, cutting it wherever it goes, while the move could still be the best.
		for next, move, cut, ok := p, []attack.FixID(nil), c.Fix, true; ok; {
			next, move = v.with(next, cut), append(slices.Clip(move), cut)
			spent := next.cost - p.cost
			if gain := p.Risk - next.Risk; gain/spent > bestRate+v.tolerance {
				best, bestRate = plan{next.Outcome, append(slices.Clip(p.moves), move), next.cost}, gain/spent
			}
			cut, ok = v.displacedTo(next, loads)
			ok = ok && c.Risk/(spent+v.costs[cut]) > bestRate+v.tolerance
		}
	}
	return best
}

// displacedTo returns the fix whose load has grown most; of those that have grown nearly as much, the nearest to a target.
func (v *solver) displacedTo(p plan, before []attack.Load) (attack.FixID, bool) {
	const nearly = 0.98
	growth := p.Loads()
	for i, l := range growth {
		growth[i].Risk -= attack.LoadOf(before, l.Fix)
	}
	ranked := v.ranked(p, growth)
	if len(ranked) == 0 {
		return 0, false
	}
	most := ranked[0].rate
	ranked = slices.DeleteFunc(ranked, func(c candidate) bool { return c.rate < nearly*most })
	return slices.MinFunc(ranked, func(a, b candidate) int { return cmp.Compare(a.Remoteness, b.Remoteness) }).Fix, true
}

// busiest is the usual advice, to cut whatever carries the most. It takes a new look whenever the loads that it has
// cut add up to this share of the risk: 0 for a look after each cut.
func (v *solver) busiest(look float64) plan {
	p, paid := v.start, v.start
	for {
		var move []attack.FixID
		cost, load := p.cost, 0.0
		for _, c := range v.ranked(p, p.Loads()) {
			if cost+v.costs[c.Fix] <= v.budget+slack && load <= look*p.Risk {
				move, cost, load = append(move, c.Fix), cost+v.costs[c.Fix], load+c.Risk
			}
		}
		if p = v.with(p, move...); p.Risk < paid.Risk-v.tolerance {
			paid = p
		}
		if len(move) == 0 {
			return paid
		}
	}
}

// reconsider goes back to before each move in turn, the last first, and plans on from there with another move in its
// place: a move that was best for its cost may have taken most of the gain of a larger one that does everything.
func (v *solver) reconsider(best plan, keep int) plan {
	for i := len(best.moves) - 1; i >= 0 && v.work > keep; i-- {
		before := v.with(v.start, slices.Concat(best.moves[:i]...)...)
		before.moves = best.moves[:i]
		banned := best.moves[i][0]
		cost := v.costs[banned]
		v.costs[banned] = math.Inf(1)
		other := v.move(before, (v.work-keep)/32)
		v.costs[banned] = cost
		if other = v.greedy(other, (v.work-keep)/8); v.better(other, best) {
			best = other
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
	fixes := p.fixes()
	idle := make([]bool, len(fixes))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range fixes {
		g.Go(func() error {
			beside := *v
			idle[i] = beside.without(p, f).Risk <= p.Risk+v.tolerance
			return nil
		})
	}
	_ = g.Wait()
	for i, f := range fixes { // of two that stand in for each other, only one can go
		if !idle[i] {
			continue
		}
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
