package draw

import (
	"html/template"
	"math"
	"time"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Series plots what was seen against what was expected, with the time of an incident shaded.
func Series(e workspace.Evidence, start, end time.Time) template.HTML {
	const height, floor, ceiling, width = 150, 124.0, 22.0, 1000.0
	points := e.Series
	if len(points) < 2 {
		return ""
	}
	least, most := math.Inf(1), math.Inf(-1)
	for _, p := range points {
		least, most = min(least, p.Seen, p.Expected), max(most, p.Seen, p.Expected)
	}
	first, last := points[0].Time, points[len(points)-1].Time
	x := func(t time.Time) float64 {
		return width * min(max(float64(t.Sub(first))/float64(max(last.Sub(first), 1)), 0), 1)
	}
	y := func(value float64) float64 { return floor - (floor-ceiling)*(value-least)/max(most-least, 1e-12) }

	var c canvas
	c.add(`<svg class="chart" height="%d" role="img" aria-label="%s, seen and expected">`, height, escape(e.Name))
	c.add(`<svg viewBox="0 0 %.0f %d" preserveAspectRatio="none" overflow="visible">`, width, height)
	c.add(`<rect class="during" x="%.1f" width="%.1f" y="%.0f" height="%.0f"/>`, x(start), max(x(end)-x(start), 4), ceiling-6, floor-ceiling+12)
	for _, class := range []string{"expected", "seen"} {
		c.add(`<polyline class="%s" points="`, class)
		for _, p := range points {
			c.add("%.1f,%.1f ", x(p.Time), y(map[string]float64{"expected": p.Expected, "seen": p.Seen}[class]))
		}
		c.add(`"/>`)
	}
	c.add(`</svg><text class="scale" y="%.0f">%.4g</text><text class="scale" y="%.0f">%.4g</text>`, ceiling-9, most, floor-5, least)
	c.add(`<text class="scale" y="%d">%s</text><text class="axis last" x="100%%" y="%[1]d">%[3]s</text></svg>`, height-3, look.Moment(first), look.Moment(last))
	return c.html()
}
