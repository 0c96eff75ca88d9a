package draw

import (
	"fmt"
	"strings"
)

// DOT returns the graph in Graphviz's language.
func (g Graph) DOT() string {
	var out strings.Builder
	out.WriteString(`digraph paths {
  node [shape=box, style="rounded,filled", fillcolor=white, color="#8b97a9", fontname=Helvetica, fontsize=11];
  edge [color="#8b97a9", fontcolor="#566377", fontname=Helvetica, fontsize=10];
`)
	colours := map[string]string{
		"entry":  `, fillcolor="#fff8e8", color="#e5a52b"`,
		"tier":   `, fillcolor="#f2edfd", color="#6a41c4"`,
		"target": `, fillcolor="#fdeeef", color="#e0515a"`,
	}
	for i, b := range g.Boxes {
		label := Name(b.Nodes[0]) + "\n" + b.about()
		fmt.Fprintf(&out, "  n%d [label=%s%s];\n", i, quote(label), colours[b.role()])
	}
	for _, a := range g.Arrows {
		style := ""
		if a.Side {
			style = ", style=dashed"
		}
		if a.Fix > 0 {
			style += `, color="#1a5fd0", fontcolor="#1a5fd0", penwidth=2`
		}
		fmt.Fprintf(&out, "  n%d -> n%d [label=%s%s];\n", a.From, a.To, quote(" "+a.label()), style)
	}
	out.WriteString("}\n")
	return out.String()
}

// quote makes a label of a text. In a label Graphviz expands both backslash escapes and HTML entities, and it refuses
// one of over 16 KB or wider than 65,535 points, so lines are cut at a length that no real name has.
func quote(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if letters := []rune(line); len(letters) > 300 {
			lines[i] = string(letters[:300]) + "…"
		}
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`).Replace(strings.Join(lines, "\n")) + `"`
}
