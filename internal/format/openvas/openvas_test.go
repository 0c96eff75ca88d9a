package openvas

import (
	"strings"
	"testing"

	"glacis/internal/format/scan/scantest"
	"glacis/internal/testkit"
)

// The counts come from Python's ElementTree and csv modules.
func TestPublishedScans(t *testing.T) {
	for name, want := range map[string]scantest.Counts{
		"many_vuln.xml":        {Hosts: 1, Services: 14, Findings: 44, CVEs: 46},
		"no_vuln.xml":          {},
		"report_detail_v2.xml": {Hosts: 1, Services: 1, Findings: 1, CVEs: 93},
		"report_detail_v2.csv": {Hosts: 1, Services: 1, Findings: 1, CVEs: 93},
		"many_vuln.csv":        {Hosts: 1, Services: 1, Findings: 4, CVEs: 2},
		"report_using_CVE.csv": {Hosts: 1, Services: 1, Findings: 43, CVEs: 43},
	} {
		facts := scantest.File(t, Reader{}, testkit.Data(t, "network/openvas/"+name))
		if got := scantest.Count(&facts.Network); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		if warned := strings.Contains(strings.Join(facts.Warnings, ""), "192.168.1.1001"); warned != (name == "many_vuln.xml") {
			t.Errorf("%s: warnings %q", name, facts.Warnings)
		}
	}
}

func TestOnePageOfAReportPatchesNothing(t *testing.T) {
	const results = `<result><host>10.0.0.1<hostname>a</hostname></host><port>https (443/tcp)</port><threat>High</threat>
<severity>9.8</severity><nvt oid="1"><tags>summary=x|cvss_base_vector=AV:N/AC:L/Au:N/C:C/I:C/A:C|y=z</tags></nvt></result>
<result><host>10.0.0.1</host><port>22/tcp</port><threat>Log</threat><nvt oid="2"/></result></results></report>`
	for limit, partial := range map[string]bool{"2": true, "100": false, "-1": false} {
		facts, err := scantest.Text(t, Reader{}, `<report><results start="1" max="`+limit+`">`+results)
		if err != nil {
			t.Fatal(err)
		}
		n := facts.Network
		if n.Scan.Partial != partial || scantest.Count(&n) != (scantest.Counts{Hosts: 1, Services: 2, Findings: 1}) ||
			n.Vulnerabilities[0].Vector != "AV:N/AC:L/Au:N/C:C/I:C/A:C" || n.Hosts[0].Findings[0].Port.Number != 443 {
			t.Errorf("max %s: %+v %+v", limit, n, n.Scan)
		}
	}
}
