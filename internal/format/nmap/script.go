package nmap

import (
	"slices"
	"strings"

	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

const vulners = "vulners"

// smbPort is where the smb-vuln scripts find their flaws, though Nmap lists them under the host.
var smbPort = twin.Port{Transport: twin.TCP, Number: 445}

func (r *report) readScript(h *twin.Host, port twin.Port) {
	switch id := r.x.Attr("id"); id {
	case vulners:
		r.readVulners(h, port, r.x.Attr("output"))
	case "smb-os-discovery", "rdp-ntlm-info":
		for range r.x.Named("elem") {
			if key := r.x.Attr("key"); key == "fqdn" || key == "DNS_Computer_Name" {
				r.Identify(h, r.x.Text())
			}
		}
	default:
		output := r.x.Attr("output")
		if !strings.Contains(output, "State: VULNERABLE") && !strings.Contains(output, "State: LIKELY VULNERABLE") {
			return
		}
		if strings.HasPrefix(id, "smb") {
			port = smbPort
		}
		index, isNew := r.Vulnerability(id, "", "")
		if isNew {
			v := &r.Vulnerabilities[index]
			v.Title, v.Family = id, id
			scan.AddCVEs(v, output)
		}
		r.ran(id)
		scan.Find(h, twin.Finding{Vulnerability: index, Port: port})
	}
}

// readVulners reads the script's text, which every version writes: a line for each record, with its id, score and
// address. Records that are no CVE are advisories and exploits for the CVEs beside them.
func (r *report) readVulners(h *twin.Host, port twin.Port, output string) {
	var exploited []string
	first := len(h.Findings)
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		cves := scan.CVEs(fields[0])
		if slices.Contains(fields, "*EXPLOIT*") {
			exploited = append(exploited, cves...)
		}
		if len(cves) != 1 || len(cves[0]) != len(fields[0]) {
			continue
		}
		index, isNew := r.Vulnerability(cves[0], "", "")
		if isNew {
			r.Vulnerabilities[index] = twin.Vulnerability{
				Check: cves[0], Family: vulners, Title: cves[0], CVEs: cves, Score: scan.Score(fields[1]),
			}
		}
		scan.Find(h, twin.Finding{Vulnerability: index, Port: port})
	}
	for _, f := range h.Findings[first:] {
		v := &r.Vulnerabilities[f.Vulnerability]
		v.Exploit = v.Exploit || slices.Contains(exploited, v.Check)
	}
}
