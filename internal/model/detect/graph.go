package detect

import (
	"context"
	"math"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/nn"
	"glacis/internal/table"
)

// graph is the paper's picture of a step: addresses, ports and tags, joined by who spoke of what.
type graph struct {
	x        []float32 // nodeFeatures for each node
	identity []int32   // of a tag that the model knows, else -1; an address has none
	from, to []int32
}

// A node's features: its kind, the flags, a source's behaviour, and a tag's values.
const (
	kindSource = iota
	kindServer
	kindPort
	kindTag
	flagsAt
	behaviourAt  = flagsAt + 4
	valuesAt     = behaviourAt + portable
	nodeFeatures = valuesAt + perTag + 2

	mostGraphed = 32 // sources
	sequence    = 8  // steps that the LSTM sees
)

func (m *Model) graphOf(s *step, v *view) *graph {
	g, nodes := &graph{}, map[any]int32{}
	node := func(key any, kind int, identity int32) (int32, []float32) {
		i, known := nodes[key]
		if !known {
			i, nodes[key], g.identity, g.x = int32(len(nodes)), int32(len(nodes)), append(g.identity, identity), append(g.x, make([]float32, nodeFeatures)...)
		}
		row := g.x[int(i)*nodeFeatures:][:nodeFeatures]
		row[kind] = 1
		return i, row
	}
	join := func(a, b int32) { g.from, g.to = append(g.from, a, b), append(g.to, b, a) }
	for j := 0; v.plant != nil && j < len(m.tags); j++ {
		_, row := node(int32(j), kindTag, int32(j))
		copy(row[valuesAt:], v.plant[perTag*j:][:perTag])
	}
	for k, a := range s.acts[:min(len(s.acts), mostGraphed)] {
		source, row := node(a.source, kindSource, -1)
		copy(row[behaviourAt:], v.acts[k][:portable])
		for f, set := range a.flags {
			row[flagsAt+f] = oneIf(set)
		}
		for _, target := range a.targets {
			server, _ := node(netip.AddrPortFrom(target.Addr(), 0), kindServer, -1)
			port, _ := node(target.Port(), kindPort, -1)
			join(source, server)
			join(server, port)
		}
		for i := range m.Points {
			if written := v.acts[k][pointsAt+2*i:][:2]; written[0] > 0 {
				tag, row := node(m.tagOfPoint[i], kindTag, m.tagOfPoint[i])
				copy(row[valuesAt+perTag:], written)
				join(source, tag)
			}
		}
	}
	return g
}

// matchPoints finds the tag that each named point is: SWaT's HMI_LIT101 is its LIT101. Others are tags of their own.
func (m *Model) matchPoints() {
	m.tagOfPoint = nil
	for i, point := range m.Points {
		j := slices.IndexFunc(m.tags, func(tag string) bool { return strings.HasSuffix(table.Key(point), table.Key(tag)) })
		if j < 0 {
			j = len(m.tags) + i
		}
		m.tagOfPoint = append(m.tagOfPoint, int32(j))
	}
}

// Shape is the network's size and training. The sizes and the dropout are by default the paper's.
type Shape struct {
	Hidden  int     `json:"hidden"`
	Memory  int     `json:"memory"`
	Dropout float64 `json:"dropout"`
	Slope   float64 `json:"slope"`
	Rate    float64 `json:"rate"`
	// The paper's ablations.
	NoIntelligence bool `json:"-"`
	NoGraph        bool `json:"-"`
	NoMemory       bool `json:"-"`
}

var usualShape = Shape{Hidden: 123, Memory: 69, Dropout: 0.25, Slope: 0.1, Rate: 0.005}

// network is a GCN over each step's graph, pooling, and an LSTM over the steps.
type network struct {
	Shape
	identity *nn.Embedding
	gcn      *nn.GCN
	lstm     *nn.LSTM
	head     *nn.Linear
}

func (m *Model) newNetwork(params *nn.Params, s Shape) *network {
	const identitySize = 24
	n := &network{Shape: s, identity: nn.NewEmbedding(params, "graph.identity", len(m.tags)+len(m.Points)+1, identitySize),
		gcn: nn.NewGCN(params, "graph.gcn", nodeFeatures+identitySize, s.Hidden, nn.LeakyReLU(float32(s.Slope)))}
	size := 2 * s.Hidden
	if !s.NoMemory {
		n.lstm, size = nn.NewLSTM(params, "graph.lstm", size, s.Memory), s.Memory
	}
	n.head = nn.NewLinear(params, "graph.head", size, len(m.Classes), nn.Identity)
	return n
}

// pooled returns a row for each graph. The paper takes the mean alone, in which one node among many is lost.
func (n *network) pooled(t *nn.Tape, graphs []*graph) *nn.Tensor {
	var identity, from, to []int32
	sizes := make([]int, len(graphs))
	for k, g := range graphs {
		for e := 0; e < len(g.from) && !n.NoGraph; e++ {
			from, to = append(from, g.from[e]+int32(len(identity))), append(to, g.to[e]+int32(len(identity)))
		}
		identity, sizes[k] = append(identity, g.identity...), len(g.identity)
	}
	if len(identity) == 0 {
		return t.Zeros(len(graphs), 2*n.Hidden)
	}
	x := t.Zeros(len(identity), nodeFeatures)
	// Half the batches go without the flags, so that an attack is known by what it does, from whichever host.
	blind, filled := n.NoIntelligence || t.Training() && t.Rand().IntN(2) == 0, 0
	for _, g := range graphs {
		filled += copy(x.Data[filled:], g.x)
	}
	for i := 0; blind && i < x.Rows; i++ {
		clear(x.Row(i)[flagsAt:behaviourAt])
	}
	joined, _ := nn.NewGraph(len(identity), from, to, nil) // its edges were made from its nodes
	h, groups := n.gcn.Apply(t, joined, t.Concat(x, t.Scale(n.identity.Apply(t, identity), 3))), nn.Consecutive(sizes)
	return t.Dropout(t.Concat(t.MeanBy(groups, h), t.MaxBy(groups, h)), n.Dropout)
}

// logits takes the first step of every sequence, then the second, and so on.
func (n *network) logits(t *nn.Tape, pooled *nn.Tensor, steps int) *nn.Tensor {
	if n.lstm != nil {
		pooled = n.lstm.Apply(t, pooled, steps)
	}
	return n.head.Apply(t, pooled)
}

func (n *network) train(ctx context.Context, params *nn.Params, chunks []*chunk, classes int, o Training) error {
	const batch, updates = 16, 1500
	weights := make([]float32, classes)
	for _, c := range chunks {
		for _, s := range c.samples {
			if s.class >= 0 {
				weights[s.class]++
			}
		}
	}
	for c, count := range weights {
		weights[c] = float32(1 / math.Sqrt(float64(max(count, 1))))
	}
	_, err := nn.Train(ctx, params, nn.Training{
		Epochs: max(1, int(o.effort()*min(updates*batch/float64(len(chunks)), 40))), Examples: len(chunks), Batch: batch, Shard: batch / 2, Seed: o.Seed,
		Adam: nn.Adam{Rate: n.Rate, WeightDecay: 0.02, Clip: 2}, Schedule: nn.Cosine(0.1), Progress: o.stage("Training the graph network"),
		Loss: func(t *nn.Tape, examples []int) *nn.Tensor {
			var graphs []*graph
			var labels []int32
			for k := range sequence {
				for _, i := range examples {
					if graphs, labels = append(graphs, &graph{}), append(labels, -1); k < len(chunks[i].samples) {
						graphs[len(graphs)-1], labels[len(labels)-1] = chunks[i].samples[k].graph, int32(chunks[i].samples[k].class)
					}
				}
			}
			if slices.Max(labels) < 0 {
				return nil
			}
			return t.CrossEntropy(n.logits(t, n.pooled(t, graphs), sequence), labels, weights)
		},
	})
	return err
}

// follower runs the network along a stream.
type follower struct {
	*network
	tape   nn.Tape
	recent []float32 // the last steps' pooled rows
}

func (f *follower) chances(g *graph) []float32 {
	f.tape.Reset()
	row := f.pooled(&f.tape, []*graph{g})
	f.recent = append(f.recent[max(0, len(f.recent)-(sequence-1)*row.Cols):], row.Data...)
	steps := len(f.recent) / row.Cols
	return slices.Clone(f.tape.Softmax(f.logits(&f.tape, nn.NewTensor(steps, row.Cols, f.recent), steps)).Row(steps - 1))
}
