package kernel

import "sync"

// Block sizes of the product, after Goto and van de Geijn: a tile's panel of b stays in the first-level cache while a
// block of a stays in the second.
const (
	blockRows  = 192
	blockDepth = 256
	// copiedStep is the step of a copied block of a: not a power of two, so its rows fall in different cache sets.
	copiedStep = blockDepth + 16
)

// PackCols is a multiple of every tile's width. Columns of a packed matrix can be split at multiples of it.
const PackCols = 64

// mulTile sets m rows of c, as wide as the tile, to init + a·b. Steps are in bytes, and m and k are positive.
type mulTile func(c, init, a, b *float32, m, k, cStep, initStep, aRowStep, aColStep, bStep int)

type block [blockDepth * copiedStep]float32

var blockPool = sync.Pool{New: func() any { return new(block) }}

// panels gives width columns of the second factor, from column j on.
type panels func(j, width int) Matrix

// Mul sets c to init + a·b. init is Zero, c itself, or any other view such as a repeated bias. Only a may be
// transposed. Each element is summed in the order of k, so the result does not depend on how c is cut among callers.
func Mul(c, init, a, b Matrix) { active().mul(c, init, a, b) }

func (s *set) mul(c, init, a, b Matrix) {
	b.requireRows(a.Cols, c.Cols)
	s.mulPanels(c, init, a, func(j, width int) Matrix {
		return Matrix{b.Data[j:], b.Rows, width, b.RowStep, 1}
	})
}

// Pack copies b, which may be transposed, so that the columns for each tile are one run of memory. Column j's run
// starts at packed[j*b.Rows]. It pays when b is wide and meets many rows.
func Pack(packed []float32, b Matrix) { active().pack(packed, b) }

func (s *set) pack(packed []float32, b Matrix) {
	for j := 0; j < b.Cols; {
		width := s.panelWidth(b.Cols - j)
		s.copy(Dense(packed[j*b.Rows:], b.Rows, width), b.Columns(j, j+width))
		j += width
	}
}

// MulPacked is Mul for a b that has been through Pack.
func MulPacked(c, init, a Matrix, packed []float32) { active().mulPacked(c, init, a, packed) }

func (s *set) mulPacked(c, init, a Matrix, packed []float32) {
	s.mulPanels(c, init, a, func(j, width int) Matrix { return Dense(packed[j*a.Cols:], a.Cols, width) })
}

func (s *set) panelWidth(cols int) int {
	if s.mulTiles == nil {
		return min(cols, PackCols)
	}
	return widest(s.mulTiles, cols).width
}

func (s *set) mulPanels(c, init, a Matrix, b panels) {
	m, n, k := c.Rows, c.Cols, a.Cols
	c.requireRows(m, n)
	a.require(m, k)
	if init.Data != nil {
		init.requireRows(m, n)
	}
	switch {
	case m == 0 || n == 0 || k == 0:
		s.copy(c, init)
	case s.mulTiles == nil:
		mulGo(c, init, a, b)
	case m <= blockRows && k <= blockDepth:
		s.mulBlock(c, init, a, b, 0)
	default:
		for top := 0; top < m; top += blockRows {
			bottom := min(top+blockRows, m)
			part, from := c.Slice(top, bottom), init.Slice(top, bottom)
			for p := 0; p < k; p += blockDepth {
				s.mulBlock(part, from, a.Slice(top, bottom).Columns(p, min(p+blockDepth, k)), b, p)
				from = part
			}
		}
	}
}

// mulBlock multiplies at most blockRows by blockDepth of a with b's rows from p on. The narrow inputs of most layers
// are read where they lie; a wide one is copied first, when the copy is used often enough to pay.
func (s *set) mulBlock(c, init, a Matrix, b panels, p int) {
	if c.Cols >= 2*PackCols && max(a.RowStep, a.ColStep) > copiedStep {
		spare := blockPool.Get().(*block)
		defer blockPool.Put(spare)
		a = s.copyBlock(spare[:], a)
	}
	for j := 0; j < c.Cols; {
		t := widest(s.mulTiles, c.Cols-j)
		panel := b(j, t.width)
		from, fromStep := init.start(j)
		t.run(&c.Data[j], from, &a.Data[0], &panel.Data[p*panel.RowStep], c.Rows, a.Cols,
			4*c.RowStep, fromStep, 4*a.RowStep, 4*a.ColStep, 4*panel.RowStep)
		j += t.width
	}
}

// copyBlock copies a into spare along whichever direction its elements are adjacent.
func (s *set) copyBlock(spare []float32, a Matrix) Matrix {
	if a.ColStep != 1 && a.RowStep == 1 {
		return s.copyBlock(spare, a.T()).T()
	}
	copied := Matrix{spare, a.Rows, a.Cols, copiedStep, 1}
	s.copy(copied, a)
	return copied
}

func mulGo(c, init, a Matrix, b panels) {
	reference.copy(c, init)
	for j := 0; j < c.Cols; j += PackCols {
		panel := b(j, min(PackCols, c.Cols-j))
		for i := range c.Rows {
			row := c.Row(i)[j : j+panel.Cols]
			for p := range a.Cols {
				addScaled(row, panel.Row(p), a.Data[i*a.RowStep+p*a.ColStep])
			}
		}
	}
}

func addScaled(dst, src []float32, factor float32) {
	for j, v := range src[:len(dst)] {
		dst[j] += factor * v
	}
}
