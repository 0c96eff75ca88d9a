package terminal

import (
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Knowledge prints each source of threat knowledge with its version and age.
func (s *Screen) Knowledge(sources []workspace.KnowledgeSource) {
	if len(sources) == 0 {
		return
	}
	s.Heading("Threat knowledge")
	var rows [][]string
	for _, src := range sources {
		date, age, note := "undated", "", ""
		if src.AgeDays != nil {
			date, age = src.Date.Format("2006-01-02"), look.Count(*src.AgeDays, "day", "days")
		}
		switch {
		case src.Changed != nil && *src.Changed == 0:
			note = "nothing newer"
		case src.Changed != nil:
			note = look.Number(*src.Changed) + " new or changed"
		case !src.Checked.IsZero():
			note = "checked " + src.Checked.Format("2006-01-02")
		}
		rows = append(rows, []string{src.Name, src.Version, date, age, look.Number(src.Entries), note})
	}
	s.Table("lllrr", []string{"Source", "Version", "Date", "Age", "Entries", ""}, rows)
}

func (s *Screen) knowledgeChange(c *workspace.Change) {
	s.Knowledge(c.Knowledge)
	s.gap()
	for _, id := range c.Reports[:min(len(c.Reports), 3)] {
		s.Line("See what a report names with: glacis intel show %s", id)
	}
	for _, name := range c.Forgotten {
		s.Line("Removed %s from the threat knowledge.", name)
	}
}
