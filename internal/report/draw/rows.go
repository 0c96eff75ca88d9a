package draw

import (
	"cmp"
	"math"
	"slices"

	"github.com/d2lang/dagro"
)

const rowGap = 36

// inRows breaks a drawing that runs across into rows of a width, as text breaks into lines. A row can end only at a box
// that everything passes through, and the next row begins with that box again. It returns nil if there are too few such.
func (d *Drawing) inRows(width float64) *Drawing {
	breaks, ok := d.breaks(width)
	if !ok {
		return nil
	}
	rowOf := func(x float64) int { // a break itself is in the row that it ends
		row, _ := slices.BinarySearchFunc(breaks, x, func(b int, x float64) int { return cmp.Compare(d.places.Nodes[b].X, x) })
		return row
	}
	r := &Drawing{Graph: Graph{slices.Clone(d.Boxes), d.Arrows}, direction: Across, faces: slices.Clone(d.faces)}
	r.places.Nodes = slices.Clone(d.places.Nodes)
	rows := make([]extent, len(breaks)+1)
	var boxRows []int
	for _, n := range d.places.Nodes {
		boxRows = append(boxRows, rowOf(n.X))
	}
	for row, b := range breaks {
		r.Boxes, r.faces = append(r.Boxes, d.Boxes[b]), append(r.faces, d.faces[b])
		r.places.Nodes, boxRows = append(r.places.Nodes, d.places.Nodes[b]), append(boxRows, row+1)
	}
	for i, n := range r.places.Nodes {
		rows[boxRows[i]].cover(n.X, n.Y, n.Width, n.Height)
	}
	for i, e := range d.places.Edges {
		row := &rows[rowOf(e.X)]
		row.cover(e.X, e.Y, d.Arrows[i].labelWidth(), labelHeight)
		for _, p := range e.Points {
			row.cover(p.X, p.Y, 0, 0)
		}
	}

	shifts := make([]dagro.Point, len(rows))
	top := float64(margin)
	for i, row := range rows {
		shifts[i] = dagro.Point{X: margin - row.left, Y: top - row.top}
		r.Width = max(r.Width, row.right-row.left+2*margin)
		top += row.bottom - row.top + rowGap
		if i < len(breaks) {
			r.turns = append(r.turns, turn{from: breaks[i], to: len(d.Boxes) + i, y: top - rowGap/2})
		}
	}
	r.Height = top - rowGap + margin
	for i, row := range boxRows {
		r.places.Nodes[i].X += shifts[row].X
		r.places.Nodes[i].Y += shifts[row].Y
	}
	for _, e := range d.places.Edges {
		shift := shifts[rowOf(e.X)]
		moved := dagro.EdgeLayout{X: e.X + shift.X, Y: e.Y + shift.Y}
		for _, p := range e.Points {
			moved.Points = append(moved.Points, dagro.Point{X: p.X + shift.X, Y: p.Y + shift.Y})
		}
		r.places.Edges = append(r.places.Edges, moved)
	}
	return r
}

// turn leads from the box that ends a row, along the gap at height y, to its copy in the next row.
type turn struct {
	from, to int
	y        float64
}

// breaks chooses the boxes that end the rows, from left to right, each as late as the width allows.
func (d *Drawing) breaks(width float64) (breaks []int, ok bool) {
	nodes := d.places.Nodes
	var narrows []int
	for i, n := range nodes {
		beside := func(m dagro.NodeLayout) bool { return m != n && math.Abs(m.X-n.X) < 1 }
		passes := func(a Arrow) bool { return (nodes[a.From].X-n.X)*(nodes[a.To].X-n.X) < 0 }
		if !slices.ContainsFunc(nodes, beside) && !slices.ContainsFunc(d.Arrows, passes) {
			narrows = append(narrows, i)
		}
	}
	slices.SortFunc(narrows, func(a, b int) int { return cmp.Compare(nodes[a].X, nodes[b].X) })
	for start := 0.0; d.Width-start > width; {
		fit := 0
		for fit < len(narrows) && nodes[narrows[fit]].X+nodes[narrows[fit]].Width/2+margin-start <= width {
			fit++
		}
		if fit == 0 {
			return nil, false
		}
		last := narrows[fit-1]
		breaks, narrows = append(breaks, last), narrows[fit:]
		start = nodes[last].X - nodes[last].Width/2 - margin
	}
	return breaks, true
}

// extent is the rectangle around some things.
type extent struct {
	left, top, right, bottom float64
	used                     bool
}

// cover widens the extent to hold a rectangle, given by its centre and size.
func (e *extent) cover(x, y, width, height float64) {
	if !e.used {
		*e = extent{x, y, x, y, true}
	}
	e.left, e.right = min(e.left, x-width/2), max(e.right, x+width/2)
	e.top, e.bottom = min(e.top, y-height/2), max(e.bottom, y+height/2)
}
