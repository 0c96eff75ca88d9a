package nessus

import (
	"cmp"
	"slices"
	"strings"

	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

// scanInformation is the plugin whose output lists the scan's own settings.
const scanInformation = "19506"

// item is one result, from either format.
type item struct {
	host                  string // as the scanner calls it
	plugin, title, family string
	kind                  string // "local", "remote" or "combined"; empty in most CSV exports
	port                  twin.Port
	service               string
	severity              float64
	cves                  []string
	// By preference CVSS 3, 4 and 2: only the later versions tell a client's flaw from a server's.
	vectors, scores [3]string
	exploit         bool
	output          string // of scanInformation only: other plugins may print secrets
}

type report struct {
	*scan.Report
	ports   string          // the range last set
	noLogin map[string]bool // hosts of which the scanner says that it did not log in
}

func newReport() *report {
	return &report{Report: scan.NewReport("Nessus"), noLogin: map[string]bool{}}
}

// severityOf gives the lowest CVSS score of a severity, by number or by word. An unknown word is not taken for
// mere information.
func severityOf(text string) float64 {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "0", "none", "info", "informational", "passed":
		return 0
	case "1", "low":
		return 0.1
	case "3", "high":
		return 7
	case "4", "critical":
		return 9
	}
	return 4
}

func (r *report) add(h *twin.Host, it *item) {
	scan.Listen(h, twin.Service{Port: it.port, Name: it.service})
	if it.plugin == scanInformation {
		r.readSettings(h, it)
		return
	}
	if it.severity == 0 || it.family == "Policy Compliance" {
		return
	}
	index, isNew := r.Vulnerability(it.plugin, it.title, cmp.Or(it.vectors[:]...))
	v := &r.Vulnerabilities[index]
	if isNew {
		v.Title, v.Family, v.Exploit = scan.Line(it.title), strings.Clone(it.family), it.exploit
		v.Vector = strings.Clone(cmp.Or(it.vectors[:]...))
		v.Score = cmp.Or(scan.Score(cmp.Or(it.scores[:]...)), it.severity)
	}
	if isNew || len(it.cves) == 1 && strings.Count(it.cves[0], "-") == 2 { // Nessus's CSV has a row for each CVE
		scan.AddCVEs(v, strings.Join(it.cves, " "))
	}
	scan.Find(h, twin.Finding{Vulnerability: index, Port: it.port, NeedsLogin: it.needsLogin()})
}

// needsLogin errs towards yes, and finish takes that back where the scanner had no login to use. Without the
// plugin's type the port must tell: Nessus reports its local checks on no port, or on the one that it logs in by.
func (it *item) needsLogin() bool {
	if it.kind != "" {
		return !strings.EqualFold(it.kind, "remote")
	}
	return slices.Contains([]uint16{0, 22, 139, 445}, it.port.Number) || strings.Contains(it.family, "Local Security")
}

func (r *report) setLogin(h *twin.Host, host string, loggedIn bool) {
	h.Credentialed = loggedIn
	r.noLogin[strings.Clone(host)] = !loggedIn
}

func (r *report) readSettings(h *twin.Host, it *item) {
	for line := range strings.Lines(it.output) {
		name, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimSpace(value); strings.TrimSpace(name) {
		case "Credentialed checks":
			r.setLogin(h, it.host, strings.HasPrefix(value, "yes"))
		case "Port range":
			r.setPorts(value)
		case "Scanner IP":
			r.Scan.From = strings.Clone(value)
		}
	}
}

func (r *report) setPorts(list string) {
	if list == r.ports {
		return
	}
	r.ports, r.Scan.Profile = strings.Clone(list), strings.Clone(list)
	if strings.EqualFold(list, "all") {
		list = "1-65535"
	}
	r.Scan.Probed = twin.ParseProbed(twin.TCP, list)
}

func (r *report) finish() *scan.Report {
	for host, noLogin := range r.noLogin {
		if noLogin {
			findings := r.Host(host).Findings
			for i := range findings {
				findings[i].NeedsLogin = false
			}
		}
	}
	for i := range r.Hosts {
		// The DNS name is the one that people and the directory use.
		slices.SortStableFunc(r.Hosts[i].Names, func(a, b string) int {
			return cmp.Compare(min(1, strings.Count(b, ".")), min(1, strings.Count(a, ".")))
		})
	}
	return r.Report
}
