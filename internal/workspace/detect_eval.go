package workspace

import (
	"context"
	"errors"
	"slices"
	"time"

	"glacis/internal/model/detect"
	"glacis/internal/traffic"
)

// EvalDetect scores detection on labelled recordings, and keeps nothing. It trains on t.Learn, or on the first readings of
// each file, or takes the site's model. Without any of these it trains on the first part of the recording.
func EvalDetect(ctx context.Context, o Options, files []string, t DetectTraining, progress Progress) (*Evaluation, error) {
	w, err := o.watching(ctx, files, t.DetectQuestion)
	if err != nil {
		return nil, err
	}
	training, err := t.training(w, progress)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Model: detect.Name, Simulated: w.recording.Simulated()}
	trials := []detect.Trial{{Runs: []detect.Recording{w.play()}}}
	switch {
	case t.First > 0:
		e.Conclusions, trials = []string{"Each file has a model of its own; the data named above is the last one's."}, nil
		for _, path := range w.recording.Files() {
			one, err := o.watching(ctx, []string{path}, t.DetectQuestion)
			if err != nil {
				return nil, err
			}
			early := func(readings int, _ time.Time) bool { return readings < t.First }
			trials = append(trials, detect.Trial{Learn: part(one.play(), early, true), Runs: []detect.Recording{part(one.play(), early, false)}, Unlabelled: true})
		}
		training.Progress = nil
	case len(t.Learn) > 0:
		lessons, err := o.watching(ctx, t.Learn, t.DetectQuestion)
		if err != nil {
			return nil, err
		}
		trials[0].Learn = lessons.play()
	default:
		if trials[0].Model, err = o.detectModel(ctx); err != nil {
			return nil, err
		}
		e.Conclusions = []string{"This is the site's model. The scores mean something only if it has not learned from these files."}
		if trials[0].Model == nil {
			early, err := firstPart(ctx, w.play())
			if err != nil {
				return nil, err
			}
			trials[0] = detect.Trial{Learn: part(w.play(), early, true), Runs: []detect.Recording{part(w.play(), early, false)}}
			e.Conclusions = []string{"It learned from the first 60% of the recording, and was scored on the rest."}
		}
	}
	if e.Tables, e.Data, err = detect.Evaluate(ctx, trials, training); err != nil {
		return nil, err
	}
	e.Warnings = slices.Compact(w.warnings)
	return e, nil
}

// sieve passes on what a test allows, which is told how many readings have come before.
type sieve struct {
	to       traffic.Receiver
	allows   func(readings int, at time.Time) bool
	readings int
}

func (s *sieve) Event(e *traffic.Event) error {
	if !s.allows(s.readings, e.Time) {
		return nil
	}
	return s.to.Event(e)
}

func (s *sieve) Reading(r *traffic.Reading) error {
	if s.readings++; !s.allows(s.readings-1, r.Time) {
		return nil
	}
	return s.to.Reading(r)
}

// part returns the early part of a recording, or the rest.
func part(r detect.Recording, isEarly func(int, time.Time) bool, early bool) detect.Recording {
	return func(ctx context.Context, to traffic.Receiver) error {
		return r(ctx, &sieve{to: to, allows: func(readings int, at time.Time) bool { return isEarly(readings, at) == early }})
	}
}

// firstPart returns the test for the first 60% of the seconds in which something was recorded.
func firstPart(ctx context.Context, r detect.Recording) (func(int, time.Time) bool, error) {
	var seconds []int64
	err := r(ctx, &sieve{allows: func(_ int, at time.Time) bool {
		if len(seconds) == 0 || at.Unix() > seconds[len(seconds)-1] {
			seconds = append(seconds, at.Unix())
		}
		return false
	}})
	if err == nil && len(seconds) == 0 {
		err = errors.New("the recording is empty")
	}
	return func(_ int, at time.Time) bool { return at.Unix() < seconds[len(seconds)*6/10] }, err
}
