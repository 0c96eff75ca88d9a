package draw

import (
	"html/template"
	"slices"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// WithDecoys returns a plan's paths with the nodes marked that have a decoy.
func WithDecoys(plan *workspace.DecoyPlan) []workspace.Path {
	mark := func(n *workspace.Node) {
		n.Decoy = slices.ContainsFunc(plan.Decoys, func(d workspace.Decoy) bool { return d.ID == n.ID })
	}
	paths := slices.Clone(plan.Paths)
	for i := range paths {
		paths[i].Steps = slices.Clone(paths[i].Steps)
		mark(&paths[i].From)
		for k := range paths[i].Steps {
			mark(&paths[i].Steps[k].From)
			mark(&paths[i].Steps[k].To)
		}
	}
	return paths
}

// Capture draws capture against the budget for each method, and beside it against Δ.
func Capture(s *workspace.Simulation) template.HTML { return capture(s, "") }

// CaptureFile returns the same as an SVG file that needs nothing else.
func CaptureFile(s *workspace.Simulation) string { return string(capture(s, standalone())) + "\n" }

func capture(s *workspace.Simulation, head string) template.HTML {
	const width, height = 960, 320
	var c canvas
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" class="graph sweeps" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`aria-label="Share of simulated intruders captured">%s`, width, height, head)
	c.sweep(s.ByBudget, 60, 500, "Decoys", func(i int) float64 { return s.ByBudget[i].Value })
	c.sweep(s.ByDelta, 650, 280, "Amplification Δ after an alert", func(i int) float64 { return float64(i) })
	if len(s.ByBudget) > 0 {
		x := 60
		for _, m := range s.ByBudget[0].Methods {
			c.add(`<g class="method %s"><path d="M%d 16h22"/></g><text class="about" x="%d" y="20">%s</text>`, escape(m.Method), x, x+28, escape(m.Title))
			x += 48 + 6*len(m.Title)
		}
	}
	c.add("</svg>")
	return c.html()
}

// sweep draws one panel: a line for each method, with the confidence interval at each point.
func (c *canvas) sweep(points []workspace.Sweep, left, width float64, title string, across func(int) float64) {
	const floor, ceiling = 268.0, 48.0
	if len(points) < 2 {
		return
	}
	x := func(i int) float64 {
		return left + 12 + (width-24)*(across(i)-across(0))/(across(len(points)-1)-across(0))
	}
	y := func(share float64) float64 { return floor - (floor-ceiling)*share }
	for _, level := range []float64{0, 0.25, 0.5, 0.75, 1} {
		c.add(`<path class="grid" d="M%.0f %.0fh%.0f"/><text class="about end" x="%.0f" y="%.0f">%.0f%%</text>`, left, y(level), width, left-8, y(level)+4, 100*level)
	}
	c.add(`<text class="name middle" x="%.0f" y="%.0f">%s</text>`, left+width/2, floor+40, title)
	for i, p := range points {
		c.add(`<text class="about middle" x="%.0f" y="%.0f">%g</text>`, x(i), floor+18, p.Value)
	}
	for k, method := range slices.Backward(points[0].Methods) {
		c.add(`<g class="method %s"><polyline points="`, escape(method.Method))
		for i, p := range points {
			c.add("%.0f,%.0f ", x(i), y(p.Methods[k].Rate))
		}
		c.add(`"/>`)
		for i, p := range points {
			m := p.Methods[k]
			c.add(`<path class="interval" d="M%.0f %.0fV%.0f"/><circle cx="%.0[1]f" cy="%.0[4]f" r="3"><title>%s: %s</title></circle>`,
				x(i), y(m.Low), y(m.High), y(m.Rate), escape(m.Title), escape(look.Percent(m.Rate)))
		}
		c.add("</g>")
	}
}
