package next

import (
	"context"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// simpleRivals are those that only count.
func (s *study) simpleRivals() []rival {
	counting := func(name string, score func(h *habits, last int) func(c int) float32) rival {
		return rival{name, metric.Baseline, func(_ context.Context, wanted func(int) bool) (scorer, error) {
			h := s.habits(wanted)
			return func(history []int) []float32 {
				scores, of := make([]float32, len(s.Techniques)), score(h, history[0])
				for c := range scores {
					scores[c] = of(c)
				}
				return scores
			}, nil
		}}
	}
	inSets := s.background.InSets
	return []rival{
		counting("Popularity in flows", func(h *habits, _ int) func(int) float32 { return func(c int) float32 { return h.Present[c] } }),
		counting("Markov", func(h *habits, last int) func(int) float32 {
			return func(c int) float32 { return float32(h.Follows[last][c]) + h.Present[c]/100 }
		}),
		counting("Markov, tactic order and report popularity", func(h *habits, last int) func(int) float32 {
			const trust = 10
			stages, _ := h.nextStages(s.Vocabulary, last)
			inStage := make([]float32, len(stages))
			for c, n := range inSets {
				for _, stage := range s.stagesOf[c] {
					inStage[stage] += n + 1
				}
			}
			return func(c int) float32 {
				score := float32(h.Follows[last][c])
				for _, stage := range s.stagesOf[c] {
					score += trust * stages[stage] * (inSets[c] + 1) / inStage[stage]
				}
				return score
			}
		}),
	}
}

func (s *study) teaching(wanted func(int) bool) []transition {
	return s.transitions(func(f *story) bool { return wanted(f.family) })
}

// naiveBayes takes the latest techniques to be drawn independently, given the next.
func (s *study) naiveBayes(_ context.Context, wanted func(int) bool) (scorer, error) {
	n := len(s.Techniques)
	before, total, prior := make([]map[int]int16, n), make([]float32, n), make([]float32, n)
	for _, t := range s.teaching(wanted) {
		prior[t.next]++
		for _, seen := range t.history[:min(len(t.history), recent)] {
			count(&before[t.next], seen)
			total[t.next]++
		}
	}
	return func(history []int) []float32 {
		scores := make([]float32, n)
		for c := range scores {
			scores[c] = log(prior[c] + 0.01)
			for _, seen := range history[:min(len(history), recent)] {
				scores[c] += log((float32(before[c][seen]) + 1) / (total[c] + float32(n)))
			}
		}
		return scores
	}, nil
}

// classifier trains a softmax over all techniques on whatever a function makes of histories.
func (s *study) classifier(name string, build func(*nn.Params) func(*nn.Tape, [][]int) *nn.Tensor) rival {
	return rival{name, metric.Baseline, func(ctx context.Context, wanted func(int) bool) (scorer, error) {
		params, lessons := nn.NewParams(s.Seed), s.teaching(wanted)
		logits := build(params)
		_, err := nn.Train(ctx, params, nn.Training{
			Epochs: 12, Examples: len(lessons), Batch: 64, Seed: s.Seed, Adam: nn.Adam{Rate: 0.02, WeightDecay: 0.1}, Schedule: nn.Cosine(0.05),
			Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
				histories, labels := make([][]int, len(examples)), make([]int32, len(examples))
				for i, example := range examples {
					histories[i], labels[i] = lessons[example].history, int32(lessons[example].next)
				}
				return t.CrossEntropy(logits(t, histories), labels, nil)
			},
		})
		return func(history []int) []float32 { return logits(&nn.Tape{}, [][]int{history}).Data }, err
	}}
}

// logistic sees the history, with more weight on its end, and the last technique's tactics.
func (s *study) logistic(params *nn.Params) func(*nn.Tape, [][]int) *nn.Tensor {
	n := len(s.Techniques)
	weight, bias := params.Uniform("weight", n+len(s.stages), n, 0), params.Uniform("bias", 1, n, 0)
	return func(t *nn.Tape, histories [][]int) *nn.Tensor {
		x := t.Zeros(len(histories), weight.Rows)
		for i, history := range histories {
			for j, w := range recency(history) {
				x.Row(i)[history[j]] += w
			}
			for _, stage := range s.stagesOf[history[0]] {
				x.Row(i)[n+stage] = 0.5
			}
		}
		return t.Affine(x, weight, bias, nn.Identity)
	}
}

func (s *study) lstm(params *nn.Params) func(*nn.Tape, [][]int) *nn.Tensor {
	const steps = 6
	embedding, memory := nn.NewEmbedding(params, "embedding", len(s.Techniques), vectorSize), nn.NewLSTM(params, "lstm", vectorSize, vectorSize)
	head := nn.NewLinear(params, "head", vectorSize, len(s.Techniques), nn.Identity)
	return func(t *nn.Tape, histories [][]int) *nn.Tensor {
		var ids []int32
		for back := steps - 1; back >= 0; back-- {
			for _, history := range histories {
				if ids = append(ids, -1); back < len(history) {
					ids[len(ids)-1] = int32(history[back])
				}
			}
		}
		return head.Apply(t, t.Dropout(memory.Last(t, embedding.Apply(t, ids), steps), 0.3))
	}
}
