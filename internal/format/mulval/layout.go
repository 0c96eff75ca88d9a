// Package mulval reads and writes the files of MulVAL, the logic-based attack graph generator: its input and rule
// files (.P), and its graphs as VERTICES.CSV with ARCS.CSV, and as AttackGraph.xml, .txt and .dot.
//
// A graph has three types of vertex. OR is a derived fact, AND is one use of a rule, and LEAF is a given fact. An
// arc a,b says that a depends on b, so arcs point against the intruder's direction.
package mulval

import (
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
type Graph struct {
	proof  *datalog.Proof
	order  []vertex // by id-1
	factID []int32
	stepID []int32
	decimals

	labels    []byte // of all facts, end to end
	labelEnds []int  // by node, after a leading 0
	rules     map[*datalog.Rule][]byte

	treeIndent int64 // levels of indentation in all lines of the tree form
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
	g := &Graph{
		proof: proof, order: make([]vertex, 0, proof.Nodes()+proof.Len()),
		factID: make([]int32, proof.Nodes()), stepID: make([]int32, proof.Len()),
		decimals:  newDecimals(proof.Nodes() + proof.Len()),
		labelEnds: make([]int, proof.Nodes()+1), rules: map[*datalog.Rule][]byte{},
	}
	for n := range proof.Nodes() {
		g.labels = proof.Program.AppendFormat(g.labels, proof.Atom(datalog.Node(n)))
		g.labelEnds[n+1] = len(g.labels)
	}
	for _, r := range proof.Program.Rules() {
		g.rules[r] = []byte("RULE " + strconv.Itoa(r.Number) + " (" + ruleText(r) + ")")
	}
	g.walk(func(v vertex, depth int, again bool) {
		g.treeIndent += int64(depth)
		if !again {
			g.order = append(g.order, v)
			*g.id(v) = int32(len(g.order))
		}
	})
	return g
}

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
	c := Counts{Goals: len(g.proof.Goals), Steps: g.proof.Len()}
	for _, v := range g.order {
		c.Arcs += g.degree(v)
		if g.typeOf(v) == or {
			c.Derived++
		}
	}
	c.Leaves = g.proof.Nodes() - c.Derived
	return c
}

func (g *Graph) id(v vertex) *int32 {
	if v < 0 {
		return &g.stepID[^v]
	}
	return &g.factID[v]
}

func (g *Graph) label(v vertex) []byte {
	if v < 0 {
		return g.rules[g.proof.Rule(datalog.Step(^v))]
	}
	return g.labels[g.labelEnds[v]:g.labelEnds[v+1]]
}

func (g *Graph) typeOf(v vertex) vertexType {
	switch {
	case v < 0:
		return and
	case g.degree(v) == 0:
		return leaf
	}
	return or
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
