package reach_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"glacis/internal/derive/network/reach"
	"glacis/internal/derive/network/reach/reachtest"
	"glacis/internal/twin"
)

// campus makes hosts in networks of 200 behind one router. Of its rules, a fifth deny; each end is a host, a network
// or, now and then, anyone. With asFlows, the allowing ones are flows between zones and there is no router.
func campus(hosts, ruleCount int, asFlows bool) (*twin.Segmentation, []reach.Endpoint) {
	r := rand.New(rand.NewPCG(1, 1))
	address := func(i int) netip.Addr {
		return netip.AddrFrom4([4]byte{10, byte(i / 200 >> 8), byte(i / 200), byte(10 + i%200)})
	}
	network := func(i int) netip.Prefix { return netip.PrefixFrom(address(i), 24).Masked() }
	facts, sides := &twin.Segmentation{}, "203.0.113.1/24"
	endpoints := make([]reach.Endpoint, hosts)
	for i := range endpoints {
		if endpoints[i] = (reach.Endpoint{Host: int32(i), Address: address(i)}); i%200 == 0 {
			facts.Zones = append(facts.Zones, twin.Zone{Name: fmt.Sprint("zone", i/200), Networks: []netip.Prefix{network(i)}})
			sides += fmt.Sprintf(" %s/24", network(i).Addr().Next())
		}
	}
	var lines []string
	for range ruleCount {
		from, to := r.IntN(hosts), r.IntN(hosts)
		ends := []string{address(from).String(), network(from).String(), address(to).String(), network(to).String()}
		ends = []string{ends[r.IntN(2)], ends[2+r.IntN(2)]}
		if r.IntN(4) == 0 {
			ends[r.IntN(2)] = "any"
		}
		text := fmt.Sprint(ends[0], " ", ends[1], " ", []string{"any", "tcp/22", "tcp/443", "tcp/445", fmt.Sprint(1 + r.IntN(10000))}[r.IntN(5)])
		if r.IntN(5) == 0 {
			lines = append(lines, "deny "+text)
		} else if lines = append(lines, "allow "+text); asFlows {
			facts.Flows = append(facts.Flows, flow(text))
		}
	}
	if !asFlows {
		facts.Firewalls = []twin.Firewall{router("core", sides, rules("forward", append(lines, "allow any any tcp/443")...))}
	}
	return facts, endpoints
}

func BenchmarkBuild(b *testing.B) {
	for _, kind := range []string{"rules", "flows"} {
		for _, hosts := range []int{10_000, 100_000} {
			facts, endpoints := campus(hosts, hosts/20, kind == "flows")
			b.Run(fmt.Sprintf("%d hosts, %d %s", hosts, hosts/20, kind), func(b *testing.B) {
				var m *reach.Map
				for b.Loop() {
					m = reach.Build(facts, endpoints)
				}
				parts := 0
				for _, h := range m.Hubs {
					parts += len(h.Parts)
				}
				b.ReportMetric(float64(len(m.Segments)), "segments")
				b.ReportMetric(float64(len(m.Links)), "links")
				b.ReportMetric(float64(parts), "parts")
			})
		}
	}
}

func TestMoreHostsAddNoLinks(t *testing.T) {
	facts, endpoints := campus(4000, 100, false)
	once := reach.Build(facts, endpoints)
	twice := reach.Build(facts, slices.Concat(endpoints, endpoints))
	if len(twice.Links) != len(once.Links) || len(twice.Hubs) != len(once.Hubs) || len(once.Segments) > 300 {
		t.Errorf("%d segments; %d links became %d", len(once.Segments), len(once.Links), len(twice.Links))
	}
}

// Dropping the links that name a rule must give what reading the rule set without that rule gives.
func TestClosingAPermitIsDeletingItsRule(t *testing.T) {
	hosts := []string{"a 10.0.0.5", "b 10.0.0.6", "c 10.0.1.5", "d 10.0.2.5"}
	end := rapid.SampledFrom([]string{"any", "10.0.0.0/24", "10.0.0.5", "10.0.0.0/23", "10.0.1.5", "10.0.2.0/24"})
	line := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprint(rapid.SampledFrom([]string{"allow", "deny"}).Draw(t, ""), " ", end.Draw(t, ""), " ", end.Draw(t, ""), " ",
			rapid.SampledFrom([]string{"any", "1", "2", "1-2"}).Draw(t, ""))
	})
	build := func(lines []string) reachtest.Estate {
		core := router("core", "203.0.113.1/24 10.0.0.1/24 10.0.1.1/24 10.0.2.1/24", rules("forward", lines...))
		return reachtest.Build(t, &twin.Segmentation{Firewalls: []twin.Firewall{core}}, hosts...)
	}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 10).Draw(t, "rules")
		before := build(lines)
		for closed, p := range before.Permits {
			after := build(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return p.Text == fmt.Sprintf("rule %q on core", l) }))
			for i := range 4 * 4 * 3 {
				from, to, port := hosts[i%4][:1], hosts[i/4%4][:1], fmt.Sprint(1+i/16)
				left := slices.ContainsFunc(before.LinksFor(from, to, port), func(l int32) bool {
					return !slices.Contains(before.Links[l].Permits, int32(closed))
				})
				if left != (len(after.LinksFor(from, to, port)) > 0) {
					t.Fatalf("without %s, %s → %s on %s is open by the links: %v", p.Text, from, to, port, left)
				}
			}
		}
	})
}
