package intrusion

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Habits are one kind of intruder's preferences, as prices of steps.
type Habits struct {
	name string
	// gains is how readily it gets in through an account. No account serves two kinds.
	gains func(account *twin.Node) float64
	// database says that it is after a database server rather than Domain Admins.
	database bool
	kinds    map[string]float64 // 1 for a kind that is not here
	// own is what a step costs it extra for where it leads.
	own func(kind string, to *twin.Node) float64
}

func when(condition bool, value float64) float64 {
	if condition {
		return value
	}
	return 0
}

func system(n *twin.Node) string {
	name, _ := n.Prop("operatingsystem")
	return name
}

func isServer(system string) bool { return strings.Contains(system, "Server") }

var intruders = []*Habits{{
	name: "phisher", // logs on like a user, and keeps off servers
	gains: func(n *twin.Node) float64 {
		return when(!n.Is(twin.PasswordNotRequired|twin.PasswordNeverExpires), 0.1+when(n.Is(twin.HasEmail), 0.9))
	},
	kinds: map[string]float64{"MemberOf": 0.3, "HasSession": 0.4, "CanRDP": 0.4, "AdminTo": 1, "ExecuteDCOM": 2, "AllowedToDelegate": 3, "RemoteExploit": 4},
	own:   func(_ string, to *twin.Node) float64 { return when(isServer(system(to)), 1.2) },
}, {
	name: "exploiter", // guesses an old password, and goes from one old system to the next
	gains: func(n *twin.Node) float64 {
		return when(n.Is(twin.PasswordNeverExpires) && !n.Is(twin.PasswordNotRequired), 1.5)
	},
	kinds: map[string]float64{"MemberOf": 0.3, "HasSession": 1, "CanRDP": 1, "AdminTo": 2, "ExecuteDCOM": 0.6, "AllowedToDelegate": 2.5, "RemoteExploit": 0.3},
	own: func(kind string, to *twin.Node) float64 {
		return when(kind == "RemoteExploit" && system(to) != "Windows 7" && system(to) != "Windows Server 2008", 1)
	},
}, {
	name:  "spy", // starts in an account without a password, and lives on delegation
	gains: func(n *twin.Node) float64 { return when(n.Is(twin.PasswordNotRequired), 2) }, database: true,
	kinds: map[string]float64{"MemberOf": 0.3, "HasSession": 1.5, "CanRDP": 3, "AdminTo": 1.5, "ExecuteDCOM": 0.8, "AllowedToDelegate": 0.3, "RemoteExploit": 2.5},
	own: func(_ string, to *twin.Node) float64 {
		return when(to.Kind == twin.User && !to.Is(twin.PasswordNeverExpires), 0.8)
	},
}}

// watched is what every intruder pays for landing on a system, by how well it is watched.
var watched = map[string]float64{"Windows Server 2008": 0.2, "Windows Server 2012": 0.5, "Windows 10": 0.8, "Windows 11": 1.5, "Windows Server 2022": 1.9}

// noise is the standard deviation of the logarithm of the factor by which chance changes a price.
const noise = 0.1

// HabitsOf returns the habits of the intruder with this name in the examples, or nil.
func HabitsOf(name string) *Habits {
	if i := slices.IndexFunc(intruders, func(h *Habits) bool { return h.name == name }); i >= 0 {
		return intruders[i]
	}
	return nil
}

// Prices returns the intruder's price of each step: as chance changes it, or without chance if r is nil.
func (h *Habits) Prices(t *twin.Twin, g *attack.Graph, r *rand.Rand) func(attack.StepID) float64 {
	return func(id attack.StepID) float64 {
		step := g.Step(id)
		kind := g.Table.Kinds[step.Kind].Name
		price := when(step.Kind != attack.Silent, cmp.Or(h.kinds[kind], 1))
		if n := g.Node(step.To); n != twin.None {
			to := &t.Nodes[n]
			price += h.own(kind, to) + watched[system(to)] + when(to.Is(twin.HasLAPS), 1.1) + when(to.Is(twin.Sensitive), 1.3)
		}
		if r != nil {
			price *= math.Exp(noise * r.NormFloat64())
		}
		return price
	}
}

// intrude simulates up to count intrusions, each from another account.
func intrude(r *rand.Rand, t *twin.Twin, g *attack.Graph, entries []attack.Entry, count int) []example {
	type opening struct {
		start twin.NodeID
		*Habits
		after float64 // the time until it is found, which orders them as a weighted draw does
	}
	var openings []opening
	for _, e := range entries {
		for _, h := range intruders {
			if rate := h.gains(&t.Nodes[e.Node]); rate > 0 {
				openings = append(openings, opening{e.Node, h, r.ExpFloat64() / rate})
			}
		}
	}
	slices.SortFunc(openings, func(a, b opening) int { return cmp.Compare(a.after, b.after) })
	var admins, databases []twin.NodeID
	for i := range t.Nodes {
		if n := &t.Nodes[i]; n.Kind == twin.Computer && n.Is(twin.HasSPN) {
			databases = append(databases, twin.NodeID(i))
		} else if n.ID == domainSID+"-512" {
			admins = append(admins, twin.NodeID(i))
		}
	}
	var examples []example
	for _, o := range openings {
		goals := admins
		if o.database && len(databases) > 0 {
			goals = databases
		}
		line := g.Intruder(g.Start(o.start)).Cheapest(attack.Holds(goals[r.IntN(len(goals))]), o.Prices(t, g, r))
		if line == nil {
			continue
		}
		e := example{Simulated: true, Intruder: o.name}
		for _, n := range g.Passes(line) {
			e.Path = append(e.Path, t.Nodes[n].Name)
		}
		if examples = append(examples, e); len(examples) == count {
			break
		}
	}
	return examples
}
