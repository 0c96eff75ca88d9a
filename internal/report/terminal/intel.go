package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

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
	for _, src := range sources {
		if src.Incomplete {
			s.hang("  ", yellow(`An earlier Glacis read %s. Import it again, or run "glacis intel update attack", to add its groups, `+
				"software, campaigns, assets and detections.", src.Name))
		}
	}
}

func (s *Screen) knowledgeChange(c *workspace.Change) {
	s.Knowledge(c.Knowledge)
	s.gap()
	if in := c.Indicators; in != nil {
		s.Line("Read %s, of which traffic can show %s. \"glacis detect\" watches for %s in all.", look.Count(in.Read, "indicator", "indicators"), look.Number(in.Watched), look.Number(in.Total))
	}
	for _, id := range c.Reports[:min(len(c.Reports), 3)] {
		s.Line("See what a report names with: glacis intel show %s", id)
	}
	for _, name := range c.Forgotten {
		s.Line("Removed %s from the threat knowledge.", name)
	}
}

// Chain prints what is known around a subject. A predicted link is marked in words and by a "?".
func (s *Screen) Chain(c *workspace.Chain) {
	t := c.Subject
	s.Heading("%s", strings.TrimSpace(t.ID+"  "+t.Name))
	about := facts(t)
	if !t.Published.IsZero() {
		about = append(about, "published "+look.Date(t.Published))
	}
	if len(t.Sources) > 0 {
		about = append(about, "from "+strings.Join(t.Sources, ", "))
	}
	for _, line := range []styled{faint("%s", strings.Join(about, " · ")), sprint("%s", excerpt(t.Text, 700))} {
		if lipgloss.Width(string(line)) > 0 {
			s.hang("  ", line)
		}
	}
	for _, k := range c.Related {
		s.hang("  "+faint("%s ", k.Relation), sprint("%s", firstOf(k.IDs, 8)))
	}
	s.lines("Affects", c.Affected, c.Totals["Product"])
	for _, list := range []struct {
		title, kind string
		topics      []workspace.Topic
	}{{"Vulnerabilities", "CVE", c.CVEs}, {"Weaknesses", "CWE", c.Weaknesses}, {"Attack patterns", "CAPEC", c.Patterns},
		{"Techniques", "Technique", c.Techniques}, {"Mitigations", "Mitigation", c.Mitigations}, {"Threat reports", "Report", c.Reports}} {
		if len(list.topics) > 0 {
			s.Heading("%s", list.title)
			s.topics(list.topics, t.ID)
			s.more(c.Totals[list.kind], len(list.topics), "")
		}
	}
	s.lines("Advice", t.Advice[:min(len(t.Advice), 3)], len(t.Advice))
	if c.HasEstate {
		s.hosts(c)
	}
}

func (s *Screen) lines(title string, lines []string, total int) {
	if len(lines) > 0 {
		s.Heading("%s", title)
	}
	for _, line := range lines {
		s.hang("  ", sprint("%s", excerpt(line, 300)))
	}
	s.more(total, len(lines), "")
}

func (s *Screen) topics(topics []workspace.Topic, subject string) {
	var rows [][]styled
	for _, t := range topics {
		id := cyan("%s", t.ID)
		if t.Predicted {
			id = yellow("%s ?", t.ID)
		}
		rows = append(rows, []styled{id, sprint("%s", excerpt(cmp.Or(t.Name, t.Text, "(no record imported)"), 90))})
		if about := append(facts(t), ways(t, subject)...); len(about) > 0 {
			rows = append(rows, []styled{"", faint("%s", strings.Join(about, " · "))})
		}
	}
	s.table("l", rows)
}

func facts(t workspace.Topic) (about []string) {
	add := func(applies bool, text string) {
		if applies {
			about = append(about, text)
		}
	}
	add(t.Status != "", t.Status)
	add(t.CVSS > 0, fmt.Sprintf("CVSS %.1f", t.CVSS))
	add(!t.Exploited.IsZero(), "known to be exploited")
	add(t.Ransomware, "used by ransomware")
	add(t.EPSS > 0, "EPSS "+look.Percent(t.EPSS))
	add(t.Usage == "Discouraged" || t.Usage == "Prohibited", strings.ToLower(t.Usage)+" for mapping")
	return about
}

// ways says how a topic is linked: who published its link to the subject, else through what, and any best prediction.
func ways(t workspace.Topic, subject string) (about []string) {
	var through []string
	var best *workspace.TopicLink
	other := func(l *workspace.TopicLink) string { return map[bool]string{true: l.To, false: l.From}[l.From == t.ID] }
	for i := range t.Links {
		switch l := &t.Links[i]; {
		case l.Predicted:
			if best == nil || l.Score > best.Score {
				best = l
			}
		case other(l) == subject:
			about = append(about, strings.TrimSuffix(strings.Join(l.Sources, ", ")+": "+l.Note, ": "))
		default:
			through = append(through, other(l))
		}
	}
	if len(through) > 0 {
		about = append(about, "through "+firstOf(through, 3))
	}
	if best != nil {
		text := "predicted, " + look.Percent(best.Score)
		if other(best) != subject {
			text += ", through " + other(best)
		}
		about = append(about, strings.TrimSuffix(text+": "+best.Evidence, ": "))
	} else if t.Predicted {
		about = append(about, "rests on a prediction")
	}
	return about
}

func (s *Screen) hosts(c *workspace.Chain) {
	s.Heading("Our hosts")
	if len(c.Hosts) == 0 {
		s.hang("  ", "No scanned host has a CVE that is known to be linked to this.")
	}
	var rows [][]styled
	for _, h := range c.Hosts {
		found := firstOf(h.CVEs, 3)
		if len(h.Inferred) > 0 {
			found = strings.TrimPrefix(found+"; inferred from a version: "+firstOf(h.Inferred, 3), "; ")
		}
		if h.Predicted {
			found += " (linked by prediction only)"
		}
		rows = append(rows, []styled{sprint("%s", h.Name), sprint("%s", found)})
	}
	s.table("l", rows)
	s.more(c.Totals["Host"], len(c.Hosts), "")
}

func firstOf(items []string, most int) string {
	text := strings.Join(items[:min(len(items), most)], ", ")
	if len(items) > most {
		text += " and " + look.Number(len(items)-most) + " more"
	}
	return text
}

func excerpt(text string, most int) string {
	if letters := []rune(text); len(letters) > most {
		return strings.TrimSpace(string(letters[:most-1])) + "…"
	}
	return text
}
