package network

import (
	"fmt"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// rightPorts are the TCP ports over which a right on a computer can be used: SSH, RPC, SMB, SQL Server, RDP, WinRM.
var rightPorts = []uint16{22, 135, 445, 1433, 3389, 5985, 5986}

// access is the arguments of a zoneAccess fact.
type access struct{ zone, protocol, port datalog.Term }

// place is one segment of a computer.
type place struct {
	open  bool              // its zone is unknown, or nothing is filtered
	ports map[uint16]access // shared by the segment's computers
}

func (d *derivation) placeComputer(s *site, n twin.NodeID, segment int32) {
	p, ok := s.places[segment]
	if !ok {
		if p.open = s.open || s.Map.Segments[segment].Unknown; !p.open {
			p.ports = map[uint16]access{}
			for _, number := range rightPorts {
				port := twin.Port{Transport: twin.TCP, Number: number}
				protocol, term := d.portTerms(port)
				p.ports[number] = access{s.zone[segment], protocol, term}
				d.want(s, segment, port)
			}
		}
		s.places[segment] = p
	}
	d.places[n], d.zonesOf[n] = append(d.places[n], p), append(d.zonesOf[n], s.zone[segment])
}

// Reach returns the state that an intruder needs in order to use a right on a computer over one of these TCP ports.
// None is needed where the computer's zone is unknown or the network is flat, or for a port that it does not follow.
func (n *Network) Reach(computer twin.NodeID, ports ...uint16) (state attack.State, needed bool) {
	places := n.places[computer]
	if len(places) == 0 || slices.ContainsFunc(places, func(p place) bool { return p.open }) {
		return attack.NoState, false
	}
	var ways []attack.State
	for _, p := range places {
		for _, port := range ports {
			a, followed := p.ports[port]
			if !followed {
				return attack.NoState, false
			}
			if s, ok := n.access[a]; ok {
				ways = append(ways, s)
			}
		}
	}
	if len(ways) == 1 {
		return ways[0], true
	}
	key := fmt.Sprint(ways)
	state, ok := n.either[key]
	if !ok {
		state = n.b.State(twin.None)
		n.either[key] = state
		for _, way := range ways {
			n.b.Add(attack.Step{From: way, To: state})
		}
	}
	return state, true
}

// placeAccounts lets an intruder who begins as an account begin on the hosts where it is logged on, or else in every
// user zone.
func (d *derivation) placeAccounts() {
	session := d.t.Lookup("HasSession")
	var zones []datalog.Term
	for i := range d.t.Nodes {
		node := twin.NodeID(i)
		if kind := d.t.Nodes[i].Kind; kind != twin.User && kind != twin.Group && kind != twin.Unknown {
			continue
		}
		start := d.b.Start(node)
		edges, _ := d.t.In(node)
		zones = zones[:0]
		for _, e := range edges {
			if e.Kind != session {
				continue
			}
			if zones = append(zones, d.zonesOf[e.From]...); len(d.zonesOf[e.From]) == 0 {
				zones = append(zones, d.userZones)
			}
			if foothold, ok := d.footholds[e.From]; ok {
				d.b.Add(attack.Step{From: start, To: foothold})
			}
		}
		if len(zones) == 0 {
			zones = append(zones, d.userZones)
		}
		slices.Sort(zones)
		for _, zone := range slices.Compact(zones) {
			d.b.Add(attack.Step{From: start, To: d.zoneState[zone]})
		}
	}
}
