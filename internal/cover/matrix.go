package cover

import "slices"

// lists are compressed rows of numbers.
type lists struct{ at, items []int32 }

func (l *lists) of(i int32) []int32 { return l.items[l.at[i]:l.at[i+1]] }
func (l *lists) end()               { l.at = append(l.at, int32(len(l.items))) }

func newLists(count, items int) lists {
	return lists{make([]int32, 1, count+1), make([]int32, 0, items)}
}

// transposed returns, for each number below n, the lists that hold it, ascending.
func (l *lists) transposed(n int) lists {
	t := lists{make([]int32, n+2), make([]int32, len(l.items))}
	for _, item := range l.items {
		t.at[item+2]++
	}
	for i := range n {
		t.at[i+2] += t.at[i+1]
	}
	for i := range int32(len(l.at) - 1) {
		for _, item := range l.of(i) {
			t.items[t.at[item+1]] = i
			t.at[item+1]++
		}
	}
	t.at = t.at[:n+1]
	return t
}

// column is a place.
type column struct {
	own   float64 // the weight that it alone covers and that no row stands for, less its cost
	place int32
	fresh int // 1 if it is outside the current choice
}

// matrix is a problem or a part of one, with sets as rows and places as columns.
type matrix struct {
	columns         []column
	weight          []float64
	inRow, inColumn lists
}

// newMatrix returns the whole problem and its size in weight. A required set gets a bonus that outweighs all else.
func newMatrix(p *Problem, require bool) (m *matrix, total float64) {
	entries, dearest := 0, 0.0
	for _, set := range p.Sets {
		entries, total = entries+len(set.Places), total+set.Weight
	}
	m = &matrix{columns: make([]column, len(p.Costs)), weight: make([]float64, len(p.Sets)), inRow: newLists(len(p.Sets), entries)}
	for j, cost := range p.Costs {
		m.columns[j], dearest = column{-cost, int32(j), 1}, max(dearest, cost)
	}
	for _, j := range p.Current {
		m.columns[j].fresh = 0
	}
	if total == 0 {
		total = 1
	}
	for i, set := range p.Sets {
		if m.weight[i] = set.Weight; set.Required && require {
			m.weight[i] += 2*total + dearest*float64(min(p.Budget, len(p.Costs)))
		}
		m.inRow.items = append(m.inRow.items, set.Places...)
		m.inRow.end()
	}
	m.inColumn = m.inRow.transposed(len(m.columns))
	return m, total
}

// reduced returns the matrix without the columns that another beats, and with equal rows merged.
func (m *matrix) reduced() *matrix {
	drop, marks := make([]bool, len(m.columns)), make([]uint64, len(m.columns))
	for j := range int32(len(m.columns)) {
		for _, i := range m.inColumn.of(j) {
			marks[j] |= 1 << (i & 63)
		}
	}
	for j := range int32(len(m.columns)) {
		rows := m.inColumn.of(j)
		if drop[j] = len(rows) == 0; drop[j] {
			continue
		}
		for _, k := range m.inRow.of(rows[0]) {
			a, b := m.columns[j], m.columns[k]
			if marks[j]&^marks[k] == 0 && k != j && !drop[k] && b.own >= a.own && b.fresh <= a.fresh && within(rows, m.inColumn.of(k)) {
				drop[j] = true
				break
			}
		}
	}
	part, _ := m.without(drop, nil)
	part.mergeRows()
	return part
}

// within reports whether one ascending list is part of another.
func within(small, large []int32) bool {
	for _, item := range small {
		at, found := slices.BinarySearch(large, item)
		if !found {
			return false
		}
		large = large[at+1:]
	}
	return true
}

func (m *matrix) mergeRows() {
	first := make(map[uint64]int32, len(m.weight))
	merged, weight := newLists(len(m.weight), len(m.inRow.items)), m.weight[:0]
	for i, w := range m.weight {
		row, hash := m.inRow.of(int32(i)), uint64(0)
		for _, j := range row {
			hash = (hash + uint64(j) + 1) * 0x9e3779b97f4a7c15
		}
		if k, seen := first[hash]; seen && slices.Equal(merged.of(k), row) {
			weight[k] += w
			continue
		}
		first[hash], weight, merged.items = int32(len(weight)), append(weight, w), append(merged.items, row...)
		merged.end()
	}
	m.weight, m.inRow, m.inColumn = weight, merged, merged.transposed(len(m.columns))
}

// without returns what is left once some columns are dropped and some rows covered, and each row's position here.
// A row with a single column becomes part of that column's own weight.
func (m *matrix) without(drop, covered []bool) (part *matrix, rows []int32) {
	part = &matrix{weight: make([]float64, 0, len(m.weight)), inRow: newLists(len(m.weight), len(m.inRow.items))}
	rows = make([]int32, 0, len(m.weight))
	position := make([]int32, len(m.columns))
	for j, c := range m.columns {
		if position[j] = -1; !drop[j] {
			position[j], part.columns = int32(len(part.columns)), append(part.columns, c)
		}
	}
	for i, w := range m.weight {
		if covered != nil && covered[i] {
			continue
		}
		items, start := part.inRow.items, len(part.inRow.items)
		for _, j := range m.inRow.of(int32(i)) {
			if position[j] >= 0 {
				items = append(items, position[j])
			}
		}
		if len(items) == start+1 {
			part.columns[items[start]].own += w
		} else if len(items) > start {
			part.inRow.items, part.weight, rows = items, append(part.weight, w), append(rows, int32(i))
			part.inRow.end()
		}
	}
	part.inColumn = part.inRow.transposed(len(part.columns))
	return part, rows
}
