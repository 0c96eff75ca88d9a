package path

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
	"glacis/internal/twin"
)

// End names the end of a path that is asked for, the other being given.
type End int

// The ends.
const (
	Start End = iota
	Goal
)

func (e End) String() string { return []string{"start", "end"}[e] }

// question asks for one end of a path. Its candidates are only those that the search joins to the given end: the
// entries that lead to it, or the nodes that it leads to.
type question struct {
	view       *view
	asked      End
	given      twin.NodeID
	candidates []candidate
	answer     int // among the candidates, or -1
}

type candidate struct {
	node         twin.NodeID
	price, steps float32 // of the likeliest path between it and the given end
}

func (w *view) question(asked End, given attack.State) *question {
	g := w.Graph
	q := &question{view: w, asked: asked, given: g.Node(given), answer: -1}
	var entries []attack.State
	eligible, listed := make([]bool, g.States()), make([]bool, len(w.Twin.Nodes))
	for _, e := range w.Entries {
		entries, eligible[e.State] = append(entries, e.State), true
	}
	for _, d := range g.Distances(given, asked == Start, entries) {
		if n := g.Node(d.State); n != twin.None && n != q.given && !listed[n] && (asked == Goal || eligible[d.State]) {
			listed[n], q.candidates = true, append(q.candidates, candidate{n, float32(d.Price), float32(d.Steps)})
		}
	}
	return q
}

// questions asks for one end of each sample. Samples with the same other end share their candidates.
func questions(ctx context.Context, samples []*sample, asked End) []*question {
	type key struct {
		view  *view
		given attack.State
	}
	keyOf := func(s *sample) key { return key{s.view, []attack.State{s.goal, s.start}[asked]} }
	var keys []key
	at := map[key]int{}
	for _, s := range samples {
		if _, ok := at[keyOf(s)]; !ok {
			at[keyOf(s)], keys = len(keys), append(keys, keyOf(s))
		}
	}
	distinct, all := make([]question, len(keys)), make([]*question, len(samples))
	nn.Parallel(len(keys), func(i int) {
		if ctx.Err() == nil {
			distinct[i] = *keys[i].view.question(asked, keys[i].given)
		}
	})
	for i, s := range samples {
		all[i] = new(distinct[at[keyOf(s)]])
		answer := s.nodes[int(asked)*(len(s.nodes)-1)]
		all[i].answer = slices.IndexFunc(all[i].candidates, func(c candidate) bool { return c.node == answer })
	}
	return all
}

// classifiers rank the candidates for either end. Their input is what GraphSAGE's is, a node's traits beside the mean
// of its neighbours', so the encoder's first layer is that convolution. As it has no layer before it, any node can be
// encoded by itself, and training costs the same on estates of any size.
type classifiers struct {
	encoder, decoder *nn.MLP
	heads            [2]*nn.MLP
}

const (
	latent    = 16
	relations = 4
)

func newClassifiers(p *nn.Params, v *vocabulary) *classifiers {
	inputs := 2 * len(v.Traits)
	c := &classifiers{encoder: nn.NewMLP(p, "encoder", nn.ReLU, inputs, 64, 32, latent), decoder: nn.NewMLP(p, "decoder", nn.ReLU, latent, 32, 64, inputs)}
	for end := range c.heads {
		c.heads[end] = nn.NewMLP(p, End(end).String(), nn.ReLU, 2*latent+relations, 32, 1)
	}
	return c
}

// inputs has a row for the given end and then one for each candidate, question after question.
func inputs(t *nn.Tape, qs []*question) *nn.Tensor {
	rows, cols := len(qs), qs[0].view.traits.Cols
	for _, q := range qs {
		rows += len(q.candidates)
	}
	x := t.Zeros(rows, 2*cols)
	left := x.Data[:0]
	for _, q := range qs {
		around := q.view.around()
		left = append(append(left, q.view.traits.Row(int(q.given))...), around.Row(int(q.given))...)
		for _, c := range q.candidates {
			left = append(append(left, q.view.traits.Row(int(c.node))...), around.Row(int(c.node))...)
		}
	}
	return x
}

// scores has a row for each candidate of these questions, which all ask for the same end.
func (c *classifiers) scores(t *nn.Tape, qs []*question) *nn.Tensor {
	var own, given []int32
	var related []float32
	for i, q := range qs {
		first := int32(i + len(own))
		for j, to := range q.candidates {
			own, given = append(own, first+1+int32(j)), append(given, first)
			related = append(related, near(float64(to.price), 0.3), near(float64(to.price), 2), near(float64(to.steps), 2), near(float64(to.steps), 8))
		}
	}
	z := c.encoder.Apply(t, inputs(t, qs))
	return c.heads[qs[0].asked].Apply(t, t.Concat(t.Gather(z, own), t.Gather(z, given), nn.NewTensor(len(own), relations, related)))
}

// chances returns the probability of each candidate.
func (c *classifiers) chances(q *question) []float64 {
	const rows = 4096
	var chances []float64
	t, part, sum := new(nn.Tape), *q, 0.0
	for part.candidates = range slices.Chunk(q.candidates, rows) {
		for _, score := range c.scores(t, []*question{&part}).Data {
			chances = append(chances, math.Exp(float64(max(-500, min(score, 500)))))
			sum += chances[len(chances)-1]
		}
		t.Reset()
	}
	for i := range chances {
		chances[i] /= sum
	}
	return chances
}

// drawn returns the question with its answer first, and only a few of the other candidates.
func (q *question) drawn(r *rand.Rand) *question {
	const rivals = 31
	few := *q
	few.answer, few.candidates = 0, []candidate{q.candidates[q.answer]}
	for i := range min(rivals, len(q.candidates)) {
		if len(q.candidates) > rivals {
			i = r.IntN(len(q.candidates))
		}
		if i != q.answer {
			few.candidates = append(few.candidates, q.candidates[i])
		}
	}
	return &few
}

// fitEnds first teaches the encoder to compress nodes, which needs no recorded path, and then trains it together with
// both classifiers.
func (c *course) fitEnds(ctx context.Context, params *nn.Params, validation [2][]*question) (*classifiers, error) {
	const batch, fewestSteps, usualEpochs = 32, 200, 6
	ends := newClassifiers(params, c.vocabulary)
	all := slices.Concat(questions(ctx, c.training.samples, Start), questions(ctx, c.training.samples, Goal))
	if all = slices.DeleteFunc(all, func(q *question) bool { return q.answer < 0 }); len(all) == 0 {
		return ends, ctx.Err()
	}
	draw := func(t *nn.Tape, examples []int) (byEnd [2][]*question) {
		for _, i := range examples {
			byEnd[all[i].asked] = append(byEnd[all[i].asked], all[i].drawn(t.Rand()))
		}
		return byEnd
	}
	epochs := min(60, 1+fewestSteps*batch/len(all))
	plan := nn.Training{Epochs: epochs, Examples: len(all), Batch: batch, Shard: batch / 2, Seed: c.Seed, Schedule: nn.Cosine(0.05),
		Adam: nn.Adam{Rate: 0.005, WeightDecay: 0.1, Clip: 1}, Progress: c.reporter("Training the autoencoder"),
		Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
			byEnd := draw(t, examples)
			x := inputs(t, slices.Concat(byEnd[:]...))
			return t.MeanSquaredError(ends.decoder.Apply(t, ends.encoder.Apply(t, x)), x)
		},
	}
	if _, err := nn.Train(ctx, params, plan); err != nil {
		return nil, err
	}
	plan.Epochs, plan.Progress = max(epochs, usualEpochs), c.reporter("Training the classifiers of starts and ends")
	plan.Loss = func(t *nn.Tape, examples []int) *nn.Tensor {
		loss := t.Zeros(1, 1)
		for _, qs := range draw(t, examples) {
			var sizes []int
			answers := []int32{0}
			for i, q := range qs {
				sizes, answers = append(sizes, len(q.candidates)), append(answers, answers[i]+int32(len(q.candidates)))
			}
			if len(qs) > 0 {
				right := t.Gather(t.LogSoftmaxBy(nn.Consecutive(sizes), ends.scores(t, qs)), answers[:len(qs)])
				loss = t.AddScaled(loss, t.Sum(right), -1/float32(len(examples)))
			}
		}
		return loss
	}
	var checks []*question
	for _, i := range rand.New(rand.NewPCG(c.Seed, 1)).Perm(2 * len(validation[Start])) {
		if q := validation[i%2][i/2]; q.answer >= 0 && len(checks) < 1000 {
			checks = append(checks, q.drawn(rand.New(rand.NewPCG(c.Seed, uint64(i)))))
		}
	}
	plan.Validate = func(*nn.Tape) (likelihood float64) {
		for _, q := range checks {
			likelihood += math.Log(ends.chances(q)[0])
		}
		return likelihood / float64(len(checks))
	}
	_, err := nn.Train(ctx, params, plan)
	return ends, err
}

func rankAll(qs []*question, scores func(*question) []float64) metric.Ranks {
	ranks := make(metric.Ranks, len(qs))
	nn.Parallel(len(qs), func(i int) { ranks[i] = metric.Rank(scores(qs[i]), qs[i].answer, nil) })
	return ranks
}

// likelihoods is how the candidates rank without a model.
func (q *question) likelihoods() []float64 {
	scores := make([]float64, len(q.candidates))
	for i, c := range q.candidates {
		scores[i] = math.Exp(-math.Round(float64(c.price)*1e5) / 1e5)
	}
	return scores
}

// popularity ranks candidates by how often a node of that name was this end in training, then by the table.
func popularity(training []*sample, asked End) func(*question) []float64 {
	counts := map[string]float64{}
	for _, s := range training {
		counts[s.estate.Twin.Nodes[s.nodes[int(asked)*(len(s.nodes)-1)]].ShortName()]++
	}
	return func(q *question) []float64 {
		scores := q.likelihoods()
		for i, c := range q.candidates {
			scores[i] += counts[q.view.Twin.Nodes[c.node].ShortName()]
		}
		return scores
	}
}

func endTable(asked End, data string) metric.Table {
	return metric.Table{Name: asked.String() + "s", Title: "The " + asked.String() + " given the " + (1 - asked).String() + ", " + data,
		Measures: []metric.Measure{{Key: "top_1", Label: "Top 1"}, {Key: "top_5", Label: "Top 5"}, {Key: "top_10", Label: "Top 10"}, {Key: "mrr", Label: "MRR"}}}
}

// compareEnds sets a classifier beside its baselines, and returns its gain over the table in reciprocal ranks.
func (c *course) compareEnds(ends *classifiers, qs []*question, data string) (metric.Table, float64) {
	t := endTable(qs[0].asked, data)
	add := func(method string, role metric.Role, scores func(*question) []float64) float64 {
		r := rankAll(qs, scores)
		t.Add(method, role, r.Hits(1), r.Hits(5), r.Hits(10), r.MRR())
		return r.MRR() * float64(len(qs))
	}
	table := add("Default probabilities", metric.Baseline, (*question).likelihoods)
	add("Commonest names in training", metric.Baseline, popularity(c.training.samples, qs[0].asked))
	gain := add("Autoencoder and classifier", metric.Model, ends.chances) - table
	return t, gain
}
