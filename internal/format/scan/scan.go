// Package scan holds what the readers of scanner reports share: a quick walk through XML, and a Report that gathers
// hosts, services and findings in whatever order a file gives them and keeps each vulnerability once.
package scan

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/width"

	"glacis/internal/twin"
)

// Report gathers one scan.
type Report struct {
	twin.Network
	Warnings []string

	hosts           map[string]int
	vulnerabilities map[[3]string]int32
}

// NewReport starts the report of a scanner.
func NewReport(scanner string) *Report {
	return &Report{
		Network:         twin.Network{Scan: &twin.Scan{Scanner: scanner}},
		hosts:           map[string]int{},
		vulnerabilities: map[[3]string]int32{},
	}
}

// Host returns the host that the scanner calls target, which is an address or a name. The pointer is good until the
// next call.
func (r *Report) Host(target string) *twin.Host {
	i, ok := r.hosts[target]
	if !ok {
		i = len(r.Hosts)
		r.hosts[strings.Clone(target)] = i
		r.Hosts = append(r.Hosts, twin.Host{})
		r.Identify(&r.Hosts[i], target)
	}
	return &r.Hosts[i]
}

// Identify gives a host another address or name. A mistyped address is kept as a name, so its findings are not lost.
func (r *Report) Identify(h *twin.Host, text string) {
	text = strings.TrimSuffix(strings.TrimSpace(text), ".")
	if text == "" || slices.ContainsFunc(h.Names, func(name string) bool { return strings.EqualFold(name, text) }) {
		return
	}
	if address, err := netip.ParseAddr(text); err == nil {
		if !slices.ContainsFunc(h.Interfaces, func(i twin.Interface) bool { return i.Address == address }) {
			h.Interfaces = append(h.Interfaces, twin.Interface{Address: address})
		}
		return
	}
	if strings.Trim(text, "0123456789.") == "" {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%q is not a valid address; it is taken as the host's name", text))
	}
	h.Names = append(h.Names, strings.Clone(text))
}

// Vulnerability returns the index of a check's vulnerability, and whether it is new and has yet to be described. A
// check that is rated differently from host to host has a vulnerability for each title and vector.
func (r *Report) Vulnerability(check, title, vector string) (index int32, isNew bool) {
	index, known := r.vulnerabilities[[3]string{check, title, vector}]
	if !known {
		check = strings.Clone(check)
		index = int32(len(r.Vulnerabilities))
		r.vulnerabilities[[3]string{check, strings.Clone(title), strings.Clone(vector)}] = index
		r.Vulnerabilities = append(r.Vulnerabilities, twin.Vulnerability{Check: check})
	}
	return index, !known
}

// Facts hands a report over, dated by the last host that the scanner finished.
func Facts(r *Report, err error) ([]*twin.Facts, error) {
	if err != nil {
		return nil, err
	}
	facts := &twin.Facts{Warnings: r.Warnings}
	facts.Network = r.Network
	for i := range r.Hosts {
		if seen := r.Hosts[i].Seen; seen.After(facts.Collected) {
			facts.Collected = seen
		}
	}
	if len(r.Hosts) == 0 {
		facts.Warnings = append(facts.Warnings, "the scan lists no host")
	}
	return []*twin.Facts{facts}, nil
}

// Listen notes an open port. The zero Port is none.
func Listen(h *twin.Host, s twin.Service) {
	if s.Port == (twin.Port{}) {
		return
	}
	// Reports keep a port's items together, so the last few services are enough to look at; merging drops the rest.
	for i := len(h.Services) - 1; i >= max(0, len(h.Services)-64); i-- {
		if h.Services[i].Port == s.Port {
			return
		}
	}
	h.Services = append(h.Services, s)
}

// Find notes a finding, unless it repeats the last one, as in reports that have a row for each CVE.
func Find(h *twin.Host, f twin.Finding) {
	if n := len(h.Findings); n == 0 || h.Findings[n-1] != f {
		h.Findings = append(h.Findings, f)
	}
}

var cvePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)CVE-\d{4}-\d{4,}`) })

// CVEs returns the CVE ids in a text, in upper case.
func CVEs(text string) []string {
	ids := cvePattern().FindAllString(text, -1)
	for i, id := range ids {
		ids[i] = strings.Clone(strings.ToUpper(id))
	}
	return ids
}

// AddCVEs adds the ids in a text to a vulnerability.
func AddCVEs(v *twin.Vulnerability, text string) {
	if slices.Contains(v.CVEs, text) {
		return
	}
	for _, id := range CVEs(text) {
		if !slices.Contains(v.CVEs, id) {
			v.CVEs = append(v.CVEs, id)
		}
	}
}

// Score reads a CVSS score, and gives 0 for anything else. A spreadsheet may have changed the decimal point to a
// comma, or dropped it: no score is above 10, so 98 was 9.8.
func Score(text string) float64 {
	score, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(width.Fold.String(text)), ",", ".", 1), 64)
	if err != nil || !(score > 0 && score <= 100) {
		return 0
	}
	if score > 10 {
		return score / 10
	}
	return score
}

// Line makes one line of a title that a pretty-printer has wrapped.
func Line(text string) string { return strings.Clone(strings.Join(strings.Fields(text), " ")) }

// Epoch reads seconds since 1970, and gives the zero time for anything else.
func Epoch(text string) time.Time {
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}
