package next

import (
	"cmp"
	"maps"
	"slices"
)

// habits are what flows show of order. A family counts once for each, so that one long intrusion does not speak for all.
type habits struct {
	Present []float32       `json:"present"` // how many families have each technique
	Follows []map[int]int16 `json:"follows"` // from each technique, how many go straight to another
	Near    []map[int]int16 `json:"near"`    // or come to it within nearSteps
	Stages  [][]float32     `json:"stages"`  // transitions from each stage to each
	// Crossings counts transitions from Enterprise (0) or ICS (1) to either.
	Crossings [2][2]float32 `json:"crossings"`
}

const nearSteps = 4

func (c *Corpus) habits(wanted func(family int) bool) *habits {
	n := len(c.Techniques)
	h := &habits{Present: make([]float32, n), Follows: make([]map[int]int16, n), Near: make([]map[int]int16, n), Stages: make([][]float32, len(c.stages))}
	for i := range h.Stages {
		h.Stages[i] = make([]float32, len(c.stages))
	}
	counted := map[[4]int]bool{}
	first := func(what, family, a, b int) bool {
		was := counted[[4]int{what, family, a, b}]
		counted[[4]int{what, family, a, b}] = true
		return !was
	}
	for _, f := range c.flows {
		if !wanted(f.family) {
			continue
		}
		for _, t := range f.techniques {
			if first(0, f.family, t, 0) {
				h.Present[t]++
			}
		}
		for _, t := range f.transitions {
			if last := t.history[0]; first(1, f.family, last, t.next) {
				count(&h.Follows[last], t.next)
				h.Crossings[c.domain(last)][c.domain(t.next)]++
				for _, from := range c.stagesOf[last] {
					for _, to := range c.stagesOf[t.next] {
						h.Stages[from][to] += 1 / float32(len(c.stagesOf[last])*len(c.stagesOf[t.next]))
					}
				}
			}
			for _, from := range t.history[:min(len(t.history), nearSteps)] {
				if first(2, f.family, from, t.next) {
					count(&h.Near[from], t.next)
				}
			}
		}
	}
	return h
}

func count(counts *map[int]int16, technique int) {
	if *counts == nil {
		*counts = map[int]int16{}
	}
	(*counts)[technique]++
}

func (v *Vocabulary) domain(technique int) int {
	if v.Techniques[technique].ICS {
		return 1
	}
	return 0
}

// nextStages returns the chance of each stage to follow a technique: by its own transitions where it has enough, and
// otherwise by those of its tactics. usual is the chance of each to follow anything.
func (h *habits) nextStages(v *Vocabulary, last int) (chances, usual []float32) {
	const smoothing, trust = 0.5, 5
	chances, usual = make([]float32, len(h.Stages)), make([]float32, len(h.Stages))
	for from, row := range h.Stages {
		total := sum(row) + smoothing*float32(len(row))
		for to, n := range row {
			if usual[to] += n + smoothing; slices.Contains(v.stagesOf[last], from) {
				chances[to] += trust * (n + smoothing) / total / float32(len(v.stagesOf[last]))
			}
		}
	}
	for _, to := range sortedKeys(h.Follows[last]) {
		for _, s := range v.stagesOf[to] {
			chances[s] += float32(h.Follows[last][to]) / float32(len(v.stagesOf[to]))
		}
	}
	return normalised(chances), normalised(usual)
}

// crossing is the chance that what follows a technique of one domain is of the other. Public flows have next to no ICS,
// so the counts start from our own estimate: an intruder who acts on the plant mostly goes on doing so.
func (h *habits) crossing(from int) float32 {
	const stays, leaves = 45, 5
	return (h.Crossings[from][1-from] + leaves) / (sum(h.Crossings[from][:]) + stays + leaves)
}

func sum(values []float32) (total float32) {
	for _, x := range values {
		total += x
	}
	return total
}

func normalised(values []float32) []float32 {
	if total := sum(values); total > 0 {
		for i := range values {
			values[i] /= total
		}
	}
	return values
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
