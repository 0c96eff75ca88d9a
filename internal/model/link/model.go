package link

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// Name is the model's name in a workspace.
const Name = "link"

const (
	version       = 1
	leastExamples = 50
	listed        = 10 // how many labels are predicted, and so calibrated
)

// ErrTooFew means that the knowledge has too little to learn from.
var ErrTooFew = fmt.Errorf("fewer than %d CVEs have both a description and a weakness or technique; import NVD or CVE List records first", leastExamples)

// Model predicts the weaknesses and techniques of CVEs. It is safe for concurrent use.
type Model struct{ heads stored }

// stored has a head for each task that had enough examples.
type stored struct{ Weaknesses, Techniques *head }

// head is one task's ranker, by either method, with Platt's scaling of its log odds.
type head struct {
	Linear        *linear
	Network       *network
	Slope, Offset float64
}

func (h *head) ranker() ranker {
	if h.Linear != nil {
		return h.Linear
	}
	return h.Network
}

// Guess is a predicted link.
type Guess struct {
	ID       string
	Score    float64 // the estimated chance that an analyst would make this link
	Evidence string
}

// Prediction holds the likeliest links of one CVE, the likeliest first.
type Prediction struct{ Weaknesses, Techniques []Guess }

// Predict reads a CVE's description and, where it has them, its publisher, CVSS vector, year and place in KEV. It never
// reads its links.
// A description with no word that the model knows gets no guesses.
func (m *Model) Predict(cve *knowledge.Node) Prediction {
	d := stemmer{}.read(cve)
	weaknesses := m.heads.Weaknesses.guess(d)
	return Prediction{weaknesses, m.heads.Techniques.guess(hinted(d, m.heads.Weaknesses))}
}

// CTID mapped CVEs up to this year whether or not they were exploited. Since then it maps KEV, with other habits.
const lastYearOfOldMappings = 2020

// hinted returns the document with its likely weaknesses, which tell of its techniques. Far more CVEs have a weakness
// than a technique, so this carries over what the many teach.
func hinted(d *document, weaknesses *head) *document {
	with := *d
	if !d.Exploited.IsZero() || d.year() > lastYearOfOldMappings {
		with.hints = []hint{{"since:KEV", 0.5}}
	}
	if weaknesses == nil {
		return &with
	}
	r := weaknesses.ranker()
	for l, share := range softmax(r.scores(d)) {
		if share > 0.02 {
			with.hints = append(with.hints, hint{"likely weakness: " + r.labels()[l], 0.5 * sqrt(share)})
		}
	}
	return &with
}

func withHints(examples []example, weaknesses *head) []example {
	examples = slices.Clone(examples)
	for i := range examples {
		examples[i].document = hinted(examples[i].document, weaknesses)
	}
	return examples
}

// best returns the first labels of a ranking with their log odds.
func best(r ranker, d *document) (labels []int, odds []float64) {
	shares := softmax(r.scores(d))
	labels = metric.Order(shares)[:min(listed, len(shares))]
	for _, l := range labels {
		odds = append(odds, math.Log((float64(shares[l])+1e-6)/(1-float64(shares[l])+1e-6)))
	}
	return labels, odds
}

func (h *head) knows(d *document) bool {
	for i, stem := range d.stems {
		var ok bool
		if h.Linear != nil {
			_, ok = h.Linear.Vocabulary.index[stem]
		} else {
			_, ok = h.Network.Encoder.index[stem]
		}
		if ok && telling(d.words[i]) {
			return true
		}
	}
	return false
}

func (h *head) guess(d *document) (guesses []Guess) {
	if h == nil || !h.knows(d) {
		return nil
	}
	var x []entry
	if h.Linear != nil {
		x = h.Linear.features(d)
	}
	labels, odds := best(h.ranker(), d)
	for i, l := range labels {
		g := Guess{h.ranker().labels()[l], sigmoid(h.Slope*odds[i] + h.Offset), "the network places the description near the CVEs that have this link"}
		if h.Linear != nil {
			g.Evidence = h.Linear.evidence(d, x, l)
		}
		guesses = append(guesses, g)
	}
	return guesses
}

// outcomes lists the log odds of every guess for these examples, and whether it was right.
func outcomes(r ranker, examples []example) (odds []float64, right []bool) {
	for _, e := range examples {
		labels, some := best(r, e.document)
		odds = append(odds, some...)
		for _, l := range labels {
			right = append(right, slices.Contains(e.labels, r.labels()[l]))
		}
	}
	return odds, right
}

// platt fits a logistic curve to outcomes (Platt, 1999). Its steps use a bound on the curvature (Böhning and Lindsay,
// 1988), so they cannot overshoot, and a weak pull towards the identity keeps a handful of examples from a steep curve.
func platt(odds []float64, right []bool) (slope, offset float64) {
	slope = 1
	xx, x1, n := 1.0, 0.0, 1.0
	for _, x := range odds {
		xx, x1, n = xx+x*x/4, x1+x/4, n+0.25
	}
	for range 200 {
		bySlope, byOffset := slope-1, offset
		for i, x := range odds {
			err := sigmoid(slope*x + offset)
			if right[i] {
				err--
			}
			bySlope, byOffset = bySlope+err*x, byOffset+err
		}
		slope -= (n*bySlope - x1*byOffset) / (xx*n - x1*x1)
		offset -= (xx*byOffset - x1*bySlope) / (xx*n - x1*x1)
	}
	return max(slope, 0.01), offset
}

func (r *run) fit(method Method, examples []example, tune tuning) (h *head, err error) {
	if h = (&head{}); method == Network {
		h.Network, err = r.fitNetwork(examples)
	} else {
		h.Linear, err = r.fitLinear(examples, tune)
	}
	return h, err
}

// holdOut parts the newest examples from the rest.
func holdOut(examples []example) (train, validation []example) {
	at := len(examples) - min(len(examples)/5, 3000)
	return examples[:at], examples[at:]
}

// choose tries the methods on the newest examples, calibrates the best there, and fits it to all.
func (r *run) choose(t task, methods ...Method) (*head, Method, metric.Table, error) {
	train, validation := holdOut(t.examples)
	table := labelTable(t.name, fmt.Sprintf("CVE → %s: the newest %d of %d CVEs, held out", t.name, len(validation), len(t.examples)))
	table.Add("frequency", metric.Baseline, measure(newFrequency(train), validation).row()...)
	var winner Method
	var slope, offset float64
	top := -1.0
	for _, method := range methods {
		r.stage(fmt.Sprintf("Trying the %s method on %s", method, t.name))
		h, err := r.fit(method, train, t.tuning)
		if err != nil {
			return nil, "", table, err
		}
		result := measure(h.ranker(), validation)
		if table.Add(string(method), metric.Model, result.row()...); result.ranks.MRR() > top {
			winner, top = method, result.ranks.MRR()
			slope, offset = platt(outcomes(h.ranker(), validation))
		}
	}
	r.stage("Learning " + t.name)
	h, err := r.fit(winner, t.examples, t.tuning)
	h.Slope, h.Offset = slope, offset
	return h, winner, table, err
}

// Report is the outcome of a training or an evaluation.
type Report struct {
	Data                  string
	Tables                []metric.Table
	Conclusions, Warnings []string
}

func start(ctx context.Context, g *knowledge.Graph, o Options) (r *run, weaknesses, techniques task, report *Report, err error) {
	r = &run{o, ctx, g, stemmer{}}
	r.stage("Reading the descriptions")
	weaknesses, techniques = r.weaknesses(), r.techniques()
	if max(len(weaknesses.examples), len(techniques.examples)) < leastExamples {
		err = ErrTooFew
	}
	data := fmt.Sprintf("%d CVEs with a weakness and %d with a technique", len(weaknesses.examples), len(techniques.examples))
	return r, weaknesses, techniques, &Report{Data: data, Warnings: []string{}}, err
}

// Train learns from every CVE that has a description and a published link.
func Train(ctx context.Context, g *knowledge.Graph, o Options) (*Model, *Report, error) {
	r, weaknesses, techniques, report, err := start(ctx, g, o)
	if err != nil {
		return nil, nil, err
	}
	methods := []Method{Linear, Network}
	if o.Method != "" {
		methods = []Method{o.Method}
	}
	learn := func(t task, source string) (*head, error) {
		if len(t.examples) < leastExamples {
			report.Warnings = append(report.Warnings, fmt.Sprintf("Too few CVEs have %s to learn from, so none will be predicted. Import %s.", t.name, source))
			return nil, nil //nolint:nilnil // a model may lack a head
		}
		h, winner, table, err := r.choose(t, methods...)
		report.Tables = append(report.Tables, table)
		report.Conclusions = append(report.Conclusions, fmt.Sprintf("The %s method will predict %s.", winner, t.name))
		return h, err
	}
	m := &Model{}
	if m.heads.Weaknesses, err = learn(weaknesses, "NVD or CVE List records"); err != nil {
		return nil, nil, err
	}
	techniques.examples = withHints(techniques.examples, m.heads.Weaknesses)
	m.heads.Techniques, err = learn(techniques, "CTID's mappings and those CVEs' records")
	return m, report, err
}

// Encode writes the model's file. data says what it learned from.
func (m *Model) Encode(data string) ([]byte, error) {
	var packed bytes.Buffer // sparse weights are not tensors, so they travel as the file's settings
	if err := gob.NewEncoder(&packed).Encode(m.heads); err != nil {
		return nil, err
	}
	return nn.Encode(nn.Card{Model: Name, Version: version, Data: data}, packed.Bytes(), nn.NewParams(0))
}

// Decode reads a model's file.
func Decode(file []byte) (*Model, error) {
	var packed []byte
	if _, err := nn.Decode(file, Name, version, &packed); err != nil {
		return nil, err
	}
	m := &Model{}
	if err := gob.NewDecoder(bytes.NewReader(packed)).Decode(&m.heads); err != nil {
		return nil, errors.Join(nn.ErrDamaged, err)
	}
	for _, h := range []*head{m.heads.Weaknesses, m.heads.Techniques} {
		if h != nil && h.Linear != nil {
			h.Linear.prepare()
		} else if h != nil {
			h.Network.Encoder.index = indexOf(h.Network.Encoder.Words)
		}
	}
	return m, nil
}
