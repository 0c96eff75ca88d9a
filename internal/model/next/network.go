package next

import (
	"context"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
)

// design is one variant of the paper's network.
type design struct {
	decoder   string
	attention bool   // RGAT rather than RGCN
	without   string // a relation or a feature
}

const (
	networkEpochs = 120 // the paper's, as is the rate; each takes all pairs at once
	networkRate   = 0.01
	identitySize  = 16
)

// network encodes the subgraph in two relational layers, and decodes pairs of techniques.
type network struct {
	*decoder
	params   *nn.Params
	graph    *subgraph
	identity *nn.Tensor
	layers   [2]func(*nn.Tape, *nn.Tensor) *nn.Tensor
}

func newNetwork(v *Vocabulary, g *subgraph, d design, seed uint64) *network {
	n := &network{params: nn.NewParams(seed), graph: g, identity: nn.NewTensor(g.Nodes(), identitySize, nil)}
	if d.without != identityFeature {
		n.identity = n.params.Uniform("identity", g.Nodes(), identitySize, 0.1)
	}
	for i, in := range [2]int{g.x.Cols + identitySize, vectorSize} {
		name, act := [2]string{"first", "second"}[i], [2]nn.Activation{nn.ReLU, nn.Identity}[i]
		if d.attention {
			n.layers[i] = newRGAT(n.params, name, g, in, act)
		} else {
			layer := nn.NewRGCN(n.params, name, in, vectorSize, 2*len(relations), 0, act)
			n.layers[i] = func(t *nn.Tape, x *nn.Tensor) *nn.Tensor { return layer.Apply(t, g.Graph, x) }
		}
	}
	n.decoder = newDecoder(n.params, d.decoder, func(from, to int) bool { return d.without != rulesFeature && v.BreaksRules(from, to) })
	return n
}

// newRGAT is relational graph attention across relations (Busbridge et al., 2019). Each node has a row for each kind of
// edge, holding its features under that kind's weight.
func newRGAT(params *nn.Params, name string, g *subgraph, in int, act nn.Activation) func(*nn.Tape, *nn.Tensor) *nn.Tensor {
	kinds := int32(2 * len(relations))
	weight, root := params.Glorot(name+".weight", in, int(kinds)*vectorSize), nn.NewLinear(params, name+".root", in, vectorSize, nn.Identity)
	key, query := params.Glorot(name+".key", vectorSize, 1), params.Glorot(name+".query", vectorSize, 1)
	sender, receiver, own := make([]int32, len(g.from)), make([]int32, len(g.from)), make([]int32, g.Nodes())
	for e := range g.from {
		sender[e], receiver[e] = g.from[e]*kinds+g.kind[e], g.to[e]*kinds+g.kind[e]
	}
	for i := range own {
		own[i] = int32(i)
	}
	messages, _ := nn.NewGraph(g.Nodes()*int(kinds), sender, g.to, nil) // the subgraph's edges were checked
	into := nn.GroupBy(g.to, g.Nodes())
	return func(t *nn.Tape, x *nn.Tensor) *nn.Tensor {
		y := t.Reshape(t.MatMul(x, weight), messages.Nodes(), vectorSize)
		scores := t.GatherSum(nn.LeakyReLU(0.2), nn.Pick{From: t.MatMul(y, key), Rows: sender}, nn.Pick{From: t.MatMul(y, query), Rows: receiver})
		return t.GatherSum(act, nn.Pick{From: t.Propagate(messages, y, t.SoftmaxBy(into, scores)), Rows: own}, nn.Pick{From: root.Apply(t, x)})
	}
}

func (n *network) vectors(t *nn.Tape) *nn.Tensor {
	return n.layers[1](t, t.Dropout(n.layers[0](t, t.Concat(n.graph.x, n.identity)), 0.3))
}

// train tells the positive pairs from the negative ones, which may be drawn anew for each step.
func (n *network) train(ctx context.Context, positive []pair, negative func(*rand.Rand) []pair, seed uint64, progress func(nn.Progress)) error {
	_, err := nn.Train(ctx, n.params, nn.Training{
		Epochs: networkEpochs, Seed: seed, Adam: nn.Adam{Rate: networkRate, WeightDecay: 0.1}, Schedule: nn.Cosine(0.05), Progress: progress,
		Loss: func(t *nn.Tape, _ []int) *nn.Tensor {
			pairs := slices.Concat(positive, negative(t.Rand()))
			targets := make([]float32, len(pairs))
			for i := range positive {
				targets[i] = 1
			}
			return t.BinaryCrossEntropy(n.logits(t, n.vectors(t), pairs), targets, nil)
		},
	})
	return err
}

// corrupted returns, for each pair, some with another technique of the same domain in second place.
func (v *Vocabulary) corrupted(pairs []pair, each int, random *rand.Rand) (negative []pair) {
	for _, p := range pairs {
		for drawn := 0; drawn < each; {
			if to := random.IntN(len(v.Techniques)); v.domain(to) == v.domain(p.to) {
				negative, drawn = append(negative, pair{p.from, to}), drawn+1
			}
		}
	}
	return negative
}

// ranking trains a network to rank all techniques, for which the paper's negatives, which break a rule, teach too little.
func (c *Corpus) ranking(ctx context.Context, g *subgraph, d design, transitions []transition, seed uint64, progress func(nn.Progress)) (*network, error) {
	n, positive := newNetwork(c.Vocabulary, g, d, seed), pairsOf(transitions)
	return n, n.train(ctx, positive, func(random *rand.Rand) []pair { return c.corrupted(positive, 4, random) }, seed, progress)
}

// pairsOf returns the distinct pairs of some transitions.
func pairsOf(transitions []transition) (pairs []pair) {
	seen := map[pair]bool{}
	for _, t := range transitions {
		if p := (pair{t.history[0], t.next}); !seen[p] {
			seen[p], pairs = true, append(pairs, p)
		}
	}
	return pairs
}
