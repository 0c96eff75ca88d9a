package draw

import (
	"html/template"
	"math"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Charts place things across in percent, so they stretch with the page while their text keeps its size.

// Bar draws a share from 0 to 1.
func Bar(share float64) template.HTML { return Fall(share, share, 1) }

// Fall draws a bar that has fallen from one level to another, on a scale from 0 to top.
func Fall(before, after, top float64) template.HTML {
	var c canvas
	c.add(`<svg class="bar" aria-hidden="true">`)
	if before > after {
		c.add(`<rect class="drop" width="%.1f%%" height="100%%"/>`, 100*before/top)
	}
	if after > 0 { // however little, it stays visible
		c.add(`<rect class="level" width="%.1f%%" height="100%%"/>`, max(0.6, 100*after/top))
	}
	c.add("</svg>")
	return c.html()
}

// Trend draws the risk at each import, evenly spaced. Where the risk was not assessed the line breaks.
func Trend(moments []workspace.Moment) template.HTML {
	const height, floor, ceiling, labels = 216, 172.0, 24.0, 4
	top := 0.0
	for _, m := range moments {
		if m.Risk != nil {
			top = max(top, *m.Risk)
		}
	}
	top = roundUp(top)
	last := len(moments) - 1
	x := func(i int) float64 { return 13 + 76*float64(i)/float64(max(last, 1)) }
	y := func(risk float64) float64 { return floor - (floor-ceiling)*risk/top }

	var c canvas
	c.add(`<svg class="chart" height="%d" role="img" aria-label="Risk at each import">`, height)
	for _, level := range []float64{0, top / 2, top} {
		c.add(`<line class="grid" x2="100%%" y1="%.0f" y2="%.0[1]f"/><text class="scale" y="%.0f">%g</text>`, y(level), y(level)-5, level)
	}
	for i := range last {
		if a, b := moments[i].Risk, moments[i+1].Risk; a != nil && b != nil {
			c.add(`<line class="series" x1="%.1f%%" y1="%.1f" x2="%.1f%%" y2="%.1f"/>`, x(i), y(*a), x(i+1), y(*b))
		}
	}
	every := max(1, (last+labels-2)/(labels-1))
	for i, m := range moments {
		date, labelled := look.Date(m.Collected), (last-i)%every == 0
		if labelled {
			c.add(`<text class="axis" x="%.1f%%" y="%d">%s</text>`, x(i), height-22, date)
			c.add(`<text class="axis" x="%.1f%%" y="%d">%s</text>`, x(i), height-6, look.Count(m.Entries, "entry", "entries"))
		}
		if m.Risk == nil {
			c.add(`<line class="unknown" x1="%.1f%%" x2="%.1[1]f%%" y1="%.0f" y2="%.0f"><title>%s: not assessed</title></line>`, x(i), ceiling, floor, date)
			if labelled {
				c.add(`<text class="missing" x="%.1f%%" y="%.0f">not assessed</text>`, x(i), ceiling-8)
			}
			continue
		}
		risk := escape(look.Risk(*m.Risk))
		c.add(`<circle class="point" cx="%.1f%%" cy="%.1f" r="4"><title>%s: %s</title></circle>`, x(i), y(*m.Risk), date, risk)
		if labelled || len(moments) <= 8 {
			c.add(`<text class="value" x="%.1f%%" y="%.1f">%s</text>`, x(i), y(*m.Risk)-11, risk)
		}
	}
	c.add("</svg>")
	return c.html()
}

// roundUp returns the next end of a scale whose half is a round number too.
func roundUp(risk float64) float64 {
	if risk <= 10 {
		return max(2, 2*math.Ceil(risk/2))
	}
	return 20 * math.Ceil(risk/20)
}
