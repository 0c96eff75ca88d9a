package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"glacis/internal/alert"
	"glacis/internal/knowledge"
	"glacis/internal/model/detect"
	"glacis/internal/model/link"
	"glacis/internal/store"
)

// Matrix is the techniques of ATT&CK that matter here, by tactic.
type Matrix struct {
	Tactics []Column `json:"tactics"`
}

// Column is one tactic.
type Column struct {
	Named
	ICS   bool   `json:"ics"`
	Cells []Cell `json:"techniques"`
}

// Cell is a technique with the number of steps in the attack graph that use it, and its part in the open incidents.
type Cell struct {
	Named
	Steps     int  `json:"steps"`
	Observed  bool `json:"observed"`
	Predicted bool `json:"predicted"`
}

// Matrix returns the techniques that the estate allows, that have been seen, and that are expected.
func (d *Desk) Matrix(ctx context.Context) (*Matrix, error) {
	const gravest = 50
	e, err := d.estate()
	if err != nil {
		return nil, err
	}
	f, err := e.forecaster(ctx)
	if err != nil {
		return nil, err
	}
	cells := map[int]*Cell{}
	cell := func(id string) *Cell {
		t, known := f.Index(id)
		if !known {
			t, known = f.Index(knowledge.ParentTechnique(id))
		}
		if !known {
			return &Cell{}
		}
		cells[t] = cmp.Or(cells[t], &Cell{Named: f.technique(t).Named})
		return cells[t]
	}
	counts := e.Status().Steps
	for _, kind := range e.scenario.Table.Kinds {
		if counts[kind.Name] > 0 && (kind.Probability < 1 || kind.Remedy != "") {
			cell(kind.Technique).Steps += counts[kind.Name]
		}
	}
	if err := d.journal.View(ctx, func(entries *store.Entries) error {
		open, _, err := entries.ListIncidents(alert.Open, 0, gravest)
		for i := 0; err == nil && i < len(open); i++ {
			var predicted []string
			predicted, err = entries.Predicted(open[i].ID)
			for _, use := range open[i].Techniques {
				cell(use.ID).Observed = true
			}
			for _, id := range predicted {
				cell(id).Predicted = true
			}
		}
		return err
	}); err != nil {
		return nil, err
	}
	m := &Matrix{}
	for _, t := range f.Tactics {
		m.Tactics = append(m.Tactics, Column{Named{t.ID, t.Name}, t.ICS, []Cell{}})
	}
	for t, c := range cells {
		for _, column := range f.Techniques[t].Tactics {
			m.Tactics[column].Cells = append(m.Tactics[column].Cells, *c)
		}
	}
	for _, column := range m.Tactics {
		slices.SortFunc(column.Cells, func(a, b Cell) int { return strings.Compare(a.ID, b.ID) })
	}
	return m, nil
}

// Models is the learned models that answer in a workspace.
type Models struct {
	Models []*ModelNote `json:"models"`
}

// Models returns each model with its scores on its own validation data.
func (l *Live) Models(ctx context.Context) (*Models, error) {
	all := &Models{}
	if e := l.Latest(); e != nil {
		all.Models = append(all.Models, e.Status().Models...)
	}
	m, builtin, err := l.options.nextModel(ctx)
	if err != nil {
		return nil, err
	}
	all.Models = append(all.Models, new((&forecaster{Model: m, builtin: builtin}).note("")))
	return all, viewIfAny(ctx, l.options.Dir, func(tx *store.Tx) error {
		if tx == nil {
			return nil
		}
		names, err := tx.ModelNames()
		for _, name := range names {
			if strings.HasPrefix(name, detect.Name+"/") && err == nil {
				var file []byte
				var m *detect.Model
				if file, err = tx.Model(name); err == nil {
					m, err = detect.Decode(file)
				}
				if note := detectNote(m, ""); err == nil {
					note.Name, all.Models = strings.TrimSuffix(name, "/"), append(all.Models, note)
				}
			} else if name == link.Name {
				all.Models = append(all.Models, &ModelNote{Name: name, Data: `The imported knowledge; "glacis eval link" scores it`, Earned: []string{}})
			}
		}
		return err
	})
}
