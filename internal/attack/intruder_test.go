package attack_test

import (
	"math"
	"slices"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/twin"
)

func TestTheTablesPricesGiveTheLikeliestPath(t *testing.T) {
	scenarios(t, 200, attacktest.Shape{Nodes: 20, Steps: 60, Entries: 1, Targets: 1}, func(t *testing.T, s *attack.Scenario) {
		in, want := s.Intruder(0), attacktest.Likelihoods(s.Graph, 0, nil)
		for goal := attack.State(1); goal < 20; goal++ {
			line := in.Cheapest(goal, in.Price)
			if line == nil {
				if want[goal] > 0 {
					t.Errorf("no line to %d", goal)
				}
				continue
			}
			if got := in.Path(line).Likelihood; !near(got, want[goal]) {
				t.Errorf("to %d: %v, want %v", goal, got, want[goal])
			}
			steps, end, _ := in.Follow(s.Passes(line))
			if end != goal || slices.ContainsFunc(line, func(id attack.StepID) bool { return !slices.Contains(steps, id) }) {
				t.Errorf("following %v gives %v, to %d", line, steps, end)
			}
		}
	})
}

func TestACorridorYieldsEveryLineInOrder(t *testing.T) {
	scenarios(t, 150, attacktest.Shape{Nodes: 9, Steps: 26, Entries: 1, Targets: 1}, func(t *testing.T, s *attack.Scenario) {
		in := s.Intruder(0)
		c := in.Corridor(8, 12)
		if c == nil {
			return
		}
		prices, cheapest := make([]float64, len(c.Steps)), map[[2]int32]float64{}
		for i := range prices {
			prices[i] = 0.1 + math.Mod(float64(c.Steps[i])*0.618, 1)
			if old, ok := cheapest[[2]int32{c.From[i], c.To[i]}]; !ok || prices[i] < old {
				cheapest[[2]int32{c.From[i], c.To[i]}] = prices[i]
			}
		}
		var want, got []float64
		var walk func(passed []int32, sum float64)
		walk = func(passed []int32, sum float64) {
			for ends, price := range cheapest {
				if ends[0] == passed[len(passed)-1] && ends[1] == 1 {
					want = append(want, sum+price)
				} else if ends[0] == passed[len(passed)-1] && !slices.Contains(passed, ends[1]) {
					walk(append(slices.Clone(passed), ends[1]), sum+price)
				}
			}
		}
		walk([]int32{0}, 0)
		slices.Sort(want)
		for line := range c.Lines(prices) {
			sum, steps := 0.0, []attack.StepID{}
			for _, i := range line {
				sum, steps = sum+prices[i], append(steps, c.Steps[i])
			}
			if p := in.Path(steps); p.From != 0 || p.To != 8 || p.Likelihood > attacktest.Likelihoods(s.Graph, 0, nil)[8]+1e-9 {
				t.Errorf("%v is no proof: %+v", steps, p)
			}
			got = append(got, sum)
		}
		if !slices.EqualFunc(got, want, near) {
			t.Errorf("lines cost %v, want %v", got, want)
		}
	})
}

func TestFollowPassesHubsAndNamesTheStepThatFails(t *testing.T) {
	table := attack.NewTable()
	b := attack.NewBuilder(table, 5)
	hub, kind := b.State(twin.None), table.Kind("GenericAll")
	for _, s := range []attack.Step{{From: 0, To: hub, Kind: kind}, {From: hub, To: 1}, {From: hub, To: 2}, {From: 2, To: 3, Kind: kind}} {
		b.Add(s)
	}
	in := b.Graph().Intruder(0)
	if steps, goal, _ := in.Follow([]twin.NodeID{0, 2, 3}); !slices.Equal(steps, []attack.StepID{0, 2, 3}) || goal != 3 {
		t.Errorf("steps %v to %d", steps, goal)
	}
	for want, nodes := range map[int][]twin.NodeID{1: {0, 3}, 2: {0, 1, 3}, 3: {0, 2, 3, 4}} {
		if _, goal, passed := in.Follow(nodes); goal != attack.NoState || passed != want {
			t.Errorf("%v: passed %d, want %d", nodes, passed, want)
		}
	}
}
