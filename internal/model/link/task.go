package link

import (
	"cmp"
	"context"
	"math"
	"slices"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/nn/kernel"
)

// Options steer training and evaluation.
type Options struct {
	Method   Method // empty for whichever wins on validation data
	Seed     uint64
	Progress func(stage string, p nn.Progress) // may be nil
}

// Method is a way to rank the labels of a CVE.
type Method string

// The methods.
const (
	Linear  Method = "linear"
	Network Method = "network"
)

// run is one training or evaluation.
type run struct {
	Options
	ctx   context.Context //nolint:containedctx // a run lasts for one call
	g     *knowledge.Graph
	stems stemmer
}

func (r *run) stage(name string) {
	if r.Progress != nil {
		r.Progress(name, nn.Progress{})
	}
}

// example is a CVE with its published labels.
type example struct {
	*document
	labels []string
}

// task is one kind of link from CVEs.
type task struct {
	name     string
	examples []example // oldest first
	tuning   tuning
}

// weaknesses gathers the CVEs that have a description and a CWE.
func (r *run) weaknesses() task {
	t := task{name: "weaknesses", tuning: weaknessTuning, examples: r.examples(knowledge.BelongsTo, knowledge.Weakness)}
	slices.SortStableFunc(t.examples, func(a, b example) int { return a.Published.Compare(b.Published) })
	return t
}

// techniques gathers the CVEs that have a description and a technique. Many have no date but the year in their id.
func (r *run) techniques() task {
	t := task{name: "techniques", tuning: techniqueTuning, examples: r.examples(knowledge.ExploitedBy, knowledge.Technique)}
	slices.SortStableFunc(t.examples, func(a, b example) int { return cmp.Compare(a.year(), b.year()) })
	return t
}

func (r *run) examples(relation knowledge.Relation, kind knowledge.Kind) (all []example) {
	for id := range r.g.Nodes {
		n := &r.g.Nodes[id]
		if n.Kind != knowledge.CVE || n.Text == "" || n.Status == knowledge.Rejected {
			continue
		}
		var labels []string
		for _, l := range r.g.Out(knowledge.NodeID(id)) {
			if to := &r.g.Nodes[l.To]; l.Relation == relation && to.Kind == kind {
				labels = append(labels, knowledge.ParentTechnique(to.ID))
			}
		}
		if slices.Sort(labels); len(labels) > 0 {
			all = append(all, example{r.stems.read(n), slices.Compact(labels)})
		}
	}
	return all
}

// labelsOf lists the distinct labels of the examples, in order.
func labelsOf(examples []example) (labels []string) {
	for _, e := range examples {
		labels = append(labels, e.labels...)
	}
	slices.Sort(labels)
	return slices.Clone(slices.Compact(labels))
}

// describe reads the catalogue's entry for a label.
func (r *run) describe(label string) *document {
	if n, ok := r.g.Find(label); ok {
		return r.stems.read(&r.g.Nodes[n])
	}
	return &document{Node: &knowledge.Node{Kind: knowledge.KindOf(label)}}
}

func documentsOf(examples []example) []*document {
	documents := make([]*document, len(examples))
	for i, e := range examples {
		documents[i] = e.document
	}
	return documents
}

// ranker scores the labels that it saw in training.
type ranker interface {
	labels() []string
	// scores are on a scale where a difference is a difference in log odds, up to a factor.
	scores(d *document) []float32
}

// frequency is the baseline that ranks labels by how common they are.
type frequency struct {
	names  []string
	counts []float32
}

func newFrequency(examples []example) frequency {
	f := frequency{names: labelsOf(examples)}
	f.counts = make([]float32, len(f.names))
	index := indexOf(f.names)
	for _, e := range examples {
		for _, l := range e.labels {
			f.counts[index[l]]++
		}
	}
	return f
}

func (f frequency) labels() []string           { return f.names }
func (f frequency) scores(*document) []float32 { return f.counts }

// softmax turns scores into shares, in place.
func softmax(x []float32) []float32 {
	top, sum := slices.Max(x), float32(0)
	for i := range x {
		x[i] = max(x[i]-top, -30) // smaller shares would breed denormal numbers
	}
	kernel.Exp.Apply(x, x, x, 0)
	for _, v := range x {
		sum += v
	}
	kernel.Scale.Apply(x, x, x, 1/sum)
	return x
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
func sqrt(x float32) float32    { return float32(math.Sqrt(float64(x))) }
func log(x float32) float32     { return float32(math.Log(float64(x))) }
