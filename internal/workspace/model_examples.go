package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glacis/internal/attack"
	"glacis/internal/generate/intrusion"
	"glacis/internal/model/path"
	"glacis/internal/nn"
	"glacis/internal/twin"
)

const (
	mostExampleBytes = 64 << 20
	mostPathNodes    = 1000
	failuresShown    = 10
	recordForm       = `{"estate": "file or folder", "path": ["node", "node", ...]}`
)

// record is one line of a file of examples.
type record struct {
	Estate    string   `json:"estate"`
	Path      []string `json:"path"`
	Simulated bool     `json:"simulated"`
	Intruder  string   `json:"intruder"`

	line int
}

func readRecords(file string) ([]record, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), mostExampleBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > mostExampleBytes {
		return nil, fmt.Errorf("%s is larger than %d MB, the most for a file of examples", file, mostExampleBytes>>20)
	}
	var records []record
	for line := 1; ; {
		rest := bytes.TrimLeft(text, " \t\r\n[,]") // so one JSON list reads as its items on lines do
		line += bytes.Count(text[:len(text)-len(rest)], []byte("\n"))
		r, d := record{line: line}, json.NewDecoder(bytes.NewReader(rest))
		switch err := d.Decode(&r); {
		case len(rest) == 0 && len(records) == 0:
			return nil, fmt.Errorf("%s has no examples; write one a line, as %s", file, recordForm)
		case len(rest) == 0:
			return records, nil
		case err != nil || strings.TrimSpace(r.Estate) == "" || r.Path == nil:
			return nil, fmt.Errorf("%s:%d: this is not an example; write one a line, as %s", file, line, recordForm)
		case len(r.Path) > mostPathNodes:
			return nil, fmt.Errorf("%s:%d: a path has at most %d nodes", file, line, mostPathNodes)
		}
		if r.Estate = filepath.Clean(strings.ReplaceAll(strings.TrimSpace(r.Estate), `\`, "/")); !filepath.IsAbs(r.Estate) {
			r.Estate = filepath.Join(filepath.Dir(file), r.Estate)
		}
		records, text = append(records, r), rest[d.InputOffset():]
		line += bytes.Count(rest[:d.InputOffset()], []byte("\n"))
	}
}

// exampleFile is the paths of one file, each found in its estate.
type exampleFile struct {
	examples  []*path.Example
	about     string
	simulated bool
	warnings  []string
}

// readExamples reads a file of examples and each estate that it names. Only a site file that is named applies to
// them, since the workspace's own is about another estate.
func readExamples(ctx context.Context, file string, o Options, t PathTraining) (*exampleFile, error) {
	records, err := readRecords(file)
	if err != nil {
		return nil, err
	}
	x, byEstate := &exampleFile{}, map[string][]int{}
	var estates []string
	for i, r := range records {
		if byEstate[r.Estate] == nil {
			estates = append(estates, r.Estate)
		}
		byEstate[r.Estate], x.simulated = append(byEstate[r.Estate], i), x.simulated || r.Simulated
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	found, failures := make([]*path.Example, len(records)), make([]error, len(records))
	var mu sync.Mutex
	at := nn.Progress{Steps: len(estates)}
	t.Progress("Reading the estates of "+filepath.Base(file), at)
	nn.Parallel(len(estates), func(i int) {
		if ctx.Err() != nil {
			return
		}
		own := byEstate[estates[i]]
		e, err := Read(ctx, estates[i:i+1], Options{SiteFile: o.SiteFile})
		if err != nil {
			fail(fmt.Errorf("%s:%d: %w", file, records[own[0]].line, err))
			return
		}
		estate, known := e.forModel(), exactNames(e.twin)
		for _, r := range own {
			if ctx.Err() == nil {
				found[r], failures[r] = records[r].find(estate, known)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		at.Step++
		t.Progress("Reading the estates of "+filepath.Base(file), at)
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	x.examples = slices.DeleteFunc(found, func(e *path.Example) bool { return e == nil })
	x.about = fmt.Sprintf("%s in %s", counted(len(x.examples), "path"), counted(len(estates), "estate"))
	for i, err := range failures {
		if err != nil && len(x.warnings) < failuresShown {
			x.warnings = append(x.warnings, fmt.Sprintf("%s:%d: %v", file, records[i].line, err))
		}
	}
	switch failed := len(records) - len(x.examples); {
	case failed > 0 && (!t.SkipMissing || failed == len(records)):
		return nil, fmt.Errorf("%d of %s cannot be followed in the estate; correct them, or leave them out with --skip-missing:\n  %s",
			failed, counted(len(records), "path"), strings.Join(x.warnings, "\n  "))
	case failed > 0:
		x.warnings = append(x.warnings, fmt.Sprintf("Left out %d of %s.", failed, counted(len(records), "path")))
	}
	return x, nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(n)) + " " + noun + "s"
}

// exactNames indexes ids and full names, since Find reads every node for each name. One that stands twice is left to Find.
func exactNames(t *twin.Twin) map[string]twin.NodeID {
	known := make(map[string]twin.NodeID, 2*len(t.Nodes))
	for i := range t.Nodes {
		for _, name := range []string{t.Nodes[i].ID, t.Nodes[i].Name} {
			n, key := twin.NodeID(i), strings.ToUpper(name)
			if other, taken := known[key]; taken && other != n || key == "" || t.Nodes[i].Is(twin.Deleted) {
				n = twin.None
			}
			known[key] = n
		}
	}
	return known
}

func (r record) find(e *path.Estate, known map[string]twin.NodeID) (*path.Example, error) {
	nodes := make([]twin.NodeID, len(r.Path))
	for i, name := range r.Path {
		key := strings.ToUpper(name)
		n, ok := known[key]
		if !ok || n == twin.None {
			var err error
			if n, err = e.Twin.Find(name); err != nil {
				return nil, fmt.Errorf("step %d fails: %w", cmp.Or(i, 1), err)
			}
		}
		nodes[i], known[key] = n, n
	}
	x, err := e.Example(nodes)
	if habits := intrusion.HabitsOf(r.Intruder); err == nil && r.Simulated && habits != nil {
		x.Oracle = func(chance *rand.Rand) func(attack.StepID) float64 { return habits.Prices(e.Twin, e.Graph, chance) }
	}
	return x, err
}

func (e *Estate) forModel() *path.Estate {
	return &path.Estate{Twin: e.twin, Graph: e.scenario.Graph, Entries: e.scenario.Entries, Tier: e.directory.Tier}
}
