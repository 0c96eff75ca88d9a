package detect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"glacis/internal/model/detect/process"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
	"glacis/internal/traffic"
)

// Trial is one test. It has either a recording to learn from, or a model that has learned.
type Trial struct {
	Learn Recording
	Model *Model
	// Runs are scored together, and each is judged from its own start.
	Runs []Recording
	// Unlabelled takes all of Learn as normal, whatever its labels say.
	Unlabelled bool
}

// rival is a method in an evaluation.
type rival struct {
	name    string
	role    metric.Role
	model   *Model
	method  Method
	without string // the class that it has not been taught
}

// Evaluate scores the methods beside baselines and ablations. The results of all trials are added up.
func Evaluate(ctx context.Context, trials []Trial, o Training) (tables []metric.Table, data string, err error) {
	var order []rival
	tallies := map[string]*tally{}
	for _, trial := range trials {
		rivals, err := trial.rivals(ctx, o)
		if err != nil {
			return nil, "", err
		}
		for _, r := range rivals {
			if tallies[r.name] == nil {
				tallies[r.name], order = &tally{}, append(order, r)
			}
			if r.role == metric.Model {
				data = r.model.Card.Data
			}
		}
		for i, run := range trial.Runs {
			o.stage("Scoring")(nn.Progress{Step: i, Steps: len(trial.Runs)})
			if err := score(ctx, run, rivals, tallies, o); err != nil {
				return nil, "", err
			}
		}
	}
	if len(order) == 0 || len(tallies[order[0].name].actual) == 0 {
		return nil, "", errors.New("there is no labelled time step to score; give the attacks with --labels")
	}
	return report(order, tallies), data, nil
}

func (t Trial) rivals(ctx context.Context, o Training) ([]rival, error) {
	rivals, m := []rival{{name: "Always on", role: metric.Baseline}}, t.Model
	var s *study
	if m == nil {
		var err error
		o.unlabelled = t.Unlabelled
		if s, err = newStudy(ctx, t.Learn, o); err != nil {
			return nil, err
		}
		m = s.Model
	}
	bare := *m
	bare.Classes = nil
	if s != nil && m.Process != nil && m.Process.Network {
		linear := bare
		var err error
		if linear.Process, _, err = process.Train(ctx, &s.history, process.Options{Linear: true}); err != nil {
			return nil, err
		}
		rivals = append(rivals, rival{name: "Departures, by the linear model alone", role: metric.Baseline, model: &linear})
	}
	if len(m.Classes) < 2 {
		return append(rivals, rival{name: "Departures from normal", role: metric.Model, model: m}), nil
	}
	rivals = append(rivals, rival{name: "Departures from normal, without labels", role: metric.Baseline, model: &bare})
	if s == nil {
		return append(rivals, rival{"Forest on behaviour", metric.Model, m, Forest, ""}, rival{"GCN-LSTM", metric.Model, m, GCNLSTM, ""}), nil
	}
	more, err := s.rivals(ctx)
	return append(rivals, more...), err
}

func (s *study) rivals(ctx context.Context) (rivals []rival, err error) {
	if s.Shape = new(usualShape); s.Trials > 0 {
		if _, err := s.choose(ctx); err != nil {
			return nil, err
		}
	}
	c, err := s.fit(ctx, s.chunks, s.Shape)
	add := func(name string, role metric.Role, c classifiers, method Method, without string) {
		m := *s.Model
		if m.classifiers = c; method == counts { // a classifier alone, as those that it stands for are
			m.Normal = nil
		}
		rivals = append(rivals, rival{name, role, &m, method, without})
	}
	if s.fitCounts(&c, s.chunks); c.ofCounts != nil {
		add("Forest on counts", metric.Baseline, c, counts, "")
	}
	add("Forest on behaviour", metric.Model, c, Forest, "")
	add("GCN-LSTM", metric.Model, c, GCNLSTM, "")
	for i, name := range []string{"GCN-LSTM without intelligence", "GCN only", "LSTM only"} {
		shape := *s.Shape
		shape.NoIntelligence, shape.NoMemory, shape.NoGraph = i == 0, i == 1, i == 2
		if err == nil {
			err = s.fitNetwork(ctx, &c, s.chunks, shape)
		}
		add(name, metric.Ablation, c, GCNLSTM, "")
	}
	for class := 1; err == nil && len(s.Classes) > 2 && class < len(s.Classes); class++ {
		c, err = s.fit(ctx, slices.DeleteFunc(slices.Clone(s.chunks), func(c *chunk) bool {
			return slices.ContainsFunc(c.samples, func(one sample) bool { return one.class == class })
		}), nil)
		add("Without "+s.Classes[class], metric.Ablation, c, Forest, s.Classes[class])
	}
	return rivals, err
}

// score plays a run once for each way to watch the process, and lets all rivals that share it judge its steps.
func score(ctx context.Context, run Recording, rivals []rival, tallies map[string]*tally, o Training) error {
	truth, err := readTruth(ctx, run, o.Labels)
	if err != nil {
		return err
	}
	alerts, detectors := make([][]Alert, len(rivals)), make([]*Detector, len(rivals))
	var line timeline
	for first, lead := range rivals {
		if lead.model == nil || detectors[first] != nil {
			continue
		}
		var sharing []*Detector
		line = timeline{intervals: truth.intervals}
		s := lead.model.stepper(o.Options, func(now *step) error {
			if i := truth.at(now); !truth.doubtful(now) {
				line.moments = append(line.moments, moment{now.second, i, truth.idle(now, i)})
			}
			nn.Parallel(len(sharing), func(k int) { _ = sharing[k].judge(now) }) // only raising can fail
			return nil
		})
		for i, r := range rivals {
			if r.model != nil && r.model.Process == lead.model.Process {
				options := o.Options
				options.Method = r.method
				detectors[i] = r.model.Detector(options, func(a Alert) error {
					if !a.Open && (r.method != counts || a.Basis == ByClassifier) {
						alerts[i] = append(alerts[i], Alert{Start: a.Start, End: a.End, Class: a.Class})
					}
					return nil
				})
				detectors[i].tracker.baseline, sharing = s.baseline, append(sharing, detectors[i])
			}
		}
		if err := play(ctx, run, &s); err != nil {
			return err
		}
	}
	slices.SortStableFunc(line.moments, func(a, b moment) int { return cmp.Compare(a.second, b.second) })
	for i, r := range rivals {
		if r.model == nil {
			alerts[i] = []Alert{{Start: time.Unix(0, 0), End: time.Unix(1<<40, 0), Class: Unknown}}
		} else if err := detectors[i].Close(); err != nil {
			return err
		}
		tallies[r.name].add(line, alerts[i])
	}
	return nil
}

func report(rivals []rival, tallies map[string]*tally) []metric.Table {
	first := tallies[rivals[0].name]
	classes := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(first.actual))), func(class string) bool { return class == traffic.Normal })
	detection := metric.Table{Name: "detection", Measures: detectionMeasures,
		Title: fmt.Sprintf("Whether each of %d time steps is under attack; %d attacks", len(first.actual), len(first.delays))}
	named := metric.Table{Name: "classes", Title: "The class of each time step. The first leaves out the seconds of an attack in which its source is silent",
		Measures: []metric.Measure{{Key: "macro_f1", Label: "Macro-F1"}, {Key: "macro_f1_whole_intervals", Label: "With them"}}}
	byClass := metric.Table{Name: "by_class", Title: "Each class, by the forest on behaviour",
		Measures: []metric.Measure{{Key: "steps", Label: "Steps", Count: true}, {Key: "precision", Label: "Precision"}, {Key: "recall", Label: "Recall"}, {Key: "f1", Label: "F1"}}}
	leftOut := metric.Table{Name: "left_out", Title: "What becomes of a class's steps when it is left out of training",
		Measures: []metric.Measure{{Key: "unknown", Label: "Alarm without a class"}, {Key: "other_class", Label: "Another class"}, {Key: "missed", Label: "Missed"}}}
	for _, r := range rivals {
		t := tallies[r.name]
		if r.without != "" {
			if slices.Contains(classes, r.without) {
				leftOut.Add(r.without, r.role, t.fate(r.without)...)
			}
			continue
		}
		if detection.Add(r.name, r.role, t.detection()...); r.method != "" {
			named.Add(r.name, r.role, macroF1(t.predicted, t.actual), macroF1(t.wholly[0], t.wholly[1]))
		}
		for i, confusions := 0, metric.ByClass(t.predicted, t.actual); r.method == Forest && i <= len(classes); i++ {
			class := append([]string{traffic.Normal}, classes...)[i]
			c := confusions[class]
			byClass.Add(class, metric.Model, float64(c.TruePositives+c.FalseNegatives), c.Precision(), c.Recall(), c.F1())
		}
	}
	return slices.DeleteFunc([]metric.Table{detection, named, byClass, leftOut}, func(t metric.Table) bool { return len(t.Rows) == 0 })
}
