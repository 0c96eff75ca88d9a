package reach

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sort"

	"glacis/internal/twin"
)

// layout is the division of a site into segments: the internet, then those with an address in its order, then the rest.
type layout struct {
	segments  []segment
	segmentOf []int32 // for each endpoint, and then for the other points
	addressed int32   // the first segment without an address
	areas     []area
	zones     map[string]int32
	hosts     hostIndex
	endpoints []Endpoint

	everything, inside set
	exposed            set // on an interface that faces the internet
	public             set // with a public address
	lost               set // with neither zone nor address
	routers            set // a router's own
	users              set
	allPorts           set
}

type segment struct {
	point     // with the lowest address among its points
	endpoints int
	first     int // one of its points
}

func lay(facts *twin.Segmentation, devices []*device, hosts hostIndex, endpoints []Endpoint) *layout {
	l := &layout{hosts: hosts, endpoints: endpoints, allPorts: portSet(twin.AllPorts())}
	points := make([]point, len(endpoints))
	for i, e := range endpoints {
		points[i] = point{address: e.Address.Unmap().WithZone(""), zone: e.Zone, exposed: e.Internet}
		if twin.FoldName(e.Zone) == "internet" {
			points[i].zone, points[i].exposed = "", true
		}
	}
	points = addDevices(points, devices)

	var named []twin.AddressRange
	for a := range conditions(facts) {
		named = append(named, a.Ranges...)
	}
	alone := make([]bool, len(points)) // named, and so in a segment of its own
	for _, found := range hosts {
		for _, i := range found {
			if alone[i] = true; points[i].address.IsValid() {
				named = append(named, twin.AddressRange{First: points[i].address, Last: points[i].address})
			}
		}
	}
	slices.SortFunc(named, func(a, b twin.AddressRange) int { return cmp.Or(a.First.Compare(b.First), a.Last.Compare(b.Last)) })
	for _, r := range facts.Routes {
		named = append(named, twin.RangeOf(r.Network))
	}
	for _, d := range devices {
		for r := range d.rules(false) {
			if a := r.To.Address; a.IsValid() {
				named = append(named, twin.AddressRange{First: a, Last: a})
			}
		}
	}
	points = l.assignAreas(facts, points, named)
	for _, d := range devices {
		for _, i := range d.interfaces {
			for _, n := range slices.Concat(i.Addresses, i.Routed) {
				named = append(named, twin.RangeOf(n))
			}
		}
	}
	l.divide(points, alone, named)
	l.findUsers(endpoints, points)
	return l
}

// addDevices marks the points that belong to a device, and adds points for its addresses and those of its NAT.
func addDevices(points []point, devices []*device) []point {
	owners := map[netip.Addr]*device{}
	given := len(points)
	for _, d := range devices {
		for _, i := range d.endpoints {
			points[i].owner = d
		}
		if d.router {
			points = append(points, point{owner: d}) // for the addresses that no file gives, such as one from DHCP
		}
		for _, i := range d.interfaces {
			for _, n := range i.Addresses {
				owners[n.Addr()] = d
				points = append(points, point{address: n.Addr(), owner: d})
			}
		}
		for r := range d.rules(false) {
			if r.Verdict != twin.Translate {
				continue
			}
			if r.To.Address.IsValid() {
				points = append(points, point{address: r.To.Address})
			}
			for _, a := range fronts(r) {
				points = append(points, point{address: a})
			}
		}
	}
	missing := map[netip.Addr]bool{}
	for _, p := range points[given:] {
		missing[p.address] = true
	}
	for _, p := range points[:given] {
		if delete(missing, p.address); p.owner != nil && p.address.IsValid() {
			owners[p.address] = p.owner
		}
	}
	added := slices.DeleteFunc(points[given:], func(p point) bool { return p.address.IsValid() && !missing[p.address] })
	points = points[:given+len(added)]
	for i, p := range points {
		points[i].owner = cmp.Or(p.owner, owners[p.address])
	}
	return points
}

// fronts returns addresses at which a rule of destination NAT receives connections.
func fronts(r *twin.FirewallRule) (addresses []netip.Addr) {
	for _, a := range r.Destinations {
		for _, span := range a.Ranges {
			if !a.Not && !span.First.IsUnspecified() {
				addresses = append(addresses, span.First)
			}
		}
	}
	return addresses
}

// divide groups the points that lie between the same ends of ranges and agree in everything else.
func (l *layout) divide(points []point, alone []bool, ranges []twin.AddressRange) {
	cuts := []netip.Addr{netip.IPv6Unspecified()}
	for _, r := range ranges {
		cuts = append(cuts, r.First, r.Last.Next())
	}
	slices.SortFunc(cuts, netip.Addr.Compare)
	cuts = slices.Compact(cuts)

	type class struct {
		between, alone  int
		area            int32
		owner           *device
		exposed, public bool
	}
	index := map[class]int32{}
	found := []segment{Internet: {first: -1}}
	l.segmentOf = make([]int32, len(points))
	for i, p := range points {
		c := class{between: -1, alone: -1, area: p.area, owner: p.owner, exposed: p.exposed, public: isPublic(p.address)}
		if p.address.IsValid() {
			c.between = sort.Search(len(cuts), func(k int) bool { return p.address.Less(cuts[k]) })
		}
		if i < len(alone) && alone[i] {
			c.alone = i
		}
		id, ok := index[c]
		if !ok {
			id = int32(len(found))
			index[c] = id
			found = append(found, segment{point: p, first: i})
		}
		if l.segmentOf[i] = id; p.address.Less(found[id].address) {
			found[id].address = p.address
		}
		if i < len(l.endpoints) {
			found[id].endpoints++
		}
	}
	l.number(found)
}

// number puts the segments in order and collects the sets that they belong to.
func (l *layout) number(found []segment) {
	slices.SortStableFunc(found[1:], func(a, b segment) int {
		if a.address.IsValid() != b.address.IsValid() {
			return b.address.Compare(a.address)
		}
		return cmp.Or(a.address.Compare(b.address), cmp.Compare(a.area, b.area))
	})
	renumber := make([]int32, len(found))
	l.segments, l.addressed = found, 1
	for id := int32(1); int(id) < len(found); id++ {
		g := found[id]
		renumber[l.segmentOf[g.first]] = id
		l.inside.grow(id)
		l.areas[g.area].segments.grow(id)
		if g.address.IsValid() {
			l.addressed++
		}
		if g.exposed {
			l.exposed.grow(id)
		}
		if isPublic(g.address) {
			l.public.grow(id)
		}
		if g.owner != nil {
			g.owner.own.grow(id)
		}
		if g.owner != nil && g.owner.router {
			l.routers.grow(id)
		} else if g.area == nowhere {
			l.lost.grow(id)
		}
	}
	for i, id := range l.segmentOf {
		l.segmentOf[i] = renumber[id]
	}
	l.everything = set{{0, int32(len(found))}}
}

// inRange returns the segments whose addresses lie in a range that the site was divided by.
func (l *layout) inRange(r twin.AddressRange) run {
	sorted := l.segments[1:l.addressed]
	lo := sort.Search(len(sorted), func(i int) bool { return !sorted[i].address.Less(r.First) })
	hi := sort.Search(len(sorted), func(i int) bool { return r.Last.Less(sorted[i].address) })
	return run{int32(lo + 1), int32(hi + 1)}
}

func (l *layout) inNetworks(list ...netip.Prefix) set {
	runs := make([]run, len(list))
	for i, n := range list {
		runs[i] = l.inRange(twin.RangeOf(n))
	}
	return gather(runs)
}

// at returns the segments at an address that the site was divided by.
func (l *layout) at(address netip.Addr) set {
	return l.inNetworks(netip.PrefixFrom(address, address.BitLen()))
}

func (s *site) describe(flat bool, endpoints []Endpoint) []Segment {
	out := make([]Segment, len(s.segments))
	out[Internet] = Segment{Name: "the internet", Zone: "internet"}
	unknown := 0
	for i := range endpoints {
		if endpoints[i].StandIn {
			unknown--
		}
	}
	for id := range s.inside.all() {
		g := s.segments[id]
		a := s.areas[g.area]
		d := Segment{Name: a.name, Zone: a.name, Users: s.users.has(id), Unknown: s.unknown.has(id), Endpoints: g.endpoints}
		switch {
		case g.owner != nil && !g.address.IsValid():
			d.Name = g.owner.name
		case !g.address.IsValid() || a.segments.size() == 1:
		case g.endpoints > 1:
			d.Name += fmt.Sprintf(" (%s and %d more)", g.address, g.endpoints-1)
		default:
			d.Name += fmt.Sprintf(" (%s)", g.address)
		}
		if out[id] = d; d.Unknown {
			unknown += g.endpoints
		}
	}
	if unknown > 0 && !flat {
		s.warn("hosts or interfaces in no known zone: %d; they are taken to be reachable from all others", unknown)
	}
	return out
}
