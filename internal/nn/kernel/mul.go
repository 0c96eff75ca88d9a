package kernel

import "sync"

// Block sizes of the product, after Goto and van de Geijn: a tile's panel of b stays in the first-level cache while
// a block of a and a block of b stay in the second.
const (
	blockRows  = 192
	blockDepth = 256
	blockCols  = 128
	// cacheSpan is how many elements a strided panel may span before its rows start to evict each other.
	cacheSpan = 8192
	// copiedStep is the step of a copied block of a: not a power of two, so its rows fall in different cache sets.
	copiedStep = blockDepth + 16
)

// mulTile sets m rows of c, as wide as the tile, to init + a·b. Steps are in bytes, and m and k are positive.
type mulTile func(c, init, a, b *float32, m, k, cStep, initStep, aRowStep, aColStep, bStep int)

type blocks struct {
	b [blockDepth * blockCols]float32
	a [blockDepth * copiedStep]float32
}

var blockPool = sync.Pool{New: func() any { return new(blocks) }}

// Mul sets c to init + a·b. init is Zero, c itself, or any other view such as a repeated bias. Only a may be
// transposed. Each element is summed in the order of k, so the result does not depend on how c is cut among callers.
func Mul(c, init, a, b Matrix) { active().mul(c, init, a, b) }

func (s *set) mul(c, init, a, b Matrix) {
	m, n, k := c.Rows, c.Cols, a.Cols
	c.requireRows(m, n)
	a.require(m, k)
	b.requireRows(k, n)
	if init.Data != nil {
		init.requireRows(m, n)
	}
	switch {
	case m == 0 || n == 0:
	case k == 0:
		Copy(c, init)
	case s.mulTiles == nil:
		mulGo(c, init, a, b)
	default:
		for p := 0; p < k; p += blockDepth {
			q := min(p+blockDepth, k)
			for i := 0; i < m; i += blockRows {
				j := min(i+blockRows, m)
				s.mulBlock(c.Slice(i, j), init.Slice(i, j), a.Slice(i, j).Columns(p, q), b.Slice(p, q))
			}
			init = c
		}
	}
}

// mulBlock multiplies at most blockRows by blockDepth of a. The narrow matrices of most layers are read where they
// lie; wide ones are copied first, when the copy is used often enough to pay.
func (s *set) mulBlock(c, init, a, b Matrix) {
	copyA := c.Cols >= blockCols && max(a.RowStep, a.ColStep) > copiedStep
	copyB := c.Rows >= 48 && b.Rows*b.RowStep > cacheSpan && b.RowStep > s.mulTiles[0].width
	var spare *blocks
	if copyA || copyB {
		spare = blockPool.Get().(*blocks)
		defer blockPool.Put(spare)
	}
	if copyA {
		a = copyBlock(spare.a[:], a)
	}
	for lo := 0; lo < c.Cols; lo += blockCols {
		hi := min(lo+blockCols, c.Cols)
		if copyB {
			s.packPanels(spare.b[:], b.Columns(lo, hi))
		}
		for j := lo; j < hi; {
			t := widest(s.mulTiles, hi-j)
			panel, step := &b.Data[j], b.RowStep
			if copyB {
				panel, step = &spare.b[(j-lo)*b.Rows], t.width
			}
			from, fromStep := init.start(j)
			t.run(&c.Data[j], from, &a.Data[0], panel, c.Rows, a.Cols,
				4*c.RowStep, fromStep, 4*a.RowStep, 4*a.ColStep, 4*step)
			j += t.width
		}
	}
}

// copyBlock copies a into spare along whichever direction its elements are adjacent.
func copyBlock(spare []float32, a Matrix) Matrix {
	if a.ColStep != 1 && a.RowStep == 1 {
		return copyBlock(spare, a.T()).T()
	}
	copied := Matrix{spare, a.Rows, a.Cols, copiedStep, 1}
	Copy(copied, a)
	return copied
}

// packPanels lays out the columns of b for each tile as one run of memory.
func (s *set) packPanels(spare []float32, b Matrix) {
	for j := 0; j < b.Cols; {
		width := widest(s.mulTiles, b.Cols-j).width
		Copy(Dense(spare[j*b.Rows:], b.Rows, width), b.Columns(j, j+width))
		j += width
	}
}

func mulGo(c, init, a, b Matrix) {
	Copy(c, init)
	for i := range c.Rows {
		for p := range a.Cols {
			addScaled(c.Row(i), b.Row(p), a.Data[i*a.RowStep+p*a.ColStep])
		}
	}
}

func addScaled(dst, src []float32, factor float32) {
	for j, v := range src[:len(dst)] {
		dst[j] += factor * v
	}
}
