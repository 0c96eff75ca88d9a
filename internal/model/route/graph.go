// Package route learns which routes through an AND/OR graph are plausible, as TrapManager does ("Graph Neural
// Network-Guided TrapManager for Critical Path Identification and Decoy Deployment"; the equation numbers are its).
//
// Each node gets 16 features from its importance and 16 from node2vec. A two-layer graph attention network turns them
// into embeddings that tell edges from non-edges, which needs no labels, and a small network on the mean embedding of
// a path then weights whole paths. An alert amplifies the embeddings around it, so nothing is trained again.
package route

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Kind is how a node follows from those that point to it.
type Kind uint8

// The kinds of node.
const (
	Leaf Kind = iota // a fact
	And              // a step
	Or               // a state
)

// Node is a node of a Graph.
type Node struct {
	Kind Kind
	// Own is a leaf's severity from 0 to 1, such as its CVSS score over 10. For a state it is 1 if that is given.
	Own float64
}

// Edge points from what is needed to what it gives.
type Edge struct{ From, To int32 }

// Graph is an AND/OR graph. It may have cycles.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// Add adds a node and returns its number.
func (g *Graph) Add(kind Kind, own float64) int32 {
	g.Nodes = append(g.Nodes, Node{kind, own})
	return int32(len(g.Nodes) - 1)
}

// baseline is the paper's β. At one half, the worst vulnerability has an importance of 1.
const baseline = 0.5

// Importance applies the rules of section 4.1: a step multiplies what it needs, and a state is the union of its steps.
// On a cycle they have many solutions. This is the least, in which nothing supports itself out of nothing.
func (g *Graph) Importance() []float64 {
	const settled, mostRounds = 1e-9, 500
	needs, value := make([][]int32, len(g.Nodes)), make([]float64, len(g.Nodes))
	for _, e := range g.Edges {
		needs[e.To] = append(needs[e.To], e.From)
	}
	for round, change := 0, 1.0; change > settled && round < mostRounds; round++ {
		change = 0
		for v, n := range g.Nodes {
			all, none := 1.0, 1-n.Own
			for _, u := range needs[v] {
				all, none = all*value[u], none*(1-value[u])
			}
			next := [...]float64{Leaf: baseline * (1 + n.Own), And: all, Or: 1 - none}[n.Kind]
			change, value[v] = max(change, math.Abs(next-value[v])), next
		}
	}
	return value
}

// neighbours ignores the edges' direction.
func (g *Graph) neighbours() [][]int32 {
	of := make([][]int32, len(g.Nodes))
	for _, e := range g.Edges {
		of[e.From], of[e.To] = append(of[e.From], e.To), append(of[e.To], e.From)
	}
	return of
}

func (g *Graph) fingerprint() uint64 {
	d := xxhash.New()
	_ = binary.Write(d, binary.LittleEndian, g.Nodes) // a digest takes all that it is given
	_ = binary.Write(d, binary.LittleEndian, g.Edges)
	return d.Sum64()
}

// mostCitations is ten times what Cora has.
const mostCitations = 60_000

// ReadCitations reads a graph such as Cora's: two ids on each line. Every paper is a state, half given.
func ReadCitations(r io.Reader, name string) (*Graph, error) {
	g, ids, lines := &Graph{}, map[string]int32{}, bufio.NewScanner(r)
	node := func(id string) int32 {
		if _, known := ids[id]; !known {
			ids[id] = g.Add(Or, baseline)
		}
		return ids[id]
	}
	for line := 1; lines.Scan(); line++ {
		switch pair := strings.FieldsFunc(lines.Text(), func(r rune) bool { return strings.ContainsRune(" \t,;\"\ufeff", r) }); {
		case len(pair) == 0:
		case len(pair) != 2:
			return nil, fmt.Errorf("%s:%d: a citation is two ids on a line", name, line)
		case len(g.Edges) == mostCitations:
			return nil, fmt.Errorf("%s: it may have %d citations at most", name, mostCitations)
		default:
			g.Edges = append(g.Edges, Edge{node(pair[1]), node(pair[0])})
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(g.Edges) < fewestEdges {
		return nil, fmt.Errorf("%s: it has too few citations to learn from", name)
	}
	return g, nil
}
