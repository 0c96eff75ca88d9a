// Package nn trains and runs small neural networks, graph networks above all, on the processor.
//
// Everything is a matrix of float32. A model registers its weights in a [Params], and computes with the methods of a
// [Tape], which run at once and remember how to pass gradients back. Operations are coarse (a whole graph
// convolution with its activation is one), so nothing the size of edges × features is ever stored, and their memory
// is reused from step to step. [Train] is the one training loop, and [Encode] the one file format.
//
//	params := nn.NewParams(seed)
//	conv := nn.NewSAGE(params, "conv", features, 32, kinds, nn.ReLU)
//	head := nn.NewMLP(params, "head", nn.ReLU, 32, 16, classes)
//	result, err := nn.Train(ctx, params, nn.Training{
//		Epochs: 100,
//		Loss: func(t *nn.Tape, _ []int) *nn.Tensor {
//			return t.CrossEntropy(head.Apply(t, conv.Apply(t, graph, x)), labels, nil)
//		},
//	})
//
// Work is spread over all cores, but cut up by its size alone and summed in a fixed order: a seed gives the same bits
// whatever the number of cores. Shapes that do not fit are a fault in the model's code, and panic.
package nn
