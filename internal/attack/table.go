package attack

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
)

//go:embed steps.yaml
var stepsYAML []byte

// Kind says what one kind of step is. In its texts {from} and {to} stand for the step's ends.
type Kind struct {
	Name        string  `yaml:"-"`
	Probability float64 `yaml:"probability"`
	Technique   string  `yaml:"technique"`
	Explanation string  `yaml:"explanation"`
	Remedy      string  `yaml:"fix"` // the usual fix; empty if the step is how the system is meant to work
}

// Remedy words one kind of fix. In its texts {who}, {where} and {what} stand for the fields of a Fix.
type Remedy struct {
	Name    string `yaml:"-"`
	Action  string `yaml:"action"`
	How     string `yaml:"how"`
	Confirm string `yaml:"confirm"`
	Loses   string `yaml:"loses"` // who loses legitimate access
	Undo    string `yaml:"undo"`
	// Harsh marks a fix that takes away much more than the step. Another that is worth as much is preferred.
	Harsh bool `yaml:"harsh"`
	// Cost is what it costs unless the site says otherwise; zero for 1.
	Cost float64 `yaml:"-"`
	// Mitigations are the ids in ATT&CK and D3FEND of what it puts in place.
	Mitigations []string `yaml:"-"`
}

// KindID is a kind's position in its Table.
type KindID uint16

// RemedyID is a remedy's position in its Table.
type RemedyID uint16

// Silent is the kind of a step that only joins inner states. It always succeeds and is never printed.
const Silent KindID = 0

// Table holds the kinds of step and of fix.
type Table struct {
	Kinds     []Kind
	Remedies  []Remedy
	kindIDs   map[string]KindID
	remedyIDs map[string]RemedyID
}

var embedded = sync.OnceValue(func() Table {
	var file struct {
		Steps map[string]Kind   `yaml:"steps"`
		Fixes map[string]Remedy `yaml:"fixes"`
	}
	if err := yaml.UnmarshalWithOptions(stepsYAML, &file, yaml.Strict()); err != nil {
		panic(fmt.Sprintf("the embedded table of steps: %v", err))
	}
	t := Table{Kinds: []Kind{Silent: {Probability: 1}}, kindIDs: map[string]KindID{}, remedyIDs: map[string]RemedyID{}}
	for _, name := range slices.Sorted(maps.Keys(file.Steps)) {
		t.Define(name, file.Steps[name])
	}
	for _, name := range slices.Sorted(maps.Keys(file.Fixes)) {
		r := file.Fixes[name]
		r.Name = name
		t.AddRemedy(r)
	}
	return t
})

// NewTable returns a copy of the project's table, for a site to adjust.
func NewTable() *Table {
	t := embedded()
	return &Table{slices.Clone(t.Kinds), slices.Clip(t.Remedies), maps.Clone(t.kindIDs), maps.Clone(t.remedyIDs)}
}

// Define adds a kind of step, or replaces the one with that name.
func (t *Table) Define(name string, k Kind) KindID {
	id, ok := t.Lookup(name)
	if ok {
		name = t.Kinds[id].Name
	} else {
		id = KindID(len(t.Kinds))
		t.Kinds, t.kindIDs[strings.ToLower(name)] = append(t.Kinds, Kind{}), id
	}
	k.Name = name
	t.Kinds[id] = k
	return id
}

// Lookup finds a kind of step by its name in any letter case.
func (t *Table) Lookup(name string) (KindID, bool) {
	id, ok := t.kindIDs[strings.ToLower(name)]
	return id, ok
}

// Kind returns a kind that the program itself names, and so panics if the table lacks it.
func (t *Table) Kind(name string) KindID {
	id, ok := t.Lookup(name)
	if !ok {
		panic("steps.yaml has no step " + name)
	}
	return id
}

// Remedy returns a kind of fix that the program itself names, and so panics if the table lacks it.
func (t *Table) Remedy(name string) RemedyID {
	id, ok := t.remedyIDs[name]
	if !ok {
		panic("steps.yaml has no fix " + name)
	}
	return id
}

// AddRemedy adds a kind of fix.
func (t *Table) AddRemedy(r Remedy) RemedyID {
	t.remedyIDs[r.Name], t.Remedies = RemedyID(len(t.Remedies)), append(t.Remedies, r)
	return t.remedyIDs[r.Name]
}

// Reported is the kind of a step that another collector reports and the table does not have.
var Reported = Kind{
	Probability: 0.7,
	Technique:   "T1078",
	Explanation: "Another collector reports that {from} can take control of {to} this way.",
	Remedy:      "remove-relationship",
}
