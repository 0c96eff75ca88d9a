package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Step makes a step of a kind of edge that Glacis does not know.
type Step struct {
	Probability *float64 `yaml:"probability"`
	Technique   string   `yaml:"technique"`
	Explanation string   `yaml:"explanation"`
}

// oneOf returns the known name that a key means, in any letter case, or an error that suggests the nearest.
func (f *File) oneOf(what, key string, known []string, line int) (string, error) {
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key) }); i >= 0 {
		return known[i], nil
	}
	if f.lenient {
		return key, nil
	}
	if len(known) == 0 {
		return "", f.Errorf(line, "there is no %s %q", what, key)
	}
	distance := func(name string) int { return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(key)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return "", f.Errorf(line, "there is no %s %q; did you mean %s?", what, key, nearest)
}

func (f *File) probability(p *float64, line int) (float64, error) {
	if p == nil || !(0 <= *p && *p <= 1) {
		return 0, f.Errorf(line, "a probability from 0 to 1 is needed")
	}
	return *p, nil
}

// Table returns the table of steps as the file adjusts it, and the kinds that it makes steps.
func (f *File) Table(t *twin.Twin) (table *attack.Table, declared map[attack.KindID]bool, err error) {
	table, declared = attack.NewTable(), map[attack.KindID]bool{}
	if len(f.Steps)+len(f.Probabilities) == 0 {
		return table, declared, nil
	}
	used, traversable := make([]bool, len(t.Words)), make([]bool, len(t.Words))
	for i := range t.Edges {
		e := &t.Edges[i]
		used[e.Kind], traversable[e.Kind] = true, traversable[e.Kind] || e.Is(twin.Traversable)
	}
	var edgeKinds, stepKinds []string
	for w, name := range t.Words {
		if used[w] {
			edgeKinds = append(edgeKinds, name)
		}
		if traversable[w] {
			stepKinds = append(stepKinds, name)
		}
	}
	kindOf := func(name string) attack.Kind {
		if id, ok := table.Lookup(name); ok {
			return table.Kinds[id]
		}
		return attack.Reported
	}
	for _, key := range slices.Sorted(maps.Keys(f.Steps)) {
		step := f.Steps[key]
		name, err := f.oneOf("kind of edge", key, edgeKinds, step.Line)
		if err != nil {
			return nil, nil, err
		}
		k := kindOf(name)
		k.Technique, k.Explanation = cmp.Or(step.Value.Technique, k.Technique), cmp.Or(step.Value.Explanation, k.Explanation)
		if k.Probability, err = f.probability(step.Value.Probability, step.Line); err != nil {
			return nil, nil, err
		}
		declared[table.Define(name, k)] = true
	}
	for _, k := range table.Kinds[attack.Silent+1:] {
		stepKinds = append(stepKinds, k.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(f.Probabilities)) {
		p := f.Probabilities[key]
		name, err := f.oneOf("kind of step", key, stepKinds, p.Line)
		if err != nil {
			return nil, nil, err
		}
		k := kindOf(name)
		if k.Probability, err = f.probability(&p.Value, p.Line); err != nil {
			return nil, nil, err
		}
		table.Define(name, k)
	}
	return table, declared, nil
}
