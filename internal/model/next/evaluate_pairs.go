package next

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

const pairFolds = 5

// evaluatePairs is the paper's experiment: real transitions against as many false ones, in five random folds. Its false
// ones break a kill-chain rule, so that the rules alone nearly solve it; random ones are the harder test.
func (c *Corpus) evaluatePairs(ctx context.Context, o Options) (metric.Table, error) {
	random := rand.New(rand.NewPCG(o.Seed, 0))
	positive := pairsOf(c.transitions(everyStory))
	random.Shuffle(len(positive), func(i, j int) { positive[i], positive[j] = positive[j], positive[i] })
	negatives := [2][]pair{c.breakingRules(positive, random), c.randomPairs(positive, random)}
	table := metric.Table{Name: "pairs", Title: fmt.Sprintf("Whether a pair is one of %d real transitions, in %d random folds, against false pairs of two kinds", len(positive), pairFolds),
		Measures: []metric.Measure{{Key: "f1", Label: "F1, rules"}, {Key: "auc", Label: "AUC, rules"}, {Key: "f1_random", Label: "F1, random"}, {Key: "auc_random", Label: "AUC, random"}}}
	row := func(name string, role metric.Role, judge func(positive, negative, asked []pair) ([]float32, error)) error {
		var measures []float64
		for i, negative := range negatives {
			var scores []float32
			var actual []bool
			for fold := range pairFolds {
				o.stage("Scoring pairs: " + name)(nn.Progress{Step: i*pairFolds + fold, Steps: 2 * pairFolds})
				yes, askedYes := deal(positive, fold)
				no, askedNo := deal(negative, fold)
				logits, err := judge(yes, no, slices.Concat(askedYes, askedNo))
				if err != nil {
					return err
				}
				scores, actual = append(scores, logits...), slices.Concat(actual, slices.Repeat([]bool{true}, len(askedYes)), make([]bool, len(askedNo)))
			}
			measures = append(measures, metric.AtThreshold(scores, actual, 0).F1(), metric.AUC(scores, actual))
		}
		table.Add(name, role, measures...)
		return nil
	}
	_ = row("The two rules alone", metric.Baseline, func(_, _, asked []pair) (scores []float32, _ error) {
		for _, p := range asked {
			scores = append(scores, 1-2*indicator(c.BreaksRules(p.from, p.to)))
		}
		return scores, nil
	})
	for _, v := range variants() {
		g, err := c.subgraph(v.without)
		if err == nil {
			err = row(v.name, v.role, func(yes, no, asked []pair) ([]float32, error) {
				n, t := newNetwork(c.Vocabulary, g, v.design, o.Seed), &nn.Tape{}
				err := n.train(ctx, yes, func(*rand.Rand) []pair { return no }, o.Seed, nil)
				return n.logits(t, n.vectors(t), asked).Data, err
			})
		}
		if err != nil {
			return table, err
		}
	}
	return table, nil
}

type variant struct {
	name string
	role metric.Role
	design
}

func variants() []variant {
	all := []variant{{"RGAT, mlp", metric.Baseline, design{decoder: Decoders[0], attention: true}}}
	for _, decoder := range Decoders {
		all = append(all, variant{"RGCN, " + decoder, metric.Model, design{decoder: decoder}})
	}
	parts := []string{countFeatures, clusterFeatures, identityFeature, rulesFeature}
	for _, r := range relations {
		parts = append(parts, r.name)
	}
	for _, part := range parts {
		all = append(all, variant{"RGCN without " + part, metric.Ablation, design{decoder: Decoders[0], without: part}})
	}
	return all
}

func deal(pairs []pair, fold int) (rest, own []pair) {
	for i, p := range pairs {
		if i%pairFolds == fold {
			own = append(own, p)
		} else {
			rest = append(rest, p)
		}
	}
	return rest, own
}

// breakingRules draws false pairs among the techniques that the real ones have, so that popularity gives nothing away.
func (c *Corpus) breakingRules(positive []pair, random *rand.Rand) (negative []pair) {
	var used []int
	for _, p := range positive {
		used = append(used, p.from, p.to)
	}
	used = distinct(used)
	for _, from := range used {
		for _, to := range used {
			if c.BreaksRules(from, to) && !slices.Contains(positive, pair{from, to}) {
				negative = append(negative, pair{from, to})
			}
		}
	}
	random.Shuffle(len(negative), func(i, j int) { negative[i], negative[j] = negative[j], negative[i] })
	return negative[:min(len(negative), len(positive))]
}

// randomPairs gives each real pair's first technique a second one at random.
func (c *Corpus) randomPairs(positive []pair, random *rand.Rand) (negative []pair) {
	const tries = 8
	for drawn := range slices.Chunk(c.corrupted(positive, tries, random), tries) {
		if i := slices.IndexFunc(drawn, func(p pair) bool {
			return p.from != p.to && !slices.Contains(positive, p) && !slices.Contains(negative, p)
		}); i >= 0 {
			negative = append(negative, drawn[i])
		}
	}
	return negative
}
