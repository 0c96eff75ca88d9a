package path

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
)

// Attribution is the Shapley value of one input: what knowing it adds, on average over the orders in which inputs
// might become known, to the logarithm of the model's probability of a path. Over several paths it is their mean.
type Attribution struct {
	Input string  `json:"input"`
	Sort  string  `json:"sort"` // StepKind or NodeFeature
	Value float64 `json:"value"`
}

// The sorts of input.
const (
	StepKind    = "step kind"
	NodeFeature = "node feature"
)

// Explain attributes one predicted path to the model's inputs, the weightiest first.
func (p *Predictor) Explain(path Prediction, seed uint64) []Attribution {
	const orders = 32
	return p.Vocabulary.attributions(p.scorer.shapley(p.Vocabulary, path.sample, path.sample.alongside(path.line), orders, seed))
}

// explain attributes recorded paths to the model's inputs.
func (m *Model) explain(ctx context.Context, samples []*sample, seed uint64) ([]Attribution, error) {
	const mostPaths, mostSteps, orders = 100, 20_000, 2
	var chosen []*sample
	steps := 0
	for _, i := range rand.New(rand.NewPCG(seed, 2)).Perm(len(samples)) {
		s := samples[i]
		if s.covered() && len(chosen) < mostPaths && steps < mostSteps {
			chosen, steps = append(chosen, s), steps+len(s.Steps)
		}
	}
	each := make([][]float64, len(chosen))
	nn.Parallel(len(chosen), func(i int) {
		if ctx.Err() == nil {
			each[i] = m.scorer.shapley(m.Vocabulary, chosen[i], chosen[i].fits, orders, seed+uint64(i))
		}
	})
	means := make([]float64, len(m.Vocabulary.Kinds)+len(m.Vocabulary.Traits))
	for _, values := range each {
		for i, value := range values {
			means[i] += value / float64(len(each))
		}
	}
	return m.Vocabulary.attributions(means), ctx.Err()
}

func (v *vocabulary) attributions(values []float64) []Attribution {
	all := []Attribution{}
	for i, value := range values {
		switch {
		case math.Abs(value) < 0.0005: // it changes no probability by a thousandth
		case i < len(v.Kinds):
			all = append(all, Attribution{cmp.Or(v.Kinds[i], "silent"), StepKind, value})
		default:
			all = append(all, Attribution{v.Traits[i-len(v.Kinds)].String(), NodeFeature, value})
		}
	}
	slices.SortStableFunc(all, func(a, b Attribution) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	return all
}

// game returns the worth of knowing some inputs, which are the kinds and then the traits: the logarithm of the
// probability of the marked steps. A trait that is not known is at its mean in every state. The steps of a kind that
// is not known are like those of a kind that the model never met.
func (n *scorer) game(v *vocabulary, s *sample, marks []bool) func(known []bool) float64 {
	whole, t := newPack(v, []*sample{s}), new(nn.Tape)
	p := *whole
	p.states, p.slot = nn.NewTensor(whole.states.Rows, whole.states.Cols, nil), slices.Clone(whole.slot)
	return func(known []bool) float64 {
		copy(p.states.Data, whole.states.Data)
		for row := range p.states.Rows {
			for i, mean := range v.Means {
				if !known[len(v.Kinds)+i] {
					p.states.Row(row)[i] = mean
				}
			}
		}
		slots := slices.Clone(whole.slot)
		for e, slot := range slots {
			if slot >= 0 && !known[slot] {
				slots[e] = -1
			}
		}
		if !slices.Equal(slots, p.slot) {
			p.slot = slots
			p.connect()
		}
		defer t.Reset()
		return s.logShare(pricesOf(n.scores(t, &p).Data), marks)
	}
}

func (n *scorer) shapley(v *vocabulary, s *sample, marks []bool, orders int, seed uint64) []float64 {
	return shapley(len(v.Kinds)+len(v.Traits), n.game(v, s, marks), orders, seed)
}

// shapley estimates Shapley values from random orders, each also taken backwards (Castro, Gómez and Tejada, 2009).
// They add up to the worth of everything less the worth of nothing.
func shapley(players int, worth func(known []bool) float64, orders int, seed uint64) []float64 {
	r, values, known := rand.New(rand.NewPCG(seed, 3)), make([]float64, players), make([]bool, players)
	nothing := worth(known)
	var order []int
	for round := range orders {
		if slices.Reverse(order); round%2 == 0 {
			order = r.Perm(players)
		}
		clear(known)
		before := nothing
		for _, player := range order {
			known[player] = true
			after := worth(known)
			values[player], before = values[player]+(after-before)/float64(orders), after
		}
	}
	return values
}
