package path

import (
	"math"
	"slices"

	"glacis/internal/nn"
)

// What a network is told of a state's and of a step's place between the start and the end.
const (
	statePlaces = 4
	stepPlaces  = 4
)

// pack is samples side by side as one graph, since the corridor of a small estate is too little work by itself.
type pack struct {
	samples []*sample
	firsts  []int // each sample's first step

	graph          *nn.Graph
	states, places *nn.Tensor // a row for each state, and for each step
	ends           []int32    // the start and the end of each sample
	// For each step:
	from, to, slot, sample []int32
	table                  []float32 // its score before anything is learned
}

// tableWeight turns the table's prices into the scores that learning starts from, and so into those of the kinds of
// step that the training data does not have.
const tableWeight = 2

func newPack(v *vocabulary, samples []*sample) *pack {
	p := &pack{samples: samples}
	var states, places []float32
	rows := int32(0)
	for i, s := range samples {
		p.firsts, p.ends = append(p.firsts, len(p.from)), append(p.ends, rows, rows+1)
		ones := slices.Repeat([]float64{1}, len(s.Steps))
		hopsAhead, _ := s.distances(ones, false)
		hopsLeft, _ := s.distances(ones, true)
		ahead, _ := s.distances(s.Price, false)
		left, _ := s.distances(s.Price, true)
		for at, state := range s.States {
			states = append(append(states, s.view.traits.Row(int(state))...),
				near(hopsAhead[at], 0.3), near(hopsLeft[at], 0.3), near(hopsAhead[at], 3), near(hopsLeft[at], 3))
		}
		for e, id := range s.Steps {
			from, to := s.From[e], s.To[e]
			p.from, p.to, p.sample = append(p.from, rows+from), append(p.to, rows+to), append(p.sample, int32(i))
			p.slot = append(p.slot, s.view.slots[s.estate.Graph.Step(id).Kind])
			p.table = append(p.table, float32(-tableWeight*s.Price[e]))
			detour, longer := ahead[from]+s.Price[e]+left[to]-left[0], hopsAhead[from]+1+hopsLeft[to]-hopsLeft[0]
			places = append(places, near(detour, 0.05), near(detour, 1), near(longer, 0.3), near(longer, 3))
		}
		rows += int32(len(s.States))
	}
	p.states, p.places = nn.NewTensor(int(rows), len(v.Traits)+statePlaces, states), nn.NewTensor(len(p.from), stepPlaces, places)
	p.connect()
	return p
}

// near falls from 1 to 0 as a distance grows past a scale.
func near(distance, scale float64) float32 { return float32(math.Exp(-distance / scale)) }

// connect sends messages along each step of a known kind, and back against it as a kind of its own.
func (p *pack) connect() {
	var from, to, kinds []int32
	for e, slot := range p.slot {
		if slot >= 0 {
			from, to, kinds = append(from, p.from[e], p.to[e]), append(to, p.to[e], p.from[e]), append(kinds, 2*slot, 2*slot+1)
		}
	}
	var err error
	if p.graph, err = nn.NewGraph(p.states.Rows, from, to, kinds); err != nil {
		panic(err) // a corridor's steps join its own states
	}
}

// newPacks fills packs up to a number of samples, or until they are work enough.
func newPacks(v *vocabulary, samples []*sample, most int) []*pack {
	var parts [][]*sample
	for len(samples) > 0 {
		n := 0
		for steps := 0; n < min(most, len(samples)) && steps < corridorSteps/2; n++ {
			steps += len(samples[n].Steps)
		}
		parts, samples = append(parts, samples[:n]), samples[n:]
	}
	packs := make([]*pack, len(parts))
	nn.Parallel(len(parts), func(i int) { packs[i] = newPack(v, parts[i]) })
	return packs
}

// of returns the part of a value for each step that belongs to the i-th sample.
func (p *pack) of(i int, values []float32) []float32 {
	return values[p.firsts[i]:][:len(p.samples[i].Steps)]
}

// mean is the mean over the samples of a loss that returns its derivative by each of the sample's scores.
func (p *pack) mean(t *nn.Tape, scores *nn.Tensor, loss func(s *sample, scores []float32) (float64, []float64)) *nn.Tensor {
	slopes, sum := make([]float64, 0, len(p.from)), 0.0
	for i, s := range p.samples {
		value, slope := loss(s, p.of(i, scores.Data))
		slopes, sum = append(slopes, slope...), sum+value
	}
	count := float64(len(p.samples))
	out := t.Custom(1, 1, func(grad []float32) {
		into := t.Grad(scores)
		for e := range into {
			into[e] += grad[0] * float32(slopes[e]/count)
		}
	}, scores)
	out.Data[0] = float32(sum / count)
	return out
}
