package intel

import (
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
	"glacis/internal/table"
)

// countered gathers D3FEND's inferred links, which name a countermeasure but do not give its id.
type countered struct{ mapped }

func newCountered(f *format.File) countered {
	r := countered{mapped{Release: newRelease(knowledge.D3FEND), at: map[string]int{}}}
	f.Learn(r.Release)
	return r
}

func (c countered) entry(id string) *knowledge.Entry {
	if _, ok := c.at[id]; !ok {
		c.at[id] = len(c.Entries)
		add(c.Release, knowledge.Entry{Brief: knowledge.Brief{ID: id}})
	}
	return &c.Entries[c.at[id]]
}

// counter passes over the techniques of other frameworks, which the mappings also hold.
func (c countered) counter(technique, name, tactic string) {
	id, ok := knowledge.ParseID(technique[strings.LastIndexByte(technique, '#')+1:])
	if !ok || knowledge.KindOf(id) != knowledge.Technique || name == "" {
		return
	}
	measure := c.entry(knowledge.NamedID(knowledge.Countermeasure, name))
	measure.Name, measure.Level = tidy(name), tactic
	to := measure.ID
	c.entry(id).Link(knowledge.CounteredBy, knowledge.Countermeasure, to, knowledge.NoRole)
}

func isD3FENDAnswer(head []byte) bool { return isJSON(head, "vars", "def_tech_label", "off_tech") }

// readD3FENDAnswer reads the API's answer for one technique, or the full mappings as JSON.
func readD3FENDAnswer(f *format.File) error {
	type results struct {
		Bindings []map[string]struct {
			Value string `json:"value"`
		} `json:"bindings"`
	}
	r := newCountered(f)
	return eachRecord(f, func(answer *struct {
		Results results `json:"results"`
		One     struct {
			Results results `json:"results"`
		} `json:"off_to_def"`
	}) error {
		for _, b := range append(answer.Results.Bindings, answer.One.Results.Bindings...) {
			r.counter(b["off_tech"].Value, b["def_tech_label"].Value, b["def_tactic_label"].Value)
		}
		return nil
	})
}

var (
	offensiveColumn = []string{"off_tech_id", "off_tech"}
	d3fendHeader    = table.Need(offensiveColumn, []string{"def_tech_label"})
)

func isD3FENDTable(head []byte) bool {
	return !table.IsWorkbook(head) && containsFold(head, "def") && table.Sniff(head, d3fendHeader)
}

func readD3FENDTable(f *format.File) error {
	r := newCountered(f)
	return table.Read(f, f.Name, d3fendHeader, func(t *table.Table) error {
		technique, name, tactic := t.Column(offensiveColumn...), t.Column("def_tech_label"), t.Column("def_tactic_label")
		for t.Next() {
			r.counter(t.Text(technique), t.Text(name), t.Text(tactic))
		}
		return nil
	})
}

func isD3FENDCatalogue(head []byte) bool { return isJSON(head, "@graph", "d3f") }

// readD3FENDCatalogue reads JSON-LD: the countermeasures' ids, and which of ATT&CK's mitigations involve them.
func readD3FENDCatalogue(f *format.File) error {
	r := newCountered(f)
	return eachRecord(f, func(catalogue *struct {
		Graph []map[string]any `json:"@graph"`
	}) error {
		ids := map[string]string{}
		for _, o := range catalogue.Graph {
			if id, ok := knowledge.ParseID(firstLiteral(o["d3f:d3fend-id"])); ok && knowledge.KindOf(id) == knowledge.Countermeasure {
				e := r.entry(id)
				e.Name, e.Text = tidy(firstLiteral(o["rdfs:label"])), tidy(firstLiteral(o["d3f:definition"]))
				ids[firstLiteral(o["@id"])] = id
			}
		}
		for _, o := range catalogue.Graph {
			if id, ok := knowledge.ParseID(strings.TrimPrefix(firstLiteral(o["@id"]), "d3f:")); ok && knowledge.KindOf(id) == knowledge.Mitigation {
				for _, related := range literals(o["d3f:related"]) {
					r.entry(id).Link(knowledge.Involves, knowledge.Countermeasure, ids[related], knowledge.NoRole)
				}
			}
		}
		return nil
	})
}

// literals returns the texts and references in a value of JSON-LD, which may be one or a list.
func literals(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case map[string]any:
		return literals(value["@id"])
	case []any:
		for _, item := range value {
			texts = append(texts, literals(item)...)
		}
	}
	return texts
}

func firstLiteral(value any) string { return append(literals(value), "")[0] }
