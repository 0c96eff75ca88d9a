package split

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func requirePartition(t *rapid.T, keys []int, s Sets) {
	side := map[int]int{}
	for i, set := range [][]int{s.Train, s.Validation, s.Test} {
		for _, key := range Pick(keys, set) {
			if other, seen := side[key]; seen && other != i {
				t.Fatalf("key %d is on two sides of %v", key, s)
			}
			side[key] = i
		}
	}
	if !slices.Equal(join([][]int{s.Train, s.Validation, s.Test}), Each(len(keys))) {
		t.Fatalf("%v does not hold each example once", s)
	}
}

func TestGroupsNeverLeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys, seed := rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "keys"), rapid.Uint64().Draw(t, "seed")
		s := ByGroup(keys, 0.15, 0.15, seed)
		requirePartition(t, keys, s)
		if groups := len(shuffled(keys, 0)); groups >= 3 && min(len(s.Train), len(s.Validation), len(s.Test)) == 0 {
			t.Fatalf("an empty set in %v", s)
		}
		var tested [][]int
		for _, fold := range Folds(keys, 4, seed) {
			requirePartition(t, keys, fold)
			tested = append(tested, fold.Test)
		}
		if !slices.Equal(join(tested), Each(len(keys))) {
			t.Fatalf("the folds test %v", tested)
		}
	})
}

func TestRandomFollowsItsSharesAndSeed(t *testing.T) {
	s := Random(100, 0.1, 0.2, 1)
	if len(s.Train) != 70 || len(s.Validation) != 10 || len(s.Test) != 20 {
		t.Errorf("sizes of %v", s)
	}
	if !reflect.DeepEqual(s, Random(100, 0.1, 0.2, 1)) || reflect.DeepEqual(s, Random(100, 0.1, 0.2, 2)) {
		t.Error("the seed does not decide the split")
	}
}

func TestByTime(t *testing.T) {
	got := ByTime([]int{2025, 2020, 2024, 2026}, 2024, 2025)
	if want := (Sets{[]int{1}, []int{2}, []int{0, 3}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
