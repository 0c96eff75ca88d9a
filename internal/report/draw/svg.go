package draw

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"

	"github.com/d2lang/dagro"

	"glacis/internal/report/look"
)

// canvas collects SVG. Every text from outside passes through escape.
type canvas struct{ strings.Builder }

func (c *canvas) add(format string, values ...any) { fmt.Fprintf(c, format, values...) }

func (c *canvas) html() template.HTML { return template.HTML(c.String()) }

func escape(text string) string { return html.EscapeString(look.Plain(text)) }

// SVG returns the drawing for a page that has the sheets look.Theme and look.Drawings.
// A box carries the id of its first node in data-node.
func (d *Drawing) SVG() template.HTML { return d.svg("") }

// File returns the drawing as an SVG file that needs nothing else.
func (d *Drawing) File() string {
	return string(d.svg(standalone())) + "\n"
}

// standalone is what an SVG file needs in place of a page.
func standalone() string {
	return "<style>" + look.Theme + look.Drawings + `</style><rect class="ground" width="100%" height="100%"/>`
}

func (d *Drawing) svg(head string) template.HTML {
	var c canvas
	width, height := max(d.Width, 160), max(d.Height, 48)
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`role="img" aria-label="Attack paths">%s`+"\n", width, height, head)
	if len(d.Boxes) == 0 {
		c.add(`<text class="about" x="16" y="28">No path to draw</text>`)
	}
	for _, t := range d.turns {
		from, to := d.places.Nodes[t.from], d.places.Nodes[t.to]
		c.add(`<path class="turn" d="M%.0f %.0fV%.0fq0 12-12 12H%.0fq-12 0-12 12V%.0f"/>`, from.X, from.Y, t.y-12, to.X+12, to.Y)
	}
	for i := range d.Arrows {
		d.arrow(&c, i)
	}
	for i, a := range d.Arrows {
		c.label(a, d.places.Edges[i].X, d.places.Edges[i].Y)
	}
	for i := range d.Boxes {
		d.box(&c, i)
	}
	c.add("</svg>")
	return c.html()
}

func (d *Drawing) box(c *canvas, i int) {
	b, at, f := d.Boxes[i], d.places.Nodes[i], d.faces[i]
	left, top := math.Round(at.X-at.Width/2), math.Round(at.Y-at.Height/2)
	c.add(`<g class="box %s" data-node="%s" transform="translate(%.0f %.0f)"><title>%s</title>`,
		b.role(), escape(b.Nodes[0].ID), left, top, escape(b.hint()))
	for sheet := min(b.Count, 3) - 1; sheet >= 0; sheet-- { // a folded box is a stack
		c.add(`<rect x="%d" y="%d" width="%.0f" height="%.0f" rx="8"/>`, 3*sheet, -3*sheet, at.Width, at.Height)
	}
	c.add(`<path transform="translate(10 %.0f)" d="%s"/>`, f.textHeight()/2-8, look.Outline(b.Nodes[0].Kind))
	for row, line := range f.name {
		c.add(`<text class="name" x="%d" y="%d">%s</text>`, iconRoom, 18+row*lineHeight, escape(line))
	}
	c.add(`<text class="about" x="%d" y="%d">%s</text></g>`+"\n", iconRoom, 18+len(f.name)*lineHeight, escape(f.about))
	for row, a := range f.inner {
		c.label(a, at.X, top+f.textHeight()+float64(row*innerHeight)+labelHeight/2-2)
	}
}

func (a Arrow) classes() string {
	classes := ""
	if a.Side {
		classes += " side"
	}
	if a.From == a.To {
		classes += " inner"
	}
	if a.Fix > 0 {
		classes += " cut"
	}
	return classes
}

func (c *canvas) label(a Arrow, x, y float64) {
	width := a.labelWidth()
	c.add(`<g class="label%s" transform="translate(%.0f %.0f)"><title>%s</title>`+
		`<rect x="%.0f" y="-9" width="%.0f" height="%d" rx="9"/><text y="4">%s</text></g>`+"\n",
		a.classes(), x, y, escape(a.Hint), -width/2, width, labelHeight, escape(a.shortLabel()))
}

func (d *Drawing) arrow(c *canvas, i int) {
	points := d.places.Edges[i].Points
	tip, before := points[len(points)-1], points[len(points)-2]
	angle := math.Atan2(tip.Y-before.Y, tip.X-before.X)
	base := dagro.Point{X: tip.X - headLength*math.Cos(angle), Y: tip.Y - headLength*math.Sin(angle)}
	c.add(`<g class="arrow%s"><path class="route" d="%sL%.0f %.0f"/>`, d.Arrows[i].classes(), d.curve(points[:len(points)-1]), base.X, base.Y)
	c.add(`<path class="head" transform="translate(%.0f %.0f) rotate(%.0f)" d="M0 0l-%d-4v8z"/></g>`+"\n", tip.X, tip.Y, angle*180/math.Pi, headLength)
}
