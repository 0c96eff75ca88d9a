// Package reachtest lets tests state who reaches whom in a few words, so that a reader of rules is judged by its
// verdicts and not by the shape of its facts.
package reachtest

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"glacis/internal/derive/network/reach"
	"glacis/internal/twin"
)

// Estate is a map with the endpoints that it was built for.
type Estate struct {
	*reach.Map
	t         testing.TB
	endpoints []reach.Endpoint
}

// Build maps interfaces written as "host address zone role", with "-" or nothing for a field left out.
func Build(t testing.TB, facts *twin.Segmentation, lines ...string) Estate {
	var endpoints []reach.Endpoint
	var names []string
	for _, line := range lines {
		f := append(strings.Fields(line), "", "", "")
		if !slices.Contains(names, f[0]) {
			names = append(names, f[0])
		}
		address, _ := netip.ParseAddr(f[1])
		endpoints = append(endpoints, reach.Endpoint{
			Host: int32(slices.Index(names, f[0])), Names: f[:1], Address: address, Zone: strings.Trim(f[2], "-"), Role: twin.HostRole(f[3]),
		})
	}
	return Estate{reach.Build(facts, endpoints), t, endpoints}
}

func (e Estate) segment(name string) int32 {
	if name == "internet" {
		return reach.Internet
	}
	return e.SegmentOf[slices.IndexFunc(e.endpoints, func(p reach.Endpoint) bool { return p.Names[0] == name || p.Address.String() == name })]
}

// LinksFor returns the links for a connection, whose port is like "80" or "udp/53".
func (e Estate) LinksFor(from, to, port string) []int32 {
	transport, number, ok := strings.Cut(port, "/")
	if !ok {
		transport, number = "tcp", port
	}
	p, _ := twin.ParsePort(transport, number)
	return e.Between(e.segment(from), e.segment(to), p)
}

// Expect checks claims such as "a b 80 open" and "internet b udp/53 closed".
func (e Estate) Expect(claims ...string) {
	e.t.Helper()
	for _, claim := range claims {
		f := strings.Fields(claim)
		if open := len(e.LinksFor(f[0], f[1], f[2])) > 0; open != (f[3] == "open") {
			e.t.Errorf("not true: %s", claim)
		}
	}
}

// Warns checks that some warning has a text.
func (e Estate) Warns(text string) {
	e.t.Helper()
	if !strings.Contains(strings.Join(e.Warnings, "\n"), text) {
		e.t.Errorf("no warning has %q: %q", text, e.Warnings)
	}
}
