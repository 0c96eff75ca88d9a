// Package scantest lets the tests of scan readers read a file or a text the way the product does.
package scantest

import (
	"os"
	"path/filepath"
	"testing"

	"glacis/internal/format"
	"glacis/internal/twin"
)

// File reads a file that the reader must recognise.
func File(t testing.TB, reader format.Reader, path string) *twin.Facts {
	t.Helper()
	facts, err := read(t, reader, path)
	if err != nil {
		t.Fatal(err)
	}
	return facts
}

// Text reads a text as if it were a file.
func Text(t testing.TB, reader format.Reader, text string) (*twin.Facts, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scan")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return read(t, reader, path)
}

func read(t testing.TB, reader format.Reader, path string) (*twin.Facts, error) {
	sources, _, err := format.Read(t.Context(), []string{path}, format.Options{Readers: []format.Reader{reader}})
	if err != nil {
		return nil, err
	}
	return sources[0].Facts[0], nil
}

// Counts sums up a scan.
type Counts struct{ Hosts, Services, Findings, CVEs int }

// Count counts what a scan holds, each CVE once.
func Count(n *twin.Network) Counts {
	c, cves := Counts{Hosts: len(n.Hosts)}, map[string]bool{}
	for i := range n.Hosts {
		c.Services += len(n.Hosts[i].Services)
		c.Findings += len(n.Hosts[i].Findings)
	}
	for _, v := range n.Vulnerabilities {
		for _, id := range v.CVEs {
			cves[id] = true
		}
	}
	c.CVEs = len(cves)
	return c
}
