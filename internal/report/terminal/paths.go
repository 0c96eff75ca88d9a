package terminal

import (
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

func alike(p workspace.Path) styled {
	if p.Entries < 2 {
		return ""
	}
	return faint(" and %s like it", look.Number(p.Entries-1))
}

func predicted(p workspace.Path) styled {
	if p.Predicted == nil {
		return ""
	}
	return yellow(" (predicted share %s)", look.Percent(*p.Predicted))
}

// RankedBy names the model that ordered what follows, if one did.
func (s *Screen) RankedBy(m *workspace.ModelNote) {
	if m != nil {
		s.hang("", yellow("The order is predicted by %s.", m.Origin())+faint(" Likelihoods are the table's; --rank table orders by them."))
	}
}

// briefPaths prints each path as one chain of names.
func (s *Screen) briefPaths(paths []workspace.Path) {
	var rows [][]styled
	for _, p := range paths {
		chain := sprint("%s", p.From.Short) + alike(p)
		for _, step := range p.Steps {
			if !step.Side {
				chain += faint(" →") + cyan("%s", step.Kind) + faint("→ ") + sprint("%s", step.To.Short)
			}
		}
		rows = append(rows, []styled{red("%s", look.Percent(p.Likelihood)), chain + predicted(p)})
	}
	s.table("r", rows)
}

// Paths prints each step of each path.
func (s *Screen) Paths(paths []workspace.Path) {
	if len(paths) == 0 {
		s.Line("No path is known.")
	}
	for i, p := range paths {
		s.gap()
		s.hang(bold("%d. ", i+1), bold("%s", p.From.Name)+alike(p)+bold(" to %s", p.To.Name)+", likelihood "+red("%s", look.Percent(p.Likelihood))+predicted(p))
		var rows [][]styled
		for _, step := range p.Steps {
			text := sprint("%s", step.Explanation)
			aside := func(when bool, format string, a ...any) {
				if when {
					text += " " + faint(format, a...)
				}
			}
			var needs []string
			for _, n := range step.Needs {
				needs = append(needs, n.Short)
			}
			aside(step.Note != "", "(%s)", step.Note)
			aside(len(needs) > 0, "It also needs %s.", strings.Join(needs, " and "))
			aside(len(step.Also) > 0, "Also by %s.", strings.Join(step.Also, ", "))
			aside(step.Stale, "Not seen in the newest collection.")
			for _, f := range step.Fixes {
				aside(true, "[%s]", f.ID)
			}
			kind := cyan("%s", step.Kind)
			if step.Side {
				kind = "+ " + kind
			}
			rows = append(rows, []styled{sprint("%s", look.Percent(step.Probability)), kind, text})
		}
		s.table("rl", rows)
	}
}

// Impact prints where an intruder ends up.
func (s *Screen) Impact(r *workspace.Ranking) {
	s.Heading("An intruder at %s can reach %s", r.Node.Name, look.Count(r.Total, "node", "nodes"))
	if len(r.Targets) == 0 {
		s.Line("No path to a target is known.")
	} else {
		s.Heading("Targets")
		s.ranking(r.Targets[:min(len(r.Targets), max(len(r.Nodes), targetsShown))], len(r.Targets))
	}
	if len(r.Elements) > 0 {
		s.Heading("In the plant")
		s.elements(r.Elements, max(len(r.Nodes), targetsShown))
	}
	if r.Total > 0 {
		s.Heading("Likeliest")
		s.RankedBy(r.Model)
		s.ranking(r.Nodes, r.Total)
	}
}

// Origin prints the entries that lead to a node.
func (s *Screen) Origin(r *workspace.Ranking) {
	s.Heading("%s can reach %s", look.Count(r.Total, "entry", "entries"), r.Node.Name)
	if r.Bounded {
		s.Line("The likelihoods are upper bounds.")
	}
	s.RankedBy(r.Model)
	s.ranking(r.Nodes, r.Total)
}

func (s *Screen) ranking(nodes []workspace.Scored, total int) {
	var rows [][]styled
	for _, n := range nodes {
		name := sprint("%s", n.Name)
		if n.TierZero {
			name += red(" Tier Zero")
		}
		if n.Predicted {
			name += faint(" (predicted; likelihood %s)", look.Percent(n.Likelihood))
		}
		rows = append(rows, []styled{sprint("%s", look.Percent(n.Score)), faint("%s", look.Kind(n.Kind)), name})
	}
	s.table("rl", rows)
	s.more(total, len(nodes), " (--top 0 shows all)")
}
