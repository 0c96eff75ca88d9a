package decoy_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"glacis/internal/decoy"
	"glacis/internal/testkit"
)

func TestOpenCanaryStartsAndLogsAVisit(t *testing.T) {
	for scheme, port := range map[string]uint16{"http": 80, "https": 443} {
		t.Run(scheme, func(t *testing.T) { visitOpenCanary(t, scheme, port) })
	}
}

func visitOpenCanary(t *testing.T, scheme string, own uint16) {
	bin, dir := filepath.Dir(testkit.Peer(t, "opencanaryd")), t.TempDir()
	if _, err := os.Stat("/etc/opencanaryd/opencanary.conf"); err == nil {
		t.Skip("OpenCanary would take this machine's own configuration, and listen beyond loopback")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()
	thing := decoy.Thing{Type: decoy.Service, Label: "web02", Ports: []uint16{own}}
	config, err := thing.OpenCanary(netip.MustParseAddr("127.0.0.1"), port-int(own))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "opencanary.conf"), config, 0o600); err != nil {
		t.Fatal(err)
	}
	// This is what opencanaryd runs, without the sudo that low ports need.
	canary := exec.Command(filepath.Join(bin, "twistd"), "-noy", filepath.Join(bin, "opencanary.tac"), "--pidfile=")
	canary.Dir, canary.Env = dir, append(os.Environ(), "HOME="+dir)
	if err := canary.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = canary.Process.Kill(), canary.Wait() }()
	logged := func(text string) {
		var log []byte
		for deadline := time.Now().Add(time.Minute); !strings.Contains(string(log), text); time.Sleep(50 * time.Millisecond) {
			if log, _ = os.ReadFile(filepath.Join(dir, "opencanary.log")); time.Now().After(deadline) {
				t.Fatalf("the log lacks %s:\n%s", text, log)
			}
		}
	}
	logged("Canary running")
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}} // it signs its own certificate
	for range 100 {                                                                                           // it says so just before it listens
		var reply *http.Response
		if reply, err = client.PostForm(fmt.Sprintf("%s://127.0.0.1:%d/index.html", scheme, port), url.Values{"username": {"visitor"}, "password": {"x"}}); err == nil {
			reply.Body.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if err != nil {
		t.Fatal(err)
	}
	logged(`"USERNAME": "visitor"`)
	logged(`"node_id": "web02"`)
}
