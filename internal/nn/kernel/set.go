package kernel

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// set is the assembly for one instruction set. The zero value of a field selects the plain Go form.
type set struct {
	name      string
	mulTiles  []tile[mulTile]
	sumTiles  []tile[sumTile]
	dotTiles  []tile[dotTile]
	moveTiles []tile[moveTile]
	copyTiles []tile[copyTile]
	each      [funcCount]eachLoop
	dotLoop   func(a, b *float32, n int) float32
	dropLoop  func(dst, src *float32, lanes *uint32, n int, first, key uint32, threshold, scale float32)
	adamLoop  func(w, grad, mean, square *float32, n int, beta1, beta2, rate, epsilon, gradScale, keep float32)
}

// tile is a routine for a fixed number of columns. Lists of tiles run from the widest down to a width of 1, so any
// number of columns is covered without masks or padding.
type tile[F any] struct {
	width int
	run   F
}

func widest[F any](tiles []tile[F], cols int) *tile[F] {
	i := 0
	for tiles[i].width > cols {
		i++
	}
	return &tiles[i]
}

var reference = &set{name: "go"}

var active = sync.OnceValue(func() *set { return choose(supported(), os.Getenv("GLACIS_KERNELS")) })

// choose takes the first of the sets, from the one named widest on, that agrees with the reference.
func choose(sets []*set, widest string) *set {
	sets = append(sets, reference)
	first := slices.IndexFunc(sets, func(s *set) bool { return strings.EqualFold(s.name, widest) })
	for _, s := range sets[max(0, first):] {
		if s != reference && s.verify() == nil {
			return s
		}
	}
	return reference
}

// Name says which kernels are in use: avx512, avx2, neon or go.
func Name() string { return active().name }
