package intel

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"glacis/internal/knowledge"
)

func readText(t *testing.T, text string) ([]*knowledge.Release, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(t.Context(), path)
}

const (
	nvdSample = `{"id":"CVE-2026-1001","sourceIdentifier":"a@example.org","lastModified":"2026-03-01T10:00:00.000",
		"descriptions":[{"lang":"en","value":"A  flaw."}],"weaknesses":[{"description":[{"value":"CWE-20"}]}]}`
	cveSample = `{"dataType":"CVE_RECORD","cveMetadata":{"cveId":"CVE-2026-1001","dateUpdated":"2026-03-01T10:00:00Z"},"containers":{
		"adp":[{"problemTypes":[{"descriptions":[{"description":"CWE-20: Input"}]}]}],
		"cna":{"descriptions":[{"lang":"en-US","value":"A flaw."}],"affected":[{"vendor":"Example Ltd","product":"Gate","versions":[
			{"version":"1.0","lessThan":"3.0","status":"affected","changes":[{"at":"1.5","status":"unaffected"},{"at":"2.0","status":"affected"}]},
			{"version":"unspecified","lessThanOrEqual":"0.4","status":"affected"},{"version":"4.0","status":"unaffected"},
			{"version":"1da177e4","lessThan":"9f00ab12","versionType":"git","status":"affected"}]}]}}}`
)

func TestRecordsHoweverTheyAreSaved(t *testing.T) {
	page := `{"format":"NVD_CVE","vulnerabilities":[{"cve":` + nvdSample + `}]}`
	for _, text := range []string{nvdSample, `{"cve":` + nvdSample + `}`, `[{"cve":` + nvdSample + `}]`, "[" + nvdSample + "]", page, page + "\n" + page,
		"[" + page + "]", "\ufeff" + page, cveSample, "[" + cveSample + "]", cveSample + "\r\n\r\n" + cveSample} {
		releases, err := readText(t, text)
		if err != nil {
			t.Fatalf("%.60s: %v", text, err)
		}
		if g := knowledge.Build(releases...); g.Nodes[0].Text != "A flaw." || fmt.Sprint(follow(g, "CVE-2026-1001", knowledge.BelongsTo)) != "[CWE-20]" {
			t.Errorf("%.60s: %+v", text, g.Nodes)
		}
	}
}

func TestAnAssignersRanges(t *testing.T) {
	releases, err := readText(t, cveSample)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(releases[0].Entries[0].Affected), "[from 1.0 before 1.5 from 2.0 before 3.0 up to 0.4]"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		cveSample + cveSample[:150]:                                                                         "record 2: the file is cut short",
		strings.Replace(nvdSample, "2026-03-01T", "March ", 1):                                              `/lastModified: "March 10:00:00.000" is not a date`,
		strings.Replace(cveSample, "CVE-2026-1001", "GHSA-1", 1):                                            `"GHSA-1" is not a CVE id`,
		`{"format":"NVD_CVE","vulnerabilities":[{"cve":{"id":7}}]}`:                                         "/vulnerabilities/0/cve/id",
		`{"format":"NVD_CVE","vulnerabilities":[{"cve":{"id":"x"}}]}`:                                       `"x" is not a CVE id`,
		"cve,epss\nCVE-2026-1001,0.1\nCVE-2026-1002,17\n":                                                   "file:3",
		"<Weakness_Catalog>\n<Weaknesses>":                                                                  "line 2",
		`{"count":2,"vulnerabilities":[{"cveID":"CVE-2026-1001","dateAdded":"2026-01-01"}]}`:                "2 entries but has 1",
		`{"glacis_knowledge":3}`:                                                                            "upgrade Glacis",
		`{"glacis_knowledge":1,"releases":[{"entries":[{"id":"CWE-1","links":[{"r":200,"to":"CWE-2"}]}]}]}`: "unknown kind",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70s: %v, want %q", text, err, want)
		}
	}
}

func TestABundleLosesNothing(t *testing.T) {
	releases, err := readText(t, cveSample)
	scores, failure := readText(t, "#model_version:v1,score_date:2026-03-03T00:00:00+0000\ncve,epss\nCVE-2026-1001,0.25\n")
	if err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	var bundle bytes.Buffer
	releases = knowledge.Join(append(releases, scores...))
	if err := WriteBundle(&bundle, releases); err != nil {
		t.Fatal(err)
	}
	if again, err := readText(t, bundle.String()); err != nil || !reflect.DeepEqual(knowledge.Join(again), releases) {
		t.Errorf("the bundle reads as %+v, %v", again, err)
	}
}
