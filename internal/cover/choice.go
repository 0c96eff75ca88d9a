package cover

import (
	"math"
	"math/rand/v2"
	"slices"
)

// choice is some columns of a matrix, with what each other column would add to them.
type choice struct {
	m           *matrix
	columns     []int32
	room, fresh int // how many more columns it may take, and how many of them fresh
	value       float64
	gain        []float64
	taken       []bool
	count       []int32 // for each row, the chosen columns in it
	work        int
}

func newChoice(m *matrix, room, fresh int) *choice {
	n := len(m.columns)
	c := &choice{m: m, room: room, fresh: fresh, gain: make([]float64, n), taken: make([]bool, n), count: make([]int32, len(m.weight))}
	for j := range c.gain {
		sum := m.columns[j].own
		for _, i := range m.inColumn.of(int32(j)) {
			sum += m.weight[i]
		}
		c.gain[j] = sum
	}
	return c
}

func (c *choice) add(j int32) {
	c.value += c.gain[j]
	c.columns, c.taken[j], c.room, c.fresh = append(c.columns, j), true, c.room-1, c.fresh-c.m.columns[j].fresh
	for _, i := range c.m.inColumn.of(j) {
		if c.count[i]++; c.count[i] == 1 {
			c.spread(i, -c.m.weight[i])
		}
	}
}

func (c *choice) remove(j int32) {
	for _, i := range c.m.inColumn.of(j) {
		if c.count[i]--; c.count[i] == 0 {
			c.spread(i, c.m.weight[i])
		}
	}
	at := slices.Index(c.columns, j)
	c.columns, c.taken[j], c.room, c.fresh = slices.Delete(c.columns, at, at+1), false, c.room+1, c.fresh+c.m.columns[j].fresh
	c.value -= c.gain[j]
}

func (c *choice) spread(row int32, weight float64) {
	columns := c.m.inRow.of(row)
	for _, j := range columns {
		c.gain[j] += weight
	}
	c.work += 2 + len(columns)
}

func (c *choice) allows(j int32) bool {
	return !c.taken[j] && c.room > 0 && c.fresh >= c.m.columns[j].fresh
}

// best returns the column that gains most, if that is more than least, and otherwise -1.
func (c *choice) best(least float64) int32 {
	best := int32(-1)
	for j, gain := range c.gain {
		if gain > least && c.allows(int32(j)) {
			best, least = int32(j), gain
		}
	}
	c.work += len(c.gain)
	return best
}

func (c *choice) fill(slack float64) {
	for j := c.best(slack); j >= 0; j = c.best(slack) {
		c.add(j)
	}
}

// improve fills the choice, and swaps one column for another until no swap gains.
func (c *choice) improve(slack float64) {
	c.fill(slack)
	for idle := 0; idle < len(c.columns); idle++ {
		old := c.columns[0]
		c.remove(old)
		if j := c.best(max(c.gain[old], 0) + slack); j >= 0 {
			c.add(j)
			c.fill(slack)
			idle = -1
		} else if c.gain[old] >= 0 {
			c.add(old)
		} else {
			idle = -1
		}
	}
}

// shake swaps a few columns for others that gain much, picked with some luck.
func (c *choice) shake(r *rand.Rand) {
	for n := 1 + r.IntN(4); n > 0 && len(c.columns) > 0; n-- {
		old, pick, most := c.columns[r.IntN(len(c.columns))], int32(-1), 0.0
		c.remove(old)
		for j, gain := range c.gain {
			if gain > most && int32(j) != old && c.allows(int32(j)) {
				if lucky := gain * (0.5 + r.Float64()/2); lucky > most {
					pick, most = int32(j), lucky
				}
			}
		}
		if c.work += len(c.gain); pick >= 0 {
			c.add(pick)
		}
	}
}

func (c *choice) become(columns []int32) {
	for _, j := range slices.Clone(c.columns) {
		if !slices.Contains(columns, j) {
			c.remove(j)
		}
	}
	for _, j := range columns {
		if !c.taken[j] {
			c.add(j)
		}
	}
}

// settle makes the swaps that lose nothing and either return to a current place or cover the rows earlier.
// It needs the whole matrix, whose rows keep their order.
func (c *choice) settle(slack float64) {
	for idle := 0; idle < len(c.columns); idle++ {
		old := c.columns[0]
		c.remove(old)
		pick, lead := old, math.NaN()
		for j, gain := range c.gain {
			if gain < c.gain[old]-slack || int32(j) == old || !c.allows(int32(j)) {
				continue
			}
			if math.IsNaN(lead) {
				lead = c.lead(old)
			}
			its, fresher := c.lead(int32(j)), c.m.columns[j].fresh-c.m.columns[pick].fresh
			if fresher < 0 || fresher == 0 && its > lead+slack {
				pick, lead, idle = int32(j), its, -1
			}
		}
		c.add(pick)
	}
}

// lead is how far a column brings forward the first chosen place of its rows, by their weight. A row that is not
// covered counts as covered just past its end.
func (c *choice) lead(j int32) (sum float64) {
	for _, i := range c.m.inColumn.of(j) {
		row := c.m.inRow.of(i)
		first := slices.IndexFunc(row, func(k int32) bool { return c.taken[k] })
		if first < 0 {
			first = len(row)
		}
		sum += c.m.weight[i] * float64(max(0, first-slices.Index(row, j)))
	}
	return sum
}
