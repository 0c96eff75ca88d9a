package reach

import (
	"cmp"
	"net/netip"
	"slices"

	"glacis/internal/twin"
)

// place is a part of the network within which no known router stands.
type place struct {
	segments set
	sides    []*side
}

// Places that every site has.
const (
	outside int32 = iota // the internet, and public addresses that no router claims
	stray                // private addresses that no router claims
)

// side is where a device touches a place.
type side struct {
	device *device
	name   string // of the interface; empty if unknown
	place  int32
	self   bool // the place is the device itself

	attached        set // the segments on its own network
	routed          []netip.Prefix
	outward, public bool
}

// connect works out which places the routers join. It returns them without those that cannot be placed.
func (s *site) connect(routers []*device) []*device {
	s.places = make([]place, 2)
	s.placeOf = slices.Repeat([]int32{-1}, len(s.segments))
	var placed, loose []*device
	for _, d := range routers {
		if d.sides = s.knownSides(d); len(d.sides) > 0 {
			placed = append(placed, d)
		} else {
			loose = append(loose, d)
		}
	}
	s.joinSides(placed)
	for _, d := range loose {
		s.guessSides(d)
	}
	passages := s.claimRouted(placed)
	for id := range s.everything.without(s.lost).all() {
		// A router's file seldom gives IPv6 networks, but a zone's addresses of both versions are on the same wire.
		if g := s.segments[id]; s.placeOf[id] < 0 && g.address.Is6() {
			s.placeOf[id] = s.placeOf[s.areas[g.area].segments[0].lo]
		}
		if s.placeOf[id] < 0 {
			if s.placeOf[id] = stray; id == Internet || s.public.has(id) {
				s.placeOf[id] = outside
			}
		}
	}
	for _, d := range routers {
		s.claimOwn(d)
	}
	for id, p := range s.placeOf {
		if p >= 0 {
			s.places[p].segments.grow(int32(id))
		}
	}
	s.devices = append(s.devices, s.joinRest(routers, placed, passages)...)
	s.route()
	return slices.DeleteFunc(routers, func(d *device) bool { return len(d.local.without(d.own)) == 0 })
}

func (s *site) newPlace() int32 {
	s.places = append(s.places, place{})
	return int32(len(s.places) - 1)
}

// knownSides returns a router's sides as its own file or an inventory gives them, or none.
func (s *site) knownSides(d *device) (sides []side) {
	if d.addressed {
		for _, i := range d.interfaces {
			attached := s.inNetworks(i.Addresses...)
			if id, ok := s.zones[twin.FoldName(i.Label)]; ok && !s.areas[id].standIn.IsValid() {
				attached = attached.or(s.areas[id].segments)
			}
			public := i.Public || slices.ContainsFunc(i.Addresses, func(n netip.Prefix) bool { return n.Addr().Is4() && isPublic(n.Addr()) })
			sides = append(sides, side{name: i.Name, attached: attached, routed: i.Routed, outward: i.Outside, public: i.Outside && public})
		}
		return sides
	}
	if len(d.endpoints) < 2 {
		return nil
	}
	names := s.interfaceNames(d)
	for k, i := range d.endpoints {
		g := s.segments[s.segmentOf[i]]
		n := side{name: names[k], outward: g.exposed}
		if g.area != nowhere {
			n.attached = s.areas[g.area].segments
		}
		for _, r := range s.Routes {
			if r.Interface != s.endpoints[i].Name || !slices.Contains(s.hosts[twin.FoldName(r.Host)], i) {
				continue
			}
			if r.Network.Bits() == 0 {
				n.outward = true
			} else {
				n.routed = append(n.routed, r.Network)
			}
		}
		n.outward = n.outward || slices.ContainsFunc(d.interfaces, func(f twin.FirewallInterface) bool { return f.Outside && f.Name == n.name })
		n.public = g.exposed || n.outward && isPublic(g.address)
		sides = append(sides, n)
	}
	for _, i := range d.interfaces { // an outside interface that the inventory leaves out
		if !slices.ContainsFunc(sides, func(n side) bool { return n.outward || n.name == i.Name }) {
			sides = append(sides, side{name: i.Name, outward: true})
		}
	}
	return sides
}

// joinSides gives each side its place. Sides that share a network share one, and an outside interface is in the
// place of the inside interface that leads to it, if there is one.
func (s *site) joinSides(placed []*device) {
	var joined []int32 // for each place, an earlier one that it is part of
	root := func(p int32) int32 {
		for int(p) < len(joined) && joined[p] != p {
			p = joined[p]
		}
		return p
	}
	claim := func(n *side) {
		for len(joined) < len(s.places) {
			joined = append(joined, int32(len(joined)))
		}
		for id := range n.attached.all() {
			if other := s.placeOf[id]; other >= 0 && !n.outward {
				a, b := root(other), root(n.place)
				joined[max(a, b)] = min(a, b)
			} else if other < 0 {
				s.placeOf[id] = n.place
			}
		}
	}
	var inward, outward []*side
	for _, d := range placed {
		for i := range d.sides {
			n := &d.sides[i]
			if n.device = d; n.outward {
				outward = append(outward, n)
			} else {
				n.place, inward = s.newPlace(), append(inward, n)
				claim(n)
			}
		}
	}
	for _, n := range outward {
		if n.place = stray; n.public {
			n.place = outside
		}
		own, narrowest := n.attached.and(n.device.own), -1
		for _, m := range inward {
			if m.device == n.device {
				continue
			}
			if m.attached.meets(own) {
				n.place, n.public, narrowest = m.place, false, 129
			}
			for _, network := range m.routed {
				if network.Bits() > narrowest && s.inNetworks(network).meets(own) {
					n.place, n.public, narrowest = m.place, false, network.Bits()
				}
			}
		}
		claim(n)
	}
	for _, n := range slices.Concat(inward, outward) {
		n.place = root(n.place)
	}
	for id, p := range s.placeOf {
		if p >= 0 {
			s.placeOf[id] = root(p)
		}
	}
}

// claimRouted places what lies behind static routes. Where a route covers areas that a router of unknown interfaces
// names, it returns a passage to them.
func (s *site) claimRouted(placed []*device) (passages [][]int32) {
	type route struct {
		network netip.Prefix
		side    *side
		depth   int
	}
	var routes []route
	known := int32(0)
	for _, d := range placed {
		depth := 0 // of two routers with the same route, the one behind the other is nearer to the network
		for i := range d.sides {
			if known = max(known, d.sides[i].place); d.sides[i].outward && d.sides[i].place > stray {
				depth = 1
			}
		}
		for i := range d.sides {
			for _, network := range d.sides[i].routed {
				if !d.sides[i].outward {
					routes = append(routes, route{network, &d.sides[i], depth})
				}
			}
		}
	}
	slices.SortStableFunc(routes, func(a, b route) int { return cmp.Or(b.network.Bits()-a.network.Bits(), b.depth-a.depth) })
	taken := map[int32]bool{}
	for _, r := range routes {
		passage := []int32{r.side.place}
		for id := range s.inNetworks(r.network).all() {
			if p := s.placeOf[id]; p < 0 {
				s.placeOf[id] = r.side.place
			} else if p > known && !taken[p] {
				taken[p], passage = true, append(passage, p)
			}
		}
		if len(passage) > 1 {
			passages = append(passages, passage)
		}
	}
	return passages
}

// claimOwn makes a place of the router itself, with the outside addresses at which its NAT receives connections.
func (s *site) claimOwn(d *device) {
	for r := range d.rules(false) {
		if r.Verdict != twin.Translate {
			continue
		}
		for _, a := range fronts(r) {
			for id := range s.at(a).all() {
				if g := s.segments[id]; s.placeOf[id] <= stray && g.owner == nil && (g.endpoints == 0 || s.public.has(id)) {
					d.own = d.own.or(one(id))
				}
			}
		}
	}
	self := s.newPlace()
	for id := range d.own.all() {
		s.placeOf[id] = self
	}
	d.sides = append(d.sides, side{place: self, self: true})
}
