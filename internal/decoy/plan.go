// Package decoy chooses where decoys go, moves them after an alert, and tries plans on simulated intruders.
//
// A decoy stands at a node, and catches an intruder who enters that node. The planner draws a few thousand routes from
// entries to targets, weights them, and hands package cover the program of TrapManager's section 4.4: the most weight
// intercepted, less cost, within a budget and with the heaviest routes covered.
package decoy

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"

	"glacis/internal/attack"
	"glacis/internal/cover"
	"glacis/internal/twin"
)

const (
	drawnRoutes = 4000
	alertRoutes = 300
	// freshShare is the weight of the walks from an alert beside the drawn routes through it: that of ten draws.
	freshShare = 10.0 / drawnRoutes
	// oddsPerDelta turns Δ into the odds that the intruder of an alert, and not some other, is the one to catch.
	oddsPerDelta = 200
	// fading is the weight that an alert keeps each time that a newer one comes.
	fading = 0.1
)

// Streams of random numbers, so that a planner never sees the intruders of a simulation with the same seed.
const (
	planStream = iota + 10
	episodeStream
	baselineStream
	alertStream // and up, one for each node
)

// Options shape a plan.
type Options struct {
	Budget   int
	Required int     // how many of the heaviest routes must be covered
	Penalty  float64 // λ: the share of all routes that a decoy of cost 1 must intercept to be worth it
	Delta    float64 // how much an alert amplifies what lies around it
	Moves    int     // how many decoys may move after alerts
	// Anticipate makes a first plan count on being moved: it also values the alerts of intruders who pass beside a decoy.
	Anticipate bool
	Limits     cover.Limits
}

// Route is a way to a target, with the share of intruders who take it.
type Route struct {
	attack.Walk
	Weight float64
	// Passed is the position among the nodes of the one at which the intruder stands.
	Passed int

	places []int32
	starts bool // it stands for walks from several nodes
}

// Planner makes plans for one scenario. It is for one goroutine.
type Planner struct {
	walkers *attack.Walkers
	expect  Intruder
	seed    uint64
	routes  []Route
	alerted map[twin.NodeID][]Route
	near    map[twin.NodeID][]twin.NodeID
	network *network // nil to weight routes by likelihood

	// These are made when first needed.
	andOr    *andOr
	shortest []Route

	*catalogue
}

// catalogue numbers the nodes at which a decoy may go, as they are met.
type catalogue struct {
	cost    func(twin.NodeID) (float64, bool)
	placeOf map[twin.NodeID]int32 // -1 where no decoy may go
	places  []twin.NodeID
	costs   []float64
}

// NewPlanner draws the routes of the intruders to expect. Cost says what a decoy at a node costs, and whether one may
// go there. None ever goes on an entry or a target.
func NewPlanner(s *attack.Scenario, expect Intruder, cost func(twin.NodeID) (float64, bool), seed uint64) *Planner {
	p := &Planner{walkers: s.Walkers(), expect: expect, seed: seed, alerted: map[twin.NodeID][]Route{}, near: map[twin.NodeID][]twin.NodeID{},
		catalogue: &catalogue{cost: cost, placeOf: make(map[twin.NodeID]int32, len(s.Entries)+len(s.Targets))}}
	for _, e := range s.Entries {
		p.placeOf[e.Node] = -1
	}
	for _, t := range s.Targets {
		p.placeOf[t.Node] = -1
	}
	p.routes = p.routesOf(p.walkers, expect, p.walkers.Draw(p.random(planStream), drawnRoutes))
	return p
}

func (p *Planner) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(p.seed, stream)) }

// place returns a node's number among the places, or -1.
func (p *catalogue) place(n twin.NodeID) int32 {
	j, known := p.placeOf[n]
	if !known {
		j = -1
		if cost, allowed := p.cost(n); allowed {
			j, p.places, p.costs = int32(len(p.places)), append(p.places, n), append(p.costs, cost)
		}
		p.placeOf[n] = j
	}
	return j
}

func (p *catalogue) placesOf(nodes []twin.NodeID) (places []int32) {
	for _, n := range nodes {
		if j := p.place(n); j >= 0 {
			places = append(places, j)
		}
	}
	return places
}

func (p *catalogue) nodesOf(places []int32) []twin.NodeID {
	nodes := make([]twin.NodeID, len(places))
	for i, j := range places {
		nodes[i] = p.places[j]
	}
	return nodes
}

// routesOf lets intruders of a kind walk. Walks that differ only in where they start are one route.
// How often a route was taken estimates its likelihood. The heaviest come first.
func (p *Planner) routesOf(w *attack.Walkers, kind Intruder, intrusions []attack.Intrusion) (routes []Route) {
	known, walked := map[string]int{}, 0.0
	for i, in := range intrusions {
		walk, ok := w.Walk(in, kind.style(i), nil)
		if !ok {
			continue
		}
		key := keyOf(walk.Nodes[1:])
		if _, seen := known[key]; !seen {
			known[key], routes = len(routes), append(routes, Route{Walk: walk, places: p.placesOf(walk.Nodes[1:])})
		}
		r := &routes[known[key]]
		r.starts = r.starts || r.Nodes[0] != walk.Nodes[0]
		r.Weight, walked = r.Weight+1, walked+1
	}
	for i := range routes {
		routes[i].Weight /= walked
	}
	slices.SortStableFunc(routes, func(a, b Route) int { return cmp.Compare(b.Weight, a.Weight) })
	return routes
}

func keyOf(nodes []twin.NodeID) string {
	var key []byte
	for _, n := range nodes {
		key = binary.LittleEndian.AppendUint32(key, uint32(n))
	}
	return string(key)
}

// Onward returns the routes of an intruder who has got as far as a node. The rest of the drawn routes that pass it
// tell best where such an intruder is heading. Where few do, walks that start there count for more.
func (p *Planner) Onward(n twin.NodeID) []Route {
	routes, known := p.alerted[n]
	if known {
		return routes
	}
	routes = p.routesOf(p.walkers, p.expect, p.walkers.DrawAt(p.random(alertStream+uint64(n)), alertRoutes, n))
	total := freshShare
	for i := range routes {
		routes[i].Weight *= freshShare
	}
	for _, r := range p.routes {
		if at := slices.Index(r.Nodes, n); (at > 0 || at == 0 && !r.starts) && at < len(r.Nodes)-1 {
			r.Passed, r.places = at, p.placesOf(r.Nodes[at+1:])
			routes, total = append(routes, r), total+r.Weight
		}
	}
	for i := range routes {
		routes[i].Weight /= total
	}
	const remembered = 64 // a server's planner hears of ever more nodes
	if len(p.alerted) == remembered {
		clear(p.alerted)
	}
	p.alerted[n] = routes
	return routes
}

// weighted returns the routes with their weights after some alerts, oldest first. Each alert adds the routes that lead
// on from it, since what lies behind the intruder can no longer catch it.
func (p *Planner) weighted(alerts []twin.NodeID, delta float64) []Route {
	routes, odds, total := slices.Clone(p.routes), delta*oddsPerDelta, 1.0
	if p.network != nil {
		if routes = p.network.weighted(alerts, delta); p.network.alone {
			return routes
		}
	}
	for _, n := range slices.Backward(alerts) {
		if odds == 0 || len(p.Onward(n)) == 0 {
			continue
		}
		for _, r := range p.Onward(n) {
			r.Weight *= odds
			routes = append(routes, r)
		}
		total, odds = total+odds, odds*fading
	}
	for i := range routes {
		routes[i].Weight /= total
	}
	return routes
}

// Plan is where decoys go.
type Plan struct {
	Nodes []twin.NodeID
	// Routes are the program's first sets, in the same order.
	Routes  []Route
	Program *cover.Problem
	cover.Solution
	Solving time.Duration
}

// Plan places the decoys. The current ones stay where moving gains nothing, and after alerts at most o.Moves move.
func (p *Planner) Plan(o Options, current, alerts []twin.NodeID) *Plan {
	plan := &Plan{Routes: p.weighted(alerts, o.Delta)}
	plan.Program = p.program(plan.Routes, o, current, len(alerts) > 0)
	if o.Anticipate && len(alerts) == 0 && o.Moves > 0 && o.Delta > 0 {
		p.anticipate(plan.Program, plan.Routes, min(o.Moves, o.Budget))
	}
	began := time.Now()
	plan.Solution = cover.Solve(plan.Program, o.Limits)
	plan.Solving = time.Since(began)
	plan.Nodes = p.nodesOf(keeping(plan.Places, plan.Program))
	return plan
}

// keeping adds the current places for which there is still room: to take a decoy away is a move too.
func keeping(chosen []int32, program *cover.Problem) []int32 {
	chosen = slices.Clone(chosen)
	for _, j := range program.Current {
		if len(chosen) < program.Budget && !slices.Contains(chosen, j) {
			chosen = append(chosen, j)
		}
	}
	return chosen
}

func (p *Planner) program(routes []Route, o Options, current []twin.NodeID, limitMoves bool) *cover.Problem {
	program := &cover.Problem{Budget: o.Budget, Current: p.placesOf(current), New: o.Budget, Sets: make([]cover.Set, len(routes))}
	if limitMoves {
		program.New = o.Moves + max(0, o.Budget-len(program.Current))
	}
	program.Costs = make([]float64, len(p.costs))
	for j, cost := range p.costs {
		program.Costs[j] = o.Penalty * cost
	}
	for _, j := range program.Current {
		program.Costs[j] = 0 // it is paid for
	}
	for k := range routes {
		program.Sets[k] = cover.Set{Weight: routes[k].Weight, Places: routes[k].places}
	}
	for range min(o.Required, len(routes)) {
		var heaviest *cover.Set
		for k := range program.Sets {
			if set := &program.Sets[k]; !set.Required && (heaviest == nil || set.Weight > heaviest.Weight) {
				heaviest = set
			}
		}
		heaviest.Required = true
	}
	return program
}

// First returns the position among the route's nodes of the first ahead that has a decoy, or -1.
func (r *Route) First(decoys []twin.NodeID) int {
	if i := slices.IndexFunc(r.Nodes[r.Passed+1:], func(n twin.NodeID) bool { return slices.Contains(decoys, n) }); i >= 0 {
		return r.Passed + 1 + i
	}
	return -1
}
