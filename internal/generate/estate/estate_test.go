package estate_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"glacis/internal/generate/estate"
	"glacis/internal/testkit"
)

type record = map[string]any

// collection is the records of SharpHound files by type, with the bytes that they take.
type collection struct {
	records map[string][]record
	size    map[string]int
}

func read(t *testing.T, folder fs.FS) collection {
	t.Helper()
	c := collection{map[string][]record{}, map[string]int{}}
	names, err := fs.Glob(folder, "*.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			t.Fatal(err)
		}
		var file struct {
			Data []record
			Meta struct{ Type string }
		}
		if err := json.Unmarshal(data, &file); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		c.records[file.Meta.Type] = append(c.records[file.Meta.Type], file.Data...)
		c.size[file.Meta.Type] += len(data)
	}
	return c
}

func generate(t *testing.T, o estate.Options) (collection, estate.Summary) {
	t.Helper()
	dir := t.TempDir()
	summary, err := estate.Write(dir, o)
	if err != nil {
		t.Fatalf("%+v: %v", o, err)
	}
	return read(t, os.DirFS(dir)), summary
}

// walk visits every value below v with the keys that lead to it.
func walk(path string, v any, visit func(path string, v any)) {
	visit(path, v)
	switch v := v.(type) {
	case record:
		for key, inner := range v {
			walk(path+"."+key, inner, visit)
		}
	case []any:
		for _, inner := range v {
			walk(path, inner, visit)
		}
	}
}

func TestCountsAreExactAndReferencesResolve(t *testing.T) {
	for _, o := range []estate.Options{
		{Users: 20}, {Users: 21, Computers: 300, Seed: 1}, {Users: 60, Domains: 3, DeepNesting: true},
		{Users: 700, Computers: 10}, {Users: 900, Domains: 12, Seed: 2, DeepNesting: true, OpenTemplate: true},
	} {
		c, summary := generate(t, o)
		if o.Computers == 0 {
			o.Computers = o.Users / 2
		}
		if users, computers := len(c.records["users"]), len(c.records["computers"]); users != o.Users || computers != o.Computers {
			t.Errorf("%+v: wrote %d users and %d computers", o, users, computers)
		}
		ids, local, rights := map[any]bool{}, map[any]bool{}, 0
		var references []string
		for kind, records := range c.records {
			for _, r := range records {
				if ids[r["ObjectIdentifier"]] {
					t.Errorf("%+v: %v occurs twice", o, r["ObjectIdentifier"])
				}
				ids[r["ObjectIdentifier"]] = true
				walk(kind, r, func(path string, v any) {
					switch filepath.Ext(path) {
					case ".RightName":
						rights++
					case ".ObjectIdentifier", ".PrincipalSID", ".UserSID", ".ComputerSID", ".PrimaryGroupSID", ".GUID", ".TargetDomainSid":
						if path == "computers.LocalGroups.ObjectIdentifier" {
							local[v] = true
						}
						references = append(references, v.(string))
					}
				})
			}
		}
		for _, n := range slices.Concat(summary.Hosts, summary.Accounts) {
			references = append(references, n.ID)
		}
		if i := slices.IndexFunc(references, func(id string) bool { return !ids[id] && !local[id] }); i >= 0 {
			t.Errorf("%+v: %s is named but not written", o, references[i])
		}
		if rights != summary.Rights || rights < 15*o.Users && o.Computers >= o.Users/2 {
			t.Errorf("%+v: wrote %d rights and reported %d", o, rights, summary.Rights)
		}
	}
}

func TestKeysAndSizesAreThoseOfARealCollection(t *testing.T) {
	keys := func(into map[string]bool, c collection) map[string]bool {
		for kind, records := range c.records {
			for _, r := range records {
				walk(kind, r, func(path string, _ any) { into[path] = true })
			}
		}
		return into
	}
	open := func(pattern string) collection {
		paths, _ := filepath.Glob(filepath.Join(testkit.Data(t, "ad"), pattern))
		if len(paths) != 1 {
			testkit.Absent(t, pattern)
		}
		archive, err := zip.OpenReader(paths[0])
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = archive.Close() })
		return read(t, archive)
	}
	lab := open("goad-sharphound-v6/SEVENKINGDOMS*.zip")
	ours, _ := generate(t, estate.Options{Users: 2400, Domains: 3})
	ourKeys, labKeys := keys(map[string]bool{}, ours), keys(map[string]bool{}, lab)
	for key := range labKeys {
		if !ourKeys[key] {
			t.Errorf("SharpHound writes %s and the generator does not", key)
		}
	}
	realKeys := keys(keys(labKeys, open("goad-sharphound-v6/NORTH*.zip")), open("phantom-v6/*.zip"))
	for _, key := range slices.Sorted(maps.Keys(ourKeys)) {
		// No user in these labs has a delegation or a SID history to compare with.
		if !realKeys[key] && !strings.Contains(strings.ToLower(key), "allowedtodelegate") && !strings.Contains(key, "HasSIDHistory.") {
			t.Errorf("the generator writes %s and SharpHound does not", key)
		}
	}
	for _, kind := range []string{"users", "computers"} {
		got, want := ours.size[kind]/len(ours.records[kind]), lab.size[kind]/len(lab.records[kind])
		if got > want*5/4 || got < want/2 {
			t.Errorf("%s take %d bytes each, and %d in the lab", kind, got, want)
		}
	}
}

func TestASeedFixesEveryByte(t *testing.T) {
	archive := func(seed uint64) []byte {
		path := filepath.Join(t.TempDir(), "estate.zip")
		if _, err := estate.Write(path, estate.Options{Users: 400, Domains: 3, Seed: seed, DeepNesting: true}); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	first := archive(7)
	if !bytes.Equal(first, archive(7)) || bytes.Equal(first, archive(8)) {
		t.Error("the files must follow from the seed, and only from it")
	}
	files, err := zip.NewReader(bytes.NewReader(first), int64(len(first)))
	if err != nil {
		t.Fatal(err)
	}
	if users := len(read(t, files).records["users"]); users != 400 {
		t.Errorf("the archive holds %d users", users)
	}
}

func TestSmallestCompanyHasEveryRole(t *testing.T) {
	_, summary := generate(t, estate.Options{Users: estate.MinUsersPerDomain})
	for _, role := range []estate.Role{
		estate.DomainController, estate.DatabaseServer, estate.FileServer, estate.WebServer, estate.JumpHost,
		estate.EngineeringWorkstation, estate.CertificateAuthority, estate.SyncServer, estate.Historian,
		estate.DomainAdmin, estate.ServerAdmin, estate.Helpdesk, estate.PlantEngineer, estate.ServiceAccount, estate.SyncAccount,
	} {
		if name := summary.Find(role).Name; !strings.HasSuffix(name, "CORP.EXAMPLE") {
			t.Errorf("the %s is %q", role, name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, o := range map[string]estate.Options{
		"19 users": {Users: 19}, "choose 60": {Users: 50, Domains: 3}, "-1 domains": {Users: 50, Domains: -1},
		"3 computers": {Users: 50, Computers: 3}, "to 2000000": {Users: 1 << 30},
	} {
		if _, err := estate.Write(t.TempDir(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
}

func TestAnExistingFileIsKept(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "CORP_20261005093000_groups.json")
	if err := os.WriteFile(path, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := estate.Write(dir, estate.Options{Users: 20})
	data, _ := os.ReadFile(path)
	left, _ := os.ReadDir(dir)
	if err == nil || string(data) != "mine" || len(left) != 1 {
		t.Errorf("got error %v, content %q and %d files", err, data, len(left))
	}
}
