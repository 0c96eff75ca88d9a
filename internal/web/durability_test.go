package web_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"glacis/internal/testkit"
	ws "glacis/internal/workspace"
)

// counted returns how many alerts there are, and fails unless the incidents count as many.
func (g *glacis) counted() int {
	g.Helper()
	total, inIncidents := int(call[ws.Alerts](g, "GET /alerts", "").Total), 0
	for _, in := range call[ws.Incidents](g, "GET /incidents?limit=1000", "").Incidents {
		inIncidents += in.Alerts
	}
	if inIncidents != total {
		g.Errorf("there are %d alerts, and the incidents count %d", total, inIncidents)
	}
	return total
}

// Each sender repeats only the batch that was not acknowledged, so a lost alert would never come again.
func TestAnAcknowledgedAlertOutlastsAHundredKills(t *testing.T) {
	const kills, senders, batch = 100, 3, 20
	g, random := withPlant(t), rand.New(rand.NewPCG(1, 2))
	var acknowledged [senders]int
	send := func(sender int) bool {
		var body strings.Builder
		for i := range batch {
			body.WriteString(eve(acknowledged[sender]+i, fmt.Sprint("203.0.113.", sender), "10.0.1.5", "A test"))
		}
		answer, _, err := g.try("POST /api/v1/alerts", body.String())
		if err != nil || answer.StatusCode != http.StatusOK {
			return false
		}
		acknowledged[sender] += batch
		return true
	}
	for range kills {
		g.serve()
		var sending sync.WaitGroup
		for sender := range senders {
			sending.Go(func() {
				for send(sender) {
				}
			})
		}
		time.Sleep(time.Duration(10+random.IntN(90)) * time.Millisecond)
		kill(g.server)
		sending.Wait()
	}
	g.serve()
	want := 0
	for sender := range senders {
		if !send(sender) {
			t.Fatal("the last batch was refused")
		}
		want += acknowledged[sender]
	}
	if got := g.counted(); got != want || want < kills*batch {
		t.Errorf("%d alerts are kept, and %d were acknowledged", got, want)
	}
}

func TestSitesLoseNothingAsANodeAWorkerAndTheServerDie(t *testing.T) {
	peer, capture, g := testkit.Peer(t, "nats-server"), testkit.Data(t, "ics/iti/ModbusTCP.pcap"), fresh(t)
	g.run("import", g.write("feed.json", `{"Event": {"info": "a test", "Attribute": [{"type": "ip-dst", "value": "141.81.0.86", "to_ids": true}]}}`))
	each := strings.Count(g.run("detect", capture, "--lines"), `"open":true`)
	var urls, routes []string
	var ports []int
	for i := range 3 {
		ports = append(ports, freePort())
		urls, routes = append(urls, fmt.Sprint("nats://glacis:secret@127.0.0.1:", ports[i])), append(routes, fmt.Sprint("nats://127.0.0.1:", freePort()))
	}
	nats, sites := []string{"--nats", strings.Join(urls, ",")}, 0
	spooled := func() int { return len(must(filepath.Glob(filepath.Join(g.dir, "w", "spool", "*", "*")))) }
	// Sites take turns at detecting for themselves and forwarding. One that fails to send is run again, as its timer would.
	sense := func(site int) error {
		args := append([]string{"detect", capture, "--site", fmt.Sprint("plant ", site, ".a")}, nats...)
		return g.command(append(args, fmt.Sprint("--forward=", site%2 == 1))...).Run()
	}
	more := func(n int) {
		for range n {
			sites++
			g.eventually("a site was heard", func() bool { return sense(sites) == nil })
		}
	}
	if sense(0) == nil || spooled() == 0 {
		t.Fatal("a sensor that is cut off has not spooled")
	}
	var nodes []*exec.Cmd
	for i := range 3 {
		nodes = append(nodes, g.background(exec.Command(peer, "-js", "-a", "127.0.0.1", "-p", fmt.Sprint(ports[i]), "-n", fmt.Sprint("node", i), "-sd", t.TempDir(),
			"--user", "glacis", "--pass", "secret", "--cluster_name", "test", "--cluster", routes[i], "--routes", strings.Join(routes, ","))))
	}
	worker := func() *exec.Cmd {
		cmd := g.command(append([]string{"worker"}, nats...)...)
		cmd.Env, cmd.Stderr = append(cmd.Env, "TMPDIR="+t.TempDir()), t.Output()
		return g.background(cmd)
	}
	g.serve(nats...)
	first := worker()
	worker()
	g.eventually("the spool was sent", func() bool { // by a run that finds nothing itself
		return g.command(append([]string{"detect", testkit.Data(t, "ics/iti/iec104_090813_diverse.pcap"), "--site", "plant 0.a"}, nats...)...).Run() == nil
	})
	for _, victim := range []*exec.Cmd{nodes[0], first, g.server} {
		more(3)
		kill(victim)
	}
	more(2)
	g.serve(nats...)
	want := int64((sites + 1) * each)
	g.eventually("all alerts arrived", func() bool { return call[ws.Alerts](g, "GET /alerts", "").Total >= want })
	if got := g.counted(); each == 0 || int64(got) != want || spooled() > 0 {
		t.Errorf("%d alerts, want %d", got, want)
	}
	if _, err := os.Stat(filepath.Join(g.dir, "w", "spool", "glacis.alerts.plant+0%2Ea")); err != nil {
		t.Error(err)
	}
}
