// Package process flags departures from normal operation in a plant's process values, having seen no attack. Each tag
// is predicted from the others and from the row before, and an alarm is raised while the errors are larger than they
// were on normal rows that the predictor had not been fitted to.
package process

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"glacis/internal/traffic"
)

// DefaultFalseAlarms is the share of normal rows that are in alarm unless the user asks for another.
const DefaultFalseAlarms = 0.005

// Options are the settings of Fit.
type Options struct {
	FalseAlarms float64 // the share of normal rows that may be in alarm; 0 means DefaultFalseAlarms
}

// Model is what normal operation looks like. It is stored with encoding/gob, and may be shared by many scorers.
type Model struct {
	Tags        []string
	Step        time.Duration // the usual time between rows
	Rows        int           // normal rows that it learned from
	FalseAlarms float64

	Mean, Scale, Noise []float64
	Weights            [][]float64
	Threshold          float64
}

// Verdict is the judgement of one row. Its slices follow Model.Tags, and the next Step overwrites them.
type Verdict struct {
	Score    float64 // 1 is the threshold
	Alarm    bool
	Seen     []float64 // NaN where the row lacks the tag
	Expected []float64
	Residual []float64 // seen less expected, in units of the error on normal rows; 0 where the row lacks the tag
	Blame    []float64 // how far each tag is out, lasting departures included; 1 is enough for an alarm
}

// Fit learns from runs of rows, each in time order. Rows labelled as attacks are left out.
func Fit(runs [][]traffic.Reading, o Options) (*Model, error) {
	rows := slices.DeleteFunc(slices.Concat(runs...), func(r traffic.Reading) bool {
		return r.Attacked() || slices.ContainsFunc(r.Values, math.IsNaN)
	})
	if len(rows) < 50 {
		return nil, errors.New("too few rows of normal operation to learn from")
	}
	n, d := len(rows)-1, len(rows[0].Tags)
	m := &Model{Tags: rows[0].Tags, Step: rows[1].Time.Sub(rows[0].Time), Rows: len(rows), FalseAlarms: cmp.Or(o.FalseAlarms, DefaultFalseAlarms), Threshold: 1}
	x, column := mat.NewDense(n, 2*d, nil), make([]float64, len(rows))
	for j := range d {
		for i, r := range rows {
			column[i] = r.Values[j]
		}
		mean, scale := stat.MeanStdDev(column, nil)
		scale = cmp.Or(scale, 1)
		m.Mean, m.Scale = append(m.Mean, mean), append(m.Scale, scale)
		for i := range n {
			x.Set(i, j, (column[i+1]-mean)/scale)
			x.Set(i, d+j, (column[i]-mean)/scale)
		}
	}
	var c, p mat.Dense
	c.Mul(x.T(), x)
	for j := range 2 * d {
		c.Set(j, j, c.At(j, j)+1e-3*float64(n))
	}
	if err := p.Inverse(&c); err != nil {
		return nil, err
	}
	for j := range d {
		w := mat.Row(nil, j, &p)
		for k := range w {
			w[k] /= -p.At(j, j)
		}
		w[j] = 0
		m.Weights, m.Noise = append(m.Weights, w), append(m.Noise, 1/math.Sqrt(p.At(j, j)*float64(n)))
	}
	s := m.NewScorer()
	for i, r := range rows {
		column[i] = s.Step(r).Score
	}
	slices.Sort(column)
	m.Threshold = stat.Quantile(1-m.FalseAlarms, stat.Empirical, column, nil)
	return m, nil
}

// Scorer judges one stream of rows, in time order. It looks only back, and its memory does not grow.
type Scorer struct {
	model   *Model
	x       []float64
	started bool
	verdict Verdict
}

// NewScorer starts a stream.
func (m *Model) NewScorer() *Scorer {
	d := len(m.Tags)
	return &Scorer{model: m, x: make([]float64, 2*d), verdict: Verdict{
		Seen: make([]float64, d), Expected: make([]float64, d), Residual: make([]float64, d), Blame: make([]float64, d),
	}}
}

// Step judges the next row. Tags are matched by name; those that the model does not know are ignored.
func (s *Scorer) Step(r traffic.Reading) Verdict {
	m, v, d := s.model, s.verdict, len(s.model.Tags)
	copy(s.x[d:], s.x[:d])
	for j, tag := range m.Tags {
		v.Seen[j] = math.NaN()
		if i := slices.Index(r.Tags, tag); i >= 0 && !math.IsNaN(r.Values[i]) {
			v.Seen[j], s.x[j] = r.Values[i], (r.Values[i]-m.Mean[j])/m.Scale[j]
		}
	}
	if !s.started {
		copy(s.x[d:], s.x[:d])
		s.started = true
	}
	for j := range d {
		expected := 0.0
		for k, w := range m.Weights[j] {
			expected += w * s.x[k]
		}
		v.Expected[j], v.Residual[j] = m.Mean[j]+expected*m.Scale[j], 0
		if !math.IsNaN(v.Seen[j]) {
			v.Residual[j] = (s.x[j] - expected) / m.Noise[j]
		}
		v.Blame[j] = math.Abs(v.Residual[j]) / m.Threshold
		v.Score = max(v.Score, v.Blame[j])
	}
	v.Alarm = v.Score > 1
	return v
}
