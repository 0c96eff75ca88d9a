package fetch

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
)

// rig is a client with a clock of its own, and a server on loopback.
type rig struct {
	*Client
	sync.Mutex
	clock    time.Time
	url      string
	requests []*http.Request
	times    []time.Time
}

func newRig(t *testing.T, serve http.HandlerFunc) *rig {
	t.Helper()
	r := &rig{clock: time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Lock()
		r.requests, r.times = append(r.requests, request), append(r.times, r.clock)
		r.Unlock()
		serve(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	r.Client = &Client{Dir: t.TempDir(), stall: time.Minute, now: func() time.Time { return r.clock },
		sleep: func(_ context.Context, d time.Duration) error {
			r.Lock()
			defer r.Unlock()
			r.clock = r.clock.Add(d)
			return nil
		}}
	return r
}

func (r *rig) get(t *testing.T, source knowledge.Source, cursor string) (Result, error) {
	t.Helper()
	return r.Get(t.Context(), Feed{Source: source, File: "feed", URL: r.url}, cursor)
}

func TestAFileGoesOnFromItsLastByte(t *testing.T) {
	for _, changed := range []bool{false, true} {
		content, tag := bytes.Repeat([]byte("old "), 5000), `"1"`
		var r *rig
		r = newRig(t, func(w http.ResponseWriter, request *http.Request) {
			if len(r.requests) == 1 {
				w.Header().Set("ETag", tag)
				w.Header().Set("Content-Length", strconv.Itoa(len(content)))
				_, _ = w.Write(content[:7000])
				if changed {
					content, tag = bytes.Repeat([]byte("new "), 4000), `"2"`
				}
				return
			}
			w.Header().Set("ETag", tag)
			http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content))
		})
		result, err := r.get(t, knowledge.KEV, "")
		got, _ := os.ReadFile(result.Path)
		if err != nil || !bytes.Equal(got, content) || r.requests[1].Header.Get("Range") != "bytes=7000-" {
			t.Fatalf("changed %v: %d bytes, %v", changed, len(got), err)
		}
		if again, err := r.get(t, knowledge.KEV, result.Cursor); err != nil || again != (Result{Cursor: tag}) {
			t.Errorf("an unchanged file gives %v, %v", again, err)
		}
		// It was whole but never stored, so there is nothing left to ask for.
		result, err = r.get(t, knowledge.KEV, "")
		if got, _ = os.ReadFile(result.Path); err != nil || !bytes.Equal(got, content) {
			t.Errorf("a finished download gives %d bytes, %v", len(got), err)
		}
	}
}

func TestFailures(t *testing.T) {
	for code, want := range map[int]int{http.StatusNotFound: 1, http.StatusTooManyRequests: attempts, http.StatusServiceUnavailable: attempts} {
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "100")
			w.WriteHeader(code)
		})
		if _, err := r.get(t, knowledge.KEV, ""); err == nil || !strings.Contains(err.Error(), strconv.Itoa(code)) || len(r.requests) != want {
			t.Errorf("%d: %v after %d requests", code, err, len(r.requests))
		}
		if want > 1 && r.times[1].Sub(r.times[0]) < 100*time.Second {
			t.Errorf("%d: Retry-After was not kept", code)
		}
	}
	r := newRig(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.stall = 10 * time.Millisecond
	if _, err := r.get(t, knowledge.KEV, ""); err == nil || !strings.Contains(err.Error(), "silent") {
		t.Errorf("a silent server gives %v", err)
	}
}

// nvd serves records by the rules of NVD's API, three to a page.
type nvd struct {
	modified map[string]time.Time
	before   func() (refuse bool)
}

func (n *nvd) serve(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	from, _ := time.Parse(time.RFC3339, q.Get("lastModStartDate"))
	to, _ := time.Parse(time.RFC3339, q.Get("lastModEndDate"))
	if n.before() || from.IsZero() != to.IsZero() || to.Sub(from) > 120*24*time.Hour {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	var records []string
	for _, id := range slices.Sorted(maps.Keys(n.modified)) {
		if at := n.modified[id]; from.IsZero() || !at.Before(from) && !at.After(to) {
			records = append(records, fmt.Sprintf(`{"cve":{"id":%q,"lastModified":%q}}`, id, at.Format(nvdTime)))
		}
	}
	start, _ := strconv.Atoi(q.Get("startIndex"))
	fmt.Fprintf(w, `{"startIndex":%d,"totalResults":%d,"format":"NVD_CVE","vulnerabilities":[%s]}`, start, len(records),
		strings.Join(records[min(start, len(records)):min(start+3, len(records))], ","))
}

func TestNVD(t *testing.T) {
	server := &nvd{modified: map[string]time.Time{}}
	r := newRig(t, server.serve)
	for i := range 20 {
		server.modified[fmt.Sprint("CVE-2026-", 1000+i)] = r.clock.AddDate(-1, 0, 0)
	}
	received := func(result Result, err error) int {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		g, err := intel.Load(t.Context(), result.Path)
		if err != nil {
			t.Fatal(err)
		}
		return len(g.Nodes)
	}

	server.before = func() bool { return len(r.requests) == 3 }
	if _, err := r.get(t, knowledge.NVD, ""); err == nil {
		t.Fatal("a refused page is no error")
	}
	first, err := r.get(t, knowledge.NVD, "")
	if n := received(first, err); n != 20 || len(r.requests) != 7+1 {
		t.Fatalf("going on gave %d records in %d requests", n, len(r.requests))
	}
	if soon, err := r.get(t, knowledge.NVD, first.Cursor); err != nil || soon.Path != "" || len(r.requests) != 8 {
		t.Errorf("NVD was asked again within two hours: %v, %v", soon, err)
	}

	// Ten change over a year. Between two pages the first of them changes again, and so leaves its window.
	for i := range 10 {
		server.modified[fmt.Sprint("CVE-2026-", 1000+i)] = r.clock.AddDate(0, 0, 1+i/8*300)
	}
	r.clock = r.clock.AddDate(1, 0, 0)
	server.before = func() bool {
		if len(r.requests) == 10 {
			server.modified["CVE-2026-1000"] = r.clock
		}
		return false
	}
	if n := received(r.get(t, knowledge.NVD, first.Cursor)); n != 10 {
		t.Errorf("an update gave %d records, want the 10 that changed", n)
	}
	for i := 5; i < len(r.times); i++ {
		if r.times[i].Sub(r.times[i-5]) <= 30*time.Second {
			t.Errorf("request %d is the sixth within 30 seconds", i)
		}
	}
}

func TestTheKeyGoesOnlyToNVD(t *testing.T) {
	elsewhere := newRig(t, (&nvd{before: func() bool { return false }}).serve)
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, elsewhere.url, http.StatusFound)
	})
	r.APIKey = "secret"
	_, err := r.get(t, knowledge.NVD, "")
	r.Mirror = elsewhere.url
	if _, again := r.get(t, knowledge.NVD, ""); err != nil || again != nil || len(elsewhere.requests) != 2 {
		t.Fatal(err, again, len(elsewhere.requests))
	}
	if key := func(r *http.Request) string { return r.Header.Get(apiKeyHeader) }; key(r.requests[0]) != "secret" ||
		key(elsewhere.requests[0])+key(elsewhere.requests[1]) != "" {
		t.Error("the key is to go to NVD, and neither to where it redirects nor to a mirror")
	}
}
