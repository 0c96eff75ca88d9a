package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"glacis/internal/report/draw"
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// DecoysSVG draws decoys on the paths that they cover, in an SVG file that stands alone.
func DecoysSVG(w io.Writer, plan *workspace.DecoyPlan) error {
	return PathsSVG(w, draw.WithDecoys(plan))
}

// CaptureSVG draws a simulation's sweeps, in an SVG file that stands alone.
func CaptureSVG(w io.Writer, s *workspace.Simulation) error {
	_, err := io.WriteString(w, draw.CaptureFile(s))
	return err
}

// DecoyChecklist says in plain text how to set up each decoy.
func DecoyChecklist(kept *workspace.KeptDecoys) []byte {
	var out bytes.Buffer
	out.WriteString("Decoys work only while few know of them: keep this list out of shared folders and tickets.\n")
	for i, d := range slices.Concat(kept.Proposed, kept.Deployed) {
		fmt.Fprintf(&out, "\n%d. %s\n", i+1, look.Line(d.Action))
		mark := " "
		if d.Deployed {
			mark = "x"
		}
		for _, item := range d.Checklist {
			fmt.Fprintf(&out, "   [%s] %s\n", mark, look.Line(item))
		}
	}
	return out.Bytes()
}

// DecoyDrawing shows the decoys on the paths that they cover.
func (p *page) DecoyDrawing() (*draw.Drawing, error) {
	return draw.Fit(draw.Merge(draw.WithDecoys(p.Decoys), nil), figureWidth)
}
