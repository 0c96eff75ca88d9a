package kernel

import (
	"fmt"
	"sync"
)

// moveTile adds row from[i] of src to row to[i] of dst, as wide as the tile, for each i in order.
type moveTile func(dst, src *float32, to, from *int32, rows, dstStep, srcStep int)

// moves is a batch of checked row numbers for a moveTile.
type moves struct {
	to, from [256]int32
	count    int
	dst, src Matrix
	set      *set
}

var movesPool = sync.Pool{New: func() any { return new(moves) }}

func (s *set) startMoves(dst, src Matrix) *moves {
	dst.requireRows(dst.Rows, src.Cols)
	src.requireRows(src.Rows, dst.Cols)
	m := movesPool.Get().(*moves)
	m.dst, m.src, m.set = dst, src, s
	return m
}

func (m *moves) add(to, from int) {
	m.to[m.count], m.from[m.count] = int32(to), int32(from)
	if m.count++; m.count == len(m.to) {
		m.flush()
	}
}

func (m *moves) flush() {
	dst, src, count := m.dst, m.src, m.count
	m.count = 0
	for i, to := range m.to[:count] {
		if uint(to) >= uint(dst.Rows) || uint(m.from[i]) >= uint(src.Rows) {
			panic(fmt.Sprintf("kernel: row %d of %d is added to row %d of %d", m.from[i], src.Rows, to, dst.Rows))
		}
	}
	if m.set.moveTiles == nil {
		for i := 0; i < count && dst.Cols > 0; i++ {
			addScaled(dst.Row(int(m.to[i])), src.Row(int(m.from[i])), 1)
		}
		return
	}
	for j := 0; j < dst.Cols && count > 0; {
		t := widest(m.set.moveTiles, dst.Cols-j)
		t.run(&dst.Data[j], &src.Data[j], &m.to[0], &m.from[0], count, 4*dst.RowStep, 4*src.RowStep)
		j += t.width
	}
}

func (m *moves) finish() {
	m.flush()
	m.dst, m.src = Zero, Zero
	movesPool.Put(m)
}

// AddRows adds every row of src to sum.
func AddRows(sum []float32, src Matrix) {
	m := active().startMoves(Repeat(sum, 1), src)
	for i := range src.Rows {
		m.add(0, i)
	}
	m.finish()
}

// AddPicked adds row rows[i] of src to row i of dst, skipping negative rows.
func AddPicked(dst, src Matrix, rows []int32) { active().addPicked(dst, src, rows) }

func (s *set) addPicked(dst, src Matrix, rows []int32) {
	m := s.startMoves(dst, src)
	for i, r := range rows {
		if r >= 0 {
			m.add(i, int(r))
		}
	}
	m.finish()
}

// AddScattered adds row i of src to row rows[i]-first of dst, skipping those that fall outside dst.
func AddScattered(dst, src Matrix, rows []int32, first int) {
	m := active().startMoves(dst, src)
	for i, r := range rows {
		if at := int(r) - first; uint(at) < uint(dst.Rows) {
			m.add(at, i)
		}
	}
	m.finish()
}
