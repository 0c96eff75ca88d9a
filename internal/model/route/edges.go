package route

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// The kinds of layer that an encoder can have.
const (
	gat  = "GAT"
	gcn  = "GCN"
	sage = "GraphSAGE"
)

const (
	heads, epochs = 4, 100
	fewestEdges   = 20
	// sharpness scales the bilinear score, since that of unit vectors would take long to reach the margin.
	sharpness = 4
)

// ErrTooSmall means that a graph has too few edges to learn from.
var ErrTooSmall = errors.New("too few steps lie between the entries and the targets to train the route model")

// Progress hears how far a stage of training has come.
type Progress = func(stage string, p nn.Progress)

type layer interface {
	Apply(*nn.Tape, *nn.Graph, *nn.Tensor) *nn.Tensor
}

// encoder embeds nodes (equation 4) and scores edges (equation 6).
type encoder struct {
	params *nn.Params
	layers [2]layer
	edge   *nn.Tensor
}

func newEncoder(backbone string, seed uint64) *encoder {
	e := &encoder{params: nn.NewParams(seed)}
	for i, act := range []nn.Activation{nn.ELU, nn.Identity} {
		switch name := []string{"first", "second"}[i]; backbone {
		case gat:
			e.layers[i] = nn.NewGAT(e.params, name, width, heads, width/heads, act)
		case gcn:
			e.layers[i] = nn.NewGCN(e.params, name, width, width, act)
		case sage:
			e.layers[i] = nn.NewSAGE(e.params, name, width, width, 1, act)
		}
	}
	e.edge = e.params.Glorot("edge", width, width)
	return e
}

// view is what an encoder sees of a graph. Its features and messages know only these edges.
type view struct {
	edges    []Edge
	messages *nn.Graph
	features *nn.Tensor
}

func newView(nodes []Node, edges []Edge, r *rand.Rand) (*view, error) {
	from, to := ends(edges)
	messages, err := nn.NewGraph(len(nodes), slices.Concat(from, to), slices.Concat(to, from), nil)
	return &view{edges, messages, (&Graph{nodes, edges}).features(r)}, err
}

func ends(edges []Edge) (from, to []int32) {
	for _, e := range edges {
		from, to = append(from, e.From), append(to, e.To)
	}
	return from, to
}

func (e *encoder) embed(t *nn.Tape, v *view) *nn.Tensor {
	return t.Normalize(e.layers[1].Apply(t, v.messages, e.layers[0].Apply(t, v.messages, v.features)))
}

func (e *encoder) score(t *nn.Tape, h *nn.Tensor, edges []Edge) *nn.Tensor {
	from, to := ends(edges)
	return t.Scale(t.RowDot(t.Gather(t.MatMul(h, e.edge), from), t.Gather(h, to)), sharpness)
}

// rivals returns for each edge one from the same node that is not among the known ones.
func rivals(edges []Edge, known map[Edge]bool, nodes int, r *rand.Rand) []Edge {
	others := slices.Clone(edges)
	for i := range others {
		for tries := 0; tries == 0 || tries < 100 && (known[others[i]] || others[i].To == others[i].From); tries++ {
			others[i].To = int32(r.IntN(nodes))
		}
	}
	return others
}

func setOf(lists ...[]Edge) map[Edge]bool {
	set := map[Edge]bool{}
	for _, e := range slices.Concat(lists...) {
		set[e] = true
	}
	return set
}

// trial is some edges and then as many rivals.
type trial []Edge

func (tr trial) auc(scores []float32) float64 {
	actual := make([]bool, len(tr))
	for i := range len(tr) / 2 {
		actual[i] = true
	}
	return metric.AUC(scores, actual)
}

func (e *encoder) auc(t *nn.Tape, v *view, tr trial) float64 {
	return tr.auc(e.score(t, e.embed(t, v), tr).Data)
}

// fit trains on the view's edges and on as many that it does not show, if there are any (equation 5).
// With a trial to validate on, the best epoch is kept.
func (e *encoder) fit(ctx context.Context, v *view, unseen []Edge, valid trial, seed uint64, progress func(nn.Progress)) error {
	known, edges := setOf(v.edges, unseen), slices.Clone(v.edges)
	for len(unseen) > 0 && len(edges) < 2*len(v.edges) {
		edges = append(edges, unseen...)
	}
	plan := nn.Training{Epochs: epochs, Seed: seed, Adam: nn.Adam{Rate: 0.01}, Progress: progress,
		Loss: func(t *nn.Tape, _ []int) *nn.Tensor {
			scores := e.score(t, e.embed(t, v), slices.Concat(edges, rivals(edges, known, v.features.Rows, t.Rand())))
			return t.MarginLoss(t.Slice(scores, 0, len(edges)), t.Slice(scores, len(edges), 2*len(edges)), 1)
		}}
	if valid != nil {
		plan.Validate = func(t *nn.Tape) float64 { return e.auc(t, v, valid) }
	}
	_, err := nn.Train(ctx, e.params, plan)
	return err
}

// EvaluateEdges hides a tenth of the edges from features, messages and training alike, and scores each backbone and
// baseline on telling them from non-edges. With citations, it adds a network that was trained on those alone.
func EvaluateEdges(ctx context.Context, g, citations *Graph, seed uint64, progress Progress) (metric.Table, error) {
	table := metric.Table{Name: "edges", Title: "Telling edges from non-edges (AUC)",
		Measures: []metric.Measure{{Key: "auc", Label: "Hidden edges"}, {Key: "auc_seen", Label: "Edges seen in training"}}}
	if len(g.Edges) < fewestEdges {
		return table, ErrTooSmall
	}
	r, edges, tenth := rand.New(rand.NewPCG(seed, 4)), slices.Clone(g.Edges), len(g.Edges)/10
	r.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	all := setOf(edges)
	newTrial := func(edges []Edge) trial { return slices.Concat(edges, rivals(edges, all, len(g.Nodes), r)) }
	test, valid, masked, shown := newTrial(edges[:tenth]), newTrial(edges[tenth:tenth*3/2]), edges[tenth*3/2:3*tenth], edges[3*tenth:]
	seen := newTrial(shown)
	v, err := newView(g.Nodes, edges[tenth:], r)
	if err != nil {
		return table, err
	}
	sparse, err := newView(g.Nodes, shown, r)
	if err != nil {
		return table, err
	}
	for _, b := range baselines(g.Nodes, v) {
		auc := func(tr trial) float64 {
			scores := make([]float32, len(tr))
			for i, e := range tr {
				scores[i] = b.score(e)
			}
			return tr.auc(scores)
		}
		table.Add(b.name, metric.Baseline, auc(test), auc(seen))
	}
	type run struct {
		name, backbone string
		role           metric.Role
		train, test    *view
		masked         []Edge
		valid          trial
	}
	runs := []run{{gat, gat, metric.Model, v, v, nil, nil}, {gcn, gcn, metric.Ablation, v, v, nil, nil}, {sage, sage, metric.Ablation, v, v, nil, nil},
		{gat + ", taught to find masked edges", gat, metric.Ablation, sparse, sparse, masked, valid}}
	if citations != nil {
		other, err := newView(citations.Nodes, citations.Edges, r)
		if err != nil {
			return table, err
		}
		runs = append(runs, run{gat + ", trained on citations only", gat, metric.Ablation, other, v, nil, nil})
	}
	for _, run := range runs {
		e := newEncoder(run.backbone, seed)
		if err := e.fit(ctx, run.train, run.masked, run.valid, seed, func(p nn.Progress) { progress(run.name, p) }); err != nil {
			return table, err
		}
		table.Add(run.name, run.role, e.auc(new(nn.Tape), run.test, test), e.auc(new(nn.Tape), run.test, seen))
	}
	return table, nil
}

type baselineScore struct {
	name  string
	score func(Edge) float32
}

func baselines(nodes []Node, v *view) []baselineScore {
	into := make([]float64, len(nodes))
	for _, e := range v.edges {
		into[e.To]++
	}
	return []baselineScore{
		{"Kind of node and degree", func(e Edge) float32 {
			if to := nodes[e.To].Kind; to == Leaf || (to == Or) != (nodes[e.From].Kind == And) {
				return 0
			}
			return 1 + float32(math.Abs(into[e.To]-1.75)) // a step that lacks a need, or a state with many steps
		}},
		{"node2vec alone", func(e Edge) float32 {
			return dot(v.features.Row(int(e.From))[half:], v.features.Row(int(e.To))[half:])
		}},
	}
}

func dot(a, b []float32) (sum float32) {
	for k := range a {
		sum += a[k] * b[k]
	}
	return sum
}
