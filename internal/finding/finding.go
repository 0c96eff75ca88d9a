// Package finding lists the steps that cross into a tier from outside it, grouped by their cause.
//
// Risk is a mean over all entries, in which one account's direct right weighs next to nothing. Findings are the
// complete list beside it: however few can use a crossing, it is here.
package finding

import (
	"cmp"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Finding is the crossings that one fix ends or, where there is no fix, that have one kind and origin.
type Finding struct {
	Step     attack.StepID // the first of them
	Fix      attack.FixID  // or -1
	From, To twin.NodeID   // of the first; From is twin.None if any account can take it
	Tier     uint8
	Objects  int // nodes of the tier that they lead to
	Exposed  int // accounts that can get to take one without first entering Tier Zero
}

// List returns the findings, by tier and then the most exposed first. Lower tiers are the more protected.
func List(g *attack.Graph, tier []uint8, accounts []attack.State) []Finding {
	tierOf := func(s attack.State) uint8 {
		if n := g.Node(s); n != twin.None {
			return tier[n]
		}
		return outside
	}
	type cause struct {
		fix  attack.FixID
		kind attack.KindID
		from attack.State
		tier uint8
	}
	type pair struct {
		finding int
		node    twin.NodeID
	}
	var findings []Finding
	var origins [][]attack.State
	position, counted := map[cause]int{}, map[pair]bool{}
	g.Into(g.StatesOf(func(n twin.NodeID) bool { return tier[n] != outside }), func(id attack.StepID, to attack.State) {
		step := g.Step(id)
		if tierOf(step.From) <= tierOf(to) {
			return
		}
		c := cause{-1, step.Kind, step.From, tierOf(to)}
		if len(step.Fixes) > 0 {
			c = cause{fix: step.Fixes[0], tier: c.tier}
		}
		i, ok := position[c]
		if !ok {
			i, position[c] = len(findings), len(findings)
			findings = append(findings, Finding{Step: id, Fix: c.fix, From: g.Node(step.From), To: g.Node(to), Tier: c.tier})
			origins = append(origins, nil)
		}
		if origins[i] = append(origins[i], step.From); !counted[pair{i, g.Node(to)}] {
			counted[pair{i, g.Node(to)}] = true
			findings[i].Objects++
		}
	})

	// Many findings have one origin, which is searched from once.
	var sets [][]attack.State
	setOf, single := make([]int, len(findings)), map[attack.State]int{}
	for i, states := range origins {
		slices.Sort(states)
		states = slices.Compact(states)
		known, ok := single[states[0]]
		if setOf[i] = known; !ok || len(states) > 1 {
			setOf[i], sets = len(sets), append(sets, states)
			if len(states) == 1 {
				single[states[0]] = setOf[i]
			}
		}
	}
	exposed := g.CountReaching(accounts, sets, func(s attack.State) bool { return tierOf(s) == 0 })
	for i := range findings {
		findings[i].Exposed = exposed[setOf[i]]
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(b.Exposed, a.Exposed),
			cmp.Compare(g.Step(b.Step).Probability, g.Step(a.Step).Probability), cmp.Compare(b.Objects, a.Objects))
	})
	return findings
}

// outside is the tier of a node that is in none.
const outside = ^uint8(0)
