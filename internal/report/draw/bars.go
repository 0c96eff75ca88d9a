package draw

import (
	"math"

	"glacis/internal/report/look"
)

// SignedBar is a value that may lie either side of zero.
type SignedBar struct {
	Label string
	Value float64
}

// BarGroup is bars under one title.
type BarGroup struct {
	Title string
	Bars  []SignedBar
}

// SignedBars returns an SVG file of horizontal bars, all on one scale.
func SignedBars(title string, notes []string, groups []BarGroup) string {
	const width, margin, labels, figure, row = 760.0, 20.0, 290.0, 56.0, 20.0
	low, high := 0.0, 1e-9
	for _, g := range groups {
		for _, b := range g.Bars {
			low, high = min(low, b.Value), max(high, b.Value)
		}
	}
	scale := (width - 2*margin - labels - figure) / (high - low)
	zero, y := margin+labels-low*scale, 30.0

	var c canvas
	c.add(`<text x="%.0f" y="%.0f" font-size="16" font-weight="600">%s</text>`+"\n", margin, y, escape(title))
	for _, note := range notes {
		y += 17
		c.add(`<text class="about" x="%.0f" y="%.0f">%s</text>`+"\n", margin, y, escape(wrap(look.Line(note), 11, width-2*margin, 1)[0]))
	}
	for _, g := range groups {
		y += 1.6 * row
		c.add(`<text class="name" x="%.0f" y="%.0f">%s</text>`+"\n", margin, y, escape(g.Title))
		if len(g.Bars) == 0 {
			y += row
			c.add(`<text class="about" x="%.0f" y="%.0f">None makes a difference.</text>`+"\n", margin, y)
			continue
		}
		c.add(`<path class="route" d="M%.1f %.0fv%.0f"/>`, zero, y+5, row*float64(len(g.Bars))+2)
		for _, b := range g.Bars {
			y += row
			class := "gain"
			if b.Value < 0 {
				class = "loss"
			}
			c.add(`<text x="%.0f" y="%.0f" font-size="12">%s</text><rect class="%s" x="%.1f" y="%.0f" width="%.1f" height="12" rx="2"/>`+
				`<text class="about" x="%.1f" y="%.0f">%+.3f</text>`+"\n", margin, y, escape(wrap(look.Line(b.Label), 12, labels-10, 1)[0]),
				class, zero+min(0, b.Value)*scale, y-10, math.Abs(b.Value)*scale, zero+max(0, b.Value)*scale+6, y, b.Value)
		}
	}
	var file canvas
	file.add(`<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" aria-label="%[3]s">`+
		`<style>%[4]s</style><rect class="ground" width="100%%" height="100%%"/>`+"\n%[5]s</svg>\n", width, y+margin, escape(title), look.Theme+look.Drawings, c.String())
	return file.String()
}
