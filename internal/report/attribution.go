package report

import (
	"io"

	"glacis/internal/report/draw"
	"glacis/internal/workspace"
)

// AttributionSVG draws the weightiest Shapley values of step kinds and of node features, in an SVG file that stands alone.
func AttributionSVG(w io.Writer, about string, values []workspace.Attribution) error {
	const shown = 14
	groups := []draw.BarGroup{{Title: "Step kinds"}, {Title: "Node features"}}
	for _, v := range values {
		g := &groups[0]
		if v.Sort == workspace.NodeFeature {
			g = &groups[1]
		}
		if len(g.Bars) < shown {
			g.Bars = append(g.Bars, draw.SignedBar{Label: v.Input, Value: v.Value})
		}
	}
	_, err := io.WriteString(w, draw.SignedBars("What the path model goes by",
		[]string{about + ".", "Shapley values: what knowing each input adds to the logarithm of a path's probability."}, groups))
	return err
}
