package workspace

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
)

// testdata/format1.db.gz is a workspace of format version 1 and must never be made anew. It holds three imports (a
// generated directory; a generated network at the site "north"; a MulVAL input with one KEV entry) and two decoys.
func TestAWorkspaceOfFormat1OpensWhole(t *testing.T) {
	o, packed := Options{Dir: t.TempDir()}, must(os.Open("testdata/format1.db.gz"))
	defer packed.Close()
	if err := os.WriteFile(database(o), must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, e := range map[string]*Estate{"stored": must(Open(t.Context(), o)), "merged anew": must(must(openHistory(t.Context(), o)).asOf(3))} {
		s := e.Status()
		for kind, want := range map[string]int{"User": 30, "Group": 82, "Computer": 15, "CertTemplate": 12, "Host": 14, "Controller": 4} {
			if s.Nodes[kind] != want {
				t.Errorf("%s: %d nodes of kind %s, want %d", name, s.Nodes[kind], kind, want)
			}
		}
		for _, kind := range []string{"GenericAll", "AdminTo", "HasSession", "Kerberoast", "DCSync", "RemoteExploit", "ControlProtocol"} {
			if s.Steps[kind] == 0 {
				t.Errorf("%s: no step of kind %s", name, kind)
			}
		}
		if len(s.Sources) != 6 || len(must(e.Paths(Question{From: "outside", To: "kiosk", Top: 1})).Paths) != 1 {
			t.Errorf("%s: a source is lost: %v", name, s.Sources)
		}
		if gaps := strings.Join(s.Warnings, " "); strings.Contains(gaps, "taken as flat") {
			t.Errorf("%s: the flows are lost: %s", name, gaps)
		}
	}
	if decoys := must(ListDecoys(t.Context(), o)); len(decoys.Deployed) != 2 {
		t.Errorf("deployed decoys: %v", decoys.Deployed)
	}
	must(Show(t.Context(), "CVE-2000-0001", 0, o))
}
