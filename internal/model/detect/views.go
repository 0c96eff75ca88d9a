package detect

import (
	"math"
	"math/rand/v2"
	"slices"
)

// view is a step as the classifiers see it, with no address in it but for telling whom a finding is about.
type view struct {
	acts    [][]float32 // for each of the step's acts
	plant   []float32   // nil unless a reading was judged
	counts  []float32   // the simple baseline's
	graph   *graph      // nil unless a network is to see it
	departs bool
}

// An act's vector is its behaviour now, its behaviour before, and for each point that the model names, how lately the
// source wrote it and what.
const (
	pointsAt    = 2 * portable
	writeFading = 0.85
)

func (m *Model) actVector(a *act, second int64) []float32 {
	x := make([]float32, pointsAt+2*len(m.Points))
	for f := range portable {
		x[f], x[portable+f] = log1p(a.now[f]), log1p(a.past[f])
	}
	for i := 0; a.wrote != nil && i < len(m.Points); i++ {
		if w, ok := a.wrote[m.Points[i]]; ok && second >= w.second && second-w.second < 30 {
			lately := float32(math.Pow(writeFading, float64(second-w.second)))
			x[pointsAt+2*i], x[pointsAt+2*i+1] = 4*lately, lately*squashed(2*w.value-1)
		}
	}
	return x
}

// withoutPrelude returns an act as it would be had its source lately done no more than it does now.
func withoutPrelude(x []float32) []float32 {
	alone := slices.Clone(x)
	for f := range portable {
		alone[portable+f] = min(x[portable+f], x[f])
	}
	return alone
}

// The plant's vector has these for each tag, and then the most that any act has of each of its features.
const (
	tagStandard = iota
	tagSurprise
	tagLasting
	tagMemory
	perTag
)

func (m *Model) view(s *step, withGraph bool) *view {
	v := &view{counts: make([]float32, hosts+len(m.tags))}
	most := make([]float32, pointsAt+2*len(m.Points))
	for _, a := range s.acts {
		x := m.actVector(a, s.second)
		for f, value := range x {
			if value*value > most[f]*most[f] {
				most[f] = value
			}
		}
		for f := range hosts {
			v.counts[f] += a.now[f]
		}
		v.acts = append(v.acts, x)
	}
	if verdict := s.verdict; verdict != nil {
		v.plant, v.departs = make([]float32, 0, perTag*len(m.tags)+len(most)), verdict.Alarm
		for j := range m.tags {
			v.plant = append(v.plant, min(max(verdict.Standard[j], -8), 8), squashed(verdict.Surprise[j]), squashed(verdict.Lasting[j]), s.memory[j])
		}
		v.plant = append(v.plant, most...)
		copy(v.counts[hosts:], verdict.Standard)
	}
	if withGraph {
		v.graph = m.graphOf(s, v)
	}
	return v
}

// actSignature is what kind of thing an act is, however fast it is done.
func actSignature(x []float32) []float32 {
	signature := slices.Concat(x[:portable], x[pointsAt:])
	for f := range signature {
		if f < portable {
			signature[f] = min(max(x[f], x[portable+f]), 1)
		} else if (f-portable)%2 == 1 {
			signature[f] = 0
		}
	}
	for _, everyday := range []int{requests, reads, hosts, ports, units, functions, largestRead, connections} {
		signature[everyday] /= 3
	}
	return unit(signature)
}

// plantSignature is which tags are amiss, and which were written.
func (m *Model) plantSignature(x []float32) []float32 {
	signature := make([]float32, len(m.tags), len(m.tags)+len(m.Points)+1)
	for j := range signature {
		own := x[perTag*j:]
		signature[j] = max(max(own[tagLasting], -own[tagLasting])-1.3, own[tagMemory]/2, -own[tagMemory]/2, max(own[tagStandard], -own[tagStandard])/2-1.5, 0)
	}
	for i := range m.Points {
		signature = append(signature, x[perTag*len(m.tags)+pointsAt+2*i]/2)
	}
	return unit(append(signature, 0.5)) // so that two steps with nothing amiss are alike
}

// near reports whether no feature of two acts differs by more than about a third.
func near(a, b []float32) bool {
	for f, x := range a {
		if d := x - b[f]; d > 0.3 || d < -0.3 {
			return false
		}
	}
	return true
}

func unit(x []float32) []float32 {
	length := float32(math.Sqrt(float64(dot(x, x))))
	for i := range x {
		x[i] = float32(math.Round(float64(x[i]/max(length, 1e-9))*1000)) / 1000
	}
	return x
}

func dot(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// exemplars are signatures of each class. A classifier must name one of its classes, and these tell whether the thing at
// hand is at all like it.
type exemplars [][][]float32

const (
	alikeEnough  = 0.7
	asGoodAsSame = 0.97
	mostKept     = 200
)

func (e exemplars) likeness(class int, signature []float32) (best float32) {
	for _, known := range e[class] {
		best = max(best, dot(known, signature))
	}
	return best
}

func (e exemplars) keep(class int, signature []float32) {
	if len(e[class]) < mostKept && e.likeness(class, signature) < asGoodAsSame {
		e[class] = append(e[class], signature)
	}
}

// routine returns a made-up second of harmless traffic: a station that polls, and perhaps writes, the same points as ever.
// A plant whose own normal traffic has no writes would otherwise teach that every write is an attack.
func routine(random *rand.Rand) *act {
	draw := func(most float64) float32 { return float32(math.Round(math.Pow(most, random.Float64()))) }
	a, steady := &act{}, random.IntN(4) > 0
	b := &a.now
	b[reads], b[writes] = draw(200)*oneIf(random.IntN(5) > 0), draw(40)*oneIf(random.IntN(2) > 0)
	b[requests] = b[reads] + b[writes]
	b[hosts], b[ports], b[units] = min(draw(10), b[requests]), min(1, b[requests]), min(draw(3), b[requests])
	b[functions], b[largestRead] = min(draw(6), b[requests]), min(b[reads], 1)*draw(64)
	b[connections] = b[hosts] * oneIf(random.IntN(6) == 0)
	if share := 0.3 + random.Float32(); steady {
		b[freshWrites] = min(b[writes], draw(3)) * oneIf(random.IntN(3) == 0) // it switches something
		for f := range a.past {
			a.past[f] = b[f] * share
		}
	} else if random.IntN(2) == 0 { // it has just started
		b[freshHosts], b[freshReads], b[freshWrites] = b[hosts], min(b[reads], draw(50)), min(b[writes], draw(4))
	}
	return a
}
