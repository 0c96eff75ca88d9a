package draw

import (
	"math"
	"slices"

	"github.com/d2lang/dagro"
)

const headLength = 7

// reroute makes each arrow leave and meet its boxes square on, and run straight through its label. The layout's own
// routes aim at the centre of a box, and so cut through the labels of their neighbours where many fan out.
func (d *Drawing) reroute() {
	layers := map[float64]float64{} // the length of each layer, by its middle
	things := slices.Clone(d.places.Nodes)
	for i, e := range d.places.Edges {
		things = append(things, dagro.NodeLayout{X: e.X, Y: e.Y, Width: d.Arrows[i].labelWidth(), Height: labelHeight})
	}
	for _, thing := range things {
		r := d.upright(thing)
		layers[math.Round(r.X)] = max(layers[math.Round(r.X)], r.Width)
	}
	for i, a := range d.Arrows {
		e := &d.places.Edges[i]
		from, to := d.upright(d.places.Nodes[a.From]), d.upright(d.places.Nodes[a.To])
		forward := math.Copysign(1, to.X-from.X)
		var between []dagro.Point
		for _, p := range e.Points[1 : len(e.Points)-1] {
			// A bend keeps to its lane for the length of its layer.
			p = d.flip(p)
			reach := layers[math.Round(p.X)] / 2
			between = append(between, dagro.Point{X: p.X - forward*reach, Y: p.Y}, dagro.Point{X: p.X + forward*reach, Y: p.Y})
		}
		// Arrows fan out along a box's side, in the order of their lanes.
		port := func(box dagro.NodeLayout, lane, side float64) (onBox, outside dagro.Point) {
			room := box.Height/2 - 9
			y := box.Y + max(-room, min(room, (lane-box.Y)/4))
			return dagro.Point{X: box.X + side*box.Width/2, Y: y}, dagro.Point{X: box.X + side*layers[math.Round(box.X)]/2, Y: y}
		}
		start, left := port(from, between[0].Y, forward)
		tip, near := port(to, between[len(between)-1].Y, -forward)
		near.X -= forward * headLength
		e.Points = slices.Concat([]dagro.Point{start, left}, between, []dagro.Point{near, tip})
		for j, p := range e.Points {
			e.Points[j] = d.flip(p)
		}
	}
}

// flip turns a point of a drawing that runs down into one of a drawing that runs across, and back.
func (d *Drawing) flip(p dagro.Point) dagro.Point {
	if d.direction == Down {
		p.X, p.Y = p.Y, p.X
	}
	return p
}

// upright is flip for a rectangle.
func (d *Drawing) upright(r dagro.NodeLayout) dagro.NodeLayout {
	if d.direction == Down {
		r.X, r.Y, r.Width, r.Height = r.Y, r.X, r.Height, r.Width
	}
	return r
}

// curve returns the path data of a line through points that passes each of them in the drawing's direction.
func (d *Drawing) curve(points []dagro.Point) string {
	var c canvas
	c.add("M%.0f %.0f", points[0].X, points[0].Y)
	for i, to := range points[1:] {
		p, q := d.flip(points[i]), d.flip(to)
		if p.Y == q.Y {
			c.add("L%.0f %.0f", to.X, to.Y)
			continue
		}
		middle := (p.X + q.X) / 2
		first, second := d.flip(dagro.Point{X: middle, Y: p.Y}), d.flip(dagro.Point{X: middle, Y: q.Y})
		c.add("C%.0f %.0f %.0f %.0f %.0f %.0f", first.X, first.Y, second.X, second.Y, to.X, to.Y)
	}
	return c.String()
}
