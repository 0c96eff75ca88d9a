package terminal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// The summary shows this much of each list, so that it fits a screen or two.
const (
	targetsShown  = 6
	pathsShown    = 3
	findingsShown = 5
)

func risk(r *float64) string {
	if r == nil {
		return "not assessed"
	}
	return look.Risk(*r)
}

// Analysis prints the summary of a whole answer.
func (s *Screen) Analysis(a *workspace.Analysis) {
	if a.Simulated {
		s.hang("", faint("A simulated company: %s.", counts(a.Nodes, 4)))
		s.gap()
	}
	s.summary(&a.Summary, headline(&a.Plan))
	if len(a.Paths) > 0 {
		s.Heading("Likeliest paths")
		s.RankedBy(a.Model)
		s.briefPaths(a.Paths[:min(len(a.Paths), pathsShown)])
	}
	for _, c := range a.Classes {
		if len(c.Paths) > 0 && len(a.Classes) > 1 && c.Name != "accounts" {
			s.Heading("From %s", c.Name)
			s.briefPaths(c.Paths[:min(len(c.Paths), pathsShown)])
		}
	}
	s.fixTable(&a.Plan)
	if a.Decoys != nil {
		s.decoyTable(a.Decoys)
	}
	s.findingsInBrief(a)
}

func headline(p *workspace.Plan) styled {
	if len(p.Fixes) == 0 || p.Risk == nil {
		return ""
	}
	return sprint(", or %s after %s", green("%s", risk(p.RiskAfter)), look.Count(len(p.Fixes), "fix", "fixes"))
}

func (s *Screen) summary(sum *workspace.Summary, after styled) {
	if sum.Risk == nil {
		s.hang("", bold("Risk not assessed"))
	} else if sum.Bounded {
		s.hang("", bold("Risk at most %s of 100", risk(sum.Risk))+after)
	} else {
		s.hang("", bold("Risk %s of 100", risk(sum.Risk))+after)
	}
	var classes []string
	for _, c := range sum.Classes {
		if c.Name != "internet" {
			classes = append(classes, look.Number(c.Exposed)+" of "+look.Number(c.Entries)+" ("+c.Name+")")
		} else if c.Exposed > 0 {
			classes = append(classes, "the internet")
		}
	}
	if sum.From != nil {
		s.Line("For an intruder who starts at %s.", sum.From.Name)
	} else if sum.Risk != nil {
		s.Line("Entries with a path to a target: %s.", cmp.Or(strings.Join(classes, ", "), "none"))
	}
	if sum.Admins > 0 && sum.From == nil {
		s.hang("", faint("Not counted as entries: %s in Tier Zero.", look.Count(sum.Admins, "account", "accounts")))
	}
	s.targets(sum.Targets, "Target")
}

func (s *Screen) targets(targets []workspace.Target, title string) {
	if len(targets) == 0 {
		return
	}
	rows := [][]styled{{faint("%s", title), faint("Worst path"), faint("Exposed entries")}}
	for _, t := range targets[:min(len(targets), targetsShown)] {
		row := []styled{sprint("%s", t.Name), "-", "no known path"}
		if t.Exposed > 0 {
			row[1], row[2] = red("%s", look.Percent(*t.Worst)), sprint("%s (%s)", look.Percent(t.ExposedShare), look.Number(t.Exposed))
		}
		if t.Status == workspace.NotAssessed && t.Exposed > 0 {
			row[2] += yellow(" at least; not assessed: %s", t.Missing)
		} else if t.Status == workspace.NotAssessed {
			row[2] = yellow("not assessed: %s", t.Missing)
		}
		rows = append(rows, row)
	}
	s.gap()
	s.table("lr", rows)
	if rest := targets[len(rows)-1:]; len(rest) > 0 {
		byStatus, worst := map[string]int{}, 0.0
		for _, t := range rest {
			byStatus[t.Status]++
			worst = max(worst, *cmp.Or(t.Worst, new(0.0)))
		}
		s.more(len(rest), 0, ": "+counts(byStatus, 3)+"; worst path "+look.Percent(worst))
	}
}

// counts words the largest of some counts.
func counts(byKind map[string]int, most int) string {
	kinds := slices.SortedFunc(maps.Keys(byKind), func(a, b string) int { return cmp.Or(cmp.Compare(byKind[b], byKind[a]), cmp.Compare(a, b)) })
	var parts []string
	for _, kind := range kinds[:min(len(kinds), most)] {
		parts = append(parts, look.Number(byKind[kind])+" "+kind)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

// Status prints what a workspace knows.
func (s *Screen) Status(st *workspace.Status) {
	s.summary(&st.Summary, "")
	s.Heading("Sources")
	s.sources(st.Sources)
	s.Knowledge(st.Knowledge)
	s.Heading("Nodes")
	s.hang("  ", sprint("%s; %s only referred to", counts(st.Nodes, len(st.Nodes)), look.Number(st.Referenced)))
	if len(st.Elements) > 0 {
		s.hang("  ", sprint("In the plant: %s", counts(st.Elements, len(st.Elements))))
	}
	s.Heading("Steps")
	s.hang("  ", sprint("%s", counts(st.Steps, len(st.Steps))))
	if len(st.Models) > 0 {
		s.Heading("Models")
	}
	for _, m := range st.Models {
		s.hang("  ", sprint("%s (%s), trained on %s. %s", m.Name, m.Method, m.Data, m.Use()))
	}
}

func (s *Screen) sources(sources []workspace.Source) {
	var rows [][]string
	for _, src := range sources {
		collected := src.Collected.Format("2006-01-02 15:04")
		if !src.Dated {
			collected = "undated"
		}
		if src.Site != "" {
			src.Name += " (site " + src.Site + ")"
		}
		rows = append(rows, []string{look.Number(src.ID), look.Number(src.Import), collected, src.Format, src.Name})
	}
	s.Table("rrll", []string{"Source", "Import", "Collected (UTC)", "Format", "Name"}, rows)
}

// Change prints what an import or a removal did.
func (s *Screen) Change(c *workspace.Change) {
	list := func(title string, sources []workspace.Source) {
		if len(sources) > 0 {
			s.Heading("%s", title)
			s.sources(sources)
		}
	}
	list("Imported", c.Added)
	list("Already imported, so nothing changed", c.Known)
	if len(c.Known) > 0 && !c.Known[0].Dated {
		s.hang("  ", faint("If this is a new collection with the same content, give its time with --collected-at."))
	}
	list("Removed", c.Removed)
	s.knowledgeChange(c)
	if r := c.Alerts; r != nil {
		s.Line(`Read %s: %s new, in %s; %s quieted, %s matching no node. See "glacis incidents".`, look.Count(r.Accepted+r.Duplicates, "alert", "alerts"),
			look.Number(r.Accepted), look.Count(len(r.Incidents), "incident", "incidents"), look.Number(r.Suppressed), look.Number(r.Unmatched))
	}
	if len(c.Nodes) > 0 || len(c.Removed) > 0 {
		s.gap()
		s.Line("The workspace has %s.", counts(c.Nodes, len(c.Nodes)))
	}
}
