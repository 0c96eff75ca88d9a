package sharphound_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"glacis/internal/format"
	"glacis/internal/format/sharphound"
	"glacis/internal/generate/estate"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

func load(t testing.TB, path string) *twin.Twin {
	t.Helper()
	sources, _, err := format.Read(t.Context(), []string{path}, format.Options{Readers: []format.Reader{sharphound.Reader{}}})
	if err != nil {
		t.Fatal(err)
	}
	return merge(t, sources...)
}

func merge(t testing.TB, sources ...twin.Source) *twin.Twin {
	t.Helper()
	tw, err := twin.Merge(sources)
	if err != nil {
		t.Fatal(err)
	}
	return tw
}

func read(text string) ([]*twin.Facts, error) {
	return sharphound.Reader{}.Read(&format.File{Reader: strings.NewReader(text)})
}

func edges(tw *twin.Twin) []string {
	var lines []string
	for _, e := range tw.Edges {
		lines = append(lines, tw.Nodes[e.From].ID+" "+tw.Words[e.Kind]+" "+tw.Nodes[e.To].ID)
	}
	return lines
}

func TestSpellingsOfOneFileReadAlike(t *testing.T) {
	const (
		meta   = `"meta":{"type":"computers","version":6,"count":99}`
		legacy = `{"ObjectIdentifier":"PC","Properties":{"name":"PC.CORP.TEST","enabled":false},
			"Aces":[{"PrincipalSID":"A","RightName":"Owns"}],"LocalAdmins":{"Collected":true,"Results":[{"ObjectIdentifier":"B"}]},
			"Sessions":{"Collected":true,"Results":[{"UserSID":"C","ComputerSID":"PC"}]}}`
		reordered = `{"aces":[{"rightname":"Owns","principalsid":"a"}],"ContainedBy":null,"AllowedToAct":null,"Future":[{"x":"}]"}],
			"LocalGroups":[{"Results":[{"ObjectIdentifier":"B"}],"Collected":true,"ObjectIdentifier":"PC-544"}],
			"RegistrySessions":{"Results":[{"UserSID":"C"}],"Collected":"true"},
			"Properties":{"Enabled":"false","description":"a \"}\" and a \\","Name":"PC.CORP.TEST"},"ObjectIdentifier":"pc"}`
	)
	for _, text := range []string{
		`{"data":[` + legacy + `],` + meta + `}`,
		"{\r\n" + meta + ",\r\n\"data\" : [ " + reordered + " ]\r\n}\r\n",
		`{"Data":[null,` + legacy + `,` + reordered + `],"Meta":{"Type":"Computers"}}`,
	} {
		facts, err := read(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		tw := merge(t, twin.Source{Facts: facts})
		if got, want := edges(tw), []string{"PC HasSession C", "B AdminTo PC", "A Owns PC"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", text, got)
		}
		pc := tw.Nodes[3]
		if seen := twin.Logons | twin.LocalAdmins | twin.ACL; pc.Name != "PC.CORP.TEST" || pc.Kind != twin.Computer ||
			!pc.Is(twin.Disabled) || pc.Seen&(seen|twin.RemoteDesktop) != seen {
			t.Errorf("%s: got %+v", text, pc)
		}
	}
}

var badInput = map[string]string{
	`{"data":[{"ObjectIdentifier":"A","Properties":{"description":"Hunter2`:        "truncated",
	`{"data":[{"ObjectIdentifier":"A"}]`:                                           "truncated",
	`{"data":[{"ObjectIdentifier":"A"} {"Hunter2":1}],"meta":{"type":"users"}}`:    "invalid JSON at byte",
	`{"data":[{"ObjectIdentifier":"A"},{}],"meta":{"type":"users"}}`:               "object 2 of data: it has no ObjectIdentifier",
	`{"data":[{"ObjectIdentifier":"A","Aces":"Hunter2"}],"meta":{"type":"users"}}`: "object 1 of data: aces: a string stands where a list",
	`{"data":[7],"meta":{"type":"users"}}`:                                         "where an object belongs",
	`{"data":[]}`:                                                                  `no "meta" block`,
	`{"meta":{"type":"users"}}`:                                                    `no "data" array`,
	`{"data":[],"meta":[]}`:                                                        "of another form",
	`{"users":[],"meta":{"type":"users","version":3}}`:                             "too old",
	`{"data":[],"meta":{"type":"users","version":3}}`:                              "too old",
	`{"data":[],"meta":{"type":"users","version":7}}`:                              "newer than this Glacis",
	`{"data":[],"meta":{"type":"azure","version":5}}`:                              "AzureHound",
	`{"data":[],"meta":{"type":"users"}}{"data":[]}`:                               "two files joined",
}

func TestBadInputNamesItsCauseAndQuotesNothing(t *testing.T) {
	for text, want := range badInput {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	deep := `{"data":[{"ObjectIdentifier":"A","Properties":{"name":` + strings.Repeat("[", 1<<20)
	if _, err := read(deep); err == nil {
		t.Error("a million open brackets were accepted")
	}
}

// A file of many batches keeps every object, and an error far into it has the right place.
func TestLargeFile(t *testing.T) {
	dir := t.TempDir()
	made, err := estate.Write(dir, estate.Options{Users: 1500})
	if err != nil {
		t.Fatal(err)
	}
	if got := described(load(t, dir)); got[twin.User] != made.Users || got[twin.Computer] != made.Computers || got[twin.Group] != made.Groups {
		t.Errorf("read %v of %+v", got, made)
	}
	names, _ := filepath.Glob(filepath.Join(dir, "*_users.json"))
	text, err := os.ReadFile(names[0])
	if err != nil {
		t.Fatal(err)
	}
	if _, err := read(strings.Replace(string(text), `],"meta"`, `,{}],"meta"`, 1)); err == nil || !strings.Contains(err.Error(), "object 1501 ") {
		t.Errorf("got %v", err)
	}
}

// described counts the objects that the files hold, by kind.
func described(tw *twin.Twin) map[string]int {
	counts := map[string]int{}
	for _, n := range tw.Nodes {
		if n.Is(twin.Described) {
			counts[n.Kind]++
			counts["all"]++
		}
	}
	return counts
}

// The counts are of distinct identifiers in the files' data arrays.
func TestPublishedCollections(t *testing.T) {
	for name, want := range map[string][3]int{
		"phantom-v6":           {1469, 99, 34},
		"goad-sharphound-v6":   {755, 44, 5},
		"goad-bloodhoundpy-v6": {94, 17, 2},
		"bhce-fixtures-v5":     {84, 17, 4},
		"bhce-fixtures-v6":     {84, 17, 4},
		"bhce-adcs-v6":         {325, 14, 2},
		"bofhound-v4":          {63, 4, 4},
	} {
		tw := load(t, testkit.Data(t, "ad/"+name))
		counts := described(tw)
		if got := [3]int{counts["all"], counts[twin.User], counts[twin.Computer]}; got != want {
			t.Errorf("%s: got %v objects, users and computers, want %v", name, got, want)
		}
	}
}

func TestAPasswordLeavesOnlyItsAttribute(t *testing.T) {
	facts, err := read(`{"data":[{"ObjectIdentifier":"A","Properties":{"description":"Clerk (Password : Hunter2x)",
		"userpassword":"Hunter2x","title":"Hunter2x","unixpassword":null}}],"meta":{"type":"users"}}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := facts[0].Nodes[0].List(twin.PasswordProp); !slices.Equal(got, []string{"description", "userpassword"}) ||
		strings.Contains(fmt.Sprint(*facts[0]), "Hunter") {
		t.Errorf("kept %v", *facts[0])
	}
}

// Whatever is accepted must merge, which follows every edge's ends and words.
func FuzzRead(f *testing.F) {
	for text := range badInput {
		f.Add(text)
	}
	f.Add(`{"data":[{"ObjectIdentifier":"G","Members":["A",{"ObjectIdentifier":"B"}],"IsDeleted":false,"Links":[{"GUID":"P"}],
		"Trusts":[{"TargetDomainSid":"D"}],"ChildObjects":["C"],"LocalGroups":[{"ObjectIdentifier":"G-1000","Results":["A"]}],
		"UserRights":[{"Privilege":"SeRemoteInteractiveLogonRight","Results":["G-555"]}],"SPNTargets":[{"ComputerSID":"H"}]},
		"X",{"UserSID":"A","ComputerSID":"H"}],"meta":{"type":"groups"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if facts, err := read(text); err == nil {
			edges(merge(t, twin.Source{Facts: facts}))
		}
	})
}
