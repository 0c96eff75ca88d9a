package openvas

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

const scanner = "OpenVAS"

// result is one result, from either format.
type result struct {
	host, name         string
	port               twin.Port
	oid, title, family string
	cves, vector       string
	score, threat      string
	method             string // how it was detected
	text               string // looked at, never kept: it may quote a password
	seen               time.Time
}

// parsePort reads "443/tcp", "general/tcp" and the older "https (443/tcp)".
func parsePort(text string) (twin.Port, error) {
	if _, inner, ok := strings.Cut(text, "("); ok && !strings.Contains(text, "IANA") {
		text = strings.TrimSuffix(inner, ")")
	}
	text, _, _ = strings.Cut(text, " ")
	number, transport, _ := strings.Cut(text, "/")
	return twin.ParsePort(transport, number)
}

func (res *result) addTo(r *scan.Report) {
	h := r.Host(res.host)
	r.Identify(h, res.name)
	if res.seen.After(h.Seen) {
		h.Seen = res.seen.UTC()
	}
	// The CVE scanner matches products to CVEs, and gives the port only in its text.
	if _, place, ok := strings.Cut(res.text, "The product was found at: "); ok && res.port == (twin.Port{}) {
		place, _, _ = strings.Cut(place, ".")
		res.port, _ = parsePort(place)
	}
	scan.Listen(h, twin.Service{Port: res.port})

	score := scan.Score(res.score)
	if slices.Contains([]string{"log", "debug", "false positive", "error"}, strings.ToLower(res.threat)) ||
		score == 0 && res.threat == "" && res.score != "" {
		return
	}
	index, isNew := r.Vulnerability(cmp.Or(res.oid, res.title), res.title, res.vector)
	if isNew {
		v := &r.Vulnerabilities[index]
		v.Title, v.Family, v.Vector, v.Score = scan.Line(res.title), scan.Line(res.family), strings.Clone(res.vector), score
		v.Exploit = res.method == "exploit"
		scan.AddCVEs(v, res.cves+" "+res.oid)
	}
	scan.Find(h, twin.Finding{Vulnerability: index, Port: res.port, NeedsLogin: res.needsLogin()})
}

// needsLogin errs towards yes where the report does not say how a result was detected.
func (res *result) needsLogin() bool {
	if res.method != "" {
		return !strings.HasPrefix(res.method, "remote") && res.method != "exploit"
	}
	return res.port == twin.Port{} || strings.Contains(res.family, "Local Security") ||
		strings.Contains(res.family, "Bulletins") || strings.Contains(res.text, "File checked:")
}
