package network

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// TestAgainstEveryPair compares the graph, which knows only zones, with a search over every pair of hosts.
func TestAgainstEveryPair(t *testing.T) {
	const hosts = 10
	type flow struct{ from, to, port int }
	for seed := range uint64(60) {
		r, l := rand.New(rand.NewPCG(seed, 0)), newLab(t)
		zones, ports := make([][]int, hosts), make([]int, hosts)
		for h := range hosts {
			if zones[h] = []int{1 + r.IntN(6)}; r.IntN(5) == 0 {
				zones[h] = append(zones[h], 1+zones[h][0]%6)
			}
			l.host(fmt.Sprint("h", h), "", zones[h]...)
			if ports[h] = r.IntN(4); ports[h] > 0 {
				l.flaw(fmt.Sprint("h", h), uint16(ports[h]), takeover)
			}
		}
		var flows []flow
		for range 1 + r.IntN(8) {
			f := flow{1 + r.IntN(6), 1 + r.IntN(6), 1 + r.IntN(3)}
			flows = append(flows, f)
			l.allow(fmt.Sprint("z", f.from), fmt.Sprint("z", f.to), fmt.Sprint(f.port))
		}
		exploits := func(a, b int) bool {
			return ports[b] > 0 && slices.ContainsFunc(zones[a], func(from int) bool {
				return slices.ContainsFunc(zones[b], func(to int) bool { return from == to || slices.Contains(flows, flow{from, to, ports[b]}) })
			})
		}
		for start := range hosts {
			best := make([]float64, hosts)
			best[start] = 1
			for range hosts {
				for a := range hosts {
					for b := range hosts {
						if exploits(a, b) {
							best[b] = max(best[b], 0.6*best[a])
						}
					}
				}
			}
			for end, want := range best {
				l.expect(fmt.Sprint("h", start), fmt.Sprint("h", end), want)
			}
		}
	}
}

func TestStepsGrowWithHostsNotPairs(t *testing.T) {
	steps := func(hosts int) int {
		l := newLab(t)
		for h := range hosts {
			l.host(fmt.Sprint("h", h), "", 1+h%6)
			l.flaw(fmt.Sprint("h", h), 445, takeover)
		}
		return l.built().Steps()
	}
	if few, many := steps(24), steps(240); many > 10*few {
		t.Errorf("%d steps for 24 hosts, but %d for 240", few, many)
	}
}
