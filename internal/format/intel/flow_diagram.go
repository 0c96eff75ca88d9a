package intel

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"glacis/internal/format"
)

// shape is an object of the Attack Flow Builder's .afb file. A node has anchors, an anchor has latches, and a line
// runs from one latch to another. Before version 3 all of these were "children", and the type was the "template".
type shape struct {
	ID         string            `json:"id"`
	Instance   string            `json:"instance"`
	Template   string            `json:"template"`
	Properties properties        `json:"properties"`
	Anchors    map[string]string `json:"anchors"`
	Latches    []string          `json:"latches"`
	Children   []string          `json:"children"`
	Source     string            `json:"source"`
	Target     string            `json:"target"`
}

// properties are pairs of a name and a value, which may be properties again.
type properties []any

// texts returns the texts under a path of names, where "" is any name.
func (p properties) texts(path ...string) (texts []string) {
	for _, item := range p {
		pair, _ := item.([]any)
		if len(pair) != 2 || path[0] != "" && pair[0] != path[0] {
			continue
		}
		switch value := pair[1].(type) {
		case string:
			texts = append(texts, value)
		case []any:
			if len(path) > 1 {
				texts = append(texts, properties(value).texts(path[1:]...)...)
			}
		}
	}
	return texts
}

func (p properties) text(path ...string) string { return strings.Join(p.texts(path...), " ") }

func isFlowDiagram(head []byte) bool {
	return isJSON(head, "attack_flow_v2") || isJSON(head, "objects", "template", "children", "properties")
}

func readFlowDiagram(file *format.File) error {
	return eachRecord(file, func(diagram *struct {
		Objects []shape `json:"objects"`
	}) error {
		f := newFlow()
		owner := map[string]string{}
		var lines [][2]string
		for _, s := range diagram.Objects {
			key, kind := cmp.Or(s.Instance, s.ID), cmp.Or(s.Template, s.ID)
			switch p := s.Properties; {
			case kind == "flow":
				f.key, f.name, f.text, f.cites = key, p.text("name"), p.text("description"), p.texts("external_references", "", "url")
				continue
			case s.Source != "":
				lines = append(lines, [2]string{s.Source, s.Target})
				continue
			case strings.HasSuffix(kind, "_elbow") && len(s.Children) > 1:
				lines = append(lines, [2]string{s.Children[0], s.Children[len(s.Children)-1]})
				continue
			case kind == "action":
				f.act(key, p.text("technique_id"), p.text("ttp", "technique"), p.text("name"))
			case slices.Contains([]string{"condition", "AND_operator", "OR_operator", "and", "or"}, kind):
				f.joints[key] = true
			case slices.Contains([]string{"threat_actor", "intrusion_set", "campaign"}, kind):
				f.names = append(f.names, p.text("name"))
			}
			for _, part := range slices.Concat(slices.Collect(maps.Values(s.Anchors)), s.Latches, s.Children) {
				owner[part] = key
			}
		}
		for _, line := range lines {
			if from, to := owner[owner[line[0]]], owner[owner[line[1]]]; from != "" && to != "" { // else an end is loose
				f.join(from, to)
			}
		}
		return f.learn(file)
	})
}
