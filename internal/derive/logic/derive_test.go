package logic_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/derive/logic"
	"glacis/internal/format"
	"glacis/internal/format/mulval"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var shop = string(must(os.ReadFile("testdata/shop.P")))

type estate struct {
	*twin.Twin
	*attack.Scenario
	gaps string
}

func read(paths ...string) []twin.Source {
	readers := []format.Reader{mulval.GraphReader{}, mulval.InputReader{}}
	sources, _, err := format.Read(context.Background(), paths, format.Options{Readers: readers})
	return must(sources, err)
}

func source(t *testing.T, text string) twin.Source {
	path := filepath.Join(t.TempDir(), "input.P")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return read(path)[0]
}

func derive(sources ...twin.Source) estate {
	t := must(twin.Merge(sources))
	b := attack.NewBuilder(attack.NewTable(), len(t.Nodes))
	found := must(logic.Derive(b, t))
	return estate{t, attack.NewScenario(b.Graph(), found.Entries, found.Targets, nil), strings.Join(found.Gaps, "\n")}
}

func (e estate) between(from, to string) *attack.Scenario {
	return attack.NewScenario(e.Scenario.Graph, []attack.Entry{{Node: must(e.Find(from))}}, []attack.Target{{Node: must(e.Find(to))}}, nil)
}

// likeliest writes the likeliest path of a scenario.
func (e estate) likeliest(s *attack.Scenario) string {
	paths := s.Paths(1)
	if len(paths) == 0 {
		return "none"
	}
	text := fmt.Sprintf("%.4f", paths[0].Likelihood)
	for _, h := range paths[0].Hops {
		text += fmt.Sprintf(", %s %s %s", e.Nodes[h.From].Name, s.Table.Kinds[s.Step(h.Step).Kind].Name, e.Nodes[h.To].Name)
	}
	return text
}

func (e estate) reached(fixes ...attack.FixID) (names []string) {
	all := e.Sequence(fixes)
	for i, target := range all[len(all)-1].Targets {
		if target.Worst > 0 {
			names = append(names, e.Nodes[e.Targets[i].Node].Name)
		}
	}
	slices.Sort(names)
	return names
}

func TestPathsOfAnInputFile(t *testing.T) {
	e := derive(source(t, shop))
	for ends, want := range map[[2]string]string{
		// The web server is needed twice, as a place and for its credentials: 0.9 × (0.9 × 0.6 × 0.8) × 0.9 × 0.75.
		{"internet", "db"}: "0.2624, internet RemoteExploit web, web LocalExploit web, web TakeCredentials ops, " +
			"web LogOn jump, jump RemoteExploit db",
		{"internet", "desk"}:  "0.4800, internet HostileContent desk, desk ClientExploit desk",
		{"internet", "vault"}: "none",
		{"island", "vault"}:   "0.6000, island RemoteExploit vault",
		{"ops", "db"}:         "0.6750, ops LogOn jump, jump RemoteExploit db",
		{"desk", "db"}:        "none",
	} {
		if got := e.likeliest(e.between(ends[0], ends[1])); got != want {
			t.Errorf("%v:\n got %s\nwant %s", ends, got, want)
		}
	}
	if len(e.Entries) != 1 || len(e.Targets) != 3 || !strings.Contains(e.gaps, "without a cvss fact in the MulVAL input (3)") {
		t.Errorf("entries %v, targets %v, gaps %s", e.Entries, e.Targets, e.gaps)
	}
}

// provable lists the hosts of the goals that follow from a text.
func provable(text string) (hosts []string) {
	g := must(logic.Prove(must(logic.Load(true, twin.LogicFile{Text: text}))))
	for _, goal := range g.Goals {
		hosts = append(hosts, g.Program.Name(g.Args(goal)[0]))
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func TestAFixDoesWhatDeletingItsFactDoes(t *testing.T) {
	e := derive(source(t, shop))
	facts := map[string]string{
		"patch-program": `vulExists\(WHERE, 'WHAT'`, "remove-flow": `hacl\(WHO, WHERE,`,
		"remove-account": `hasAccount\(WHO, WHERE,`, "withdraw-share": `nfsExportInfo\(WHERE, .*WHO`,
	}
	cutting := 0
	for id, f := range e.Fixes {
		fact := strings.NewReplacer("WHO", e.Nodes[max(f.Who, 0)].Name, "WHERE", e.Nodes[f.Where].Name, "WHAT", f.What).
			Replace(facts[e.Table.Remedies[f.Remedy].Name])
		edited := regexp.MustCompile(fact+".*").ReplaceAllString(shop, "")
		got, want := e.reached(attack.FixID(id)), provable(edited)
		if edited == shop || !slices.Equal(got, want) {
			t.Errorf("without %s: reached %v, want %v", fact, got, want)
		}
		if len(want) < 2 {
			cutting++
		}
	}
	if len(e.Fixes) != 16 || cutting != 9 { // every link of the chain but web to jump, which desk can replace
		t.Errorf("%d fixes, of which %d save a target", len(e.Fixes), cutting)
	}
}

func TestAGraphGivesTheAnswersOfItsInput(t *testing.T) {
	input := regexp.MustCompile(`cvss.*`).ReplaceAllString(shop, "")
	g, dir := mulval.NewGraph(must(logic.Prove(must(logic.Load(true, twin.LogicFile{Text: input}))))), t.TempDir()
	for name, write := range map[string]func(io.Writer) error{mulval.VerticesFile: g.WriteVertices, mulval.ArcsFile: g.WriteArcs} {
		f := must(os.Create(filepath.Join(dir, name)))
		must(0, write(f))
		must(0, f.Close())
	}
	drawn, stated := derive(read(dir)...), derive(source(t, input))
	got, want := drawn.likeliest(drawn.between("internet", "nas")), stated.likeliest(stated.between("internet", "nas"))
	if got != want || !slices.Equal(drawn.reached(), []string{"db", "nas"}) {
		t.Errorf("got %s\nwant %s\nreached %v", got, want, drawn.reached())
	}
}

func TestMulVALsOwnGraphsGiveTheAnswersOfTheirInputs(t *testing.T) {
	for _, name := range []string{"3host", "office", "insider", "flat-10", "tiered-240", "wide"} {
		dir := testkit.Data(t, "network/mulval/"+name)
		drawn, stated := derive(read(filepath.Join(dir, mulval.VerticesFile))...), derive(read(filepath.Join(dir, "input.P"))...)
		for _, target := range drawn.Targets {
			from, to := drawn.Nodes[drawn.Entries[0].Node].Name, drawn.Nodes[target.Node].Name
			got, want := drawn.between(from, to).Paths(1), stated.between(from, to).Paths(1)
			if len(got) == 0 || len(want) == 0 || math.Abs(got[0].Likelihood-want[0].Likelihood) > 1e-9 {
				t.Errorf("%s, to %s: %v from the graph, %v from the input", name, to, got, want)
			}
		}
	}
}

func TestOwnRulesAndFootholds(t *testing.T) {
	for added, want := range map[string]string{
		"interaction_rule((execCode(H, root) :- execCode(web, _), backedUp(H)), rule_desc(backup, 0.5)). backedUp(island).": "0.2700, internet RemoteExploit web, web CustomRule island, island RemoteExploit vault",
		"execCode(island, guest).": "0.6000, island RemoteExploit vault",
		"interaction_rule((execCode(H, guest) :- kiosk(H)), rule_desc(walk_in, 0.1)). kiosk(island).": "0.0600, island CustomRule island, island RemoteExploit vault",
	} {
		e := derive(source(t, shop+added))
		if got := e.likeliest(attack.NewScenario(e.Scenario.Graph, e.Entries, []attack.Target{{Node: must(e.Find("vault"))}}, nil)); got != want {
			t.Errorf("%s\n got %s\nwant %s", added, got, want)
		}
	}
}

func TestANewerFileReplacesItsNamesake(t *testing.T) {
	patched := source(t, strings.Replace(shop, "vulExists(db,", "%", 1))
	patched.Import = 1
	if got := derive(source(t, shop), patched).reached(); got != nil {
		t.Errorf("still reached: %v", got)
	}
}

func TestHostsThatAScanKnowsAreOneNode(t *testing.T) {
	inventory := twin.Source{Name: "assets", Facts: []*twin.Facts{{Extras: twin.Extras{Network: twin.Network{
		Hosts: []twin.Host{{Names: []string{"DB"}, Role: twin.RoleController}},
	}}}}}
	e := derive(inventory, source(t, shop+"hacl(web, nas, tcp, 502). networkServiceInfo(nas, sshd, tcp, 502, root). hasAccount(ops, nas, ops)."))
	db := must(e.Find("db"))
	for _, f := range e.Fixes {
		remedy := e.Table.Remedies[f.Remedy].Name
		if remedy == "remove-flow" && (f.Where == db || f.What == "tcp/502") || f.What == "DB-1" && f.Flags&attack.Outage == 0 {
			t.Errorf("%s %+v would stop the plant", remedy, f)
		}
	}
	if !slices.Contains(e.reached(), "DB") {
		t.Errorf("reached %v", e.reached())
	}
}

func TestAFlatNetworkIsNotSpelledOutInPairs(t *testing.T) {
	const hosts = 2000
	text := "attackerLocated(internet). attackGoal(execCode(h7, _)). hacl(internet, h0, tcp, 80). bugHyp(_, web, remoteExploit, privEscalation).\n"
	for i := range hosts {
		text += fmt.Sprintf("hacl(h%d, _, _, _). networkServiceInfo(h%[1]d, web, tcp, 80, www).\n", i)
	}
	e := derive(source(t, text))
	if got := e.likeliest(e.Scenario); e.Steps() > 20*hosts || got != "0.3600, internet RemoteExploit h0, h0 RemoteExploit h7" {
		t.Errorf("%d steps, path %s", e.Steps(), got)
	}

	confines := func(e estate) bool {
		return slices.ContainsFunc(e.Fixes, func(f attack.Fix) bool { return f.Remedy == e.Table.Remedy("confine-host") })
	}
	if !confines(e) || confines(derive(source(t, text+"networkServiceInfo(plc, firmware, tcp, 502, root)."))) {
		t.Error("closing all of a host's flows must be offered, unless one of them may control a plant")
	}
}
