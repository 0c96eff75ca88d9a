package path

import (
	"cmp"
	"context"
	"math/rand/v2"

	"glacis/internal/nn"
	"glacis/internal/nn/split"
)

// Options steer training and evaluation.
type Options struct {
	Method   Method // empty for the one that does best on the validation data
	Epochs   int    // 0 for a number that suits the data
	Seed     uint64
	Explain  bool // also attribute held-out paths to the inputs
	Progress func(stage string, p nn.Progress)
}

func (o Options) reporter(stage string) func(nn.Progress) {
	return func(p nn.Progress) {
		if o.Progress != nil {
			o.Progress(stage, p)
		}
	}
}

// part is samples, and the same in packs.
type part struct {
	samples []*sample
	packs   []*pack
}

// course is what every method learns from.
type course struct {
	Options
	vocabulary           *vocabulary
	training, validation part
}

const packSamples = 8

func newCourse(ctx context.Context, examples []*Example, sets split.Sets, o Options) (*course, error) {
	o.reporter("Finding the ways between each path's ends")(nn.Progress{})
	training, err := newSamples(ctx, split.Pick(examples, sets.Train), true)
	if err != nil {
		return nil, err
	}
	rand.New(rand.NewPCG(o.Seed, 0)).Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	c := &course{Options: o, vocabulary: newVocabulary(training)}
	c.vocabulary.see(training)
	c.vocabulary.measure(training)
	c.training = part{training, newPacks(c.vocabulary, training, min(packSamples, 1+len(training)/32))}
	c.validation, err = c.vocabulary.unseen(ctx, split.Pick(examples, sets.Validation))
	return c, err
}

// unseen prepares examples that are only to be predicted.
func (v *vocabulary) unseen(ctx context.Context, examples []*Example) (part, error) {
	samples, err := newSamples(ctx, examples, false)
	if err != nil {
		return part{}, err
	}
	v.see(samples)
	return part{samples, newPacks(v, samples, packSamples)}, nil
}

func (p part) judge(n *scorer) *verdict { return judge(p.samples, n.guesses(p.packs)) }

// fit trains one method. Both networks, with any physics, have the same start, rate and schedule.
func (c *course) fit(ctx context.Context, method Method, w physics, stage string) (*scorer, error) {
	n := newScorer(method, c.vocabulary, c.Seed)
	for i := range n.members {
		report := c.reporter(stage)
		err := c.fitMember(ctx, &scorer{method, n.params, n.members[i : i+1]}, w, c.Seed+uint64(i), func(p nn.Progress) {
			p.Epoch, p.Epochs, p.Step, p.Steps = i*p.Epochs+p.Epoch, len(n.members)*p.Epochs, i*p.Steps+p.Step, len(n.members)*p.Steps
			report(p)
		})
		if err != nil {
			return nil, err
		}
	}
	return n, nil
}

// fitMember trains a scorer of one member.
func (c *course) fitMember(ctx context.Context, n *scorer, w physics, seed uint64, report func(nn.Progress)) error {
	const batch, usualEpochs, fewestSteps = 4, 20, 400
	const rate, sparsity = 0.006, 0.05
	method, packs := n.method, c.training.packs
	plan := nn.Training{Examples: len(packs), Batch: batch, Shard: 1, Seed: seed, Schedule: nn.Cosine(0.05), Progress: report,
		Epochs: cmp.Or(c.Epochs, max(usualEpochs, min(100, fewestSteps*batch/len(packs)))),
		Adam:   nn.Adam{Rate: rate, WeightDecay: 0.1, Clip: 1},
		Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
			p := packs[examples[0]]
			scores := n.scores(t, p)
			if method != Paper {
				return p.mean(t, scores, pathLoss)
			}
			return t.Add(p.stepLoss(t, scores), p.mean(t, scores, w.loss))
		},
		Validate: func(*nn.Tape) float64 {
			v := c.validation.judge(n)
			return v.merit() + v.precision()/100 // on few paths many epochs tie
		},
	}
	if method == Kinds {
		plan.Epochs, plan.Adam = (plan.Epochs+1)/2, nn.Adam{Rate: 0.1}
	} else {
		step, steps := 0, plan.Epochs*((len(packs)+batch-1)/batch)
		plan.AfterStep = func() {
			n.members[0].shrink(sparsity * rate * plan.Schedule(step, steps))
			step++
		}
	}
	_, err := nn.Train(ctx, n.params, plan)
	return err
}
