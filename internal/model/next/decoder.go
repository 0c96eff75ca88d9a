package next

import "glacis/internal/nn"

// Decoders are the ways to score a pair of techniques from their vectors. The first is the default.
var Decoders = []string{"mlp", "dot", "cosine", "euclidean", "bilinear"}

const vectorSize = 32

// pair is a transition without its history.
type pair struct{ from, to int }

// decoder gives the logit that one technique follows another.
type decoder struct {
	name     string
	mlp      *nn.MLP
	bilinear *nn.Tensor
	// The last layer scales the score, which a cosine or a distance needs to become a logit, and adds the rules' weight.
	last  *nn.Linear
	rules func(from, to int) bool
}

func newDecoder(params *nn.Params, name string, rules func(from, to int) bool) *decoder {
	d := &decoder{name: name, last: nn.NewLinear(params, "decoder.last", 2, 1, nn.Identity), rules: rules}
	copy(d.last.Weight.Data, []float32{1, 0})
	switch name {
	case "mlp":
		d.mlp = nn.NewMLP(params, "decoder.mlp", nn.ReLU, 2*vectorSize, vectorSize, 1)
	case "bilinear":
		d.bilinear = params.Glorot("decoder.bilinear", vectorSize, vectorSize)
	}
	return d
}

func (d *decoder) logits(t *nn.Tape, vectors *nn.Tensor, pairs []pair) *nn.Tensor {
	from, to, broken := make([]int32, len(pairs)), make([]int32, len(pairs)), t.Zeros(len(pairs), 1)
	for i, p := range pairs {
		from[i], to[i], broken.Data[i] = int32(p.from), int32(p.to), 4*indicator(d.rules(p.from, p.to))
	}
	a, b := t.Gather(vectors, from), t.Gather(vectors, to)
	var score *nn.Tensor
	switch d.name {
	case "mlp":
		score = d.mlp.Apply(t, t.Concat(a, b))
	case "dot":
		score = t.RowDot(a, b)
	case "cosine":
		score = t.Scale(t.RowDot(t.Normalize(a), t.Normalize(b)), 4)
	case "euclidean":
		score = t.Scale(t.Norm(t.Sub(a, b)), -1)
	default:
		score = t.RowDot(t.MatMul(a, d.bilinear), b)
	}
	return d.last.Apply(t, t.Concat(score, broken))
}

// after scores every technique as the one to follow.
func (d *decoder) after(vectors *nn.Tensor, last, techniques int) []float32 {
	pairs := make([]pair, techniques)
	for c := range pairs {
		pairs[c] = pair{last, c}
	}
	return d.logits(&nn.Tape{}, vectors, pairs).Data
}

func (d *decoder) weights() []*nn.Tensor {
	all := []*nn.Tensor{d.last.Weight, d.last.Bias}
	if d.bilinear != nil {
		return append(all, d.bilinear)
	}
	for i := 0; d.mlp != nil && i < len(d.mlp.Layers); i++ {
		all = append(all, d.mlp.Layers[i].Weight, d.mlp.Layers[i].Bias)
	}
	return all
}

// copyFrom takes the weights of another decoder of the same name.
func (d *decoder) copyFrom(other *decoder) {
	for i, w := range other.weights() {
		copy(d.weights()[i].Data, w.Data)
	}
}
