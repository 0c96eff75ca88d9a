package network

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// check is a plugin of the invented scan. Its id is not Tenable's.
type check struct {
	id           int
	title, cve   string
	port         int
	local        bool
	vector       string
	score        float64
	perThousand  int // of the hosts that it applies to
	workstations bool
}

// Positions in the catalogue.
const (
	publicFlaw = iota
	windowsFlaw
)

// catalogue holds well-known vulnerabilities with their published vectors, so that imported knowledge applies.
var catalogue = []check{
	publicFlaw:  {900001, "Apache Log4j remote code execution", "CVE-2021-44228", 443, false, "AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H", 10, 0, false},
	windowsFlaw: {900002, "Windows RPC runtime remote code execution", "CVE-2022-26809", 445, true, "AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", 9.8, 20, false},
	{900003, "Windows elevation of privilege", "CVE-2021-36934", 445, true, "AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H", 7.8, 100, true},
	{900004, "Windows diagnostic tool code execution", "CVE-2022-30190", 445, true, "AV:L/AC:L/PR:N/UI:R/S:U/C:H/I:H/A:H", 7.8, 30, true},
	{900005, "HTTP/2 rapid reset denial of service", "CVE-2023-44487", 443, false, "AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H", 7.5, 400, false},
	{900006, "64-bit block ciphers in TLS", "CVE-2016-2183", 3389, false, "AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N", 7.5, 500, true},
}

// tailChecks is the number of invented checks that fill each host's list.
const tailChecks = 2000

// tail returns an invented check. As in real scans, most give no control; beside a directory none does, so that its
// paths stay the ones that were planted.
func (c *company) tail(i int) check {
	k := check{id: 910000 + i, title: fmt.Sprintf("Simulated finding %d", i+1), port: []int{445, 3389, 135}[i%3], local: i%3 == 0}
	switch {
	case c.Estate == nil && i%20 == 0:
		k.vector, k.score = "AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:H", 8.1
	case c.Estate == nil && i%10 == 1:
		k.vector, k.score, k.local = "AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H", 7.8, true
	case i%2 == 0:
		k.vector, k.score = "AV:N/AC:L/PR:N/UI:N/S:U/C:L/I:N/A:N", 5.3
	default:
		k.vector, k.score = "AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H", 7.5
	}
	return k
}

// findings draws a host's findings.
func (c *company) findings(h *host, r *rand.Rand, found []check) []check {
	if h.planted != nil {
		found = append(found, *h.planted)
	}
	for i := range catalogue {
		k, client := &catalogue[i], h.role == twin.RoleWorkstation
		neglected := client || strings.HasPrefix(h.name, "app") // the core servers get their patches
		if k.workstations == client && neglected && r.IntN(1000) < k.perThousand {
			found = append(found, *k)
		}
	}
	for want := c.Findings/2 + r.IntN(c.Findings+1); len(found) < want; {
		if k := c.tail(r.IntN(tailChecks)); !slices.Contains(found, k) {
			found = append(found, k)
		}
	}
	return found
}

// writeScan leaves out the cells, as operators do.
func (c *company) writeScan(w *bufio.Writer, s *Summary) {
	fmt.Fprint(w, `<?xml version="1.0" ?>
<NessusClientData_v2>
<Policy><Preferences><ServerPreferences><preference><name>port_range</name><value>1-65535</value></preference></ServerPreferences></Preferences></Policy>
<Report name="Simulated scan">
`)
	var found []check
	for i := range c.hosts {
		h := &c.hosts[i]
		if h.zone.purdue < "3" || h.role == twin.RoleNetwork {
			continue
		}
		fmt.Fprintf(w, `<ReportHost name="%[1]s"><HostProperties>
<tag name="host-ip">%[1]s</tag>
<tag name="host-fqdn">%s</tag>
<tag name="operating-system">%s</tag>
<tag name="Credentialed_Scan">true</tag>
<tag name="HOST_END_TIMESTAMP">%d</tag>
</HostProperties>
`, h.address, h.name, h.os, c.scanned.Unix())
		found = c.findings(h, c.rand, found[:0])
		for _, k := range found {
			k.write(w)
		}
		s.Findings += len(found)
		fmt.Fprintln(w, "</ReportHost>")
	}
	fmt.Fprintln(w, "</Report>\n</NessusClientData_v2>")
}

var serviceNames = map[int]string{135: "epmap", 443: "www", 445: "cifs", 3389: "msrdp"}

func (k *check) write(w *bufio.Writer) {
	severity, kind := 2, "remote"
	if k.score >= 9 {
		severity = 4
	} else if k.score >= 7 {
		severity = 3
	}
	if k.local {
		kind = "local"
	}
	fmt.Fprintf(w, `<ReportItem port="%d" svc_name="%s" protocol="tcp" severity="%d" pluginID="%d" pluginName="%s" pluginFamily="General">
<plugin_type>%s</plugin_type>
<cvss3_base_score>%.1f</cvss3_base_score>
<cvss3_vector>CVSS:3.1/%s</cvss3_vector>
`, k.port, serviceNames[k.port], severity, k.id, k.title, kind, k.score, k.vector)
	if k.cve != "" {
		fmt.Fprintf(w, "<cve>%s</cve>\n<exploit_available>true</exploit_available>\n", k.cve)
	}
	fmt.Fprintln(w, "</ReportItem>")
}
