package decoy

import (
	"context"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/model/route"
	"glacis/internal/twin"
)

// mostSteps is the size up to which the route model sees every step that leads from an entry to a target. Past it, the
// model sees those that the drawn routes take.
const mostSteps = 10_000

// andOr is the attack graph as MulVAL draws it: states, steps, and as leaves the facts that a fix could change.
type andOr struct {
	route.Graph
	steps   []attack.StepID
	ofStep  []int32 // by position in steps
	ofState map[attack.State]int32
	ofNode  map[twin.NodeID][]int32
	nodes   []twin.NodeID // in the order in which they were met

	centrality map[twin.NodeID]float64 // made when first asked for
}

// Graph returns the part of the attack graph that the route model learns.
func (p *Planner) Graph() *route.Graph { return &p.drawing().Graph }

func (p *Planner) drawing() *andOr {
	if p.andOr != nil {
		return p.andOr
	}
	s := p.walkers.Scenario
	g := &andOr{steps: s.Useful(), ofState: map[attack.State]int32{}, ofNode: map[twin.NodeID][]int32{}}
	if len(g.steps) > mostSteps {
		g.steps = nil
		for _, r := range p.routes {
			g.steps = append(g.steps, r.Steps...)
		}
		slices.Sort(g.steps)
		g.steps = slices.Compact(g.steps)
	}
	leaves := map[attack.FixID]int32{}
	for _, id := range g.steps {
		step, and := s.Step(id), g.Add(route.And, 0)
		g.ofStep, g.Edges = append(g.ofStep, and), append(g.Edges, route.Edge{From: and, To: g.state(s, step.To)})
		for _, need := range append([]attack.State{step.From}, step.Also...) {
			g.Edges = append(g.Edges, route.Edge{From: g.state(s, need), To: and})
		}
		// A step's probability stands for its CVSS score, from which it comes wherever there is one.
		severity := step.Probability
		if step.Kind == attack.Silent {
			severity = 0
		}
		for _, f := range step.Fixes {
			if _, known := leaves[f]; !known {
				leaves[f] = g.Add(route.Leaf, severity)
			}
			g.Edges = append(g.Edges, route.Edge{From: leaves[f], To: and})
		}
	}
	for _, e := range s.Entries {
		if v, ok := g.ofState[e.State]; ok {
			g.Nodes[v].Own = 1
		}
	}
	p.andOr = g
	return g
}

func (g *andOr) state(s *attack.Scenario, state attack.State) int32 {
	v, known := g.ofState[state]
	if !known {
		v = g.Add(route.Or, 0)
		g.ofState[state] = v
		if n := s.Node(state); n != twin.None {
			if g.ofNode[n] = append(g.ofNode[n], v); len(g.ofNode[n]) == 1 {
				g.nodes = append(g.nodes, n)
			}
		}
	}
	return v
}

// network weights routes as the paper does.
type network struct {
	model  *route.Model
	graph  *andOr
	routes []Route
	paths  []route.Path
	alone  bool // an alert amplifies embeddings, and adds no routes
}

// WithNetwork returns a planner whose routes are drawn and weighted by the route model: by the one in the stored file
// if that fits the graph, and otherwise by one that it trains and returns. The two planners share one goroutine.
func (p *Planner) WithNetwork(ctx context.Context, stored []byte, progress route.Progress) (_ *Planner, trained *route.Model, err error) {
	g := p.drawing()
	n := &network{graph: g, model: route.Decode(stored, &g.Graph)}
	if n.model == nil {
		if trained, err = route.Train(ctx, &g.Graph, p.seed, progress); err != nil {
			return nil, nil, err
		}
		n.model = trained
	}
	learned := p.walkers.Repriced(g.steps, func(i int) float64 {
		step := p.walkers.Step(g.steps[i])
		return n.model.Confidence(g.ofState[step.From], g.ofStep[i]) * n.model.Confidence(g.ofStep[i], g.ofState[step.To])
	}).Walkers()
	with := *p
	with.network = n
	n.routes = p.routesOf(learned, p.expect, learned.Draw(p.random(planStream), drawnRoutes))
	n.routes = slices.DeleteFunc(n.routes, func(r Route) bool { return len(r.Line) == 0 })
	for _, r := range n.routes {
		path := route.Path{g.ofState[r.Start]}
		for _, id := range r.Line {
			step := learned.Step(id)
			path = append(path, g.ofStep[step.Fact], g.ofState[step.To])
		}
		n.paths = append(n.paths, path)
		for _, steps := range [][]attack.StepID{r.Line, r.Steps} { // back to the attack graph's own numbers
			for i, id := range steps {
				steps[i] = g.steps[learned.Step(id).Fact]
			}
		}
	}
	if trained != nil {
		err = trained.FitPaths(ctx, n.paths, p.seed, progress)
	}
	return &with, trained, err
}

// AmplifyingOnly returns a planner from WithNetwork that answers an alert exactly as the paper does: on fixed routes.
func (p *Planner) AmplifyingOnly() *Planner {
	only, n := *p, *p.network
	n.alone, only.network = true, &n
	return &only
}

func (n *network) weighted(alerts []twin.NodeID, delta float64) []Route {
	var regions [][]int32
	for _, alert := range alerts {
		regions = append(regions, n.graph.ofNode[alert])
	}
	routes := slices.Clone(n.routes)
	for i, weight := range n.model.Weights(n.paths, regions, delta) {
		routes[i].Weight = weight
	}
	return routes
}
