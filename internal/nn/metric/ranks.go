package metric

import (
	"cmp"
	"math"
)

// Rank is the place of scores[right], counted from 1, among the candidates that skip does not rule out; skip may be
// nil. Tied candidates share their mean rank. A negative right stands for an answer that is no candidate, such as a
// label unseen in training, and ranks at infinity.
func Rank[S Score](scores []S, right int, skip func(candidate int) bool) float64 {
	if right < 0 {
		return math.Inf(1)
	}
	rank := 1.0
	for i, score := range scores {
		if c := cmp.Compare(score, scores[right]); c >= 0 && i != right && (skip == nil || !skip(i)) {
			rank += 0.5 + 0.5*float64(c)
		}
	}
	return rank
}

// Ranks holds the rank of the right answer to each question.
type Ranks []float64

// MRR is the mean reciprocal rank.
func (r Ranks) MRR() float64 { return r.mean(func(rank float64) float64 { return 1 / rank }) }

// Mean is the mean rank.
func (r Ranks) Mean() float64 { return r.mean(func(rank float64) float64 { return rank }) }

// Hits is the share of ranks within the first k. Over the right answers to one question, it is recall at k.
func (r Ranks) Hits(k int) float64 {
	hits := 0
	for _, rank := range r {
		if rank <= float64(k) {
			hits++
		}
	}
	return ratio(hits, len(r))
}

func (r Ranks) mean(of func(rank float64) float64) float64 {
	sum := 0.0
	for _, rank := range r {
		sum += of(rank)
	}
	return sum / float64(max(1, len(r)))
}
