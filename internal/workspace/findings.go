package workspace

import (
	"cmp"
	"fmt"
	"slices"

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
	s := e.scenario
	var accounts []attack.State
	for _, entry := range s.Entries {
		if e.twin.Nodes[entry.Node].Kind == twin.User {
			accounts = append(accounts, entry.State)
		}
	}
	var all []Finding
	for _, f := range finding.List(s.Graph, e.directory.Tier, accounts) {
		if s.Table.Kinds[s.Step(f.Step).Kind].Name != PasswordFinding {
			all = append(all, e.crossing(f))
		}
	}
	for _, p := range e.directory.Passwords {
		holder := e.node(p.Node)
		all = append(all, Finding{ID: idOf(PasswordFinding, holder.ID, p.Attribute), Kind: PasswordFinding, To: holder, Objects: 1, Exposed: len(accounts),
			Title: fmt.Sprintf("The %s attribute of %s appears to hold a password, and every account can read it.", p.Attribute, holder.Name), Stale: holder.Stale})
	}
	for i := range all {
		all[i].ExposedShare = round(float64(all[i].Exposed) / float64(max(1, len(accounts))))
	}
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(b.Exposed, a.Exposed) })
	return &Findings{Findings: shortlist(all, q.Top), Total: len(all), Accounts: len(accounts), Warnings: e.Warnings()}
}

func (e *Estate) crossing(f finding.Finding) Finding {
	step := e.scenario.Step(f.Step)
	kind := &e.scenario.Table.Kinds[step.Kind]
	from := cmp.Or(e.node(f.From), Node{Name: "the domain's accounts", Short: "the domain's accounts"})
	c := Finding{Kind: kind.Name, Tier: e.tiers[f.Tier], From: e.optionalNode(f.From), To: e.node(f.To), Objects: f.Objects, Exposed: f.Exposed,
		Direct: from.Kind == twin.User, Stale: step.Fact > 0 && e.twin.Edges[step.Fact-1].Is(twin.StaleEdge)}
	c.ID, c.Title = idOf(kind.Name, from.ID, c.Tier), e.explain(kind, from, c.To)
	if f.Fix >= 0 {
		c.Fix, c.Accepted = new(e.fixRef(f.Fix)), e.prices.accepted[f.Fix]
		c.ID = c.Fix.ID
	}
	return c
}

// shortlist returns top findings in their order. Up to half of the places are held for accounts with a direct right,
// which expose few and would otherwise always fall off the end.
func shortlist(all []Finding, top int) []Finding {
	direct := 0
	for _, f := range all {
		if f.Direct {
			direct++
		}
	}
	list, held := []Finding{}, min(direct, top/2)
	for _, f := range all {
		if f.Direct && held > 0 {
			held--
		} else if top > 0 && len(list)+held >= top {
			continue
		}
		list = append(list, f)
	}
	return list
}
