package intel

import (
	"slices"
	"testing"

	"glacis/internal/knowledge"
	"glacis/internal/testkit"
)

func load(t *testing.T, names ...string) *knowledge.Graph {
	t.Helper()
	for i := range names {
		names[i] = testkit.Data(t, names[i])
	}
	g, err := Load(t.Context(), names...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func count(g *knowledge.Graph, is func(*knowledge.Node) bool) (n int) {
	for i := range g.Nodes {
		if is(&g.Nodes[i]) {
			n++
		}
	}
	return n
}

func links(g *knowledge.Graph, is func(knowledge.Link) bool) (n int) {
	for _, stated := range g.Triples() {
		if slices.ContainsFunc(stated, is) {
			n++
		}
	}
	return n
}

func follow(g *knowledge.Graph, id string, r knowledge.Relation) (ids []string) {
	if n, ok := g.Find(id); ok {
		for _, to := range g.Follow(n, r) {
			ids = append(ids, g.Nodes[to].ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// The counts are those that come with the data, which were taken by other programs.
func TestPublishedCounts(t *testing.T) {
	g := load(t, "intel", "flows/attack-ics")
	type node = knowledge.Node
	from := func(s knowledge.Source, is func(*node) bool) int {
		return count(g, func(n *node) bool { return n.Sources.Has(s) && (is == nil || is(n)) })
	}
	for name, c := range map[string][2]int{
		"NVD":      {from(knowledge.NVD, nil), 46705},
		"CVE List": {from(knowledge.CVEList, nil), 24264},
		"either":   {count(g, func(n *node) bool { return n.Sources.Has(knowledge.NVD) || n.Sources.Has(knowledge.CVEList) }), 68423},
		"KEV":      {from(knowledge.KEV, nil), 1662},
		"EPSS":     {g.Scores.Len(), 360142},
		"CWE":      {from(knowledge.CWE, nil), 969 + 420 + 58},
		"CAPEC":    {from(knowledge.CAPEC, nil), 615},
		"techniques": {from(knowledge.AttackEnterprise, func(n *node) bool {
			return n.Kind == knowledge.Technique && n.Status == knowledge.Active
		}), 691},
		"tactics":      {from(knowledge.AttackEnterprise, func(n *node) bool { return n.Kind == knowledge.Tactic }), 14},
		"ICS":          {from(knowledge.AttackICS, func(n *node) bool { return n.Kind == knowledge.Technique }), 118},
		"CTID":         {from(knowledge.CTIDKEV, nil), 419},
		"descriptions": {from(knowledge.Descriptions, nil), 1099},
		"CAPEC to CWE": {links(g, func(l knowledge.Link) bool { return l.Relation == knowledge.AttackOf && l.Source == knowledge.CAPEC }), 1212},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: %d, want %d", name, c[0], c[1])
		}
	}
	if got := follow(g, "CVE-2021-44228", knowledge.BelongsTo); !slices.Equal(got, []string{"CWE-20", "CWE-400", "CWE-502", "CWE-917"}) {
		t.Errorf("weaknesses of Log4Shell: %v", got)
	}
	if got := follow(g, "T1574.002", knowledge.RevokedBy); !slices.Equal(got, []string{"T1574.001"}) {
		t.Errorf("successor of T1574.002: %v", got)
	}
	if n := links(g, func(l knowledge.Link) bool { return g.Nodes[l.To].Status == knowledge.Revoked }); n > 0 {
		t.Errorf("%d links end at a revoked technique", n)
	}
	for r := range knowledge.Relation(knowledge.Relations) {
		inverse, _ := r.Inverse()
		if r != knowledge.Mentions && r < knowledge.CounteredBy && links(g, func(l knowledge.Link) bool { return l.Relation == r || l.Relation == inverse }) == 0 {
			t.Errorf("no link is %s", r)
		}
	}
}

func TestCAPECIsTheSameInXMLAndSTIX(t *testing.T) {
	xml, stix := load(t, "intel/capec/capec_v3.9.xml.gz"), load(t, "intel/capec/stix-capec-2.1.json.gz")
	for _, n := range xml.Nodes {
		for _, r := range []knowledge.Relation{knowledge.Targets, knowledge.CorrespondsTo, knowledge.ChildOf} {
			if a, b := follow(xml, n.ID, r), follow(stix, n.ID, r); !slices.Equal(a, b) {
				t.Errorf("%s %s: %v in XML, %v in STIX", n.ID, r, a, b)
			}
		}
	}
}

// The counts are those that come with the data.
func TestEveryVersionOfICS(t *testing.T) {
	type counts struct{ techniques, assets, campaigns, strategies, targets, uses int }
	for version, want := range map[string]counts{"17.1": {83, 14, 7, 0, 524, 267}, "18.1": {83, 18, 7, 83, 685, 267}, "19.1": {97, 18, 8, 97, 842, 293}} {
		g := load(t, "flows/attack-ics/ics-attack-"+version+".json.gz")
		stated := func(r knowledge.Relation) int {
			return links(g, func(l knowledge.Link) bool { return l.Relation == r })
		}
		got := counts{len(g.Live(knowledge.Technique)), len(g.Live(knowledge.AssetType)), len(g.Live(knowledge.Campaign)),
			len(g.Live(knowledge.Analytic)), stated(knowledge.AimsAt), stated(knowledge.Uses)}
		if got != want || len(g.Live(knowledge.Group)) != 14 || len(g.Live(knowledge.Tool)) != 23 || len(g.Live(knowledge.DataComponent)) != 36 {
			t.Errorf("%s: %+v, want %+v", version, got, want)
		}
		if tactics := g.Tactics(knowledge.AttackICS); len(tactics) != 12 || g.Nodes[tactics[0]].Name != "Initial Access" || g.Nodes[tactics[11]].Name != "Impact" {
			t.Errorf("%s: the tactics are out of order", version)
		}
		if len(follow(g, "T0836", knowledge.SeenIn)) != 4 {
			t.Errorf("%s: Modify Parameter is seen in %v", version, follow(g, "T0836", knowledge.SeenIn))
		}
	}
}

func TestDomainsShareGroupsAndComponents(t *testing.T) {
	g := load(t, "intel/attack/enterprise-attack-18.1.json.gz", "flows/attack-ics/ics-attack-17.1.json.gz")
	if used := follow(g, "G0034", knowledge.Uses); !slices.Contains(used, "T0807") || !slices.Contains(used, "T1485") {
		t.Errorf("Sandworm Team lost the techniques of one domain: %v", used)
	}
	if seen := follow(g, "T0807", knowledge.SeenIn); !slices.Contains(seen, "DC0032") {
		t.Errorf("Process Creation has two ids: %v", seen)
	}
}
