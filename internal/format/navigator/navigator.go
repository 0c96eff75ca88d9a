// Package navigator writes a layer for the ATT&CK Navigator, in the format 4.5.
package navigator

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// Layer marks techniques of one domain.
type Layer struct {
	Name, Description string
	Domain            string // "enterprise-attack" or "ics-attack"
	Attack            string // the version of ATT&CK
	Marks             []Mark
}

// Mark is a technique with a score from 0 to 100.
type Mark struct {
	Technique string
	Score     float64
	Observed  bool // it gets a colour of its own in place of the score's
	Comment   string
}

// Write writes a layer.
func Write(w io.Writer, l Layer) error {
	type object = map[string]any
	const observed = "#6baed6"
	techniques, most, listed := []object{}, 1.0, map[string]object{}
	entry := func(id string) object {
		if listed[id] == nil {
			listed[id] = object{"techniqueID": id, "enabled": true}
			techniques = append(techniques, listed[id])
		}
		return listed[id]
	}
	for _, m := range l.Marks {
		t := entry(m.Technique)
		if t["comment"] = m.Comment; m.Observed {
			t["color"] = observed
		} else {
			t["score"], most = m.Score, max(most, m.Score)
		}
		if parent, _, isPart := strings.Cut(m.Technique, "."); isPart { // else the Navigator hides it in its parent
			entry(parent)["showSubtechniques"] = true
		}
	}
	major, _, _ := strings.Cut(l.Attack, ".")
	layer := object{"name": l.Name, "description": l.Description, "domain": l.Domain, "techniques": techniques, "sorting": 3,
		"versions": object{"attack": major, "navigator": "5.1.0", "layer": "4.5"},
		"gradient": object{"colors": []string{"#fff3c4", "#e5484d"}, "minValue": 0, "maxValue": most}}
	if slices.ContainsFunc(l.Marks, func(m Mark) bool { return m.Observed }) {
		layer["legendItems"] = []object{{"label": "Observed", "color": observed}}
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(layer)
}
