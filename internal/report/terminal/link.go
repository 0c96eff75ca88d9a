package terminal

import (
	"slices"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// LinkPredictions prints each CVE's published and predicted links.
func (s *Screen) LinkPredictions(p *workspace.LinkPredictions) {
	for _, cve := range p.CVEs {
		s.Heading("%s", cve.ID)
		for _, l := range slices.Concat(cve.Weaknesses, cve.Techniques) {
			lead, note := sprint("  %-8s published       ", l.ID), sprint("")
			if l.Predicted {
				lead, note = sprint("  %-8s %s %5s ", l.ID, yellow("predicted"), look.Percent(l.Score)), sprint(" Evidence: %s.", l.Evidence)
			}
			if l.Mapping != "" {
				note = sprint("%s %s", note, yellow("Mapping to it is %s by MITRE.", strings.ToLower(l.Mapping)))
			}
			if l.Name != "" {
				l.Name += "."
			}
			s.hang(lead, sprint("%s%s", l.Name, note))
		}
	}
}
