package detect

import (
	"math"
	"slices"
	"time"

	"glacis/internal/indicator"
	"glacis/internal/model/detect/process"
	"glacis/internal/traffic"
)

// step is one second in which something was recorded. It never changes once it is judged.
type step struct {
	second int64
	acts   []*act
	listed []listing
	// What follows is set if the second had a reading.
	read    time.Time
	label   string
	verdict *process.Verdict // nil if it could not be judged
	// memory is each tag's last large surprise, fading: a forced valve surprises only when it moves.
	memory []float32
}

func (s *step) time() time.Time { return time.Unix(s.second, 0).UTC() }

// listing is traffic that an indicator names.
type listing struct {
	*indicator.Indicator
	event traffic.Event
}

// stepper cuts a recording into steps. It is a traffic.Receiver.
type stepper struct {
	*tracker
	watcher *process.Watcher
	matcher *indicator.Matcher
	onStep  func(*step) error
	onRead  func(*traffic.Reading) error // may be nil

	now    *step
	memory []float32
}

const (
	memoryFading = 0.99
	// rewind is how far time may go back and still be disorder. Beyond that it is another recording.
	rewind = 60
)

func (s *stepper) moveTo(at time.Time) error {
	second := at.Unix()
	if s.now != nil && second <= s.second && second > s.second-rewind {
		return nil
	}
	err := s.Flush()
	s.now, s.second = &step{second: second}, second
	return err
}

// Event implements traffic.Receiver.
func (s *stepper) Event(e *traffic.Event) error {
	if err := s.moveTo(e.Time); err != nil {
		return err
	}
	if e.Time.Unix() != s.second { // it is a little late
		e.Time = s.now.time()
	}
	a := s.add(e)
	if in := s.matcher.Match(e); in != nil {
		if a != nil {
			a.flags[flagIndicator] = true
		}
		if len(s.now.listed) < mostSources && !slices.ContainsFunc(s.now.listed, func(l listing) bool { return l.Indicator == in && l.event.Client().Addr() == e.Client().Addr() }) {
			s.now.listed = append(s.now.listed, listing{in, traffic.Event{Time: e.Time, Src: e.Src, Dst: e.Dst, Response: e.Response, Protocol: e.Protocol, Text: e.Text}})
		}
	}
	return nil
}

// Reading implements traffic.Receiver.
func (s *stepper) Reading(r *traffic.Reading) error {
	if err := s.moveTo(r.Time); err != nil {
		return err
	}
	if !s.now.read.Equal(r.Time) && !s.now.read.IsZero() { // there are several a second
		s.judgeReading()
	}
	if s.now.read = r.Time; r.Label != traffic.Unlabelled && !traffic.IsAttack(s.now.label) {
		s.now.label = r.Label
	}
	if s.watcher != nil {
		s.watcher.Note(r)
	}
	if s.onRead != nil {
		return s.onRead(r)
	}
	return nil
}

func (s *stepper) judgeReading() {
	if s.watcher == nil {
		return
	}
	v := s.watcher.Judge()
	if v == nil || s.now.verdict != nil && s.now.verdict.Alarm && !v.Alarm {
		return
	}
	s.now.verdict = &process.Verdict{Alarm: v.Alarm, Level: v.Level, Seen: slices.Clone(v.Seen), Expected: slices.Clone(v.Expected),
		Standard: slices.Clone(v.Standard), Surprise: slices.Clone(v.Surprise), Lasting: slices.Clone(v.Lasting)}
	memory := make([]float32, len(v.Surprise))
	copy(memory, s.memory)
	for j, z := range v.Surprise {
		const large = 5
		if memory[j] *= memoryFading; math.Abs(float64(z)) > large && math.Abs(float64(squashed(z))) > math.Abs(float64(memory[j]))*0.8 {
			memory[j] = squashed(z)
		}
	}
	s.memory, s.now.memory = memory, memory
}

// Flush ends the present step.
func (s *stepper) Flush() error {
	if s.now == nil {
		return nil
	}
	if !s.now.read.IsZero() {
		s.judgeReading()
	}
	ended := s.now
	ended.acts, s.now = s.finish(), nil
	return s.onStep(ended)
}
