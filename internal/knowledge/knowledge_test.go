package knowledge

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestVersionsAreInOrder(t *testing.T) {
	rising := []string{"0.9.8", "0.9.8a", "0.9.8z", "0.9.8zb", "1.0.0-alpha", "1.0.0-beta2", "1.0.0-beta10", "1.0-rc1", "1.0", "1.0.1", "1.0.1f",
		"1.0.2", "v2.4.9", "2.4.29", "2.04.100", "7.2", "7.2p1", "7.2p2", "7.10", "99999999999999999999999"}
	for i, a := range rising {
		for j, b := range rising {
			if got, want := CompareVersions(a, b), min(1, max(-1, i-j)); got != want {
				t.Errorf("%s against %s: %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestRanges(t *testing.T) {
	for _, c := range []struct {
		Affected
		in, out []string
	}{
		{Affected{From: "2.4.0", To: "2.4.60", Before: true}, []string{"2.4", "2.4.59"}, []string{"2.2.34", "2.4.60"}},
		{Affected{From: "1.0", After: true}, []string{"1.0.1", "9"}, []string{"1.0.0"}},
		{Affected{To: "7.2"}, []string{"7.2p2", "5.3p1"}, []string{"7.3p1"}},
		{Affected{To: "7.4", Before: true}, []string{"7.3p1"}, []string{"7.4p1"}},
		{Affected{From: "7.2-p2", To: "7.2-p2"}, []string{"7.2p2"}, []string{"7.2p1"}},
		{Affected{From: "1.0.1", To: "1.0.1g", Before: true}, []string{"1.0.1f"}, []string{"1.0.1g", "1.0.1p"}},
		{Affected{To: "8.0.3"}, []string{"8.0.3-0ubuntu0.20.04.1", "8.0.3-log", "5.7.9"}, []string{"8.0.4-log"}},
		{Affected{From: "9.0.0-milestone1", To: "9.0.0-milestone1"}, []string{"9.0.0.M1", "9.0.0-M1"}, []string{"9.0.0.M10", "9.0.0"}},
		{Affected{From: "9.0.0.M1", To: "9.0.30"}, []string{"9.0.0.M4", "9.0.0"}, []string{"8.5.1"}},
		{Affected{}, nil, []string{"1.0"}},
	} {
		for _, v := range slices.Concat(c.in, c.out) {
			if c.Holds(ParseSoftware("x "+v).Version) != slices.Contains(c.in, v) {
				t.Errorf("%s is wrong about %s", c.Affected, v)
			}
		}
	}
}

func TestSoftwareAsItIsWritten(t *testing.T) {
	for _, text := range []string{"apache httpd 2.4.29", "Apache/2.4.29 (Ubuntu)", "Apache HTTP Server v2.4.29", "cpe:/a:apache:http_server:2.4.29",
		"cpe:2.3:a:apache:http_server:2.4.29:*:*:*:*:*:*:*", "apache:http_server 2.4.29"} {
		if s := ParseSoftware(text); s.Key() != ProductKeys("cpe:apache:http_server")[0] || s.Version != "2.4.29" || !s.Precise() {
			t.Errorf("%s is read as %+v", text, s)
		}
	}
	for _, text := range []string{"Samba smbd 3.X - 4.X", "vsftpd 2.0.8 or later", "PostgreSQL DB 9.6.0 - 9.6.4", "nginx", "cpe:/a:samba:samba:4", ""} {
		if ParseSoftware(text).Precise() {
			t.Errorf("%q is taken for one version", text)
		}
	}
}

func TestIDsInText(t *testing.T) {
	got := FindIDs("cve‑2021‑44228, CVE-2021-44228 and (T1059.001); attack.mitre.org/techniques/T1566/002, T1190. Not ST1234, T12345 or CVE-21-1. cwe 079")
	if want := []string{"CVE-2021-44228", "T1059.001", "T1566.002", "T1190", "CWE-79"}; !slices.Equal(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}

// Whatever the order of the releases, a graph has the links of each id's newest entry, both ways.
func TestGraphAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.Custom(func(t *rapid.T) string { return fmt.Sprint("CWE-", rapid.IntRange(1, 6).Draw(t, "n")) })
		var releases []*Release
		parents := map[string][]string{}
		for day := range rapid.IntRange(1, 12).Draw(t, "releases") {
			var e Entry
			e.ID, e.Modified = id.Draw(t, "id"), time.Unix(int64(day)*86400, 0)
			parents[e.ID] = rapid.SliceOfN(id, 0, 3).Draw(t, "parents")
			for _, to := range parents[e.ID] {
				e.Link(ChildOf, Weakness, to, NoRole)
			}
			releases = append(releases, &Release{Edition: Edition{Source: CWE}, Entries: []Entry{e}})
		}
		g := Build(rapid.Permutation(releases).Draw(t, "order")...)
		for a := range NodeID(len(g.Nodes)) {
			for b := range NodeID(len(g.Nodes)) {
				want := a != b && slices.Contains(parents[g.Nodes[a].ID], g.Nodes[b].ID)
				if slices.Contains(g.Follow(a, ChildOf), b) != want || slices.Contains(g.Follow(b, ParentOf), a) != want {
					t.Fatalf("%s ChildOf %s is to be %v", g.Nodes[a].ID, g.Nodes[b].ID, want)
				}
			}
		}
	})
}

func TestScoresAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.StringMatching(`CVE-202[0-2]-[1-9][01]{3,5}`)
		want := rapid.MapOf(id, rapid.IntRange(0, 100000)).Draw(t, "scores")
		var s Scores
		for id, score := range want {
			s.Add(id, float64(score)/1e5)
		}
		asked := id.Draw(t, "asked")
		score, has := want[asked]
		if got, ok := s.Sorted().Of(asked); ok != has || got != float64(score)/1e5 {
			t.Fatalf("%s: %v, want %d", asked, got, score)
		}
	})
}
