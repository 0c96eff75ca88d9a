package terminal

import (
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

func (s *Screen) fixTable(p *workspace.Plan) {
	if len(p.Fixes) == 0 {
		if p.Risk != nil && *p.Risk > 0 {
			s.gap()
			s.Line("No fix within a budget of %v lowers the risk.", p.Budget)
		}
		return
	}
	s.Heading("Fixes")
	rows := [][]styled{{"", faint("Risk left"), faint("Cuts off"), faint("Id"), faint("Action")}}
	for i, f := range p.Fixes {
		action := sprint("%s", f.Action)
		for _, tag := range []struct {
			applies bool
			text    string
		}{{f.WithNext, "pays with the next"}, {f.Inferred, "place inferred"}, {f.Needed, "a service may need this"}, {f.Outage, "needs an outage"}} {
			if tag.applies {
				action += yellow(" (%s)", tag.text)
			}
		}
		rows = append(rows, []styled{sprint("%d", i+1), green("%s", look.Risk(f.RiskAfter)), sprint("%s", look.Number(f.CutOff)), faint("%s", f.ID), action})
	}
	s.table("rrrl", rows)
}

// Plan prints fixes with how to make each.
func (s *Screen) Plan(p *workspace.Plan) {
	s.summary(&p.Summary, headline(p))
	if s.fixTable(p); len(p.Fixes) > 0 {
		s.targets(p.TargetsAfter, "Target afterwards")
	}
	for i, f := range p.Fixes {
		s.gap()
		s.hang(bold("%d. ", i+1), bold("%s", f.Action))
		var rows [][]styled
		for _, caution := range f.Cautions {
			rows = append(rows, []styled{yellow("Caution"), sprint("%s", caution)})
		}
		if f.CutOff > 0 {
			rows = append(rows, []styled{faint("Cuts off"), sprint("%s", some(f.Accounts, f.CutOff))})
		}
		s.table("l", append(rows, [][]styled{{faint("How"), sprint("%s", f.How)}, {faint("Confirm"), sprint("%s", f.Confirm)},
			{faint("Who loses"), sprint("%s", f.Loses)}, {faint("Undo"), sprint("%s", f.Undo)}}...))
	}
	if len(p.Accepted) > 0 {
		s.Heading("Accepted risks, not proposed but still counted")
	}
	for _, a := range p.Accepted {
		s.hang("  "+faint("%s  ", a.ID), sprint("%s (%s, until %s)", a.Action, a.Owner, a.Expires))
	}
}

// some names a few of so many nodes.
func some(nodes []workspace.Node, total int) string {
	return listed(each(nodes, func(n workspace.Node) string { return n.Short }), 4, total)
}

// Accepted confirms an acceptance.
func (s *Screen) Accepted(a *workspace.Acceptance) {
	s.Line("Not proposed until after %s, since %s accepts the risk: %s", a.Expires, a.Owner, a.Action)
}

// Withdrawn confirms that an acceptance was taken back.
func (s *Screen) Withdrawn(id string) { s.Line("The fix %s may be proposed again.", id) }
