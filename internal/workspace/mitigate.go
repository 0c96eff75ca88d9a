package workspace

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"glacis/internal/attack"
	"glacis/internal/derive/mitigation"
	"glacis/internal/knowledge"
	"glacis/internal/site"
	"glacis/internal/twin"
)

// mitigationIDs returns what the knowledge is asked for, so that mitigations can become fixes.
func mitigationIDs(siteFile *site.File) []string {
	ids := mitigation.Techniques(attack.NewTable())
	for key := range siteFile.Mitigations {
		ids = append(ids, strings.ToUpper(key))
	}
	return ids
}

// controls returns the catalogue as the site file adjusts it.
func (e *Estate) controls() (*mitigation.Catalogue, error) {
	c, adjusted := mitigation.NewCatalogue(), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(e.site.Mitigations)) {
		given, line := e.site.Mitigations[key].Value, e.site.Mitigations[key].Line
		control := c.Find(key)
		if control == nil {
			name := e.briefing.mitigationNamed(strings.ToUpper(key))
			if name == "" || given.Effectiveness == nil {
				return nil, e.site.Errorf(line, `%q has no built-in estimate; "glacis mitigations" lists those that have. `+
					"Any other needs an effectiveness, and the ATT&CK or D3FEND file that describes it imported", key)
			}
			control = c.Add(strings.ToUpper(key), name)
		}
		if other := adjusted[control.Name]; other != "" {
			return nil, e.site.Errorf(line, "%s and %s are one control, %s; give it once", other, key, control.Name)
		}
		adjusted[control.Name] = key
		control.Effect, control.Cost = *cmp.Or(given.Effectiveness, &control.Effect), *cmp.Or(given.Cost, &control.Cost)
		if !(0 <= control.Effect && control.Effect <= 0.99 && control.Cost >= 0.01) {
			return nil, e.site.Errorf(line, "an effectiveness is from 0 to 0.99, and a cost at least 0.01")
		}
		if len(given.InPlace.Value) > 0 {
			has, err := e.site.Hosts(e.twin, given.InPlace)
			if err != nil {
				return nil, err
			}
			control.InPlace = func(asset int) bool { return has(&e.twin.Assets[asset]) }
		}
	}
	return c, nil
}

// mitigationNamed returns the name of a mitigation or countermeasure, or "" if the id is none.
func (b *briefing) mitigationNamed(id string) string {
	if kind := knowledge.KindOf(id); b == nil || id == knowledge.NoMitigation || kind != knowledge.Mitigation && kind != knowledge.Countermeasure {
		return ""
	}
	if n, ok := b.graph.Find(id); ok {
		return b.graph.Nodes[n].Name
	}
	return ""
}

// mitigate weakens the steps of a new graph that meet a control, and prepares the fixes that put others in place. Only
// plans need those, so they lie in a graph of their own that is made on first use.
func (e *Estate) mitigate(g *attack.Graph) (err error) {
	if e.catalogue, err = e.controls(); err != nil {
		return err
	}
	var known *knowledge.Graph
	if e.briefing != nil {
		known = e.briefing.graph
	}
	e.catalogue.Register(g.Table)
	placer := e.catalogue.Placer(g, e.twin, known)
	placer.Weaken()
	e.fixable = sync.OnceValue(func() *attack.Scenario { return e.scenario.On(placer.Extend()) })
	return nil
}

// withMitigations returns a scenario of the estate with every fix that a plan may choose.
func (e *Estate) withMitigations(s *attack.Scenario) *attack.Scenario {
	if s == e.scenario {
		return e.fixable()
	}
	return s.On(e.fixable().Graph)
}

func (e *Estate) fixAt(id attack.FixID) *attack.Fix {
	if int(id) < len(e.scenario.Fixes) {
		return &e.scenario.Fixes[id]
	}
	return &e.fixable().Fixes[id]
}

// readConstraints notes the fixes that the site rules out.
func (e *Estate) readConstraints() error {
	c := e.site.Constraints
	if len(c.CannotPatch.Value)+len(c.LeaveAlone.Value) == 0 && !c.NoOutage {
		return nil
	}
	var sets [2]map[twin.NodeID]bool
	for k, names := range [2]site.At[site.Words]{c.CannotPatch, c.LeaveAlone} {
		has, err := e.site.Hosts(e.twin, names)
		if err != nil {
			return err
		}
		sets[k] = map[twin.NodeID]bool{}
		for i := range e.twin.Assets {
			if has(&e.twin.Assets[i]) {
				sets[k][e.twin.Assets[i].Node] = true
			}
		}
	}
	g := e.fixable().Graph
	e.prices.forbidden = make([]bool, len(g.Fixes))
	for id, f := range g.Fixes {
		e.prices.forbidden[id] = c.NoOutage && f.Flags&attack.Outage != 0 || sets[1][f.Where] || sets[0][f.Where] && isPatch(g, attack.FixID(id))
		if strings.HasSuffix(g.Table.Remedies[f.Remedy].Name, mitigation.InZone) { // it changes each host whose steps it weakens
			e.prices.forbidden[id] = slices.ContainsFunc(g.StepsOf(attack.FixID(id)), func(step attack.StepID) bool {
				return sets[1][g.Node(g.Step(step).To)] || sets[1][g.Node(g.Step(step).From)]
			})
		}
	}
	return nil
}

func isPatch(g *attack.Graph, id attack.FixID) bool {
	return strings.HasPrefix(g.Table.Remedies[g.Fixes[id].Remedy].Name, "patch-")
}

// Control is a mitigation that can become a fix.
type Control struct {
	Name          string   `json:"name"`
	IDs           []string `json:"ids"` // in ATT&CK and D3FEND
	Action        string   `json:"action"`
	Effectiveness float64  `json:"effectiveness"`
	Cost          float64  `json:"cost"`
	// Steps counts those that it could weaken, and Fixes names the places where it could be put, the widest first.
	Steps int      `json:"steps"`
	Fixes []FixRef `json:"fixes"`
}

// Controls is the mitigations that plans choose from.
type Controls struct {
	Controls []Control `json:"mitigations"`
	Warnings []string  `json:"warnings"`
}

// Controls lists the mitigations, the most widely applicable first, each with its top places.
func (e *Estate) Controls(top int) *Controls {
	list := &Controls{Warnings: e.Warnings()}
	for _, c := range e.rankedControls() {
		control := Control{c.Name, c.Mitigations, strings.ReplaceAll(c.Action, "{what}", "…"), c.Effect, c.Cost, c.steps, []FixRef{}}
		for _, id := range first(c.fixes, top) {
			control.Fixes = append(control.Fixes, e.fixRef(id))
		}
		list.Controls = append(list.Controls, control)
	}
	return list
}

type placedControl struct {
	mitigation.Control
	steps int
	fixes []attack.FixID
}

func (e *Estate) rankedControls() (all []placedControl) {
	g := e.fixable().Graph
	for _, c := range e.catalogue.Controls {
		placed := placedControl{Control: c}
		for id := attack.FixID(len(e.scenario.Fixes)); int(id) < len(g.Fixes); id++ {
			if strings.TrimSuffix(g.Table.Remedies[g.Fixes[id].Remedy].Name, mitigation.InZone) == c.Name {
				placed.steps, placed.fixes = placed.steps+len(g.StepsOf(id)), append(placed.fixes, id)
			}
		}
		slices.SortStableFunc(placed.fixes, func(a, b attack.FixID) int { return len(g.StepsOf(b)) - len(g.StepsOf(a)) })
		all = append(all, placed)
	}
	slices.SortStableFunc(all, func(a, b placedControl) int { return b.steps - a.steps })
	return all
}
