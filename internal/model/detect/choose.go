package detect

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/c-bata/goptuna"
	"github.com/c-bata/goptuna/tpe"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// split holds back the last quarter of each class's attacks, if it has several, and of the normal time.
func (s *study) split() (learning, heldOut []*chunk) {
	byClass := map[int][]int{}
	owner := func(c *chunk) (class, interval int) {
		if i := slices.IndexFunc(c.samples, func(one sample) bool { return one.class > 0 }); i >= 0 {
			return c.samples[i].class, c.samples[i].interval
		}
		return 0, -1
	}
	for k, c := range s.chunks {
		if class, interval := owner(c); class == 0 {
			byClass[0] = append(byClass[0], k)
		} else if !slices.Contains(byClass[class], interval) {
			byClass[class] = append(byClass[class], interval)
		}
	}
	for k, c := range s.chunks {
		class, key := owner(c)
		if class == 0 {
			key = k
		}
		if all := byClass[class]; slices.Index(all, key) >= max(1, len(all)*3/4) {
			heldOut = append(heldOut, c)
		} else {
			learning = append(learning, c)
		}
	}
	return learning, heldOut
}

// validate returns a method's macro-F1 on some chunks.
func (s *study) validate(c classifiers, method Method, chunks []*chunk) float64 {
	m := *s.Model
	m.classifiers = c
	var predicted, actual []int
	for _, part := range chunks {
		stream := m.classifier(method)
		for _, one := range part.samples {
			whole, acts, _ := stream.classify(one.view)
			for _, o := range acts {
				if whole.class == 0 || whole.class < 0 && o.class > 0 {
					whole = o
				}
			}
			if one.class >= 0 {
				predicted, actual = append(predicted, whole.class), append(actual, one.class)
			}
		}
	}
	return macroF1(predicted, actual)
}

// macroF1 is the mean over the classes that do occur.
func macroF1[C comparable](predicted, actual []C) float64 {
	var sum, classes float64
	byClass, counted := metric.ByClass(predicted, actual), map[C]bool{}
	for _, class := range actual {
		if !counted[class] {
			sum, classes, counted[class] = sum+byClass[class].F1(), classes+1, true
		}
	}
	return sum / classes
}

func (s *study) fitCounts(c *classifiers, chunks []*chunk) {
	var examples []example
	for _, part := range chunks {
		for _, one := range part.samples {
			if one.class >= 0 {
				examples = append(examples, example{one.counts, one.class})
			}
		}
	}
	c.ofCounts = growForest(examples, len(s.Classes), s.Seed)
}

// choose settles the network's shape and the default method, on held-out attacks.
func (s *study) choose(ctx context.Context) (metric.Table, error) {
	// The forest says which source it means and goes by behaviour alone, so the network has to beat it clearly.
	const clearly = 0.03
	learning, heldOut := s.split()
	s.Shape = new(usualShape)
	table := metric.Table{Name: "validation", Title: "The last quarter of each class's attacks and of the normal time, held out", Measures: []metric.Measure{{Key: "macro_f1", Label: "Macro-F1"}}}
	if !slices.ContainsFunc(heldOut, func(c *chunk) bool {
		return slices.ContainsFunc(c.samples, func(one sample) bool { return one.class > 0 })
	}) {
		return table, nil
	}
	c, err := s.fit(ctx, learning, s.Shape)
	if err != nil {
		return table, err
	}
	forest, network := s.validate(c, Forest, heldOut), s.validate(c, GCNLSTM, heldOut)
	if s.Trials > 0 {
		if network, err = s.search(ctx, c, learning, heldOut, network); err != nil {
			return table, err
		}
	}
	if s.fitCounts(&c, learning); c.ofCounts != nil {
		table.Add("Forest on counts", metric.Baseline, s.validate(c, counts, heldOut))
	}
	table.Add("Forest on behaviour", metric.Model, forest)
	table.Add("GCN-LSTM", metric.Model, network)
	if s.Card.Scores = map[string]float64{"macro_f1": forest}; network > forest+clearly {
		s.Best, s.Card.Scores["macro_f1"] = GCNLSTM, network
	}
	return table, nil
}

// search tries shapes by the tree-structured Parzen estimator, within the paper's ranges, and keeps any that beats a score.
func (s *study) search(ctx context.Context, c classifiers, learning, heldOut []*chunk, best float64) (float64, error) {
	search, err := goptuna.CreateStudy(Name, goptuna.StudyOptionDirection(goptuna.StudyDirectionMaximize), goptuna.StudyOptionLogger(nil),
		goptuna.StudyOptionSampler(tpe.NewSampler(tpe.SamplerOptionSeed(int64(s.Seed)), tpe.SamplerOptionNumberOfStartupTrials(min(5, s.Trials)))))
	if err != nil {
		return best, err
	}
	quiet := *s
	quiet.Progress = nil
	err = search.Optimize(func(trial goptuna.Trial) (float64, error) {
		s.stage(fmt.Sprintf("Searching %d shapes of the network", s.Trials))(nn.Progress{Step: trial.ID, Steps: s.Trials})
		draw := func(name string, least, most float64) float64 {
			x, _ := trial.SuggestLogFloat(name, least, most) // only a range that is upside down fails
			return x
		}
		shape := Shape{Hidden: int(math.Round(draw("hidden", 16, 128))), Memory: int(math.Round(draw("memory", 32, 256))),
			Dropout: draw("dropout", 0.05, 0.5), Slope: draw("slope", 0.01, 0.3), Rate: draw("rate", 1e-4, 2e-2)}
		if err := quiet.fitNetwork(ctx, &c, learning, shape); err != nil {
			return 0, err
		}
		score := s.validate(c, GCNLSTM, heldOut)
		if score > best {
			best, s.Shape = score, &shape
		}
		return score, nil
	}, s.Trials)
	return best, err
}
