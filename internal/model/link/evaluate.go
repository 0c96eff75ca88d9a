package link

import (
	"context"
	"fmt"
	"math"
	"slices"

	"glacis/internal/knowledge"
	"glacis/internal/nn/metric"
	"glacis/internal/nn/split"
)

// The first years of the test sets.
const (
	weaknessTestYear  = 2025
	techniqueTestYear = 2022
)

// result is how a ranker did.
type result struct {
	ranks   metric.Ranks // of each pair, with the CVE's other labels filtered out
	recalls []float64    // of each CVE: the share of its labels among the first five, unfiltered
}

func measure(r ranker, examples []example) (res result) {
	index := indexOf(r.labels())
	for _, e := range examples {
		scores, right := r.scores(e.document), lookUp(index, e.labels)
		found := 0.0
		for _, l := range right {
			res.ranks = append(res.ranks, metric.Rank(scores, int(l), func(c int) bool { return c != int(l) && slices.Contains(right, int32(c)) }))
			if metric.Rank(scores, int(l), nil) <= 5 {
				found++
			}
		}
		for range len(e.labels) - len(right) { // unseen in training
			res.ranks = append(res.ranks, math.Inf(1))
		}
		res.recalls = append(res.recalls, found/float64(len(e.labels)))
	}
	return res
}

func labelTable(name, title string) metric.Table {
	return metric.Table{Name: name, Title: title, Measures: []metric.Measure{
		{Key: "mrr", Label: "MRR"}, {Key: "hits_1", Label: "Hits@1"}, {Key: "hits_5", Label: "Hits@5"}, {Key: "recall_5", Label: "Recall@5"}}}
}

func (res result) row() []float64 {
	sum := 0.0
	for _, recall := range res.recalls {
		sum += recall
	}
	return []float64{res.ranks.MRR(), res.ranks.Hits(1), res.ranks.Hits(5), sum / float64(len(res.recalls))}
}

// fold is one division of a task's examples.
type fold struct{ train, test []example }

func divide(examples []example, isTest func(example) bool) (f fold) {
	for _, e := range examples {
		if isTest(e) {
			f.test = append(f.test, e)
		} else {
			f.train = append(f.train, e)
		}
	}
	return f
}

func (f fold) usable() bool { return len(f.train) >= leastExamples && len(f.test) > 0 }

// compare pools each method's results over the folds. It also returns the last fold's calibrated linear model.
func (r *run) compare(report *Report, t task, name, title string, folds ...fold) (*head, error) {
	if !folds[0].usable() {
		report.Warnings = append(report.Warnings, fmt.Sprintf("There are too few CVEs for the test %q.", title))
		return nil, nil //nolint:nilnil // the warning tells
	}
	var pooled [4]result
	var h *head
	var chances []float64
	var right []bool
	plain := t.tuning
	plain.plain, plain.halfLife = true, 0
	for _, f := range folds {
		var err error
		if h, _, _, err = r.choose(task{t.name, f.train, t.tuning}, Linear); err != nil {
			return nil, err
		}
		r.stage("Training the baseline and the network on " + t.name)
		words, err := r.fitLinear(f.train, plain)
		if err != nil {
			return nil, err
		}
		net, err := r.fitNetwork(f.train)
		if err != nil {
			return nil, err
		}
		for i, method := range []ranker{newFrequency(f.train), words, net, h.Linear} {
			res := measure(method, f.test)
			pooled[i] = result{append(pooled[i].ranks, res.ranks...), append(pooled[i].recalls, res.recalls...)}
		}
		odds, hits := outcomes(h.Linear, f.test)
		for _, x := range odds {
			chances = append(chances, sigmoid(h.Slope*x+h.Offset))
		}
		right = append(right, hits...)
	}
	table := labelTable(name, fmt.Sprintf("%s (%d CVEs, %d pairs)", title, len(pooled[0].recalls), len(pooled[0].ranks)))
	table.Add("frequency", metric.Baseline, pooled[0].row()...)
	table.Add("TF-IDF", metric.Baseline, pooled[1].row()...)
	table.Add(string(Network), metric.Model, pooled[2].row()...)
	table.Add(string(Linear), metric.Model, pooled[3].row()...)
	report.Tables = append(report.Tables, table)
	report.Conclusions = append(report.Conclusions, title+": "+reliability(chances, right))
	return h, nil
}

// reliability sets the linear model's scores beside how often they came true.
func reliability(chances []float64, right []bool) string {
	var count, expected, found float64
	for i, chance := range chances {
		if chance >= 0.5 {
			if count, expected = count+1, expected+chance; right[i] {
				found++
			}
		}
	}
	if count == 0 {
		return "no linear score reached 0.5."
	}
	return fmt.Sprintf("the %.0f linear scores from 0.5 up average %.2f, and %.2f of them are right.", count, expected/count, found/count)
}

// Evaluate scores both methods beside their baselines: on CVEs that they have never seen, and on random triples.
func Evaluate(ctx context.Context, g *knowledge.Graph, o Options) (*Report, error) {
	r, weaknesses, techniques, report, err := start(ctx, g, o)
	if err != nil {
		return nil, err
	}
	inNVD := divide(weaknesses.examples, func(e example) bool { return e.Sources.Has(knowledge.NVD) }).test
	byDate := divide(r.asNVDHasThem(inNVD), func(e example) bool { return e.Published.Year() >= weaknessTestYear })
	hints, err := r.compare(report, weaknesses, "weaknesses_by_date", fmt.Sprintf("CVE → CWE, published from %d", weaknessTestYear), byDate)
	if err != nil {
		return nil, err
	}
	folds, examples := []fold{{}}, withHints(techniques.examples, hints)
	if len(examples) >= leastExamples {
		folds = nil
		for _, s := range split.Folds(split.Each(len(examples)), 5, o.Seed) {
			folds = append(folds, fold{split.Pick(examples, s.Train), split.Pick(examples, s.Test)})
		}
	}
	if _, err = r.compare(report, techniques, "techniques_5_fold", "CVE → parent technique, 5-fold", folds...); err != nil {
		return nil, err
	}
	isLate := func(e example) bool { return e.year() >= techniqueTestYear }
	hints = nil // they too must come from before the test
	if early := divide(weaknesses.examples, isLate).train; len(early) >= leastExamples {
		if hints, err = r.fit(Linear, early, weaknessTuning); err != nil {
			return nil, err
		}
	}
	title := fmt.Sprintf("CVE → parent technique, ids from %d", techniqueTestYear)
	if _, err = r.compare(report, techniques, "techniques_by_date", title, divide(withHints(techniques.examples, hints), isLate)); err != nil {
		return nil, err
	}
	return report, r.compareOnTriples(report, weaknesses.examples)
}

// asNVDHasThem keeps only the weaknesses in NVD's records, so that the test does not depend on what else is imported.
func (r *run) asNVDHasThem(examples []example) (kept []example) {
	for _, e := range examples {
		n, _ := r.g.Find(e.ID)
		e.labels = nil
		for _, l := range r.g.Out(n) {
			if l.Relation == knowledge.BelongsTo && l.Source == knowledge.NVD {
				e.labels = append(e.labels, r.g.Nodes[l.To].ID)
			}
		}
		if e.labels = slices.Compact(e.labels); len(e.labels) > 0 {
			kept = append(kept, e)
		}
	}
	return kept
}
