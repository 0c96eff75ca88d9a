package kernel

import (
	"fmt"
	"slices"
)

// lookAhead is how many entries ahead the tiles prefetch, as in the generator. Every index array is padded by as many.
const lookAhead = 16

// sumTile sets each row of dst, as wide as the tile, to init plus the weighted rows of src that its entries name.
type sumTile func(dst, init, src *float32, start, index *int32, weight *float32, rows, dstStep, initStep, srcStep int)

// dotTile adds to out, for each entry, the dot product of its row of a and the row of b that it names.
type dotTile func(out, a, b *float32, start, index *int32, rows, aStep, bStep int)

// Sparse is the pattern of a sparse matrix in compressed rows. It can be built only by NewSparse and never changes,
// which is what lets assembly trust its indices.
type Sparse struct {
	start, index []int32
	cols         int
}

// SortBy sorts entries by their keys, which lie below count, keeping the order of equal ones. The entries with key k
// are order[start[k]:start[k+1]].
func SortBy(key []int32, count int) (start, order []int32) {
	start, order = make([]int32, count+2), make([]int32, len(key))
	for _, k := range key {
		start[2:][k]++
	}
	for k := range count {
		start[k+2] += start[k+1]
	}
	for e, k := range key {
		order[start[k+1]] = int32(e)
		start[k+1]++
	}
	return start[:count+1], order
}

// NewSparse builds the pattern whose row r has the columns col[e] for each e in order[start[r]:start[r+1]]. It panics
// on an entry outside the matrix.
func NewSparse(start, order, col []int32, cols int) *Sparse {
	if start[0] != 0 || !slices.IsSorted(start) || int(start[len(start)-1]) != len(order) {
		panic("kernel: the rows of a sparse matrix do not cover its entries")
	}
	s := &Sparse{slices.Clone(start), make([]int32, len(order), len(order)+lookAhead), cols}
	for i, e := range order {
		if s.index[i] = col[e]; uint(col[e]) >= uint(cols) {
			panic(fmt.Sprintf("kernel: entry %d is in column %d of %d", e, col[e], cols))
		}
	}
	return s
}

// SparseOf builds the pattern of the entries (row[e], col[e]). order gives the e of each of its entries.
func SparseOf(rows, cols int, row, col []int32) (s *Sparse, order []int32) {
	start, order := SortBy(row, rows)
	return NewSparse(start, order, col, cols), order
}

// Rows is the number of rows.
func (s *Sparse) Rows() int { return len(s.start) - 1 }

// Span gives the positions of the entries of rows lo to hi-1.
func (s *Sparse) Span(lo, hi int) (first, end int) { return int(s.start[lo]), int(s.start[hi]) }

// Of is the part of values, which has one for every entry, that belongs to rows lo to hi-1.
func (s *Sparse) Of(values []float32, lo, hi int) []float32 { return values[s.start[lo]:s.start[hi]] }

// Columns gives the column of every entry. The caller must not change them.
func (s *Sparse) Columns() []int32 { return s.index }

// Row gives the columns of row i's entries. The caller must not change them.
func (s *Sparse) Row(i int) []int32 { return s.index[s.start[i]:s.start[i+1]] }

// Sum sets dst to init plus the product of s and src, for as many rows as dst has, from row lo of s on. weight has
// the values of those rows' entries. init is as for Mul.
func (s *Sparse) Sum(dst, init Matrix, lo int, weight []float32, src Matrix) {
	active().sum(s, dst, init, lo, weight, src)
}

func (s *set) sum(p *Sparse, dst, init Matrix, lo int, weight []float32, src Matrix) {
	dst.requireRows(dst.Rows, src.Cols)
	src.requireRows(p.cols, dst.Cols)
	if init.Data != nil {
		init.requireRows(dst.Rows, dst.Cols)
	}
	first, end := p.Span(lo, lo+dst.Rows)
	weight = weight[:end-first]
	if first == end || dst.Cols == 0 {
		s.copy(dst, init)
		return
	}
	if s.sumTiles == nil {
		sumGo(p, dst, init, lo, weight, src)
		return
	}
	for j := 0; j < dst.Cols; {
		t := widest(s.sumTiles, dst.Cols-j)
		from, fromStep := init.start(j)
		t.run(&dst.Data[j], from, &src.Data[j], &p.start[lo], &p.index[0], &weight[0], dst.Rows,
			4*dst.RowStep, fromStep, 4*src.RowStep)
		j += t.width
	}
}

func sumGo(p *Sparse, dst, init Matrix, lo int, weight []float32, src Matrix) {
	reference.copy(dst, init)
	for i := range dst.Rows {
		for _, col := range p.Row(lo + i) {
			addScaled(dst.Row(i), src.Row(int(col)), weight[0])
			weight = weight[1:]
		}
	}
}

// Dots sets out to the dot product of a's row and b's row at each entry, for as many rows as a has, from row lo
// of s on.
func (s *Sparse) Dots(out []float32, lo int, a, b Matrix) { active().dots(s, out, lo, a, b) }

func (s *set) dots(p *Sparse, out []float32, lo int, a, b Matrix) {
	a.requireRows(a.Rows, b.Cols)
	b.requireRows(p.cols, a.Cols)
	first, end := p.Span(lo, lo+a.Rows)
	clear(out[:end-first])
	if first == end || a.Cols == 0 {
		return
	}
	if s.dotTiles == nil {
		for i := range a.Rows {
			for _, col := range p.Row(lo + i) {
				out[0], out = dotGo(a.Row(i), b.Row(int(col))), out[1:]
			}
		}
		return
	}
	for j := 0; j < a.Cols; {
		t := widest(s.dotTiles, a.Cols-j)
		t.run(&out[0], &a.Data[j], &b.Data[j], &p.start[lo], &p.index[0], a.Rows, 4*a.RowStep, 4*b.RowStep)
		j += t.width
	}
}
