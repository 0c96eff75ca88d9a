package web_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"glacis/internal/testkit"
	ws "glacis/internal/workspace"
)

func (g *glacis) holdsNowhere(secrets ...string) {
	g.Helper()
	for _, path := range must(filepath.Glob(filepath.Join(g.dir, "w", "*.db*"))) {
		for _, secret := range secrets {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
				g.Errorf("%s holds %q", filepath.Base(path), secret)
			}
		}
	}
}

func TestOnlyTheRightCallerGetsAnAnswer(t *testing.T) {
	g := withPlant(t).serve()
	secret := func(name, role string) string {
		return strings.TrimSpace(g.run("token", "create", name, "--role", role))
	}
	reader, sensor := secret("reader", "read"), secret("sensor", "ingest")
	as := func(token string) []string { return []string{"Authorization", "Bearer " + token} }
	alert := eve(1, "10.0.1.5", "10.0.2.5", "A test")
	for _, c := range []struct {
		request, body string
		headers       []string
		want          int
	}{
		{"GET /healthz", "", as(""), 200},
		{"GET /api/v1/status", "", as(""), 401},
		{"GET /api/v1/openapi.json", "", as("wrong"), 401},
		{"GET /metrics", "", as(""), 401},
		{"GET /paths", "", as(""), 401},
		{"GET /api/v1/status?token=" + owner, "", as(""), 401},
		{"GET /api/v1/status", "", append(as(""), "X-Forwarded-User", "owner"), 401},
		{"GET /api/v1/status", "", as(reader), 200},
		{"GET /metrics", "", as(reader), 200},
		{"GET /api/v1/status", "", as(sensor), 403},
		{"GET /incidents", "", as(sensor), 403},
		{"POST /api/v1/alerts", alert, as(reader), 403},
		{"POST /api/v1/alerts", alert, as(sensor), 200},
		{"PATCH /api/v1/incidents/1", `{"status":"false"}`, as(reader), 403},
		{"GET /api/v1/audit", "", as(reader), 403},
		{"GET /api/v1/status", "", []string{"Host", "elsewhere.example"}, 403},
		{"PATCH /api/v1/incidents/1", `{"status":"false"}`, []string{"Origin", "http://elsewhere.example"}, 403},
		{"PATCH /api/v1/incidents/1", `{"status":"false"}`, nil, 200},
		{"PATCH /api/v1/incidents/1", `{"status":"gone"}`, nil, 422},
		{"GET /api/v1/incidents/9", "", nil, 404},
		{"GET /api/v1/paths?from=nobody", "", nil, 404},
		{"POST /api/v1/alerts", "no JSON", nil, 422},
		{"POST /api/v1/alerts", strings.Repeat("[", 100_000), nil, 422},
		{"POST /api/v1/suppressions", strings.Repeat(" ", 1<<20+1), nil, 413},
	} {
		answer, text, err := g.try(c.request, c.body, c.headers...)
		if err != nil || answer.StatusCode != c.want || !strings.HasPrefix(answer.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s with %q: %v %.200s, want %d", c.request, c.headers, err, text, c.want)
		}
	}
	g.run("token", "revoke", "reader")
	if answer, _, _ := g.try("GET /api/v1/status", "", as(reader)...); answer.StatusCode != 401 {
		t.Errorf("a revoked token gets %d", answer.StatusCode)
	}
	g.holdsNowhere(reader, sensor, owner)
	if log := call[ws.AuditLog](g, "GET /audit", ""); log.Total != 4 || log.Entries[1].Action != "judge incident" || log.Entries[1].Who != "owner" {
		t.Errorf("%+v", log)
	}
	if must(0, g.server.Process.Signal(syscall.SIGTERM)); g.server.Wait() != nil {
		t.Errorf("it ended with %v", g.server.ProcessState)
	}
}

func TestANetworkNeedsTLSAndAProxyNamesUsers(t *testing.T) {
	g := withPlant(t)
	for want, flags := range map[string][]string{"needs TLS": {"--listen", "0.0.0.0:0"}, "needs https": {"--listen", "127.0.0.1:0", "--webhook", "http://192.0.2.1/"}} {
		if out, err := g.command(append([]string{"serve"}, flags...)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%q: %s", flags, out)
		}
	}
	g.serve("--proxy", "127.0.0.1", "--proxy-user-header", "X-User", "--proxy-admin", "chief")
	for user, want := range map[string]int{"": 401, "guest": 403, "chief": 200} {
		if answer, text, _ := g.try("GET /api/v1/audit", "", "Authorization", "", "X-User", user); answer.StatusCode != want {
			t.Errorf("%q: %s", user, text)
		}
	}
}

func TestSchemathesisFindsNoServerError(t *testing.T) {
	peer, g := testkit.Peer(t, "schemathesis"), withPlant(t).serve()
	call[ws.Receipt](g, "POST /alerts", eve(1, "10.0.1.5", "10.0.2.5", "A test"))
	fuzz := exec.Command(peer, "run", g.url+"/api/v1/openapi.json", "--url", g.url, "-H", "Authorization: Bearer "+owner, "--seed", "1", "--max-examples", "15",
		"--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing", "--exclude-path-regex", "events|sources", "--no-color")
	fuzz.Dir = g.dir
	if out, err := fuzz.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
