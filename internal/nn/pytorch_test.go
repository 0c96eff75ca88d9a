package nn

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"glacis/internal/nn/kernel"
)

// golden is what bench/nn/golden.py recorded from PyTorch and PyTorch Geometric.
type golden struct {
	X, Adam                []float32
	From, To, Kind, Labels []int32
	Sizes                  []int
	Cases                  map[string]struct {
		Output             []float32
		Weights, Gradients map[string][]float32
	}
}

const goldenNodes, goldenFeatures = 12, 5

func readGolden(t *testing.T) (g golden) {
	t.Helper()
	text, err := os.ReadFile("testdata/pytorch.json")
	if err == nil {
		err = json.Unmarshal(text, &g)
	}
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// forward builds the named case's layer in p, and returns what computes its output.
func (d golden) forward(name string, p *Params, g *Graph) func(t *Tape, x *Tensor) *Tensor {
	const in = goldenFeatures
	groups := Consecutive(d.Sizes)
	onGraph := func(l graphLayer) func(*Tape, *Tensor) *Tensor {
		return func(t *Tape, x *Tensor) *Tensor { return l.Apply(t, g, x) }
	}
	switch name {
	case "Linear":
		return NewLinear(p, "l", in, 4, LeakyReLU(0.1)).Apply
	case "Embedding":
		l := NewEmbedding(p, "l", goldenNodes, 3)
		return func(t *Tape, _ *Tensor) *Tensor { return l.Apply(t, d.From) }
	case "SAGE":
		return onGraph(NewSAGE(p, "l", in, 4, 1, ReLU))
	case "typed SAGE":
		return onGraph(NewSAGE(p, "l", in, 4, 3, Tanh))
	case "RGCN":
		return onGraph(NewRGCN(p, "l", in, 4, 3, 0, Identity))
	case "RGCN with bases":
		return onGraph(NewRGCN(p, "l", in, 4, 3, 2, Sigmoid))
	case "widening GCN":
		return onGraph(NewGCN(p, "l", in, 9, ReLU))
	case "narrowing GCN":
		return onGraph(NewGCN(p, "l", in, 3, ReLU))
	case "GAT":
		return onGraph(NewGAT(p, "l", in, 2, 3, ELU))
	case "LSTM":
		l := NewLSTM(p, "l", in, 3)
		return func(t *Tape, x *Tensor) *Tensor { return l.Apply(t, x, 4) }
	case "Conv1D":
		l := NewConv1D(p, "l", in, 3, 4, Tanh)
		return func(t *Tape, x *Tensor) *Tensor { return t.KMaxBy(groups, l.Apply(t, groups, x), 2) }
	}
	return map[string]func(t *Tape, x *Tensor) *Tensor{
		"pools": func(t *Tape, x *Tensor) *Tensor {
			return t.Stack(t.SumBy(groups, x), t.MeanBy(groups, x), t.MaxBy(groups, x))
		},
		"SoftmaxBy": func(t *Tape, x *Tensor) *Tensor { return t.SoftmaxBy(groups, x) },
		"Softmax":   (*Tape).Softmax,
		"Normalize": (*Tape).Normalize,
		"edges":     func(t *Tape, x *Tensor) *Tensor { return t.Propagate(g, x, t.EdgeDot(g, x, t.Activate(x, Tanh))) },
		"CrossEntropy": func(t *Tape, x *Tensor) *Tensor {
			return t.CrossEntropy(t.Scale(x, 30), d.Labels, []float32{1, 2, 3, 4, 5})
		},
		"BinaryCrossEntropy": func(t *Tape, x *Tensor) *Tensor {
			return t.BinaryCrossEntropy(t.Scale(x, 30), slices.Repeat([]float32{0, 1}, 30), slices.Repeat([]float32{0, 1, 2}, 20))
		},
		"MeanSquaredError": func(t *Tape, x *Tensor) *Tensor { return t.MeanSquaredError(t.Slice(x, 0, 6), t.Slice(x, 6, 12)) },
		"MarginLoss":       func(t *Tape, x *Tensor) *Tensor { return t.MarginLoss(t.Slice(x, 0, 6), t.Slice(x, 6, 12), 0.5) },
	}[name]
}

func TestLayersMatchPyTorch(t *testing.T) {
	d := readGolden(t)
	g, err := NewGraph(goldenNodes, d.From, d.To, d.Kind)
	if err != nil || len(d.Cases) == 0 {
		t.Fatal(len(d.Cases), "cases:", err)
	}
	t.Log("kernels:", kernel.Name())
	for name, want := range d.Cases {
		t.Run(name, func(t *testing.T) {
			p := NewParams(1)
			x, forward := p.Uniform("x", goldenNodes, goldenFeatures, 0), d.forward(name, p, g)
			copy(x.Data, d.X)
			for weight, values := range want.Weights {
				copy(p.Get(weight).Data, values)
			}
			requireClose(t, "prediction", forward(new(Tape), x).Data, want.Output)
			tape := NewTape(1)
			for range 2 { // the second pass runs in the first one's used memory
				p.restore(p.snapshot(nil))
				tape.Backward(probe(tape, forward(tape, x)))
				tape.Reset()
				for weight, values := range want.Gradients {
					requireClose(t, "gradient of "+weight, p.Get(weight).param.sum, values)
				}
			}
		})
	}
}

func TestAdamMatchesPyTorch(t *testing.T) {
	d, p := readGolden(t), NewParams(1)
	x := p.Uniform("x", goldenNodes, goldenFeatures, 0)
	copy(x.Data, d.X)
	train(t, p, Training{
		Epochs: 5, Adam: Adam{Rate: 0.1, WeightDecay: 0.2, Clip: 1.2},
		Loss: func(t *Tape, _ []int) *Tensor { return probe(t, t.Mul(x, x)) },
	})
	requireClose(t, "x", x.Data, d.Adam)
}
