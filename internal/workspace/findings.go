package workspace

import (
	"cmp"
	"fmt"

	"glacis/internal/attack"
	"glacis/internal/finding"
	"glacis/internal/twin"
)

// Findings is every crossing into a tier, and every password that lies in the open.
type Findings struct {
	Findings []Finding `json:"findings"`
	Total    int       `json:"total"`
	Accounts int       `json:"accounts"` // that are entries, of which the findings give shares
	Warnings []string  `json:"warnings"`
}

// PasswordFinding is the kind of a finding that an attribute appears to hold a password.
const PasswordFinding = "ExposedPassword"

// Findings returns the first q.Top findings.
func (e *Estate) Findings(q Question) *Findings {
	found, _ := recall(e, "findings", nil, func() (*Findings, error) { return e.allFindings(), nil })
	found.Findings = shortlist(found.Findings, q.Top)
	return found
}

func (e *Estate) allFindings() *Findings {
	s := e.scenario
	var accounts []attack.State
	for _, entry := range s.Entries {
		if e.twin.Nodes[entry.Node].Kind == twin.User {
			accounts = append(accounts, entry.State)
		}
	}
	var all []Finding
	for _, f := range finding.List(s.Graph, e.directory.Tier, accounts) {
		// Without a fix and with nobody to use it, a crossing is only one of Windows' empty built-in groups.
		if s.Table.Kinds[s.Step(f.Step).Kind].Name != PasswordFinding && (f.Fix >= 0 || f.Exposed > 0) {
			all = append(all, e.crossing(f))
		}
	}
	clears, remedy := map[twin.NodeID]attack.FixID{}, s.Table.Remedy("clear-password")
	for id := range s.Fixes {
		if s.Fixes[id].Remedy == remedy {
			clears[s.Fixes[id].Who] = attack.FixID(id)
		}
	}
	for _, p := range e.directory.Passwords {
		holder := e.node(p.Node)
		f := Finding{ID: idOf(PasswordFinding, holder.ID, p.Attribute), Kind: PasswordFinding, To: holder, Objects: 1, Exposed: len(accounts), Stale: holder.Stale,
			Title: fmt.Sprintf("The %s attribute of %s appears to hold a password, and every account can read it.", p.Attribute, holder.Name)}
		if id, ok := clears[p.Node]; ok {
			f.Fix, f.Accepted = new(e.fixRef(id)), e.prices.accepted[id]
		}
		all = append(all, f)
	}
	for i := range all {
		all[i].ExposedShare = round(float64(all[i].Exposed) / float64(max(1, len(accounts))))
	}
	return &Findings{Findings: all, Total: len(all), Accounts: len(accounts), Warnings: e.Warnings()}
}

func (e *Estate) crossing(f finding.Finding) Finding {
	step := e.scenario.Step(f.Step)
	kind := &e.scenario.Table.Kinds[step.Kind]
	from := cmp.Or(e.node(f.From), Node{Name: "the domain's accounts", Short: "the domain's accounts"})
	c := Finding{Kind: kind.Name, Tier: e.tiers[f.Tier], From: e.optionalNode(f.From), To: e.node(f.To), Objects: f.Objects, Exposed: f.Exposed,
		Direct: from.Kind == twin.User, Stale: step.Fact > 0 && e.twin.Edges[step.Fact-1].Is(twin.StaleEdge)}
	c.ID, c.Title = idOf(kind.Name, from.ID, c.Tier), e.explain(kind, from, c.To)
	if step.Note != "" {
		c.Title += " (" + step.Note + ")"
	}
	if f.Fix >= 0 {
		c.Fix, c.Accepted = new(e.fixRef(f.Fix)), e.prices.accepted[f.Fix]
		c.ID = c.Fix.ID
	}
	return c
}

// shortlist returns top findings in their order. Up to a third of the places each are held for accounts with a direct
// right, which expose few, and for passwords, which come last: either would otherwise always fall off the end.
func shortlist(all []Finding, top int) []Finding {
	if top == 0 || len(all) <= top {
		return append([]Finding{}, all...)
	}
	taken, left := make([]bool, len(all)), top
	take := func(places int, wanted func(Finding) bool) {
		for i := 0; i < len(all) && places > 0; i++ {
			if !taken[i] && wanted(all[i]) {
				taken[i], places, left = true, places-1, left-1
			}
		}
	}
	take((top+1)/3, func(f Finding) bool { return f.Direct })
	take(top/3, func(f Finding) bool { return f.Kind == PasswordFinding })
	take(left, func(Finding) bool { return true })
	var list []Finding
	for i, f := range all {
		if taken[i] {
			list = append(list, f)
		}
	}
	return list
}
