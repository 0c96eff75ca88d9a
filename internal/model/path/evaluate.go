package path

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"glacis/internal/nn/metric"
	"glacis/internal/nn/split"
)

// Set is further examples to test on, such as those of larger estates or real intruders.
type Set struct {
	Name     string
	Examples []*Example
}

// Evaluate splits the examples into 65% for training, 15% for validation and 20% for testing. Epochs, thresholds and
// the method all come from the validation data.
func Evaluate(ctx context.Context, examples []*Example, further []Set, o Options) (*Report, error) {
	sets, by, err := divide(examples, 0.15, 0.2, o.Seed)
	if err != nil {
		return nil, err
	}
	c, err := newCourse(ctx, examples, sets, o)
	if err != nil {
		return nil, err
	}
	k, err := c.hold(ctx, Methods)
	if err != nil {
		return nil, err
	}
	test, err := c.vocabulary.unseen(ctx, split.Pick(examples, sets.Test))
	if err != nil {
		return nil, err
	}
	r, data := &Report{}, fmt.Sprintf("on %d test paths, split by %s", len(test.samples), by)
	r.noteSplit(by)
	r.conclude("The method is %q, %s.", k.model.Method, map[bool]string{true: "which did best on the validation data", false: "as asked"}[o.Method == ""])
	r.compare("paths", data, test, k.scorers, k.model)
	if err := r.ablate(ctx, k, test, data); err != nil {
		return nil, err
	}
	asked := [2][]*question{questions(ctx, test.samples, Start), questions(ctx, test.samples, Goal)}
	if err := cmp.Or(r.explain(ctx, k.model, test, o), ctx.Err()); err != nil {
		return nil, err
	}
	for _, qs := range asked {
		t, _ := c.compareEnds(k.model.ends, qs, data)
		r.Tables = append(r.Tables, t)
	}
	_, err = r.compareOn(ctx, further, k.scorers, k.model)
	return r, err
}

// Test sets a trained model beside the searches on further examples.
func (m *Model) Test(ctx context.Context, sets []Set, o Options) (*Report, error) {
	r := &Report{}
	all, err := r.compareOn(ctx, sets, []*scorer{m.scorer}, m)
	if err != nil {
		return nil, err
	}
	return r, r.explain(ctx, m, all, o)
}

func (r *Report) compareOn(ctx context.Context, sets []Set, scorers []*scorer, m *Model) (all part, err error) {
	for i, set := range sets {
		p, err := m.Vocabulary.unseen(ctx, set.Examples)
		if err != nil {
			return all, err
		}
		r.compare(fmt.Sprint("test_", i+1), fmt.Sprintf("on the %d paths of %s", len(p.samples), set.Name), p, scorers, m)
		all.samples = append(all.samples, p.samples...)
	}
	return all, ctx.Err()
}

// compare adds a table of all methods, and a sentence on the model's.
func (r *Report) compare(name, data string, p part, scorers []*scorer, m *Model) {
	t := pathTable(name, "The path given both ends, "+data)
	table := p.addSearches(&t)
	r.noteDetours(p)
	var own *verdict
	for _, n := range scorers {
		v := p.judge(n)
		if v.addTo(&t, n.method.Title(), n.method.role()); n == m.scorer {
			own = v
		}
	}
	oracle := ""
	if !slices.ContainsFunc(p.samples, func(s *sample) bool { return s.Oracle == nil }) {
		v := judge(p.samples, guessEach(p.samples, (*sample).byOracle))
		v.addTo(&t, "Oracle that knows the habits", metric.Oracle)
		oracle = fmt.Sprintf(" Its edge F1 is %.3f, and the oracle's %.3f.", own.edges.F1(), v.edges.F1())
	}
	r.Tables = append(r.Tables, t)
	r.conclude("O%s, the model gets %d wrong and the default probabilities %d%s.%s", data[1:], own.wrong(), table.wrong(), doubt(own.against(table)), oracle)
}

func doubt(more int, clear bool) string {
	if clear || more == 0 {
		return ""
	}
	return ", a difference that chance could explain"
}

// ablate trains the paper's network without each physics loss, and judges it as the paper decodes and with search.
func (r *Report) ablate(ctx context.Context, k *contest, test part, data string) error {
	t := metric.Table{Name: "physics", Title: "The paper's network by its losses, " + data + "; cut at a threshold, then searched instead",
		Measures: []metric.Measure{{Key: "pr_auc", Label: "PR-AUC"}, {Key: "threshold_f1", Label: "Cut: F1"}, {Key: "threshold_valid", Label: "valid"},
			{Key: "threshold_exact", Label: "exact"}, {Key: "edge_f1", Label: "Searched: F1"}, {Key: "exact", Label: "exact"}}}
	add := func(n *scorer, method string, role metric.Role) (cut, searched *verdict) {
		validation, guesses := k.validation.judge(n), n.guesses(test.packs)
		threshold, _ := metric.BestThreshold(validation.chances, validation.taken)
		cut, searched = judgeAt(threshold, test.samples, guesses), judge(test.samples, guesses)
		t.Add(method, role, cut.precision(), cut.edges.F1(), float64(cut.valid)/float64(len(cut.right)), cut.exact(), searched.edges.F1(), searched.exact())
		return cut, searched
	}
	fullCut, fullSearched := add(k.scorers[slices.Index(Methods, Paper)], "All three physics losses", metric.Model)
	all := allPhysics
	for _, without := range []struct {
		name string
		left physics
	}{
		{"the degree loss", physics{0, all.cycle, all.connectivity}}, {"the cycle loss", physics{all.degree, 0, all.connectivity}},
		{"the connectivity loss", physics{all.degree, all.cycle, 0}}, {"any physics loss", physics{}},
	} {
		n, err := k.fit(ctx, Paper, without.left, "Training the paper's network without "+without.name)
		if err != nil {
			return err
		}
		cut, searched := add(n, "Without "+without.name, metric.Ablation)
		r.conclude("Without %s, the paper's network is %s at a threshold, and %s with search.", without.name, effect(cut.against(fullCut)), effect(searched.against(fullSearched)))
	}
	r.Tables = append(r.Tables, t)
	return nil
}

func effect(more int, clear bool) string {
	switch {
	case !clear:
		return fmt.Sprintf("not measurably different (%+d paths right)", more)
	case more > 0:
		return fmt.Sprintf("better (%+d paths right)", more)
	}
	return fmt.Sprintf("worse (%+d paths right)", more)
}
