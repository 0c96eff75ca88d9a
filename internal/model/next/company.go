package next

import (
	"context"
	"math"

	"glacis/internal/nn"
)

// company predicts the rest of a set of techniques from a part of it. It is a denoising autoencoder with a multinomial
// loss (Liang et al., 2018) that is also told how large the part is, since short reports favour other techniques.
type company struct {
	techniques int
	net        *nn.MLP
}

const (
	companyHidden = 96
	companyEpochs = 80
	excluded      = -1e4 // added to a logit, it leaves the softmax
)

func newCompany(params *nn.Params, techniques int) *company {
	net := nn.NewMLP(params, "company", nn.ReLU, techniques+2, companyHidden, techniques)
	net.Dropout = 0.25
	return &company{techniques, net}
}

// logits scores every technique for each of some sets, and excludes those in it. least is the size below which a set is
// taken for the start of a longer one.
func (c *company) logits(t *nn.Tape, sets [][]int, least int) *nn.Tensor {
	x, mask := t.Zeros(len(sets), c.techniques+2), t.Zeros(len(sets), c.techniques)
	for i, set := range sets {
		row, size := x.Row(i), float64(max(len(set), least))
		for _, technique := range set {
			row[technique], mask.Row(i)[technique] = float32(1/math.Sqrt(float64(len(set)+1))), excluded
		}
		if row[c.techniques] = float32(math.Log1p(size) / 3); size == 0 {
			row[c.techniques+1] = 1
		}
	}
	return t.Add(c.net.Apply(t, x), mask)
}

// chances returns the probability of each technique to be one more of each set.
func (c *company) chances(sets [][]int, least int) *nn.Tensor {
	var t nn.Tape
	return t.Softmax(c.logits(&t, sets, least))
}

func (c *company) train(ctx context.Context, params *nn.Params, sets [][]int, seed uint64, progress func(nn.Progress)) error {
	_, err := nn.Train(ctx, params, nn.Training{
		Epochs: companyEpochs, Examples: len(sets), Batch: 128, Seed: seed, Progress: progress,
		Adam: nn.Adam{Rate: 0.006, WeightDecay: 0.05}, Schedule: nn.Cosine(0.2),
		Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
			shown, hidden := make([][]int, len(examples)), make([][]int, len(examples))
			for i, example := range examples {
				share := 0.3 + 0.6*t.Rand().Float64()
				for _, technique := range sets[example] {
					if t.Rand().Float64() < share {
						shown[i] = append(shown[i], technique)
					} else {
						hidden[i] = append(hidden[i], technique)
					}
				}
			}
			return multinomial(t, c.logits(t, shown, 0), hidden)
		},
	})
	return err
}

// multinomial is the mean loss of drawing each row's techniques from its softmax. A row counts as the root of their number.
func multinomial(t *nn.Tape, logits *nn.Tensor, drawn [][]int) *nn.Tensor {
	p := t.Softmax(logits.Detach())
	slope, sum := make([]float32, len(p.Data)), 0.0
	for i, techniques := range drawn {
		each := float32(1 / math.Sqrt(float64(max(len(techniques), 1))) / float64(len(drawn)))
		row := slope[i*p.Cols:][:p.Cols]
		for j, chance := range p.Row(i) {
			row[j] = chance * each * float32(len(techniques))
		}
		for _, j := range techniques {
			row[j] -= each
			sum -= float64(each) * math.Log(float64(p.Row(i)[j])+1e-12)
		}
	}
	loss := t.Custom(1, 1, func(grad []float32) {
		into := t.Grad(logits)
		for i, s := range slope {
			into[i] += grad[0] * s
		}
	}, logits)
	loss.Data[0] = float32(sum)
	return loss
}
