package opengraph_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"glacis/internal/format"
	"glacis/internal/format/opengraph"
	"glacis/internal/format/sharphound"
	"glacis/internal/generate/estate"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

var options = format.Options{Readers: []format.Reader{opengraph.Reader{}, sharphound.Reader{}}}

// merged imports each path in turn.
func merged(t *testing.T, paths ...string) *twin.Twin {
	t.Helper()
	var all []twin.Source
	for i, path := range paths {
		sources, _, err := format.Read(t.Context(), []string{path}, options)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range sources {
			s.Import = i
			all = append(all, s)
		}
	}
	tw, err := twin.Merge(all)
	if err != nil {
		t.Fatal(err)
	}
	return tw
}

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "graph.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// graph writes a payload. A node is "id:Kind:name" and an edge is "from kind to", unless either is JSON already.
func graph(t *testing.T, nodes []string, edges ...string) string {
	t.Helper()
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		if f := strings.Split(n, ":"); n[0] != '{' {
			nodes[i] = fmt.Sprintf(`{"id":%q,"kinds":[%q],"properties":{"name":%q}}`, f[0], f[1], f[2])
		}
	}
	for i, e := range edges {
		if f := strings.Fields(e); e[0] != '{' {
			edges[i] = fmt.Sprintf(`{"start":{"value":%q},"kind":%q,"end":{"value":%q}}`, f[0], f[1], f[2])
		}
	}
	return file(t, `{"graph":{"edges":[`+strings.Join(edges, ",")+`],"nodes":[`+strings.Join(nodes, ",")+`]}}`)
}

func wantEdges(t *testing.T, tw *twin.Twin, want ...string) {
	t.Helper()
	var got []string
	for _, e := range tw.Edges {
		text := tw.Nodes[e.From].ID + " " + tw.Words[e.Kind] + " " + tw.Nodes[e.To].ID
		for flag, word := range map[twin.EdgeFlag]string{twin.Traversable: " yes", twin.NotTraversable: " no", twin.StaleEdge: " stale"} {
			if e.Is(flag) {
				text += word
			}
		}
		got = append(got, text)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got edges %q, want %q", got, want)
	}
}

const directory = `{"data":[{"ObjectIdentifier":"S-1-5-21-1-2-3-1104","Properties":{"name":"CLERK@CORP.TEST","domain":"CORP.TEST"}},
	{"ObjectIdentifier":"S-1-5-21-1-2-3-1105","Properties":{"name":"OTHER@CORP.TEST","domain":"CORP.TEST"}}],
	"meta":{"type":"users","version":6}}`

func TestEndsAreFoundInThisFileAndInOthers(t *testing.T) {
	to := func(kind, start string) string {
		return `{"kind":"` + kind + `","end":{"value":"vault"},"start":` + start + `}`
	}
	by := func(key, value string) string {
		return `{"match_by":"property","property_matchers":[{"key":"` + key + `","operator":"equals","value":` + value + `}]}`
	}
	payload := graph(t, []string{"vault:Vault:Vault", "a:Robot:twin", "b:Printer:twin", `{"id":"c","kinds":["Robot"],"properties":{"Serial":7}}`},
		to("LowerSID", `{"value":"s-1-5-21-1-2-3-1104"}`),
		to("OtherCase", `{"value":"A"}`),
		to("Name", `{"match_by":"name","value":"clerk@corp.test","kind":"User"}`),
		to("NameAndKind", `{"match_by":"name","value":"TWIN","kind":"Printer"}`),
		to("Number", by("serial", "7")),
		to("Account", by("samAccountName", `"other"`)))
	for _, order := range [][]string{{payload, file(t, directory)}, {file(t, directory), payload}} {
		tw := merged(t, order...)
		wantEdges(t, tw, "S-1-5-21-1-2-3-1104 LowerSID vault", "a OtherCase vault", "S-1-5-21-1-2-3-1104 Name vault",
			"b NameAndKind vault", "c Number vault", "S-1-5-21-1-2-3-1105 Account vault")
		if len(tw.Nodes) != 6 || len(tw.Warnings) != 0 {
			t.Errorf("%d nodes, warnings %q", len(tw.Nodes), tw.Warnings)
		}
	}
	tw := merged(t, graph(t, []string{"vault:Vault:Vault", "a:Robot:twin", "b:Printer:twin"},
		to("Ambiguous", `{"match_by":"name","value":"twin"}`), to("Lost", by("badge", `"x"`))))
	for _, e := range tw.Edges {
		if tw.Nodes[e.From].Is(twin.Described) {
			t.Errorf("%s was joined to %s by a guess", tw.Words[e.Kind], tw.Nodes[e.From].ID)
		}
	}
	if len(tw.Warnings) != 1 || len(tw.Sources[0].Warnings) != 1 {
		t.Errorf("warnings are %q and %q", tw.Warnings, tw.Sources[0].Warnings)
	}
}

func TestAnEdgeSpeaksBeforeItsSchema(t *testing.T) {
	schema := file(t, `{"schema":{"name":"x"},"relationship_kinds":[{"name":"Opens","is_traversable":true},{"name":"Sees"}]}`)
	payload := graph(t, []string{"a:X:a", "b:X:b"}, "a Opens b", "a Sees b", "a Knows b", "a gplink b", "a AddMembers b",
		`{"start":{"value":"b"},"end":{"value":"a"},"kind":"Opens","properties":{"traversable":false}}`,
		`{"start":{"value":"b"},"end":{"value":"a"},"kind":"Knows","properties":{"Traversable":"True"}}`)
	want := []string{"a Opens b yes", "a Sees b no", "a Knows b", "a GPLink b", "a AddMember b", "b Opens a no", "b Knows a yes"}
	wantEdges(t, merged(t, schema, payload), want...)
	wantEdges(t, merged(t, payload, schema), want...)
}

func TestASketchDoesNotOverruleTheDirectory(t *testing.T) {
	tw := merged(t, file(t, directory),
		graph(t, []string{`{"id":"S-1-5-21-1-2-3-1104","kinds":["User"],"properties":{"name":"clerk","domain":"corp.test"}}`}))
	if tw.Nodes[0].Name != "CLERK@CORP.TEST" || tw.Nodes[1].Is(twin.Stale) {
		t.Errorf("nodes are %+v", tw.Nodes)
	}
}

func TestOnlyARecollectionRemovesEdges(t *testing.T) {
	nodes := []string{"db:Server:db", "far:Server:far", "login:Login:login", "role:Role:role", "old:Login:old"}
	first := graph(t, nodes, "db Links far", "login Controls db", "login In role", "old In role")
	neighbour := graph(t, []string{"db:Server:db", "far:Server:far", "x:Login:x"}, "x Controls far")
	wantEdges(t, merged(t, first, neighbour), "db Links far", "login Controls db", "login In role", "old In role", "x Controls far")
	again := graph(t, nodes[:4], "login In role")
	wantEdges(t, merged(t, first, again), "login In role", "old In role stale")
}

func TestMSSQLHound(t *testing.T) {
	tw := merged(t, testkit.Data(t, "ad/opengraph-mssql"))
	kinds, traversable := map[twin.Word]bool{}, 0
	for _, e := range tw.Edges {
		if kinds[e.Kind] = true; e.Is(twin.Traversable) {
			traversable++
		}
	}
	// Of the file's 572 edges, two have no such property and the rest of the difference are repeats.
	if len(tw.Nodes) != 203 || len(kinds) != 28 || traversable != len(tw.Edges)-2 || len(tw.Edges) < 560 {
		t.Errorf("%d nodes, %d edges of %d kinds, %d traversable", len(tw.Nodes), len(tw.Edges), len(kinds), traversable)
	}
	if kept := fmt.Sprint(tw.Nodes, tw.Words); strings.Contains(kept, "sqlcmd") || strings.Contains(kept, "https:") {
		t.Error("a help text was kept")
	}
}

func TestSecretsAreDropped(t *testing.T) {
	const secret = `"properties":{"description":"password: Hunter2!x","userpassword":"Hunter2!x","token":"Hunter2!x"}`
	sources, _, err := format.Read(t.Context(), []string{graph(t,
		[]string{`{"id":"a","kinds":["User"],` + secret + `}`, `{"id":"b","kinds":["Safe"],` + secret + `}`},
		`{"kind":"K","start":{"value":"a"},`+secret+
			`,"end":{"match_by":"property","property_matchers":[{"key":"pin","operator":"equals","value":"Hunter2!x"}]}}`)}, options)
	if err != nil {
		t.Fatal(err)
	}
	if kept := fmt.Sprint(*sources[0].Facts[0]); strings.Contains(strings.ToLower(kept), "hunter") || !strings.Contains(kept, "exposedpassword") {
		t.Errorf("kept %s", kept)
	}
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		`{"graph":{"nodes":[{"id":"a"},{"id":"b`:                   "truncated",
		`{"graph":{"nodes":[{"id":"a"}`:                            "truncated",
		`{"graph":{"nodes":[{"id":"a"},{"kinds":[]}]}}`:            `node 2: it has no "id"`,
		`{"graph":{"nodes":[7]}}`:                                  "node 1: it is not an object",
		`{"graph":{"nodes":{}}}`:                                   "nodes must be a list",
		`{"graph":{"nodes":[{"id":"a","properties":3}]}}`:          `"properties" must be an object`,
		`{"graph":{"edges":[{"kind":"K","start":{"value":"a"}}]}}`: `edge 1: it needs "kind", "start" and "end"`,
		`{"graph":{"edges":[{"start":"a"}]}}`:                      "must be objects",
		`{"graph":{"edges":[{"start":{"match_by":"guess"}}]}}`:     "must be id, name or property",
		`{"graph":{"edges":[{"start":{"match_by":"property"}}]}}`:  "property_matchers",
		`{"graph":{"nodes":[]}}{"graph":{}}`:                       "two files joined",
		`{"relationship_kinds":[{"is_traversable":true}]}`:         `it has no "name"`,
	} {
		if _, _, err := format.Read(t.Context(), []string{file(t, text)}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func roundTrip(t *testing.T, before *twin.Twin) {
	t.Helper()
	var text strings.Builder
	if err := opengraph.Write(&text, before, func(twin.NodeID) bool { return true }); err != nil {
		t.Fatal(err)
	}
	facts := func(tw *twin.Twin) (nodes []twin.Node, edges []string) {
		for _, n := range tw.Nodes {
			n.Source, n.LogonSource, n.Props = 0, 0, append([]twin.Prop{}, n.Props...)
			nodes = append(nodes, n)
		}
		for _, e := range tw.Edges {
			edges = append(edges, fmt.Sprint(e.From, e.To, tw.Words[e.Kind], tw.Words[e.Detail], e.Aspect, e.Flags))
		}
		return nodes, edges
	}
	nodes, edges := facts(before)
	if n, e := facts(merged(t, file(t, text.String()))); !reflect.DeepEqual(n, nodes) || !slices.Equal(e, edges) {
		t.Errorf("%d nodes and %d edges came back changed, as %d and %d", len(nodes), len(edges), len(n), len(e))
	}
}

func TestAnExportReadsBackTheSame(t *testing.T) {
	dir := t.TempDir()
	if _, err := estate.Write(dir, estate.Options{Users: 300, Domains: 3, OpenTemplate: true}); err != nil {
		t.Fatal(err)
	}
	roundTrip(t, merged(t, dir))
	roundTrip(t, merged(t, graph(t, nil)))
	roundTrip(t, merged(t, graph(t, []string{"a:X:a"})))
	roundTrip(t, merged(t, testkit.Data(t, "ad/phantom-v6"), testkit.Data(t, "ad/opengraph-mssql")))
}

func TestAnExportFitsThePublishedSchemas(t *testing.T) {
	var text strings.Builder
	tw := merged(t, testkit.Data(t, "ad/bhce-adcs-v6"), testkit.Data(t, "ad/opengraph-mssql"))
	if err := opengraph.Write(&text, tw, func(twin.NodeID) bool { return true }); err != nil {
		t.Fatal(err)
	}
	var payload struct{ Graph map[string][]any }
	if err := json.Unmarshal([]byte(text.String()), &payload); err != nil {
		t.Fatal(err)
	}
	for noun, count := range map[string]int{"node": len(tw.Nodes), "edge": len(tw.Edges)} {
		schema, err := jsonschema.NewCompiler().Compile(testkit.Data(t, "ad/opengraph-spec/opengraph-"+noun+".json"))
		if err != nil {
			t.Fatal(err)
		}
		if got := len(payload.Graph[noun+"s"]); got != count {
			t.Errorf("%d %ss, want %d", got, noun, count)
		}
		for _, record := range payload.Graph[noun+"s"] {
			if err := schema.Validate(record); err != nil {
				t.Fatal(err)
			}
		}
	}
}
