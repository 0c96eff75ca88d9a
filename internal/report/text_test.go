package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"glacis/internal/testkit"
	"glacis/internal/workspace"
)

// awkward maps names to how they must read.
var awkward = map[string]string{
	`<script>x</script>`: "", `"><b id=x>`: "", `]]></svg><!--`: "", `a'b"c`: "", `&lt; &#65;`: "", `{{.}} %s %d`: "",
	`\N\G\l\n`: "", `end\`: "", `"]; x -> y //`: "", `=1+1`: "", "東京本社": "", "مدير": "", "Ünïcødé 👩‍💻": "",
	"a\x1b[2Jb\x00": "a�[2Jb�", "a\u202Eb": "a�b", "a\xffb\uFFFF": "a�b�",
}

func eachAwkward(t *testing.T, test func(t *testing.T, name, want string)) {
	for name, want := range awkward {
		if want == "" {
			want = name
		}
		t.Run(want, func(t *testing.T) { test(t, name, want) })
	}
}

func TestNamesStayTextInHTML(t *testing.T) {
	// Drawings break long names and rows where they must, so those elements are left out of the comparison.
	elements := func(doc *html.Node) (tags []string) {
		for _, svg := range find(doc, "svg") {
			for n := range svg.Descendants() {
				if n.Type == html.ElementNode && !slices.Contains(strings.Fields("g title rect path text line circle"), n.Data) {
					tags = append(tags, n.Data)
				}
			}
			svg.Parent.RemoveChild(svg)
		}
		for n := range doc.Descendants() {
			if n.Type == html.ElementNode || n.Type == html.CommentNode {
				tags = append(tags, n.Data+"#"+attribute(n, "id"))
			}
		}
		return tags
	}
	plain := elements(parse(t, company(asIs)))
	eachAwkward(t, func(t *testing.T, name, want string) {
		doc := parse(t, company(func(s string) string { return name + s }))
		for _, part := range []string{"#gaps", "#plan", "#targets", ".graph", ".steps", "#fixes", "#findings", "#accepted", "#sources"} {
			if got := text(find(doc, part)...); !strings.Contains(got, want) {
				t.Errorf("%s lacks the name: %s", part, got)
			}
		}
		if !slices.Equal(elements(doc), plain) {
			t.Error("the name changed the elements of the page")
		}
	})
}

// svgTexts reads an SVG file strictly and returns what its text elements show.
func svgTexts(t *testing.T, svg []byte) (texts []string) {
	t.Helper()
	for in := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		if err != nil {
			t.Fatal(err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "text" {
			var s string
			if err := in.DecodeElement(&s, &start); err != nil {
				t.Fatal(err)
			}
			texts = append(texts, s)
		}
	}
}

// render writes one step, whose start and kind both have the name.
func render(t *testing.T, write func(io.Writer, []workspace.Path) error, name string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, []workspace.Path{path(name, node("User", name), node("Domain", "CORP"))}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestNamesStayTextInSVG(t *testing.T) {
	eachAwkward(t, func(t *testing.T, name, want string) {
		got := svgTexts(t, render(t, PathsSVG, name))
		if want := []string{want, want, "corp.example", "CORP", "Domain"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestNamesStayTextInGraphviz(t *testing.T) {
	dot := testkit.Peer(t, "dot")
	draw := func(t *testing.T, name string) []string {
		command := exec.Command(dot, "-Tsvg")
		command.Stdin = bytes.NewReader(render(t, PathsDOT, name))
		svg, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return svgTexts(t, svg)
	}
	eachAwkward(t, func(t *testing.T, name, want string) {
		if got, want := draw(t, name), []string{want, "corp.example", "CORP", "Domain", " " + want}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
	if got := draw(t, strings.Repeat("&東", 20_000)); !strings.HasSuffix(got[0], "…") {
		t.Errorf("a huge name is drawn as %q", got[0])
	}
}

func TestNoPathsStillMakeFiles(t *testing.T) {
	var svg, dot bytes.Buffer
	if err := errors.Join(PathsSVG(&svg, nil), PathsDOT(&dot, nil)); err != nil {
		t.Fatal(err)
	}
	if got := svgTexts(t, svg.Bytes()); !slices.Equal(got, []string{"No path to draw"}) || !strings.HasSuffix(dot.String(), "}\n") {
		t.Errorf("got %q and %q", got, &dot)
	}
}

func fixRows(t *testing.T, separator rune, fixes ...workspace.Fix) [][]string {
	t.Helper()
	var out bytes.Buffer
	if err := FixesCSV(&out, fixes); err != nil {
		t.Fatal(err)
	}
	file := strings.TrimPrefix(out.String(), "\uFEFF")
	if separator != ',' {
		file = strings.ReplaceAll(file, `"`, "") // the quotes then stand in mid-cell, and protect nothing
	}
	in := csv.NewReader(strings.NewReader(file))
	in.Comma, in.FieldsPerRecord = separator, -1
	rows, err := in.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestFixesCSV(t *testing.T) {
	rows := fixRows(t, ',', company(asIs).Fixes...)
	want := []string{
		"2", "Group:HELPDESK", "Remove the right of HELPDESK@CORP.EXAMPLE", "1", "12.5", "313", "ANN@CORP.EXAMPLE | BOB@CORP.EXAMPLE",
		"HELPDESK@CORP.EXAMPLE", "CORP", "Remove the member.", "The group no longer lists it.", "The help desk.", "Add it again.", "", "false",
	}
	if len(rows) != 3 || !slices.Equal(rows[2], want) {
		t.Errorf("got %q, want a last row of %q", rows, want)
	}
	eachAwkward(t, func(t *testing.T, name, want string) {
		if got := fixRows(t, ',', workspace.Fix{How: "x" + name})[1][9]; got != "x"+want {
			t.Errorf("got %q", got)
		}
	})
}

func TestNoCellIsAFormula(t *testing.T) {
	for _, name := range []string{"=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1", "\r=1", " =1", "x\n=1", "x;=1", `x;"=1`, "x; +1", `x",=1`, "x\t=1"} {
		for _, separator := range ",;\t" {
			for _, row := range fixRows(t, separator, company(func(s string) string { return name + s }).Fixes...) {
				for _, cell := range row {
					if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
						t.Errorf("%q, split at %q, gives the cell %q", name, separator, cell)
					}
				}
			}
		}
	}
}
