package cover

import (
	"math"
	"slices"
)

// relaxation is a node's problem with "a row counts only if it is covered" replaced by prices: each row yields its
// weight less its price for nothing, and each column earns the prices of its rows. Any prices give an upper bound.
type relaxation struct {
	bound  float64
	earns  []float64
	picked []int32 // the columns that earn most, greatest first
}

func (r *relaxation) solve(n *node) {
	r.bound, r.picked = 0, r.picked[:0]
	for i, w := range n.m.weight {
		r.bound += w - n.price[i]
	}
	least, fresh := 0.0, 0
	for j := range r.earns {
		earns, its := n.m.columns[j].own, n.m.columns[j].fresh
		for _, i := range n.m.inColumn.of(int32(j)) {
			earns += n.price[i]
		}
		if r.earns[j] = earns; earns <= least {
			continue
		}
		at := len(r.picked)
		for at > 0 && r.earns[r.picked[at-1]] < earns {
			at--
		}
		r.picked, fresh = slices.Insert(r.picked, at, int32(j)), fresh+its
		// The two limits form a matroid, so it is enough to put out the worst column that restores them.
		if out := len(r.picked) - 1; fresh > n.fresh || out == n.room {
			for fresh > n.fresh && n.m.columns[r.picked[out]].fresh == 0 {
				out--
			}
			fresh -= n.m.columns[r.picked[out]].fresh
			r.picked = slices.Delete(r.picked, out, out+1)
		}
		if len(r.picked) == n.room {
			least = r.earns[r.picked[n.room-1]]
		}
	}
	for _, j := range r.picked {
		r.bound += r.earns[j]
	}
}

// relax lowers the node's bound by the subgradient method, with Polyak's step and a direction that remembers earlier
// ones. It leaves the best prices in the node, and offers each relaxed choice as a real one.
func (s *solver) relax(n *node, rounds int) *relaxation {
	const memory, patience = 0.75, 4
	rows := len(n.price)
	r := &relaxation{earns: make([]float64, len(n.m.columns))}
	count, direction, bestPrice := make([]int32, rows), make([]float64, rows), slices.Clone(n.price)
	best, pace, stalled := math.Inf(1), 1.0, 0
	for round := range rounds {
		r.solve(n)
		s.work += len(n.m.inRow.items) + 4*rows + len(r.earns)
		clear(count)
		value := 0.0
		for _, j := range r.picked {
			value += n.m.columns[j].own
			for _, i := range n.m.inColumn.of(j) {
				if count[i]++; count[i] == 1 {
					value += n.m.weight[i]
				}
			}
		}
		s.offer(n, r.picked, value)
		excess := n.value + r.bound - s.best
		if excess <= s.slack {
			return r
		}
		if r.bound < best {
			best, stalled = r.bound, 0
			copy(bestPrice, n.price)
		} else if stalled++; stalled == patience {
			pace, stalled = pace/2, 0
		}
		norm, keep := 0.0, memory*float64(min(round, 1))
		for i, w := range n.m.weight {
			d := keep*direction[i] + (1-keep)*float64(1-count[i])
			if direction[i] = d; d > 0 && n.price[i] < w || d < 0 && n.price[i] > 0 {
				norm += d * d * lesser(w, n.scale)
			}
		}
		if norm == 0 || pace < 0.01 || round%8 == 7 && s.over() {
			break
		}
		step := pace * excess / norm
		for i, w := range n.m.weight {
			price := lesser(w, n.price[i]+step*direction[i]*lesser(w, n.scale))
			if price < 0 {
				price = 0
			}
			n.price[i] = price
		}
	}
	n.price = bestPrice
	r.solve(n)
	return r
}

// lesser is min without its care for NaN and signed zeros, which costs a third of the time here.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

// decide returns the columns that every better choice takes, and marks them and those that none takes. The margin is
// how far the bound lies above the best choice so far.
func (r *relaxation) decide(n *node, margin float64) (take []int32, drop []bool, dropped int) {
	picked, drop := make([]bool, len(r.earns)), make([]bool, len(r.earns))
	for _, j := range r.picked {
		picked[j] = true
	}
	worstIn, bestOut := 0.0, 0.0
	if len(r.picked) == n.room {
		worstIn = r.earns[r.picked[n.room-1]]
	}
	for j, earns := range r.earns {
		if picked[j] {
			continue
		}
		if drop[j] = worstIn-earns >= margin || n.m.columns[j].fresh > n.fresh; drop[j] {
			dropped++
		} else {
			bestOut = max(bestOut, earns)
		}
	}
	for _, j := range r.picked {
		if r.earns[j]-bestOut >= margin {
			take, drop[j] = append(take, j), true
		}
	}
	return take, drop, dropped
}
