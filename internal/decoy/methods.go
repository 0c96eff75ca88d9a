package decoy

import (
	"cmp"
	"slices"

	"glacis/internal/cover"
	"glacis/internal/twin"
)

// Method is a way to place decoys, and perhaps to move them.
type Method struct {
	start func() []twin.NodeID
	// react returns the decoys after the last of some alerts. It is nil if they never move.
	react func(current, alerts []twin.NodeID) []twin.NodeID
}

// Fixed keeps decoys at these nodes.
func Fixed(nodes []twin.NodeID) Method { return Method{start: func() []twin.NodeID { return nodes }} }

// Static returns the method without its moves.
func (m Method) Static() Method { return Method{start: m.start} }

// reacting starts from the same nodes each time, so that what follows depends on the alerts alone and is worked out once.
func reacting(nodes []twin.NodeID, react func(current, alerts []twin.NodeID) []twin.NodeID) Method {
	m, known := Fixed(nodes), map[string][]twin.NodeID{}
	m.react = func(current, alerts []twin.NodeID) []twin.NodeID {
		key := keyOf(alerts)
		if _, ok := known[key]; !ok {
			known[key] = react(current, alerts)
		}
		return known[key]
	}
	return m
}

// Dynamic is the planner's plan, made again after each alert.
func (p *Planner) Dynamic(o Options) Method {
	return reacting(p.Plan(o, nil, nil).Nodes, func(current, alerts []twin.NodeID) []twin.NodeID { return p.Plan(o, current, alerts).Nodes })
}

// Random places decoys anew for each intruder, anywhere between the entries and the targets.
func (p *Planner) Random(budget int) Method {
	nodes, r := p.nodesOf(p.placesOf(p.drawing().nodes)), p.random(baselineStream)
	budget = min(budget, len(nodes))
	return Method{start: func() []twin.NodeID {
		for i := range budget {
			k := i + r.IntN(len(nodes)-i)
			nodes[i], nodes[k] = nodes[k], nodes[i]
		}
		return nodes[:budget]
	}}
}

// Betweenness is the paper's first heuristic: the nodes of the highest betweenness times importance. After an alert,
// the lowest of them that is not next to the intruder moves to the highest node that is.
func (p *Planner) Betweenness(o Options) Method {
	score := p.centrality()
	higher := func(a, b twin.NodeID) int { return cmp.Compare(score[b], score[a]) }
	ranked := slices.SortedStableFunc(slices.Values(p.nodesOf(p.placesOf(p.drawing().nodes))), higher)
	return reacting(ranked[:min(o.Budget, len(ranked))], func(current, alerts []twin.NodeID) []twin.NodeID {
		ahead := p.walkers.Neighbours(alerts[len(alerts)-1], false)
		next := slices.SortedStableFunc(slices.Values(current), higher)
		in := slices.IndexFunc(ranked, func(n twin.NodeID) bool { return has(ahead, n) && !slices.Contains(current, n) })
		for i, n := range slices.Backward(next) {
			if in >= 0 && o.Moves > 0 && !has(ahead, n) {
				next[i] = ranked[in]
				break
			}
		}
		return next
	})
}

func has(sorted []twin.NodeID, n twin.NodeID) bool {
	_, found := slices.BinarySearch(sorted, n)
	return found
}

// centrality is Brandes's betweenness (2001), from a sample of sources on a large graph, times importance.
func (p *Planner) centrality() map[twin.NodeID]float64 {
	const sources = 1000
	g := p.drawing()
	if g.centrality != nil {
		return g.centrality
	}
	n := len(g.Nodes)
	out, between := make([][]int32, n), make([]float64, n)
	for _, e := range g.Edges {
		out[e.From] = append(out[e.From], e.To)
	}
	depth, ways, owed := make([]int32, n), make([]float64, n), make([]float64, n)
	var order []int32
	for _, source := range p.random(baselineStream).Perm(n)[:min(n, sources)] {
		order, depth[source], ways[source] = append(order[:0], int32(source)), 1, 1
		for i := 0; i < len(order); i++ {
			for _, w := range out[order[i]] {
				if depth[w] == 0 {
					depth[w], order = depth[order[i]]+1, append(order, w)
				}
				if depth[w] == depth[order[i]]+1 {
					ways[w] += ways[order[i]]
				}
			}
		}
		for _, v := range slices.Backward(order[1:]) {
			for _, w := range out[v] {
				if depth[w] == depth[v]+1 {
					owed[v] += ways[v] / ways[w] * (1 + owed[w])
				}
			}
			between[v] += owed[v]
		}
		for _, v := range order {
			depth[v], ways[v], owed[v] = 0, 0, 0
		}
	}
	g.centrality = map[twin.NodeID]float64{}
	importance := g.Importance()
	for node, states := range g.ofNode {
		for _, v := range states {
			g.centrality[node] += between[v] * importance[v]
		}
	}
	return g.centrality
}

// ShortestPaths is the paper's second heuristic: greedy cover of the top likeliest paths. After an alert it covers
// them again, with what is left of those that pass the alert first, and may move as many decoys as the planner.
func (p *Planner) ShortestPaths(o Options) Method {
	const top = 100
	if p.shortest == nil {
		p.shortest = p.routesOf(p.walkers, Likeliest, p.walkers.Draw(p.random(baselineStream), drawnRoutes/2))
		for i, r := range p.shortest {
			p.shortest[i].Weight = 1
			for _, id := range r.Line {
				p.shortest[i].Weight *= p.walkers.Step(id).Probability
			}
		}
		slices.SortStableFunc(p.shortest, func(a, b Route) int { return cmp.Compare(b.Weight, a.Weight) })
	}
	routes := p.shortest[:min(top, len(p.shortest))]
	o.Penalty, o.Required = 0, 0
	greedy := func(current, alerts []twin.NodeID) []twin.NodeID {
		weighted := slices.Clone(routes)
		for i := range weighted {
			r := &weighted[i]
			if r.Weight = 1; len(alerts) > 0 {
				if at := slices.Index(r.Nodes, alerts[len(alerts)-1]); at >= 0 {
					r.Weight, r.places = top, p.placesOf(r.Nodes[at+1:])
				}
			}
		}
		program := p.program(weighted, o, current, len(alerts) > 0)
		return p.nodesOf(keeping(cover.Greedy(program), program))
	}
	return reacting(greedy(nil, nil), greedy)
}
