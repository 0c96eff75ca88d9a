package attack

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Raid is what one simulated intruder achieved.
type Raid struct {
	Won      bool // it reached the target that it set out for
	Targets  int  // that it held in the end, its own among them
	Steps    int  // the printed steps that it tried
	Switches int  // how often it took another way after a step had failed
}

// raidWork bounds the steps that are searched to guide raids to their targets.
const raidWork = 200_000_000

// Raids sends n intruders against the scenario as it is under an overlay. Each has an entry, drawn by weight, and a
// target, drawn by value. It follows the likeliest way from all that it holds, and each step succeeds with its
// probability. After a failure it never tries that step again, but looks for another route or technique, up to patience
// times. With no patience the share that win is an estimate of the risk. The draws and each step's luck depend on the
// seed alone, so that every plan meets the same intruders.
func (s *Scenario) Raids(o *Overlay, n, patience int, seed uint64) []Raid {
	random := rand.New(rand.NewPCG(seed, 5))
	drawEntry := drawer(random, s.Entries, func(e Entry) float64 { return e.Weight })
	drawTarget := drawer(random, s.Targets, func(t Target) float64 { return t.Value })
	affordable := max(8, raidWork/(1+s.Steps()))
	starts, goals, byGoal := make([]State, n), make([]State, n), map[State][]int{}
	var distinct []State
	for i := range n {
		if starts[i], goals[i] = drawEntry().State, drawTarget().State; i >= affordable && len(s.Targets) > affordable {
			goals[i] = goals[i%affordable]
		}
		if byGoal[goals[i]] = append(byGoal[goals[i]], i); len(byGoal[goals[i]]) == 1 {
			distinct = append(distinct, goals[i])
		}
	}
	isTarget, raids := newBitset(s.States()), make([]Raid, n)
	for _, t := range s.Targets {
		isTarget.set(int32(t.State))
	}
	s.each(len(distinct), func(k int) {
		guide := s.backward(distinct[k:k+1], o, nil)
		defer s.spare.Put(guide)
		for _, i := range byGoal[distinct[k]] {
			raid, held := s.raid(starts[i], aim{goals: distinct[k : k+1], guide: guide}, o, patience, seed<<20+uint64(i))
			for _, state := range held {
				if isTarget.has(int32(state)) {
					raid.Targets++
				}
			}
			raids[i] = raid
		}
	})
	return raids
}

func (g *Graph) raid(start State, a aim, o *Overlay, patience int, luck uint64) (r Raid, held []State) {
	held, goal := []State{start}, a.goals[0]
	for failures := 0; failures <= patience; failures++ {
		t := g.forward(held, o, a)
		if !t.reached(goal) {
			g.spare.Put(t)
			break
		}
		way := g.proofOf(t, goal).steps
		slices.SortStableFunc(way, func(a, b StepID) int { return cmp.Compare(t.cost[g.steps[a].to], t.cost[g.steps[b].to]) })
		g.spare.Put(t)
		r.Switches = failures
		failed := slices.IndexFunc(way, func(id StepID) bool {
			if r.Steps += int(g.printed(id)); rand.New(rand.NewPCG(luck, uint64(id))).Float64() >= g.steps[id].probability*o.extra(id).likelihood() {
				return true
			}
			held = append(held, g.steps[id].to)
			return false
		})
		if r.Won = failed < 0; r.Won {
			break
		}
		if failures == 0 {
			o = g.copyOverlay(o)
		}
		o.remove(way[failed])
	}
	return r, held
}

// drawer returns a function that draws an item by its weight.
func drawer[T any](random *rand.Rand, items []T, weight func(T) float64) func() T {
	sums, sum := make([]float64, len(items)), 0.0
	for i, item := range items {
		sum += weight(item)
		sums[i] = sum
	}
	return func() T { return items[drawn(random, len(items), func(i int) float64 { return sums[i] })] }
}
