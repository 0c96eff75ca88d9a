package detect

import (
	"math"
	"slices"
	"sort"
	"time"

	"glacis/internal/nn/metric"
	"glacis/internal/traffic"
)

// moment is a time step that is scored.
type moment struct {
	second   int64
	interval int // -1 if it is normal
	idle     bool
}

// timeline is the steps of one recording, in the order of time.
type timeline struct {
	moments   []moment
	intervals []traffic.Interval
}

// tally adds up one method's results over recordings. Steps are scored as they are, with no point adjustment.
type tally struct {
	confusion         metric.Confusion
	predicted, actual []string // classes, of the steps that are not idle
	wholly            [2][]string
	delays            []float64 // of each attack, as a share of its length
	falseIncidents    int
	falseTime, normal time.Duration
}

// classes returns what the alerts say of each step. A class of the labels comes before any other.
func (line timeline) classes(alerts []Alert) []string {
	said := slices.Repeat([]string{traffic.Normal}, len(line.moments))
	rank := func(class string) int {
		return slices.Index([]string{NewWriter, Unknown, IndicatorMatch, traffic.Normal}, class)
	}
	for _, a := range alerts {
		from, to := line.span(a)
		for i := from; i < to; i++ {
			if rank(a.Class) <= rank(said[i]) {
				said[i] = a.Class
			}
		}
	}
	return said
}

func (line timeline) span(a Alert) (from, to int) {
	return sort.Search(len(line.moments), func(i int) bool { return line.moments[i].second >= a.Start.Unix() }),
		sort.Search(len(line.moments), func(i int) bool { return line.moments[i].second > a.End.Unix() })
}

func (line timeline) stepLength() time.Duration {
	gaps := []int64{1}
	for i := 1; i < len(line.moments); i++ {
		gaps = append(gaps, line.moments[i].second-line.moments[i-1].second)
	}
	slices.Sort(gaps)
	return time.Duration(gaps[len(gaps)/2]) * time.Second
}

func (t *tally) add(line timeline, alerts []Alert) {
	type progress struct{ steps, first int }
	said, length, attacks := line.classes(alerts), line.stepLength(), make([]progress, len(line.intervals))
	for i, m := range line.moments {
		alarm, class := said[i] != traffic.Normal, traffic.Normal
		if m.interval >= 0 {
			class = line.intervals[m.interval].Class
			if a := &attacks[m.interval]; !alarm && a.first == a.steps {
				a.first++
			}
			attacks[m.interval].steps++
		} else if t.normal += length; alarm {
			t.falseTime += length
		}
		if t.wholly = [2][]string{append(t.wholly[0], said[i]), append(t.wholly[1], class)}; !m.idle {
			t.confusion.Add(alarm, m.interval >= 0)
			t.predicted, t.actual = append(t.predicted, said[i]), append(t.actual, class)
		}
	}
	for _, a := range attacks {
		if a.steps > 0 {
			t.delays = append(t.delays, float64(a.first)/float64(a.steps))
		}
	}
	for _, a := range alerts {
		if from, to := line.span(a); from < to && !slices.ContainsFunc(line.moments[from:to], func(m moment) bool { return m.interval >= 0 }) {
			t.falseIncidents++
		}
	}
}

var detectionMeasures = []metric.Measure{{Key: "s", Label: "S"}, {Key: "f1", Label: "F1"}, {Key: "recall", Label: "Recall"}, {Key: "attacks_found", Label: "Found", Count: true},
	{Key: "false_alarm_share", Label: "False share"}, {Key: "false_alarm_hours", Label: "False hours"}, {Key: "false_incidents_a_week", Label: "False a week"}}

// detection returns the figures of detectionMeasures. S is the score of the BATADAL competition (Taormina et al., 2018):
// the mean of how early attacks are found and of how well steps are told apart.
func (t *tally) detection() []float64 {
	var late, found float64
	for _, delay := range t.delays {
		late, found = late+delay/float64(len(t.delays)), found+float64(oneIf(delay < 1))
	}
	falseShare := float64(t.falseTime) / float64(t.normal)
	s := (1 - late + (t.confusion.Recall()+1-falseShare)/2) / 2
	if len(t.delays) == 0 {
		return []float64{math.NaN(), math.NaN(), math.NaN(), math.NaN(), falseShare, t.falseTime.Hours(), float64(t.falseIncidents) / (t.normal.Hours() / (7 * 24))}
	}
	return []float64{s, t.confusion.F1(), t.confusion.Recall(), found, falseShare, t.falseTime.Hours(), float64(t.falseIncidents) / (t.normal.Hours() / (7 * 24))}
}

// fate returns the shares of a class's steps that were called unknown or a new source's write, given another class, and missed.
func (t *tally) fate(class string) []float64 {
	shares, steps := make([]float64, 3), 0.0
	for i, actual := range t.actual {
		if actual == class {
			switch steps++; t.predicted[i] {
			case Unknown, NewWriter, IndicatorMatch:
				shares[0]++
			case traffic.Normal:
				shares[2]++
			default:
				shares[1]++
			}
		}
	}
	for i := range shares {
		shares[i] /= steps
	}
	return shares
}
