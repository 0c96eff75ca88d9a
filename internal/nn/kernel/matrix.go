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

// Copy sets dst, whose columns are adjacent, to src.
func Copy(dst, src Matrix) {
	switch {
	case dst.Cols == 0:
	case src.Data == nil:
		for i := range dst.Rows {
			clear(dst.Row(i))
		}
	case src.ColStep == 1:
		for i := range dst.Rows {
			copy(dst.Row(i), src.Row(i))
		}
	default:
		copyTransposed(dst, src)
	}
}

// copyTransposed works in strips, so that the cache lines it reads across are used up before they are evicted.
func copyTransposed(dst, src Matrix) {
	const strip = 8
	for lo := 0; lo < dst.Cols; lo += strip {
		hi := min(lo+strip, dst.Cols)
		for i := range dst.Rows {
			at := i*src.RowStep + lo*src.ColStep
			row := dst.Row(i)[lo:hi]
			for j := range row {
				row[j] = src.Data[at]
				at += src.ColStep
			}
		}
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
