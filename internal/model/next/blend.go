package next

import (
	"context"
	"slices"

	"glacis/internal/nn"
)

// blend is a conditional logit: a weight for each feature, and a softmax over the techniques of a domain.
type blend []float32

const (
	blendEpochs  = 16
	blendPenalty = 0.002
)

// lessons are transitions with their candidates' features.
type lessons struct {
	transitions []transition
	x           []*nn.Tensor
}

func (b *background) lessons(transitions []transition) lessons {
	l := lessons{transitions, make([]*nn.Tensor, len(transitions))}
	nn.Parallel(len(transitions), func(i int) { l.x[i] = b.features(transitions[i].history) })
	return l
}

// fit learns the weights from the families that are wanted. A transition's features come from the other families alone,
// as those of a new intrusion will. The features of the group that is named stay at zero weight.
func (l lessons) fit(ctx context.Context, c *Corpus, wanted func(family int) bool, without group) (blend, error) {
	var chosen []int
	for i, t := range l.transitions {
		if wanted(t.family) {
			chosen = append(chosen, i)
		}
	}
	nn.Parallel(c.families, func(family int) {
		if wanted(family) {
			h := c.habits(func(other int) bool { return other != family && wanted(other) })
			for i, t := range l.transitions {
				if t.family == family {
					h.fill(c.Vocabulary, t.history, l.x[i])
				}
			}
		}
	})
	return l.refit(ctx, c.Vocabulary, chosen, without)
}

func (l lessons) refit(ctx context.Context, v *Vocabulary, chosen []int, without group) (blend, error) {
	params := nn.NewParams(1)
	w, n := params.Uniform("blend", 1, featureCount, 0), len(v.Techniques)
	_, err := nn.Train(ctx, params, nn.Training{
		Epochs: blendEpochs, Examples: len(chosen), Batch: 32, Adam: nn.Adam{Rate: 0.05}, Schedule: nn.Cosine(0.05),
		AfterStep: func() { clear(w.Data[without.from:without.to]) },
		Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
			rows, mask, labels := make([]*nn.Tensor, len(examples)), t.Zeros(len(examples), n), make([]int32, len(examples))
			for i, example := range examples {
				lesson := l.transitions[chosen[example]]
				rows[i], labels[i] = t.MatMulT(w, l.x[chosen[example]]), int32(lesson.next)
				for c := range n {
					mask.Row(i)[c] = excluded * indicator(c == lesson.history[0] || v.domain(c) != v.domain(lesson.next))
				}
			}
			return t.AddScaled(t.CrossEntropy(t.Add(t.Stack(rows...), mask), labels, nil), t.Sum(t.Mul(w, w)), blendPenalty)
		},
	})
	return slices.Clone(w.Data), err
}

func (w blend) logits(x *nn.Tensor) []float32 {
	var t nn.Tape
	return t.MatMulT(nn.NewTensor(1, featureCount, w), x).Data
}

// chances turns logits into probabilities: ics is the share of that domain, and the last technique gets none.
func (v *Vocabulary) chances(logits []float32, last int, ics float32) []float32 {
	n := len(logits)
	byDomain := nn.NewTensor(2, n, nil)
	for c, logit := range logits {
		byDomain.Row(0)[c], byDomain.Row(1)[c] = excluded, excluded
		if c != last {
			byDomain.Row(v.domain(c))[c] = logit
		}
	}
	var t nn.Tape
	p, chances := t.Softmax(byDomain), make([]float32, n)
	for c := range chances {
		chances[c] = p.Row(v.domain(c))[c] * [2]float32{1 - ics, ics}[v.domain(c)] * indicator(c != last)
	}
	return normalised(chances)
}

// icsShare is the chance that what follows a technique is of ICS.
func (h *habits) icsShare(v *Vocabulary, last int) float32 {
	if v.domain(last) == 1 {
		return 1 - h.crossing(1)
	}
	return h.crossing(0)
}
