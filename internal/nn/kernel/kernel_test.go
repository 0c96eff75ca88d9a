package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func eachSet(t *testing.T, test func(t *testing.T, s *set)) {
	for _, s := range append(supported(), reference) {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func TestEverySetAgreesWithTheReference(t *testing.T) {
	for _, s := range supported() {
		t.Run(s.name, rapid.MakeCheck(func(t *rapid.T) {
			size := trial{
				rapid.IntRange(0, 20).Draw(t, "rows"), rapid.IntRange(0, 300).Draw(t, "cols"),
				rapid.IntRange(0, 40).Draw(t, "depth"), rapid.Uint64().Draw(t, "seed"),
			}
			if err := size.compare(s); err != nil {
				t.Fatal(err)
			}
		}))
	}
}

// Small whole numbers multiply and add without rounding, so the result must be exact. The sizes cross every block
// boundary, and some make Mul copy a.
func TestMulAcrossBlocks(t *testing.T) {
	whole := func(rows, cols int) Matrix {
		m, r := Dense(make([]float32, rows*cols), rows, cols), rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
		for i := range m.Data {
			m.Data[i] = float32(r.IntN(9) - 4)
		}
		return m
	}
	eachSet(t, func(t *testing.T, s *set) {
		for _, size := range [][3]int{{blockRows + 85, 2*PackCols + 29, blockDepth + 21}, {5, 130, 300}, {50, 70, 200}, {200, 1, 9}} {
			m, n, k := size[0], size[1], size[2]
			for _, a := range []Matrix{whole(m, k), whole(k, m).T()} {
				b, c := whole(k, n), whole(m, n)
				s.mul(c, Zero, a, b)
				packed, again := make([]float32, k*n), whole(m, n)
				s.pack(packed, b)
				if s.mulPacked(again, Zero, a, packed); !slices.Equal(again.Data, c.Data) {
					t.Fatalf("%v: packing changes the product", size)
				}
				for at := 0; at < m*n; at += 11 {
					var want float32
					for p := range k {
						want += a.Data[at/n*a.RowStep+p*a.ColStep] * b.Data[p*n+at%n]
					}
					if c.Data[at] != want {
						t.Fatalf("%v: element %d is %v, want %v", size, at, c.Data[at], want)
					}
				}
			}
		}
	})
}

func TestFunctionsOverTheirWholeRange(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	inputs := []float32{nan, -inf, inf, 0, 1e-30, -1e30, 1e30}
	for x := float32(-100); x < 100; x += 0.037 {
		inputs = append(inputs, x)
	}
	inputs = append(inputs, nan)
	eachSet(t, func(t *testing.T, s *set) {
		for f, floor := range map[Func]float64{Exp: 1e-37, Sigmoid: 1e-37, Tanh: 3e-7, ELU: 2e-7, Leaky: 0} {
			got := make([]float32, len(inputs))
			s.apply(f, got, inputs, inputs, 0.2)
			for i, x := range inputs {
				g, want := float64(got[i]), float64(f.of(0, x, x, 0.2))
				if g != want && (math.IsNaN(g) != math.IsNaN(want) || math.Abs(g-want) > floor+5e-7*math.Abs(want)) {
					t.Fatalf("function %d of %v is %v, want %v", f, x, g, want)
				}
			}
		}
	})
}

func TestDropoutMasksAreFairAndIndependent(t *testing.T) {
	const n = 100_000
	ones := slices.Repeat([]float32{1}, n)
	mask := func(key uint32) []float32 {
		out := make([]float32, n)
		Dropout(out[:777], ones, 0.25, key, 0)
		Dropout(out[777:], ones, 0.25, key, 777)
		return out
	}
	a, b, whole := mask(1), mask(2), make([]float32, n)
	if Dropout(whole, ones, 0.25, 1, 0); !slices.Equal(a, whole) {
		t.Error("a mask applied in two parts differs from the whole")
	}
	for name, mean := range map[string]float32{"mask": Dot(a, ones), "two keys": Dot(a, b), "neighbours": Dot(a[1:], a)} {
		if math.Abs(float64(mean/n-1)) > 0.01 {
			t.Errorf("%s: mean %v, want 1", name, mean/n)
		}
	}
}

// Whichever single routine is broken, the check before first use must pass over its set.
func TestABrokenSetIsNeverChosen(t *testing.T) {
	for _, good := range supported() {
		if got := choose([]*set{good}, ""); got != good {
			t.Fatalf("%s is refused: %v", good.name, good.verify())
		}
		if got := choose([]*set{good}, "Go"); got != reference {
			t.Errorf("GLACIS_KERNELS=Go chose %s", got.name)
		}
		broken := map[string]*set{}
		damage := func(name string, i int) *set {
			s := *good
			s.mulTiles, s.sumTiles = slices.Clone(s.mulTiles), slices.Clone(s.sumTiles)
			s.dotTiles, s.moveTiles = slices.Clone(s.dotTiles), slices.Clone(s.moveTiles)
			s.copyTiles = slices.Clone(s.copyTiles)
			broken[fmt.Sprint(name, i)] = &s
			return &s
		}
		for i := range good.mulTiles {
			damage("mul", i).mulTiles[i].run = func(_, _, _, _ *float32, _, _, _, _, _, _, _ int) {}
		}
		for i := range good.sumTiles {
			damage("sum", i).sumTiles[i].run = func(_, _, _ *float32, _, _ *int32, _ *float32, _, _, _, _ int) {}
			damage("dots", i).dotTiles[i].run = func(_, _, _ *float32, _, _ *int32, _, _, _ int) {}
			damage("copy", i).copyTiles[i].run = func(_, _ *float32, _, _, _ int) {}
			damage("move", i).moveTiles[i].run = func(_, _ *float32, _, _ *int32, _, _, _ int) {}
		}
		for f := range good.each {
			damage("function", f).each[f] = good.each[(f+1)%len(good.each)]
		}
		damage("dot", 0).dotLoop = func(a, b *float32, n int) float32 { return good.dotLoop(a, b, n-1) }
		damage("dropout", 0).dropLoop = func(_, _ *float32, _ *uint32, _ int, _, _ uint32, _, _ float32) {}
		damage("adam", 0).adamLoop = func(_, _, _, _ *float32, _ int, _, _, _, _, _, _ float32) {}
		for name, s := range broken {
			if choose([]*set{s, good}, "") != good {
				t.Errorf("%s is chosen with %s broken", good.name, name)
			}
		}
	}
}

func TestBadBoundsNeverReachAssembly(t *testing.T) {
	m := func(rows, cols int) Matrix { return Dense(make([]float32, rows*cols), rows, cols) }
	pattern, _ := SparseOf(2, 3, []int32{0, 1}, []int32{2, 2})
	for name, call := range map[string]func(){
		"unequal depth":  func() { Mul(m(2, 2), Zero, m(2, 3), m(2, 2)) },
		"short data":     func() { Mul(m(2, 2), Zero, m(1, 2).Slice(0, 2), m(2, 2)) },
		"transposed b":   func() { Mul(m(2, 2), Zero, m(2, 2), m(2, 2).T()) },
		"column outside": func() { SparseOf(2, 3, []int32{0}, []int32{3}) },
		"short source":   func() { pattern.Sum(m(2, 4), Zero, 0, make([]float32, 2), m(2, 4)) },
		"few weights":    func() { pattern.Sum(m(2, 4), Zero, 0, make([]float32, 1), m(3, 4)) },
		"rows past end":  func() { pattern.Sum(m(2, 4), Zero, 1, make([]float32, 2), m(3, 4)) },
		"short dots":     func() { pattern.Dots(make([]float32, 1), 0, m(2, 4), m(3, 4)) },
		"pick outside":   func() { AddPicked(m(1, 4), m(2, 4), []int32{2}) },
		"short operand":  func() { Add.Apply(make([]float32, 9), make([]float32, 9), make([]float32, 8), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	for b.Loop() {
		choose(supported(), "")
	}
}
