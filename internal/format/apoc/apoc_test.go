package apoc_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"glacis/internal/format/apoc"
	"glacis/internal/format/scan/scantest"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

var records = []string{
	`{"type":"relationship","id":"0","label":"GpLink","properties":{"enforced":true},"start":{"id":"1"},"end":{"id":2}}`,
	`{"type":"node","id":"1","labels":["Base","GPO"],"properties":{"objectid":"aaaaaaaa-0000-0000-0000-000000000001"}}`,
	`{"type":"node","id":2,"labels":["Domain","Base"],"properties":{"name":"CORP.TEST","objectid":"S-1-5-21-1-2-3"}}`,
	`{"type":"relationship","label":"TrustedBy","properties":{"sidfiltering":true},"start":{"id":"2"},` +
		`"end":{"id":"3","labels":["Domain"],"properties":{"objectid":"S-1-5-21-4-5-6","description":"password: Hunter2!x"}}}`,
	`{"type":"relationship","label":"Looks At","properties":null,"start":{"id":"3"},"end":{"id":"1"}}`,
}

func TestLinesAndArraysReadAlike(t *testing.T) {
	want := []string{
		"AAAAAAAA-0000-0000-0000-000000000001 GPLink S-1-5-21-1-2-3 true ",
		"S-1-5-21-1-2-3 Trust S-1-5-21-4-5-6 false sidfilteringenabled=true&trustdirection=inbound&trusttype=forest",
		"S-1-5-21-4-5-6 Looks_At AAAAAAAA-0000-0000-0000-000000000001 false ",
	}
	for _, text := range []string{strings.Join(records, "\n"), strings.Join(records, "\r\n\r\n"), "[" + strings.Join(records, ",") + "]"} {
		f, err := scantest.Text(t, apoc.Reader{}, text)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range f.Edges {
			got = append(got, fmt.Sprintf("%s %s %s %t %s", f.Nodes[e.From].ID, f.Words[e.Kind], f.Nodes[e.To].ID, e.Is(twin.Enforced), f.Words[e.Detail]))
		}
		if !slices.Equal(got, want) || strings.Contains(fmt.Sprint(*f), "Hunter") {
			t.Errorf("got %q from %v", got, *f)
		}
	}
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		records[0]:                             `node "1", which is not in the file`,
		records[1] + "\n" + records[2][:40]:    "truncated",
		records[1] + `{"type":"path"}`:         "record 2: its \"type\"",
		records[1] + `{"type":"node"}`:         `has no "id"`,
		records[1] + `{"type":"relationship"}`: `needs "label"`,
		"[" + records[1] + "]\n" + records[2]:  "two files joined",
	} {
		if _, err := scantest.Text(t, apoc.Reader{}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestADSynth(t *testing.T) {
	f := scantest.File(t, apoc.Reader{}, testkit.Data(t, "ad/adsynth-vul-1k/metagraph_vul_1k_1.json.gz"))
	counts := map[string]int{}
	for _, e := range f.Edges {
		counts[f.Words[e.Kind]]++
	}
	for _, n := range f.Nodes {
		counts[n.Kind]++
		counts["passwords"] += len(n.List(twin.PasswordProp))
	}
	for name, want := range map[string]int{"MemberOf": 5097, "HasSession": 149, "AdminTo": 46, "GPLink": 42, "User": 507, "passwords": 0} {
		if counts[name] != want {
			t.Errorf("%s: got %d, want %d", name, counts[name], want)
		}
	}
	if len(f.Nodes) != 1107 || len(f.Edges) != 7081 {
		t.Errorf("%d nodes and %d edges", len(f.Nodes), len(f.Edges))
	}
}
