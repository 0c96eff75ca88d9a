// Package mitigation turns ATT&CK's mitigations and D3FEND's countermeasures into fixes that weaken steps.
//
// A fix puts one control on one host of a plant, or on a whole zone. Each step has at most one fix for each control, and
// different controls are taken to fail independently. A step is weakened where it happens: on the host that it enters
// or, where it takes credentials, on the one that it leaves.
package mitigation

import (
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/derive/plant"
	"glacis/internal/knowledge"
	"glacis/internal/twin"
)

// InZone ends the name of a kind of fix that puts a control on every host of a zone.
const InZone = "-in-zone"

// Catalogue is the controls that a site may choose from.
type Catalogue struct {
	Controls []Control
	remedies [][2]attack.RemedyID // of each control: on a host, and on a zone
}

// NewCatalogue returns the built-in controls.
func NewCatalogue() *Catalogue { return &Catalogue{Controls: controls()} }

// Find returns the control with this name, or that has this id in ATT&CK or D3FEND.
func (c *Catalogue) Find(key string) *Control {
	for i := range c.Controls {
		if control := &c.Controls[i]; strings.EqualFold(control.Name, key) || slices.Contains(control.Mitigations, strings.ToUpper(key)) {
			return control
		}
	}
	return nil
}

// Add makes a control of a mitigation or countermeasure that has no built-in estimate. Its steps are those whose
// techniques the imported knowledge links to it.
func (c *Catalogue) Add(id, name string) *Control {
	c.Controls = append(c.Controls, Control{Countermeasures: []string{name}, where: onNetwork, Remedy: attack.Remedy{
		Name: strings.ToLower(id), Action: "Apply " + name + " to {what}", Cost: 1, Mitigations: []string{id},
		How:     `"glacis intel show ` + id + `" has the publisher's description.`,
		Confirm: "Test it as your own procedure for " + id + " says.", Loses: "That depends on how it is applied.", Undo: "Restore the earlier settings."}})
	return &c.Controls[len(c.Controls)-1]
}

// Register adds the controls' kinds of fix to a table.
func (c *Catalogue) Register(table *attack.Table) {
	for _, control := range c.Controls {
		one := control.Remedy
		one.Action += " (" + one.Mitigations[0] + ")"
		all := one
		if control.where == onHosts {
			all.Name, all.Cost = one.Name+InZone, zoneFactor*one.Cost
			c.remedies = append(c.remedies, [2]attack.RemedyID{table.AddRemedy(one), table.AddRemedy(all)})
		} else {
			id := table.AddRemedy(one)
			c.remedies = append(c.remedies, [2]attack.RemedyID{id, id})
		}
	}
}

// Techniques returns those whose mitigations matter: the techniques of the steps that happen on a host.
func Techniques(table *attack.Table) (ids []string) {
	for _, k := range hostKinds(table) {
		ids = append(ids, table.Kinds[k].Technique)
	}
	return ids
}

// hostKinds leaves out the directory's rights, which no control on a host takes away.
func hostKinds(table *attack.Table) []attack.KindID {
	kinds := []attack.KindID{table.Kind("CustomRule")}
	for _, control := range controls() {
		for _, name := range control.Kinds {
			kinds = append(kinds, table.Kind(name))
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Placer finds the controls that can weaken each step of a graph.
type Placer struct {
	*Catalogue
	g       *attack.Graph
	t       *twin.Twin
	byKind  [][]int // the controls
	leaves  []bool  // by kind: it happens on the host that it leaves
	assetOf map[twin.NodeID]int
	inPlant []bool
}

// Placer links controls to kinds of step: by the built-in choice, and by what known says of the steps' techniques. It
// may be nil.
func (c *Catalogue) Placer(g *attack.Graph, t *twin.Twin, known *knowledge.Graph) *Placer {
	p := &Placer{Catalogue: c, g: g, t: t, byKind: make([][]int, len(g.Table.Kinds)), leaves: make([]bool, len(g.Table.Kinds)),
		assetOf: make(map[twin.NodeID]int, len(t.Assets)), inPlant: plant.Members(t.Assets)}
	for i := range t.Assets {
		p.assetOf[t.Assets[i].Node] = i
	}
	for _, k := range hostKinds(g.Table) {
		kind := &g.Table.Kinds[k]
		published := publishedFor(known, kind.Technique)
		p.leaves[k] = knowledge.ParentTechnique(kind.Technique) == "T1003"
		for i, control := range c.Controls {
			if control.Effect > 0 && (slices.Contains(control.Kinds, kind.Name) || slices.ContainsFunc(published, control.is)) {
				p.byKind[k] = append(p.byKind[k], i)
			}
		}
	}
	return p
}

func (c Control) is(id string) bool {
	return slices.Contains(c.Mitigations, id) ||
		slices.ContainsFunc(c.Countermeasures, func(name string) bool { return knowledge.NamedID(knowledge.Countermeasure, name) == id })
}

func publishedFor(known *knowledge.Graph, technique string) (ids []string) {
	if known == nil {
		return nil
	}
	if n, ok := known.Find(technique); ok {
		n = known.Current(n)
		for _, to := range append(known.Follow(n, knowledge.MitigatedBy), known.Follow(n, knowledge.CounteredBy)...) {
			ids = append(ids, known.Nodes[to].ID)
		}
	}
	return ids
}

// each yields the controls that bear on a step, with the asset that it happens on.
func (p *Placer) each(id attack.StepID, kind attack.KindID, yield func(control, asset int)) {
	if len(p.byKind[kind]) == 0 {
		return
	}
	step := p.g.Step(id)
	if p.leaves[kind] {
		step.To = step.From
	}
	if asset, ok := p.assetOf[p.g.Node(step.To)]; ok {
		isController := p.t.Assets[asset].IsController()
		for _, i := range p.byKind[kind] {
			if where := p.Controls[i].where; where == onNetwork || isController == (where == onControllers) {
				yield(i, asset)
			}
		}
	}
}

// Weaken lowers the probability of the steps that meet a control which is in place.
func (p *Placer) Weaken() {
	if !slices.ContainsFunc(p.Controls, func(c Control) bool { return c.InPlace != nil }) {
		return
	}
	for id := range attack.StepID(p.g.Steps()) {
		p.each(id, p.g.Step(id).Kind, func(i, asset int) {
			if c := &p.Controls[i]; c.InPlace != nil && c.InPlace(asset) {
				p.g.Weaken(id, 1-c.Effect)
			}
		})
	}
}

// Extend returns the graph with a fix for each control that is not yet in place.
func (p *Placer) Extend() *attack.Graph {
	if len(p.assetOf) == 0 {
		return p.g
	}
	return p.g.Extended(func(id attack.StepID, kind attack.KindID, add func(attack.Fix)) {
		p.each(id, kind, func(i, asset int) {
			c, a := &p.Controls[i], &p.t.Assets[asset]
			if c.InPlace != nil && c.InPlace(asset) {
				return
			}
			f := attack.Fix{Who: twin.None, Where: a.Node, Leaves: float32(1 - c.Effect), Remedy: p.remedies[i][0]}
			if c.outage {
				f.Flags = attack.Outage
			}
			switch zones := a.Zones(); {
			case len(zones) > 0 && (c.where == onNetwork || !p.inPlant[asset]):
				f.What, f.Where, f.Remedy = strings.TrimSuffix("the hosts of zone "+zones[0]+" at "+a.Site, " at "), twin.None, p.remedies[i][1]
			case p.inPlant[asset]:
				f.What = p.t.Nodes[a.Node].Label()
			default:
				return
			}
			add(f)
		})
	})
}
