// Package metric scores predictions, the same way for every model and baseline. Ties never flatter: tied scores share
// their mean rank, and fall on the same side of any threshold. A ratio with nothing under the line is 0, except where
// a function says that it is undefined.
package metric

import "math"

// Confusion counts yes-or-no predictions. The zero value is empty.
type Confusion struct{ TruePositives, FalsePositives, FalseNegatives, TrueNegatives int }

// Add counts one prediction.
func (c *Confusion) Add(predicted, actual bool) {
	switch {
	case predicted && actual:
		c.TruePositives++
	case predicted:
		c.FalsePositives++
	case actual:
		c.FalseNegatives++
	default:
		c.TrueNegatives++
	}
}

// Precision is the share of predicted positives that are real.
func (c Confusion) Precision() float64 {
	return ratio(c.TruePositives, c.TruePositives+c.FalsePositives)
}

// Recall is the share of real positives that were predicted.
func (c Confusion) Recall() float64 { return ratio(c.TruePositives, c.TruePositives+c.FalseNegatives) }

// F1 is the harmonic mean of precision and recall, for the positive class alone.
func (c Confusion) F1() float64 {
	return ratio(2*c.TruePositives, 2*c.TruePositives+c.FalsePositives+c.FalseNegatives)
}

// ByClass counts each class that occurs on either side against all the others.
func ByClass[C comparable](predicted, actual []C) map[C]Confusion {
	counts := map[C]Confusion{}
	add := func(class C, predicted, actual bool) {
		c := counts[class]
		c.Add(predicted, actual)
		counts[class] = c
	}
	for i, class := range actual {
		add(class, predicted[i] == class, true)
		if predicted[i] != class {
			add(predicted[i], true, false)
		}
	}
	for class, c := range counts {
		c.TrueNegatives = len(actual) - c.TruePositives - c.FalsePositives - c.FalseNegatives
		counts[class] = c
	}
	return counts
}

// MacroF1 is the mean F1 of the classes that occur on either side.
func MacroF1[C comparable](predicted, actual []C) float64 {
	counts, sum := ByClass(predicted, actual), 0.0
	classes := len(counts)
	for _, list := range [][]C{actual, predicted} { // in order of appearance, so that the sum is repeatable
		for _, class := range list {
			sum += counts[class].F1()
			delete(counts, class)
		}
	}
	return sum / float64(max(1, classes))
}

// Wilson is the 95% confidence interval of a share, by Wilson's score method.
func Wilson(successes, trials int) (low, high float64) {
	if trials == 0 {
		return 0, 1
	}
	const z = 1.959964
	k, n := float64(successes), float64(trials)
	centre, spread := k+z*z/2, z*math.Sqrt(k*(n-k)/n+z*z/4)
	return max(0, (centre-spread)/(n+z*z)), min(1, (centre+spread)/(n+z*z))
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }
