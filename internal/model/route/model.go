package route

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
)

// Name is the model's name in a workspace.
const Name = "route"

const (
	version = 1
	// lengthScale brings a path's number of nodes to about the size of its other features.
	lengthScale = 20
)

// Model is what was learned about one graph. It fits no other, since node2vec places each graph's nodes anew.
type Model struct {
	params *nn.Params
	// The embedding of each node, at unit length, and that times the matrix of the edge score.
	embedding, source *nn.Tensor
	head              *nn.MLP
	near              [][]int32
	graph             uint64
}

func newModel(g *Graph, seed uint64) *Model {
	m := &Model{params: nn.NewParams(seed), near: g.neighbours(), graph: g.fingerprint()}
	m.embedding, m.source = m.params.Fixed("embedding", len(g.Nodes), width), m.params.Fixed("source", len(g.Nodes), width)
	m.head = nn.NewMLP(m.params, "path", nn.ReLU, width+1, width, 1)
	return m
}

// Train learns a graph's edges. FitPaths must follow before paths are weighted.
func Train(ctx context.Context, g *Graph, seed uint64, progress Progress) (*Model, error) {
	if len(g.Edges) < fewestEdges {
		return nil, ErrTooSmall
	}
	v, err := newView(g.Nodes, g.Edges, rand.New(rand.NewPCG(seed, 4)))
	if err != nil {
		return nil, err
	}
	e := newEncoder(gat, seed)
	if err := e.fit(ctx, v, nil, nil, seed, func(p nn.Progress) { progress("Learning edges", p) }); err != nil {
		return nil, err
	}
	m, t := newModel(g, seed), new(nn.Tape)
	h := e.embed(t, v)
	copy(m.embedding.Data, h.Data)
	copy(m.source.Data, t.Scale(t.MatMul(h, e.edge), sharpness).Data)
	return m, nil
}

// Confidence is the score of an edge, from 0 to 1 (equation 6).
func (m *Model) Confidence(from, to int32) float64 {
	return logistic(float64(dot(m.source.Row(int(from)), m.embedding.Row(int(to)))))
}

// Path is the nodes of a candidate route.
type Path []int32

// FitPaths teaches the path network to prefer, of the paths between the same two ends, the one whose edges are most
// confident (equation 10).
func (m *Model) FitPaths(ctx context.Context, paths []Path, seed uint64, progress Progress) error {
	confidence, best := make([]float64, len(paths)), map[Edge]int{}
	endsOf := func(p Path) Edge { return Edge{p[0], p[len(p)-1]} }
	for i, p := range paths {
		for k := range len(p) - 1 {
			confidence[i] += math.Log(m.Confidence(p[k], p[k+1]))
		}
		if other, ok := best[endsOf(p)]; !ok || confidence[i] > confidence[other] {
			best[endsOf(p)] = i
		}
	}
	var better, worse []int32
	for i, p := range paths {
		if top := best[endsOf(p)]; confidence[top] > confidence[i] {
			better, worse = append(better, int32(top)), append(worse, int32(i))
		}
	}
	if len(better) == 0 {
		return nil
	}
	x := m.pool(paths, nil)
	_, err := nn.Train(ctx, m.params, nn.Training{Epochs: epochs, Seed: seed, Adam: nn.Adam{Rate: 0.01},
		Progress: func(p nn.Progress) { progress("Learning paths", p) },
		Loss: func(t *nn.Tape, _ []int) *nn.Tensor {
			scores := m.head.Apply(t, x)
			return t.MarginLoss(t.Gather(scores, better), t.Gather(scores, worse), 1)
		}})
	return err
}

// pool gives each path the mean of its embeddings, some of them changed, and its length (equation 8).
func (m *Model) pool(paths []Path, changed [][]float32) *nn.Tensor {
	x := nn.NewTensor(len(paths), width+1, nil)
	for i, p := range paths {
		row, share := (*[width + 1]float32)(x.Row(i)), 1/float32(len(p))
		for _, v := range p {
			h := m.embedding.Row(int(v))
			if changed != nil && changed[v] != nil {
				h = changed[v]
			}
			for k, value := range (*[width]float32)(h) {
				row[k] += share * value
			}
		}
		row[width] = float32(len(p)) / lengthScale
	}
	return x
}

// Weights returns the paths' weights, which add up to 1, once the nodes of each alert in turn and their neighbours
// have been amplified by delta (equations 9 and 11).
func (m *Model) Weights(paths []Path, alerts [][]int32, delta float64) []float64 {
	if len(paths) == 0 {
		return nil
	}
	changed := make([][]float32, len(m.near))
	for _, alert := range alerts {
		region := slices.Clone(alert)
		for _, v := range alert {
			region = append(region, m.near[v]...)
		}
		slices.Sort(region)
		for _, v := range slices.Compact(region) {
			if changed[v] == nil {
				changed[v] = slices.Clone(m.embedding.Row(int(v)))
			}
			amplify(changed[v], delta)
		}
	}
	scores := m.head.Apply(new(nn.Tape), m.pool(paths, changed)).Data
	weights, top, sum := make([]float64, len(paths)), slices.Max(scores), 0.0
	for i, score := range scores {
		weights[i] = math.Exp(float64(score - top))
		sum += weights[i]
	}
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}

func amplify(h []float32, delta float64) {
	for k := range h {
		h[k] += float32(math.Copysign(delta, float64(h[k])))
	}
	length := float32(math.Sqrt(float64(dot(h, h))) + 1e-12)
	for k := range h {
		h[k] /= length
	}
}

type settings struct {
	Graph uint64 `json:"graph,string"`
}

// Encode returns the model's file. Data says in words what it was trained on.
func (m *Model) Encode(data string) ([]byte, error) {
	return nn.Encode(nn.Card{Model: Name, Version: version, Data: data}, settings{m.graph}, m.params)
}

// Decode returns the model in a file, or nil if there is none, or none that is sound and was made for this graph.
func Decode(file []byte, g *Graph) *Model {
	var s settings
	stored, err := nn.Decode(file, Name, version, &s)
	if m := newModel(g, 0); err == nil && s.Graph == m.graph && stored.Fill(m.params) == nil {
		return m
	}
	return nil
}
