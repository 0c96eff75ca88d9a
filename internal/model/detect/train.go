package detect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"glacis/internal/model/detect/process"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
	"glacis/internal/traffic"
)

// Training shapes a training.
type Training struct {
	Options
	Labels   []traffic.Interval // nil to take those in the recording, if it has any
	Seed     uint64
	Trials   int     // of the search for the network's shape; 0 for none
	Effort   float64 // scales the networks' training; 0 for 1
	Progress func(stage string, p nn.Progress)

	unlabelled bool // all of the recording is taken as normal
}

func (o Training) effort() float64 { return cmp.Or(o.Effort, 1) }

func (o Training) stage(name string) func(nn.Progress) {
	return func(p nn.Progress) {
		if o.Progress != nil {
			o.Progress(name, p)
		}
	}
}

// study is a training with all that it has gathered.
type study struct {
	*Model
	Training
	truth   *truth
	history process.History
	chunks  []*chunk
}

// Train learns a site's normal operation and, from labels, its attacks. The table says how the methods did on the last
// quarter of each class, and has no rows without labels.
func Train(ctx context.Context, r Recording, o Training) (*Model, metric.Table, error) {
	s, err := newStudy(ctx, r, o)
	if err != nil || len(s.Classes) < 2 {
		return s.Model, metric.Table{}, err
	}
	table, err := s.choose(ctx)
	if err == nil {
		s.classifiers, err = s.fit(ctx, s.chunks, s.Shape)
	}
	return s.Model, table, err
}

func newStudy(ctx context.Context, r Recording, o Training) (s *study, err error) {
	s = &study{Model: &Model{Best: Forest, params: nn.NewParams(0), classifiers: classifiers{netParams: nn.NewParams(0)}}, Training: o, truth: &truth{given: true}}
	if o.stage("Reading")(nn.Progress{}); !o.unlabelled {
		if s.truth, err = readTruth(ctx, r, o.Labels); err != nil {
			return s, err
		}
	}
	if err = s.learnNormal(ctx, r); err == nil && len(s.Classes) > 1 {
		o.stage("Gathering examples")(nn.Progress{})
		err = s.gather(ctx, r)
	}
	return s, err
}

func (s *study) learnNormal(ctx context.Context, r Recording) error {
	const oftenWritten, mostNamed, mostClasses = 5, 128, 64
	normal, written, attacked := newNormal(), map[string]int{}, 0
	s.Classes = []string{traffic.Normal}
	st := (&Model{Normal: normal}).stepper(s.Options, func(now *step) error {
		for _, a := range now.acts {
			for i := 0; i < len(a.written) && len(written) < mostLearned; i++ {
				written[a.written[i].point]++
			}
		}
		if i := s.truth.at(now); i >= 0 {
			if attacked++; !slices.Contains(s.Classes, s.truth.intervals[i].Class) {
				s.Classes = append(s.Classes, s.truth.intervals[i].Class)
			}
		} else if len(now.acts) > 0 && !s.truth.doubtful(now) {
			normal.learn(now.acts)
		}
		return nil
	})
	doubted := 0
	st.onRead = func(r *traffic.Reading) error {
		if doubtful := !s.truth.given && r.Label == traffic.Doubtful; doubtful || s.truth.during(r.Time.Unix()) >= 0 {
			doubted += int(oneIf(doubtful))
			s.history.Skip()
			return nil
		}
		return s.history.Add(r)
	}
	if err := r(ctx, learner{&st, s.truth}); err != nil {
		return err
	}
	if err := st.Flush(); err != nil {
		return err
	}
	switch {
	case len(s.Classes) > mostClasses:
		return fmt.Errorf("the labels have %d classes, and may have %d; is the right column taken for them?", len(s.Classes), mostClasses)
	case normal.Seconds+s.history.Len() == 0 && doubted > 0:
		return errors.New("the label column marks no row as normal; give the attacks as intervals with --labels")
	case normal.Seconds+s.history.Len() == 0:
		return errors.New("there is no normal operation to learn from")
	}
	var parts []string
	if normal.Seconds > 0 {
		maps.DeleteFunc(normal.Reads, func(_ uint64, n int) bool { return n < regular })
		s.Normal, parts = normal, append(parts, fmt.Sprintf("%d seconds of normal traffic from %d sources", normal.Seconds, len(normal.Sources)))
	}
	if s.history.Len() > 0 {
		var err error
		if s.Process, s.params, err = process.Train(ctx, &s.history, process.Options{Seed: s.Seed, Effort: s.Effort, Progress: s.stage("Learning normal operation")}); err != nil {
			return err
		}
		parts = append(parts, fmt.Sprintf("%d normal readings of %d tags, every %v", s.history.Len(), len(s.Process.Names()), s.Process.Interval))
	}
	if attacked > 0 {
		parts = append(parts, fmt.Sprintf("%d time steps of attacks in %d classes", attacked, len(s.Classes)-1))
	}
	maps.DeleteFunc(written, func(_ string, n int) bool { return n < oftenWritten })
	s.Points = slices.SortedFunc(maps.Keys(written), func(a, b string) int { return cmp.Or(written[b]-written[a], strings.Compare(a, b)) })
	s.Points, s.Card.Data = s.Points[:min(len(s.Points), mostNamed)], strings.Join(parts, "; ")
	s.prepare()
	return nil
}

// learner fills the baseline from the events outside attacks only.
type learner struct {
	*stepper
	truth *truth
}

func (l learner) Event(e *traffic.Event) error {
	l.learning = l.truth.during(e.Time.Unix()) < 0
	return l.stepper.Event(e)
}

// chunk is consecutive steps, as the network learns from them.
type chunk struct{ samples []sample }

type sample struct {
	*view
	second   int64
	class    int // -1 if it teaches nothing
	interval int
	culprit  int // among the acts, or -1
}

// gather keeps a bounded random part of the recording: of each class, of normal time, and of the normal time in which
// something unusual went on, which is what false alarms come from.
func (s *study) gather(ctx context.Context, r Recording) error {
	const kept = 400
	random, pools, offered := rand.New(rand.NewPCG(s.Seed, 11)), make([][]*chunk, len(s.Classes)+1), make([]int, len(s.Classes)+1)
	now, pool := &chunk{}, 0
	offer := func() {
		room := kept + kept*int(oneIf(pool == 0 || pool == len(s.Classes)))
		if offered[pool]++; len(pools[pool]) < room {
			pools[pool] = append(pools[pool], now)
		} else if i := random.IntN(offered[pool]); i < room {
			pools[pool][i] = now
		}
		now, pool = &chunk{}, 0
	}
	st := s.stepper(s.Options, func(at *step) error {
		one := sample{view: s.view(at, true), second: at.second, interval: s.truth.at(at), culprit: -1}
		switch {
		case s.truth.doubtful(at) || s.truth.idle(at, one.interval):
			one.class = -1
		case one.interval >= 0:
			one.class, one.culprit = slices.Index(s.Classes, s.truth.intervals[one.interval].Class), s.truth.culprit(at, one.interval)
			pool = one.class
		case pool == 0 && (one.departs || slices.ContainsFunc(one.acts, doesMoreThanRead) || largest(at.memory) > 1):
			pool = len(s.Classes)
		}
		if now.samples = append(now.samples, one); len(now.samples) == sequence {
			offer()
		}
		return nil
	})
	if err := play(ctx, r, &st); err != nil {
		return err
	}
	if len(now.samples) > 0 {
		offer()
	}
	s.chunks = slices.Concat(pools...)
	slices.SortStableFunc(s.chunks, func(a, b *chunk) int { return cmp.Compare(a.samples[0].second, b.samples[0].second) })
	return nil
}

// fit trains the forests and, if it has a shape, the network.
func (s *study) fit(ctx context.Context, chunks []*chunk, shape *Shape) (c classifiers, err error) {
	const routines = 3000
	s.stage("Growing the forests")(nn.Progress{})
	random := rand.New(rand.NewPCG(s.Seed, 13))
	c = classifiers{ActsLike: make(exemplars, len(s.Classes)), PlantLike: make(exemplars, len(s.Classes)), netParams: nn.NewParams(s.Seed)}
	var acts, suspects, plant []example
	seen := map[string]bool{}
	for _, k := range random.Perm(len(chunks)) {
		for _, one := range chunks[k].samples {
			if one.class < 0 {
				continue
			}
			for i, x := range one.acts {
				if i == one.culprit {
					suspects = append(suspects, example{x, one.class})
				} else if key := fmt.Sprintf("%.1f", x); !seen[key] { // polling repeats itself
					acts, seen[key] = append(acts, example{x, 0}), true
				}
			}
			if one.plant == nil {
				continue
			}
			x := one.plant
			if len(one.acts) > 0 && random.IntN(4) == 0 { // so that it also works without the traffic
				x = append(slices.Clone(x[:perTag*len(s.tags)]), make([]float32, len(x)-perTag*len(s.tags))...)
			}
			if plant = append(plant, example{x, one.class}); one.class > 0 || one.departs {
				c.PlantLike.keep(one.class, s.plantSignature(x))
			}
		}
	}
	// A culprit is only inferred, and not all that it does is attack. What others do in normal time teaches nothing.
	for normal := acts; len(suspects) > 0; suspects = suspects[1:] {
		if e := suspects[0]; !slices.ContainsFunc(normal, func(other example) bool { return near(e.x, other.x) }) {
			acts = append(acts, e)
			c.ActsLike.keep(e.class, actSignature(e.x))
			// Exercises follow a script. Without this the forest knows an attack by the one that came before it.
			if alone := withoutPrelude(e.x); !slices.ContainsFunc(normal, func(other example) bool { return near(alone, other.x) }) {
				acts = append(acts, example{alone, e.class})
				c.ActsLike.keep(e.class, actSignature(alone))
			}
		}
	}
	for i := 0; len(acts) > 0 && i < routines; i++ {
		acts = append(acts, example{s.actVector(routine(random), 0), 0})
	}
	if c.OfActs, c.OfPlant = growForest(acts, len(s.Classes), s.Seed), growForest(plant, len(s.Classes), s.Seed); shape != nil {
		err = s.fitNetwork(ctx, &c, chunks, *shape)
	}
	return c, cmp.Or(err, ctx.Err())
}

func (s *study) fitNetwork(ctx context.Context, c *classifiers, chunks []*chunk, shape Shape) error {
	c.Shape, c.netParams = &shape, nn.NewParams(s.Seed)
	c.net = s.newNetwork(c.netParams, shape)
	return c.net.train(ctx, c.netParams, chunks, len(s.Classes), s.Training)
}
