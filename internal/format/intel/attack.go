package intel

import (
	"slices"
	"strings"

	"glacis/internal/knowledge"
)

// settleDomains gives the groups, tools, campaigns and data components, which domains share, to the domain of the
// bundle's techniques. Each domain's bundle has only its own links for them, and must not replace another's.
func settleDomains(objects []*object) {
	var techniques [knowledge.Sources]int
	live := map[string]bool{}
	for _, o := range objects {
		if knowledge.KindOf(o.entry.ID) == knowledge.Technique {
			techniques[o.entry.Source]++
		}
		live[o.entry.ID] = live[o.entry.ID] || o.entry.Status == knowledge.Active
	}
	most := slices.Max(techniques[:])
	for _, o := range objects {
		switch e := &o.entry; {
		case knowledge.KindOf(e.ID) < knowledge.Group:
		case e.Status != knowledge.Active && live[e.ID]: // its id has passed to another object
			e.ID = ""
		case most > 0:
			e.Source = knowledge.Source(slices.Index(techniques[:], most))
		default:
			e.Source = domain(strings.Join(o.Domains[:min(1, len(o.Domains))], ""))
		}
	}
}

// linkAttack makes the links that only ATT&CK has.
func (o *object) linkAttack(byRef map[string]*object) {
	for i, tactic := range referred(byRef, o.Tactics) {
		if tactic.entry.Order == 0 {
			tactic.entry.Order = i + 1
		}
	}
	for _, analytic := range referred(byRef, o.Analytics) {
		o.entry.Text = strings.TrimSpace(o.entry.Text + " " + uncited(analytic.Description.String()))
	}
	for _, id := range o.components(byRef) {
		o.entry.Link(knowledge.Reads, knowledge.DataComponent, id, knowledge.NoRole)
	}
	from, to := byRef[o.From], byRef[o.To]
	if from == nil || to == nil || o.Revoked || o.Deprecated || from.Deprecated {
		return
	}
	switch o.Relationship {
	case "uses":
		from.entry.Link(knowledge.Uses, knowledge.Technique, to.entry.ID, knowledge.NoRole)
		from.entry.Link(knowledge.Uses, knowledge.Tool, to.entry.ID, knowledge.NoRole)
	case "attributed-to":
		from.entry.Link(knowledge.AttributedTo, knowledge.Group, to.entry.ID, knowledge.NoRole)
	case "targets":
		from.entry.Link(knowledge.AimsAt, knowledge.AssetType, to.entry.ID, knowledge.NoRole)
	case "detects": // until version 18 a data component detects; since then a strategy does, whose analytics read them
		for _, id := range append(from.components(byRef), from.entry.ID) {
			to.entry.Link(knowledge.SeenIn, knowledge.DataComponent, id, knowledge.NoRole)
		}
		if knowledge.KindOf(from.entry.ID) == knowledge.Analytic {
			from.entry.Link(knowledge.Detects, knowledge.Technique, to.entry.ID, knowledge.NoRole)
		}
	}
}

// components returns the ids of the data components that a detection strategy's analytics read.
func (o *object) components(byRef map[string]*object) (ids []string) {
	for _, analytic := range referred(byRef, o.Analytics) {
		for _, log := range analytic.Logs {
			if component := byRef[log.Component]; component != nil {
				ids = append(ids, component.entry.ID)
			}
		}
	}
	return ids
}

// referred returns those of the objects that the bundle has and still uses.
func referred(byRef map[string]*object, refs []string) (objects []*object) {
	for _, ref := range refs {
		if o := byRef[ref]; o != nil && !o.Revoked && !o.Deprecated {
			objects = append(objects, o)
		}
	}
	return objects
}
