package workspace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"glacis/internal/alert"
	"glacis/internal/attack"
	"glacis/internal/fix"
	"glacis/internal/twin"
)

// How much a response takes in and gives.
const (
	mostAlerted       = 8 // the latest places that move the decoys
	responseTop       = 5
	responsePaths     = 3
	containmentBudget = 3
)

// Response is what the twin makes of an incident. Glacis acts on none of it.
type Response struct {
	Version int     `json:"version"` // of the incident
	Seconds float64 `json:"seconds"` // that it took
	// At is where the intruder is, oldest first. If Supposed is set, they have only been seen at the door of these.
	At       []Node `json:"at"`
	Supposed bool   `json:"supposed,omitempty"`
	// Origin are the entries that lead to the first of those, and Impact the targets that they lead to.
	// WayIn is set if that first place is an entry itself.
	Origin   []Scored     `json:"origin"`
	WayIn    bool         `json:"way_in,omitempty"`
	Impact   []Scored     `json:"impact"`
	Reached  int          `json:"targets_reached"`
	Elements []Element    `json:"elements,omitempty"`
	Paths    []Path       `json:"paths"`
	Next     []Prediction `json:"next"`
	NextNote string       `json:"next_note,omitempty"`
	// Actions take from the intruder what they hold. Containment is the fixes, none needing an outage, that best keep them
	// from the targets, and lower this intruder's Risk to RiskAfter.
	Actions     []string   `json:"actions"`
	Containment []Fix      `json:"containment"`
	Risk        *float64   `json:"risk"`
	RiskAfter   *float64   `json:"risk_after"`
	Decoys      *DecoyPlan `json:"decoy_plan,omitempty"`
	Warnings    []string   `json:"warnings"`
}

// respond never fails: what cannot be worked out becomes a warning.
func (d *Desk) respond(ctx context.Context, in *Incident) *Response {
	began := time.Now()
	r := &Response{Version: in.Version, At: []Node{}, Origin: []Scored{}, Impact: []Scored{}, Paths: []Path{}, Next: []Prediction{},
		Actions: []string{}, Containment: []Fix{}, Warnings: []string{}}
	e, err := d.estate()
	if in.Silence {
		r.Actions, err = append(r.Actions, "Check the sensor and its link. Until it reports again, no news from it is not good news."), nil
	} else if err == nil {
		err = e.respond(ctx, in, r)
	}
	if err != nil {
		r.Warnings = append(r.Warnings, "The response is incomplete: "+err.Error()+".")
	}
	r.Seconds = time.Since(began).Seconds()
	return r
}

func (e *Estate) respond(ctx context.Context, in *Incident, r *Response) error {
	held, seen := e.places(ctx, in, r)
	if r.Supposed = len(held) == 0 && len(seen) > 0; r.Supposed {
		held = seen
	}
	if len(held) == 0 {
		r.Warnings = append(r.Warnings, "Nothing in this incident matches a node, so what is within reach is unknown. Import a scan or an inventory of this site.")
		return e.foresee(ctx, in, nil, r)
	}
	for _, n := range held {
		r.At = append(r.At, e.node(n))
	}
	s, intruder := e.scenario, e.scenario.Foothold(held)
	var parts sync.WaitGroup
	var failures [2]error
	parts.Go(func() { e.contain(intruder, r) })
	parts.Go(func() { r.Decoys, failures[0] = e.moveDecoys(ctx, seen[max(len(seen)-mostAlerted, 0):]) })
	parts.Go(func() { e.trace(held, r) })
	likelihoods := intruder.Likelihoods()
	var reached []scored
	for _, t := range s.Targets {
		if likelihoods[t.State] > 0 {
			reached = append(reached, scored{t.Node, likelihoods[t.State]})
		}
	}
	r.Impact, r.Reached, r.Elements = e.rank(reached, DefaultTop), len(reached), first(e.elementsAt(likelihoods), DefaultTop)
	if len(reached) == 0 { // which must not pass for safety where data is missing
		r.Warnings = append(r.Warnings, e.warnings...)
	}
	failures[1] = e.foresee(ctx, in, &reach{e, held[len(held)-1], likelihoods}, r)
	parts.Wait()
	return errors.Join(failures[:]...)
}

// places returns the nodes that the intruder holds, and all at which they were seen.
func (e *Estate) places(ctx context.Context, in *Incident, r *Response) (held, seen []twin.NodeID) {
	m := e.matcher(ctx)
	for _, s := range in.Trail {
		var n twin.NodeID
		if s.Node != nil && len(e.twin.Called(s.Node.ID)) > 0 {
			n = e.twin.Called(s.Node.ID)[0]
		} else if n = m.nodeOf(&s.Party, in.Site, !s.Held); n == twin.None { // else an import since the alert knows it
			if s.Held {
				r.Actions = append(r.Actions, fmt.Sprintf("Find out what %s is, and block it.", s.Label()))
			}
			continue
		}
		if !slices.Contains(seen, n) {
			seen = append(seen, n)
		}
		if s.Held && !slices.Contains(held, n) {
			held, r.Actions = append(held, n), append(r.Actions, e.takeBack(n, s))
		}
	}
	return held, seen
}

func (e *Estate) takeBack(n twin.NodeID, s alert.Sighting) string {
	name := e.twin.Nodes[n].Label()
	if i, isAsset := e.plant.assetOf()[n]; isAsset && e.plant.members()[i] {
		return fmt.Sprintf("Ask the plant's operators before cutting off %s, which may be running the process.", name)
	} else if s.Account {
		return fmt.Sprintf("Reset the password of %s, and end its sessions.", name)
	}
	return fmt.Sprintf("Cut %s off from the network, and keep it running for evidence.", name)
}

// trace finds the entries that lead to the intruder's first place, but for those that they took later.
func (e *Estate) trace(held []twin.NodeID, r *Response) {
	r.WayIn = slices.ContainsFunc(e.entries, func(entry attack.Entry) bool { return entry.Node == held[0] })
	e.scenario.Nearest(attack.Holds(held[0]), func(n twin.NodeID, likelihood float64) bool {
		if !slices.Contains(held, n) {
			r.Origin = append(r.Origin, Scored{Node: e.node(n), Score: round(likelihood)})
		}
		return len(r.Origin) < responseTop
	})
}

func (e *Estate) contain(intruder *attack.Foothold, r *Response) {
	r.Paths = append(r.Paths, e.paths(intruder.Paths(responsePaths))...)
	fixes := fix.Contain(intruder, containmentBudget, func(f attack.FixID) float64 {
		if e.fixAt(f).Flags&attack.Outage != 0 {
			return math.Inf(1)
		}
		return e.prices.cost(e.fixAt(f), f)
	})
	risk, _ := intruder.Risk()
	r.Risk = riskOf(e.scenario, attack.Assessment{Risk: risk})
	for i, id := range fixes {
		f, before := e.fix(id), risk
		risk, _ = intruder.Risk(fixes[:i+1]...)
		f.RiskAfter, f.WithNext = round(risk), risk >= before && i+1 < len(fixes)
		r.Containment = append(r.Containment, f)
	}
	r.RiskAfter = riskOf(e.scenario, attack.Assessment{Risk: risk})
}

func (e *Estate) foresee(ctx context.Context, in *Incident, from *reach, r *Response) error {
	f, err := e.forecaster(ctx)
	if err != nil {
		return err
	}
	q := NextQuestion{Top: responseTop}
	for _, use := range in.Techniques {
		if _, err := f.Find(use.ID); err == nil {
			q.Techniques = append(q.Techniques, use.ID)
		}
	}
	if len(q.Techniques) == 0 {
		return nil
	}
	forecast, err := f.forecast(q, from)
	if err == nil {
		if r.Next = forecast.Techniques; slices.Contains(forecast.Warnings, unmeasuredICS) {
			r.NextNote = unmeasuredICS
		}
	}
	return err
}

// standingPlanner is the routes that the decoys were planned for, which are drawn once for an estate.
type standingPlanner struct {
	sync.Mutex
	*placing
}

// StandingDecoys returns the plan that the defaults give.
func (e *Estate) StandingDecoys(ctx context.Context) (*DecoyPlan, error) {
	return e.moveDecoys(ctx, nil)
}

func (e *Estate) moveDecoys(ctx context.Context, alerts []twin.NodeID) (*DecoyPlan, error) {
	p, err := remember(e, "planner", nil, func() (*standingPlanner, error) {
		q := NewDecoyQuestion()
		q.Options.Budget = max(q.Options.Budget, len(e.deployed))
		p, err := e.placing(context.WithoutCancel(ctx), q, nil)
		return &standingPlanner{placing: p}, err
	})
	if err != nil {
		return nil, err
	}
	p.Lock()
	defer p.Unlock()
	p.q.Alerts = nil
	for _, n := range alerts {
		p.q.Alerts = append(p.q.Alerts, e.twin.Nodes[n].ID)
	}
	p.keepProposed(ctx)
	plan, err := p.decoyPlan()
	if err == nil {
		p.proposed = append(p.proposed, slices.DeleteFunc(slices.Concat(plan.Decoys, plan.Dropped), func(d Decoy) bool { return slices.ContainsFunc(p.proposed, d.samePlace) })...)
		plan.Warnings = plan.Warnings[len(p.notes):]
	}
	return plan, err
}
