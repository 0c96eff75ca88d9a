package route

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"glacis/internal/nn"
)

func silent(string, nn.Progress) {}

func TestImportanceOnACycle(t *testing.T) {
	g := &Graph{}
	start, a, b, lost, alone := g.Add(Or, 1), g.Add(Or, 0), g.Add(Or, 0), g.Add(Or, 0), g.Add(Or, 0)
	for _, e := range []Edge{{start, a}, {a, b}, {b, a}, {lost, alone}, {alone, lost}} {
		step, leaf := g.Add(And, 0), g.Add(Leaf, 0.6)
		g.Edges = append(g.Edges, Edge{e.From, step}, Edge{leaf, step}, Edge{step, e.To})
	}
	// Each leaf is 0.8, so b = 0.8a and a = 1 - 0.2(1 - 0.8b).
	want, got := 0.8/(1-0.2*0.64), g.Importance()
	if math.Abs(got[a]-want) > 1e-6 || math.Abs(got[b]-0.8*want) > 1e-6 || got[lost] != 0 {
		t.Errorf("got %v, want a = %v and nothing for the cycle that no entry reaches", got[:5], want)
	}
}

// layered has states in layers of ten, and a path for each of some walks down through them.
func layered() (g *Graph, paths []Path) {
	g = &Graph{}
	r, steps := rand.New(rand.NewPCG(1, 1)), map[int32][]Edge{}
	for i := range 50 {
		g.Add(Or, float64(1-min(i/10, 1)))
	}
	for from := range int32(40) {
		for range 3 {
			to, step, leaf := from/10*10+10+r.Int32N(10), g.Add(And, 0), g.Add(Leaf, r.Float64())
			g.Edges, steps[from] = append(g.Edges, Edge{from, step}, Edge{leaf, step}, Edge{step, to}), append(steps[from], Edge{step, to})
		}
	}
	for range 200 {
		p := Path{r.Int32N(3)}
		for range 4 {
			e := steps[p[len(p)-1]][r.IntN(3)]
			p = append(p, e.From, e.To)
		}
		paths = append(paths, p)
	}
	return g, paths
}

func TestTheModelLearnsAndIsStoredForItsGraphOnly(t *testing.T) {
	g, paths := layered()
	m, err := Train(t.Context(), g, 1, silent)
	if err != nil {
		t.Fatal(err)
	}
	tr := trial(slices.Concat(g.Edges, rivals(g.Edges, setOf(g.Edges), len(g.Nodes), rand.New(rand.NewPCG(2, 2)))))
	var scores []float32
	for _, e := range tr {
		scores = append(scores, float32(m.Confidence(e.From, e.To)))
	}
	if auc := tr.auc(scores); auc < 0.9 {
		t.Errorf("AUC on its own edges is %v", auc)
	}
	if err := m.FitPaths(t.Context(), paths, 1, silent); err != nil {
		t.Fatal(err)
	}
	alerted := paths[0][2]
	calm, after := m.Weights(paths, nil, 0), m.Weights(paths, [][]int32{{alerted}}, 0.2)
	var ratios []float64 // of the paths that keep away from the alert, which must all change alike
	for i, p := range paths {
		if !slices.Contains(p, alerted) {
			ratios = append(ratios, after[i]/calm[i])
		}
	}
	if slices.Equal(calm, after) || slices.Max(ratios)/slices.Min(ratios) > 1.0001 {
		t.Errorf("an alert must change the paths through it and no others; ratios %v to %v", slices.Min(ratios), slices.Max(ratios))
	}
	file, err := m.Encode("test")
	if err != nil {
		t.Fatal(err)
	}
	if again := Decode(file, g); again == nil || !slices.Equal(again.Weights(paths, nil, 0), calm) {
		t.Error("the stored model differs")
	}
	if g.Edges[0].To++; Decode(file, g) != nil || Decode(nil, g) != nil {
		t.Error("a model was taken for another graph's")
	}
}

// In a random graph the hidden edges follow from nothing, so any skill at finding them would be a leak.
func TestHiddenEdgesDoNotLeak(t *testing.T) {
	g, r := &Graph{}, rand.New(rand.NewPCG(3, 3))
	for range 500 {
		g.Add(Or, r.Float64()/4)
	}
	for range 2000 {
		g.Edges = append(g.Edges, Edge{r.Int32N(500), r.Int32N(500)})
	}
	table, err := EvaluateEdges(context.Background(), g, nil, 1, silent)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range table.Rows {
		if row.Scores["auc"] > 0.6 {
			t.Errorf("%s finds hidden edges: %v", row.Method, row.Scores)
		}
	}
}

func TestReadCitationsNamesTheLine(t *testing.T) {
	if _, err := ReadCitations(strings.NewReader("1\t2\n\n3\n"), "cora.cites"); err == nil || !strings.HasPrefix(err.Error(), "cora.cites:3:") {
		t.Errorf("got %v", err)
	}
}
