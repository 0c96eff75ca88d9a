// Package draw turns answers into pictures: paths into layered graphs, and risk into bars and a trend line.
//
// Paths are first merged into one Graph, in which nodes that play the same part share a box. The graph is then laid out
// in layers and written as SVG, or written as DOT for Graphviz to lay out. The SVG carries classes and no styles: it takes
// its look from the sheets in package look.
package draw

import (
	"fmt"
	"slices"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Graph is a set of paths, merged and folded.
type Graph struct {
	Boxes  []Box
	Arrows []Arrow
}

// Box is one node, or several that look alike.
type Box struct {
	// Nodes are those known by name, of Count in all.
	Nodes []workspace.Node
	Count int
	Entry bool
	// About is the line under its name, if that is not to be made from its nodes.
	About string
}

// Arrow is one step between two boxes.
type Arrow struct {
	From, To int
	Kind     string
	// Hint is the step in words.
	Hint string
	// Side is set if the arrow is on the main line of no path.
	Side bool
	// Fix is the number of the first chosen fix that removes or weakens the step, or 0.
	Fix int
}

// needs is the kind of an arrow from a node that a step needs beside its own start.
const needs = "also needed"

// Chosen gives the number, from 1, of each chosen fix by its id.
type Chosen map[string]int

// Choose numbers fixes in their order.
func Choose(fixes []workspace.Fix) Chosen {
	chosen := Chosen{}
	for i, f := range fixes {
		chosen[f.ID] = i + 1
	}
	return chosen
}

// First returns the number of the first chosen fix that removes or weakens any of the steps, or 0.
func (c Chosen) First(steps ...workspace.Step) int {
	first := 0
	for _, s := range steps {
		for _, f := range s.Fixes {
			if n := c[f.ID]; n > 0 && (first == 0 || n < first) {
				first = n
			}
		}
	}
	return first
}

// Merge makes one graph of the paths, with the steps marked that the chosen fixes cut.
func Merge(paths []workspace.Path, chosen Chosen) Graph {
	// An entry that stands for its look-alikes is not the same box as that entry alone.
	type key struct {
		id    string
		count int
	}
	var g Graph
	boxes := map[key]int{}
	for _, p := range paths {
		box := func(n workspace.Node) int {
			b := Box{Nodes: []workspace.Node{n}, Count: 1}
			if n.ID == p.From.ID && p.Entries > 1 {
				b = Box{Nodes: union(b.Nodes, p.Alike), Count: p.Entries}
			}
			i, ok := boxes[key{n.ID, b.Count}]
			if !ok {
				i = len(g.Boxes)
				boxes[key{n.ID, b.Count}] = i
				g.Boxes = append(g.Boxes, b)
			}
			return i
		}
		start := box(p.From)
		g.Boxes[start].Entry = true
		for _, s := range shorten(p.Steps) {
			from, to := box(s.From), box(s.To)
			g.Arrows = append(g.Arrows, Arrow{From: from, To: to, Kind: s.Kind, Hint: s.Explanation, Side: s.Side, Fix: chosen.First(s)})
			for _, n := range s.Needs {
				if need := box(n); need != from && need != to {
					hint := fmt.Sprintf("%s also needs %s.", s.Kind, n.Name)
					g.Arrows = append(g.Arrows, Arrow{From: need, To: to, Kind: needs, Hint: hint, Side: true})
				}
			}
		}
	}
	g.Arrows = distinct(g.Arrows)
	return g.fold()
}

// shorten makes one step of each run down through containers, which tells nothing and can fill half a drawing.
func shorten(steps []workspace.Step) []workspace.Step {
	needed := map[string]bool{}
	for _, s := range steps {
		for _, n := range s.Needs {
			needed[n.ID] = true
		}
		needed[s.From.ID] = needed[s.From.ID] || !descends(s)
	}
	var short []workspace.Step
	for _, s := range steps {
		if last := len(short) - 1; last >= 0 && descends(s) && descends(short[last]) &&
			short[last].To.ID == s.From.ID && short[last].Side == s.Side && !s.From.Target && !needed[s.From.ID] {
			short[last].To = s.To
			short[last].Explanation += "\n" + s.Explanation
			continue
		}
		short = append(short, s)
	}
	return short
}

func descends(s workspace.Step) bool {
	return s.Kind == "Contains" && len(s.Fixes) == 0 && len(s.Needs) == 0
}

// fold joins boxes of one kind that have the same arrows in and out, so that every path through the joined box is a
// path through each of its nodes. A box with unnamed nodes stays apart, since it might share some with another.
func (g Graph) fold() Graph {
	ends := make([][]string, len(g.Boxes))
	for _, a := range g.Arrows {
		ends[a.From] = append(ends[a.From], fmt.Sprintf("to %d %q %d", a.To, a.Kind, a.Fix))
		ends[a.To] = append(ends[a.To], fmt.Sprintf("from %d %q %d", a.From, a.Kind, a.Fix))
	}
	var folded Graph
	place := make([]int, len(g.Boxes))
	byPart := map[string]int{}
	for i, b := range g.Boxes {
		slices.Sort(ends[i])
		part := fmt.Sprintf("%q %s %v %s", b.Nodes[0].Kind, b.role(), b.Entry, ends[i])
		if b.Count > len(b.Nodes) {
			part = fmt.Sprint(i)
		}
		if at, ok := byPart[part]; ok {
			into := &folded.Boxes[at]
			into.Nodes = union(into.Nodes, b.Nodes)
			into.Count = len(into.Nodes)
			place[i] = at
			continue
		}
		place[i], byPart[part] = len(folded.Boxes), len(folded.Boxes)
		folded.Boxes = append(folded.Boxes, b)
	}
	for _, a := range g.Arrows {
		a.From, a.To = place[a.From], place[a.To]
		folded.Arrows = append(folded.Arrows, a)
	}
	folded.Arrows = distinct(folded.Arrows)
	return folded
}

func distinct(arrows []Arrow) []Arrow {
	var kept []Arrow
	seen := map[Arrow]int{}
	for _, a := range arrows {
		key := Arrow{From: a.From, To: a.To, Kind: a.Kind, Fix: a.Fix}
		if i, ok := seen[key]; ok {
			kept[i].Side = kept[i].Side && a.Side
			continue
		}
		seen[key] = len(kept)
		kept = append(kept, a)
	}
	return kept
}

func union(nodes, more []workspace.Node) []workspace.Node {
	for _, n := range more {
		if !slices.ContainsFunc(nodes, func(m workspace.Node) bool { return m.ID == n.ID }) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// Name returns the shortest name that a node has.
func Name(n workspace.Node) string {
	for _, name := range []string{n.Short, n.Name} {
		if name = look.Line(name); name != "" {
			return name
		}
	}
	return look.Line(n.ID)
}

// Domain returns the domain that ends a node's name, if one does.
func Domain(n workspace.Node) string {
	if domain, ok := strings.CutPrefix(n.Name, n.Short); ok && n.Short != "" {
		return strings.TrimLeft(domain, "@.")
	}
	return ""
}

// role is the part that decides a box's colour.
func (b Box) role() string {
	switch n := b.Nodes[0]; {
	case n.Decoy:
		return "decoy"
	case n.Target:
		return "target"
	case n.TierZero:
		return "tier"
	case b.Entry:
		return "entry"
	}
	return "plain"
}

// about is the line under a box's name: how many others it holds, else its domain, else its kind.
func (b Box) about() string {
	n := b.Nodes[0]
	if b.About != "" {
		return look.Line(b.About)
	}
	if b.Count > 1 {
		return "and " + look.Number(b.Count-1) + " more like it"
	}
	if n.Decoy {
		return "Decoy here"
	}
	if domain := Domain(n); domain != "" {
		return look.Line(strings.ToLower(domain))
	}
	return look.Line(look.Kind(n.Kind))
}

// hint names the nodes of a box in full.
func (b Box) hint() string {
	const most = 20
	var lines []string
	for _, n := range b.Nodes[:min(most, len(b.Nodes))] {
		lines = append(lines, look.Line(fmt.Sprintf("%s (%s)", n.Name, look.Kind(n.Kind))))
	}
	if rest := b.Count - len(lines); rest > 0 {
		lines = append(lines, "and "+look.Number(rest)+" more")
	}
	return strings.Join(lines, "\n")
}

func (a Arrow) label() string {
	label := look.Line(a.Kind)
	if a.Fix > 0 {
		return fmt.Sprintf("Fix %d · %s", a.Fix, label)
	}
	return label
}
