package kernel

import "fmt"

// lookAhead is how many entries ahead the tiles prefetch, as in the generator. Every index array has that much valid padding.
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

// NewSparse sorts the entries (row[e], col[e]) by row, keeping their order within a row. order gives the e of each
// sorted entry. It panics on an entry outside rows×cols.
func NewSparse(rows, cols int, row, col []int32) (s *Sparse, order []int32) {
	s = &Sparse{make([]int32, rows+2), make([]int32, len(row), len(row)+lookAhead), cols}
	for e, r := range row {
		if r < 0 || int(r) >= rows || col[e] < 0 || int(col[e]) >= cols {
			panic(fmt.Sprintf("kernel: entry %d at (%d, %d) is outside %d×%d", e, r, col[e], rows, cols))
		}
		s.start[r+2]++
	}
	for r := range rows {
		s.start[r+2] += s.start[r+1]
	}
	order = make([]int32, len(row))
	for e, r := range row {
		at := s.start[r+1]
		s.start[r+1]++
		s.index[at], order[at] = col[e], int32(e)
	}
	s.start = s.start[:rows+1]
	return s, order
}

// Rows is the number of rows.
func (s *Sparse) Rows() int { return len(s.start) - 1 }

// Span gives the positions of the entries of rows lo to hi-1.
func (s *Sparse) Span(lo, hi int) (first, end int) { return int(s.start[lo]), int(s.start[hi]) }

// Row gives the columns of row i's entries. The caller must not change them.
func (s *Sparse) Row(i int) []int32 { return s.index[s.start[i]:s.start[i+1]] }

// Sum sets dst to init plus the product of s and src, for as many rows as dst has, from row lo of s on. weight has
// the values of all of s's entries. init is as for Mul.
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
	weight = weight[:end]
	if first == end || dst.Cols == 0 {
		Copy(dst, init)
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
	Copy(dst, init)
	for i := range dst.Rows {
		for e := p.start[lo+i]; e < p.start[lo+i+1]; e++ {
			addScaled(dst.Row(i), src.Row(int(p.index[e])), weight[e])
		}
	}
}

// Dots sets out[e] to the dot product of a's row and b's row at each entry e, for as many rows as a has, from row lo
// of s on. out has room for all of s's entries.
func (s *Sparse) Dots(out []float32, lo int, a, b Matrix) { active().dots(s, out, lo, a, b) }

func (s *set) dots(p *Sparse, out []float32, lo int, a, b Matrix) {
	a.requireRows(a.Rows, b.Cols)
	b.requireRows(p.cols, a.Cols)
	first, end := p.Span(lo, lo+a.Rows)
	clear(out[first:end])
	if first == end || a.Cols == 0 {
		return
	}
	if s.dotTiles == nil {
		for i := range a.Rows {
			for e := p.start[lo+i]; e < p.start[lo+i+1]; e++ {
				out[e] = dotGo(a.Row(i), b.Row(int(p.index[e])))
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
