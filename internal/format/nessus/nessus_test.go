package nessus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"glacis/internal/format/scan/scantest"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

// The counts come from Python's ElementTree and csv modules, leaving out repeats and items of severity 0.
func TestPublishedScans(t *testing.T) {
	for name, want := range map[string]scantest.Counts{
		"testbed/scan.nessus":                     {Hosts: 4, Services: 16, Findings: 4, CVEs: 3},
		"nessus/nessus_with_cvssv3.nessus.gz":     {Hosts: 1, Services: 1, Findings: 25, CVEs: 135},
		"nessus/nessus_report_localpci.nessus.gz": {Hosts: 1, Services: 19, Findings: 73, CVEs: 155},
		"nessus/nessus-template.csv":              {Hosts: 2, Services: 5, Findings: 5, CVEs: 5},
		"nessus/nessus_many_vuln.csv":             {Hosts: 2, Services: 2, Findings: 4, CVEs: 3},
		"nessus/issue_11102.csv":                  {Hosts: 2, Services: 3, Findings: 3, CVEs: 1},
	} {
		facts := scantest.File(t, Reader{}, testkit.Data(t, "network/"+name))
		if got := scantest.Count(&facts.Network); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

const sample = `<?xml version="1.0" ?>
<NessusClientData_v2><Policy><Preferences><ServerPreferences>
<preference><name>port_range</name><value>1-1024,U:161</value></preference>
<preference><name>plugin_set</name><value>20;100;</value></preference>
</ServerPreferences><PluginsPreferences><item><selectedValue>hunter2</selectedValue></item></PluginsPreferences></Preferences>
<FamilySelection><FamilyItem><FamilyName>Databases</FamilyName><Status>disabled</Status></FamilyItem></FamilySelection>
</Policy><Report name="r"><ReportHost name="10.0.0.5"><HostProperties>
<tag name="netbios-name">WEB</tag><tag name="host-fqdn">web.corp.example</tag>
<tag name="Credentialed_Scan">true</tag><tag name="HOST_END">Tue Jan  7 08:19:25 2025</tag></HostProperties>
<ReportItem port="443" svc_name="www" protocol="tcp" severity="4" pluginID="20" pluginName="Web &lt; 2">
<cve>CVE-2024-0001</cve><cve>CVE-2024-0002</cve><plugin_type>remote</plugin_type><plugin_output>hunter2</plugin_output>
<cvss_vector>CVSS2#AV:N/AC:L/Au:N/C:C/I:C/A:C</cvss_vector><cvss3_base_score>9.8</cvss3_base_score>
<cvss3_vector><![CDATA[CVSS:3.0/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H]]></cvss3_vector></ReportItem>
<ReportItem port="0" protocol="tcp" severity="3" pluginID="100" pluginName="Kernel"><plugin_type>local</plugin_type></ReportItem>
<ReportItem port="22" svc_name="ssh" protocol="tcp" severity="0" pluginID="11219"/>
</ReportHost></Report></NessusClientData_v2>`

func TestEveryField(t *testing.T) {
	facts, err := scantest.Text(t, Reader{}, sample)
	if err != nil {
		t.Fatal(err)
	}
	n := facts.Network
	h, v := n.Hosts[0], n.Vulnerabilities[0]
	got := fmt.Sprintln(h.Names, h.Interfaces[0].Address, h.Credentialed, h.Services, h.Findings, v.Title, v.CVEs, v.Vector, v.Score)
	want := "[web.corp.example WEB] 10.0.0.5 true [{tcp/443 www  } {tcp/22 ssh  }] [{0 tcp/443 false 0} {1 ip-0/0 true 0}] " +
		"Web < 2 [CVE-2024-0001 CVE-2024-0002] CVSS:3.0/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H 9.8\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	probed := []twin.Ports{{Transport: twin.TCP, First: 1, Last: 1024}, {Transport: twin.UDP, First: 161, Last: 161}}
	if !slices.Equal(n.Scan.Probed, probed) || fmt.Sprint(n.Scan.Checks, n.Scan.Skipped) != "[100 20] [Databases]" {
		t.Errorf("scan: %+v", n.Scan)
	}
	if !facts.Collected.Equal(time.Date(2025, 1, 7, 8, 19, 25, 0, time.UTC)) {
		t.Errorf("collected %v", facts.Collected)
	}
	if strings.Contains(fmt.Sprintf("%+v %+v", n, n.Scan), "hunter2") {
		t.Error("a secret was kept")
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for end := strings.Index(sample, "<Policy>"); end < len(sample); end++ {
		if _, err := readXML(strings.NewReader(sample[:end])); err == nil || !strings.HasPrefix(err.Error(), "line ") {
			t.Fatalf("cut at %d: %v", end, err)
		}
	}
}

func TestBadInputNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(sample, `port="443"`, `port="70000"`, 1):     `line 10: port "70000"`,
		strings.Replace(sample, "</cve>", "</cwe>", 1):               "line 11: </cwe> closes",
		"<NessusClientData_v2>" + strings.Repeat("<a>", 100):         "nested more than",
		"Plugin ID,Host,Port,Protocol\n1,a,80,tcp\n2,b,eighty,tcp\n": `:3: column "Port"`,
	} {
		if _, err := scantest.Text(t, Reader{}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRowsOfOnePluginAreOneFinding(t *testing.T) {
	facts, err := scantest.Text(t, Reader{}, "Plugin ID;CVE;CVSS;Risk;Host;Protocol;Port;Name\n"+
		"7;CVE-2020-1111;7,5;High;a;tcp;80;Old\n7;CVE-2020-2222;7,5;High;a;tcp;80;Old\n8;;;None;a;tcp;22;Open\n")
	if err != nil {
		t.Fatal(err)
	}
	want := scantest.Counts{Hosts: 1, Services: 2, Findings: 1, CVEs: 2}
	if got := scantest.Count(&facts.Network); got != want || facts.Network.Vulnerabilities[0].Score != 7.5 {
		t.Errorf("got %+v, %+v", got, facts.Network.Vulnerabilities)
	}
}
