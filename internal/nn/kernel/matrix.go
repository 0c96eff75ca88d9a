package kernel

import "fmt"

// Matrix is a view of float32s: element (i, j) is Data[i*RowStep+j*ColStep]. A step may be 0, which repeats a row.
type Matrix struct {
	Data             []float32
	Rows, Cols       int
	RowStep, ColStep int
}

// Dense views data as rows of cols adjacent elements.
func Dense(data []float32, rows, cols int) Matrix {
	return Matrix{data[:rows*cols], rows, cols, cols, 1}
}

// Repeat views one row as a matrix of equal rows.
func Repeat(row []float32, rows int) Matrix { return Matrix{row, rows, len(row), 0, 1} }

// Zero stands for a matrix of zeros of any shape, where a routine takes a starting value.
var Zero Matrix

// T is the transpose, sharing m's elements.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.ColStep, m.RowStep} }

// Slice is rows lo to hi-1.
func (m Matrix) Slice(lo, hi int) Matrix {
	if m.Data != nil && lo < hi {
		m.Data = m.Data[min(lo*m.RowStep, len(m.Data)):]
	}
	m.Rows = hi - lo
	return m
}

// Columns is columns lo to hi-1.
func (m Matrix) Columns(lo, hi int) Matrix { return m.T().Slice(lo, hi).T() }

// Row is row i of a matrix whose columns are adjacent.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.RowStep:][:m.Cols] }

// copyTile sets rows of dst, as wide as the tile, to those of src.
type copyTile func(dst, src *float32, rows, dstStep, srcStep int)

// Copy sets dst, whose columns are adjacent, to src, which may be Zero but must not overlap dst unless it is dst.
func Copy(dst, src Matrix) { active().copy(dst, src) }

func (s *set) copy(dst, src Matrix) {
	dst.requireRows(dst.Rows, dst.Cols)
	if src.Data != nil {
		src.require(dst.Rows, dst.Cols)
	}
	switch {
	case dst.Rows == 0 || dst.Cols == 0:
	case src.Data != nil && src.ColStep != 1:
		copyTransposed(dst, src)
	case s.copyTiles != nil:
		for j := 0; j < dst.Cols; {
			t := widest(s.copyTiles, dst.Cols-j)
			from, fromStep := src.start(j)
			t.run(&dst.Data[j], from, dst.Rows, 4*dst.RowStep, fromStep)
			j += t.width
		}
	case src.Data == nil:
		for i := range dst.Rows {
			clear(dst.Row(i))
		}
	default:
		for i := range dst.Rows {
			copy(dst.Row(i), src.Row(i))
		}
	}
}

// copyTransposed works in strips, so that the cache lines it reads across are used up before they are evicted.
func copyTransposed(dst, src Matrix) {
	const strip = 32
	if dst.Cols < dst.Rows && dst.Cols < 16 { // the inner loop should be the long one
		dst, src = dst.T(), src.T()
	}
	for lo := 0; lo < dst.Cols; lo += strip {
		for i := range dst.Rows {
			copyStrided(dst.Data[i*dst.RowStep+lo*dst.ColStep:], src.Data[i*src.RowStep+lo*src.ColStep:],
				dst.ColStep, src.ColStep, min(strip, dst.Cols-lo))
		}
	}
}

// copyStrided is kept out of line so that its loop has the registers to itself.
//
//go:noinline
func copyStrided(dst, src []float32, dstStep, srcStep, n int) {
	for to, from := 0, 0; n > 0; to, from, n = to+dstStep, from+srcStep, n-1 {
		dst[to] = src[from]
	}
}

// require panics unless m has this shape and lies within its data. Assembly checks nothing, so every view passes
// through here first.
func (m Matrix) require(rows, cols int) {
	inside := rows == 0 || cols == 0 || (rows-1)*m.RowStep+(cols-1)*m.ColStep < len(m.Data)
	if m.Rows != rows || m.Cols != cols || min(rows, cols, m.RowStep, m.ColStep) < 0 || !inside {
		panic(fmt.Sprintf("kernel: a %d×%d view (steps %d and %d over %d elements) where %d×%d is needed",
			m.Rows, m.Cols, m.RowStep, m.ColStep, len(m.Data), rows, cols))
	}
}

// requireRows also demands adjacent columns, which vector loads need.
func (m Matrix) requireRows(rows, cols int) {
	m.require(rows, cols)
	if m.ColStep != 1 && cols > 1 {
		panic("kernel: a transposed view where rows are needed")
	}
}

// zeros is as wide as the widest tile. With a step of 0 it stands in for Zero, so tiles need no second form.
var zeros [128]float32

// start gives a tile the address and the step in bytes of its starting value at column j.
func (m Matrix) start(j int) (*float32, int) {
	if m.Data == nil {
		return &zeros[0], 0
	}
	return &m.Data[j], 4 * m.RowStep
}
