package decoy

import (
	"slices"

	"glacis/internal/attack"
	"glacis/internal/cover"
	"glacis/internal/twin"
)

// Intruder is a kind of simulated intruder. None knows anything of the planner's weights.
type Intruder string

// The kinds of intruder.
const (
	ByChance  Intruder = "chance"    // chooses steps by their probabilities
	Likeliest Intruder = "likeliest" // takes a likeliest path
	// Wary chooses by chance too, but comes back once after a capture and avoids the decoy that it met. It goes round
	// that node if it can, and otherwise passes it unharmed. Only a second capture counts.
	Wary Intruder = "wary"
	// Mixed is half ByChance and half Likeliest, for a plan that does not know whom to expect.
	Mixed Intruder = "mixed"
)

// style is how the i-th intruder of a kind walks.
func (kind Intruder) style(i int) attack.Style {
	if kind == Likeliest || kind == Mixed && i%2 == 0 {
		return attack.Likeliest
	}
	return attack.ByChance
}

// Intruders are the kinds that a simulation sends.
var Intruders = []Intruder{ByChance, Likeliest, Wary}

// Episodes are intrusions that every method meets alike.
type Episodes struct {
	planner    *Planner
	intruder   Intruder
	intrusions []attack.Intrusion
	walks      []attack.Walk
}

// Episodes draws about n intrusions, or none if no entry leads to a target.
func (p *Planner) Episodes(intruder Intruder, n int) *Episodes {
	e := &Episodes{planner: p, intruder: intruder}
	for i, in := range p.walkers.Draw(p.random(episodeStream), n) {
		if walk, ok := p.walkers.Walk(in, intruder.style(i), nil); ok {
			e.intrusions, e.walks = append(e.intrusions, in), append(e.walks, walk)
		}
	}
	return e
}

// Len is the number of episodes.
func (e *Episodes) Len() int { return len(e.walks) }

// Hindsight is the best placement that never moves, for one who knows the way that each of these intruders first takes.
func (e *Episodes) Hindsight(o Options) Method {
	p, routes := e.planner, make([]Route, len(e.walks))
	for i, walk := range e.walks {
		routes[i] = Route{Weight: 1, places: p.placesOf(walk.Nodes[1:])}
	}
	return Fixed(p.nodesOf(cover.Solve(p.program(routes, Options{Budget: o.Budget}, nil, false), o.Limits).Places))
}

// Outcome is how a method fared.
type Outcome struct {
	Episodes, Captures int
	Steps              int // to capture, over all captures
	Alerts             int
	// Concentration sums, over the alerts, the share of decoys that then stood at or next to it (equation 17).
	Concentration float64
}

// Run lets the intruders meet a method. Passing next to a decoy raises an alert, of which the method hears up to
// mostAlerts in each attempt and acts at once. Entering a decoy before any target is a capture.
func (e *Episodes) Run(m Method, mostAlerts int) (o Outcome) {
	for i, walk := range e.walks {
		c := chase{Episodes: e, method: m, outcome: &o, decoys: m.start()}
		at := c.follow(walk, twin.None, mostAlerts)
		if at >= 0 && e.intruder == Wary {
			met := walk.Nodes[at]
			if other, ok := e.planner.walkers.Walk(e.intrusions[i], attack.ByChance, []twin.NodeID{met}); ok {
				walk = other
			}
			at = c.follow(walk, met, mostAlerts)
		}
		if o.Episodes++; at >= 0 {
			o.Captures, o.Steps = o.Captures+1, o.Steps+int(walk.Taken[at])
		}
	}
	return o
}

// chase is one episode under way.
type chase struct {
	*Episodes
	method         Method
	outcome        *Outcome
	decoys, alerts []twin.NodeID
}

// follow returns the position of the node at which the intruder is captured, or -1.
func (c *chase) follow(walk attack.Walk, known twin.NodeID, alertsLeft int) int {
	for at, n := range walk.Nodes[:len(walk.Nodes)-1] {
		if at > 0 && n != known && slices.Contains(c.decoys, n) {
			return at
		}
		if c.method.react == nil || alertsLeft == 0 || c.beside(n) == 0 {
			continue
		}
		c.alerts, alertsLeft = append(c.alerts, n), alertsLeft-1
		c.decoys = c.method.react(c.decoys, c.alerts)
		c.outcome.Alerts++
		c.outcome.Concentration += float64(c.beside(n)) / float64(max(1, len(c.decoys)))
	}
	return -1
}

// beside counts the decoys at a node or one move from it, either way.
func (c *chase) beside(n twin.NodeID) (count int) {
	for _, d := range c.decoys {
		if has(c.planner.around(d), n) {
			count++
		}
	}
	return count
}
