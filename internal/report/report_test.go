package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"glacis/internal/workspace"
)

// parse writes the report and reads it back as a browser would.
func parse(t *testing.T, a *workspace.Analysis) *html.Node {
	t.Helper()
	var out bytes.Buffer
	if err := HTML(&out, a); err != nil {
		t.Fatal(err)
	}
	doc, err := html.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// find returns the elements under a node that match a tag, a ".class" or an "#id".
func find(root *html.Node, selector string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && (n.Data == selector || "#"+attribute(n, "id") == selector ||
			selector[0] == '.' && slices.Contains(strings.Fields(attribute(n, "class")), selector[1:])) {
			found = append(found, n)
		}
	}
	return found
}

// text is the words under the nodes, with single spaces between them.
func text(nodes ...*html.Node) string {
	var all strings.Builder
	for _, root := range nodes {
		for n := range root.Descendants() {
			if n.Type == html.TextNode {
				all.WriteString(n.Data)
			}
		}
		all.WriteString(" ")
	}
	return strings.Join(strings.Fields(all.String()), " ")
}

func TestReportTellsEveryPart(t *testing.T) {
	doc := parse(t, company(asIs))
	for part, wants := range map[string][]string{
		"h1":        {"2 fixes lower the risk from 41.2 to 12.5"},
		"header":    {"1 target is still within reach", "worst path left is 73%", "1 target could not be assessed"},
		".figures":  {"2 of 4", "1 target not assessed", "314 of 1,201", "73% likely"},
		"#gaps":     {"14 of 600 computers"},
		"#plan":     {"joined by a line", "Inferred", "12.5", "−28.7"},
		"#targets":  {"1 exposed, 1 not assessed, 1 with no known path", "66%", "26%", "312 entries", "It was not scanned."},
		"#paths":    {"and 311 more like it", "Fix 2 · AdminTo", "T1098"},
		"#fixes":    {"With fix 2", "Remove the member.", "no longer lists it", "The help desk.", "Add it again.", "The place was not collected.", "313 entries lose", "ANN, BOB"},
		"#entries":  {"Internet → PLC1", "Side step", "It also needs OPERATOR", "40 days old", "Also possible by CanRDP", "Stale"},
		"#findings": {"first 2 of 7", "<0.1%", "Direct right", "Accepted until 2027-03-31", "and 2 more in Tier Zero"},
		"#accepted": {"Operations", "Due for replacement."},
		"#trend":    {"52.0", "5 Aug 2026: not assessed"},
		"#sources":  {"corp.zip", "Not stated", "Site north", "User 1,200", "describe no real company"},
	} {
		got := text(find(doc, part)...)
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q: %s", part, want, got)
			}
		}
	}
}

func TestReportStandsAlone(t *testing.T) {
	for name, a := range map[string]*workspace.Analysis{"empty": {}, "company": company(asIs), "conglomerate": conglomerate()} {
		doc := parse(t, a)
		ids := map[string]int{}
		var links []string
		for n := range doc.Descendants() {
			if n.Type == html.ElementNode && slices.Contains([]string{"script", "img", "iframe", "object", "form"}, n.Data) {
				t.Errorf("%s: has a %s", name, n.Data)
			}
			for _, a := range n.Attr {
				switch {
				case a.Key == "id":
					ids["#"+a.Val]++
				case a.Key == "href" && !strings.HasPrefix(a.Val, "data:image/"):
					links = append(links, a.Val)
				case a.Key == "style", a.Key == "src", strings.HasPrefix(a.Key, "on"), strings.Contains(a.Val, "NaN"):
					t.Errorf("%s: %s has %s=%q", name, n.Data, a.Key, a.Val)
				}
			}
		}
		for _, link := range links {
			if ids[link] != 1 {
				t.Errorf("%s: the link %s leads to %d places", name, link, ids[link])
			}
		}
		digest := sha256.Sum256([]byte(find(doc, "style")[0].FirstChild.Data))
		want := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
		if policy := attribute(find(doc, "meta")[1], "content"); !strings.HasPrefix(policy, want) {
			t.Errorf("%s: the policy is %s, want %s", name, policy, want)
		}
		if name == "conglomerate" {
			if rows := len(find(find(doc, "#targets")[0], ".node")); rows != len(a.Targets) {
				t.Errorf("%d of %d targets are listed", rows, len(a.Targets))
			}
		}
	}
}

func TestNotAssessedIsNeverZeroOrGreen(t *testing.T) {
	unknown := workspace.Target{Node: node("Controller", "PLC"), Status: workspace.NotAssessed, Missing: "It was not scanned."}
	a := &workspace.Analysis{}
	a.Targets, a.TargetsAfter = []workspace.Target{unknown}, []workspace.Target{unknown}
	a.Classes = []workspace.EntryClass{{Name: "accounts", Entries: 12, Weight: 1}}
	doc := parse(t, a)
	if green := find(doc, ".good"); len(green) > 0 {
		t.Errorf("green: %s", text(green...))
	}
	for _, part := range []string{"h1", ".figure", "td", "b"} {
		for _, word := range strings.Fields(text(find(doc, part)...)) {
			if strings.HasPrefix(word, "0") {
				t.Errorf("a %s shows %s", part, word)
			}
		}
	}

	// One closed target must not speak for the one beside it.
	a.Risk = new(0.0)
	a.Targets = append(a.Targets, workspace.Target{Node: node("Domain", "CORP"), Status: workspace.NoKnownPath, Worst: new(0.0)})
	doc = parse(t, a)
	if got, want := text(find(doc, "h1")...), "No path was found, but 1 target could not be assessed"; got != want {
		t.Errorf("the headline is %q, want %q", got, want)
	}
}

func TestNarrowedReportSaysSo(t *testing.T) {
	a := company(asIs)
	a.From, a.To = &a.Paths[0].From, &a.Paths[0].To
	if got, want := text(find(parse(t, a), ".scope")...), "Only paths from ANN@CORP.EXAMPLE to CORP, not the whole estate"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSameAnalysisGivesSameBytes(t *testing.T) {
	var first, second bytes.Buffer
	for _, out := range []*bytes.Buffer{&first, &second} {
		if err := HTML(out, company(asIs)); err != nil {
			t.Fatal(err)
		}
	}
	if first.String() != second.String() {
		t.Error("two reports of one analysis differ")
	}
}
