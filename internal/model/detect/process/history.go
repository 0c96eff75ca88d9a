package process

import (
	"errors"
	"math"
	"slices"
	"time"

	"glacis/internal/table"
	"glacis/internal/traffic"
)

// shortGap is the most steps for which missing values are interpolated.
const shortGap = 5

// maxValues is a fortnight of 200 tags at one a second.
const maxValues = 250_000_000

// History gathers readings of normal operation. The zero value is empty.
type History struct {
	tags   []string
	times  []time.Time
	rows   [][]float32
	breaks map[int]bool // rows before which something was left out
	columns
	values int
}

// columns finds tags by name, in any order and letter case.
type columns struct {
	index map[string]int
	last  []string
	at    []int // of each of last; -1 if it is unknown
}

func (c *columns) of(tags []string, unknown func(name string) int) []int {
	if len(tags) != len(c.last) || len(tags) > 0 && &tags[0] != &c.last[0] {
		c.last, c.at = tags, c.at[:0]
		for _, name := range tags {
			i, known := c.index[table.Key(name)]
			if !known {
				i = unknown(name)
			}
			c.at = append(c.at, i)
		}
	}
	return c.at
}

// Add adds a reading.
func (h *History) Add(r *traffic.Reading) error {
	at := h.of(r.Tags, func(name string) int {
		if h.index == nil {
			h.index = map[string]int{}
		}
		h.index[table.Key(name)], h.tags = len(h.tags), append(h.tags, name)
		return len(h.tags) - 1
	})
	// Files with other tags at the same times make one row.
	if n := len(h.times); n == 0 || !r.Time.Equal(h.times[n-1]) {
		h.times, h.rows = append(h.times, r.Time), append(h.rows, nil)
	}
	row := &h.rows[len(h.rows)-1]
	if h.values += len(h.tags) - len(*row); h.values > maxValues {
		return errors.New("there are more than 250 million values to learn from; give a shorter time, or fewer tags")
	}
	*row = append(*row, slices.Repeat([]float32{float32(math.NaN())}, len(h.tags)-len(*row))...)
	for i, value := range r.Values {
		if value == value {
			(*row)[at[i]] = float32(value)
		}
	}
	return nil
}

// Skip notes that what came next was not normal, and is left out.
func (h *History) Skip() {
	if h.breaks == nil {
		h.breaks = map[int]bool{}
	}
	h.breaks[len(h.times)] = true
}

// Len is the number of readings.
func (h *History) Len() int { return len(h.times) }

// interval is the usual time between readings.
func (h *History) interval() time.Duration {
	gaps := []time.Duration{time.Second}
	for i := 1; i < len(h.times); i++ {
		gaps = append(gaps, h.times[i].Sub(h.times[i-1]))
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// series is the history in standard units and even steps.
type series struct {
	n      int
	values []float32
	ends   []int // the rows that were read, and have their lags
}

// window returns a row, the rows before it, and a 1.
func (s *series) window(end int, into []float32) []float32 {
	for lag := range lags + 1 {
		copy(into[lag*s.n:], s.values[(end-lag)*s.n:][:s.n])
	}
	into[len(into)-1] = 1
	return into
}

// windows lays the history out in steps. Short gaps are interpolated, and a tag that is missing for longer keeps its value,
// as one does that is logged only when it changes.
func (h *History) windows(m *Model, columns []int) *series {
	s := &series{n: len(columns), values: make([]float32, 0, len(columns)*len(h.rows))}
	missing, run := slices.Repeat([]float32{float32(math.NaN())}, s.n), 0
	for i, row := range h.rows {
		steps := 1
		if i > 0 {
			steps = max(1, m.steps(h.times[i].Sub(h.times[i-1])))
		}
		if h.breaks[i] || steps > shortGap+1 {
			steps, run = 1, 0
		}
		for range steps {
			s.values = append(s.values, missing...)
		}
		for j, c := range columns {
			if c < len(row) {
				s.values[len(s.values)-s.n+j] = m.Tags[j].standard(float64(row[c]))
			}
		}
		if run += steps; run > lags {
			s.ends = append(s.ends, len(s.values)/max(s.n, 1)-1)
		}
	}
	for j := range s.n {
		known, value := -1, float32(0)
		for i := range len(s.values) / s.n {
			next := &s.values[i*s.n+j]
			if *next != *next {
				*next = value
				continue
			}
			for k := known + 1; k < i && known >= 0 && i-known <= shortGap+1; k++ {
				s.values[k*s.n+j] = value + (*next-value)*float32(k-known)/float32(i-known)
			}
			known, value = i, *next
		}
	}
	return s
}

// standard stays within what float32 can square.
func (t Tag) standard(value float64) float32 {
	return float32(min(max((value-t.Mean)/t.Scale, -1e9), 1e9))
}

func (m *Model) steps(d time.Duration) int {
	return int(min(math.Round(float64(d)/float64(m.Interval)), 1e9))
}
