// Package process learns how a plant's values hang together in normal operation, and tells when they cease to.
//
// Each tag is predicted from all the others now and from every tag's last two values: by a linear model and, where there
// is enough data, by a small network that corrects it and says how sure it is. An intruder who fakes one value, or
// replays an old one, breaks its relations with the rest. Two alarms watch the errors: a quick one for several large
// errors at once, and a slow one for a small error that stays. Their thresholds are set from errors on held-out normal
// data, for the rate of false alarms that the user asks for.
package process

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"glacis/internal/nn"
)

const (
	lags = 2
	// accuracy is the share of a value below which no instrument or historian is trusted. Without it, a relation that
	// holds to six digits in training would break when an export is rounded to two.
	accuracy = 1.2e-3
	// A tag with no more values than this is a state, which is exact.
	fewValues  = 4
	stateNoise = 1e-3

	leastRows    = 50
	networkRows  = 2000 // from which a network is trained
	heldOutShare = 0.2
	mostHeldOut  = 50_000
	mostFitted   = 50_000 // rows from which the linear model is worked out

	// MaxTags bounds the model, whose size grows with their square.
	MaxTags = 1000
)

// Model is normal operation. It is safe for concurrent use.
type Model struct {
	Interval time.Duration `json:"interval"`
	Tags     []Tag         `json:"tags"`  // those that vary
	Fixed    []Tag         `json:"fixed"` // those that never did
	Network  bool          `json:"network"`
	// Usual and Spread place the sum of the largest errors in normal operation: its median, and from there to its 90th percentile.
	Usual  float32 `json:"usual"`
	Spread float32 `json:"spread"`
	Quick  tail    `json:"quick"`
	Slow   tail    `json:"slow"`

	linear *nn.Tensor // from a window, with a 1 after it, to each tag's error in units of its Error
	net    *network
}

// Tag is what is known of one.
type Tag struct {
	Name  string  `json:"name"`
	Mean  float64 `json:"mean"`
	Scale float64 `json:"scale"`
	// In units of Scale: the instrument's own noise, and the usual error of the linear model.
	Noise float32 `json:"noise"`
	Error float32 `json:"error"`
	// Jitter and Wander are the usual sizes of its surprise, and of that surprise once it is smoothed.
	Jitter float32 `json:"jitter"`
	Wander float32 `json:"wander"`
}

func (m *Model) width() int { return (lags + 1) * len(m.Tags) }

// Register adds the model's weights to a set: new ones, or those that a file is then to fill.
func (m *Model) Register(params *nn.Params) {
	m.linear = params.Fixed("process.linear", m.width()+1, len(m.Tags))
	if m.Network {
		m.net = newNetwork(params, len(m.Tags))
	}
}

// Options shape a training.
type Options struct {
	Seed     uint64
	Linear   bool    // train no network
	Effort   float64 // scales the network's steps; 0 for 1
	Progress func(nn.Progress)
}

// Train learns from normal operation.
func Train(ctx context.Context, h *History, o Options) (*Model, *nn.Params, error) {
	m := &Model{Interval: h.interval()}
	columns := m.describe(h)
	rows := h.windows(m, columns)
	switch {
	case len(m.Tags) > MaxTags:
		return nil, nil, fmt.Errorf("%d tags vary, and a model may have %d; train one for each part of the plant, with --site", len(m.Tags), MaxTags)
	case len(m.Tags) == 0 && len(h.times) >= leastRows:
		return nil, nil, errors.New("no column of the process values holds numbers that vary")
	case len(rows.ends) < leastRows:
		return nil, nil, fmt.Errorf("learning needs %d consecutive readings of normal operation, and there are %d", leastRows, len(rows.ends))
	}
	// With few rows none can be spared, and the linear model's own errors set the thresholds.
	fitted, heldOut := rows.ends, rows.ends
	if n := len(rows.ends); n >= networkRows {
		cut := n - min(int(heldOutShare*float64(n)), mostHeldOut)
		fitted, heldOut, m.Network = rows.ends[:cut], rows.ends[cut:], !o.Linear
	}
	params := nn.NewParams(o.Seed)
	m.Register(params)
	if err := m.fitLinear(rows, fitted); err != nil {
		return nil, nil, err
	}
	if m.Network {
		if err := m.trainNetwork(ctx, params, rows, fitted, o); err != nil {
			return nil, nil, err
		}
	}
	m.calibrate(rows, heldOut)
	return m, params, nil
}

// describe sorts the tags into those that vary and those that do not, and returns the history's columns of the first.
func (m *Model) describe(h *History) (columns []int) {
	for c, name := range h.tags {
		values, distinct := make([]float64, 0, len(h.times)), []float64{}
		for _, row := range h.rows {
			if c < len(row) && row[c] == row[c] {
				if values = append(values, float64(row[c])); len(distinct) <= fewValues && !slices.Contains(distinct, float64(row[c])) {
					distinct = append(distinct, float64(row[c]))
				}
			}
		}
		if len(values) < leastRows/2 {
			continue
		}
		mean, scale := stat.MeanStdDev(values, nil)
		tag := Tag{Name: name, Mean: mean, Scale: scale, Noise: stateNoise}
		if len(distinct) == 1 {
			m.Fixed = append(m.Fixed, Tag{Name: name, Mean: values[0]})
			continue
		}
		if len(distinct) > fewValues || slices.ContainsFunc(distinct, func(x float64) bool { return x != math.Round(x) }) {
			tag.Noise = float32(accuracy * math.Hypot(mean, scale) / scale)
		}
		m.Tags, columns = append(m.Tags, tag), append(columns, c)
	}
	return columns
}

// fitLinear regresses each tag on the rest of the window. All the regressions are rows of one inverse covariance.
func (m *Model) fitLinear(rows *series, ends []int) error {
	const ridge = 1e-5
	n, width, stride := len(m.Tags), m.width(), 1+len(ends)/mostFitted
	count := (len(ends) + stride - 1) / stride
	x := nn.NewTensor(width+1, count, nil) // a column for each window
	window := make([]float32, width+1)
	for i := range count {
		for j, value := range rows.window(ends[i*stride], window) {
			x.Data[j*count+i] = value
		}
	}
	moments := mat.NewSymDense(width+1, nil)
	const block = 256 // sums of float32 are exact enough only over so few
	var t nn.Tape
	for from := 0; from < count; from += block {
		part := t.Columns(x, from, min(from+block, count))
		product := t.MatMulT(part, part)
		for a := range width + 1 {
			for b, sum := range product.Row(a)[:a+1] {
				moments.SetSym(a, b, moments.At(a, b)+float64(sum)/float64(count))
			}
		}
		t.Reset()
	}
	// With few rows for its size, a regression would fit their noise.
	shrink := ridge + math.Pow(float64(width)/float64(count), 2)*indicator(count < networkRows)
	for j := range width {
		moments.SetSym(j, j, moments.At(j, j)+math.Pow(float64(m.Tags[j%n].Noise), 2)+shrink)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(moments); err != nil {
		return fmt.Errorf("the process values cannot be modelled: %w", err)
	}
	for j := range m.Tags {
		m.Tags[j].Error = float32(1 / math.Sqrt(inverse.At(j, j)))
		for k := range width + 1 {
			m.linear.Row(k)[j] = float32(inverse.At(k, j) / math.Sqrt(inverse.At(j, j)))
		}
	}
	return nil
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// errors returns, for the first values of a window, how far each is from its prediction in units of the tag's Error, and
// the same as a surprise: in units of how sure the prediction was.
func (m *Model) errors(t *nn.Tape, window []float32) (errs, surprises []float32) {
	errs = t.MatMul(nn.NewTensor(1, len(window), window), m.linear).Data
	if m.net == nil {
		return errs, slices.Clone(errs)
	}
	surprises = make([]float32, len(errs))
	mean, logSpread := m.net.predictAll(t, window)
	for j := range errs {
		errs[j] -= mean.Data[j]
		surprises[j] = errs[j] * float32(math.Exp(-float64(bounded(logSpread.Data[j], widestLog))))
	}
	return errs, surprises
}

func bounded(x, limit float32) float32 { return min(max(x, -limit), limit) }
