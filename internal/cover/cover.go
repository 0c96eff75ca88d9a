// Package cover solves weighted maximum coverage with costs: choose at most so many places, so that the weight of the
// sets that hold a chosen place, less the cost of the places, is greatest.
//
// It removes places that another beats and merges equal sets, finds a good choice by greed and swaps, and proves it
// best by branch and bound. The bound is the Lagrangian one of Galvão and ReVelle (1996), which is at best the linear
// relaxation's and costs one pass over the sets. Where few places remain to be chosen, enumeration is quicker still.
package cover

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Problem is one program. Places are numbered by their position in Costs.
type Problem struct {
	Costs  []float64 // none below zero
	Sets   []Set
	Budget int // the most places to choose
	// Current, if not empty, is the choice to start from. At most New places outside it may then be chosen.
	Current []int32
	New     int
}

// Set is something to cover, such as a path.
type Set struct {
	Weight float64
	// Places are distinct, and earlier ones are preferred where all else is equal.
	Places []int32
	// Required sets come before all weight: as many of them are covered as can be.
	Required bool
}

// Limits end a search early. Zero sets no limit.
type Limits struct {
	Time time.Duration
	Work int // entries of sets visited, which unlike time gives the same answer on every machine
}

// Solution is a choice of places.
type Solution struct {
	Places    []int32 // ascending
	Objective float64 // the weight covered less the cost
	Missed    int     // required sets that are not covered
	// Gap is the most by which another choice may be better. It is zero if this one is proved best.
	Gap float64
}

// tolerance, as a share of all weight, is the least gain that counts as one.
const tolerance = 1e-8

// Solve returns the best choice that it finds within the limits.
func Solve(p *Problem, limits Limits) Solution {
	s := &solver{limit: limits.Work, random: rand.New(rand.NewPCG(1, 1))}
	if limits.Time > 0 {
		s.deadline = time.Now().Add(limits.Time)
	}
	whole, total := newMatrix(p, true)
	root := whole.reduced()
	s.slack, s.local = tolerance*total, newChoice(root, p.Budget, p.newPlaces())
	s.start()
	bound := s.search(s.rootNode(total))

	final := newChoice(whole, p.Budget, p.newPlaces())
	for _, place := range s.places {
		final.add(place)
	}
	final.settle(s.slack / float64(100*(p.Budget+1)))
	solution := p.Evaluate(final.columns)
	if s.stopped && bound > s.best+s.slack {
		solution.Gap = min(bound-s.best, total)
	}
	return solution
}

// Greedy takes the place that gains most until none gains. It ignores what is required, and proves nothing.
func Greedy(p *Problem) []int32 {
	m, total := newMatrix(p, false)
	c := newChoice(m, p.Budget, p.newPlaces())
	c.fill(tolerance * total)
	return c.columns
}

// Evaluate scores a choice of places.
func (p *Problem) Evaluate(places []int32) Solution {
	s, chosen := Solution{Places: slices.Sorted(slices.Values(places))}, make([]bool, len(p.Costs))
	for _, place := range s.Places {
		chosen[place], s.Objective = true, s.Objective-p.Costs[place]
	}
	for _, set := range p.Sets {
		if slices.ContainsFunc(set.Places, func(place int32) bool { return chosen[place] }) {
			s.Objective += set.Weight
		} else if set.Required {
			s.Missed++
		}
	}
	return s
}

func (p *Problem) newPlaces() int {
	if len(p.Current) == 0 {
		return p.Budget
	}
	return min(p.New, p.Budget)
}
