package workspace

import (
	"context"
	"errors"
	"slices"

	"glacis/internal/cover"
	"glacis/internal/decoy"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// SimulationQuestion shapes a simulation. Start from NewSimulationQuestion.
type SimulationQuestion struct {
	DecoyQuestion
	Episodes   int
	MostAlerts int    // that a method hears in one attempt
	Intruder   string // whom CaptureRate and the sweeps are about
	NoSweeps   bool
}

// NewSimulationQuestion returns the defaults.
func NewSimulationQuestion() SimulationQuestion {
	return SimulationQuestion{DecoyQuestion: NewDecoyQuestion(), Episodes: 1000, MostAlerts: 3, Intruder: string(decoy.ByChance)}
}

// Capture is how one method fared against one kind of intruder.
type Capture struct {
	Method string  `json:"method"`
	Title  string  `json:"title"`
	Rate   float64 `json:"capture_rate"`
	// Low and High bound the rate with 95% confidence.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Steps is the mean number of steps to a capture, null without any.
	Steps *float64 `json:"steps_to_capture"`
	// Concentration is the mean share of decoys at or next to an alert once they have moved, null if they never do.
	Concentration *float64 `json:"concentration"`
}

// Trial is all methods against one kind of intruder.
type Trial struct {
	Intruder string    `json:"intruder"`
	Episodes int       `json:"episodes"`
	Methods  []Capture `json:"methods"`
}

// Sweep is some methods at one value of a setting.
type Sweep struct {
	Value   float64   `json:"value"`
	Methods []Capture `json:"methods"`
}

// Simulation is what simulated intruders achieve against decoys.
type Simulation struct {
	Budget  int    `json:"budget"`
	Weights string `json:"weights"`
	// CaptureRate is by method, against Intruder.
	Intruder    string             `json:"intruder"`
	CaptureRate map[string]float64 `json:"capture_rate"`
	Trials      []Trial            `json:"trials"`
	// The sweeps have SweepEpisodes at each value.
	SweepEpisodes int      `json:"sweep_episodes,omitempty"`
	ByBudget      []Sweep  `json:"by_budget,omitempty"`
	ByDelta       []Sweep  `json:"by_delta,omitempty"`
	Warnings      []string `json:"warnings"`
}

// errNoIntruder is no fault of the estate, but leaves nothing to simulate.
var errNoIntruder = errors.New(`no known path leads from an entry to a target, so there is no intruder to simulate; "glacis status" shows what data is missing`)

// simulationLimits keep the many solves of a simulation short, and the same on every machine.
var simulationLimits = cover.Limits{Work: 3_000_000}

type contender struct {
	key, title string
	decoy.Method
}

func (p *placing) contenders(o decoy.Options) []contender {
	fixed := p.Dynamic(o).Static()
	o.Anticipate = true
	return []contender{{"dynamic", "Plan, moved on alerts", p.Dynamic(o)}, {"static", "Plan, never moved", fixed},
		{"betweenness", "CVSS-weighted betweenness", p.Betweenness(o)}, {"shortest_path", "Shortest-path cover", p.ShortestPaths(o)},
		{"random", "Random", p.Random(o.Budget)}}
}

func captures(e *decoy.Episodes, mostAlerts int, contenders ...contender) (all []Capture) {
	mean := func(sum float64, n int) *float64 {
		if n == 0 {
			return nil
		}
		return new(round(sum / float64(n)))
	}
	for _, c := range contenders {
		o := e.Run(c.Method, mostAlerts)
		low, high := metric.Wilson(o.Captures, o.Episodes)
		all = append(all, Capture{c.key, c.title, *mean(float64(o.Captures), o.Episodes), round(low), round(high),
			mean(float64(o.Steps), o.Captures), mean(o.Concentration, o.Alerts)})
	}
	return all
}

// Simulate sends the same intruders against the plan and against simpler ways to place decoys.
func (e *Estate) Simulate(ctx context.Context, q SimulationQuestion, progress Progress) (*Simulation, error) {
	p, err := e.placing(ctx, q.DecoyQuestion, progress)
	if err != nil {
		return nil, err
	}
	return p.simulate(ctx, q, progress)
}

func (p *placing) simulate(ctx context.Context, q SimulationQuestion, progress Progress) (*Simulation, error) {
	o := q.Options
	o.Limits = simulationLimits
	s := &Simulation{Budget: o.Budget, Weights: q.Weights, Intruder: q.Intruder, CaptureRate: map[string]float64{}, Warnings: p.notes}
	// A heuristic's moves can do it harm, so the plan has to beat it without them too.
	contenders := append(p.contenders(o), contender{"betweenness_fixed", "Betweenness, never moved", p.Betweenness(o).Static()},
		contender{"shortest_path_fixed", "Shortest paths, never moved", p.ShortestPaths(o).Static()})
	if len(p.current) > 0 {
		contenders = append(contenders, contender{"deployed", "Deployed, never moved", decoy.Fixed(p.current)})
	}
	for i, intruder := range decoy.Intruders {
		progress("Simulating", nn.Progress{Step: i, Steps: len(decoy.Intruders)})
		episodes := p.Episodes(intruder, q.Episodes)
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if episodes.Len() == 0 {
			return nil, errNoIntruder
		}
		methods := captures(episodes, q.MostAlerts, contenders...)
		if intruder != decoy.Wary { // whose second way depends on the placement
			methods = append(methods, captures(episodes, 0, contender{"hindsight", "Best fixed in hindsight", episodes.Hindsight(o)})...)
		}
		s.Trials = append(s.Trials, Trial{string(intruder), episodes.Len(), methods})
		for _, m := range methods {
			if string(intruder) == q.Intruder {
				s.CaptureRate[m.Method] = m.Rate
			}
		}
	}
	if q.NoSweeps {
		return s, nil
	}
	return s, p.sweep(ctx, s, q, o, progress)
}

func (p *placing) sweep(ctx context.Context, s *Simulation, q SimulationQuestion, o decoy.Options, progress Progress) error {
	const mostEpisodes = 200 // the paper's
	episodes := p.Episodes(decoy.Intruder(q.Intruder), min(q.Episodes, mostEpisodes))
	budgets, deltas := slices.Compact(slices.Sorted(slices.Values([]int{1, 2, 4, 6, 8, o.Budget}))), []float64{0, 0.01, 0.05, 0.1, 0.2}
	s.SweepEpisodes = episodes.Len()
	for i := 0; i < len(budgets)+len(deltas) && ctx.Err() == nil && episodes.Len() > 0; i++ {
		progress("Sweeping the budget and Δ", nn.Progress{Step: i, Steps: len(budgets) + len(deltas)})
		if o := o; i < len(budgets) {
			o.Budget = budgets[i]
			s.ByBudget = append(s.ByBudget, Sweep{float64(o.Budget), captures(episodes, q.MostAlerts, p.contenders(o)...)})
		} else {
			o.Delta = deltas[i-len(budgets)]
			s.ByDelta = append(s.ByDelta, Sweep{o.Delta, captures(episodes, q.MostAlerts, p.contenders(o)[0])})
		}
	}
	return ctx.Err()
}

// AddDecoys adds to an analysis a plan of about.Decoys decoys, and how it fares against simulated intruders.
func (e *Estate) AddDecoys(ctx context.Context, a *Analysis, about Question) error {
	const episodes = 200
	q := NewSimulationQuestion()
	q.From, q.To, q.Options.Budget, q.Episodes, q.Limits = about.From, about.To, about.Decoys, episodes, simulationLimits
	p, err := e.placing(ctx, q.DecoyQuestion, nil)
	if err != nil {
		return err
	}
	if a.Decoys, err = p.decoyPlan(); err != nil || len(a.Decoys.Decoys) == 0 {
		return err
	}
	a.Decoys.SolveSeconds = 0 // the same files give the same analysis
	a.Simulation, err = p.simulate(ctx, q, func(string, nn.Progress) {})
	return err
}
