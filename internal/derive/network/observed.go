package network

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"glacis/internal/derive/network/reach"
	"glacis/internal/twin"
)

const contradictionsShown = 10

// admitObserved finds the flows that a capture shows and the firewall model forbids. They did pass, so each becomes a
// link, and a warning says that the model is incomplete.
func (d *derivation) admitObserved(s *site, endpoints []reach.Endpoint) {
	if len(d.t.Network.Traffic) == 0 {
		return
	}
	m, segmentAt, names := s.Map, map[netip.Addr]int32{}, map[netip.Addr]string{}
	for i, e := range endpoints {
		segmentAt[e.Address], names[e.Address] = m.SegmentOf[i], s.Assets[e.Host].Label()
	}
	contradictions := 0
	for _, flow := range d.t.Network.Traffic {
		from, to := segmentAt[flow.From], segmentAt[flow.To] // an address of no host is the internet's
		if flow.Site != s.name || from == to || m.Flat && from != reach.Internet || len(m.Between(from, to, flow.Port)) > 0 {
			continue
		}
		name := func(a netip.Addr) string {
			if names[a] == "" || names[a] == a.String() {
				return a.String()
			}
			return fmt.Sprintf("%s (%s)", names[a], a)
		}
		text := fmt.Sprintf("%s → %s on %s", name(flow.From), name(flow.To), flow.Port)
		m.Permits = append(m.Permits, reach.Permit{ID: text, Text: "the flow " + text + " that a capture shows", Close: "Find what lets " + text + " pass, and close it"})
		m.Hubs[to].Inbound = append(slices.Clip(m.Hubs[to].Inbound), int32(len(m.Links)))
		m.Links = append(m.Links, reach.Link{From: from, To: to, Permits: []int32{int32(len(m.Permits) - 1)},
			Ports: []twin.Ports{{Transport: flow.Port.Transport, First: flow.Port.Number, Last: flow.Port.Number}}})
		if contradictions++; contradictions <= contradictionsShown {
			m.Warnings = append(m.Warnings, fmt.Sprintf("a capture of %s contradicts the firewall model, which forbids %s; the flow is taken as open until the capture is removed",
				flow.Last.Format(time.DateOnly), text))
		}
	}
	if contradictions > contradictionsShown {
		m.Warnings = append(m.Warnings, fmt.Sprintf("%d more flows in captures contradict the firewall model", contradictions-contradictionsShown))
	}
}
