// Package mulval reads and writes the files of MulVAL, the logic-based attack graph generator: its input and rule
// files (.P), and its graphs as VERTICES.CSV with ARCS.CSV, and as AttackGraph.xml, .txt and .dot.
//
// A graph has three types of vertex. OR is a derived fact, AND is one use of a rule, and LEAF is a given fact. An
// arc a,b says that a depends on b, so arcs point against the intruder's direction.
package mulval

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"glacis/internal/datalog"
)

type vertexType uint8

const (
	or vertexType = iota
	and
	leaf
)

var typeNames = [...]string{or: "OR", and: "AND", leaf: "LEAF"}

// vertex is a datalog.Node or, when negative, the complement of a datalog.Step.
type vertex int32

// Graph is a proof numbered as MulVAL numbers its vertices: depth first from the goals, a step's premises last first.
// It is laid out in the order of the files, since each file reads all of it.
type Graph struct {
	proof  *datalog.Proof
	factID []int32
	stepID []int32

	vertices  []placed // by id-1
	arcs      []int32  // the ids that each vertex depends on
	labels    []byte   // of all rules and facts, end to end
	labelEnds []int    // after a leading 0

	treeIndent int64 // levels of indentation in all lines of the tree form
}

type placed struct {
	label   int32
	arcsEnd int32
	kind    vertexType
}

// Counts are the sizes of a graph.
type Counts struct {
	Goals   int `json:"goals_reached"`
	Derived int `json:"derived_facts"`
	Steps   int `json:"steps"`
	Leaves  int `json:"given_facts"`
	Arcs    int `json:"arcs"`
}

// NewGraph numbers and labels a proof.
func NewGraph(proof *datalog.Proof) *Graph {
	const usualLabel = 40 // bytes
	g := &Graph{
		proof: proof, factID: make([]int32, proof.Nodes()), stepID: make([]int32, proof.Len()),
		labels: make([]byte, 0, usualLabel*proof.Nodes()), labelEnds: make([]int, 1, 1+len(proof.Program.Rules())+proof.Nodes()),
	}
	order, arcs := make([]vertex, 0, proof.Nodes()+proof.Len()), 0
	g.walk(func(v vertex, depth int, again bool) {
		g.treeIndent += int64(depth)
		if !again {
			order, arcs = append(order, v), arcs+g.degree(v)
			*g.id(v) = int32(len(order))
		}
	})

	ruleLabels := map[*datalog.Rule]int32{}
	for _, r := range proof.Program.Rules() {
		ruleLabels[r] = g.endLabel(fmt.Appendf(g.labels, "RULE %d (%s)", r.Number, ruleText(r)))
	}
	g.vertices, g.arcs = make([]placed, len(order)), make([]int32, 0, arcs)
	for i, v := range order {
		at, degree := &g.vertices[i], g.degree(v)
		for k := range degree {
			g.arcs = append(g.arcs, *g.id(g.child(v, k)))
		}
		at.arcsEnd = int32(len(g.arcs))
		if v < 0 {
			at.kind, at.label = and, ruleLabels[proof.Rule(datalog.Step(^v))]
			continue
		}
		at.label = g.endLabel(proof.Program.AppendFormat(g.labels, proof.Atom(datalog.Node(v))))
		if degree == 0 {
			at.kind = leaf
		}
	}
	return g
}

// endLabel takes back the labels with one more appended, and returns its number.
func (g *Graph) endLabel(labels []byte) int32 {
	g.labels, g.labelEnds = labels, append(g.labelEnds, len(labels))
	return int32(len(g.labelEnds) - 2)
}

func (g *Graph) label(v placed) []byte { return g.labels[g.labelEnds[v.label]:g.labelEnds[v.label+1]] }

func ruleText(r *datalog.Rule) string {
	if r.Number < 0 {
		return "clause on line " + strconv.Itoa(r.Line)
	}
	return strings.Map(func(c rune) rune {
		if !unicode.IsGraphic(c) {
			return ' '
		}
		return c
	}, r.Text)
}

// Counts returns the sizes of the graph.
func (g *Graph) Counts() Counts {
	var byType [len(typeNames)]int
	for _, v := range g.vertices {
		byType[v.kind]++
	}
	return Counts{Goals: len(g.proof.Goals), Derived: byType[or], Steps: byType[and], Leaves: byType[leaf], Arcs: len(g.arcs)}
}

func (g *Graph) id(v vertex) *int32 {
	if v < 0 {
		return &g.stepID[^v]
	}
	return &g.factID[v]
}

// degree returns how many vertices v depends on.
func (g *Graph) degree(v vertex) int {
	if v < 0 {
		return len(g.proof.Premises(datalog.Step(^v)))
	}
	first, end := g.proof.Steps(datalog.Node(v))
	return int(end - first)
}

// child returns the i-th vertex that v depends on.
func (g *Graph) child(v vertex, i int) vertex {
	if v < 0 {
		premises := g.proof.Premises(datalog.Step(^v))
		return vertex(premises[len(premises)-1-i])
	}
	first, _ := g.proof.Steps(datalog.Node(v))
	return ^(vertex(first) + vertex(i))
}

// walk visits the graph as a tree below each goal. A fact met again is visited but not entered.
func (g *Graph) walk(visit func(v vertex, depth int, again bool)) {
	type frame struct {
		v          vertex
		next, last int
	}
	var stack []frame
	seen := make([]bool, g.proof.Nodes())
	enter := func(v vertex) {
		again := v >= 0 && seen[v]
		if visit(v, len(stack), again); again {
			return
		}
		if v >= 0 {
			seen[v] = true
		}
		stack = append(stack, frame{v, 0, g.degree(v)})
	}
	for _, goal := range g.proof.Goals {
		for enter(vertex(goal)); len(stack) > 0; {
			if top := &stack[len(stack)-1]; top.next < top.last {
				top.next++
				enter(g.child(top.v, top.next-1))
			} else {
				stack = stack[:len(stack)-1]
			}
		}
	}
}
