package process

import (
	"cmp"
	"context"
	"math"

	"glacis/internal/nn"
)

// network is given a window with one tag's present value hidden, and predicts the linear model's error for that tag with
// a spread. The spread is what tells a pump's switching, which nothing foretells, from a fault.
type network struct {
	n                        int
	first, second            *nn.Linear
	which, mean, spread, own *nn.Embedding // by tag; own has the two biases
}

const (
	hidden    = 128
	batch     = 256
	mostSteps = 24_000
	widestLog = 3 // of the spread, either way
	farthest  = 5 // standard deviations that an input may be from its mean
)

func newNetwork(params *nn.Params, n int) *network {
	return &network{n, nn.NewLinear(params, "process.first", (lags+1)*n, hidden, nn.Identity), nn.NewLinear(params, "process.second", hidden, hidden, nn.ELU),
		nn.NewEmbedding(params, "process.which", n, hidden), &nn.Embedding{Table: params.Uniform("process.mean", n, hidden, 0.05)},
		&nn.Embedding{Table: params.Uniform("process.spread", n, hidden, 0.05)}, &nn.Embedding{Table: params.Uniform("process.own", n, 2, 0)}}
}

// rest goes on from the first layer's sums.
func (net *network) rest(t *nn.Tape, sums *nn.Tensor, tags []int32) (mean, logSpread *nn.Tensor) {
	h, own := net.second.Apply(t, t.Activate(t.AddScaled(sums, net.which.Apply(t, tags), 3), nn.ELU)), net.own.Apply(t, tags)
	return t.Add(t.RowDot(h, net.mean.Apply(t, tags)), t.Columns(own, 0, 1)), t.Add(t.RowDot(h, net.spread.Apply(t, tags)), t.Columns(own, 1, 2))
}

// predictAll hides each tag in turn. The first layer is computed once, and each tag's own part taken off again.
func (net *network) predictAll(t *nn.Tape, window []float32) (mean, logSpread *nn.Tensor) {
	x, tags := t.Zeros(1, len(window)-1), make([]int32, net.n)
	for i := range x.Data {
		x.Data[i] = bounded(window[i], farthest)
	}
	whole, sums := net.first.Apply(t, x).Data[:hidden], t.Zeros(net.n, hidden)
	for j := range tags {
		tags[j] = int32(j)
		row, weights := sums.Row(j)[:hidden], net.first.Weight.Row(j)[:hidden]
		for k, value := 0, x.Data[j]; k < hidden; k++ {
			row[k] = whole[k] - value*weights[k]
		}
	}
	return net.rest(t, sums, tags)
}

// noisy returns a window as another instrument would have shown it.
func (m *Model) noisy(rows *series, end int, noise []float32, into []float32) []float32 {
	rows.window(end, into)
	for lag := range lags + 1 {
		for j := range m.Tags {
			into[lag*len(m.Tags)+j] += m.Tags[j].Noise * noise[lag*len(m.Tags)+j]
		}
	}
	return into
}

func (m *Model) trainNetwork(ctx context.Context, params *nn.Params, rows *series, ends []int, o Options) error {
	const epochs = 20
	n, width, noise := len(m.Tags), m.width(), newNoise(o.Seed, m.width())
	steps := int(cmp.Or(o.Effort, 1) * float64(min(len(ends)*n/10, mostSteps)))
	weights := make([]float32, n*(width+1)) // the linear model's, by tag
	for i, w := range m.linear.Data {
		weights[i%n*(width+1)+i/n] = w
	}
	_, err := nn.Train(ctx, params, nn.Training{
		Epochs: epochs, Examples: max(1, steps/epochs) * batch, Batch: batch, Shard: batch / 2, Seed: o.Seed, Progress: o.Progress,
		Adam: nn.Adam{Rate: 0.005, WeightDecay: 0.02}, Schedule: nn.Cosine(0.1),
		Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
			windows, x, own, tags := t.Zeros(len(examples), width+1), t.Zeros(len(examples), width), t.Zeros(len(examples), width+1), make([]int32, len(examples))
			for i := range examples {
				j := t.Rand().IntN(n)
				window, row := m.noisy(rows, ends[t.Rand().IntN(len(ends))], noise.draw(t.Rand()), windows.Row(i)), x.Row(i)
				for k := range row {
					if row[k] = window[k]; row[k] > farthest || row[k] < -farthest {
						row[k] = bounded(row[k], farthest)
					}
				}
				copy(own.Row(i), weights[j*(width+1):])
				tags[i], row[j] = int32(j), 0
			}
			mean, logSpread := m.net.rest(t, m.net.first.Apply(t, x), tags)
			logSpread = t.Map(logSpread, func(s float32) (float32, float32) {
				return bounded(s, widestLog), float32(indicator(s == bounded(s, widestLog)))
			})
			surprise := t.Mul(t.Sub(t.RowDot(windows, own), mean), t.Activate(t.Scale(logSpread, -1), nn.Exp))
			// The likelihood is Student's with five degrees of freedom, so that a rare event does not bend the rest.
			return t.Mean(t.Add(logSpread, t.Map(surprise, func(z float32) (float32, float32) {
				return 3 * float32(math.Log1p(float64(z*z/5))), 6 * z / (5 + z*z)
			})))
		},
	})
	return err
}
