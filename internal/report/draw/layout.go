package draw

import (
	"fmt"
	"strconv"

	"github.com/d2lang/dagro"

	"glacis/internal/workspace"
)

// Sizes in pixels. The sizes of type agree with look.Drawings.
const (
	nameSize, smallSize = 12, 11
	lineHeight          = 15
	textLimit           = 170 // the widest line in a box
	labelLimit          = 220
	iconRoom, padding   = 34, 10
	labelHeight         = 18
	innerHeight         = 22
	pageShape           = 1.25 // height over width
	margin              = 12
)

// Direction is the way in which a drawing's paths run.
type Direction string

// The directions.
const (
	Down   Direction = "TB"
	Across Direction = "LR"
)

// Drawing is a graph with a place for everything. A step from a node to itself is written inside the node's box,
// and is not among its Arrows.
type Drawing struct {
	Graph
	Width, Height float64

	direction Direction
	places    dagro.LayoutOutput
	faces     []face
	turns     []turn
}

// face is what is written in a box.
type face struct {
	name  []string
	about string
	inner []Arrow
}

// textHeight is the height of the part of a box that holds its name and the line about it.
func (f face) textHeight() float64 { return float64((len(f.name)+1)*lineHeight + 12) }

func (f face) size() (width, height float64) {
	width = textWidth(f.about, smallSize)
	for _, line := range f.name {
		width = max(width, textWidth(line, nameSize))
	}
	width += iconRoom + padding
	for _, a := range f.inner {
		width = max(width, a.labelWidth()+padding)
	}
	return width, f.textHeight() + float64(len(f.inner)*innerHeight)
}

// Lay puts a graph's boxes in layers.
func Lay(g Graph, direction Direction) (*Drawing, error) {
	d := &Drawing{Graph: Graph{Boxes: g.Boxes}, direction: direction}
	if len(g.Boxes) == 0 {
		return d, nil
	}
	for _, b := range g.Boxes {
		d.faces = append(d.faces, face{name: wrap(Name(b.Nodes[0]), nameSize, textLimit, 3), about: wrap(b.about(), smallSize, textLimit, 1)[0]})
	}
	in := dagro.LayoutInput{RankDir: string(direction), RankSep: 44, NodeSep: 20, EdgeSep: 14, MarginX: margin, MarginY: margin}
	for i, a := range g.Arrows {
		if a.From == a.To {
			d.faces[a.From].inner = append(d.faces[a.From].inner, a)
			continue
		}
		e := dagro.NewLayoutEdge(a.From, a.To)
		e.Name, e.HasName = strconv.Itoa(i), true
		e.Width, e.Height, e.LabelPos = a.labelWidth(), labelHeight, "c"
		if !a.Side {
			e.Weight = 3 // keeps the main line short
		}
		d.Arrows, in.Edges = append(d.Arrows, a), append(in.Edges, e)
	}
	for i, f := range d.faces {
		width, height := f.size()
		in.Nodes = append(in.Nodes, dagro.LayoutNode{ID: strconv.Itoa(i), Parent: -1, Width: width, Height: height})
	}
	if err := dagro.LayoutTyped(&in, &d.places); err != nil {
		return nil, fmt.Errorf("laying out the paths: %w", err)
	}
	d.reroute()
	d.Width, d.Height = d.places.Width, d.places.Height
	return d, nil
}

func (a Arrow) shortLabel() string { return wrap(a.label(), smallSize, labelLimit, 1)[0] }

func (a Arrow) labelWidth() float64 { return textWidth(a.shortLabel(), smallSize) + 12 }

// Fit lays a graph out to stay within a width: across in one row or several if it can, and otherwise downwards.
func Fit(g Graph, width float64) (*Drawing, error) {
	across, err := Lay(g, Across)
	if err != nil || across.Width <= width {
		return across, err
	}
	if rows := across.inRows(width); rows != nil {
		return rows, nil
	}
	return Lay(g, Down)
}

// Figure is the drawing of some paths out of many.
type Figure struct {
	*Drawing
	// Paths are the positions of its paths among all.
	Paths []int
}

// Figures draws paths in as few figures as keep within a width and the height of a page, so that none shrinks past reading.
// Each path goes to the first figure with room for it. That takes a layout for each attempt: it is meant for tens of paths.
func Figures(paths []workspace.Path, chosen Chosen, width float64) ([]Figure, error) {
	var figures []Figure
	for i, p := range paths {
		for at := 0; ; at++ {
			if at == len(figures) {
				figures = append(figures, Figure{})
			}
			f := &figures[at]
			var together []workspace.Path
			for _, j := range f.Paths {
				together = append(together, paths[j])
			}
			d, err := Fit(Merge(append(together, p), chosen), width)
			if err != nil {
				return nil, err
			}
			if len(f.Paths) == 0 || d.Width <= width && d.Height <= max(f.Height, pageShape*width) {
				f.Drawing, f.Paths = d, append(f.Paths, i)
				break
			}
		}
	}
	return figures, nil
}
