package path

import (
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
	"glacis/internal/twin"
)

// guess is a method's answer to one sample.
type guess struct {
	line []attack.StepID
	// chances say how probable the method finds a move from one state to another; it rules out the rest.
	chances map[move]float64
}

// move is what parallel steps have in common.
type move [2]attack.State

func (s *sample) moveOf(id attack.StepID) move {
	step := s.estate.Graph.Step(id)
	return move{step.From, step.To}
}

// certain is the guess of a search, which has one answer.
func (s *sample) certain(line []attack.StepID) guess {
	g := guess{line, map[move]float64{}}
	for _, id := range line {
		g.chances[s.moveOf(id)] = 1
	}
	return g
}

func (s *sample) byTable() guess {
	in := s.estate.Graph.Intruder(s.start)
	return s.certain(in.Cheapest(s.goal, in.Price))
}

func (s *sample) breadthFirst() guess {
	g := s.estate.Graph
	return s.certain(g.Intruder(s.start).Cheapest(s.goal, func(id attack.StepID) float64 {
		return float64(min(g.Step(id).Kind, attack.Silent+1))
	}))
}

// byOracle knows the intruder and its habits, but not how chance fell. Its chances come from drawing that anew.
func (s *sample) byOracle() guess {
	const draws = 32
	g := guess{s.estate.Graph.Intruder(s.start).Cheapest(s.goal, s.Oracle(nil)), map[move]float64{}}
	price, prices := s.Oracle(rand.New(rand.NewPCG(uint64(s.start), uint64(s.goal)))), make([]float64, len(s.Steps))
	for range draws {
		for e, id := range s.Steps {
			prices[e] = price(id)
		}
		for _, e := range s.cheapest(prices) {
			g.chances[s.moveOf(s.Steps[e])] += 1.0 / draws
		}
	}
	return g
}

// guesses returns the scorer's answer to each sample of the packs.
func (n *scorer) guesses(packs []*pack) []guess {
	all := make([][]guess, len(packs))
	nn.Parallel(len(packs), func(at int) {
		p := packs[at]
		scores := n.scores(new(nn.Tape), p).Data
		for i, s := range p.samples {
			prices := pricesOf(p.of(i, scores))
			g := guess{s.stepsOf(s.cheapest(prices)), make(map[move]float64, len(prices))}
			var uses []float64
			if n.method != Paper {
				_, uses = s.walks(prices, nil)
			}
			for e, price := range prices {
				if m := (move{s.States[s.From[e]], s.States[s.To[e]]}); n.method == Paper {
					g.chances[m] = max(g.chances[m], math.Exp(-price))
				} else {
					g.chances[m] += uses[e]
				}
			}
			all[at] = append(all[at], g)
		}
	})
	return slices.Concat(all...)
}

func guessEach(samples []*sample, method func(*sample) guess) []guess {
	guesses := make([]guess, len(samples))
	nn.Parallel(len(samples), func(i int) { guesses[i] = method(samples[i]) })
	return guesses
}

// verdict is how a method's guesses compare with the recorded paths.
type verdict struct {
	edges   metric.Confusion
	right   []bool // whether each path is exactly the recorded one
	valid   int    // paths that lead from the start to the end along the estate's steps
	chances []float64
	taken   []bool // for each of the chances
	moves   int    // on the recorded paths
}

func judge(samples []*sample, guesses []guess) *verdict {
	v := &verdict{}
	for i, s := range samples {
		nodes, at := s.estate.Graph.Passes(guesses[i].line), s.start
		v.right = append(v.right, slices.Equal(nodes, s.nodes))
		count(&v.edges, edgesOf(nodes), edgesOf(s.nodes))
		for _, id := range guesses[i].line {
			if m := s.moveOf(id); m[0] == at {
				at = m[1]
			} else {
				at = attack.NoState
			}
		}
		if at == s.goal {
			v.valid++
		}
		recorded := s.certain(s.line).chances
		for m, chance := range guesses[i].chances {
			v.chances, v.taken = append(v.chances, chance), append(v.taken, recorded[m] > 0)
		}
		v.moves += len(recorded)
	}
	return v
}

// judgeAt is the paper's own decoding: every move from a threshold up is predicted, and nothing is searched.
func judgeAt(threshold float64, samples []*sample, guesses []guess) *verdict {
	v := judge(samples, guesses)
	v.edges, v.valid = metric.Confusion{}, 0
	for i, s := range samples {
		chosen, next := map[move]float64{}, map[attack.State]attack.State{}
		for m, chance := range guesses[i].chances {
			if chance >= threshold {
				chosen[m], next[m[0]] = 1, m[1]
			}
		}
		v.right[i] = count(&v.edges, chosen, s.certain(s.line).chances)
		at, left := s.start, len(chosen)
		for ok := len(next) == left; ok && left > 0 && at != s.goal; left-- {
			if at, ok = next[at]; !ok {
				at = attack.NoState
			}
		}
		if at == s.goal && left == 0 {
			v.valid++
		}
	}
	return v
}

func edgesOf(nodes []twin.NodeID) map[[2]twin.NodeID]float64 {
	edges := map[[2]twin.NodeID]float64{}
	for i := 1; i < len(nodes); i++ {
		edges[[2]twin.NodeID{nodes[i-1], nodes[i]}] = 1
	}
	return edges
}

// count adds one path's edges, and reports whether they were all right.
func count[K comparable](c *metric.Confusion, predicted, recorded map[K]float64) bool {
	both := 0
	for edge := range predicted {
		both += int(recorded[edge])
	}
	c.TruePositives, c.FalsePositives, c.FalseNegatives = c.TruePositives+both, c.FalsePositives+len(predicted)-both, c.FalseNegatives+len(recorded)-both
	return both == len(predicted) && both == len(recorded)
}

func trues(values []bool) (n int) {
	for _, v := range values {
		if v {
			n++
		}
	}
	return n
}

func (v *verdict) wrong() int     { return len(v.right) - trues(v.right) }
func (v *verdict) exact() float64 { return float64(trues(v.right)) / float64(len(v.right)) }

// merit is what picks an epoch, and a method.
func (v *verdict) merit() float64 { return v.exact() + v.edges.F1() }

// precision is the area under the curve of precision and recall over the existing moves. One that was ruled out is
// never found.
func (v *verdict) precision() float64 {
	if trues(v.taken) == 0 {
		return 0
	}
	return metric.AveragePrecision(v.chances, v.taken) * float64(trues(v.taken)) / float64(v.moves)
}

// against returns how many more paths this method gets right than another, and whether chance is unlikely to explain
// that (McNemar's test at 5%).
func (v *verdict) against(other *verdict) (more int, clear bool) {
	differ := 0
	for i, right := range v.right {
		if right != other.right[i] {
			differ++
		}
	}
	more = other.wrong() - v.wrong()
	return more, math.Abs(float64(more))-1 > 1.96*math.Sqrt(float64(differ))
}

func pathTable(name, title string) metric.Table {
	return metric.Table{Name: name, Title: title, Measures: []metric.Measure{{Key: "edge_f1", Label: "Edge F1"}, {Key: "pr_auc", Label: "PR-AUC"},
		{Key: "valid", Label: "Valid"}, {Key: "exact", Label: "Exact"}, {Key: "wrong", Label: "Wrong", Count: true}}}
}

func (v *verdict) addTo(t *metric.Table, method string, role metric.Role) {
	t.Add(method, role, v.edges.F1(), v.precision(), float64(v.valid)/float64(len(v.right)), v.exact(), float64(v.wrong()))
}
