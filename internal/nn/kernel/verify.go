package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// trial is one size of problem on which a set is compared with the reference.
type trial struct {
	rows, cols, depth int
	seed              uint64
}

// verify runs every routine of s beside the reference, in about a millisecond. Tiles are taken widest first, so a
// width with every bit set meets each of them, and both loops of each function; the rows make a whole and a partial tile.
func (s *set) verify() error { return trial{rows: 7, cols: 255, depth: 3}.compare(s) }

func (t trial) compare(s *set) error {
	r := rand.New(rand.NewPCG(t.seed, 0))
	// Rows are spaced apart, so that a write beside them shows as a difference too.
	random := func(rows, cols int) Matrix {
		step := cols + 1 + r.IntN(3)
		m := Matrix{make([]float32, (rows+1)*step), rows, cols, step, 1}
		for i := range m.Data {
			m.Data[i] = 4*r.Float32() - 2
		}
		return m
	}
	start, other := random(t.rows, t.cols), random(t.rows, t.cols)
	a, aTurned, b := random(t.rows, t.depth), random(t.depth, t.rows).T(), random(t.depth, t.cols)
	entries := t.rows * min(2, t.depth, t.cols+1)
	row, col := make([]int32, entries), make([]int32, entries)
	for e := range row {
		row[e], col[e] = 1+r.Int32N(int32(t.rows)), r.Int32N(int32(t.depth))
	}
	pattern, _ := SparseOf(t.rows+1, t.depth, row, col)
	n := min(len(start.Data)/4, t.cols) // the length of the arrays for loops over elements

	routines := map[string]func(s *set, out Matrix){
		"Mul":            func(s *set, out Matrix) { s.mul(out, out, a, b) },
		"transposed Mul": func(s *set, out Matrix) { s.mul(out, Repeat(other.Row(0), t.rows), aTurned, b) },
		"Sum":            func(s *set, out Matrix) { s.sum(pattern, out, other, 1, a.Data, b) },
		"Sum from zero":  func(s *set, out Matrix) { s.sum(pattern, out, Zero, 1, a.Data, b) },
		"Dots":           func(s *set, out Matrix) { s.dots(pattern, out.Data, 1, other, b) },
		"AddPicked":      func(s *set, out Matrix) { s.addPicked(out, b, col[:min(t.rows, entries)]) },
		"Copy":           func(s *set, out Matrix) { s.copy(out, other) },
		"Dot":            func(s *set, out Matrix) { out.Data[0] = s.dot(other.Data[:n], start.Data) },
		"Dropout":        func(s *set, out Matrix) { s.dropout(out.Data[:n], other.Data, 0.3, uint32(t.seed)+9, t.depth) },
		"Adam": func(s *set, out Matrix) {
			squares := out.Data[3*n:][:n]
			reference.apply(Product, squares, squares, squares, 0)
			s.adam(AdamStep{0.9, 0.8, 0.7, 0.6, 0.5, 0.4}, out.Data[:n], out.Data[n:], out.Data[2*n:], squares)
		},
	}
	for f := range funcCount {
		routines[fmt.Sprint("function ", f)] = func(s *set, out Matrix) {
			s.apply(f, out.Data[:n], other.Data, other.Data[1:], 0.3)
		}
	}
	// Rounding grows with the length of a sum, and a wrong or missing term is about 1.
	tolerance := 2e-6 * float64(4+max(t.depth, t.cols))
	for name, run := range routines {
		got, want := start, start
		got.Data, want.Data = slices.Clone(start.Data), slices.Clone(start.Data)
		run(s, got)
		run(reference, want)
		for i, v := range want.Data {
			if got.Data[i] != v && !(math.Abs(float64(got.Data[i]-v)) <= tolerance) {
				return fmt.Errorf("%s %s on %+v: element %d is %v, not %v", s.name, name, t, i, got.Data[i], v)
			}
		}
	}
	return nil
}
