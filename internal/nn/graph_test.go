package nn

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestBadGraphsAreRefused(t *testing.T) {
	for name, lists := range map[string][3][]int32{
		"target outside":  {{0}, {2}, nil},
		"negative source": {{-1}, {0}, nil},
		"missing target":  {{0, 1}, {0}, nil},
		"missing kind":    {{0, 1}, {0, 1}, {0}},
		"negative kind":   {{0}, {1}, {-1}},
	} {
		if _, err := NewGraph(2, lists[0], lists[1], lists[2]); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

// The comparison with PyTorch Geometric fits in one block. This one spans several, with full and sparse bundles.
func TestTypedSAGEMatchesItsFormula(t *testing.T) {
	const nodes, in, out, kinds = 3*blockRows + 5, 7, 21, 6
	g, p := randomGraph(t, nodes, 6*nodes, kinds), NewParams(1)
	x, l := p.Uniform("x", nodes, in, 1), NewSAGE(p, "l", in, out, kinds, Identity)
	count, want := map[[2]int32]float32{}, NewTensor(nodes, out, nil)
	send := func(u, v int32, weight []float32, factor float32) {
		for i, w := range weight[:in*out] {
			want.Row(int(v))[i%out] += factor * x.Row(int(u))[i/out] * w
		}
	}
	for e, v := range g.to {
		count[[2]int32{v, g.kind[e]}]++
	}
	for e, v := range g.to {
		send(g.from[e], v, l.Weight.Data[g.kind[e]*in*out:], 1/count[[2]int32{v, g.kind[e]}])
	}
	for v := range int32(nodes) {
		send(v, v, l.Root.Data, 1)
	}
	requireClose(t, "output", l.Apply(new(Tape), g, x).Data, want.Data)
}

func TestGraphsWithoutEdgesOrNodes(t *testing.T) {
	for _, nodes := range []int{0, 1, 3} {
		g, err := NewGraph(nodes, nil, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		p := NewParams(1)
		x := p.Uniform("x", nodes, 4, 1)
		layers := []graphLayer{
			NewSAGE(p, "a", 4, 4, 3, Tanh), NewGAT(p, "b", 4, 2, 2, Tanh), NewGCN(p, "c", 4, 5, Tanh), NewGCN(p, "d", 5, 2, Tanh),
		}
		err = CheckGradient(p, func(t *Tape) *Tensor {
			h := x
			for _, l := range layers {
				h = l.Apply(t, g, h)
			}
			scores := t.EdgeDot(g, h, h)
			onEdges := t.Add(t.BinaryCrossEntropy(scores, nil, nil), t.Mean(t.Gather(h, nil)))
			return t.Add(onEdges, probe(t, t.Add(h, t.Propagate(g, h, scores))))
		})
		if err != nil {
			t.Errorf("%d nodes: %v", nodes, err)
		}
	}
}

func TestProductsOfEveryShapeAreCutUpRight(t *testing.T) {
	for _, size := range [][3]int{{3, 700, 600}, {800, 3, 600}, {3100, 9, 5}, {5, 0, 5}} {
		p := NewParams(1)
		x, w, bias := p.Uniform("x", size[0], size[1], 0.3), p.Uniform("w", size[1], size[2], 0.3), p.Uniform("b", 1, size[2], 1)
		want := NewTensor(x.Rows, w.Cols, slices.Repeat(bias.Data, x.Rows))
		for i := range want.Data {
			for k, v := range x.Row(i / w.Cols) {
				want.Data[i] += v * w.Row(k)[i%w.Cols]
			}
			want.Data[i] = max(0, want.Data[i])
		}
		requireClose(t, "product", new(Tape).Affine(x, w, bias, ReLU).Data, want.Data)
	}
}

func TestRepeatedStepsReuseTheirMemory(t *testing.T) {
	const rows = 400
	for name, build := range operations(t, rows) {
		p, tape := NewParams(1), NewTape(1)
		x, y, op := p.Uniform("x", rows, 6, 1), p.Uniform("y", rows, 6, 1), build(p)
		var buffers []int
		for range 6 {
			tape.Backward(tape.Sum(op(tape, x, y)))
			tape.Reset()
			seen := map[*float32]bool{}
			for _, list := range tape.arena.free {
				for _, buffer := range list {
					if seen[&buffer[:1][0]] {
						t.Fatalf("%s frees a buffer twice", name)
					}
					seen[&buffer[:1][0]] = true
				}
			}
			buffers = append(buffers, len(seen))
		}
		if buffers[5] != buffers[3] {
			t.Errorf("%s: the number of buffers keeps changing: %v", name, buffers)
		}
	}
}

func TestParallelRunsEveryTaskOnceWhenNestedAndConcurrent(t *testing.T) {
	var counts [4 * 9 * 7]atomic.Int32
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for range 50 {
				Parallel(9, func(i int) { Parallel(7, func(j int) { counts[(caller*9+i)*7+j].Add(1) }) })
			}
		})
	}
	callers.Wait()
	for i := range counts {
		if n := counts[i].Load(); n != 50 {
			t.Fatalf("task %d ran %d times, want 50", i, n)
		}
	}
}
