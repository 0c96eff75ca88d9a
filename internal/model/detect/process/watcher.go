package process

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"glacis/internal/nn"
	"glacis/internal/table"
	"glacis/internal/traffic"
)

// Verdict is a judgement of one reading. Its slices are by Model.Names, and are overwritten by the next.
type Verdict struct {
	Alarm bool
	// Level is the higher of the two alarms' statistics, as a share of its threshold.
	Level          float32
	Seen, Expected []float64 // NaN where the value is missing
	// Standard is the value, Surprise its error, and Lasting that error smoothed; each in its usual sizes.
	Standard, Surprise, Lasting []float32
}

// Names lists the tags that vary, and then the others.
func (m *Model) Names() (names []string) {
	for _, t := range slices.Concat(m.Tags, m.Fixed) {
		names = append(names, t.Name)
	}
	return names
}

// Watcher judges one stream of readings, each from the past alone.
type Watcher struct {
	*Model
	columns
	quickAt, slowAt float32

	pending   []float64 // the values that have come since the last judgement
	at, last  time.Time
	window    []float32
	run       int   // consecutive steps in the window
	absent    []int // by tag: steps since it had a value
	quick     float32
	plain     float32 // the mean of the recent evidence
	raised    bool
	smoothed  []float32
	verdict   Verdict
	tape      nn.Tape
	judged    int
	gaps      []string
	gapCount  int
	longGone  map[int]bool
	strangers []string
}

// Watch starts on a stream, with about so many false alarms a week.
func (m *Model) Watch(falseAlarms float64) *Watcher {
	all, each := len(m.Tags)+len(m.Fixed), falseAlarms/2*m.Interval.Hours()/(7*24)
	w := &Watcher{Model: m, columns: columns{index: map[string]int{}}, quickAt: m.Quick.threshold(each), slowAt: m.Slow.threshold(each),
		pending: slices.Repeat([]float64{math.NaN()}, all), window: make([]float32, m.width()+1), absent: make([]int, all), smoothed: make([]float32, all),
		longGone: map[int]bool{}, verdict: Verdict{Seen: make([]float64, all), Expected: make([]float64, all),
			Standard: make([]float32, all), Surprise: make([]float32, all), Lasting: make([]float32, all)}}
	for i, name := range m.Names() {
		w.index[table.Key(name)], w.absent[i] = i, math.MaxInt32
	}
	w.window[m.width()] = 1
	return w
}

// Note takes a reading's values. Several readings may make up one step.
func (w *Watcher) Note(r *traffic.Reading) {
	at := w.of(r.Tags, func(name string) int {
		if len(w.strangers) < MaxTags && !slices.Contains(w.strangers, name) {
			w.strangers = append(w.strangers, name)
		}
		return -1
	})
	for i, value := range r.Values {
		if at[i] >= 0 && value == value {
			w.pending[at[i]], w.at = value, r.Time
		}
	}
}

// Judge returns the verdict on what was noted, or nil if there is nothing new, or too little to go by.
func (w *Watcher) Judge() *Verdict {
	steps := w.steps(w.at.Sub(w.last))
	if w.at.IsZero() || steps == 0 {
		return nil
	}
	if steps < 0 || steps > shortGap+1 {
		if !w.last.IsZero() {
			if w.gapCount++; len(w.gaps) < 3 {
				w.gaps = append(w.gaps, w.last.Format(time.DateTime)+" to "+w.at.Format(time.DateTime))
			}
		}
		steps, w.run, w.quick, w.raised = 1, 0, 0, false
		clear(w.smoothed)
	}
	w.last = w.at
	v := &w.verdict
	copy(v.Seen, w.pending)
	for i := range w.pending {
		w.pending[i] = math.NaN()
	}
	if w.advance(steps); w.run <= lags {
		return nil
	}
	w.judged++
	w.tape.Reset()
	errs, surprises := w.errors(&w.tape, w.window)
	for j, tag := range w.Tags {
		v.Standard[j], v.Surprise[j], v.Expected[j] = w.window[j], surprises[j]/tag.Jitter, v.Seen[j]-float64(errs[j]*tag.Error)*tag.Scale
		if w.absent[j] > 0 {
			v.Surprise[j] = 0
		}
	}
	for k, tag := range w.Fixed {
		const certain = 100
		j := len(w.Tags) + k
		v.Expected[j], v.Surprise[j] = tag.Mean, 0
		if off := v.Seen[j] - tag.Mean; math.Abs(off) > 5*accuracy*math.Abs(tag.Mean) {
			v.Surprise[j] = float32(math.Copysign(certain, off))
		}
		v.Standard[j] = bounded(v.Surprise[j], farthest)
	}
	// The sum stops at its threshold, so the alarm ends soon after its cause. Once an alarm has shown how plain its cause is, a step that shows far less counts against it.
	evidence, forgiven := (sumOfLargest(v.Surprise)-w.Usual)/w.Spread, float32(allowance)
	if w.plain += (min(evidence, plainest) - w.plain) / smoothing; w.raised {
		forgiven = max(forgiven, plainShare*w.plain)
	}
	w.quick = min(max(0, w.quick+evidence-forgiven), w.quickAt)
	w.raised = w.quick >= w.quickAt || w.raised && w.quick > 0
	v.Level = w.quick / w.quickAt
	for j, z := range v.Surprise {
		wander := float32(1)
		if j < len(w.Tags) {
			wander = w.Tags[j].Wander
		}
		v.Lasting[j] = smooth(v.Lasting[j]*wander, bounded(z, clipped), smoothing) / wander
		// What the quick alarm has explained must not keep the slow one up after it has ended.
		if w.raised {
			z = 0
		}
		w.smoothed[j] = smooth(w.smoothed[j], bounded(z, clipped), smoothing)
		v.Level = max(v.Level, max(w.smoothed[j], -w.smoothed[j])/wander/w.slowAt)
	}
	v.Alarm = w.raised || v.Level >= 1
	return v
}

// advance moves the window on by some steps. A value that comes back after a short gap is interpolated backwards. One
// that is missing now takes that which the others predict, unless it is a state: those are often logged only on change.
func (w *Watcher) advance(steps int) {
	n := len(w.Tags)
	for range min(steps, lags) {
		copy(w.window[n:w.width()], w.window)
	}
	w.run += steps
	for j, value := range w.verdict.Seen {
		gone := w.absent[j] + steps
		if w.absent[j] = 0; value != value {
			w.absent[j], w.longGone[j] = min(gone, math.MaxInt32), w.longGone[j] || gone > shortGap && w.run > shortGap
		} else if j < n {
			old := w.window[j]
			w.window[j] = w.Tags[j].standard(value)
			for lag := 1; lag <= lags && lag < gone && gone <= shortGap+1; lag++ {
				w.window[lag*n+j] = w.window[j] + (old-w.window[j])*float32(lag)/float32(gone)
			}
		}
	}
	for sweep := 0; sweep < 3; sweep++ {
		for j, tag := range w.Tags {
			if w.absent[j] == 0 || w.absent[j] < math.MaxInt32 && tag.Noise == stateNoise {
				continue
			}
			var err float32
			for k, value := range w.window {
				err += value * w.linear.Data[k*n+j]
			}
			w.window[j] = bounded(w.window[j]-err*tag.Error, farthest)
		}
	}
}

// Warnings say what could not be judged.
func (w *Watcher) Warnings() (warnings []string) {
	some := func(names []string) string {
		if len(names) > 5 {
			return fmt.Sprintf("%s and %d more", strings.Join(names[:5], ", "), len(names)-5)
		}
		return strings.Join(names, ", ")
	}
	if w.gapCount > 0 {
		warnings = append(warnings, fmt.Sprintf("Nothing is known of the process during %d long gaps in the readings, such as %s.", w.gapCount, strings.Join(w.gaps, ", ")))
	}
	var gone []string
	for j, name := range w.Names() {
		if w.longGone[j] {
			gone = append(gone, name)
		}
	}
	if len(gone) > 0 {
		warnings = append(warnings, "These tags were missing for long, and were not watched then: "+some(gone)+".")
	}
	if len(w.strangers) > 0 {
		warnings = append(warnings, "These columns had no numbers in training, and are not watched: "+some(w.strangers)+".")
	}
	if w.judged == 0 && (len(w.strangers) > 0 || !w.last.IsZero()) {
		warnings = append(warnings, fmt.Sprintf("No reading could be judged. The model needs its own tags, about every %v.", w.Interval))
	}
	return warnings
}

// Judged is how many readings have had a verdict.
func (w *Watcher) Judged() int { return w.judged }
