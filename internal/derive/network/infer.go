package network

import (
	"cmp"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// Software calls yield with each product of a host whose vulnerabilities are to be inferred from its version: those of
// services without findings. A scanner that logged in has seen the patches themselves, and its silence is believed.
func Software(a *twin.Asset, yield func(twin.Service)) {
	for _, s := range a.Services {
		if cmp.Or(s.Product, s.CPE) != "" && (!a.Scanned || !a.Credentialed) &&
			!slices.ContainsFunc(a.Findings, func(f twin.Finding) bool { return f.Port == s.Port }) {
			yield(s)
		}
	}
}

// Inference is a CVE that a product's version has.
type Inference struct {
	CVE   string
	Score float64
	// WindowsOnly is set if it has it only on Windows.
	WindowsOnly bool
}

// Infer adds findings to a twin for the CVEs that its services have by their versions. Such a twin is not to be stored.
func Infer(t *twin.Twin, cvesOf func(twin.Service) []Inference) {
	type software struct {
		product, cpe string
		windows      bool
	}
	all, made := slices.Clip(t.Network.Vulnerabilities), map[software][2]int{}
	for i := range t.Assets {
		a := &t.Assets[i]
		var inferred []twin.Finding
		Software(a, func(s twin.Service) {
			key := software{s.Product, s.CPE, a.OS == "" || strings.Contains(strings.ToLower(a.OS), "windows")}
			span, ok := made[key]
			if !ok {
				span[0] = len(all)
				for _, c := range cvesOf(s) {
					if key.windows || !c.WindowsOnly {
						all = append(all, twin.Vulnerability{Title: "inferred from the version, " + cmp.Or(s.Product, s.CPE),
							CVEs: []string{c.CVE}, Score: c.Score, Inferred: true})
					}
				}
				span[1] = len(all)
				made[key] = span
			}
			for v := span[0]; v < span[1]; v++ {
				inferred = append(inferred, twin.Finding{Vulnerability: int32(v), Port: s.Port})
			}
		})
		if len(inferred) > 0 {
			a.Findings = slices.Concat(a.Findings, inferred)
			slices.SortStableFunc(a.Findings, func(x, y twin.Finding) int { return twin.ComparePorts(x.Port, y.Port) })
		}
	}
	t.Network.Vulnerabilities = all
}

// inferredServices counts the services of a host that have inferred findings.
func (d *derivation) inferredServices(a *twin.Asset) (n int) {
	for i, f := range a.Findings {
		if d.t.Network.Vulnerabilities[f.Vulnerability].Inferred && (i == 0 || a.Findings[i-1].Port != f.Port) {
			n++
		}
	}
	return n
}
