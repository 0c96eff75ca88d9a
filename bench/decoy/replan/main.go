// Command replan times the way from an alert to a new plan, on random attack graphs of two sizes.
package main

import (
	"fmt"
	"slices"
	"time"

	"glacis/internal/attack/attacktest"
	"glacis/internal/decoy"
	"glacis/internal/twin"
	"glacis/internal/workspace"
)

func main() {
	const alerts = 21
	o := workspace.NewDecoyQuestion().Options
	for _, nodes := range []int{2000, 1_000_000} {
		s := attacktest.Random(1, attacktest.Shape{Nodes: nodes, Steps: 3 * nodes, Entries: nodes / 10, Targets: 20, Joint: 0.05})
		began := time.Now()
		p := decoy.NewPlanner(s, decoy.Mixed, func(twin.NodeID) (float64, bool) { return 1, true }, 1)
		plan := p.Plan(o, nil, nil)
		first := time.Since(began)
		var times []time.Duration
		for i := range alerts {
			route := plan.Routes[i*len(plan.Routes)/alerts]
			began = time.Now()
			p.Plan(o, plan.Nodes, route.Nodes[len(route.Nodes)/2-1:][:1])
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		fmt.Printf("%d nodes, %d routes: first plan %v; alert to new plan: median %v, worst %v\n", nodes, len(plan.Routes), first, times[alerts/2], times[alerts-1])
	}
}
