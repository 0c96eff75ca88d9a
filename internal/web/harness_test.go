package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"glacis/internal/cli"
)

// The tests run the whole program, which is this binary under another name.
func TestMain(m *testing.M) {
	if os.Getenv("GLACIS_TEST_MAIN") != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

const (
	owner  = "the-owners-token-in-tests"
	markup = `<img src=x onerror=alert(1)>"'`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// glacis is a workspace, and its server once that is started.
type glacis struct {
	*testing.T
	dir, url string
	server   *exec.Cmd
}

func fresh(t *testing.T) *glacis { return &glacis{T: t, dir: t.TempDir()} }

func (g *glacis) command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Dir, cmd.Env = g.dir, append(os.Environ(), "GLACIS_TEST_MAIN=1", "GLACIS_TOKEN="+owner, "GLACIS_WORKSPACE=w")
	return cmd
}

func (g *glacis) run(args ...string) string {
	g.Helper()
	var complaints bytes.Buffer
	cmd := g.command(args...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		g.Fatalf("%q: %v: %s", args, err, &complaints)
	}
	return string(out)
}

func (g *glacis) write(name, content string) string {
	path := filepath.Join(g.dir, name)
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// plant writes a small estate, one of whose hosts has markup for a name. The kiosk has this machine's address.
func (g *glacis) plant() []string {
	return []string{g.write("inventory.csv", "Hostname,IP address,Role,Protocols\nweb,10.0.1.5,server,\nkiosk,127.0.0.1,workstation,\n"+
		`"`+strings.ReplaceAll(markup, `"`, `""`)+`",10.0.2.5,historian,`+"\nplc1,10.0.3.5,PLC,Modbus\n"),
		g.write("zones.csv", "Zone,Network\ndmz,10.0.1.0/24\ndmz,127.0.0.0/24\nservers,10.0.2.0/24\ncontrol,10.0.3.0/24\n"),
		g.write("flows.csv", "Source,Destination,Protocol,Destination port\ninternet,dmz,tcp,80\ndmz,servers,tcp,80\nservers,control,tcp,502\n"),
		g.write("scan.nessus", "<NessusClientData_v2><Report>"+finding("10.0.1.5", 1)+finding("10.0.2.5", 2)+"</Report></NessusClientData_v2>")}
}

func finding(address string, n int) string {
	return fmt.Sprintf(`<ReportHost name="%s"><ReportItem port="80" protocol="tcp" severity="4" pluginID="%d" pluginName="Old"><cve>CVE-2020-000%[2]d</cve>`+
		`<cvss3_vector>CVSS:3.0/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H</cvss3_vector></ReportItem></ReportHost>`, address, n)
}

func withPlant(t *testing.T) *glacis {
	g := fresh(t)
	g.run(append([]string{"import"}, g.plant()...)...)
	return g
}

func (g *glacis) background(cmd *exec.Cmd) *exec.Cmd {
	must(0, cmd.Start())
	g.Cleanup(func() { kill(cmd) })
	return cmd
}

func kill(cmd *exec.Cmd) { _, _ = cmd.Process.Kill(), cmd.Wait() }

func (g *glacis) serve(flags ...string) *glacis {
	return g.start(append([]string{"serve"}, flags...)...)
}

func (g *glacis) start(args ...string) *glacis {
	g.server = g.command(append(args, "--json", "--listen", "127.0.0.1:0")...)
	g.server.Stderr = g.Output()
	out := must(g.server.StdoutPipe())
	g.background(g.server)
	var welcome struct{ URL string }
	if err := json.NewDecoder(out).Decode(&welcome); err != nil {
		g.Fatal(err)
	}
	g.url = welcome.URL
	return g
}

// try takes a request such as "GET /metrics", and pairs of headers that replace the usual ones.
func (g *glacis) try(request, body string, headers ...string) (*http.Response, string, error) {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, g.url+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+owner)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	answer, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, "", err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	return answer, string(text), err
}

// call makes a request of the API that must succeed.
func call[T any](g *glacis, request, body string) (out T) {
	g.Helper()
	answer, text, err := g.try(strings.Replace(request, " ", " /api/v1", 1), body)
	if err != nil || answer.StatusCode != http.StatusOK {
		g.Fatalf("%s: %v %s", request, err, text)
	}
	must(0, json.Unmarshal([]byte(text), &out))
	return out
}

func (g *glacis) eventually(what string, holds func() bool) {
	g.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.Fatal("it never happened that " + what)
		}
	}
}

func freePort() int {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

// eve is Suricata's n-th alert.
func eve(n int, from, to, title string) string {
	return fmt.Sprintf(`{"timestamp":"2027-01-05T10:00:00.000000+0000","flow_id":%d,"event_type":"alert","src_ip":%q,"dest_ip":%q,`+
		`"alert":{"signature_id":1,"signature":%q,"severity":1,"metadata":{"mitre_technique_id":["T1190"]}}}`+"\n", n, from, to, title)
}
