package network

import (
	"fmt"
	"testing"

	"glacis/internal/twin"
)

func TestWhereFindingsAreInferred(t *testing.T) {
	web, mail := twin.Port{Transport: twin.TCP, Number: 80}, twin.Port{Transport: twin.TCP, Number: 25}
	for name, c := range map[string]struct {
		host twin.Host
		want string
	}{
		"system unknown":         {twin.Host{}, "[any windows]"},
		"on Windows":             {twin.Host{OS: "Microsoft Windows Server 2019"}, "[any windows]"},
		"on Linux":               {twin.Host{OS: "Linux 5.4"}, "[any]"},
		"a scanner logged in":    {twin.Host{Credentialed: true}, "[]"},
		"a finding on that port": {twin.Host{Findings: []twin.Finding{{Port: web}}}, "[found]"},
		"a finding elsewhere":    {twin.Host{OS: "Linux", Findings: []twin.Finding{{Port: mail}}}, "[found any]"},
	} {
		c.host.Services = []twin.Service{{Port: web, Product: "Server 1.0"}}
		tw := &twin.Twin{}
		tw.Assets, tw.Network.Vulnerabilities = []twin.Asset{{Host: c.host, Scanned: true}}, []twin.Vulnerability{{CVEs: []string{"found"}}}
		Infer(tw, func(twin.Service) []Inference { return []Inference{{CVE: "any"}, {CVE: "windows", WindowsOnly: true}} })
		var got []string
		for _, f := range tw.Assets[0].Findings {
			got = append(got, tw.Network.Vulnerabilities[f.Vulnerability].CVEs...)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}
