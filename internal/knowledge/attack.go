package knowledge

import (
	"slices"
	"strings"
)

// NoMitigation is ATT&CK's "Mitigation Limited or Not Effective", which is listed as a mitigation but is none.
const NoMitigation = "M0816"

// IsAttack reports whether the source is a domain of ATT&CK.
func (s Source) IsAttack() bool { return s == AttackEnterprise || s == AttackICS || s == AttackMobile }

// Live returns the nodes of a kind that a source describes and that are still in use, in the order of their ids.
func (g *Graph) Live(kind Kind) (nodes []NodeID) {
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Kind == kind && n.Status == Active && n.Sources != 0 {
			nodes = append(nodes, NodeID(i))
		}
	}
	slices.SortFunc(nodes, func(a, b NodeID) int { return strings.Compare(g.Nodes[a].ID, g.Nodes[b].ID) })
	return nodes
}

// Tactics returns the tactics of a domain of ATT&CK in the order of its matrix. An Incomplete edition has no order.
func (g *Graph) Tactics(domain Source) []NodeID {
	tactics := slices.DeleteFunc(g.Live(Tactic), func(n NodeID) bool { return !g.Nodes[n].Sources.Has(domain) })
	slices.SortStableFunc(tactics, func(a, b NodeID) int { return g.Nodes[a].Order - g.Nodes[b].Order })
	return tactics
}

// numberedComponents maps the ids that are made from the names of data components to those that ATT&CK 18 gave them,
// so that domains of different versions share their components.
func numberedComponents(releases []*Release) map[string]string {
	numbered := map[string]string{}
	for _, r := range releases {
		for i := 0; r.Source.IsAttack() && i < len(r.Entries); i++ {
			if e := &r.Entries[i]; strings.HasPrefix(e.ID, "DC") && e.Status == Active {
				numbered[ComponentID(e.Name)] = e.ID
			}
		}
	}
	return numbered
}
