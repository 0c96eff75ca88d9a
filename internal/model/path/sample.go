package path

import (
	"context"
	"math"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/nn"
)

// corridorSteps bounds the steps that a model looks at for one start and end.
const corridorSteps = 4096

// sample is a start and an end with the corridor between them. If no path was recorded, only the ends of its Example
// are set.
type sample struct {
	*Example
	*attack.Corridor
	view *view
	// fits and taken say of each step of the corridor whether it is among the example's steps, and on its line.
	fits, taken []bool
}

// newSample returns nil if nothing leads to the end. Only for training is the corridor widened to the recorded path:
// at any other time that would give the answer away.
func newSample(x *Example, in *attack.Intruder, training bool) *sample {
	var keep []attack.StepID
	if training {
		keep = x.steps
	}
	s := &sample{Example: x, Corridor: in.Corridor(x.goal, corridorSteps, keep...)}
	if s.Corridor == nil {
		return nil
	}
	for _, id := range s.Steps {
		s.fits, s.taken = append(s.fits, x.allows(id)), append(s.taken, slices.Contains(x.line, id))
	}
	return s
}

func newSamples(ctx context.Context, examples []*Example, training bool) ([]*sample, error) {
	samples := make([]*sample, len(examples))
	nn.Parallel(len(examples), func(i int) {
		if x := examples[i]; ctx.Err() == nil {
			samples[i] = newSample(x, x.estate.Graph.Intruder(x.start), training)
		}
	})
	return samples, ctx.Err()
}

// covered reports whether the recorded path lies within the corridor.
func (s *sample) covered() bool { return trues(s.taken) == len(s.line) }

// cheapest returns the cheapest line at these prices.
func (s *sample) cheapest(prices []float64) []int32 {
	for line := range s.Lines(prices) {
		return line
	}
	return nil
}

func (s *sample) stepsOf(line []int32) []attack.StepID {
	steps := make([]attack.StepID, len(line))
	for i, at := range line {
		steps[i] = s.Steps[at]
	}
	return steps
}

// distances returns the price of the cheapest way from the start to each state or, against the steps, from each state
// to the end, and the number of steps between start and end on such a way.
func (s *sample) distances(prices []float64, against bool) (distance []float64, length int) {
	from, to, root := s.From, s.To, 0
	if against {
		from, to, root = to, from, 1
	}
	distance, steps := slices.Repeat([]float64{math.Inf(1)}, len(s.States)), make([]int, len(s.States))
	distance[root] = 0
	for changed := true; changed; {
		changed = false
		for e, price := range prices {
			if d := distance[from[e]] + price; d < distance[to[e]] {
				distance[to[e]], steps[to[e]], changed = d, steps[from[e]]+1, true
			}
		}
	}
	return distance, steps[1-root]
}

// spareSteps is how much longer than the cheapest a walk may be and still count.
const spareSteps = 10

// walks weighs each walk from start to end by exp(-its price). It returns the logarithm of their sum, and how often
// each step is taken by a walk drawn by weight, which is the derivative of that logarithm by minus the step's price
// (Ziebart et al., "Maximum entropy inverse reinforcement learning", 2008). With only, it keeps to the steps marked.
func (s *sample) walks(prices []float64, only []bool) (logSum float64, uses []float64) {
	prices = slices.Clone(prices)
	for e := range prices {
		if s.From[e] == 1 || only != nil && !only[e] {
			prices[e] = math.Inf(1)
		}
	}
	// Measured against the cheapest way on, that way weighs 1, and so no sum underflows.
	rest, length := s.distances(prices, true)
	weights := make([]float64, len(prices))
	for e, price := range prices {
		if detour := price + rest[s.To[e]] - rest[s.From[e]]; detour < 50 {
			weights[e] = math.Exp(-detour)
		}
	}
	n, horizon := len(s.States), max(length, len(s.line))+spareSteps
	within := make([]float64, (horizon+1)*n) // in row k, the weight of the walks to the end of at most k steps
	within[1] = 1
	for k := range horizon {
		shorter, longer := within[k*n:][:n], within[(k+1)*n:][:n]
		longer[1] = 1
		for e, w := range weights {
			longer[s.From[e]] += w * shorter[s.To[e]]
		}
	}
	sum := within[horizon*n]
	uses = make([]float64, len(prices))
	here, next := make([]float64, n), make([]float64, n)
	here[0] = 1 / sum
	for k := horizon - 1; k >= 0; k-- {
		for e, w := range weights {
			next[s.To[e]] += here[s.From[e]] * w
			uses[e] += here[s.From[e]] * w * within[k*n+int(s.To[e])]
		}
		here, next = next, here
		clear(next)
	}
	return math.Log(sum) - rest[0], uses
}

// alongside marks the steps of a line and those parallel to them, which a path does not tell apart.
func (s *sample) alongside(line []int32) []bool {
	next := map[int32]int32{}
	for _, e := range line {
		next[s.From[e]] = s.To[e]
	}
	marks := make([]bool, len(s.Steps))
	for e := range marks {
		to, ok := next[s.From[e]]
		marks[e] = ok && to == s.To[e]
	}
	return marks
}

// logShare returns the logarithm of the probability that an intruder keeps to the steps marked.
func (s *sample) logShare(prices []float64, marks []bool) float64 {
	all, _ := s.walks(prices, nil)
	part, _ := s.walks(prices, marks)
	return min(0, part-all)
}
