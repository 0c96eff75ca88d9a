package report

import (
	"io"

	"glacis/internal/report/draw"
	"glacis/internal/workspace"
)

// ChainSVG draws a chain of threat knowledge, in an SVG file that stands alone.
func ChainSVG(w io.Writer, c *workspace.Chain) error {
	d, err := draw.Lay(draw.Chain(c), draw.Across)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, d.File())
	return err
}

// ChainDOT writes a chain in Graphviz's language.
func ChainDOT(w io.Writer, c *workspace.Chain) error {
	_, err := io.WriteString(w, draw.Chain(c).DOT())
	return err
}
