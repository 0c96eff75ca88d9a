// Package covertest makes seeded coverage problems for tests and benchmarks.
package covertest

import (
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/cover"
)

// Shape sizes a problem.
type Shape struct {
	Places, Sets, Length, Budget, Required int
	// Skew is 1 if all places are used evenly. Above that, a few are in most sets.
	Skew float64
	// Cost is the most that a place costs, where all weights add up to 1.
	Cost float64
}

// Random returns a problem whose sets have up to shape.Length places.
func Random(seed uint64, shape Shape) *cover.Problem {
	r := rand.New(rand.NewPCG(seed, 2))
	p := &cover.Problem{Budget: shape.Budget}
	for range shape.Places {
		p.Costs = append(p.Costs, shape.Cost*float64(1+r.IntN(3))/3)
	}
	total := 0.0
	for k := range shape.Sets {
		set := cover.Set{Weight: float64(1 + r.IntN(20)), Required: k < shape.Required}
		for range shape.Length - r.IntN(shape.Length/2+1) {
			if j := int32(float64(shape.Places) * math.Pow(r.Float64(), shape.Skew)); !slices.Contains(set.Places, j) {
				set.Places = append(set.Places, j)
			}
		}
		p.Sets, total = append(p.Sets, set), total+set.Weight
	}
	for k := range p.Sets {
		p.Sets[k].Weight /= total
	}
	return p
}
