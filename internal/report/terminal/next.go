package terminal

import (
	"fmt"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// listed joins the first few names, and counts the rest.
func listed(names []string, shown, total int) string {
	if names = names[:min(len(names), shown)]; total > len(names) {
		return strings.Join(names, ", ") + " and " + look.Number(total-len(names)) + " more"
	}
	return strings.Join(names, ", ")
}

func each[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}

func idAndName(n workspace.Named) string { return n.ID + " " + n.Name }

// Forecast prints what an intruder is predicted to do next.
func (s *Screen) Forecast(f *workspace.Forecast) {
	seen := strings.Join(each(f.Observed, func(t workspace.Technique) string {
		if t.Given != "" {
			return fmt.Sprintf("%s (given as %s)", idAndName(t.Named), t.Given)
		}
		return idAndName(t.Named)
	}), " → ")
	if f.Asset != nil {
		seen += ", at " + f.Asset.Name
	}
	s.hang(faint("Observed  "), sprint("%s", seen))
	s.Heading("Predicted next")
	for _, p := range f.Techniques {
		s.prediction(p)
	}
	if len(f.Chains) > 0 {
		s.Heading("Predicted chains")
	}
	for i, c := range f.Chains {
		s.hang(sprint("  %d. ", i+1), sprint("%s", strings.Join(each(c.Techniques, func(p workspace.Prediction) string {
			return fmt.Sprintf("%s (%s)", idAndName(p.Named), look.Percent(p.Score))
		}), " → ")))
	}
	if len(f.Unseen) > 0 {
		s.Heading("Perhaps used already, unnoticed")
		s.hang("  ", sprint("%s", strings.Join(each(f.Unseen, func(p workspace.Prediction) string { return idAndName(p.Named) }), "; ")))
	}
	s.gap()
	s.hang("", faint("Predicted by the model %s, method %s.", f.Model.Name, f.Model.Method))
}

func (s *Screen) prediction(p workspace.Prediction) {
	tactics := strings.Join(each(p.Tactics, func(t workspace.Named) string { return t.Name }), ", ")
	s.hang(yellow("%6s  ", look.Percent(p.Score)), bold("%s", idAndName(p.Named))+faint(" (%s)", tactics))
	detail := func(label, text string) {
		if text != "" {
			s.hang("        "+styled(fmt.Sprintf("%s%s", faint("%s", label), strings.Repeat(" ", 10-len(label)))), sprint("%s", text))
		}
	}
	detail("Why", p.Reason)
	detail("Watch", listed(p.Watch, 4, len(p.Watch)))
	detail("Analytics", listed(each(p.Analytics, func(n workspace.Named) string { return n.ID }), 4, len(p.Analytics)))
	hit := listed(each(p.Assets, func(n workspace.Scored) string { return n.Short + " " + look.Percent(n.Score) }), 3, p.AssetCount)
	if p.Basis != "" && hit == "" {
		hit = "none known"
	}
	if p.Basis != "" {
		detail("Could hit", hit+" ("+p.Basis+")")
	}
	detail("And so", listed(each(p.Elements, func(e workspace.Element) string { return e.Name }), 3, len(p.Elements)))
}

func (s *Screen) elements(elements []workspace.Element, shown int) {
	var rows [][]styled
	for _, e := range elements[:min(len(elements), shown)] {
		rows = append(rows, []styled{sprint("%s", look.Percent(e.Score)), faint("%s", e.Kind), sprint("%s", e.Name) + faint(" through %s", e.Through.Short)})
	}
	s.table("rl", rows)
	s.more(len(elements), shown, "")
}

// Assets prints hosts in a table, or one host with all that is known of it.
func (s *Screen) Assets(list *workspace.Assets) {
	if list.Total == 0 {
		s.Line("No such host is in a scan, an inventory or a capture.")
		return
	}
	var rows [][]string
	for _, a := range list.Assets {
		rows = append(rows, []string{a.Name, a.Type + " " + a.TypeName, strings.Join(a.Zones, ", "), listed(each(a.Runs, func(e workspace.Element) string { return e.Name }), 1, len(a.Runs))})
	}
	s.Table("lll", []string{"Host", "Asset type", "Zones", "Runs"}, rows)
	if s.more(list.Total, len(rows), ""); list.Total > 1 {
		return
	}
	section := func(title, layout string, header []string, rows [][]string) {
		if len(rows) > 0 {
			s.Heading("%s", title)
			s.Table(layout, header, rows)
		}
	}
	var runs, flows, sightings [][]string
	for _, e := range list.Assets[0].Runs {
		runs = append(runs, []string{e.Kind, e.Name})
	}
	for _, f := range list.Assets[0].Flows {
		flows = append(flows, []string{f.From.Short, f.To.Short, f.Protocol, f.Source, f.Data})
	}
	for _, t := range list.Assets[0].Sightings {
		how := "observed"
		if t.Predicted {
			how = "predicted, " + look.Percent(t.Score)
		}
		sightings = append(sightings, []string{t.Time.Format("2006-01-02 15:04"), t.Technique, how})
	}
	section("Runs", "l", []string{"Kind", "Element"}, runs)
	section("Data flows", "llll", []string{"From", "To", "Protocol", "Known from", "Data"}, flows)
	section("Recorded techniques", "ll", []string{"Time (UTC)", "Technique", ""}, sightings)
}
