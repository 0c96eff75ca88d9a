package attack_test

import (
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/nn/metric"
)

func wins(raids []attack.Raid) (n int) {
	for _, r := range raids {
		if r.Won {
			n++
		}
	}
	return n
}

// An intruder who gives up at the first failure wins as often as the risk says, and one who goes on never less.
func TestRaidsEstimateTheRisk(t *testing.T) {
	const n = 4000
	outside := 0
	for seed := range uint64(40) {
		s := attacktest.Random(seed, attacktest.Shape{Nodes: 14, Steps: 40, Fixes: 8, Entries: 3, Targets: 2})
		fixes := []attack.FixID{0, 1}[:seed%3]
		once, patient := s.Raids(s.With(nil, fixes...), n, 0, seed), s.Raids(s.With(nil, fixes...), n, 3, seed)
		low, high := metric.Wilson(wins(once), n)
		if risk := attacktest.Risk(s, fixes) / 100; risk < low-1e-9 || risk > high+1e-9 {
			outside++
		}
		for i := range once {
			if once[i].Won && !patient[i].Won {
				t.Fatalf("seed %d: intruder %d wins only without patience", seed, i)
			}
		}
	}
	if outside > 6 {
		t.Errorf("the risk lies outside %d of 40 intervals of 95%%", outside)
	}
}

func TestRaidsSwitchToAnotherStep(t *testing.T) {
	b := attack.NewBuilder(attack.NewTable(), 2)
	for _, kind := range []string{"RemoteExploit", "LogOn"} {
		b.Add(attack.Step{From: 0, To: 1, Kind: b.Table.Kind(kind), Probability: 0.5})
	}
	s := attack.NewScenario(b.Graph(), []attack.Entry{{Node: 0}}, []attack.Target{{Node: 1}}, nil)
	for patience, want := range []float64{0.5, 0.75, 0.75} {
		if got := float64(wins(s.Raids(nil, 10000, patience, 1))) / 10000; got < want-0.02 || got > want+0.02 {
			t.Errorf("with patience %d, %v win; want %v", patience, got, want)
		}
	}
}
