package intel

import (
	"testing"

	"glacis/internal/knowledge"
	"glacis/internal/testkit"
)

// The counts are those that the data's own notes give.
func TestPublishedFlows(t *testing.T) {
	for folder, want := range map[string][3]int{"attack-flow/afb": {32, 787, 742}, "attack-flow/stix": {31, 769, 741}} {
		g, err := Load(t.Context(), testkit.Data(t, "flows/"+folder))
		if err != nil {
			t.Fatal(err)
		}
		var got [3]int
		for _, n := range g.Live(knowledge.Intrusion) {
			actions := g.Nodes[n].Actions
			got[0], got[1] = got[0]+1, got[1]+len(actions)
			for _, a := range actions {
				for _, before := range a.After {
					if a.Technique != "" && actions[before].Technique != "" {
						got[2]++
					}
				}
			}
		}
		if got != want {
			t.Errorf("%s: %v flows, actions and transitions, want %v", folder, got, want)
		}
	}
}

func TestPublishedCountermeasures(t *testing.T) {
	g, err := Load(t.Context(), testkit.Data(t, "flows/d3fend/api-0.14.0"), testkit.Data(t, "flows/car"))
	if err != nil {
		t.Fatal(err)
	}
	pairs := 0
	for triple := range g.Triples() {
		if triple.Relation == knowledge.CounteredBy {
			pairs++
		}
	}
	filtering, _ := g.Find("D3-ITF") // its id comes from one file, and its links from another
	logins, _ := g.Find("CAR-2013-02-008")
	if pairs != 3754 || len(g.Back(filtering, knowledge.CounteredBy)) == 0 || g.Nodes[filtering].Level != "Isolate" || len(g.Follow(logins, knowledge.Detects)) != 3 {
		t.Errorf("%d pairs; %+v; %v", pairs, g.Nodes[filtering], g.Follow(logins, knowledge.Detects))
	}
}
