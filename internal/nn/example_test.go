package nn_test

import (
	"context"
	"fmt"
	"log"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

type classifier struct {
	params *nn.Params
	conv   *nn.SAGE
	head   *nn.Linear
}

func newClassifier(hidden int) *classifier {
	p := nn.NewParams(1)
	return &classifier{p, nn.NewSAGE(p, "conv", 1, hidden, 2, nn.ReLU), nn.NewLinear(p, "head", hidden, 2, nn.Identity)}
}

func (c *classifier) logits(t *nn.Tape, g *nn.Graph, x *nn.Tensor) *nn.Tensor {
	return c.head.Apply(t, c.conv.Apply(t, g, x))
}

// A model learns that a node's class is the kind of the edge into it, is stored, and labels the two nodes whose
// classes it was not told.
func Example() {
	g, err := nn.NewGraph(5, []int32{0, 0, 0, 0}, []int32{1, 2, 3, 4}, []int32{0, 1, 1, 0})
	if err != nil {
		log.Fatal(err)
	}
	x, labels := nn.NewTensor(5, 1, []float32{1, 1, 1, 1, 1}), []int32{-1, 0, 1, -1, -1}

	hidden := 8
	model := newClassifier(hidden)
	_, err = nn.Train(context.Background(), model.params, nn.Training{
		Epochs: 50, Adam: nn.Adam{Rate: 0.05},
		Loss: func(t *nn.Tape, _ []int) *nn.Tensor { return t.CrossEntropy(model.logits(t, g, x), labels, nil) },
	})
	if err != nil {
		log.Fatal(err)
	}
	file, err := nn.Encode(nn.Card{Model: "example", Version: 1, Data: "a star of five nodes"}, hidden, model.params)
	if err != nil {
		log.Fatal(err)
	}

	stored, err := nn.Decode(file, "example", 1, &hidden)
	if err != nil {
		log.Fatal(err)
	}
	loaded := newClassifier(hidden)
	if err := stored.Fill(loaded.params); err != nil {
		log.Fatal(err)
	}
	logits := loaded.logits(new(nn.Tape), g, x)
	fmt.Println(metric.Order(logits.Row(3))[0], metric.Order(logits.Row(4))[0])
	// Output: 1 0
}
