package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"glacis/internal/attack"
	"glacis/internal/cover"
	"glacis/internal/decoy"
	"glacis/internal/twin"
)

// The ways to weight routes.
const (
	ByLikelihood = "likelihood"
	ByNetwork    = "network"
)

// DecoyQuestion shapes a plan of decoys. Start from NewDecoyQuestion.
type DecoyQuestion struct {
	Question // for From, To and Seed
	decoy.Options
	Weights string
	Expect  string   // the kind of intruder to plan for
	Alerts  []string // oldest first
	// KeepCount raises the budget to the number of deployed decoys, for when nobody has named one.
	KeepCount bool
}

// NewDecoyQuestion returns the defaults. The budget and Δ are the paper's. No route is required, since that can only lower
// the weight intercepted.
func NewDecoyQuestion() DecoyQuestion {
	return DecoyQuestion{Question: Question{Seed: 1}, Weights: ByLikelihood, Expect: string(decoy.Mixed),
		Options: decoy.Options{Budget: 4, Penalty: 0.001, Delta: 0.05, Moves: 2, Limits: cover.Limits{Time: 5 * time.Second}}}
}

// Decoy is one decoy, at the node that it stands beside or on.
type Decoy struct {
	Node
	decoy.Thing
	Action    string   `json:"action"`
	Checklist []string `json:"checklist"`
	Cost      float64  `json:"cost"`
	Deployed  bool     `json:"deployed"`
	// Share is the weight of the routes on which it is the first decoy, and Steps how far along them it stands on average.
	Share float64 `json:"share"`
	Steps float64 `json:"steps"`
}

// DecoyPlan is where decoys go.
type DecoyPlan struct {
	Budget  int     `json:"budget"`
	Weights string  `json:"weights"`
	Decoys  []Decoy `json:"decoys"`
	// Total counts the plan's decoys, of which Decoys may be only the first.
	Total int `json:"total"`
	// Dropped are the decoys that are deployed, or were planned before the alerts, and have no place in this plan.
	Dropped []Decoy `json:"dropped"`
	Alerts  []Node  `json:"alerts,omitempty"`
	// Intercepted is the weight of the routes that pass a decoy, and Reachable that of those on which one could stand.
	Routes      int     `json:"routes"`
	Intercepted float64 `json:"intercepted"`
	Reachable   float64 `json:"interceptable"`
	// Objective is Intercepted less the penalty on cost. No plan's is higher by more than Gap.
	Objective float64 `json:"objective"`
	Gap       float64 `json:"gap"`
	// Required counts the heaviest routes, which must be covered, and Missed those of them that could not be.
	Required     int     `json:"required"`
	Missed       int     `json:"required_missed"`
	SolveSeconds float64 `json:"solve_seconds"`
	// ReplanSeconds runs from the alerts to the new plan.
	ReplanSeconds float64 `json:"replan_seconds,omitempty"`
	// Paths are the heaviest that each decoy intercepts.
	Paths    []Path   `json:"paths"`
	Warnings []string `json:"warnings"`

	program *cover.Problem
}

// WriteLP writes the plan's program for a MIP solver.
func (p *DecoyPlan) WriteLP(w io.Writer) error { return p.program.WriteLP(w, p.Missed) }

// placing is what the questions about decoys share.
type placing struct {
	*Estate
	*decoy.Planner
	q       DecoyQuestion
	ground  *decoy.Ground
	cost    func(twin.NodeID) (float64, bool)
	current []twin.NodeID // of the deployed decoys
	notes   []string
	// proposed are the last plan's decoys. Someone may be setting them up, so a place keeps its name and address.
	proposed []Decoy
}

func (e *Estate) placing(ctx context.Context, q DecoyQuestion, progress Progress) (*placing, error) {
	s, err := e.scenarioFor(q.Question)
	if err != nil {
		return nil, err
	}
	declared, err := e.site.Segmentation(e.twin)
	if err != nil {
		return nil, err
	}
	p := &placing{Estate: e, q: q, ground: decoy.NewGround(e.twin, declared, thingsOf(e.deployed)), notes: e.Warnings()}
	rules, err := e.site.DecoyRules(e.twin, decoy.Types, p.ground.Zones())
	if err != nil {
		return nil, err
	}
	for _, entry := range e.entries { // also those that --from leaves out
		rules.Forbidden[entry.Node] = true
	}
	p.cost = func(n twin.NodeID) (float64, bool) {
		kind := p.ground.TypeAt(n)
		cost, priced := rules.ByNode[n]
		if !priced {
			if cost, priced = rules.ByType[kind]; !priced {
				cost = 1
			}
		}
		return cost, kind != "" && !rules.Forbidden[n] && !e.isTarget[n] && (e.site.Decoys.AllowPlant || !p.ground.InPlant(n))
	}
	for _, d := range e.deployed {
		if n, err := e.twin.Find(d.ID); err == nil {
			p.current = append(p.current, n)
		}
	}
	if p.Planner = decoy.NewPlanner(s, decoy.Intruder(q.Expect), p.cost, q.Seed); q.Weights == ByNetwork {
		err = p.useNetwork(ctx, progress)
	}
	return p, err
}

// Decoys returns where decoys should go. After alerts, it moves those that are deployed or, if none are, those that it
// would have proposed.
func (e *Estate) Decoys(ctx context.Context, q DecoyQuestion, progress Progress) (*DecoyPlan, error) {
	if q.KeepCount {
		q.Options.Budget = max(q.Options.Budget, len(e.deployed))
	}
	p, err := e.placing(ctx, q, progress)
	if err != nil {
		return nil, err
	}
	p.keepProposed(ctx)
	return p.decoyPlan()
}

// keepProposed puts the workspace's proposed decoys before those that it knows already.
func (p *placing) keepProposed(ctx context.Context) {
	if kept, err := ListDecoys(ctx, Options{Dir: p.dir}); err == nil {
		p.proposed = append(slices.DeleteFunc(kept.Proposed, func(d Decoy) bool { return !p.ground.Claim(d.Thing) }), p.proposed...)
	}
}

func (p *placing) decoyPlan() (*DecoyPlan, error) {
	answer := &DecoyPlan{Budget: p.q.Options.Budget, Weights: p.q.Weights, Decoys: []Decoy{}, Dropped: []Decoy{}, Paths: []Path{}, Warnings: slices.Clone(p.notes)}
	before, current := slices.Clone(p.deployed), p.current
	if len(p.q.Alerts) > 0 && len(before) == 0 {
		current = p.Plan(p.q.Options, nil, nil).Nodes
		for _, n := range current {
			before = append(before, p.decoyAt(n, nil))
		}
	}
	var alerts []twin.NodeID
	for _, name := range p.q.Alerts {
		known := slices.Concat(p.deployed, p.proposed)
		if i := slices.IndexFunc(known, func(d Decoy) bool { return d.isCalled(name) }); i >= 0 {
			name = known[i].ID
		}
		n, err := p.twin.Find(name)
		if err != nil {
			return nil, err
		}
		alerts, answer.Alerts = append(alerts, n), append(answer.Alerts, p.node(n))
	}
	began := time.Now()
	plan := p.Plan(p.q.Options, current, alerts)
	if len(alerts) > 0 {
		answer.ReplanSeconds = time.Since(began).Seconds()
	}
	answer.program, answer.Routes, answer.SolveSeconds = plan.Program, len(plan.Routes), plan.Solving.Seconds()
	answer.Objective, answer.Gap = round(plan.Objective), round(plan.Gap)
	answer.Required, answer.Missed = min(p.q.Required, len(plan.Routes)), plan.Missed
	p.describePlan(answer, plan, before)
	answer.Total = len(answer.Decoys)
	for _, d := range before {
		if !slices.ContainsFunc(answer.Decoys, d.samePlace) {
			d.Share, d.Steps = 0, 0
			answer.Dropped = append(answer.Dropped, d)
		}
	}
	for _, n := range alerts {
		if len(p.Onward(n)) == 0 {
			answer.Warnings = append(answer.Warnings, fmt.Sprintf("No known path leads on from %s to a target, so its alert moves nothing.", p.node(n).Name))
		}
	}
	if answer.Missed > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("The heaviest routes cannot all be covered with this budget and in the "+
			"places allowed. The plan covers %d of the top %d, the most it can.", answer.Required-answer.Missed, answer.Required))
	}
	return answer, nil
}

func (d Decoy) samePlace(other Decoy) bool { return d.ID == other.ID }

// isCalled reports whether a name is the decoy's own, as a log would give it.
func (d Decoy) isCalled(name string) bool {
	name = strings.TrimSpace(name)
	return strings.EqualFold(name, d.Label) || strings.EqualFold(name, d.Label+"@"+d.Domain) || d.Address.IsValid() && name == d.Address.String()
}

// decoyAt returns the known decoy at a node, or else a new one.
func (p *placing) decoyAt(n twin.NodeID, known []Decoy) Decoy {
	d, known := Decoy{Node: p.node(n)}, slices.Concat(known, p.proposed)
	if i := slices.IndexFunc(known, d.samePlace); i >= 0 {
		d.Thing, d.Deployed = known[i].Thing, known[i].Deployed
	} else {
		d.Thing = p.ground.Make(n)
	}
	d.Action, d.Checklist = d.Thing.Action(d.Name), d.Thing.Checklist(d.Name)
	d.Cost, _ = p.cost(n)
	return d
}

func (p *placing) describePlan(answer *DecoyPlan, plan *decoy.Plan, known []Decoy) {
	const pathsEach, mostPaths = 2, 12
	share, steps, routes := map[twin.NodeID]float64{}, map[twin.NodeID]float64{}, map[twin.NodeID][]*decoy.Route{}
	for k := range plan.Routes {
		r := &plan.Routes[k]
		if len(plan.Program.Sets[k].Places) > 0 {
			answer.Reachable += r.Weight
		}
		if at := r.First(plan.Nodes); at >= 0 {
			n := r.Nodes[at]
			share[n], steps[n], routes[n] = share[n]+r.Weight, steps[n]+r.Weight*float64(r.Taken[at]-r.Taken[r.Passed]), append(routes[n], r)
			answer.Intercepted += r.Weight
		}
	}
	answer.Reachable, answer.Intercepted = round(answer.Reachable), round(answer.Intercepted)
	for _, n := range slices.SortedStableFunc(slices.Values(plan.Nodes), func(a, b twin.NodeID) int { return cmp.Compare(share[b], share[a]) }) {
		d := p.decoyAt(n, known)
		if d.Share = round(share[n]); share[n] > 0 {
			d.Steps = round(steps[n] / share[n])
		}
		answer.Decoys = append(answer.Decoys, d)
		slices.SortStableFunc(routes[n], func(a, b *decoy.Route) int { return cmp.Compare(b.Weight, a.Weight) })
		for _, r := range first(routes[n], pathsEach) {
			if len(answer.Paths) < mostPaths {
				answer.Paths = append(answer.Paths, p.pathOf(r)...)
			}
		}
	}
}

// pathOf returns a route as a complete proof, or nothing if its start cannot meet all that it needs.
func (p *placing) pathOf(r *decoy.Route) []Path {
	intruder := p.scenario.Intruder(r.Start)
	if slices.ContainsFunc(r.Line, func(id attack.StepID) bool { return math.IsInf(intruder.Price(id), 1) }) {
		return nil
	}
	return []Path{p.path(intruder.Path(r.Line))}
}
