package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"glacis/internal/format/attackflow"
	"glacis/internal/format/navigator"
	"glacis/internal/model/next"
)

// Story is paths, or a forecast, as techniques that lead to each other.
type Story struct {
	flow     attackflow.Flow
	marks    []navigator.Mark
	domains  map[string]string // by technique
	versions map[string]string
	Warnings []string
}

func newStory(f *forecaster, name, description string, warnings []string) *Story {
	return &Story{flow: attackflow.Flow{Name: name, Description: description}, domains: map[string]string{}, versions: f.Versions, Warnings: warnings}
}

// add returns the action's number. Of a technique's marks the highest stands, or that it was observed.
func (s *Story) add(a attackflow.Action, t Technique, mark navigator.Mark) int {
	a.Name, a.Technique, mark.Technique, mark.Score = cmp.Or(t.Name, a.Name), t.ID, t.ID, math.Round(mark.Score*10)/10
	if len(t.Tactics) == 1 {
		a.Tactic = t.Tactics[0].ID
	}
	if i := slices.IndexFunc(s.marks, func(m navigator.Mark) bool { return m.Technique == t.ID }); i < 0 && t.ID != "" {
		s.marks, s.domains[t.ID] = append(s.marks, mark), t.Domain
	} else if i >= 0 && !s.marks[i].Observed && mark.Score > s.marks[i].Score {
		s.marks[i] = mark
	}
	s.flow.Actions = append(s.flow.Actions, a)
	return len(s.flow.Actions) - 1
}

// PathStory tells the likeliest paths.
func (e *Estate) PathStory(ctx context.Context, q Question) (*Story, error) {
	found, err := e.Paths(q)
	if err != nil {
		return nil, err
	}
	f, err := e.forecaster(ctx)
	if err != nil {
		return nil, err
	}
	s := newStory(f, "Attack paths", "Paths that are possible, computed by Glacis. None of this was observed. An action's confidence is its step's probability.", found.Warnings)
	for _, p := range found.Paths {
		gave := map[string]int{} // the action that led to each node
		for _, step := range p.Steps {
			t := Technique{Named: Named{ID: step.Technique}, Domain: next.Enterprise}
			if i, known := f.Index(step.Technique); known {
				t = f.technique(i)
			}
			a := attackflow.Action{Name: step.Kind, Description: step.Kind + ": " + step.Explanation, Confidence: int(math.Round(100 * step.Probability)), Assets: []string{step.To.Name}}
			for _, need := range append([]Node{step.From}, step.Needs...) {
				if before, ok := gave[need.ID]; ok && !slices.Contains(a.After, before) {
					a.After = append(a.After, before)
				}
			}
			gave[step.To.ID] = s.add(a, t, navigator.Mark{Score: 100 * p.Likelihood, Comment: fmt.Sprintf("On a path from %s to %s: %s", p.From.Name, p.To.Name, step.Explanation)})
		}
	}
	if len(s.flow.Actions) == 0 {
		return nil, errors.New(`no path is known, so there is nothing to export; "glacis status" shows what data is missing`)
	}
	return s, nil
}

// NextStory tells what was observed and what is predicted to follow: the chains if q has a depth, else the ranking.
func NextStory(ctx context.Context, o Options, q NextQuestion) (*Story, error) {
	forecast, err := Next(ctx, o, q)
	if err != nil {
		return nil, err
	}
	f, err := o.forecaster(ctx)
	if err != nil {
		return nil, err
	}
	s := newStory(f, "Predicted techniques", "What was observed, and what Glacis predicts to follow. A predicted action's confidence is its probability.", forecast.Warnings)
	var last []int
	for _, t := range forecast.Observed {
		last = []int{s.add(attackflow.Action{Description: "Observed.", Confidence: 100, After: last}, t, navigator.Mark{Observed: true, Comment: "Observed."})}
	}
	chains := forecast.Chains
	for i := 0; q.Depth <= 1 && i < len(forecast.Techniques); i++ {
		chains = append(chains, Sequel{Techniques: forecast.Techniques[i : i+1]})
	}
	told := map[string]int{} // chains share their common beginning
	for _, chain := range chains {
		after, key := last, ""
		for _, p := range chain.Techniques {
			if key += p.ID; told[key] == 0 {
				a := attackflow.Action{Description: "Predicted. " + p.Reason, Confidence: int(math.Round(100 * p.Score)), After: after}
				for _, asset := range p.Assets {
					a.Assets = append(a.Assets, asset.Name)
				}
				told[key] = s.add(a, p.Technique, navigator.Mark{Score: 100 * p.Score, Comment: a.Description})
			}
			after = []int{told[key]}
		}
	}
	return s, nil
}

// AttackFlow writes the story as a STIX bundle.
func (s *Story) AttackFlow(w io.Writer) error { return attackflow.Write(w, s.flow, time.Now()) }

// Navigator returns the writer of one domain's layer: "enterprise", "ics", or "" for the one with more techniques. It adds
// a warning about those of the other.
func (s *Story) Navigator(domain string) func(io.Writer) error {
	byDomain := map[string][]navigator.Mark{}
	for _, m := range s.marks {
		byDomain[s.domains[m.Technique]] = append(byDomain[s.domains[m.Technique]], m)
	}
	own, other, flag := next.Enterprise, next.ICS, "ics"
	if domain == "ics" || domain == "" && len(byDomain[next.ICS]) > len(byDomain[next.Enterprise]) {
		own, other, flag = other, own, "enterprise"
	}
	if n := len(byDomain[other]); n > 0 {
		s.Warnings = append(slices.Clip(s.Warnings), fmt.Sprintf("A layer has one domain, so %d of the techniques are left out. Export them with --domain %s.", n, flag))
	}
	return func(w io.Writer) error {
		return navigator.Write(w, navigator.Layer{Name: s.flow.Name, Description: "From Glacis. A score is a likelihood in per cent.", Domain: own, Attack: s.versions[own], Marks: byDomain[own]})
	}
}
