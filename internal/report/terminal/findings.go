package terminal

import (
	"fmt"
	"slices"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Findings prints every finding.
func (s *Screen) Findings(found *workspace.Findings) {
	s.Heading("%s, with the share of %s that can use each", look.Count(found.Total, "finding", "findings"), look.Count(found.Accounts, "account", "accounts"))
	s.findings(found.Findings, true)
	s.more(found.Total, len(found.Findings), " (--top 0 shows all)")
}

func (s *Screen) findings(findings []workspace.Finding, withFixes bool) {
	var rows [][]styled
	for _, f := range findings {
		text := sprint("%s", f.Title)
		if f.Objects > 1 {
			text += faint(" Likewise for %s more in %s.", look.Number(f.Objects-1), f.Tier)
		} else if f.Tier != "" && !f.To.TierZero {
			text += faint(" (%s)", f.Tier)
		}
		if f.Stale {
			text += yellow(" Not seen in the newest collection.")
		}
		if f.Accepted != nil {
			text += yellow(" Accepted by %s until %s.", f.Accepted.Owner, f.Accepted.Expires)
		}
		rows = append(rows, []styled{red("%s", look.Percent(f.ExposedShare)), cyan("%s", f.Kind), text})
		if withFixes && f.Fix != nil {
			rows = append(rows, []styled{"", "", faint("%s  %s", f.Fix.ID, f.Fix.Action)})
		}
	}
	s.table("rl", rows)
}

// findingsInBrief counts the findings, and shows the two sorts that a mean over all accounts hides.
func (s *Screen) findingsInBrief(a *workspace.Analysis) {
	if a.FindingCount == 0 {
		return
	}
	quiet := slices.DeleteFunc(slices.Clone(a.Findings), func(f workspace.Finding) bool { return !f.Direct && f.Kind != workspace.PasswordFinding })
	if len(quiet) == 0 {
		s.Heading("%s", look.Count(a.FindingCount, "finding", "findings"))
		quiet = a.Findings
	} else {
		s.Heading("%s", look.Count(a.FindingCount, "finding", "findings, among them"))
	}
	s.findings(quiet[:min(len(quiet), findingsShown)], false)
}

// Diff prints what changed between two imports.
func (s *Screen) Diff(d *workspace.Diff, top int) {
	s.hang("", bold("Risk %s → %s", risk(d.Risk), risk(d.RiskAfter))+
		sprint(" from import %d (%s) to import %d (%s)", d.Before.Import, look.Date(d.Before.Collected), d.After.Import, look.Date(d.After.Collected)))
	signed := func(x float64) styled { return styled(fmt.Sprintf("%+.2f", x)) }
	s.table("r", [][]styled{
		{signed(d.ExposureChange), sprint("from exposure: %s newly exposed, %s no longer", look.Count(d.NewlyExposed, "entry", "entries"), look.Number(d.NoLongerExposed))},
		{signed(d.AccountsChange), sprint("from the entries themselves: %s added, %s gone", look.Number(d.EntriesAdded), look.Number(d.EntriesRemoved))},
	})
	paths := func(title string, paths []workspace.Path) {
		if len(paths) > 0 {
			s.Heading("%s", title)
			s.briefPaths(paths)
		}
	}
	findings := func(title string, findings []workspace.Finding) {
		if shown := len(findings); shown > 0 {
			if top > 0 {
				shown = min(shown, top)
			}
			s.Heading("%s", title)
			s.findings(findings[:shown], false)
			s.more(len(findings), shown, " (--top 0 shows all)")
		}
	}
	if len(d.NewInTierZero) > 0 {
		s.Heading("New in Tier Zero, and so no longer counted as entries")
		s.hang("  ", red("%s", some(d.NewInTierZero, len(d.NewInTierZero))))
	}
	paths("New paths", d.New)
	paths("Fixed paths", d.Fixed)
	paths("Paths not seen again, which still count", d.NotSeen)
	findings("New findings", d.NewFindings)
	findings("Fixed findings", d.FixedFindings)
	if len(d.New)+len(d.Fixed)+len(d.NotSeen)+len(d.NewFindings)+len(d.FixedFindings) == 0 {
		s.gap()
		s.Line("No path or finding is new or fixed.")
	}
}
