package twin

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// collection is a source in which each user that it saw the access list of has rights held by the named others.
func collection(domain string, day int, rights map[string][]string) Source {
	f := &Facts{}
	for user, holders := range rights {
		n := f.Node("S-1-5-21-" + user)
		f.Nodes[n] = Node{ID: f.Nodes[n].ID, Name: user, Kind: User, Domain: domain, Flags: Described}
		if holders != nil {
			f.Nodes[n].Seen = ACL
		}
		for _, h := range holders {
			f.Add(Edge{From: f.Node(h), To: n, Kind: f.Word("GenericAll"), Aspect: ACL})
		}
	}
	return Source{Facts: []*Facts{f}, Dated: day > 0, Collected: time.Date(2027, 1, day, 0, 0, 0, 0, time.UTC)}
}

func merged(t *testing.T, sources ...Source) *Twin {
	for i := range sources {
		sources[i].Import = i + 1
	}
	tw, err := Merge(sources)
	if err != nil {
		t.Fatal(err)
	}
	return tw
}

func rightsOf(tw *Twin) string {
	var all []string
	for _, e := range tw.Edges {
		all = append(all, tw.Nodes[e.From].ID+">"+tw.Nodes[e.To].Name+map[bool]string{true: " stale"}[e.Is(StaleEdge)])
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func TestANewerCollectionReplacesOnlyWhatItSaw(t *testing.T) {
	type rights = map[string][]string
	old := collection("A", 1, rights{"u": {"x", "y"}, "v": {"x"}})
	copied := collection("B", 2, rights{"own": {}})
	foreign := collection("A", 2, rights{"u": {}}).Facts[0]
	foreign.Nodes[0].Kind = CertTemplate
	copied.Facts = append(copied.Facts, foreign)
	deleted := Source{Facts: []*Facts{{Graph: Graph{Nodes: []Node{{ID: "x", Flags: Deleted}}}}}}
	for name, c := range map[string]struct {
		later Source
		want  string
	}{
		"removed right":          {collection("A", 2, rights{"u": {"y"}, "v": {"x"}}), "x>v, y>u"},
		"failed to read":         {collection("A", 2, rights{"u": nil, "v": {}}), "x>u stale, y>u stale"},
		"one OU":                 {collection("A", 2, rights{"u": {}}), "x>v stale"},
		"another domain":         {collection("B", 2, rights{"w": {"x"}}), "x>u, x>v, x>w, y>u"},
		"a copy from elsewhere":  {copied, "x>u, x>v, y>u"},
		"same time":              {collection("A", 1, rights{"u": {"z"}}), "x>u, x>v, y>u, z>u"},
		"undated, imported last": {collection("A", 0, rights{"u": {}, "v": {}}), ""},
		"deleted":                {deleted, "y>u"},
	} {
		if got := rightsOf(merged(t, old, c.later)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := rightsOf(merged(t, collection("A", 0, rights{"u": {"z"}}), old)); got != "x>u, x>v, y>u" {
		t.Errorf("a dated import after an undated one: %q", got)
	}
}

func TestDatedSourcesMergeAlikeInAnyOrder(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		var sources []Source
		want := map[string][]string{}
		for day := 1; day <= 5; day++ {
			rights := map[string][]string{}
			for range 3 {
				rights[fmt.Sprint("u", r.IntN(5))] = [][]string{nil, {}, {"x"}, {"y", "z"}}[r.IntN(4)]
			}
			for user, holders := range rights {
				if holders != nil {
					want[user] = holders
				}
			}
			sources = append(sources, collection("A", day, rights))
		}
		inOrder := merged(t, sources...)
		r.Shuffle(len(sources), func(i, j int) { sources[i], sources[j] = sources[j], sources[i] })
		if shuffled := merged(t, sources...); !reflect.DeepEqual(inOrder.Nodes, shuffled.Nodes) || !slices.Equal(inOrder.Edges, shuffled.Edges) {
			t.Fatalf("seed %d: the order of import shows", seed)
		}
		if got, want := strings.ReplaceAll(rightsOf(inOrder), " stale", ""), rightsOf(merged(t, collection("A", 1, want))); got != want {
			t.Fatalf("seed %d: got %q, want each list as last seen, %q", seed, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	tw := &Twin{Graph: Graph{Nodes: []Node{
		{ID: "S-1", Name: "BACKUP@A.TEST", Domain: "A.TEST", Kind: User},
		{ID: "S-2", Name: "BACKUP@B.TEST", Domain: "B.TEST", Kind: User},
		{ID: "S-3", Name: "PC1.A.TEST", Domain: "A.TEST", Kind: Computer, Props: []Prop{{AliasProp, "10.0.0.7"}}},
		{ID: "S-4", Name: "MÜLLER@A.TEST", Domain: "A.TEST", Kind: User},
	}}}
	for name, want := range map[string]NodeID{"s-2": 1, "backup@a.test": 0, `b\Backup`: 1, " pc1$": 2, "10.0.0.7": 2, "müller": 3} {
		if got, err := tw.Find(name); got != want {
			t.Errorf("%q: got %d, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"backup": "ambiguous", "pc2": "did you mean PC1.A.TEST", "": "nothing is named"} {
		if _, err := tw.Find(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", name, err)
		}
	}
}
