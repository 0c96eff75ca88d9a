package terminal

import (
	"fmt"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Controls prints the mitigations that plans choose from.
func (s *Screen) Controls(list *workspace.Controls) {
	for _, c := range list.Controls {
		s.hang("", bold("%s", c.Name)+faint(" (%s)", strings.Join(c.IDs, ", ")))
		s.hang("  ", sprint("Stops %s of attempts by our estimate, costs %v, and bears on %s.", look.Percent(c.Effectiveness), c.Cost, look.Count(c.Steps, "step", "steps")))
		for _, f := range c.Fixes {
			s.hang("  "+faint("%s  ", f.ID), sprint("%s", f.Action))
		}
	}
}

// Validation prints what simulated intruders achieved against each plan.
func (s *Screen) Validation(v *workspace.Validation) {
	s.Heading("%s, each going on after up to %s", look.Count(v.Episodes, "simulated intruder", "simulated intruders"), look.Count(v.Patience, "failed step", "failed steps"))
	interval := func(e *workspace.Estimate, digits int) string {
		if e == nil {
			return "-"
		}
		return fmt.Sprintf("%.*f (%.*f–%.*f)", digits, e.Mean, digits, e.Low, digits, e.High)
	}
	var rows [][]string
	for _, p := range v.Plans {
		switched := "-"
		if p.Switched != nil {
			switched = look.Percent(*p.Switched)
		}
		rows = append(rows, []string{p.Title, fmt.Sprint(p.Cost), interval(&p.Loss, 1), look.Risk(p.Risk), interval(&p.Targets, 2), interval(p.Steps, 1), switched, ""})
	}
	s.Table("lrrrrrr", []string{"Plan", "Cost", "Loss", "Risk", "Targets reached", "Steps needed", "Switched", ""}, rows)
	s.hang("  ", faint("Brackets hold 95%% intervals. Loss is on the scale of the risk, in which nobody tries twice."))
	if plan := v.Plans[1]; len(plan.Fixes) > 0 {
		s.Heading("%s", plan.Title)
		for _, f := range plan.Fixes {
			s.hang("  "+faint("%s  ", f.ID), sprint("%s", f.Action))
		}
	}
}
