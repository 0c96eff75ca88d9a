package nn

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomGraph has loops, repeated edges and lone nodes. Kind 0 is common and the others are rare, so that plans get
// both full and sparse bundles.
func randomGraph(t testing.TB, nodes, edges, kinds int) *Graph {
	t.Helper()
	r := rand.New(rand.NewPCG(uint64(nodes), 7))
	from, to, kind := make([]int32, edges), make([]int32, edges), make([]int32, edges)
	for e := range from {
		from[e], to[e] = r.Int32N(int32(nodes-1)), r.Int32N(int32(nodes-1))
		if e%4 == 0 {
			kind[e] = r.Int32N(int32(kinds))
		}
	}
	g, err := NewGraph(nodes, from, to, kind)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// probe reduces x to a loss in which every element counts differently.
func probe(t *Tape, x *Tensor) *Tensor {
	factors := t.Zeros(x.Rows, x.Cols)
	for i := range factors.Data {
		factors.Data[i] = float32(math.Sin(float64(3*i+1)) / math.Sqrt(float64(len(x.Data))))
	}
	return t.Sum(t.Mul(x, factors))
}

func cycle(n, period int) []int32 {
	ids := make([]int32, n)
	for i := range ids {
		ids[i] = int32(i * i % period)
	}
	return ids
}

type graphLayer interface {
	Apply(*Tape, *Graph, *Tensor) *Tensor
}

type operation func(t *Tape, x, y *Tensor) *Tensor

// operations builds one use of everything differentiable, on two inputs of rows×6. rows is a multiple of 5.
func operations(tb testing.TB, rows int) map[string]func(p *Params) operation {
	g, groups, ids := randomGraph(tb, rows, 5*rows, 4), GroupBy(cycle(rows, 7), 8), cycle(rows, rows)
	ids[1] = -1
	plain := func(op operation) func(*Params) operation { return func(*Params) operation { return op } }
	// Each graph layer also meets a constant input, and an input that already has a gradient.
	onGraph := func(build func(p *Params) graphLayer) func(*Params) operation {
		return func(p *Params) operation {
			l, constant := build(p), NewParams(9).Uniform("", rows, 6, 1).Detach()
			return func(t *Tape, x, y *Tensor) *Tensor {
				return t.Concat(l.Apply(t, g, x), l.Apply(t, g, constant), l.Apply(t, g, y), y)
			}
		}
	}
	targets, weights := make([]float32, rows*6), make([]float32, rows*6)
	for i := range targets {
		targets[i], weights[i] = float32(i%2), float32(i%3)
	}
	labels := cycle(rows, 6)
	labels[2] = -1
	return map[string]func(*Params) operation{
		"arithmetic": plain(func(t *Tape, x, y *Tensor) *Tensor {
			z := t.Scale(x, 2)
			return t.Sub(t.Mul(t.Add(z, z), y), t.AddScaled(y, t.Mul(z, z), 0.3))
		}),
		"activations": plain(func(t *Tape, x, _ *Tensor) *Tensor {
			var parts []*Tensor
			for _, act := range []Activation{Identity, ReLU, LeakyReLU(0.1), ELU, Sigmoid, Tanh, Exp} {
				parts = append(parts, t.Activate(x, act))
			}
			return t.Stack(parts...)
		}),
		"dropout":   plain(func(t *Tape, x, y *Tensor) *Tensor { return t.Dropout(t.Mul(x, y), 0.4) }),
		"products":  plain(func(t *Tape, x, y *Tensor) *Tensor { return t.MatMul(t.MatMulT(x, t.Slice(y, 0, 4)), t.Slice(y, 1, 5)) }),
		"rows":      plain(func(t *Tape, x, y *Tensor) *Tensor { return t.Concat(t.RowDot(x, y), t.Norm(x), t.Normalize(y)) }),
		"ScaleRows": plain(func(t *Tape, x, y *Tensor) *Tensor { return t.ScaleRows(x, t.Columns(y, 1, 3)) }),
		"Reshape":   plain(func(t *Tape, x, _ *Tensor) *Tensor { return t.MeanOfHeads(t.Reshape(x, rows/5, 30), 3) }),
		"GatherSum": plain(func(t *Tape, x, y *Tensor) *Tensor {
			return t.GatherSum(Tanh, Pick{x, ids}, Pick{t.Scale(y, 2), ids}, Pick{From: y})
		}),
		"Softmax": plain(func(t *Tape, x, _ *Tensor) *Tensor { return t.Softmax(x) }),
		"pools": plain(func(t *Tape, x, y *Tensor) *Tensor {
			return t.Stack(t.SumBy(groups, x), t.MeanBy(groups, x), t.MaxBy(groups, y), t.KMaxBy(groups, y, 3))
		}),
		"SoftmaxBy": plain(func(t *Tape, x, y *Tensor) *Tensor { return t.Add(t.SoftmaxBy(groups, x), t.LogSoftmaxBy(groups, y)) }),
		"edges":     plain(func(t *Tape, x, y *Tensor) *Tensor { return t.Propagate(g, x, t.EdgeDot(g, x, y)) }),
		"losses": plain(func(t *Tape, x, y *Tensor) *Tensor {
			return t.Stack(t.BinaryCrossEntropy(x, targets, weights), t.CrossEntropy(y, labels, []float32{1, 2, 3, 4, 5, 6}),
				t.MeanSquaredError(x, y), t.MarginLoss(x, y, 0.5))
		}),
		"MLP": func(p *Params) operation {
			l := NewMLP(p, "l", Tanh, 6, 19, 3)
			l.Dropout = 0.2
			return func(t *Tape, x, _ *Tensor) *Tensor { return l.Apply(t, x) }
		},
		"Embedding": func(p *Params) operation {
			l := NewEmbedding(p, "l", rows, 5)
			return func(t *Tape, _, _ *Tensor) *Tensor { return l.Apply(t, ids) }
		},
		"LSTM": func(p *Params) operation {
			l := NewLSTM(p, "l", 6, 9)
			return func(t *Tape, x, y *Tensor) *Tensor {
				return t.Stack(l.Apply(t, x, 5), l.Last(t, y, 5), l.Last(t, y, 1))
			}
		},
		"Conv1D": func(p *Params) operation {
			l := NewConv1D(p, "l", 6, 5, 4, Tanh)
			return func(t *Tape, x, _ *Tensor) *Tensor { return l.Apply(t, groups, x) }
		},
		"SAGE":          onGraph(func(p *Params) graphLayer { return NewSAGE(p, "l", 6, 9, 1, Tanh) }),
		"typed SAGE":    onGraph(func(p *Params) graphLayer { return NewSAGE(p, "l", 6, 9, 5, Tanh) }),
		"RGCN":          onGraph(func(p *Params) graphLayer { return NewRGCN(p, "l", 6, 5, 4, 2, Tanh) }),
		"widening GCN":  onGraph(func(p *Params) graphLayer { return NewGCN(p, "l", 6, 17, Tanh) }),
		"narrowing GCN": onGraph(func(p *Params) graphLayer { return NewGCN(p, "l", 6, 3, Tanh) }),
		"GAT": onGraph(func(p *Params) graphLayer {
			l := NewGAT(p, "l", 6, 3, 5, ELU)
			l.Dropout = 0.3
			return l
		}),
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, rows := range []int{15, 2*blockRows + 16} {
		for name, build := range operations(t, rows) {
			p := NewParams(1)
			x, y, op := p.Uniform("x", rows, 6, 1), p.Uniform("y", rows, 6, 1), build(p)
			if err := CheckGradient(p, func(t *Tape) *Tensor { return probe(t, op(t, x, y)) }); err != nil {
				t.Errorf("%s on %d rows: %v", name, rows, err)
			}
		}
	}
}

func TestCheckGradientFindsAWrongCustomOperation(t *testing.T) {
	for slope, wrong := range map[float32]bool{2: false, 2.1: true} {
		p := NewParams(1)
		x := p.Uniform("x", 3, 2, 1)
		err := CheckGradient(p, func(t *Tape) *Tensor {
			out := t.Custom(1, 1, func(grad []float32) {
				sum := t.Grad(x)
				for i, v := range x.Data {
					sum[i] += grad[0] * slope * v
				}
			}, x)
			for _, v := range x.Data {
				out.Data[0] += v * v
			}
			return out
		})
		if (err != nil) != wrong || wrong && !strings.Contains(err.Error(), "x[") {
			t.Errorf("sum of squares with slope %v·x: %v", slope, err)
		}
	}
}
