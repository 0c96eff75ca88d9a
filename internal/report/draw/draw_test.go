package draw

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"glacis/internal/workspace"
)

func through(names ...string) workspace.Path {
	node := func(name string) workspace.Node { return workspace.Node{ID: name, Name: name, Kind: "User"} }
	p := workspace.Path{From: node(names[0]), To: node(names[len(names)-1]), Entries: 1}
	for i, name := range names[1:] {
		p.Steps = append(p.Steps, workspace.Step{From: node(names[i]), To: node(name), Kind: "GenericAll", Fixes: []workspace.FixRef{{ID: names[i]}}})
	}
	return p
}

// randomPaths may cross, run against each other and step from a node to itself.
func randomPaths(seed uint64) (paths []workspace.Path) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range 1 + r.IntN(6) {
		var names []string
		for i := range 1 + r.IntN(14) {
			names = append(names, fmt.Sprint("node ", i-r.IntN(8)/7, strings.Repeat("x", r.IntN(5)/3*r.IntN(4))))
		}
		paths = append(paths, through(names...))
	}
	return paths
}

func TestLookAlikesShareABox(t *testing.T) {
	paths := []workspace.Path{through("ann", "desk", "ws1", "admin"), through("bob", "desk", "ws2", "admin"), through("eve", "admin")}
	boxes := func(chosen Chosen) (names []string) {
		for _, b := range Merge(paths, chosen).Boxes {
			names = append(names, fmt.Sprint(b.Nodes[0].ID, "×", b.Count))
		}
		return names
	}
	if got, want := boxes(nil), []string{"ann×2", "desk×1", "ws1×2", "admin×1", "eve×1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// A fix that cuts only one of two look-alikes must not seem to cut both.
	if got := boxes(Chosen{"ws2": 1}); !slices.Contains(got, "ws2×1") {
		t.Errorf("got %v, want ws2 apart", got)
	}
}

func TestFoldingNeitherAddsNorLosesAStep(t *testing.T) {
	for seed := range uint64(300) {
		paths := randomPaths(seed)
		var want, got []string
		for _, p := range paths {
			for _, s := range p.Steps {
				want = append(want, s.From.ID+">"+s.To.ID)
			}
		}
		g := Merge(paths, nil)
		for _, a := range g.Arrows {
			for _, from := range g.Boxes[a.From].Nodes {
				for _, to := range g.Boxes[a.To].Nodes {
					got = append(got, from.ID+">"+to.ID)
				}
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if want = slices.Compact(want); !slices.Equal(got, want) {
			t.Fatalf("seed %d: drew %v, want %v", seed, got, want)
		}
	}
}

func TestFiguresFitAndBoxesKeepApart(t *testing.T) {
	const width = 800
	for seed := range uint64(100) {
		paths := randomPaths(seed)
		figures, err := Figures(paths, Chosen{"node 2": 1}, width)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		drawn := 0
		for _, f := range figures {
			drawn += len(f.Paths)
			if f.Width > width+1 || strings.Contains(f.File(), "NaN") {
				t.Fatalf("seed %d: a figure is %v wide or has no place for something", seed, f.Width)
			}
			for i, a := range f.places.Nodes {
				if a.X < a.Width/2 || a.X+a.Width/2 > f.Width || a.Y < a.Height/2 || a.Y+a.Height/2 > f.Height {
					t.Fatalf("seed %d: box %d is outside its figure", seed, i)
				}
				for j, b := range f.places.Nodes[:i] {
					if 2*math.Abs(a.X-b.X) < a.Width+b.Width && 2*math.Abs(a.Y-b.Y) < a.Height+b.Height {
						t.Fatalf("seed %d: boxes %d and %d overlap", seed, i, j)
					}
				}
			}
		}
		if drawn != len(paths) {
			t.Fatalf("seed %d: %d of %d paths are drawn", seed, drawn, len(paths))
		}
	}
}

func TestLongPathBreaksIntoRows(t *testing.T) {
	var names []string
	for i := range 41 {
		names = append(names, fmt.Sprint("node ", i))
	}
	d, err := Fit(Merge([]workspace.Path{through(names...)}, nil), 1200)
	if err != nil {
		t.Fatal(err)
	}
	if d.Width > 1200 || d.Height > 800 {
		t.Errorf("40 steps take %.0f by %.0f pixels", d.Width, d.Height)
	}
}

func TestRunOfContainersIsOneArrow(t *testing.T) {
	p := through("domain", "sites", "north", "desks", "ws1")
	for i := range p.Steps {
		p.Steps[i].Kind, p.Steps[i].Fixes = "Contains", nil
	}
	if g := Merge([]workspace.Path{p}, nil); len(g.Boxes) != 2 || len(g.Arrows) != 1 {
		t.Errorf("got %v", g)
	}
	p.Steps[2].From.Target = true
	if g := Merge([]workspace.Path{p}, nil); len(g.Boxes) != 3 {
		t.Errorf("a target on the way must keep its box: %v", g)
	}
}

func TestStepWithinANodeIsWrittenInItsBox(t *testing.T) {
	d, err := Lay(Merge([]workspace.Path{through("web", "db", "db")}, Chosen{"db": 3}), Across)
	if err != nil {
		t.Fatal(err)
	}
	if len(d.Arrows) != 1 || !strings.Contains(d.File(), "Fix 3 · GenericAll") {
		t.Errorf("got %s", d.SVG())
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"DOMAIN ADMINS":                 {"DOMAIN ADMINS"},
		"ENTERPRISE DOMAIN CONTROLLERS": {"ENTERPRISE DOMAIN", "CONTROLLERS"},
		strings.Repeat("東", 40):         {strings.Repeat("東", 11), strings.Repeat("東", 11) + "…"},
	} {
		if got := wrap(text, nameSize, textLimit, 2); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
