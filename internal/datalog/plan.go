package datalog

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// fanOut remembers how many rows a look-up by some columns finds, as estimated when the shape had so many rows.
type fanOut struct {
	key   columns
	rows  int
	found float64
}

// fanOut estimates how many rows agree in the given columns with a row picked at random. It counts equal pairs in
// a sample, which costs far less than building an index that the plan may then not use.
func (r *relation) fanOut(s *shape, key columns) float64 {
	n := len(s.rows)
	if key == 0 || n < 2 {
		return float64(n)
	}
	for _, f := range s.fanOuts {
		if f.key == key && n < 2*f.rows {
			return f.found
		}
	}
	const sample = 2048
	random := rand.NewPCG(1, 2)
	counts := make(map[uint64]int, min(n, sample))
	drawn, pairs := 0, 0
	for i := 0; i < n; i += 1 + int(random.Uint64()%uint64(2*(n/sample)+1)) {
		h := hash(r.row(s.rows[i]), key)
		pairs += counts[h]
		counts[h]++
		drawn++
	}
	found := 1 + float64(n-1)*float64(2*pairs)/float64(max(1, drawn*(drawn-1)))
	s.fanOuts = append(s.fanOuts, fanOut{key, n, found})
	return found
}

// cost estimates the rows that a condition yields once some variables are bound.
func (c *condition) cost(bound []bool) (rows float64) {
	var key columns
	for i, t := range c.args {
		if t >= 0 || bound[^t] {
			key |= 1 << i
		}
	}
	if key == c.pred.all() {
		return 0 // a mere check
	}
	for _, s := range c.pred.shapes {
		rows += c.pred.fanOut(s, key&^s.open)
	}
	return rows
}

// plan is an order for the conditions of a body, made when its relations had a certain size.
type plan struct {
	order []*condition
	size  int
}

// Where a join starts, other than at the new rows of one condition.
const (
	fromNothing = -1
	fromHead    = -2
)

// plan orders the conditions: each test as soon as it can be decided, else the look-up that finds fewest rows.
// It returns false if the body cannot hold because one of its predicates has no rows.
func (b *body) plan(start int) ([]*condition, bool) {
	size := 1
	for _, c := range b.conditions {
		if c.op == opHolds {
			if c.pred.known == 0 {
				return nil, false
			}
			size += bits.Len32(uint32(c.pred.known))
		}
	}
	cached := &b.plans[start-fromHead]
	if cached.size == size {
		return cached.order, true
	}
	bound := make([]bool, b.variables)
	left := slices.Clone(b.conditions)
	var order []*condition
	take := func(i int) {
		c := left[i]
		order, left = append(order, c), slices.Delete(left, i, i+1)
		if c.op == opHolds || c.op == opSame {
			markBound(bound, c.args)
		}
	}
	if start == fromHead {
		markBound(bound, b.head)
	} else if start >= 0 {
		take(start)
	}
	for len(left) > 0 {
		take(cheapest(left, bound))
	}
	*cached = plan{order, size}
	return order, true
}

func cheapest(left []*condition, bound []bool) int {
	best, least := -1, 0.0
	for i, c := range left {
		if c.op != opHolds {
			if c.ready(bound) {
				return i
			}
		} else if cost := c.cost(bound); best < 0 || cost < least {
			best, least = i, cost
		}
	}
	return max(best, 0)
}

// ready reports whether a test can be decided.
func (c *condition) ready(bound []bool) bool {
	known := func(t Term) bool { return t >= 0 || bound[^t] }
	if c.op == opSame {
		return known(c.args[0]) || known(c.args[1])
	}
	return !slices.ContainsFunc(c.needs, func(t Term) bool { return !known(t) })
}

func markBound(bound []bool, args []Term) {
	for _, t := range args {
		if t < 0 {
			bound[^t] = true
		}
	}
}
