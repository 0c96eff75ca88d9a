package workspace

import (
	"maps"
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/fix"
	"glacis/internal/twin"
)

// Fixes returns the set of fixes that lowers the risk most within q.Budget.
func (e *Estate) Fixes(q Question) (*Plan, error) {
	plan, err := recall(e, "fixes", Question{From: q.From, To: q.To, Budget: q.Budget}, func() (*Plan, error) {
		s, err := e.scenarioFor(q)
		if err != nil {
			return nil, err
		}
		return new(e.bestPlan(s, q.Budget)), nil
	})
	if err == nil {
		plan.Fixes = first(plan.Fixes, q.Top)
	}
	return plan, err
}

func (e *Estate) bestPlan(s *attack.Scenario, budget float64) Plan {
	plan := e.plan(s, e.choose(e.withMitigations(s), budget))
	plan.Budget = budget
	return plan
}

func (e *Estate) choose(s *attack.Scenario, budget float64) []attack.FixID {
	return fix.Choose(s, budget, func(f attack.FixID) float64 { return e.prices.cost(&s.Fixes[f], f) })
}

// WhatIf returns the risk after the fixes with these ids.
func (e *Estate) WhatIf(ids []string, q Question) (*Plan, error) {
	s, err := e.scenarioFor(q)
	if err != nil {
		return nil, err
	}
	fixes, err := e.fixesNamed(ids)
	if err != nil {
		return nil, err
	}
	return new(e.plan(s, fixes)), nil
}

// Ticked is some fixes, and the risk once all are made.
type Ticked struct {
	Risk  *float64 `json:"risk_after"`
	Fixes []Fix    `json:"fixes"`
}

// Tick is WhatIf with only the last risk, and is quick when asked again and again about the fixes of one plan.
func (e *Estate) Tick(plan *Plan, ids []string) (*Ticked, error) {
	among := slices.Clone(ids)
	for _, f := range plan.Fixes {
		among = append(among, f.ID)
	}
	among = slices.Compact(slices.Sorted(slices.Values(among)))
	reduced, err := remember(e, "keeping", strings.Join(among, " "), func() (*attack.Reduction, error) {
		kept, err := e.fixesNamed(among)
		if err != nil {
			return nil, err
		}
		return e.fixable().Keeping(kept), nil
	})
	if err != nil {
		return nil, err
	}
	fixes, err := e.fixesNamed(ids)
	ticked := &Ticked{Risk: riskOf(e.scenario, reduced.After(fixes))}
	for _, id := range fixes {
		ticked.Fixes = append(ticked.Fixes, e.fix(id))
	}
	return ticked, err
}

func (e *Estate) plan(s *attack.Scenario, fixes []attack.FixID) Plan {
	after := e.withMitigations(s).Sequence(fixes)
	for i := range fixes { // the last bits of two equal risks must not read as a rise
		after[i+1].Risk = min(after[i+1].Risk, after[i].Risk)
	}
	last := after[len(fixes)]
	plan := Plan{Summary: e.summary(s, after[0]), RiskAfter: riskOf(s, last), Fixes: []Fix{}, TargetsAfter: e.targetsOf(s, last, nil)}
	drop := func(i int) float64 { return after[i].Risk - after[i+1].Risk }
	for i, id := range fixes {
		var cutOff []twin.NodeID
		for j, entry := range after[i+1].Entries {
			if entry.Targets < after[i].Entries[j].Targets {
				cutOff = append(cutOff, s.Entries[j].Node)
			}
		}
		f := e.fix(id)
		f.RiskAfter, f.CutOff, f.Accounts = round(after[i+1].Risk), len(cutOff), e.someNodes(cutOff)
		for j := i + 1; j < len(fixes); j++ {
			f.WithNext = f.WithNext || drop(j) > 10*drop(i)*e.prices.nominal(e.fixAt(fixes[j]), fixes[j])/f.Cost+after[0].Risk*1e-9
		}
		plan.Fixes = append(plan.Fixes, f)
	}
	for _, f := range slices.Sorted(maps.Keys(e.prices.accepted)) {
		plan.Accepted = append(plan.Accepted, *e.prices.accepted[f])
	}
	return plan
}
