// Package intrusion rebuilds the setting of François, Arduin and Merad ("Physics-Informed Graph Neural Networks for
// Attack Path Prediction", 2025), whose data set is not available: many small directories, and the paths that
// intruders took through them.
//
// The intruders are simulated. Each takes the path that is cheapest by its habits, after chance has changed the price
// of every step a little. A model sees only the estates and the paths. The habits are exported for one use: an oracle
// that shows how much of the paths can be predicted at all.
package intrusion

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"glacis/internal/attack"
	"glacis/internal/derive/directory"
	"glacis/internal/format/opengraph"
	"glacis/internal/nn"
	"glacis/internal/twin"
)

// The paper's setting, and the limits of what can be asked for.
const (
	PaperEstates = 1033
	PaperNodes   = 361
	UsualPaths   = 4

	mostNodes    = 1_000_000
	mostInAll    = 20_000_000
	mostPaths    = 10_000
	ExamplesFile = "examples.jsonl"
)

// Options size the setting. The same options give the same bytes.
type Options struct {
	Estates int
	Nodes   int // in each estate, to the nearest site of about 350
	Paths   int // in each estate, at most
	Seed    uint64
}

// Check reports options that are out of range.
func (o Options) Check() error {
	switch {
	case o.Nodes < PaperNodes || o.Nodes > mostNodes:
		return fmt.Errorf("an estate has from %d to %d nodes", PaperNodes, mostNodes)
	case o.Estates < 1 || o.Estates > mostInAll/o.Nodes:
		return fmt.Errorf("there can be from 1 to %d estates of this size", mostInAll/o.Nodes)
	case o.Paths < 1 || o.Paths > mostPaths:
		return fmt.Errorf("an estate has from 1 to %d paths", mostPaths)
	}
	return nil
}

// Summary says what was written.
type Summary struct {
	Examples string `json:"examples"` // the file of paths
	Estates  int    `json:"estates"`
	Nodes    int    `json:"nodes"` // in each
	Paths    int    `json:"paths"` // in all
}

type example struct {
	Estate    string   `json:"estate"`
	Path      []string `json:"path"`
	Simulated bool     `json:"simulated"`
	Intruder  string   `json:"intruder"`
}

// Write makes a new folder with an OpenGraph file for each estate and one file of all paths. It writes all or nothing.
func Write(ctx context.Context, dir string, o Options) (Summary, error) {
	if err := o.Check(); err != nil {
		return Summary{}, err
	}
	if there, _ := os.ReadDir(dir); len(there) > 0 {
		return Summary{}, fmt.Errorf("%s is not empty: remove it or choose another place", dir)
	}
	if err := os.MkdirAll(filepath.Join(dir, "estates"), 0o750); err != nil {
		return Summary{}, err
	}
	examples, errs := make([][]example, o.Estates), make([]error, o.Estates)
	nn.Parallel(o.Estates, func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			examples[i], errs[i] = writeEstate(dir, i, o)
		}
	})
	s := Summary{Examples: filepath.Join(dir, ExamplesFile), Estates: o.Estates, Nodes: sharedNodes + sitesFor(o.Nodes)*siteNodes}
	var lines bytes.Buffer
	err := cmp.Or(errs...)
	for _, paths := range examples {
		for _, p := range paths {
			s.Paths, err = s.Paths+1, cmp.Or(err, json.NewEncoder(&lines).Encode(p))
		}
	}
	if err == nil {
		err = os.WriteFile(s.Examples, lines.Bytes(), 0o600)
	}
	if err != nil {
		return Summary{}, errors.Join(err, os.RemoveAll(filepath.Join(dir, "estates")), os.RemoveAll(s.Examples))
	}
	return s, nil
}

func writeEstate(dir string, number int, o Options) ([]example, error) {
	r := rand.New(rand.NewPCG(o.Seed, uint64(number)))
	name := fmt.Sprintf("estates/%04d.json.gz", number+1)
	for { // nearly every estate has a path
		t, err := twin.Merge([]twin.Source{{ID: 1, Import: 1, Facts: []*twin.Facts{newEstate(r, sitesFor(o.Nodes))}}})
		if err != nil {
			return nil, err
		}
		b := attack.NewBuilder(attack.NewTable(), len(t.Nodes))
		entries := directory.Derive(b, t, directory.Options{}).Entries
		examples := intrude(r, t, b.Graph(), entries, o.Paths)
		if len(examples) == 0 {
			continue
		}
		for i := range examples {
			examples[i].Estate = name
		}
		var file bytes.Buffer
		packed, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed)
		if err := cmp.Or(opengraph.Write(packed, t, func(twin.NodeID) bool { return true }), packed.Close()); err != nil {
			return nil, err
		}
		return examples, os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o600)
	}
}
