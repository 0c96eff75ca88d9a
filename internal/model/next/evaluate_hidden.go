package next

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

const (
	hiddenSeeds = 5
	hiddenShare = 0.2
	hiddenTop   = 20
	leastSets   = 100
	easePenalty = 200 // the best on validation pairs
)

// evaluateHidden hides a fifth of the pairs of report and technique, and asks for them back. ATT&CK's groups, software
// and campaigns teach too, except those that retell a report.
func (c *Corpus) evaluateHidden(ctx context.Context, o Options) (metric.Table, error) {
	reports := slices.DeleteFunc(slices.Clone(c.sets), func(s *story) bool { return !s.report })
	table := metric.Table{Name: "hidden", Title: fmt.Sprintf("The hidden fifth of the techniques of %d reports, known ones masked, mean of %d splits", len(reports), hiddenSeeds),
		Measures: []metric.Measure{{Key: "recall_at_20", Label: "Recall@20"}, {Key: "recall_at_20_by_report", Label: "Mean by report"}}}
	if len(reports) < leastSets {
		return table, nil
	}
	var others [][]int
	for _, s := range c.sets {
		if !s.report && !slices.ContainsFunc(reports, func(r *story) bool { return alike(r, s) }) {
			others = append(others, s.techniques)
		}
	}
	n := len(c.Techniques)
	autoencoder := func(lessons, asked [][]int) (*nn.Tensor, error) {
		params := nn.NewParams(o.Seed)
		net := newCompany(params, n)
		err := net.train(ctx, params, slices.DeleteFunc(slices.Clone(lessons), func(set []int) bool { return len(set) == 0 }), o.Seed, nil)
		return net.chances(asked, 0), err
	}
	linear := func(penalty float64) func(lessons, asked [][]int) (*nn.Tensor, error) {
		return func(lessons, asked [][]int) (*nn.Tensor, error) { return ease(n, lessons, asked, penalty) }
	}
	for _, m := range []struct {
		name   string
		role   metric.Role
		others [][]int
		score  func(lessons, asked [][]int) (*nn.Tensor, error)
	}{{"Popularity", metric.Baseline, nil, linear(1e15)}, {"EASE", metric.Baseline, nil, linear(easePenalty)},
		{"EASE with ATT&CK's sets", metric.Baseline, others, linear(easePenalty)}, {"Autoencoder", metric.Model, others, autoencoder},
		{"Autoencoder without ATT&CK's sets", metric.Ablation, nil, autoencoder}} {
		var overall, byReport float64
		for split := range hiddenSeeds {
			o.stage("Scoring hidden techniques: " + m.name)(nn.Progress{Step: split, Steps: hiddenSeeds})
			known, hidden := hide(reports, rand.New(rand.NewPCG(o.Seed, uint64(split))))
			scores, err := m.score(slices.Concat(known, m.others), known)
			if err != nil {
				return table, err
			}
			a, b := recall(scores, known, hidden)
			overall, byReport = overall+a/hiddenSeeds, byReport+b/hiddenSeeds
		}
		table.Add(m.name, m.role, overall, byReport)
	}
	return table, nil
}

func hide(reports []*story, random *rand.Rand) (known, hidden [][]int) {
	known, hidden = make([][]int, len(reports)), make([][]int, len(reports))
	for i, r := range reports {
		for _, t := range r.techniques {
			if random.Float64() < hiddenShare {
				hidden[i] = append(hidden[i], t)
			} else {
				known[i] = append(known[i], t)
			}
		}
	}
	return known, hidden
}

func recall(scores *nn.Tensor, known, hidden [][]int) (overall, byReport float64) {
	var found, pairs, reports float64
	for i, techniques := range hidden {
		var ranks metric.Ranks
		for _, t := range techniques {
			ranks = append(ranks, metric.Rank(scores.Row(i), t, func(c int) bool { return slices.Contains(known[i], c) }))
		}
		if n := float64(len(ranks)); n > 0 {
			found, pairs, byReport, reports = found+n*ranks.Hits(hiddenTop), pairs+n, byReport+ranks.Hits(hiddenTop), reports+1
		}
	}
	return found / pairs, byReport / reports
}

// ease is the linear autoencoder of Steck (2019), with popularity to break its ties. Under an endless penalty only that is left.
func ease(n int, lessons, asked [][]int, penalty float64) (*nn.Tensor, error) {
	gram := mat.NewSymDense(n, nil)
	for _, set := range lessons {
		for i, a := range set {
			for _, b := range set[:i+1] {
				gram.SetSym(a, b, gram.At(a, b)+1)
			}
		}
	}
	popularity := make([]float32, n)
	for t := range n {
		popularity[t] = float32(gram.At(t, t)) * 1e-6
		gram.SetSym(t, t, gram.At(t, t)+penalty)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(gram); err != nil {
		return nil, err
	}
	scores := nn.NewTensor(len(asked), n, nil)
	for i, set := range asked {
		row := scores.Row(i)
		copy(row, popularity)
		for _, a := range set {
			for c := range row {
				row[c] -= float32(inverse.At(a, c) / inverse.At(c, c))
			}
		}
	}
	return scores, nil
}
