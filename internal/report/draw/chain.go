package draw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// A picture of a chain keeps to what can be read: so many topics of a kind, and so many links of each.
const (
	chainTopics = 12
	chainLinks  = 2
)

// Chain makes a graph of a chain of threat knowledge. Predicted and inferred links are dashed, and say so.
func Chain(c *workspace.Chain) Graph {
	var g Graph
	boxes := map[string]int{}
	add := func(b Box) {
		boxes[b.Nodes[0].ID] = len(g.Boxes)
		g.Boxes = append(g.Boxes, b)
	}
	topics := []workspace.Topic{c.Subject}
	for _, list := range [][]workspace.Topic{c.CVEs, c.Weaknesses, c.Patterns, c.Techniques, c.Mitigations, c.Reports} {
		topics = append(topics, list[:min(len(list), chainTopics)]...)
	}
	for i, t := range topics {
		about := t.Name
		if !t.Exploited.IsZero() {
			about = "known to be exploited"
		} else if t.CVSS > 0 {
			about = fmt.Sprintf("CVSS %.1f", t.CVSS)
		}
		add(Box{Nodes: []workspace.Node{{ID: t.ID, Name: strings.TrimSpace(t.ID + " " + t.Name), Short: t.ID, Kind: t.Kind, Target: !t.Exploited.IsZero() && i > 0}},
			Count: 1, Entry: i == 0, About: cmp.Or(about, t.Kind)})
	}
	for _, t := range topics {
		drawn := slices.DeleteFunc(slices.Clone(t.Links), func(l workspace.TopicLink) bool {
			_, from := boxes[l.From]
			_, to := boxes[l.To]
			return !from || !to
		})
		if len(drawn) == 0 && len(t.Links) > 0 { // its way to the subject lies through what the lists leave out
			l := t.Links[0]
			if l.From == t.ID {
				l.To = c.Subject.ID
			} else {
				l.From = c.Subject.ID
			}
			l.Relation = "indirectly"
			drawn = append(drawn, l)
		}
		for _, l := range drawn[:min(len(drawn), chainLinks)] {
			a := Arrow{From: boxes[l.From], To: boxes[l.To], Kind: l.Relation, Hint: strings.TrimSpace(strings.Join(l.Sources, ", ") + " " + l.Note)}
			if l.Predicted {
				a.Kind, a.Hint, a.Side = "predicted "+look.Percent(l.Score), l.Evidence, true
			}
			g.Arrows = append(g.Arrows, a)
		}
	}
	for _, h := range c.Hosts[:min(len(c.Hosts), chainTopics)] {
		var arrows []Arrow
		for i, id := range slices.Concat(h.CVEs, h.Inferred) {
			if to, ok := boxes[id]; ok && i < len(h.CVEs) {
				arrows = append(arrows, Arrow{From: len(g.Boxes), To: to, Kind: "has"})
			} else if ok {
				arrows = append(arrows, Arrow{From: len(g.Boxes), To: to, Kind: "inferred", Side: true})
			}
		}
		if len(arrows) > 0 {
			g.Boxes, g.Arrows = append(g.Boxes, Box{Nodes: []workspace.Node{h.Node}, Count: 1}), append(g.Arrows, arrows[:min(len(arrows), chainLinks)]...)
		}
	}
	return g
}
