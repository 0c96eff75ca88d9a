package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"glacis/internal/generate/intrusion"
	"glacis/internal/model/path"
	"glacis/internal/nn"
	"glacis/internal/store"
)

// A workspace keeps a model of simulated intruders apart, so that trying one out never displaces the real one.
const (
	pathModel          = "path"
	simulatedPathModel = "path-simulated"
)

// PathTraining says what the path model learns from, and how.
type PathTraining struct {
	path.Options
	Examples    string
	Tests       []string // further files of examples, only to test on
	SkipMissing bool     // leave out the paths that their estates do not have
}

func evaluation(x *exampleFile, r *path.Report) *Evaluation {
	return &Evaluation{Model: pathModel, Data: x.about, Simulated: x.simulated, Tables: r.Tables, Attribution: r.Attribution,
		Conclusions: r.Conclusions, Warnings: slices.Concat([]string{}, x.warnings, r.Warnings)}
}

// TrainPath trains the path model and stores it in place of the last. If it fails or is stopped, the last one stays.
func TrainPath(ctx context.Context, o Options, t PathTraining) (*Evaluation, error) {
	if _, err := o.readModels(ctx); err != nil { // better now than after the training
		return nil, err
	}
	x, err := readExamples(ctx, t.Examples, o, t)
	if err != nil {
		return nil, err
	}
	m, r, err := path.Train(ctx, x.examples, t.Options)
	if err != nil {
		return nil, err
	}
	name := pathModel
	if m.Data = x.about; x.simulated {
		name = simulatedPathModel
	}
	file, err := m.Encode()
	if err != nil {
		return nil, err
	}
	e := evaluation(x, r)
	e.Stored = noteOn(name, m)
	e.Conclusions = append(e.Conclusions, fmt.Sprintf("Stored the method %q. These paths also chose its epoch, so \"glacis eval path\" gives fairer figures.", m.Method), e.Stored.Use())
	return e, store.Update(ctx, o.Dir, func(tx *store.Tx) error { return tx.SetModel(name, file) })
}

// ForgetPath removes the workspace's path models.
func ForgetPath(ctx context.Context, o Options) error {
	files, err := o.readModels(ctx)
	if err != nil || len(files) == 0 {
		return errors.Join(err, errNoPathModel)
	}
	return store.Update(ctx, o.Dir, func(tx *store.Tx) error {
		return errors.Join(tx.SetModel(pathModel, nil), tx.SetModel(simulatedPathModel, nil))
	})
}

// EvalPath judges the path model by its protocol, and stores nothing. Given only files to test on, it judges the stored
// model. Given nothing, it generates the paper's setting.
func EvalPath(ctx context.Context, o Options, t PathTraining) (*Evaluation, error) {
	if t.Examples == "" && len(t.Tests) == 0 {
		dir, err := os.MkdirTemp("", "glacis-intrusions-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		t.Progress("Generating the paper's setting", nn.Progress{})
		made, err := intrusion.Write(ctx, dir, intrusion.Options{Estates: intrusion.PaperEstates, Nodes: intrusion.PaperNodes, Paths: intrusion.UsualPaths, Seed: t.Seed})
		if err != nil {
			return nil, err
		}
		t.Examples = made.Examples
	}
	var sets []path.Set
	var warnings []string
	for _, file := range t.Tests {
		x, err := readExamples(ctx, file, o, t)
		if err != nil {
			return nil, err
		}
		if x.simulated {
			file += " (simulated)"
		}
		sets, warnings = append(sets, path.Set{Name: file, Examples: x.examples}), append(warnings, x.warnings...)
	}
	if t.Examples == "" {
		return testStored(ctx, o, t, sets, warnings)
	}
	x, err := readExamples(ctx, t.Examples, o, t)
	if err != nil {
		return nil, err
	}
	r, err := path.Evaluate(ctx, x.examples, sets, t.Options)
	if err != nil {
		return nil, err
	}
	x.warnings = append(x.warnings, warnings...)
	return evaluation(x, r), nil
}

func testStored(ctx context.Context, o Options, t PathTraining, sets []path.Set, warnings []string) (*Evaluation, error) {
	files, err := o.readModels(ctx)
	if err != nil {
		return nil, err
	}
	name, m, err := files.asked()
	if err != nil {
		return nil, err
	}
	r, err := m.Test(ctx, sets, t.Options)
	if err != nil {
		return nil, err
	}
	return evaluation(&exampleFile{about: "the stored model learned from " + m.Data, simulated: name == simulatedPathModel, warnings: warnings}, r), nil
}

// ModelNote names a stored model.
type ModelNote struct {
	Name      string             `json:"name"`
	Method    string             `json:"method"`
	Data      string             `json:"data"`
	Simulated bool               `json:"simulated"`
	Scores    map[string]float64 `json:"scores"` // on its validation data
	// Earned are the questions on which it beat the default probabilities there.
	Earned []string `json:"earned"`
}

// The questions that a model may rank. Analyze lists paths too.
const (
	askPaths  = "paths"
	askOrigin = "origin"
	askImpact = "impact"
)

func noteOn(name string, m *path.Model) *ModelNote {
	n := &ModelNote{name, string(m.Method), m.Data, name == simulatedPathModel, m.Scores, []string{}}
	for i, earned := range []bool{m.RanksPaths, m.RanksEnd[path.Start], m.RanksEnd[path.Goal]} {
		if earned {
			n.Earned = append(n.Earned, []string{askPaths, askOrigin, askImpact}[i])
		}
	}
	return n
}

// Origin words where the model comes from.
func (n *ModelNote) Origin() string {
	if n.Simulated {
		return "a model of simulated intruders, trained on " + n.Data
	}
	return "the workspace's model, trained on " + n.Data
}

// Use says in a sentence what the model does to the workspace's answers.
func (n *ModelNote) Use() string {
	switch {
	case n.Simulated:
		return "It learned from simulated intruders, so it ranks nothing unless you give --rank simulated."
	case len(n.Earned) == 0:
		return "It did not beat the default probabilities on its validation data, so it ranks nothing unless you give --rank model."
	}
	return "It beat the default probabilities on its validation data, and now ranks: " +
		strings.Replace(strings.Join(n.Earned, ", "), askPaths, "paths, analyze", 1) + ". Risk and fixes keep the table's probabilities."
}
