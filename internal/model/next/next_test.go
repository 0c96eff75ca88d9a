package next

import (
	"math"
	"slices"
	"testing"

	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/testkit"
)

func published(t *testing.T) *Corpus {
	t.Helper()
	var paths []string
	for _, name := range []string{"flows/attack-flow/afb", "flows/tie", "flows/attack-ics/ics-attack-19.1.json.gz", "intel/attack"} {
		paths = append(paths, testkit.Data(t, name))
	}
	g, err := intel.Load(t.Context(), paths...)
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCorpus(g, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOnPublishedFlows(t *testing.T) {
	c := published(t)
	family := map[string]int{}
	for _, f := range c.flows {
		family[f.node.Name] = f.family
	}
	if family["FIN13 Case 1"] != family["FIN13 Case 2"] || family["Turla - Carbon Emulation Plan"] != family["Turla - Snake Emulation Plan"] ||
		family["Equifax Breach"] == family["Uber Breach"] {
		t.Errorf("families: %v", family)
	}
	for _, s := range c.sets {
		if retold := s.node.Level == "attack flow" || slices.Contains([]string{"C0024", "S0368", "G0010"}, s.node.ID); retold && !s.retells {
			t.Errorf("%s %s retells a flow, and would teach", s.node.ID, s.node.Name)
		}
	}

	m, table, err := Train(t.Context(), c, Options{Seed: 1, Decoder: "bilinear"})
	if err != nil {
		t.Fatal(err)
	}
	blend := table.Rows[len(table.Rows)-1]
	for _, row := range table.Rows[:len(table.Rows)-1] {
		if blend.Scores[hits10] < 1.3*row.Scores[hits10] {
			t.Errorf("the blend has %.3f and %s %.3f", blend.Scores[hits10], row.Method, row.Scores[hits10])
		}
	}
	file, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, method := range []Method{Blend, RGCN} {
		q := Question{Observed: []int{m.index["T1566.001"], m.index["T1204.002"]}, Method: method}
		if a, b := m.Next(q, 20), stored.Next(q, 20); !slices.Equal(a, b) {
			t.Errorf("%s: the stored model says %v, not %v", method, b, a)
		}
	}
}

func TestBuiltinGivesProbabilities(t *testing.T) {
	m := Builtin()
	for last := 0; last < len(m.Techniques); last += 37 {
		for _, method := range []Method{Blend, RGCN} {
			total := 0.0
			for _, g := range m.Next(Question{Observed: []int{(last + 5) % len(m.Techniques), last}, Method: method}, 0) {
				if total += g.Score; g.Technique == last || g.Reason == "" {
					t.Fatalf("%s after %s: %+v", method, m.Techniques[last].ID, g)
				}
			}
			if math.Abs(total-1) > 1e-3 {
				t.Errorf("%s after %s adds up to %v", method, m.Techniques[last].ID, total)
			}
		}
	}
}

func TestHistoryLeavesOutTheActionToPredict(t *testing.T) {
	loop := []knowledge.Action{{}, {After: []int{0, 2}}, {After: []int{1}}}
	if got := before(loop, []int{10, 11, 12}, 1, 2); !slices.Equal(got, []int{11, 10}) {
		t.Errorf("got %v", got)
	}
}

func TestKillChainRules(t *testing.T) {
	m := Builtin()
	for pair, want := range map[[2]string]bool{{"T0831", "T0846"}: true, {"T1486", "T1059"}: true, {"T1059", "T1566"}: true,
		{"T0836", "T0831"}: false, {"T1595", "T1190"}: false, {"T1083", "T1059"}: false, {"T1003", "T1078"}: false} {
		if m.BreaksRules(m.index[pair[0]], m.index[pair[1]]) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestWardJoinsTheAlike(t *testing.T) {
	got := wardClusters([][]int{{1, 2, 3}, {7, 8, 9}, {1, 2}, {7, 8}, {2, 3}}, 2)
	if !slices.Equal(got, []int{0, 1, 0, 1, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestGradients(t *testing.T) {
	g := &subgraph{from: []int32{0, 1, 2, 2}, to: []int32{2, 2, 0, 1}, kind: []int32{0, 2, 1, 3}}
	g.Graph, _ = nn.NewGraph(3, g.from, g.to, g.kind)
	params := nn.NewParams(1)
	x, layer := params.Uniform("x", 3, 4, 1), newRGAT(params, "rgat", g, 4, nn.Tanh)
	if err := nn.CheckGradient(params, func(t *nn.Tape) *nn.Tensor { return multinomial(t, layer(t, x), [][]int{{1, 2}, {}, {5}}) }); err != nil {
		t.Error(err)
	}
}
