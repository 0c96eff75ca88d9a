package report

import (
	"io"

	"glacis/internal/report/draw"
	"glacis/internal/workspace"
)

// PathsSVG draws paths as one layered graph, in an SVG file that stands alone.
func PathsSVG(w io.Writer, paths []workspace.Path) error {
	const screen = 1600
	d, err := draw.Fit(draw.Merge(paths, nil), screen)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, d.File())
	return err
}

// PathsDOT writes paths as one graph in Graphviz's language.
func PathsDOT(w io.Writer, paths []workspace.Path) error {
	_, err := io.WriteString(w, draw.Merge(paths, nil).DOT())
	return err
}
