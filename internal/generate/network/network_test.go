package network

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSeededAndNeverOverwrites(t *testing.T) {
	var scans [3][]byte
	for i, seed := range []uint64{1, 1, 2} {
		dir := t.TempDir()
		s, err := Write(dir, Options{Hosts: 900, Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Write(dir, Options{Hosts: 20}); err == nil || !strings.Contains(err.Error(), "exists already") {
			t.Errorf("writing again: %v", err)
		}
		if scans[i], err = os.ReadFile(filepath.Join(dir, "scan.nessus")); err != nil {
			t.Fatal(err)
		}
		if items := bytes.Count(scans[i], []byte("<ReportItem ")); s.Hosts != 900 || items != s.Findings {
			t.Errorf("%+v, but the scan has %d items", s, items)
		}
	}
	if !bytes.Equal(scans[0], scans[1]) || bytes.Equal(scans[0], scans[2]) {
		t.Error("the scan must depend on the seed, and on nothing else")
	}
}
