package attack_test

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/twin"
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-8*max(1, a) && (a == 0) == (b == 0) }

func scenarios(t *testing.T, seeds int, shape attacktest.Shape, check func(t *testing.T, s *attack.Scenario)) {
	for _, joint := range []float64{0, 0.3} {
		shape.Joint = joint
		for seed := range uint64(seeds) {
			if check(t, attacktest.Random(seed, shape)); t.Failed() {
				t.Fatalf("seed %d, shape %+v", seed, shape)
			}
		}
	}
}

func TestRiskAndExposureMatchBruteForce(t *testing.T) {
	for _, shape := range []attacktest.Shape{
		{Nodes: 30, Steps: 55, Fixes: 12, Entries: 20, Targets: 3},
		{Nodes: 14, Steps: 40, Fixes: 12, Entries: 2, Targets: 5},
	} {
		scenarios(t, 300, shape, func(t *testing.T, s *attack.Scenario) {
			fixes := []attack.FixID{3, 0, 7}
			outcome := attack.Whole(s).Evaluate(math.MaxInt)
			for n, a := range s.Sequence(fixes) {
				if n > 0 {
					outcome = outcome.With(fixes[n-1])
				}
				if want := attacktest.Risk(s, fixes[:n]); !near(a.Risk, want) || !near(outcome.Risk, want) {
					t.Errorf("after %d fixes: risk %v reduced and %v whole, want %v", n, a.Risk, outcome.Risk, want)
				}
				want := make([]attack.TargetExposure, len(s.Targets))
				for i, e := range s.Entries {
					l, worst := attacktest.Likelihoods(s.Graph, e.State, fixes[:n]), 0.0
					for j, target := range s.Targets {
						if l[target.State] > 0 {
							want[j].Exposed++
							want[j].Share += e.Weight
						}
						want[j].Worst, worst = max(want[j].Worst, l[target.State]), max(worst, l[target.State])
					}
					if !near(a.Entries[i].Worst, worst) {
						t.Errorf("entry %d: %v, want %v", i, a.Entries[i].Worst, worst)
					}
				}
				for j, got := range a.Targets {
					if got.Exposed != want[j].Exposed || !near(got.Share, want[j].Share) || !near(got.Worst, want[j].Worst) {
						t.Errorf("target %d: %+v, want %+v", j, got, want[j])
					}
				}
			}
		})
	}
}

func TestImpactMatchesBruteForce(t *testing.T) {
	scenarios(t, 200, attacktest.Shape{Nodes: 25, Steps: 70, Entries: 1, Targets: 1}, func(t *testing.T, s *attack.Scenario) {
		if got, want := s.Likelihoods(0, nil), attacktest.Likelihoods(s.Graph, 0, nil); !slices.EqualFunc(got, want, near) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestTheBoundNeverUnderstatesAndLoadsBoundTheGain(t *testing.T) {
	scenarios(t, 200, attacktest.Shape{Nodes: 40, Steps: 90, Fixes: 10, Entries: 30, Targets: 2}, func(t *testing.T, s *attack.Scenario) {
		bound := attack.Whole(s).Evaluate(12 * s.Steps())
		if exact := attacktest.Risk(s, nil); bound.Risk < exact-1e-8 {
			t.Errorf("bound %v is below the risk %v", bound.Risk, exact)
		}
		for _, o := range []*attack.Outcome{bound, attack.Whole(s).Evaluate(math.MaxInt)} {
			for f := range attack.FixID(len(s.Fixes)) {
				load := attack.LoadOf(o.Loads(), f)
				if gain := o.Risk - o.With(f).Risk; gain < -1e-8 || gain > load+1e-8 {
					t.Errorf("fix %d gains %v with load %v", f, gain, load)
				}
			}
		}
		if after, exact := bound.With(1, 2).Risk, attacktest.Risk(s, []attack.FixID{1, 2}); after < exact-1e-8 {
			t.Errorf("after fixes, bound %v is below the risk %v", after, exact)
		}
	})
}

// everyProof returns the likelihoods of all proofs of the goal that pass distinct nodes, likeliest first.
func everyProof(g *attack.Graph, start, goal attack.State) []float64 {
	best := map[string]float64{}
	var choose func(via map[attack.State]attack.Step, open []attack.State)
	choose = func(via map[attack.State]attack.Step, open []attack.State) {
		open = slices.DeleteFunc(slices.Clone(open), func(s attack.State) bool { _, done := via[s]; return done || s == start })
		if len(open) > 0 {
			for id := range attack.StepID(g.Steps()) {
				if s := g.Step(id); s.To == open[0] {
					via[s.To] = s
					choose(via, slices.Concat(open, s.Also, []attack.State{s.From}))
					delete(via, s.To)
				}
			}
			return
		}
		var likelihood func(s attack.State, depth int) float64
		likelihood = func(s attack.State, depth int) float64 {
			if s == start {
				return 1
			} else if depth > len(via) {
				return 0 // a cycle proves nothing
			}
			l := via[s].Probability * likelihood(via[s].From, depth+1)
			for _, need := range via[s].Also {
				l *= likelihood(need, depth+1)
			}
			return l
		}
		var key strings.Builder
		for _, s := range slices.Sorted(maps.Keys(via)) {
			fmt.Fprint(&key, via[s].From, ">", s, ";")
		}
		if l := likelihood(goal, 0); l > 0 {
			best[key.String()] = max(best[key.String()], l)
		}
	}
	choose(map[attack.State]attack.Step{}, []attack.State{goal})
	all := slices.Sorted(maps.Values(best))
	slices.Reverse(all)
	return all
}

func checkProof(t *testing.T, g *attack.Graph, p attack.Path) {
	held := map[twin.NodeID]float64{p.From: 1}
	for _, h := range p.Hops {
		s := g.Step(h.Step)
		l := s.Probability * held[h.From]
		for _, need := range s.Also {
			l *= held[g.Node(need)]
		}
		held[h.To] = l
	}
	if held[p.To] == 0 || !near(held[p.To], p.Likelihood) {
		t.Errorf("the hops of %+v prove %v", p, held[p.To])
	}
}

func TestTopPathsMatchBruteForce(t *testing.T) {
	found := 0
	scenarios(t, 400, attacktest.Shape{Nodes: 7, Steps: 20, Entries: 1, Targets: 1}, func(t *testing.T, s *attack.Scenario) {
		want := everyProof(s.Graph, 0, s.Targets[0].State)
		for _, k := range []int{3, 0} {
			var got []float64
			for _, p := range s.Paths(k) {
				checkProof(t, s.Graph, p)
				got = append(got, p.Likelihood)
			}
			if found += len(got); !slices.EqualFunc(got, want[:min(len(want), max(k, (3-k)*1000))], near) {
				t.Errorf("top %d: got %v, want %v", k, got, want)
			}
		}
	})
	if found < 2000 {
		t.Errorf("only %d paths were compared", found)
	}
}

func TestEveryEntryHasItsLikeliestPathToEveryTarget(t *testing.T) {
	scenarios(t, 200, attacktest.Shape{Nodes: 16, Steps: 26, Entries: 8, Targets: 2}, func(t *testing.T, s *attack.Scenario) {
		best, top := map[[2]twin.NodeID]float64{}, 0.0
		for _, p := range s.Paths(0) {
			checkProof(t, s.Graph, p)
			best[[2]twin.NodeID{p.From, p.To}] = max(best[[2]twin.NodeID{p.From, p.To}], p.Likelihood)
		}
		for _, e := range s.Entries {
			l := attacktest.Likelihoods(s.Graph, e.State, nil)
			for _, target := range s.Targets {
				if top = max(top, l[target.State]); !near(best[[2]twin.NodeID{e.Node, target.Node}], l[target.State]) {
					t.Errorf("%d to %d: %v, want %v", e.Node, target.Node, best[[2]twin.NodeID{e.Node, target.Node}], l[target.State])
				}
			}
		}
		few := s.Paths(3)
		for _, p := range few {
			checkProof(t, s.Graph, p)
		}
		if len(few) > 3 || top > 0 && !near(few[0].Likelihood, top) {
			t.Errorf("top paths %+v do not start with %v", few, top)
		}
	})
}

func TestHubsAreHiddenAndLookAlikesFolded(t *testing.T) {
	table := attack.NewTable()
	b := attack.NewBuilder(table, 6)
	hub := b.State(twin.None)
	for user := range attack.State(3) {
		b.Add(attack.Step{From: user, To: 3, Kind: table.Kind("MemberOf")})
	}
	b.Add(attack.Step{From: 3, To: hub, Kind: table.Kind("GenericAll")})
	b.Add(attack.Step{From: 3, To: hub, Kind: table.Kind("WriteOwner")})
	b.Add(attack.Step{From: hub, To: 4})
	b.Add(attack.Step{From: hub, To: 5})
	g := b.Graph()
	paths := attack.NewScenario(g, []attack.Entry{{Node: 0}, {Node: 1}, {Node: 2}}, []attack.Target{{Node: 5}}, nil).Paths(10)
	if len(paths) != 1 || len(paths[0].Alike) != 3 || len(paths[0].Hops) != 2 {
		t.Fatalf("got %+v", paths)
	}
	if h := paths[0].Hops[1]; h.From != 3 || h.To != 5 || len(h.Parallel) != 1 || paths[0].Likelihood != 0.95 {
		t.Errorf("got %+v", paths[0])
	}
	if n := g.Counts()["GenericAll"]; n != 2 {
		t.Errorf("a right on two objects counts %d times", n)
	}
}

func TestALongChainStaysPossible(t *testing.T) {
	const n = 20_000
	table := attack.NewTable()
	b := attack.NewBuilder(table, n)
	for i := range attack.State(n - 1) {
		b.Add(attack.Step{From: i, To: i + 1, Kind: table.Kind("WriteSPN")})
	}
	s := attack.NewScenario(b.Graph(), []attack.Entry{{Node: 0}}, []attack.Target{{Node: n - 1}}, nil)
	if paths := s.Paths(5); len(paths) != 1 || paths[0].Likelihood <= 0 || s.Assess().Risk <= 0 {
		t.Errorf("a chain of %d steps is taken for impossible", n)
	}
}

func TestTheTableIsComplete(t *testing.T) {
	table := attack.NewTable()
	for _, k := range table.Kinds[1:] {
		if k.Probability <= 0 || k.Probability > 1 || k.Explanation == "" || !regexp.MustCompile(`^T\d{4}(\.\d{3})?$`).MatchString(k.Technique) {
			t.Errorf("step %+v", k)
		}
		if k.Remedy != "" && table.Remedies[table.Remedy(k.Remedy)].Name != k.Remedy {
			t.Errorf("step %s has no fix %s", k.Name, k.Remedy)
		}
	}
	for _, r := range table.Remedies {
		if slices.Contains([]string{r.Action, r.How, r.Confirm, r.Loses, r.Undo}, "") {
			t.Errorf("fix %+v", r)
		}
	}
}

func TestSilentStepsGiveTheirFixesToTheHopThatTheyPrepare(t *testing.T) {
	table := attack.NewTable()
	b := attack.NewBuilder(table, 3)
	for host := range attack.State(2) {
		connected, flow := b.State(twin.None), b.NewFix(attack.Fix{})
		b.Add(attack.Step{From: host, To: connected, Fixes: []attack.FixID{flow}})
		b.Add(attack.Step{From: connected, To: host + 1, Kind: table.Kind("AdminTo")})
	}
	hops := attack.NewScenario(b.Graph(), []attack.Entry{{Node: 0}}, []attack.Target{{Node: 2}}, nil).Paths(1)[0].Hops
	for i, h := range hops {
		if len(hops) != 2 || h.From != twin.NodeID(i) || !slices.Equal(h.Fixes, []attack.FixID{attack.FixID(i)}) {
			t.Errorf("hop %d of %+v", i, hops)
		}
	}
}
