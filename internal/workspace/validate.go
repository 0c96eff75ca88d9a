package workspace

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"glacis/internal/attack"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
	"glacis/internal/twin"
)

// ValidationQuestion shapes the simulation of a plan of fixes. Start from NewValidationQuestion.
type ValidationQuestion struct {
	Question
	Fixes    []string // the plan; empty for the best within the budget
	Episodes int
	Patience int // failed steps after which an intruder still goes on
}

// NewValidationQuestion returns the defaults.
func NewValidationQuestion() ValidationQuestion {
	return ValidationQuestion{Question: Question{Budget: DefaultBudget, Seed: 1}, Episodes: 2000, Patience: 3}
}

// Estimate is a mean with its 95% confidence interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Outcome is what the simulated intruders achieved against one plan.
type Outcome struct {
	Plan  string   `json:"plan"`
	Title string   `json:"title"`
	Cost  float64  `json:"cost"`
	Fixes []FixRef `json:"fixes"`
	// Loss is the value lost, on the scale of the risk. Risk is the computed figure, in which no intruder tries again.
	Loss    Estimate `json:"loss"`
	Risk    float64  `json:"risk"`
	Targets Estimate `json:"targets_reached"`
	// Steps are those that a winning intruder tried, and Switched the share of them who had to change their way. Both
	// are null if none won.
	Steps    *Estimate `json:"steps_needed"`
	Switched *float64  `json:"switched"`
}

// Validation is a plan beside none, and beside the usual ways to spend as much.
type Validation struct {
	Episodes int       `json:"episodes"`
	Patience int       `json:"patience"`
	Budget   float64   `json:"budget"`
	Plans    []Outcome `json:"plans"`
	Warnings []string  `json:"warnings"`
}

// Validate sends the same simulated intruders against the estate with and without a plan.
func (e *Estate) Validate(ctx context.Context, q ValidationQuestion, progress Progress) (*Validation, error) {
	s, err := e.scenarioFor(q.Question)
	if err != nil {
		return nil, err
	}
	if risk := riskOf(s, s.Assess()); risk == nil || *risk == 0 {
		return nil, errNoIntruder
	}
	s = e.withMitigations(s)
	chosen, err := e.fixesNamed(q.Fixes)
	if err != nil {
		return nil, err
	}
	title := "The fixes named"
	if len(q.Fixes) == 0 {
		title, chosen = "The optimised plan", e.choose(s, q.Budget)
	} else {
		q.Budget = e.costOf(chosen)
	}
	var common []attack.FixID
	for _, c := range e.rankedControls() {
		common = append(common, c.fixes...)
	}
	v := &Validation{Episodes: q.Episodes, Patience: q.Patience, Budget: q.Budget, Warnings: e.Warnings()}
	plans := []struct {
		key, title string
		fixes      []attack.FixID
	}{{"none", "No fixes", nil}, {"plan", title, chosen}, {"cvss", "Patches by CVSS rank", e.afford(e.patchesBySeverity(s.Graph), q.Budget)},
		{"common", "The most common mitigations", e.afford(common, q.Budget)}}
	for i, p := range plans {
		if progress("Simulating", nn.Progress{Step: i, Steps: len(plans)}); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		o := outcomeOf(s.Raids(s.With(nil, p.fixes...), q.Episodes, q.Patience, q.Seed))
		o.Plan, o.Title, o.Cost, o.Risk, o.Fixes = p.key, p.title, e.costOf(p.fixes), round(s.Keeping(p.fixes).After(p.fixes).Risk), []FixRef{}
		for _, id := range p.fixes {
			o.Fixes = append(o.Fixes, e.fixRef(id))
		}
		v.Plans = append(v.Plans, o)
	}
	return v, nil
}

func outcomeOf(raids []attack.Raid) (o Outcome) {
	var targets, steps []float64
	switched := 0
	for _, r := range raids {
		if targets = append(targets, float64(r.Targets)); r.Won {
			steps, switched = append(steps, float64(r.Steps)), switched+min(r.Switches, 1)
		}
	}
	low, high := metric.Wilson(len(steps), len(raids))
	o.Loss, o.Targets = Estimate{round(100 * float64(len(steps)) / float64(len(raids))), round(100 * low), round(100 * high)}, estimate(targets)
	if len(steps) > 0 {
		o.Steps, o.Switched = new(estimate(steps)), new(round(float64(switched)/float64(len(steps))))
	}
	return o
}

func estimate(values []float64) Estimate {
	mean, deviation := stat.MeanStdDev(values, nil)
	if len(values) < 2 {
		deviation = 0
	}
	margin := 1.96 * deviation / math.Sqrt(float64(len(values)))
	return Estimate{round(mean), round(max(mean-margin, 0)), round(mean + margin)}
}

func (e *Estate) costOf(fixes []attack.FixID) (cost float64) {
	for _, id := range fixes {
		cost += e.prices.nominal(e.fixAt(id), id)
	}
	return cost
}

// afford goes down a list and takes whatever still fits the budget.
func (e *Estate) afford(list []attack.FixID, budget float64) (taken []attack.FixID) {
	for _, id := range list {
		if cost := e.prices.cost(e.fixAt(id), id); cost <= budget {
			taken, budget = append(taken, id), budget-cost
		}
	}
	return taken
}

// patchesBySeverity ranks the patches by the highest CVSS score among the findings that each one mends.
func (e *Estate) patchesBySeverity(g *attack.Graph) (patches []attack.FixID) {
	findings := map[twin.NodeID][]twin.Finding{}
	for i := range e.twin.Assets {
		findings[e.twin.Assets[i].Node] = e.twin.Assets[i].Findings
	}
	score := map[attack.FixID]float64{}
	for id := range attack.FixID(len(g.Fixes)) {
		if !isPatch(g, id) {
			continue
		}
		patches = append(patches, id)
		evidence := g.Fixes[id].What
		for _, step := range g.StepsOf(id) {
			evidence += " " + g.Step(step).Note
		}
		for _, found := range findings[g.Fixes[id].Where] {
			v := &e.twin.Network.Vulnerabilities[found.Vulnerability]
			if slices.ContainsFunc(append([]string{v.Title}, v.CVEs...), func(name string) bool { return name != "" && strings.Contains(evidence, name) }) {
				score[id] = max(score[id], v.Score)
			}
		}
	}
	slices.SortStableFunc(patches, func(a, b attack.FixID) int { return cmp.Compare(score[b], score[a]) })
	return patches
}
