package web_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"glacis/internal/testkit"
	ws "glacis/internal/workspace"
)

func TestEachSensorsSampleIsReadOnce(t *testing.T) {
	g := fresh(t).serve()
	for name, want := range map[string][2]int{ // alerts, and other events
		"opencanary/opencanary.log": {12, 9}, "cowrie/cowrie.json": {11, 10}, "canarytokens/canarytoken_new.json": {0, 1},
		"canarytokens/canarytoken_real.json": {1, 0}, "canarytokens/canary_ssh_login.json": {1, 0}, "suricata/wrccdc-2018-eve.json": {107, 0},
		"suricata/cve-metadata-eve.json": {4, 0}, "wazuh/alerts.json": {1, 0}, "wazuh/indexer-search-response.json": {4, 0},
	} {
		path := testkit.Data(t, "network/"+name)
		content := string(must(os.ReadFile(path)))
		if r := call[ws.Receipt](g, "POST /alerts", content); [2]int{r.Accepted, r.Ignored} != want || r.Rejected > 0 || r.Unmatched != r.Accepted {
			t.Errorf("%s: %+v", name, r)
		}
		var again ws.Change
		if must(0, json.Unmarshal([]byte(g.run("import", path, "--json")), &again)); again.Alerts.Accepted != 0 || again.Alerts.Duplicates != want[0] {
			t.Errorf("%s, imported after it was posted: %+v", name, again.Alerts)
		}
		if r := call[ws.Receipt](g, "POST /alerts?site=North", strings.ReplaceAll(content, "\n", "\r\n\r\n")); r.Accepted != want[0] {
			t.Errorf("%s, at another site: %+v", name, r)
		}
	}
	if all := call[ws.Alerts](g, "GET /alerts?unmatched=true&limit=1000", ""); !slices.ContainsFunc(all.Alerts, func(a ws.Alert) bool { return slices.Contains(a.CVEs, "CVE-2021-41773") }) {
		t.Error("no alert has its CVE")
	}
	call[ws.Receipt](g, "POST /alerts", `{"eventid":"cowrie.command.input","session":"1","timestamp":"2027-01-02T15:26:24Z","input":"Lanternlight7"}`)
	g.holdsNowhere("demo-password", "auth=bar", "Lanternlight7")
}

func TestAlertsFollowAnIntruderAndGetAResponse(t *testing.T) {
	g := withPlant(t).serve()
	call[ws.Suppression](g, "POST /suppressions", fmt.Sprintf(`{"source":"10.9.0.0/16","until":%q,"reason":"our scanner"}`, time.Now().Add(time.Hour).Format(time.RFC3339)))
	r := call[ws.Receipt](g, "POST /alerts", eve(1, "203.0.113.9", "10.0.1.5", "In")+"broken\n"+eve(2, "10.0.1.5", "10.0.2.5", "On")+
		eve(3, "10.9.1.1", "10.0.1.5", "Scan")+eve(4, "198.51.100.1", "198.51.100.2", "Elsewhere"))
	if r.Accepted != 4 || r.Suppressed != 1 || r.Unmatched != 1 || len(r.Incidents) != 2 || !strings.HasPrefix(r.Problems[0], "line 2") {
		t.Fatalf("%+v", r)
	}
	c := call[ws.Case](g, "GET /incidents/1", "")
	if r := c.Response; c.Alerts != 2 || len(r.At) != 1 || r.At[0].Name != "web" || r.Impact[0].Name != "plc1" || len(r.Origin) == 0 || len(r.Next) == 0 ||
		len(r.Containment) == 0 || *r.Risk == 0 || *r.RiskAfter != 0 || r.Decoys == nil {
		t.Errorf("%+v: %+v", c.Incident, r)
	}
	if r := call[ws.Case](g, "GET /incidents/2", "").Response; r.Risk != nil || len(r.Warnings) == 0 {
		t.Errorf("what matches no node passes for harmless: %+v", r)
	}
	observed := func() bool { return strings.Contains(g.run("assets", "--json"), `"incident": 1`) }
	if !strings.Contains(g.run("incidents", "show", "1"), "plc1") || !observed() {
		t.Error("the commands do not see the incident")
	}
	if g.run("incidents", "false", "1"); observed() {
		t.Error("a false alarm is still evidence")
	}
	g.run("suppress", "lift", "1")
	if r := call[ws.Receipt](g, "POST /alerts", eve(5, "10.9.1.1", "10.0.1.5", "Scan")); r.Suppressed != 0 || !slices.Equal(r.Incidents, []int64{3}) {
		t.Errorf("after the suppression and the incident have ended: %+v", r)
	}
}

func TestAnAddressIsMatchedWithinItsSite(t *testing.T) {
	g := fresh(t)
	for _, site := range []string{"north", "south"} {
		g.run("import", "--site", site, g.write(site+".csv", "Hostname,IP address,Role\nhmi-"+site+",192.168.0.5,HMI\n"))
	}
	g.serve()
	for site, want := range map[string]string{"NORTH": "hmi-north", "south": "hmi-south", "west": "192.168.0.5"} {
		call[ws.Receipt](g, "POST /alerts?site="+site, eve(1, "192.168.0.5", "192.168.0.9", "A test"))
		if got := call[ws.Alerts](g, "GET /alerts", "").Alerts[0].Source.Label(); got != want {
			t.Errorf("%s: %s", site, got)
		}
	}
}

func TestALaterImportPlacesAnIncidentThatMatchedNothing(t *testing.T) {
	g := fresh(t)
	g.run("import", g.write("eve.json", eve(1, "10.0.1.5", "10.0.2.5", "A test")))
	before := g.run("incidents", "show", "1")
	g.run(append([]string{"import"}, g.plant()...)...)
	if after := g.run("incidents", "show", "1"); strings.Contains(before, "plc1") || !strings.Contains(after, "plc1") {
		t.Errorf("%s\nand then\n%s", before, after)
	}
}

func TestASilentSensorIsAnIncidentUntilItReports(t *testing.T) {
	g := fresh(t).serve()
	g.run("sensors", "expect", "suricata", "1s")
	g.eventually("it was missed", func() bool { return call[ws.Incidents](g, "GET /incidents", "").Total == 1 })
	call[ws.Receipt](g, "POST /alerts", `{"timestamp":"2027-01-05T10:00:00Z","event_type":"stats"}`)
	if c := call[ws.Case](g, "GET /incidents/1", ""); !c.Silence || c.Status != "closed" {
		t.Errorf("%+v", c.Incident)
	}
}

func TestAFollowedLogSurvivesRotationAndARestart(t *testing.T) {
	g := fresh(t)
	line := func(n int) string { return eve(n, "10.0.0.1", "10.0.0.2", "A test") }
	has := func(n int64) {
		g.eventually(fmt.Sprint("there were ", n, " alerts"), func() bool { return call[ws.Alerts](g, "GET /alerts", "").Total == n })
	}
	path := g.write("eve.json", line(1)+line(2)[:40])
	g.serve("--follow", "north="+path)
	has(1)
	log := must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))
	defer log.Close()
	must(log.WriteString(line(2)[40:] + line(3)))
	must(0, os.Rename(path, path+".1"))
	g.write("eve.json", line(4))
	has(4)
	kill(g.server)
	g.write("eve.json", line(5)+line(6))
	g.serve("--follow", "north="+path)
	has(6)
}

func TestResponsesAreSentOnUntilTheyArrive(t *testing.T) {
	var tries atomic.Int32
	bodies := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1) < 3 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			bodies <- string(must(io.ReadAll(r.Body)))
		}
	}))
	defer hook.Close()
	syslog := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer syslog.Close()
	g := withPlant(t).serve("--webhook", hook.URL+"/secret", "--syslog", "udp://"+syslog.LocalAddr().String())
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, g.url+"/api/v1/events", nil))
	request.SetBasicAuth("", owner)
	stream := must((&http.Client{Timeout: time.Minute}).Do(request))
	defer stream.Body.Close()

	call[ws.Receipt](g, "POST /alerts", eve(1, "10.0.1.5", "10.0.2.5", "Two\nlines <!channel>"))
	for events := bufio.NewReader(stream.Body); !strings.Contains(must(events.ReadString('\n')), `"title":"Two`); {
	}
	line := make([]byte, 4096)
	must(0, syslog.SetReadDeadline(time.Now().Add(time.Minute)))
	if n, _, err := syslog.ReadFrom(line); err != nil || !strings.HasPrefix(string(line), "<131>1 ") || !strings.Contains(string(line[:n]), "Two lines") {
		t.Errorf("%q, %v", line[:n], err)
	}
	g.eventually("the webhook heard of it", func() bool { return len(bodies) > 0 })
	var message struct {
		Text     string
		Incident ws.Case
	}
	if must(0, json.Unmarshal([]byte(<-bodies), &message)); strings.Contains(message.Text, "<") || len(message.Incident.Response.Containment) == 0 {
		t.Errorf("%+v", message)
	}
}

func TestTheDemoReplaysOneIntrusionIntoThePlant(t *testing.T) {
	g := fresh(t).start("demo", "--serve", "--pause", "1ms")
	g.eventually("the plant was attacked", func() bool {
		return slices.ContainsFunc(call[ws.Alerts](g, "GET /alerts", "").Alerts, func(a ws.Alert) bool { return a.Format == "glacis" })
	})
	c := call[ws.Case](g, "GET /incidents/1", "")
	if at := c.Response.At; call[ws.Incidents](g, "GET /incidents", "").Total != 1 || at[0].Kind != "User" || !strings.HasPrefix(at[len(at)-1].Name, "ENGWS") || len(c.Plotted) == 0 {
		t.Errorf("%+v", c.Incident)
	}
	must(0, g.server.Process.Signal(os.Interrupt))
	must(0, g.server.Wait())
}
