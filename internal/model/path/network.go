package path

import (
	"fmt"
	"math"

	"glacis/internal/nn"
)

// Method is a way to price steps.
type Method string

// The methods.
const (
	Kinds   Method = "kinds"
	Paper   Method = "paper"
	Network Method = "network"
)

// Methods are all of them, the simplest first.
var Methods = []Method{Kinds, Paper, Network}

// Title is the method's name in a table.
func (m Method) Title() string {
	return map[Method]string{Kinds: "Search, one fitted weight a kind", Paper: "Paper's network, then search", Network: "Network, trained on whole paths"}[m]
}

const (
	width   = 32 // of a state's embedding
	hidden  = 64 // of the MLP's first layer
	dropout = 0.2
)

// scorer gives each step a score: the logit of its probability. That is the table's, plus the mean of what its members add.
type scorer struct {
	method  Method
	params  *nn.Params
	members []*member
}

// committee is how many networks the method Network trains, each from other starting weights. Their mean errs less
// than any one, which tells in a large estate, where many paths are nearly as good as the best.
const committee = 3

func newScorer(method Method, v *vocabulary, seed uint64) *scorer {
	n := &scorer{method: method, params: nn.NewParams(seed)}
	switch method {
	case Kinds:
		n.members = []*member{{kinds: &nn.Embedding{Table: n.params.Uniform("kinds", len(v.Kinds), 1, 0)}}}
	case Paper:
		n.members = []*member{newMember(n.params, "", v)}
	default:
		for i := range committee {
			n.members = append(n.members, newMember(n.params, fmt.Sprint(i, "."), v))
		}
	}
	return n
}

func (n *scorer) scores(t *nn.Tape, p *pack) *nn.Tensor {
	scores := nn.NewTensor(len(p.table), 1, p.table)
	for _, m := range n.members {
		scores = t.AddScaled(scores, m.apply(t, p), 1/float32(len(n.members)))
	}
	return scores
}

// member is one network or, if it has only kinds, one weight for each kind of step.
type member struct {
	kinds                  *nn.Embedding
	embed                  *nn.Linear
	layers                 []*nn.SAGE
	from, to, ends, places *nn.Linear // the first layer of the MLP, in parts
	head                   *nn.MLP
}

func newMember(p *nn.Params, prefix string, v *vocabulary) *member {
	inputs := len(v.Traits) + statePlaces
	part := func(name string, inputs int) *nn.Linear {
		return nn.NewLinear(p, prefix+name, inputs, hidden, nn.Identity)
	}
	n := &member{kinds: nn.NewEmbedding(p, prefix+"kinds", len(v.Kinds), hidden), embed: nn.NewLinear(p, prefix+"embed", inputs, width, nn.ReLU)}
	for _, name := range []string{"first", "second"} {
		n.layers = append(n.layers, nn.NewSAGE(p, prefix+name, width, width, 2*len(v.Kinds), nn.ReLU))
	}
	n.from, n.to, n.ends, n.places = part("from", inputs+width), part("to", inputs+width), part("ends", 2*inputs), part("places", stepPlaces)
	n.head = nn.NewMLP(p, prefix+"head", nn.ReLU, hidden, width, 1)
	return n
}

func (n *member) apply(t *nn.Tape, p *pack) *nn.Tensor {
	if n.head == nil {
		return n.kinds.Apply(t, p.slot)
	}
	h := n.embed.Apply(t, p.states)
	for _, layer := range n.layers {
		h = t.Dropout(layer.Apply(t, p.graph, h), dropout)
	}
	h = t.Concat(p.states, h)
	ends := t.Reshape(t.Gather(p.states, p.ends), len(p.samples), 2*p.states.Cols)
	steps := t.GatherSum(nn.ReLU, nn.Pick{From: n.from.Apply(t, h), Rows: p.from}, nn.Pick{From: n.to.Apply(t, h), Rows: p.to},
		nn.Pick{From: n.kinds.Table, Rows: p.slot}, nn.Pick{From: n.ends.Apply(t, ends), Rows: p.sample}, nn.Pick{From: n.places.Apply(t, p.places)})
	return n.head.Apply(t, steps)
}

// shrink draws each input's weights towards zero together (the group lasso of Yuan and Lin, 2006). An input that does
// not matter then drops out, instead of serving to memorise paths or changing with the size of the estate.
func (n *member) shrink(by float64) {
	for _, layer := range []*nn.Linear{n.embed, n.from, n.to, n.ends, n.places} {
		for input := range layer.Weight.Rows {
			row, squares := layer.Weight.Row(input), 1e-12
			for _, w := range row {
				squares += float64(w * w)
			}
			kept := float32(max(0, 1-by/math.Sqrt(squares/float64(len(row)))))
			for i := range row {
				row[i] *= kept
			}
		}
	}
}

func sigmoid(score float32) float64 { return 1 / (1 + math.Exp(-float64(score))) }

// pricesOf turns scores into prices: the negative logarithms of their probabilities.
func pricesOf(scores []float32) []float64 {
	prices := make([]float64, len(scores))
	for e, score := range scores {
		prices[e] = max(0, -float64(score)) + math.Log1p(math.Exp(-math.Abs(float64(score))))
	}
	return prices
}

// pathLoss is the negative logarithm of the recorded path's probability among all walks between its ends.
func pathLoss(s *sample, scores []float32) (float64, []float64) {
	prices := pricesOf(scores)
	all, slopes := s.walks(prices, nil)
	recorded, uses := s.walks(prices, s.fits)
	for e, score := range scores {
		slopes[e] = (slopes[e] - uses[e]) * sigmoid(-score)
	}
	return all - recorded, slopes
}

// stepLoss is the paper's masked, weighted cross-entropy. A random part of the steps off the path is masked, as are
// those that the record does not decide, and the steps on it weigh more.
func (p *pack) stepLoss(t *nn.Tape, scores *nn.Tensor) *nn.Tensor {
	const negativesKept, positiveWeight = 24, 2 // for each step on the path
	targets, weights := make([]float32, len(p.from)), make([]float32, len(p.from))
	for i, s := range p.samples {
		kept := negativesKept * float64(len(s.line)) / float64(len(s.Steps))
		for e := range s.Steps {
			switch at := p.firsts[i] + e; {
			case s.taken[e]:
				targets[at], weights[at] = 1, positiveWeight
			case !s.fits[e] && t.Rand().Float64() < kept:
				weights[at] = 1
			}
		}
	}
	return t.BinaryCrossEntropy(scores, targets, weights)
}
