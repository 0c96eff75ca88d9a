package process

import (
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
)

const (
	largest    = 3   // errors that are summed for the quick alarm
	allowance  = 1   // of Spread above Usual, which the quick alarm forgives at every step
	smoothing  = 8   // steps, for the slow alarm
	clipped    = 8   // the most that one step's surprise gives the slow alarm
	driftSteps = 32  // over which a tag's own drift is judged
	plainShare = 0.3 // of the recent evidence, which it forgives while it is raised
	plainest   = 10  // the most that one step's evidence counts towards its recent mean
)

// tail says how often an alarm's statistic peaks above a level in normal operation: Rate times a step above Level, and
// e times more rarely for each Decay higher.
type tail struct {
	Level float64 `json:"level"`
	Rate  float64 `json:"rate"`
	Decay float64 `json:"decay"`
}

// threshold returns the level that is passed so often a step.
func (t tail) threshold(rate float64) float32 {
	return float32(t.Level + t.Decay*max(0, math.Log(t.Rate/rate)))
}

// tailOf fits the highest peaks of a statistic, one for each stretch of steps. It goes by their median, so that a fault or
// two in the normal data do not deafen the alarm.
func tailOf(values []float32, leastDecay float64) tail {
	const stretch = 24
	var peaks []float32
	for part := range slices.Chunk(values, stretch) {
		peaks = append(peaks, slices.Max(part))
	}
	slices.Sort(peaks)
	top := peaks[len(peaks)-min(len(peaks), max(8, int(2*math.Sqrt(float64(len(peaks)))))):]
	return tail{float64(top[0]), float64(len(top)) / float64(len(values)), max(leastDecay, float64(top[len(top)/2]-top[0])/math.Ln2)}
}

// noise is normal draws, made once since training needs billions.
type noise struct {
	values []float32
	width  int
}

func newNoise(seed uint64, width int) noise {
	random, values := rand.New(rand.NewPCG(seed, 7)), make([]float32, 1<<16+width)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return noise{values, width}
}

func (n noise) draw(random *rand.Rand) []float32 {
	return n.values[random.IntN(len(n.values)-n.width):][:n.width]
}

func quantile(values []float32, q float64) float32 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

// sumOfLargest is the quick alarm's evidence.
func sumOfLargest(surprises []float32) (sum float32) {
	var top [largest]float32
	for _, z := range surprises {
		for k, size := 0, max(z, -z); k < largest && size > top[largest-1]; k++ {
			if size > top[k] {
				top[k], size = size, top[k]
			}
		}
	}
	for _, size := range top {
		sum += float32(math.Log1p(float64(size)))
	}
	return sum
}

// smooth moves an average of a series over some steps, scaled so that white noise keeps its size.
func smooth(average, x float32, steps float32) float32 {
	return average + (x*float32(math.Sqrt(float64(2*steps-1)))-average)/steps
}

// calibrate measures the errors on normal rows.
func (m *Model) calibrate(rows *series, ends []int) {
	const part = 512
	surprises, noise := make([][]float32, len(ends)), newNoise(1, m.width())
	nn.Parallel((len(ends)+part-1)/part, func(k int) {
		var t nn.Tape
		random, window := rand.New(rand.NewPCG(uint64(k), 9)), make([]float32, m.width()+1)
		for i := k * part; i < min(len(ends), (k+1)*part); i++ {
			_, surprises[i] = m.errors(&t, m.noisy(rows, ends[i], noise.draw(random), window))
			t.Reset()
		}
	})
	sizes, slow := make([]float32, len(ends)), make([]float32, len(ends))
	for j := range m.Tags {
		tag := &m.Tags[j]
		for i := range sizes {
			sizes[i] = max(surprises[i][j], -surprises[i][j])
		}
		tag.Jitter = max(quantile(sizes, 0.95)/2, 0.5)
		var average, level float32
		var wander, drift float64
		for i, end := range ends {
			surprises[i][j] /= tag.Jitter
			average, level = smooth(average, bounded(surprises[i][j], clipped), smoothing), smooth(level, rows.values[end*rows.n+j], driftSteps)
			sizes[i], wander, drift = max(average, -average), wander+float64(average*average), drift+float64(level*level)
		}
		// A tag that drifts in a short history, as a temperature does, will go on to values that the history never had.
		slack := float32(1)
		if len(rows.ends) < networkRows {
			slack = float32(max(1, math.Sqrt(drift/float64(len(ends)))/2.5))
		}
		tag.Jitter, tag.Wander = slack*tag.Jitter, slack*float32(max(1, math.Sqrt(wander/float64(len(ends)))))
		for i, size := range sizes {
			slow[i], surprises[i][j] = max(slow[i], size/slack/tag.Wander), surprises[i][j]/slack
		}
	}
	for i := range sizes {
		sizes[i] = sumOfLargest(surprises[i])
	}
	m.Usual = quantile(sizes, 0.5)
	m.Spread = max(quantile(sizes, 0.9)-m.Usual, 0.1)
	var sum float32
	for i, size := range sizes {
		sum = max(0, sum+(size-m.Usual)/m.Spread-allowance)
		sizes[i] = sum
	}
	m.Quick, m.Slow = tailOf(sizes, 1), tailOf(slow, 0.5)
}
