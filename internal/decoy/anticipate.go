package decoy

import (
	"cmp"
	"slices"

	"glacis/internal/cover"
	"glacis/internal/twin"
)

const (
	// trust is the share of a route's weight that counts as intercepted if the route only raises an alert in time.
	trust = 0.6
	// mostSensors is how many of the busiest places are judged for the alerts that they would raise.
	mostSensors = 60
	// vague is the share of all routes past which an alert tells too little: to follow it would bare other routes.
	vague = 0.3
)

// anticipate lets a program value the alerts that its decoys would raise, which the paper's does not. Each route that
// could be caught after an alert gets a second set, which the places that would raise that alert cover too.
func (p *Planner) anticipate(program *cover.Problem, routes []Route, moves int) {
	through, sensors := map[twin.NodeID][]int{}, map[twin.NodeID][]int32{}
	load := make([]float64, len(program.Costs))
	for k, r := range routes {
		for _, n := range r.Nodes[:len(r.Nodes)-1] {
			through[n] = append(through[n], k)
		}
		for _, j := range r.places {
			load[j] += r.Weight
		}
	}
	var busiest []int32
	for j := range load {
		if load[j] > 0 {
			busiest = append(busiest, int32(j))
		}
	}
	slices.SortStableFunc(busiest, func(a, b int32) int { return cmp.Compare(load[b], load[a]) })
	for _, j := range busiest[:min(len(busiest), mostSensors)] {
		for _, n := range p.around(p.places[j]) {
			if through[n] != nil {
				sensors[n] = append(sensors[n], j)
			}
		}
	}
	warned := make([][]int32, len(routes))
	for n, places := range sensors {
		for _, k := range p.caughtAfter(n, routes, through[n], moves) {
			warned[k] = append(warned[k], places...)
		}
	}
	for k, places := range warned {
		if len(places) > 0 {
			places = append(places, routes[k].places...)
			slices.Sort(places)
			program.Sets[k].Weight *= 1 - trust
			program.Sets = append(program.Sets, cover.Set{Weight: trust * routes[k].Weight, Places: slices.Compact(places)})
		}
	}
}

// caughtAfter returns those of the routes through a node that so many decoys, moved greedily, would intercept beyond it.
func (p *Planner) caughtAfter(n twin.NodeID, routes []Route, through []int, moves int) (caught []int) {
	program, share := &cover.Problem{Budget: moves}, 0.0
	local := map[int32]int32{} // the few places ahead, numbered afresh
	for _, k := range through {
		r := &routes[k]
		set := cover.Set{Weight: r.Weight, Places: p.placesOf(r.Nodes[slices.Index(r.Nodes, n)+1:])}
		for i, j := range set.Places {
			if _, known := local[j]; !known {
				local[j] = int32(len(local))
			}
			set.Places[i] = local[j]
		}
		program.Sets, share = append(program.Sets, set), share+r.Weight
	}
	if share > vague {
		return nil
	}
	program.Costs = make([]float64, len(local))
	chosen := cover.Greedy(program)
	for i, set := range program.Sets {
		if slices.ContainsFunc(set.Places, func(j int32) bool { return slices.Contains(chosen, j) }) {
			caught = append(caught, through[i])
		}
	}
	return caught
}

// around returns, sorted, a node and those one move from it, either way.
func (p *Planner) around(n twin.NodeID) []twin.NodeID {
	if p.near[n] == nil {
		nodes := slices.Concat(p.walkers.Neighbours(n, false), p.walkers.Neighbours(n, true), []twin.NodeID{n})
		slices.Sort(nodes)
		p.near[n] = slices.Compact(nodes)
	}
	return p.near[n]
}
