package metric

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Score is a number where higher means likelier. One that is not a number counts as the lowest.
type Score interface{ ~float32 | ~float64 }

// Order lists the indices of scores from the highest down, equal ones by index.
func Order[S Score](scores []S) []int {
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return order
}

// thresholds yields each distinct score from the highest down, with the counts if it and all above it say yes.
func thresholds[S Score](scores []S, actual []bool) iter.Seq2[S, Confusion] {
	return func(yield func(S, Confusion) bool) {
		var c Confusion
		for i := range scores {
			c.Add(false, actual[i])
		}
		order := Order(scores)
		for at, i := range order {
			if actual[i] {
				c.TruePositives, c.FalseNegatives = c.TruePositives+1, c.FalseNegatives-1
			} else {
				c.FalsePositives, c.TrueNegatives = c.FalsePositives+1, c.TrueNegatives-1
			}
			tied := at+1 < len(order) && cmp.Compare(scores[order[at+1]], scores[i]) == 0
			if !tied && !yield(scores[i], c) {
				return
			}
		}
	}
}

// AUC is the area under the ROC curve: the chance that a positive outscores a negative. It is undefined (NaN) unless
// both occur.
func AUC[S Score](scores []S, actual []bool) float64 {
	var last Confusion
	area := 0.0
	for _, c := range thresholds(scores, actual) {
		area += float64(c.FalsePositives-last.FalsePositives) * float64(c.TruePositives+last.TruePositives) / 2
		last = c
	}
	return area / (float64(last.TruePositives) * float64(last.FalsePositives))
}

// AveragePrecision is the area under the curve of precision against recall (PR-AUC), without interpolation.
func AveragePrecision[S Score](scores []S, actual []bool) float64 {
	area, recall := 0.0, 0.0
	for _, c := range thresholds(scores, actual) {
		area += (c.Recall() - recall) * c.Precision()
		recall = c.Recall()
	}
	return area
}

// BestThreshold finds the threshold with the highest F1. Choose it on validation data, and apply it with [AtThreshold].
func BestThreshold[S Score](scores []S, actual []bool) (threshold S, f1 float64) {
	threshold = S(math.Inf(1))
	for score, c := range thresholds(scores, actual) {
		if c.F1() > f1 {
			threshold, f1 = score, c.F1()
		}
	}
	return threshold, f1
}

// AtThreshold counts the predictions that say yes from threshold up.
func AtThreshold[S Score](scores []S, actual []bool, threshold S) (c Confusion) {
	for i, score := range scores {
		c.Add(score >= threshold, actual[i])
	}
	return c
}
