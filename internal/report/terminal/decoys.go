package terminal

import (
	"fmt"
	"slices"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Decoys prints a plan of decoys with what to do next.
func (s *Screen) Decoys(p *workspace.DecoyPlan) {
	if s.decoyTable(p); len(p.Dropped) > 0 {
		s.Heading("No longer in the plan")
	}
	for _, d := range p.Dropped {
		s.hang("  ", sprint("%s (%s at %s)", d.Label, d.Type, d.Name))
	}
	if len(p.Paths) > 0 {
		s.Heading("Paths that they intercept")
		s.briefPaths(p.Paths[:min(len(p.Paths), 2*pathsShown)])
	}
	if s.gap(); slices.ContainsFunc(p.Decoys, func(d workspace.Decoy) bool { return !d.Deployed }) {
		s.hang("", faint(`"glacis export opencanary" says how to set them up, and "glacis decoys deploy" records that you have.`))
	}
}

func (s *Screen) decoyTable(p *workspace.DecoyPlan) {
	switch s.gap(); {
	case p.Routes == 0:
		s.Line("No known path leads from an entry to a target, so there is nothing to intercept.")
		return
	case len(p.Alerts) > 0:
		var names []string
		for _, n := range p.Alerts {
			names = append(names, n.Short)
		}
		s.Line("After %s at %s:", look.Count(len(names), "alert", "alerts"), strings.Join(names, ", then "))
	}
	s.Heading("%s %s of the routes to a target, by weight", look.Count(p.Total, "decoy intercepts", "decoys intercept"), look.Percent(p.Intercepted))
	if p.Gap > 0 {
		s.Line("The solver was stopped. No plan is better by more than %s.", look.Percent(p.Gap))
	} else {
		s.Line("That is proved best for the %s drawn.", look.Count(p.Routes, "route", "routes"))
	}
	if p.Reachable < 0.9995 {
		s.Line("%s of the weight passes no place where a decoy may go.", look.Percent(1-p.Reachable))
	}
	if len(p.Decoys) == 0 {
		return
	}
	rows := [][]styled{{"", faint("First on"), faint("At step"), faint("Decoy")}}
	for i, d := range p.Decoys {
		action := sprint("%s", d.Action)
		if d.Deployed {
			action += green(" (deployed)")
		}
		rows = append(rows, []styled{sprint("%d", i+1), cyan("%s", look.Percent(d.Share)), sprint("%.1f", d.Steps), action})
	}
	s.table("rrr", rows)
	s.more(p.Total, len(p.Decoys), " (--top 0 shows all)")
}

// KeptDecoys prints the decoys that a workspace knows of.
func (s *Screen) KeptDecoys(k *workspace.KeptDecoys) {
	var rows [][]string
	for _, d := range slices.Concat(k.Deployed, k.Proposed) {
		rows = append(rows, []string{d.Label, map[bool]string{true: "deployed", false: "proposed"}[d.Deployed], d.Action})
	}
	if len(rows) == 0 {
		s.Line(`No decoy is deployed or proposed. "glacis decoys" makes a plan.`)
		return
	}
	s.Table("ll", []string{"Name", "State", "Decoy"}, rows)
}

var intruders = map[string]string{
	"chance":    "who choose steps by their probabilities",
	"likeliest": "who take a likeliest path",
	"wary":      "who come back and avoid the decoy they met (captured twice)",
}

// Simulation prints how each method fared.
func (s *Screen) Simulation(r *workspace.Simulation) {
	s.Line("%s against simulated intruders, who take any bait that they come to. Compare the methods; real rates will be lower.",
		look.Count(r.Budget, "decoy", "decoys"))
	for _, t := range r.Trials {
		s.Heading("%s %s", look.Count(t.Episodes, "intruder", "intruders"), intruders[t.Intruder])
		s.captures("Method", t.Methods, func(i int) string { return t.Methods[i].Title })
	}
	if len(r.ByBudget) == 0 {
		return
	}
	s.Heading("Captured by budget, of %s %s", look.Number(r.SweepEpisodes), intruders[r.Intruder])
	header, rows := []string{"Decoys"}, make([][]string, len(r.ByBudget[0].Methods))
	for i, m := range r.ByBudget[0].Methods {
		rows[i] = []string{m.Title}
		for _, point := range r.ByBudget {
			rows[i] = append(rows[i], look.Percent(point.Methods[i].Rate))
		}
		rows[i] = append(rows[i], "")
	}
	for _, point := range r.ByBudget {
		header = append(header, fmt.Sprint(point.Value))
	}
	s.Table("l"+strings.Repeat("r", len(r.ByBudget)), append(header, ""), rows)
	s.Heading("The plan, moved on alerts, by amplification")
	var byDelta []workspace.Capture
	for _, point := range r.ByDelta {
		byDelta = append(byDelta, point.Methods...)
	}
	s.captures("Δ", byDelta, func(i int) string { return fmt.Sprint(r.ByDelta[i].Value) })
}

func (s *Screen) captures(what string, methods []workspace.Capture, name func(int) string) {
	optional := func(format string, value *float64) string {
		if value == nil {
			return "-"
		}
		return fmt.Sprintf(format, *value)
	}
	var rows [][]string
	for i, m := range methods {
		rows = append(rows, []string{name(i), fmt.Sprintf("%.1f%%", 100*m.Rate), fmt.Sprintf("%.1f to %.1f", 100*m.Low, 100*m.High),
			optional("%.1f", m.Steps), optional("%.2f", m.Concentration)})
	}
	s.Table("lrrr", []string{what, "Captured", "95% interval", "Steps", "Concentration"}, rows)
}
