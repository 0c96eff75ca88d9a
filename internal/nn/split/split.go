// Package split divides examples into training, validation and test sets. Examples that would leak into each other,
// such as the paths of one estate, share a key and always land on the same side. Sets hold the examples' indices.
package split

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Sets are disjoint, and cover all examples. Each is in ascending order.
type Sets struct{ Train, Validation, Test []int }

// Random gives the shares validation and test of n independent examples to those sets, and the rest to training.
func Random(n int, validation, test float64, seed uint64) Sets {
	return ByGroup(Each(n), validation, test, seed)
}

// Each gives each of n examples a key of its own.
func Each(n int) []int {
	keys := make([]int, n)
	for i := range keys {
		keys[i] = i
	}
	return keys
}

// ByGroup is Random over the groups of examples with equal keys. A set with a positive share gets at least one group
// as long as one is left for training.
func ByGroup[K comparable](keys []K, validation, test float64, seed uint64) Sets {
	groups := shuffled(keys, seed)
	left := len(groups)
	take := func(share float64) []int {
		count := int(math.Round(share * float64(len(groups))))
		if share > 0 {
			count = max(1, count)
		}
		count = max(0, min(count, left-1))
		left -= count
		return join(groups[left : left+count])
	}
	var s Sets
	s.Test = take(test)
	s.Validation = take(validation)
	s.Train = join(groups[:left])
	return s
}

// Folds is k-fold cross-validation over the groups of examples with equal keys: each group is in the Test of exactly
// one fold, and Validation is empty. With fewer than k groups there is a fold for each.
func Folds[K comparable](keys []K, k int, seed uint64) []Sets {
	groups := shuffled(keys, seed)
	folds := make([]Sets, min(k, len(groups)))
	for f := range folds {
		lo, hi := f*len(groups)/len(folds), (f+1)*len(groups)/len(folds)
		folds[f] = Sets{Train: join(slices.Concat(groups[:lo], groups[hi:])), Test: join(groups[lo:hi])}
	}
	return folds
}

// ByTime trains on what comes before validationFrom, tests on what comes from testFrom on, and validates in between.
func ByTime[T cmp.Ordered](times []T, validationFrom, testFrom T) (s Sets) {
	for i, when := range times {
		switch {
		case when >= testFrom:
			s.Test = append(s.Test, i)
		case when >= validationFrom:
			s.Validation = append(s.Validation, i)
		default:
			s.Train = append(s.Train, i)
		}
	}
	return s
}

// Pick is the items at the given indices.
func Pick[T any](items []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, at := range indices {
		picked[i] = items[at]
	}
	return picked
}

func shuffled[K comparable](keys []K, seed uint64) (groups [][]int) {
	place := map[K]int{}
	for i, key := range keys {
		if _, ok := place[key]; !ok {
			place[key], groups = len(groups), append(groups, nil)
		}
		groups[place[key]] = append(groups[place[key]], i)
	}
	rand.New(rand.NewPCG(seed, 3)).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	return groups
}

func join(groups [][]int) []int {
	all := slices.Concat(groups...)
	slices.Sort(all)
	return all
}
