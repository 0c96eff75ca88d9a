package next

import (
	"math"
	"slices"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
)

// relations are those of the paper's sub-knowledge graph. Each joins techniques to one kind of node.
var relations = []struct {
	name     string
	relation knowledge.Relation
	kind     knowledge.Kind
}{{"tactics", knowledge.Serves, knowledge.Tactic}, {"groups", knowledge.Uses, knowledge.Group}, {"software", knowledge.Uses, knowledge.Tool},
	{"campaigns", knowledge.Uses, knowledge.Campaign}, {"assets", knowledge.AimsAt, knowledge.AssetType}, {"data components", knowledge.SeenIn, knowledge.DataComponent}}

const clusters = 4

// The network's features, as an ablation names them.
const (
	countFeatures   = "relation counts"
	clusterFeatures = "group clusters"
	identityFeature = "identity"
	rulesFeature    = "the kill-chain rules"
)

// subgraph is ATT&CK as the network sees it. Its first nodes are the techniques, and edges go both ways.
type subgraph struct {
	*nn.Graph
	from, to, kind []int32
	x              *nn.Tensor // relation counts, and the cluster by groups
}

// subgraph leaves out the relation or the features with this name, and whatever retells a flow.
func (c *Corpus) subgraph(without string) (*subgraph, error) {
	retells := map[string]bool{}
	for _, s := range c.sets {
		retells[s.node.ID] = s.retells
	}
	s, numbers, nodes := &subgraph{}, map[knowledge.NodeID]int32{}, int32(len(c.Techniques))
	users := make([][]int, len(c.Techniques))
	for t := range c.Techniques {
		for k, r := range relations {
			for _, other := range append(c.graph.Follow(c.node(t), r.relation), c.graph.Back(c.node(t), r.relation)...) {
				if node := &c.graph.Nodes[other]; node.Kind != r.kind || node.Status != knowledge.Active || retells[node.ID] || r.name == without {
					continue
				}
				if _, ok := numbers[other]; !ok {
					numbers[other], nodes = nodes, nodes+1
				}
				s.from, s.to, s.kind = append(s.from, numbers[other], int32(t)), append(s.to, int32(t), numbers[other]), append(s.kind, int32(2*k), int32(2*k+1))
				if r.kind == knowledge.Group {
					users[t] = append(users[t], int(other))
				}
			}
		}
	}
	s.x = nn.NewTensor(int(nodes), len(relations)+clusters, nil)
	for e := 0; e < len(s.to) && without != countFeatures; e++ {
		s.x.Row(int(s.to[e]))[s.kind[e]/2]++
	}
	for i, n := range s.x.Data {
		s.x.Data[i] = log1p(n) / 3
	}
	for t, cluster := range wardClusters(users, clusters) {
		s.x.Row(t)[len(relations)+cluster] = indicator(without != clusterFeatures)
	}
	var err error
	s.Graph, err = nn.NewGraph(int(nodes), s.from, s.to, s.kind)
	return s, err
}

// wardClusters joins sets, as vectors of ones and zeros, into k clusters by Ward's linkage, and returns each one's cluster.
func wardClusters(sets [][]int, k int) []int {
	n := len(sets)
	distance, size, cluster := make([]float32, triangle(n, 0)), make([]float32, n), make([]int, n)
	var live []int
	for a := range n {
		size[a], cluster[a], live = 1, a, append(live, a)
		for b := range a {
			distance[triangle(a, b)] = float32(len(sets[a]) + len(sets[b]) - 2*shared(sets[a], sets[b]))
		}
	}
	for len(live) > k {
		a, b, least := 0, 0, float32(math.Inf(1))
		for i := 0; i < len(live) && least > 0; i++ {
			for _, y := range live[:i] {
				if d := distance[triangle(live[i], y)]; d < least {
					a, b, least = y, live[i], d
				}
			}
		}
		live = slices.DeleteFunc(live, func(c int) bool { return c == b })
		for _, c := range live { // the update of Lance and Williams
			distance[triangle(a, c)] = ((size[a]+size[c])*distance[triangle(a, c)] + (size[b]+size[c])*distance[triangle(b, c)] - size[c]*least) / (size[a] + size[b] + size[c])
		}
		size[a] += size[b]
		for i := range cluster {
			if cluster[i] == b {
				cluster[i] = a
			}
		}
	}
	for i := range cluster {
		cluster[i] = slices.Index(live, cluster[i])
	}
	return cluster
}
