package intrusion

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"glacis/internal/twin"
)

func TestAnEstateHasThePapersShape(t *testing.T) {
	vulnerable := 0
	const estates = 20
	for seed := range uint64(estates) {
		facts, kinds, exploited := newEstate(rand.New(rand.NewPCG(seed, 0)), 1), map[string]int{}, map[twin.NodeID]bool{}
		for _, n := range facts.Nodes {
			kinds[n.Kind]++
		}
		if len(facts.Nodes) != PaperNodes || kinds[twin.User] != 100 || kinds[twin.Computer] != 101 || kinds[twin.Group] != 117 {
			t.Fatalf("%d nodes: %v", len(facts.Nodes), kinds)
		}
		for _, e := range facts.Edges {
			if facts.Words[e.Kind] == "RemoteExploit" {
				exploited[e.To] = true
			}
		}
		vulnerable += len(exploited)
	}
	if mean := vulnerable / estates; mean < 13 || mean > 17 {
		t.Errorf("%d of 100 hosts are vulnerable, want about 15", mean)
	}
}

func TestASeedGivesTheSameBytesAndNothingIsReplaced(t *testing.T) {
	write := func(seed uint64) (dir string, all []byte) {
		dir = t.TempDir()
		if _, err := Write(t.Context(), dir, Options{Estates: 2, Nodes: PaperNodes, Paths: 3, Seed: seed}); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{ExamplesFile, "estates/0002.json.gz"} {
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, text...)
		}
		return dir, all
	}
	dir, first := write(1)
	_, again := write(1)
	_, other := write(2)
	if !bytes.Equal(first, again) || bytes.Equal(first, other) {
		t.Error("the files must follow from the seed")
	}
	if _, err := Write(t.Context(), dir, Options{Estates: 1, Nodes: PaperNodes, Paths: 1}); err == nil {
		t.Error("it wrote into a folder that was not empty")
	}
}
