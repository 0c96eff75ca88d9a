package attack_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/twin"
)

func TestWalksAreProofsAndTheLikeliestAreBest(t *testing.T) {
	walked := 0
	for seed := range uint64(60) {
		s := attacktest.Random(seed, attacktest.Shape{Nodes: 25, Steps: 70, Entries: 3, Targets: 1})
		w, goal := s.Walkers(), s.Targets[0].State
		for i, in := range w.Draw(rand.New(rand.NewPCG(seed, 1)), 20) {
			style, avoid := attack.Style(i%2), []twin.NodeID{10}[:i%4/2]
			walk, ok := w.Walk(in, style, avoid)
			if !ok {
				if len(avoid) == 0 {
					t.Fatalf("seed %d: an intruder with a path found none", seed)
				}
				continue
			}
			at, likelihood := walk.Start, 1.0
			for _, id := range walk.Line {
				step := s.Step(id)
				if step.From != at || slices.Contains(avoid, s.Node(step.To)) {
					t.Fatalf("seed %d: %v is broken, or enters what it should avoid", seed, walk)
				}
				at, likelihood = step.To, likelihood*step.Probability
			}
			best := attacktest.Likelihoods(s.Graph, walk.Start, nil)[goal]
			if walked++; at != goal || style == attack.Likeliest && len(avoid) == 0 && math.Abs(likelihood-best) > 1e-9 {
				t.Fatalf("seed %d: ended at %d with %v, want %d with %v", seed, at, likelihood, goal, best)
			}
		}
	}
	if walked < 500 {
		t.Errorf("only %d walks", walked)
	}
}

func TestWalkersChooseByProbabilityAndMeetTheirOwnNeeds(t *testing.T) {
	const start, keyed, often, seldom, key, vault, goal = 0, 1, 2, 3, 4, 5, 6
	table := attack.NewTable()
	b := attack.NewBuilder(table, 7)
	add := func(from, to attack.State, p float64, also ...attack.State) {
		b.Add(attack.Step{From: from, To: to, Probability: p, Also: also, Kind: table.Kind("GenericAll")})
	}
	add(start, often, 0.9)
	add(start, seldom, 0.3)
	add(start, vault, 1, key) // only the other entry can get the key
	add(keyed, key, 1)
	for _, s := range []attack.State{often, seldom, vault} {
		add(s, goal, 1)
	}
	w := attack.NewScenario(b.Graph(), []attack.Entry{{Node: start}, {Node: keyed}}, []attack.Target{{Node: goal}}, nil).Walkers()
	count := map[twin.NodeID]float64{}
	for _, in := range w.Draw(rand.New(rand.NewPCG(1, 1)), 4000) {
		walk, _ := w.Walk(in, attack.ByChance, nil)
		count[walk.Nodes[1]]++
	}
	if count[vault]+count[key] > 0 || math.Abs(count[often]/4000-0.75) > 0.03 {
		t.Errorf("second nodes: %v, want three in four at %d and none at %d", count, often, vault)
	}
	if got := w.Neighbours(goal, true); !slices.Equal(got, []twin.NodeID{often, seldom, vault}) {
		t.Errorf("neighbours: %v", got)
	}
}
