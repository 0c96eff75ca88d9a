package path

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"glacis/internal/nn/metric"
)

// physics weighs the paper's three losses, which say that the probable steps should form one simple path. As
// published, two of them count booleans and so have no gradient; each is here in a smooth form.
type physics struct{ degree, cycle, connectivity float64 }

var allPhysics = physics{degree: 0.05, cycle: 0.05, connectivity: 0.05}

func (w physics) loss(s *sample, scores []float32) (loss float64, slopes []float64) {
	p, slopes := make([]float64, len(scores)), make([]float64, len(scores))
	for e, score := range scores {
		p[e] = sigmoid(score)
	}
	if w.degree > 0 {
		loss += degreeLoss(s, p, w.degree, slopes)
	}
	if w.cycle+w.connectivity > 0 {
		a := activeSet(s, p)
		slope := mat.NewDense(a.size, a.size, nil)
		if w.cycle > 0 {
			loss += cycleLoss(a.matrix, w.cycle, slope)
		}
		if w.connectivity > 0 {
			loss += connectivityLoss(a.matrix, len(s.line)+1, w.connectivity, slope)
		}
		for _, e := range a.steps {
			slopes[e] += slope.At(a.position[s.From[e]], a.position[s.To[e]])
		}
	}
	for e := range slopes {
		slopes[e] *= p[e] * (1 - p[e])
	}
	return loss, slopes
}

// degreeLoss (equations 8 and 9) asks that one step leave the start and one reach the end, that as many leave any
// other state as reach it, and that no state branch. The logarithm tames the start of training, when every step is
// half likely.
func degreeLoss(s *sample, p []float64, weight float64, slopes []float64) float64 {
	surplus, branching := make([]float64, len(s.States)), make([]float64, len(s.States))
	surplus[0], surplus[1] = -1, 1
	for e, x := range p {
		surplus[s.From[e]] += x
		surplus[s.To[e]] -= x
		branching[s.From[e]] += x
	}
	sum := 0.0
	for i := range surplus {
		branching[i] = max(0, branching[i]-1)
		sum += surplus[i]*surplus[i] + branching[i]*branching[i]
	}
	for e := range p {
		slopes[e] += weight * 2 * (surplus[s.From[e]] - surplus[s.To[e]] + branching[s.From[e]]) / (1 + sum)
	}
	return weight * math.Log1p(sum)
}

// active is the paper's set of nodes that are not isolated: here the ends of the most probable steps, a few more than
// the path needs. The matrices of the other two losses are over these alone, so they do not grow with the estate.
type active struct {
	size     int
	position map[int32]int
	steps    []int
	matrix   *mat.Dense // the sum of the probabilities of the steps from each to each
}

func activeSet(s *sample, p []float64) active {
	const spare, most = 5, 48
	a := active{position: map[int32]int{0: 0, 1: 1}}
	for _, e := range metric.Order(p) {
		for _, state := range []int32{s.From[e], s.To[e]} {
			if _, ok := a.position[state]; !ok && len(a.position) < min(len(s.line)+spare, most) {
				a.position[state] = len(a.position)
			}
		}
	}
	a.size = len(a.position)
	a.matrix = mat.NewDense(a.size, a.size, nil)
	for e, x := range p {
		from, hasFrom := a.position[s.From[e]]
		if to, hasTo := a.position[s.To[e]]; hasFrom && hasTo {
			a.steps = append(a.steps, e)
			a.matrix.Set(from, to, a.matrix.At(from, to)+x)
		}
	}
	return a
}

// cycleLoss (equations 10 and 11) is the sum over k of tr(Aᵏ)/k, the weight of the cycles of each length, whose
// derivative is the transposed sum of the powers before. A logarithm bounds it, in place of the paper's scaling.
func cycleLoss(a *mat.Dense, weight float64, slope *mat.Dense) float64 {
	const longest = 6
	n, _ := a.Dims()
	power, next, powers := mat.DenseCopyOf(a), mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	sum := 0.0
	for k := 2; k <= longest; k++ { // no step leads from a state to itself
		powers.Add(powers, power)
		next.Mul(power, a)
		power, next = next, power
		sum += power.Trace() / float64(k)
	}
	powers.Scale(weight/(1+sum), powers)
	slope.Add(slope, powers.T())
	return weight * math.Log1p(sum)
}

// connectivityLoss (equations 12 to 15) compares the spectrum of the Laplacian with that of one path of this many
// states among isolated ones, and its number of components, which is its number of zero eigenvalues. The Laplacian is
// the undirected one, since it is that whose spectrum for a path is 2 - 2 cos(iπ/length).
func connectivityLoss(a *mat.Dense, length int, weight float64, slope *mat.Dense) float64 {
	const zero = 0.05 // an eigenvalue counts as exp(-λ/zero) of a component
	n, _ := a.Dims()
	laplacian := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i {
			w := a.At(i, j) + a.At(j, i)
			laplacian.SetSym(i, j, -w)
			laplacian.SetSym(i, i, laplacian.At(i, i)+w)
			laplacian.SetSym(j, j, laplacian.At(j, j)+w)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(laplacian, true) {
		return 0
	}
	length = min(length, n)
	values, expected, surplus := eigen.Values(nil), float64(n-length+1), -1.0
	for _, value := range values {
		surplus += math.Exp(-value/zero) / expected
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	loss := surplus * surplus
	for k, value := range values {
		miss := value - (2 - 2*math.Cos(float64(max(0, k-n+length))*math.Pi/float64(length)))
		loss += miss * miss / float64(length)
		byValue := weight * 2 * (miss/float64(length) - surplus*math.Exp(-value/zero)/(zero*expected))
		for i := range n {
			row := slope.RawRowView(i)
			for j := range row { // an eigenvalue grows with a weight by the squared difference of its vector across it
				gap := vectors.At(i, k) - vectors.At(j, k)
				row[j] += byValue * gap * gap
			}
		}
	}
	return weight * loss
}
