package workspace

import (
	"io"
	"slices"
	"strings"

	"glacis/internal/format/apoc"
	"glacis/internal/format/opengraph"
	"glacis/internal/format/sharphound"
	"glacis/internal/twin"
)

// Export is the part of an estate that another tool's format can hold, ready to be written.
type Export struct {
	Nodes    int      `json:"nodes"`
	Edges    int      `json:"edges"`
	Warnings []string `json:"warnings"`

	Write func(io.Writer) error `json:"-"`
}

// OpenGraph exports the facts of the directory and of other collectors. It exports no derived step, since whoever
// imports the facts derives those again.
func (e *Estate) OpenGraph() (Export, error) {
	t := e.twin
	graphs := []string{sharphound.Reader{}.Name(), opengraph.Reader{}.Name(), apoc.Reader{}.Name()}
	export, kept := Export{Edges: len(t.Edges), Warnings: []string{}}, make([]bool, len(t.Nodes))
	for _, edge := range t.Edges {
		kept[edge.From], kept[edge.To] = true, true
	}
	for i := range t.Nodes {
		n := &t.Nodes[i]
		listed := n.Is(twin.Described) && !n.Is(twin.Deleted) && slices.Contains(graphs, t.Sources[n.Source].Format)
		if kept[i] = kept[i] || listed || n.Kind == twin.Domain; kept[i] {
			export.Nodes++
		}
	}
	var others []string
	for _, s := range t.Sources {
		if !slices.Contains(graphs, s.Format) && !slices.Contains(others, s.Format) {
			others = append(others, s.Format)
		}
	}
	if len(others) > 0 {
		export.Warnings = append(export.Warnings, "The export holds the directory and other collectors' graphs, and leaves out what came from: "+
			strings.Join(others, ", ")+".")
	}
	export.Write = func(w io.Writer) error { return opengraph.Write(w, t, func(n twin.NodeID) bool { return kept[n] }) }
	return export, nil
}
