package detect

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"glacis/internal/indicator"
	"glacis/internal/traffic"
)

// Options shape detection.
type Options struct {
	Site       string
	Method     Method // empty for the model's best
	Authorised Authorised
	Indicators *indicator.Matcher
	// FalseAlarms is how many a week each of traffic and process values may raise.
	FalseAlarms float64
	// Learning is the time for which traffic that no model knows is watched, before a write from a new source alerts.
	Learning time.Duration
}

// The defaults of Options.
const (
	UsualFalseAlarms = 0.1
	UsualLearning    = 3 * time.Minute
)

// Detector judges one stream. It is a traffic.Receiver, and must be closed.
type Detector struct {
	stepper
	incidents
	classifier *classifier // nil without labels
	margin     float32
	events     bool
	readings   bool
}

// Detector starts on a stream. Its alerts go to raise: each once as it opens, and once more when it has ended. The model
// may be nil.
func (m *Model) Detector(o Options, raise func(Alert) error) *Detector {
	m = cmp.Or(m, &Model{})
	d := &Detector{incidents: incidents{model: m, site: o.Site, raise: raise, gap: leastGap}}
	d.stepper = m.stepper(o, d.judge)
	d.baseline, d.margin = d.tracker.baseline, d.tracker.baseline.margin(o.FalseAlarms)
	if len(m.Classes) > 1 {
		d.classifier = m.classifier(cmp.Or(o.Method, m.Best))
	}
	if m.Process != nil {
		d.gap = max(leastGap, m.Process.Interval*5/2)
	}
	return d
}

func (m *Model) stepper(o Options, onStep func(*step) error) stepper {
	s := stepper{tracker: newTracker(newBaseline(m.Normal, o)), matcher: o.Indicators, onStep: onStep}
	if m.Process != nil {
		s.watcher = m.Process.Watch(o.FalseAlarms)
	}
	return s
}

// finding is an alarm in one step.
type finding struct {
	class  string
	basis  Basis
	score  float32
	at     time.Time
	act    *act     // who did it, if that shows
	plant  bool     // the process values bear it out
	listed *listing // for an indicator
}

func (f *finding) source() netip.Addr {
	switch {
	case f.listed != nil:
		return f.listed.event.Client().Addr()
	case f.act != nil:
		return f.act.source
	}
	return netip.Addr{}
}

// scoreOf turns a ratio to a threshold into a score that is a half at the threshold.
func scoreOf(ratio float32) float32 { return ratio / (1 + ratio) }

func (d *Detector) nameOf(class int) string {
	if class == unknownClass {
		return Unknown
	}
	return d.model.Classes[class]
}

// judge finds what is amiss in a step. A class that the labels name comes before the rule, and that before a mere departure.
func (d *Detector) judge(s *step) error {
	d.events, d.readings = d.events || len(s.acts) > 0, d.readings || !s.read.IsZero()
	var whole opinion
	var excused bool
	opinions := make([]opinion, len(s.acts))
	if d.classifier != nil {
		whole, opinions, excused = d.classifier.classify(d.model.view(s, d.classifier.method == GCNLSTM))
	}
	var found []finding
	for k, a := range s.acts {
		f := finding{class: Unknown, basis: ByClassifier, score: opinions[k].chance, at: a.last, act: a}
		excess := float32(0)
		if d.tracker.baseline.home {
			excess = d.tracker.baseline.excess(a, d.margin)
		}
		switch {
		case opinions[k].class > 0:
			f.class = d.nameOf(opinions[k].class)
		case a.stranger.IsValid():
			f.class, f.basis, f.score = NewWriter, ByRule, 0.8
		case excess > 1:
			f.basis, f.score = ByDeparture, scoreOf(excess)
		case opinions[k].class == 0:
			continue
		}
		found = append(found, f)
	}
	departs := s.verdict != nil && s.verdict.Alarm && !excused
	if whole.class != 0 || departs {
		found = d.withPlant(s, found, whole)
	}
	for i := range s.listed {
		found = append(found, finding{class: IndicatorMatch, basis: ByIndicator, score: 0.9, at: s.listed[i].event.Time, listed: &s.listed[i]})
	}
	return d.update(s, found)
}

// withPlant joins a finding about the step as a whole to that about its most suspect source, since they are one attack.
func (d *Detector) withPlant(s *step, found []finding, whole opinion) []finding {
	f := finding{class: Unknown, basis: ByDeparture, at: cmp.Or(s.read, s.time()), plant: s.verdict != nil}
	if whole.class != 0 {
		f.class, f.basis, f.score = d.nameOf(whole.class), ByClassifier, whole.chance
	} else {
		f.score = scoreOf(max(s.verdict.Level, 1, largest(s.verdict.Surprise)/10))
	}
	suspect := -1
	for i := range found {
		if suspect < 0 || found[i].score > found[suspect].score {
			suspect = i
		}
	}
	if suspect < 0 {
		if s.read.IsZero() { // the network names no source, so it is the one that does most that is new
			for _, a := range s.acts {
				if f.act == nil || novelty(a) > novelty(f.act) {
					f.act, f.at = a, a.last
				}
			}
		}
		return append(found, f)
	}
	if whole.class > 0 || found[suspect].class == Unknown {
		f.act, f.at = found[suspect].act, cmp.Or(s.read, found[suspect].at)
		found[suspect] = f
	}
	found[suspect].plant = f.plant
	return found
}

func novelty(a *act) (sum float32) {
	for _, f := range []int{controls, identifications, unknownFunctions, probes, exceptions, freshHosts, freshReads, freshWrites, largestRead} {
		sum += log1p(a.now[f])
	}
	return sum
}

func largest(values []float32) (most float32) {
	for _, x := range values {
		most = max(most, x, -x)
	}
	return most
}

// Close ends the stream, and with it the incidents that are open.
func (d *Detector) Close() error {
	if err := d.Flush(); err != nil {
		return err
	}
	return d.closeWhere(func(*incident) bool { return true })
}

// Warnings say what was not watched, and what is worth a look without being an incident.
func (d *Detector) Warnings() (warnings []string) {
	b := d.tracker.baseline
	add := func(applies bool, format string, a ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, a...))
		}
	}
	add(d.readings && d.watcher == nil, `The process values were not judged, since no model has learned them. Run "glacis train detect" on normal operation.`)
	add(d.events && b.Seconds == 0, `No model has learned this traffic, so only indicators and writes from new sources can alert. Run "glacis train detect" on normal operation.`)
	add(d.events && b.Seconds > 0 && !b.home, "This traffic lacks the polling that the model learned, so departures from normal were not looked for. Is it of the same site?")
	add(!b.began.IsZero() && !b.late, "The traffic ended within the learning period of %v, so no source counted as new.", b.learnFor)
	if len(b.unfamiliar) > 0 {
		var names []string
		for _, a := range b.unfamiliar[:min(len(b.unfamiliar), mostListed)] {
			names = append(names, a.String())
		}
		add(true, "Hosts that training did not show and the site file does not authorise (%d): %s.", len(b.unfamiliar), strings.Join(names, ", "))
	}
	if d.watcher != nil && d.readings {
		warnings = append(warnings, d.watcher.Warnings()...)
	}
	return warnings
}

// Blind reports whether there were readings and nothing else, and none of them could be judged.
func (d *Detector) Blind() bool {
	return d.readings && !d.events && (d.watcher == nil || d.watcher.Judged() == 0)
}

var _ traffic.Receiver = (*Detector)(nil)
