package path

import (
	"context"
	"fmt"
	"slices"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// Report is a model beside its baselines.
type Report struct {
	Tables      []metric.Table
	Conclusions []string
	Warnings    []string
	// Attribution is overall, on paths that the model did not learn from.
	Attribution []Attribution
}

func (r *Report) conclude(format string, a ...any) {
	r.Conclusions = append(r.Conclusions, fmt.Sprintf(format, a...))
}

func (r *Report) noteSplit(by string) {
	if by != "estate" {
		r.Warnings = append(r.Warnings, fmt.Sprintf("There are fewer than %d estates, so the paths are split by %s. "+
			"The figures then say how well the model knows these estates, and not how it would do on others.", fewestGroups, by))
	}
}

// noteDetours warns if many recorded paths are so roundabout that no model would be offered them.
func (r *Report) noteDetours(p part) {
	outside := len(p.samples) - len(slices.DeleteFunc(slices.Clone(p.samples), func(s *sample) bool { return !s.covered() }))
	if outside > len(p.samples)/20 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d of %d held-out paths are much longer than the shortest way between their ends, "+
			"and so cannot be predicted. Split such a path at the points that the intruder was aiming for.", outside, len(p.samples)))
	}
}

// margin is how far a model must beat the table on the validation data, in paths, before it ranks anything. One path
// is too often luck.
const margin = 2

// contest is every method after training, and the model made of the best.
type contest struct {
	*course
	model   *Model
	scorers []*scorer
	tables  []metric.Table // on the validation data
}

func (c *course) hold(ctx context.Context, methods []Method) (*contest, error) {
	k := &contest{course: c, model: &Model{Card: nn.Card{Model: name, Version: version}, Settings: Settings{Vocabulary: c.vocabulary}}}
	m, data := k.model, fmt.Sprintf("on %d validation paths", len(c.validation.samples))
	t := pathTable("paths", "The path given both ends, "+data)
	table := c.validation.addSearches(&t)
	var best *verdict
	for _, method := range methods {
		n, err := c.fit(ctx, method, allPhysics, "Training: "+method.Title())
		if err != nil {
			return nil, err
		}
		v := c.validation.judge(n)
		v.addTo(&t, method.Title(), method.role())
		if k.scorers = append(k.scorers, n); method == c.Method || c.Method == "" && (best == nil || v.merit() > best.merit()) {
			best, m.scorer, m.Method = v, n, method
		}
	}
	m.RanksPaths = table.wrong()-best.wrong() >= margin && best.edges.F1() >= table.edges.F1()
	m.Scores = map[string]float64{"validation_paths": float64(len(best.right)), "exact": best.exact(), "edge_f1": best.edges.F1(),
		"default_exact": table.exact(), "default_edge_f1": table.edges.F1()}
	k.tables = append(k.tables, t)

	asked := [2][]*question{questions(ctx, c.validation.samples, Start), questions(ctx, c.validation.samples, Goal)}
	err := ctx.Err()
	if err == nil {
		m.ends, err = c.fitEnds(ctx, m.scorer.params, asked)
	}
	for end := 0; err == nil && end < len(asked); end++ {
		t, gain := c.compareEnds(m.ends, asked[end], data)
		m.RanksEnd[end], k.tables = gain >= margin, append(k.tables, t)
	}
	return k, err
}

func (m Method) role() metric.Role {
	if m == Kinds {
		return metric.Baseline
	}
	return metric.Model
}

// addSearches adds the baselines that learn nothing, and returns the verdict on the table's probabilities.
func (p part) addSearches(t *metric.Table) *verdict {
	judge(p.samples, guessEach(p.samples, (*sample).breadthFirst)).addTo(t, "Breadth-first search", metric.Baseline)
	table := judge(p.samples, guessEach(p.samples, (*sample).byTable))
	table.addTo(t, "Search, default probabilities", metric.Baseline)
	return table
}

// Train fits a model to four fifths of the examples, and judges it on the rest.
func Train(ctx context.Context, examples []*Example, o Options) (*Model, *Report, error) {
	sets, by, err := divide(examples, 0.2, 0, o.Seed)
	if err != nil {
		return nil, nil, err
	}
	c, err := newCourse(ctx, examples, sets, o)
	if err != nil {
		return nil, nil, err
	}
	k, err := c.hold(ctx, slices.DeleteFunc(slices.Clone(Methods), func(m Method) bool { return o.Method != "" && m != o.Method && m != Kinds }))
	if err != nil {
		return nil, nil, err
	}
	r := &Report{Tables: k.tables}
	r.noteSplit(by)
	r.noteDetours(c.validation)
	return k.model, r, r.explain(ctx, k.model, c.validation, o)
}

func (r *Report) explain(ctx context.Context, m *Model, p part, o Options) (err error) {
	if o.Explain {
		o.reporter("Attributing the paths to the model's inputs")(nn.Progress{})
		r.Attribution, err = m.explain(ctx, p.samples, o.Seed)
	}
	return err
}
