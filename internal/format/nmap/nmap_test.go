package nmap

import (
	"fmt"
	"slices"
	"testing"

	"glacis/internal/format/scan/scantest"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

// The counts come from Python's ElementTree, and from the script's tables rather than its text.
func TestPublishedScans(t *testing.T) {
	for name, want := range map[string]scantest.Counts{
		"issue4406.xml":           {Hosts: 1, Services: 25, Findings: 8, CVEs: 8},
		"nmap_script_vulners.xml": {Hosts: 1, Services: 1, Findings: 2, CVEs: 2},
		"nmap_0port.xml":          {Hosts: 1},
		"fullscan.xml":            {Hosts: 2, Services: 9},
		"1_os_banner_scripts.xml": {Hosts: 1, Services: 8},
		"1_hosts_down.xml":        {Hosts: 1},
	} {
		facts := scantest.File(t, Reader{}, testkit.Data(t, "network/nmap/"+name))
		if got := scantest.Count(&facts.Network); got != want || facts.Collected.IsZero() {
			t.Errorf("%s: got %+v at %v, want %+v", name, got, facts.Collected, want)
		}
	}
}

func TestFilteredIsNotClosed(t *testing.T) {
	const open = `<port protocol="tcp" portid="22"><state state="open"/></port>`
	for ports, want := range map[string][]uint16{
		`<extraports state="closed"/>` + open + `<port protocol="tcp" portid="80"><state state="filtered"/></port>`: {80},
		`<extraports state="filtered"/>` + open + `<port protocol="tcp" portid="80"><state state="closed"/></port>`: {21, 23, 65535},
	} {
		facts, err := scantest.Text(t, Reader{}, `<nmaprun><host><status state="up"/><address addr="10.0.0.1"/><ports>`+ports+`</ports></host></nmaprun>`)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.DeleteFunc([]uint16{21, 22, 23, 80, 65535}, func(n uint16) bool {
			return !slices.ContainsFunc(facts.Network.Hosts[0].Silent, func(r twin.Ports) bool { return r.Has(twin.Port{Transport: twin.TCP, Number: n}) })
		})
		if !slices.Equal(got, want) || !facts.Network.Scan.Partial {
			t.Errorf("%s: silent %v, want %v", ports, got, want)
		}
	}
}

func TestHostScripts(t *testing.T) {
	facts, err := scantest.Text(t, Reader{}, `<nmaprun><host><status state="up"/><address addr="10.0.0.1"/><hostscript>
<script id="smb-os-discovery" output=""><elem key="fqdn">FS1.corp.example</elem></script>
<script id="smb-vuln-a" output="VULNERABLE:&#xa; State: VULNERABLE&#xa; IDs: CVE:CVE-2017-0143"/>
<script id="smb-vuln-b" output="State: NOT VULNERABLE"/></hostscript></host>
<host><status state="up" reason="user-set"/><address addr="10.0.0.2"/><ports><extraports state="filtered"/></ports></host></nmaprun>`)
	if err != nil {
		t.Fatal(err)
	}
	n := facts.Network
	got := fmt.Sprintln(len(n.Hosts), n.Hosts[0].Names, len(n.Hosts[0].Findings), n.Hosts[0].Findings[0].Port, n.Vulnerabilities[0].CVEs)
	if want := "1 [FS1.corp.example] 1 tcp/445 [CVE-2017-0143]\n"; got != want {
		t.Errorf("got %s", got)
	}
}
