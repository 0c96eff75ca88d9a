package workspace

import (
	"sync"

	"glacis/internal/twin"
)

// findingsShown is how many findings an analysis carries.
const findingsShown = 100

// Analyze returns the risk, paths, fixes and findings in one answer.
func (e *Estate) Analyze(q Question) (*Analysis, error) {
	s, err := e.scenarioFor(q)
	if err != nil {
		return nil, err
	}
	a := &Analysis{Nodes: e.nodeCounts(), Sources: e.sources()}
	var wg sync.WaitGroup
	wg.Go(func() {
		ranked := e.rankedPaths(s, q)
		a.Paths, a.Model = ranked.Paths, ranked.Model
		found := e.Findings(Question{Top: findingsShown})
		a.Findings, a.FindingCount = found.Findings, found.Total
	})
	a.Plan = e.bestPlan(s, q.Budget)
	e.addClassPaths(s, a.Classes)
	wg.Wait()
	return a, nil
}

// Status is what is known, and what is missing.
type Status struct {
	Summary
	// Nodes counts what was collected, by kind; Referenced counts what is only referred to.
	Nodes      map[string]int    `json:"nodes"`
	Referenced int               `json:"referenced"`
	Steps      map[string]int    `json:"steps"`
	Sources    []Source          `json:"sources"`
	Knowledge  []KnowledgeSource `json:"knowledge"`
	Models     []*ModelNote      `json:"models"`
	// Elements counts the parts of the physical plant, by their kind in ISO 23247.
	Elements map[string]int `json:"elements,omitempty"`
}

// Status returns what is known, and what is missing.
func (e *Estate) Status() *Status {
	s, _ := recall(e, "status", nil, func() (*Status, error) { return e.status(), nil })
	return s
}

func (e *Estate) status() *Status {
	whole, _ := e.Summary(Question{}) // only a name can be wrong
	s := &Status{Summary: *whole, Nodes: e.nodeCounts(), Steps: e.scenario.Counts(), Sources: e.sources()}
	s.Models, s.Elements = e.modelNotes(), map[string]int{}
	for _, element := range e.plant.elements {
		s.Elements[string(element.Kind)]++
	}
	for i := range e.twin.Nodes {
		if !e.twin.Nodes[i].Is(twin.Described | twin.Deleted) {
			s.Referenced++
		}
	}
	return s
}

func (e *Estate) nodeCounts() map[string]int {
	counts := map[string]int{}
	for i := range e.twin.Nodes {
		if n := &e.twin.Nodes[i]; n.Is(twin.Described) && !n.Is(twin.Deleted) {
			counts[n.Kind]++
		}
	}
	return counts
}

func (e *Estate) sources() []Source {
	sources := make([]Source, len(e.twin.Sources))
	for i, s := range e.twin.Sources {
		sources[i] = source(s)
	}
	return sources
}
