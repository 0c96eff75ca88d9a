package detect

import (
	"context"
	"math"
	"net/netip"
	"slices"
	"sort"
	"time"

	"glacis/internal/table"
	"glacis/internal/traffic"
)

// Recording can be played any number of times.
type Recording func(context.Context, traffic.Receiver) error

// truth is a recording's labels, with who was behind each attack. Labels say only when, so that is inferred: it is the
// source that does most beyond what it does outside all attacks.
type truth struct {
	intervals []traffic.Interval // by their start
	given     bool               // in a file of their own, so that all other time is normal
	reach     []time.Time        // the latest end among each interval and those before it
	culprits  map[int]netip.Addr
	steps     int
}

// readTruth takes the labels from intervals or, if these are nil, from the recording's own column.
func readTruth(ctx context.Context, r Recording, intervals []traffic.Interval) (*truth, error) {
	t := &truth{intervals: intervals, given: intervals != nil, culprits: map[int]netip.Addr{}}
	t.index()
	type sums struct {
		steps    float32
		bySource map[netip.Addr]*behaviour
	}
	within, last := map[int]*sums{}, traffic.Unlabelled
	s := (&Model{}).stepper(Options{}, func(s *step) error {
		if t.steps++; !t.given && !s.read.IsZero() {
			if n := len(t.intervals); traffic.IsAttack(s.label) && s.label == last && s.read.Sub(t.intervals[n-1].End) < 24*time.Hour {
				t.intervals[n-1].End, t.reach[n-1] = s.read, s.read
			} else if traffic.IsAttack(s.label) {
				t.intervals, t.reach = append(t.intervals, traffic.Interval{Start: s.read, End: s.read, Class: s.label}), append(t.reach, s.read)
			}
			last = s.label
		}
		i := t.at(s)
		if within[i] == nil {
			within[i] = &sums{bySource: map[netip.Addr]*behaviour{}}
		}
		within[i].steps++
		for _, a := range s.acts {
			if within[i].bySource[a.source] == nil && len(within[i].bySource) < mostSources {
				within[i].bySource[a.source] = &behaviour{}
			}
			for f, sum := 0, within[i].bySource[a.source]; sum != nil && f < featureCount; f++ {
				sum[f] += a.now[f]
			}
		}
		return nil
	})
	if err := play(ctx, r, &s); err != nil {
		return nil, err
	}
	normal := within[-1]
	for i, in := range within {
		best := float32(1.5)
		for source, sum := range in.bySource {
			var excess float32
			for f := 0; f < portable && i >= 0; f++ {
				var expected float32
				if normal != nil && normal.bySource[source] != nil {
					expected = normal.bySource[source][f] / normal.steps * in.steps
				}
				excess += log1p(max(0, sum[f]-1.2*expected-3*float32(math.Sqrt(float64(expected)))))
			}
			if excess > best || excess == best && source.Less(t.culprits[i]) {
				best, t.culprits[i] = excess, source
			}
		}
	}
	for i := range t.intervals { // classes that differ only in letter case are one
		first := slices.IndexFunc(t.intervals, func(in traffic.Interval) bool { return table.Key(in.Class) == table.Key(t.intervals[i].Class) })
		t.intervals[i].Class = t.intervals[first].Class
	}
	return t, nil
}

func play(ctx context.Context, r Recording, s *stepper) error {
	if err := r(ctx, s); err != nil {
		return err
	}
	return s.Flush()
}

func (t *truth) index() {
	for i, in := range t.intervals {
		if t.reach = append(t.reach, in.End); i > 0 && t.reach[i-1].After(in.End) {
			t.reach[i] = t.reach[i-1]
		}
	}
}

// during returns the last interval that a second overlaps, or -1.
func (t *truth) during(second int64) int {
	i := sort.Search(len(t.intervals), func(i int) bool { return t.intervals[i].Start.Unix() > second }) - 1
	for ; i >= 0 && t.reach[i].Unix() >= second; i-- {
		if t.intervals[i].End.Unix() >= second {
			return i
		}
	}
	return -1
}

func (t *truth) at(s *step) int { return t.during(s.second) }

// doubtful reports whether nobody knows if a step was under attack.
func (t *truth) doubtful(s *step) bool { return !t.given && s.label == traffic.Doubtful }

// culprit returns the position of the act that is behind an interval's attack in a step, or -1.
func (t *truth) culprit(s *step, interval int) int {
	return slices.IndexFunc(s.acts, func(a *act) bool { return a.source == t.culprits[interval] })
}

// idle reports whether a step within an attack has nothing that could show it: no reading, and no word from the culprit.
func (t *truth) idle(s *step, interval int) bool {
	return interval >= 0 && s.read.IsZero() && t.culprits[interval].IsValid() && t.culprit(s, interval) < 0
}
