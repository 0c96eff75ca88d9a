package twin

import (
	"slices"
	"strings"
	"time"
)

// Graph is nodes and edges with the words that the edges use.
type Graph struct {
	Nodes []Node
	Edges []Edge
	Words []string

	nodeIDs map[string]NodeID
	wordIDs map[string]Word
}

// Node returns the node with this id, adding it if it is new. It must not run beside any other use of the graph.
func (g *Graph) Node(id string) NodeID {
	if n, ok := g.ByID(id); ok {
		return n
	}
	id = strings.Clone(id) // it may point into a reader's buffer
	g.nodeIDs[id] = NodeID(len(g.Nodes))
	g.Nodes = append(doubled(g.Nodes), Node{ID: id})
	return NodeID(len(g.Nodes) - 1)
}

// Add adds an edge, and returns it until the next is added.
func (g *Graph) Add(e Edge) *Edge {
	g.Edges = append(doubled(g.Edges), e)
	return &g.Edges[len(g.Edges)-1]
}

// doubled makes room in a full slice. Append alone grows a large one by a quarter, and so copies it five times over.
func doubled[T any](items []T) []T {
	if len(items) < cap(items) {
		return items
	}
	return slices.Grow(items, len(items))
}

// ByID finds a node by its exact id. The first call builds an index, so it must not run beside another.
func (g *Graph) ByID(id string) (NodeID, bool) {
	if g.nodeIDs == nil {
		g.nodeIDs = make(map[string]NodeID, len(g.Nodes))
		for i := range g.Nodes {
			g.nodeIDs[g.Nodes[i].ID] = NodeID(i)
		}
	}
	n, ok := g.nodeIDs[id]
	return n, ok
}

// Word interns a string.
func (g *Graph) Word(text string) Word {
	if g.wordIDs == nil {
		if len(g.Words) == 0 {
			g.Words = []string{""}
		}
		g.wordIDs = make(map[string]Word, len(g.Words))
		for i, w := range g.Words {
			g.wordIDs[w] = Word(i)
		}
	}
	w, ok := g.wordIDs[text]
	if !ok {
		w = Word(len(g.Words))
		g.Words = append(g.Words, strings.Clone(text))
		g.wordIDs[g.Words[w]] = w
	}
	return w
}

// Release frees the indexes and the spare room of a graph that is complete. The indexes are built again if needed.
func (g *Graph) Release() {
	g.nodeIDs, g.wordIDs = nil, nil
	g.Nodes, g.Edges = fitted(g.Nodes), fitted(g.Edges)
}

func fitted[T any](items []T) []T {
	if cap(items)-len(items) <= len(items)/8 {
		return items
	}
	return slices.Clone(items)
}

// Facts is what one file, or one part of a large file, says. The zero value is ready to fill.
type Facts struct {
	Graph
	Extras

	// Collected is when the file itself says that it was made; zero if it does not say.
	Collected time.Time
	// Partial marks a file that is one of several written by one run of a collector.
	Partial bool
	// Warnings tell the user what was not understood or is missing. They never quote free text from the file.
	Warnings []string
}

// Extras are the facts that are not nodes and edges. They are stored with encoding/gob.
type Extras struct {
	Foreign Foreign // in Facts only
	Network Network // in a Twin only its vulnerabilities, since its hosts have become Assets
	Assets  []Asset // in a Twin only
	Logic   *Logic  // in Facts only
	Models  []Model // in a Twin only

	Segmentation   Segmentation             // in Facts only
	SegmentationOf map[string]*Segmentation // in a Twin only, by site
}

// Source is one collection: a file, or the files that one run of a collector wrote.
type Source struct {
	ID        int // in the workspace
	Import    int // counts the imports; the sources of one command share it
	Name      string
	Format    string
	Site      string
	Collected time.Time // in UTC; the time of the import unless Dated
	Dated     bool
	Digests   []string // of each file's content
	Warnings  []string
	Facts     []*Facts `json:"-"` // not kept in a Twin
}
