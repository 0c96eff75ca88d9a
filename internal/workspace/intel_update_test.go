package workspace

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"glacis/internal/nn"
)

func TestAFailedUpdateLeavesKnowledgeWhole(t *testing.T) {
	catalogue := func(day int, id string) string {
		return fmt.Sprintf(`{"dateReleased":"2026-03-%02dT00:00:00Z","count":1,"vulnerabilities":[{"cveID":%q,"dateAdded":"2026-03-01"}]}`, day, id)
	}
	var body atomic.Value
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, _ := body.Load().(string)
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, text))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}))
	defer mirror.Close()
	o := Options{Dir: filepath.Join(t.TempDir(), "w")}
	for _, step := range []struct {
		body, holds       string
		failures, changed int
	}{
		{catalogue(1, "CVE-2026-1001"), "CVE-2026-1001", 0, 1},
		{catalogue(1, "CVE-2026-1001"), "CVE-2026-1001", 0, 0},
		{"<html>Please sign in</html>", "CVE-2026-1001", 1, 0},
		{strings.TrimSuffix(catalogue(2, "CVE-2026-1002"), "]}"), "CVE-2026-1001", 1, 0},
		{"cve,epss\nCVE-2026-1002,0.5\n", "CVE-2026-1001", 1, 0},
		{catalogue(2, "CVE-2026-1002"), "CVE-2026-1002", 0, 1},
	} {
		body.Store(step.body)
		u, err := UpdateKnowledge(t.Context(), UpdateOptions{Feeds: []string{"kev"}, Mirror: mirror.URL, Progress: func(string, nn.Progress) {}}, o)
		if err != nil || len(u.Failures) != step.failures || step.failures == 0 && *u.Knowledge[0].Changed != step.changed {
			t.Fatalf("%s: %+v, %v", step.body, u, err)
		}
		if g, err := o.Knowledge(t.Context()); err != nil || len(g.Nodes) != 1 || g.Nodes[0].ID != step.holds || g.Scores.Len() > 0 {
			t.Fatalf("after %s the knowledge is not just %s: %v", step.body, step.holds, err)
		}
		if _, err := os.Stat(filepath.Join(o.Dir, downloads)); err == nil {
			t.Errorf("after %s downloads are left", step.body)
		}
	}
}
