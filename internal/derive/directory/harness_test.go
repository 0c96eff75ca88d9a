package directory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glacis/internal/testkit"
	"glacis/internal/twin"
)

// diagram is one of BloodHound's test harnesses: facts, and the edges that should be derived from them.
type diagram struct {
	names []string
	props map[string]map[string]string
	edges [][3]string // from, kind, to
	trust map[[2]string]string
}

var derivedKind = regexp.MustCompile(`^(ADCSESC\w+|GoldenCert|DCSync|SyncLAPSPassword|CanRDP)$`)

// slips are the diagrams' misspellings.
var slips = strings.NewReplacer("PublisedTo", "PublishedTo", "PublishTo", "PublishedTo", "HostCAService", "HostsCAService",
	"RequireManager", "RequiresManager", "SchannelSchannel", "Schannel", "blocksInheritence", "blocksinheritance",
	`"RIL"`, `"RemoteInteractiveLogonRight"`, "ComputerDC", "DC")

func readDiagram(t *testing.T, path string) *diagram {
	t.Helper()
	var file struct {
		Nodes []struct {
			ID, Caption string
			Properties  map[string]string
		}
		Relationships []struct {
			FromID, ToID, Type string
			Properties         map[string]string
		}
	}
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal([]byte(slips.Replace(string(content))), &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	g, names := &diagram{props: map[string]map[string]string{}, trust: map[[2]string]string{}}, map[string]string{}
	for _, n := range file.Nodes {
		name := strings.ReplaceAll(n.Caption, " ", "")
		if g.props[name] != nil {
			name += "-" + n.ID
		}
		names[n.ID], g.names, g.props[name] = name, append(g.names, name), map[string]string{}
		for key, text := range n.Properties {
			g.props[name][strings.ToLower(key)] = strings.ToLower(text)
		}
	}
	for _, r := range file.Relationships {
		g.edges = append(g.edges, [3]string{names[r.FromID], cmp.Or(r.Type, "Contains"), names[r.ToID]})
		g.trust[[2]string{names[r.FromID], names[r.ToID]}] = r.Properties["trusttype"] + r.Properties["enforced"]
	}
	return g
}

// kindOf reads a node's kind from its caption.
func kindOf(name string) string {
	switch {
	case builtIns[name] != "" || strings.Contains(name, "Group"):
		return twin.Group
	case strings.HasPrefix(name, "DC"):
		return twin.Computer
	}
	if i := slices.IndexFunc(labKinds, func(kind string) bool { return strings.HasPrefix(name, kind) }); i >= 0 {
		return labKinds[i]
	}
	return twin.User
}

func (g *diagram) next(from string, kinds ...string) (ends []string) {
	for _, e := range g.edges {
		if e[0] == from && slices.Contains(kinds, e[1]) {
			ends = append(ends, e[2])
		}
	}
	return ends
}

// domainOf is the first domain that a node's facts lead to, or that contains it.
func (g *diagram) domainOf(name string) string {
	seen := map[string]bool{}
	for waiting := []string{name}; len(waiting) > 0; waiting = waiting[1:] {
		if kindOf(waiting[0]) == twin.Domain {
			return waiting[0]
		}
		for _, e := range g.edges {
			from, to := e[0], e[2]
			if e[1] == "Contains" {
				from, to = to, from
			}
			if from == waiting[0] && !seen[to] && !derivedKind.MatchString(e[1]) {
				seen[to], waiting = true, append(waiting, to)
			}
		}
	}
	return ""
}

// collect returns what a collector would have written for the diagram: thumbprints in place of the edges between CAs
// and their stores, and local groups as a computer's own.
func (g *diagram) collect() *lab {
	l := newLab("")
	for _, name := range g.names {
		if kindOf(name) == twin.Domain {
			l.declare(twin.Domain, name)
		}
	}
	l.declare(twin.Domain, "Elsewhere")
	for _, name := range g.names {
		kind, domain := kindOf(name), g.domainOf(name)
		if domain == "" && (kind == twin.RootCA || kind == twin.NTAuthStore) {
			domain = "Elsewhere"
		}
		o := l.declare(kind, name, "of="+cmp.Or(domain, l.order[0].name))
		for key, text := range g.props[name] {
			if key != "name" && text != "null" {
				o.props[key] = value(text)
			}
		}
		o.props["certthumbprint"], o.props["certtemplateoid"] = name, name
		o.props["certchain"] = g.next(name, "IssuedSignedBy", "EnterpriseCAFor")
		o.props["certificatepolicy"] = g.next(name, "ExtendedByPolicy")
		if strings.HasPrefix(name, "RDP") {
			o.id += "-555"
		}
	}
	for _, e := range g.edges {
		from, to := l.get(e[0]), l.get(e[2])
		switch e[1] {
		case "TrustedForNTAuth":
			listed, _ := to.props["certthumbprints"].([]string)
			to.props["certthumbprints"] = append(listed, e[0])
		case "DCFor":
			from.props["isdc"] = true
		case "TrustedBy":
			l.relate(from, "Trust", to, []string{"TrustDirection=Inbound", "TrustType=" + cmp.Or(g.trust[[2]string{e[0], e[2]}], "External")})
		case "GPLink":
			l.relate(from, e[1], to, []string{"IsEnforced=" + strings.ToLower(g.trust[[2]string{e[0], e[2]}])})
		case "MemberOfLocalGroup":
			if strings.HasPrefix(e[2], "RDP") {
				l.relate(from, "CanRDP", l.get(g.next(e[2], "LocalToComputer")[0]), nil)
			} else {
				l.relate(from, "MemberOf", to, nil)
			}
		case "RemoteInteractiveLogonRight":
			l.relate(from, "MayLogOnRemotely", to, nil)
		case "RootCAFor", "NTAuthStoreFor", "IssuedSignedBy", "EnterpriseCAFor", "ExtendedByPolicy", "LocalToComputer":
		default:
			if !derivedKind.MatchString(e[1]) {
				l.relate(from, e[1], to, nil)
			}
		}
	}
	return l
}

// spread adds an edge, and the same edge from every member of its start.
func (g *diagram) spread(into map[[3]string]bool, edge [3]string) {
	into[edge] = true
	for _, e := range g.edges {
		if member := [3]string{e[0], edge[1], edge[2]}; e[1] == "MemberOf" && e[2] == edge[0] && !into[member] {
			g.spread(into, member)
		}
	}
}

// unusable are the diagrams that draw a derived edge but cannot be tests, as docs/steps.md explains.
var unusable = []string{"citrixRDPHarness"}

// omitted are the facts that a diagram needs and leaves out.
var omitted = map[string]string{"esc9bharnesseca": `Computer DC1 strongcertificatebindingenforcementraw=1
	Computer DC3 strongcertificatebindingenforcementraw=1; Computer DC4 strongcertificatebindingenforcementraw=1
	Computer DC5 strongcertificatebindingenforcementraw=1`}

// Every drawn edge must be derived, from its start or a group of its start, and no other edge of that kind may be.
func TestHarnesses(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Data(t, "ad/bhce-harnesses"), "*.json"))
	diagrams, drawn := 0, 0
	for _, path := range paths {
		g, name := readDiagram(t, path), strings.TrimSuffix(filepath.Base(path), ".json")
		want, kinds := map[[3]string]bool{}, map[string]bool{}
		for _, e := range g.edges {
			if derivedKind.MatchString(e[1]) && !slices.Contains(unusable, name) {
				g.spread(want, e)
				kinds[e[1]] = true
				drawn++
			}
		}
		if len(want) == 0 {
			continue
		}
		diagrams++
		t.Run(name, func(t *testing.T) {
			l, got := g.collect(), map[[3]string]bool{}
			l.run(omitted[name])
			for _, h := range l.derive(t).hops() {
				if kinds[h.kind] {
					g.spread(got, [3]string{h.from, h.kind, h.to})
				}
			}
			for edge := range want {
				if !got[edge] {
					t.Errorf("missing: %v", edge)
				}
			}
			for edge := range got {
				hasMembers := slices.ContainsFunc(g.edges, func(e [3]string) bool { return e[1] == "MemberOf" && e[2] == edge[0] })
				if !want[edge] && !hasMembers {
					t.Errorf("must not appear: %v", edge)
				}
			}
		})
	}
	if t.Logf("%d diagrams, %d drawn edges", diagrams, drawn); diagrams < 55 {
		t.Errorf("only %d diagrams were used", diagrams)
	}
}

// These diagrams draw no step, but their facts decide one. The expectations are ours, from the documented rules.
func TestHarnessesWithoutAnswers(t *testing.T) {
	agents := func(names ...string) (script string) {
		for _, name := range names {
			script += fmt.Sprintf(`CertTemplate %s effectiveekus=["%s"];`, name, usageAgent)
		}
		return script
	}
	takesAgent := `CertTemplate CertTemplate2 authorizedsignatures=1 applicationpolicies=["` + usageAgent + `"];`
	cases := map[string]struct{ omitted, claims string }{
		"esc6a-eca": {"", `Group0 ADCSESC6a Domain0; no Group1 reaches Domain1; no Group3 reaches Domain3
			no Group4 reaches Domain4; no Group5 reaches Domain5`},
		"esc3harness1": {agents("CertTemplate0", "CertTemplate1", "CertTemplate3") + takesAgent,
			"Computer1 ADCSESC3 Domain; Group2 ADCSESC3 Domain; no User1 reaches Domain; no User2 reaches Domain; no User3 reaches Domain"},
		"esc3harness2": {agents("CertTemplate1", "CertTemplate3") + takesAgent,
			"User1 ADCSESC3 Domain; no User2 reaches Domain; no User3 reaches Domain"},
		"esc3harness3": {agents("CertTemplate1") + takesAgent, "Group1 ADCSESC3 Domain; User2 reaches Domain"},
		"gpoenforcementharness": {"", `GPOA reaches UserA; GPOA reaches UserB; GPOA reaches UserC; GPOA reaches UserD
			no GPOB reaches UserA; GPOB reaches UserB; no GPOB reaches UserC; no GPOB reaches UserD`},
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			l := readDiagram(t, testkit.Data(t, "ad/bhce-harnesses/"+name+".json")).collect()
			l.run(cases[name].omitted)
			l.derive(t).check(t, cases[name].claims)
		})
	}
}

// Glacis has no edge from template to template, so each pair is tested as ESC3 by an account that may enrol in both.
func TestHarnessesOfAgentTemplates(t *testing.T) {
	for i := 1; i <= 3; i++ {
		g := readDiagram(t, testkit.Data(t, fmt.Sprintf("ad/bhce-harnesses/enrollonbehalfof-%d.json", i)))
		l := g.collect()
		l.run("User ann")
		var want, got []string
		for _, name := range g.names {
			if kind := kindOf(name); kind == twin.CertTemplate || kind == twin.EnterpriseCA {
				l.run("ann Enroll " + name)
			}
			for _, other := range g.next(name, "EnrollOnBehalfOf") {
				want = append(want, strings.ToUpper(name+" "+other))
			}
		}
		if i == 2 { // the diagram leaves it out, yet a certificate with the agent's usage among others is an agent's
			want = append(want, "CERTTEMPLATE2-2 CERTTEMPLATE2-3")
		}
		for _, h := range l.derive(t).hops() {
			if h.kind == "ADCSESC3" {
				got = append(got, strings.Join(regexp.MustCompile(`CERTTEMPLATE\S+`).FindAllString(h.note, -1), " "))
			}
		}
		slices.Sort(want)
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("diagram %d: got %q, want %q", i, got, want)
		}
	}
}
