package next

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// study is what all folds of an evaluation share. None of it comes from a flow's order.
type study struct {
	*Corpus
	Options
	background *background
	lessons    lessons
	graph      *subgraph
}

func (c *Corpus) study(ctx context.Context, net *company, params *nn.Params, o Options) (s *study, err error) {
	if err := net.train(ctx, params, c.independent(), o.Seed, o.stage("Learning which techniques keep company")); err != nil {
		return nil, err
	}
	s = &study{Corpus: c, Options: o, background: c.background(net)}
	s.lessons = s.background.lessons(c.transitions(everyStory))
	s.graph, err = c.subgraph("")
	return s, err
}

// scorer scores every technique as the next, given a history.
type scorer func(history []int) []float32

// rival is a method that can learn from some of the families.
type rival struct {
	name  string
	role  metric.Role
	train func(ctx context.Context, wanted func(family int) bool) (scorer, error)
}

func (s *study) blend() rival { return s.blendWithout("Blend", metric.Model, group{}) }

func (s *study) blendWithout(name string, role metric.Role, without group) rival {
	return rival{name, role, func(ctx context.Context, wanted func(int) bool) (scorer, error) {
		weights, err := s.lessons.fit(ctx, s.Corpus, wanted, without)
		h := s.habits(wanted)
		return func(history []int) []float32 {
			x := s.background.features(history)
			h.fill(s.Vocabulary, history, x)
			return s.chances(weights.logits(x), history[0], h.icsShare(s.Vocabulary, history[0]))
		}, err
	}}
}

func (s *study) network(name string, role metric.Role, d design) rival {
	return rival{name, role, func(ctx context.Context, wanted func(int) bool) (scorer, error) {
		n, err := s.ranking(ctx, s.graph, d, s.teaching(wanted), s.Seed, nil)
		vectors, h := n.vectors(&nn.Tape{}), s.habits(wanted)
		return func(history []int) []float32 {
			return s.chances(n.after(vectors, history[0], len(s.Techniques)), history[0], h.icsShare(s.Vocabulary, history[0]))
		}, err
	}}
}

const hits10 = "hits_at_10"

// crossValidate ranks the next technique of each tested flow among all, by rivals that have not met its family.
func (s *study) crossValidate(ctx context.Context, tested func(*story) bool, folds int, rivals []rival) (metric.Table, error) {
	tests, folds := s.transitions(tested), min(folds, s.families)
	table := metric.Table{Name: "next", Title: fmt.Sprintf("The next technique among all %d, for %d transitions; families of flows left out in %d folds",
		len(s.Techniques), len(tests), folds),
		Measures: []metric.Measure{{Key: "hits_at_1", Label: "Hits@1"}, {Key: "hits_at_5", Label: "Hits@5"}, {Key: hits10, Label: "Hits@10"}, {Key: "mrr", Label: "MRR"}}}
	for _, r := range rivals {
		var ranks metric.Ranks
		for fold := range folds {
			s.stage("Scoring: " + r.name)(nn.Progress{Step: fold, Steps: folds})
			own := slices.DeleteFunc(slices.Clone(tests), func(t transition) bool { return t.family%folds != fold })
			if len(own) == 0 {
				continue
			}
			score, err := r.train(ctx, func(family int) bool { return family%folds != fold })
			if err != nil {
				return table, err
			}
			for _, t := range own {
				ranks = append(ranks, metric.Rank(score(t.history), t.next, func(c int) bool { return c == t.history[0] }))
			}
		}
		table.Add(r.name, r.role, ranks.Hits(1), ranks.Hits(5), ranks.Hits(10), ranks.MRR())
	}
	return table, nil
}

// Tasks are what Evaluate can score.
var Tasks = []string{"next", "hidden", "pairs"}

// mostFolds leaves out one family at a time from the public corpus, and bounds the time for a larger one.
const mostFolds = 40

// Evaluate scores the methods beside their baselines and ablations, on the tasks that are named. If flows are given by
// id, only they are predicted in the task "next"; the others still teach.
func Evaluate(ctx context.Context, c *Corpus, tasks, flows []string, o Options) (tables []metric.Table, err error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	for _, task := range tasks {
		var table metric.Table
		switch task {
		case "next":
			table, err = c.evaluateNext(ctx, flows, o)
		case "hidden":
			table, err = c.evaluateHidden(ctx, o)
		default:
			table, err = c.evaluatePairs(ctx, o)
		}
		if err != nil {
			return nil, err
		}
		if len(table.Rows) > 0 {
			tables = append(tables, table)
		}
	}
	return tables, nil
}

func (c *Corpus) evaluateNext(ctx context.Context, flows []string, o Options) (metric.Table, error) {
	params := nn.NewParams(o.Seed)
	s, err := c.study(ctx, newCompany(params, len(c.Techniques)), params, o)
	if err != nil {
		return metric.Table{}, err
	}
	decoder := cmp.Or(o.Decoder, Decoders[0])
	rivals := append(s.simpleRivals(), rival{"Naive Bayes", metric.Baseline, s.naiveBayes}, s.classifier("Logistic regression", s.logistic), s.classifier("LSTM", s.lstm),
		s.network("RGAT", metric.Baseline, design{decoder: decoder, attention: true}), s.network("RGCN", metric.Model, design{decoder: decoder}), s.blend())
	for _, g := range groups {
		rivals = append(rivals, s.blendWithout("Blend without "+g.name, metric.Ablation, g))
	}
	return s.crossValidate(ctx, func(f *story) bool { return len(flows) == 0 || slices.Contains(flows, f.node.ID) }, mostFolds, rivals)
}
