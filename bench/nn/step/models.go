package main

import (
	"slices"

	"glacis/internal/nn"
)

// The sizes in models.py.
const (
	features, hidden, classes = 32, 64, 8
	kinds, bases              = 8, 4
	steps, plant              = 10, 50
)

type convolution interface {
	Apply(t *nn.Tape, g *nn.Graph, x *nn.Tensor) *nn.Tensor
}

// build returns the function that computes a model's logits.
func build(model string, p *nn.Params, g *nn.Graph, x *nn.Tensor) func(t *nn.Tape) *nn.Tensor {
	if model == "gcn-lstm" {
		first, second := nn.NewGCN(p, "first", features, 123, nn.LeakyReLU(0.1)), nn.NewLSTM(p, "second", 123, 69)
		head := nn.NewLinear(p, "head", 69, classes, nn.Identity)
		graphs := nn.Consecutive(slices.Repeat([]int{plant}, x.Rows/plant))
		return func(t *nn.Tape) *nn.Tensor {
			return head.Apply(t, second.Last(t, t.MeanBy(graphs, first.Apply(t, g, x)), steps))
		}
	}
	layer := func(name string, in int) convolution {
		switch model {
		case "sage":
			return nn.NewSAGE(p, name, in, hidden, 1, nn.ReLU)
		case "typed-sage":
			return nn.NewSAGE(p, name, in, hidden, kinds, nn.ReLU)
		case "rgcn":
			return nn.NewRGCN(p, name, in, hidden, kinds, bases, nn.ReLU)
		case "gcn":
			return nn.NewGCN(p, name, in, hidden, nn.ReLU)
		default:
			return nn.NewGAT(p, name, in, 4, hidden/4, nn.ReLU)
		}
	}
	first, second := layer("first", features), layer("second", hidden)
	head := nn.NewLinear(p, "head", hidden, classes, nn.Identity)
	return func(t *nn.Tape) *nn.Tensor { return head.Apply(t, second.Apply(t, g, first.Apply(t, g, x))) }
}
