package metric

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 || math.IsNaN(a) && math.IsNaN(b) }

// Few distinct scores, so that there are many ties.
func TestCurvesMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, 0, 0.5, 2}), 0, 12).Draw(t, "scores")
		actual := rapid.SliceOfN(rapid.Bool(), len(scores), len(scores)).Draw(t, "actual")
		var wins, pairs, precisions, positives, bestF1 float64
		for i, score := range scores {
			bestF1 = max(bestF1, AtThreshold(scores, actual, score).F1())
			if !actual[i] {
				continue
			}
			positives++
			precisions += AtThreshold(scores, actual, score).Precision()
			for j, other := range scores {
				if !actual[j] {
					pairs++
					wins += map[bool]float64{true: 1}[score > other] + map[bool]float64{true: 0.5}[score == other]
				}
			}
		}
		if got := AUC(scores, actual); !near(got, wins/pairs) {
			t.Errorf("AUC %v, want %v", got, wins/pairs)
		}
		if got, want := AveragePrecision(scores, actual), precisions/max(1, positives); !near(got, want) {
			t.Errorf("average precision %v, want %v", got, want)
		}
		if at, f1 := BestThreshold(scores, actual); f1 != bestF1 || AtThreshold(scores, actual, at).F1() != bestF1 {
			t.Errorf("F1 %v at %v, want %v", f1, at, bestF1)
		}
	})
}

func TestWorkedExamples(t *testing.T) {
	c := Confusion{TruePositives: 3, FalsePositives: 1, FalseNegatives: 2, TrueNegatives: 9}
	scores := []float64{5, 3, 3, 3, 1, math.NaN()}
	ranks := Ranks{1, 2.5, Rank(scores, -1, nil), 10}
	low, high := Wilson(81, 263)
	predicted, actual := []string{"a", "a", "b", "c"}, []string{"a", "b", "b", "b"}
	for name, pair := range map[string][2]float64{
		"precision":      {c.Precision(), 0.75},
		"recall":         {c.Recall(), 0.6},
		"F1":             {c.F1(), 2.0 / 3},
		"empty F1":       {Confusion{}.F1(), 0},
		"macro F1":       {MacroF1(predicted, actual), (2.0/3 + 0.5 + 0) / 3},
		"true negatives": {float64(ByClass(predicted, actual)["a"].TrueNegatives), 2},
		"tied rank":      {Rank(scores, 2, nil), 3},
		"filtered rank":  {Rank(scores, 2, func(i int) bool { return i < 3 }), 1.5},
		"rank of NaN":    {Rank(scores, 5, nil), 6},
		"MRR":            {ranks.MRR(), (1 + 0.4 + 0 + 0.1) / 4},
		"hits":           {ranks.Hits(2), 0.25},
		"mean rank":      {ranks[:2].Mean(), 1.75},
		"Wilson low":     {math.Round(low * 1e4), 2553},
		"Wilson high":    {math.Round(high * 1e4), 3662},
	} {
		if !near(pair[0], pair[1]) {
			t.Errorf("%s: %v, want %v", name, pair[0], pair[1])
		}
	}
}
