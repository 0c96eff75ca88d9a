package cover

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// solver holds the best choice so far.
type solver struct {
	best   float64
	places []int32
	slack  float64

	local  *choice // on the root's matrix, for the search by swaps
	random *rand.Rand

	work, limit int
	deadline    time.Time
	stopped     bool
}

// node is a part of the search: some places are taken, and its matrix holds what is left to decide.
type node struct {
	m           *matrix
	room, fresh int
	value       float64
	places      []int32
	// price is each row's multiplier, from 0 to its weight. A price moves in proportion to the weight, up to scale.
	price []float64
	scale float64
}

const (
	rootRounds, nodeRounds = 150, 25 // of the subgradient method
	// Enumeration is tried with at most fewPlaces left, and may cost as much as enumerationPasses over the matrix.
	fewPlaces, enumerationPasses = 6, 40
	// searchPerSwap is the work of branching for each unit spent on looking for a better choice by swaps.
	searchPerSwap = 5
)

// offer keeps the node's places and these columns if they are the best choice yet.
func (s *solver) offer(n *node, columns []int32, value float64) {
	if value += n.value; value > s.best+s.slack {
		s.best, s.places = value, append(s.places[:0], n.places...)
		for _, j := range columns {
			s.places = append(s.places, n.m.columns[j].place)
		}
	}
}

func (s *solver) offerLocal() { s.offer(&node{m: s.local.m}, s.local.columns, s.local.value) }

// start finds a first choice, from the current places if there are any.
func (s *solver) start() {
	for j, c := range s.local.m.columns {
		if c.fresh == 0 && s.local.allows(int32(j)) {
			s.local.add(int32(j))
		}
	}
	s.local.improve(s.slack)
	s.offerLocal()
}

// rootNode prices the rows as they would be if the first choice were best.
func (s *solver) rootNode(total float64) *node {
	c := s.local
	n := &node{m: c.m, room: c.room + len(c.columns), fresh: c.fresh, price: slices.Clone(c.m.weight)}
	for _, j := range c.columns {
		n.fresh += c.m.columns[j].fresh
	}
	n.scale = total / float64(4*n.room+1)
	for i, count := range c.count {
		if count > 0 {
			n.price[i] = min(n.price[i], n.scale) / float64(2*count*count)
		}
	}
	return n
}

// wander spends its share of the work on shaking the best choice and mending it by swaps.
func (s *solver) wander() {
	for c := s.local; c.work*searchPerSwap < s.work && len(c.columns) > 0 && !s.over(); {
		before, value := slices.Clone(c.columns), c.value
		c.shake(s.random)
		c.improve(s.slack)
		s.offerLocal()
		if c.value < value && s.random.IntN(16) > 0 {
			c.become(before)
		}
	}
}

func (s *solver) over() bool {
	s.stopped = s.stopped || s.limit > 0 && s.work > s.limit || !s.deadline.IsZero() && time.Now().After(s.deadline)
	return s.stopped
}

// search finds the best choice under a node. If it is stopped, it returns a bound on what it has not seen.
func (s *solver) search(n *node) float64 {
	bound, rounds := math.Inf(1), nodeRounds
	if s.work == 0 {
		rounds = rootRounds
	}
	for ; ; rounds = nodeRounds {
		if s.offer(n, nil, 0); n.room == 0 || len(n.m.columns) == 0 || n.room <= fewPlaces && s.enumerate(n) {
			return s.best
		}
		r := s.relax(n, rounds)
		s.wander()
		if bound = min(bound, n.value+r.bound); bound <= s.best+s.slack || s.over() {
			return bound
		}
		take, drop, dropped := r.decide(n, n.value+r.bound-s.best-s.slack)
		if len(take) == 0 && dropped <= len(drop)/4 {
			if len(r.picked) == 0 { // no column pays at these prices, yet they prove nothing
				r.picked = []int32{int32(slices.Index(drop, false))}
			}
			drop[r.picked[0]] = true
			if n.fresh >= n.m.columns[r.picked[0]].fresh {
				if s.search(n.child(r.picked[:1], drop)); s.stopped {
					return bound
				}
			}
		}
		n = n.child(take, drop)
	}
}

// child returns the node with some columns taken and others dropped. Those taken must be among the dropped.
func (n *node) child(take []int32, drop []bool) *node {
	c := &node{room: n.room - len(take), fresh: n.fresh, value: n.value, places: slices.Clone(n.places), scale: n.scale}
	covered := make([]bool, len(n.price))
	for _, j := range take {
		taken := n.m.columns[j]
		c.value, c.fresh, c.places = c.value+taken.own, c.fresh-taken.fresh, append(c.places, taken.place)
		for _, i := range n.m.inColumn.of(j) {
			if !covered[i] {
				covered[i], c.value = true, c.value+n.m.weight[i]
			}
		}
	}
	var rows []int32
	c.m, rows = n.m.without(drop, covered)
	c.price = make([]float64, len(rows))
	for i, row := range rows {
		c.price[i] = n.price[row]
	}
	return c
}

// ranked is a column with what it would gain.
type ranked struct {
	gain   float64
	column int32
}

// enumerate searches a node depth first, bounded by the sum of the greatest gains, which only fall as columns are
// taken. It reports whether it finished within its allowance.
func (s *solver) enumerate(n *node) bool {
	c := newChoice(n.m, n.room, n.fresh)
	allowance := enumerationPasses * (len(n.m.inRow.items) + len(n.m.columns))
	levels := make([][]ranked, n.room+1)
	var descend func(from []ranked) bool
	descend = func(from []ranked) bool {
		most, list := 0.0, levels[c.room][:0]
		for _, r := range from {
			if c.allows(r.column) {
				most = max(most, c.gain[r.column])
			}
		}
		least := max(0, s.best+s.slack-n.value-c.value-float64(c.room-1)*most)
		for _, r := range from {
			if gain := c.gain[r.column]; gain > least && c.allows(r.column) {
				list = append(list, ranked{gain, r.column})
			}
		}
		slices.SortFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.gain, a.gain), int(a.column-b.column)) })
		levels[c.room], c.work = list, c.work+2*len(from)+16*len(list)
		for at, r := range list {
			if n.value+c.value+c.promise(list[at:]) <= s.best+s.slack {
				break
			} else if c.work > allowance {
				return false
			}
			c.add(r.column)
			if s.offer(n, c.columns, c.value); c.room > 0 && !descend(list[at+1:]) {
				return false
			}
			c.remove(r.column)
		}
		return true
	}
	all := make([]ranked, len(n.m.columns))
	for j := range all {
		all[j].column = int32(j)
	}
	finished := descend(all)
	s.work += c.work
	return finished
}

// promise is the most that columns of a list, greatest gain first, can add.
func (c *choice) promise(list []ranked) (sum float64) {
	room, fresh := c.room, c.fresh
	for _, r := range list {
		if its := c.m.columns[r.column].fresh; its <= fresh {
			if sum, room, fresh = sum+r.gain, room-1, fresh-its; room == 0 {
				break
			}
		}
		c.work++
	}
	return sum
}
