package terminal

import (
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Detection prints the incidents in a recording.
func (s *Screen) Detection(d *workspace.Detection) {
	var read []string
	if d.Read.Packets > 0 {
		read = append(read, look.Count(int(d.Read.Packets), "packet or row", "packets or rows")+" with "+look.Count(int(d.Read.Messages), "message", "messages")+" of plant protocols")
	}
	if d.Read.Readings > 0 || len(read) == 0 {
		read = append(read, look.Count(int(d.Read.Readings), "reading", "readings"))
	}
	if d.Simulated {
		read[len(read)-1] += ", all simulated"
	}
	s.Heading("%s in %s", look.Count(len(d.Alerts), "incident", "incidents"), strings.Join(read, " and "))
	for _, a := range d.Alerts {
		s.gap()
		s.Detected(a)
	}
}

// Detected prints one incident.
func (s *Screen) Detected(a workspace.Detected) {
	lasted := "for " + look.Span(a.Start, a.End)
	if a.Open {
		lasted = "begins"
	}
	title := red("%s", a.Class)
	if a.Technique != "" {
		title += sprint(" · %s", strings.TrimSpace(strings.TrimPrefix(a.Technique, a.Class)+" "+a.TechniqueName))
	}
	if a.Mapping == "model-labelled" {
		title += faint(" (model-labelled)")
	}
	s.hang(bold("%s  ", look.Moment(a.Start)), title+faint(" · %s · score %.2f, by %s", lasted, a.Score, string(a.Basis)))
	for _, e := range a.Evidence[:min(len(a.Evidence), 5)] {
		s.hang("    ", sprint("%s", e.Text))
	}
}
