package knowledge

import (
	"slices"
	"strings"
)

// NoMitigation is ATT&CK's "Mitigation Limited or Not Effective", which is listed as a mitigation but is none.
const NoMitigation = "M0816"

// IsAttack reports whether the source is a domain of ATT&CK.
func (s Source) IsAttack() bool { return s == AttackEnterprise || s == AttackICS || s == AttackMobile }

// Live returns the nodes of a kind that have a name and are still in use, in the order of their ids.
func (g *Graph) Live(kind Kind) (nodes []NodeID) {
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Kind == kind && n.Status == Active && n.Name != "" {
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

// numberedNames maps the ids that are made from names to those that the publisher gives elsewhere. Domains of ATT&CK
// from before and after version 18 so share their data components, and D3FEND's mappings meet its catalogue.
func numberedNames(releases []*Release) map[string]string {
	numbered := map[string]string{}
	for _, r := range releases {
		for i := 0; (r.Source.IsAttack() || r.Source == D3FEND) && i < len(r.Entries); i++ {
			if e := &r.Entries[i]; (strings.HasPrefix(e.ID, "DC") || strings.HasPrefix(e.ID, "D3-")) && e.Status == Active {
				numbered[NamedID(KindOf(e.ID), e.Name)] = e.ID
			}
		}
	}
	return numbered
}
