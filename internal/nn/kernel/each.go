package kernel

import "math"

// Func is a function applied to each element of a, or to each pair of elements of a and b, with one parameter p.
type Func int

// The functions. A derivative takes the incoming gradient as a and the function's own output as b.
const (
	Add         Func = iota // a + b
	AddScaled               // a + p·b
	Scale                   // p·a
	Product                 // a·b
	AddProduct              // dst + a·b
	Exp                     // eᵃ, with a capped at 88 so that it stays finite
	Leaky                   // a if positive, else p·a
	LeakyGrad               // the derivative of Leaky, for p ≥ 0
	ELU                     // a if positive, else eᵃ - 1
	ELUGrad                 // the derivative of ELU
	Sigmoid                 // 1 / (1 + e⁻ᵃ)
	SigmoidGrad             // the derivative of Sigmoid
	Tanh                    // tanh a
	TanhGrad                // the derivative of Tanh
	funcCount
)

type eachLoop func(dst, a, b *float32, n int, p float32)

// Apply sets each dst[i] to f(a[i], b[i], p). dst may be a or b. A function of one element ignores b: pass a again.
func (f Func) Apply(dst, a, b []float32, p float32) { active().apply(f, dst, a, b, p) }

func (s *set) apply(f Func, dst, a, b []float32, p float32) {
	if len(dst) == 0 {
		return
	}
	_, _ = a[len(dst)-1], b[len(dst)-1]
	if loop := s.each[f]; loop != nil {
		loop(&dst[0], &a[0], &b[0], len(dst), p)
		return
	}
	for i := range dst {
		dst[i] = f.of(dst[i], a[i], b[i], p)
	}
}

// of is the reference for one element.
func (f Func) of(dst, a, b, p float32) float32 {
	switch f {
	case Add:
		return a + b
	case AddScaled:
		return a + p*b
	case Scale:
		return p * a
	case Product:
		return a * b
	case AddProduct:
		return dst + a*b
	case Exp:
		return exp(a)
	case Leaky:
		return ifPositive(a, a, p*a)
	case LeakyGrad:
		return ifPositive(b, a, p*a)
	case ELU:
		return ifPositive(a, a, exp(a)-1)
	case ELUGrad:
		return ifPositive(b, a, a*(b+1))
	case Sigmoid:
		return 1 / (1 + exp(-a))
	case SigmoidGrad:
		return a * b * (1 - b)
	case Tanh:
		return float32(math.Tanh(float64(a)))
	default:
		return a * (1 - b*b)
	}
}

func exp(x float32) float32 { return float32(math.Exp(float64(min(x, 88)))) }

func ifPositive(x, then, otherwise float32) float32 {
	if x > 0 {
		return then
	}
	return otherwise
}

// Dot is the dot product of a and the first len(a) elements of b.
func Dot(a, b []float32) float32 { return active().dot(a, b) }

func (s *set) dot(a, b []float32) float32 {
	if s.dotLoop == nil || len(a) == 0 {
		return dotGo(a, b)
	}
	_ = b[len(a)-1]
	return s.dotLoop(&a[0], &b[0], len(a))
}

func dotGo(a, b []float32) (sum float32) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// Dropout sets dst to src with the share rate of its elements zeroed and the rest scaled up to keep the mean.
// Element i's fate is a hash of key and first+i, so a mask is never stored and can be applied in any number of parts.
func Dropout(dst, src []float32, rate float32, key uint32, first int) {
	active().dropout(dst, src, rate, key, first)
}

func (s *set) dropout(dst, src []float32, rate float32, key uint32, first int) {
	if len(dst) == 0 {
		return
	}
	_ = src[len(dst)-1]
	threshold, scale := rate*(1<<24), 1/(1-rate)
	if s.dropLoop != nil {
		s.dropLoop(&dst[0], &src[0], &laneNumbers[0], len(dst), uint32(first), key, threshold, scale)
		return
	}
	for i := range dst {
		// The multipliers are those of Chris Wellons' lowbias32 hash. The key enters between the rounds, so that
		// the masks of two keys are not shifted copies of each other.
		h := uint32(first+i) * 0x9e3779b1
		h = (h ^ h>>16 ^ key) * 0x7feb352d
		h = (h ^ h>>15) * 0x846ca68b
		dst[i] = ifPositive(threshold-float32(h>>8), 0, scale*src[i])
	}
}

var laneNumbers = [16]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// AdamStep holds the constants of one step of Adam, with the bias corrections folded into Rate and Epsilon.
type AdamStep struct {
	Beta1, Beta2  float32
	Rate, Epsilon float32
	GradScale     float32 // multiplies the gradient, for clipping
	Keep          float32 // multiplies the weight, for decoupled weight decay
}

// Apply updates the weights w and their moments m and v from the gradient g, and zeroes g.
func (c AdamStep) Apply(w, g, m, v []float32) { active().adam(c, w, g, m, v) }

func (s *set) adam(c AdamStep, w, g, m, v []float32) {
	if len(w) == 0 {
		return
	}
	_, _, _ = g[len(w)-1], m[len(w)-1], v[len(w)-1]
	if s.adamLoop != nil {
		s.adamLoop(&w[0], &g[0], &m[0], &v[0], len(w), c.Beta1, c.Beta2, c.Rate, c.Epsilon, c.GradScale, c.Keep)
		return
	}
	for i := range w {
		grad := g[i] * c.GradScale
		m[i] = c.Beta1*m[i] + (1-c.Beta1)*grad
		v[i] = c.Beta2*v[i] + (1-c.Beta2)*grad*grad
		w[i] = c.Keep*w[i] - c.Rate*m[i]/(float32(math.Sqrt(float64(v[i])))+c.Epsilon)
		g[i] = 0
	}
}
