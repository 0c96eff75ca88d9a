package mulval_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"glacis/internal/format"
	"glacis/internal/format/mulval"
	"glacis/internal/twin"
)

const (
	vertices = `1,"execCode(web,root)","OR",0
2,"RULE 4 (planted, then run)","AND",0
3,"accessFile(web,write,'/etc')","LEAF",1
`
	arcs = "2,3,-1\n1,2,-1\n"
)

func readFolder(t *testing.T, files map[string]string) (*twin.Logic, error) {
	dir := t.TempDir()
	for name, text := range files {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	readers := []format.Reader{mulval.GraphReader{}, mulval.InputReader{}}
	sources, _, err := format.Read(context.Background(), []string{dir}, format.Options{Readers: readers})
	if err != nil {
		return nil, err
	}
	if len(sources) != 1 {
		t.Fatalf("%d sources", len(sources))
	}
	return sources[0].Facts[0].Logic, nil
}

func TestGraphAsSpreadsheetsSaveIt(t *testing.T) {
	want := twin.LogicGraph{
		Facts: []string{"execCode(web,root)", "accessFile(web,write,'/etc')"}, Goals: []int32{0},
		Rules: []twin.LogicRule{{Number: 4, Text: "planted, then run"}}, Steps: []twin.LogicStep{{Needs: []int32{1}}},
	}
	semicolons := strings.NewReplacer(`,"`, ";", `","`, ";", `",`, ";", "\n", "\r\n")
	for _, files := range []map[string]string{
		{"VERTICES.CSV": vertices, "ARCS.CSV": arcs, "AttackGraph.txt": vertices + arcs, "run.P": ":- load(x)."},
		{"lab-vertices.csv": "\ufeffMy graph\nid,label,type,metric\n" + vertices + ",,,\n", "lab-arcs.csv": "a,b\n\n" + arcs},
		{"VERTICES.CSV": semicolons.Replace(vertices), "ARCS.CSV": "2.0\t3.0\t-1\r1.0\t2.0\t-1\r"},
	} {
		got := must(readFolder(t, files)).Graphs[0]
		if got.Name = ""; !reflect.DeepEqual(got, want) {
			t.Errorf("%q\n got %+v", files, got)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"ARCS.CSV is not in the same folder":      {"VERTICES.CSV": vertices},
		"VERTICES.CSV is not in the same folder":  {"ARCS.CSV": arcs},
		"ARCS.CSV:3: the arc names a vertex":      {"VERTICES.CSV": vertices, "ARCS.CSV": arcs + "2,9,-1"},
		"CSV:1: an arc a,b must say":              {"VERTICES.CSV": vertices, "ARCS.CSV": "3,2,-1\n2,1,-1"},
		"nothing depends on the rule at vertex 2": {"VERTICES.CSV": vertices, "ARCS.CSV": "2,3,-1"},
		"no rule needs the fact at vertex 3":      {"VERTICES.CSV": vertices, "ARCS.CSV": "1,2,-1"},
		"CSV:4: vertex 3 stands twice":            {"VERTICES.CSV": vertices + `3,"a","LEAF",1`, "ARCS.CSV": arcs},
		"CSV:4: the label is not a fact":          {"VERTICES.CSV": vertices + `4,"a(","LEAF",1`, "ARCS.CSV": arcs},
		"/input.P:2: unsafe rule":                 {"input.P": "hacl(a,b,_,_).\nhacl(A,b,_,_) :- up(B)."},
	} {
		if _, err := readFolder(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInputNamesItsHostsAndPeople(t *testing.T) {
	got := must(readFolder(t, map[string]string{"network.txt": `attackGoal(outage(line1)). hacl(a, _, tcp, 80).
		hasAccount(ann, 'B', root). hacl(X, c, _, _) :- inSubnet(X, lan).`}))
	if hosts := strings.Join(got.Hosts, " "); hosts != "B a c line1" || strings.Join(got.People, " ") != "ann" {
		t.Errorf("hosts %v, people %v", got.Hosts, got.People)
	}
}
