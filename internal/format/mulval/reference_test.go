package mulval_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"glacis/internal/derive/logic"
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

// content reads a file that may be stored with .gz added, and returns "" if there is none.
func content(dir, name string) string {
	if packed, err := os.ReadFile(filepath.Join(dir, name+".gz")); err == nil {
		return string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed))))))
	}
	plain, _ := os.ReadFile(filepath.Join(dir, name))
	return string(plain)
}

func graphOf(input string) *mulval.Graph {
	return mulval.NewGraph(must(logic.Prove(must(logic.Load(true, twin.LogicFile{Name: "input.P", Text: input})))))
}

func written(write func(io.Writer) error) string {
	var b strings.Builder
	must(0, write(&b))
	return b.String()
}

func rows(text string) [][]string { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

// canonical lists a graph's facts and steps without ids or descriptions.
func canonical(vertices, arcs string) (lines []string) {
	label, needs, gives := map[string]string{}, map[string][]string{}, map[string]string{}
	for _, v := range rows(vertices) {
		label[v[0]] = v[1]
	}
	for _, a := range rows(arcs) {
		needs[a[0]], gives[a[1]] = append(needs[a[0]], label[a[1]]), label[a[0]]
	}
	for _, v := range rows(vertices) {
		if v[2] == "AND" {
			slices.Sort(needs[v[0]])
			v[1] = fmt.Sprint(strings.Fields(v[1])[1], " ", gives[v[0]], needs[v[0]])
		}
		lines = append(lines, strings.Join(v[1:], " "))
	}
	slices.Sort(lines)
	return lines
}

func canonicalOf(input string) []string {
	g := graphOf(input)
	return canonical(written(g.WriteVertices), written(g.WriteArcs))
}

func canonicalIn(dir string) []string {
	return canonical(content(dir, mulval.VerticesFile), content(dir, mulval.ArcsFile))
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}

func wantSame(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%d lines, want %d\nextra: %.900v\nmissing: %.900v", len(got), len(want),
			strings.Join(without(got, want), "\n"), strings.Join(without(want, got), "\n"))
	}
}

func TestSameGraphsAsMulVAL(t *testing.T) {
	for _, name := range []string{"3host", "autopentest-logical_topology_1", "h2v1s5", "office", "insider", "no-path",
		"flat-10", "flat-100", "tiered-1000", "wide"} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Data(t, "network/mulval/"+name)
			wantSame(t, canonicalOf(content(dir, "input.P")), canonicalIn(dir))
		})
	}
}

// The input of tiered-240 names 60 goals, but its reference graph has one root and lacks goals that follow from its
// own facts. It is the graph of that one goal, and so a part of the whole.
func TestReferenceWithOneRoot(t *testing.T) {
	dir := testkit.Data(t, "network/mulval/tiered-240")
	input, reference := content(dir, "input.P"), canonicalIn(dir)
	root := rows(content(dir, mulval.VerticesFile))[0][1]
	wantSame(t, canonicalOf(regexp.MustCompile(`attackGoal.*`).ReplaceAllString(input, "attackGoal("+root+").")), reference)
	wantSame(t, without(reference, canonicalOf(input)), nil)
	wantSame(t, canonicalOf(input), byProlog(t, input))
}

func byProlog(t *testing.T, input string) []string {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "rules.P"), []byte(logic.BaseRules), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "input.P"), []byte(input), 0o600))
	peer := exec.Command(testkit.Peer(t, "swipl"), must(filepath.Abs("../../../bench/mulval/peer.pl")), "--", "rules.P", "input.P")
	peer.Dir, peer.Env = dir, append(os.Environ(), "SECOND_PASS=1")
	if out, err := peer.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return canonicalIn(dir)
}

// randomInput fills templates, putting a variable in some of the places that are marked with "?".
func randomInput(random *rand.Rand) string {
	values := map[byte][]string{
		'H': {"a", "b", "c", "d"}, 'P': {"tcp,22", "tcp,80", "httpProtocol,httpPort", "nfsProtocol,nfsPort", "_,_"},
		'S': {"sshd", "httpd", "lib"}, 'A': {"root", "user"}, 'U': {"ann", "bob"}, 'M': {"read", "write"},
		'F': {"'/x'", "'/y'"}, 'R': {"remoteExploit", "remoteExploit", "localExploit", "remoteClient"}, 'V': {"v", "w"},
	}
	input := "attackerLocated(a). attackGoal(execCode(?H,_)). attackGoal(accessFile($H,$M,?F)).\n" +
		strings.Repeat("hacl($H,?H,$P). networkServiceInfo($H,$S,$P,?A). vulExists($H,$V,$S).\n", 6) +
		strings.Repeat("vulProperty($V,$R,privEscalation). hasAccount($U,$H,$A). nfsExportInfo($H,$F,?M,$H).\n", 3) +
		"nfsMounted($H,$F,$H,$F,$M). localFileProtection($H,$A,?M,?F). localFileProtection($H,$A,_,_).\n" +
		"inCompetent($U). competent($U). isWebServer($H). dependsOn($H,$S,lib). bugHyp($H,$S,$R,privEscalation).\n"
	return regexp.MustCompile(`[$?].`).ReplaceAllStringFunc(input, func(hole string) string {
		if hole[0] == '?' && random.IntN(4) == 0 {
			return "_"
		}
		return values[hole[1]][random.IntN(len(values[hole[1]]))]
	})
}

func TestSameGraphsAsTabledProlog(t *testing.T) {
	derivedLeaf := regexp.MustCompile(`^(execCode|netAccess|accessFile|logInService|canAccessHost)\(.* LEAF`)
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	const inputs = 24
	for range inputs {
		input := randomInput(random)
		for len(canonicalOf(input)) < 30 {
			input = randomInput(random)
		}
		want := byProlog(t, input)
		// Where a later condition fills in a variable of a premise, Prolog records no step for the result.
		if slices.ContainsFunc(want, derivedLeaf.MatchString) {
			continue
		}
		compared++
		if wantSame(t, canonicalOf(input), want); t.Failed() {
			t.Fatal(input)
		}
	}
	if compared < inputs/3 {
		t.Errorf("only %d inputs gave a graph to compare", compared)
	}
}

const awkward = `attackerLocated(net). attackGoal(execCode(_,_)). hacl(net,_,_,_).
	networkServiceInfo('<a & "b">\', web, tcp, 80, root). bugHyp(_, web, remoteExploit, privEscalation).`

func TestXMLSaysWhatTheCSVFilesSay(t *testing.T) {
	g := graphOf(strings.ReplaceAll(awkward, `\`, `\\`))
	var doc struct {
		Arcs []struct {
			Src string `xml:"src"`
			Dst string `xml:"dst"`
		} `xml:"arcs>arc"`
		Vertices []struct {
			ID     string `xml:"id"`
			Fact   string `xml:"fact"`
			Type   string `xml:"type"`
			Metric string `xml:"metric"`
		} `xml:"vertices>vertex"`
	}
	must(0, xml.Unmarshal([]byte(written(g.WriteXML)), &doc))
	var got [][]string
	for _, v := range doc.Vertices {
		got = append(got, []string{v.ID, v.Fact, v.Type, v.Metric})
	}
	for _, a := range doc.Arcs {
		got = append(got, []string{a.Src, a.Dst, "-1"})
	}
	want := slices.Concat(rows(written(g.WriteVertices)), rows(written(g.WriteArcs)))
	if !slices.EqualFunc(got, want, slices.Equal) || want[0][1] != `execCode('<a & "b">\\',root)` {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestGraphvizShowsLabelsAsText(t *testing.T) {
	dot := exec.Command(testkit.Peer(t, "dot"), "-Tsvg")
	dot.Stdin = strings.NewReader(written(graphOf(strings.ReplaceAll(awkward, `\`, `\\`)).WriteDOT))
	svg := string(must(dot.Output()))
	if want := `1:execCode(&#39;&lt;a &amp; &quot;b&quot;&gt;\\&#39;,root):0`; !strings.Contains(svg, want) {
		t.Errorf("no %s in %s", want, svg)
	}
}
