package reach

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// hop is the way from one router to the next.
type hop struct {
	out, in *side
	to      set // the segments to which this is a shortest way
}

// toll is what crossing a device adds to a way. A passage is a guess, and taken only where no known router leads.
func (d *device) toll() int32 {
	if len(d.sets) == 0 {
		return 1000
	}
	return 1
}

// route finds each router's costs and next hops. Where several ways are as short, a connection may take any.
func (s *site) route() {
	routers := slices.DeleteFunc(slices.Clone(s.devices), func(d *device) bool { return !d.router })
	for _, d := range routers {
		d.cost = slices.Repeat([]int32{math.MaxInt32 / 2}, len(s.places))
		type entrance struct {
			device *device
			name   string
		}
		seen := map[entrance]bool{}
		var runs []run
		for i := range d.sides {
			out := &d.sides[i]
			d.cost[out.place], runs = d.toll(), append(runs, s.places[out.place].segments...)
			for _, in := range s.places[out.place].sides {
				if e := (entrance{in.device, in.name + "\x00" + out.name}); in.device != d && !seen[e] {
					seen[e], d.next = true, append(d.next, hop{out: out, in: in})
				}
			}
		}
		d.local = gather(runs)
	}
	for changed := true; changed; {
		changed = false
		for _, d := range routers {
			for _, h := range d.next {
				for p, cost := range h.in.device.cost {
					if cost+d.toll() < d.cost[p] {
						d.cost[p], changed = cost+d.toll(), true
					}
				}
			}
		}
	}
	for _, d := range routers {
		ways := map[*device]set{}
		for i, h := range d.next {
			next := h.in.device
			if _, ok := ways[next]; !ok {
				ways[next] = s.segmentsOf(func(p int) bool { return next.cost[p]+d.toll() == d.cost[p] })
			}
			d.next[i].to = ways[next]
		}
	}
}

func (s *site) segmentsOf(wanted func(place int) bool) set {
	var runs []run
	for p := range s.places {
		if wanted(p) {
			runs = append(runs, s.places[p].segments...)
		}
	}
	return gather(runs)
}

// flood sends everything from every place, and collects what arrives. Places that enter the same routers by
// interfaces that no rule tells apart travel together, so a rule set is not run once for each of 500 VLANs.
func (s *site) flood() {
	type group struct {
		sides []*side
		from  []run
	}
	var groups []*group
	byKey := map[string]*group{}
	for _, p := range s.places {
		if len(p.segments) == 0 {
			continue
		}
		s.arrived = append(s.arrived, box{region: region{p.segments, p.segments, s.allPorts}})
		var key strings.Builder
		for _, n := range p.sides {
			fmt.Fprintf(&key, "%p %t %s;", n.device, n.self, n.device.treatment(n.name))
		}
		g := byKey[key.String()]
		if g == nil {
			g = &group{sides: p.sides}
			byKey[key.String()], groups = g, append(groups, g)
		}
		g.from = append(g.from, p.segments...)
	}
	for _, g := range groups {
		from := gather(g.from)
		for _, in := range g.sides {
			to := s.segmentsOf(func(p int) bool {
				return !slices.ContainsFunc(g.sides, func(other *side) bool { return other.device.cost[p] < in.device.cost[p] })
			})
			s.cross(in, box{region: region{from, to, s.allPorts}})
		}
	}
}

// cross takes a box through a router and on to its receivers.
func (s *site) cross(in *side, b box) {
	if b.empty() {
		return
	}
	d := in.device
	passed := []box{b}
	if !in.self && len(d.sets) > 0 {
		passed = s.filter(d, in.name, b)
	}
	for _, b := range passed {
		s.arrived = append(s.arrived, s.apart(b.towards(d.local))...)
		var done []*side
		for _, h := range d.next {
			if b.to.meets(h.to) && !slices.ContainsFunc(done, func(n *side) bool { return n.device == h.in.device && n.name == h.in.name }) {
				done = append(done, h.in)
				s.cross(h.in, b.towards(h.to))
			}
		}
	}
}

// apart takes from a box the pairs within one place, which never went to the router that it is credited to.
func (s *site) apart(b box) (pieces []box) {
	if b.empty() {
		return nil
	}
	if b.translations > 0 {
		return []box{b}
	}
	smaller, larger := b.from, b.to
	if smaller.size() > larger.size() {
		smaller, larger = larger, smaller
	}
	seen := map[int32]bool{}
	var shared []run
	for id := range smaller.all() {
		p := s.placeOf[id]
		if p < 0 || seen[p] {
			continue
		}
		seen[p] = true
		if here := s.places[p].segments; here.meets(larger) {
			shared = append(shared, here...)
			pieces = append(pieces, b.within(region{b.from.and(here), b.to.without(here), b.ports}))
		}
	}
	b.from = b.from.without(gather(shared))
	return slices.DeleteFunc(append(pieces, b), func(b box) bool { return b.empty() })
}

// throughHosts applies the rules that hosts have for themselves.
func (s *site) throughHosts(boxes []box) (out []box) {
	var runs []run
	interfaceOf := map[int32]string{}
	for _, d := range s.devices {
		if !d.router {
			runs = append(runs, d.own...)
			for k, name := range s.interfaceNames(d) {
				interfaceOf[s.segmentOf[d.endpoints[k]]] = name
			}
		}
	}
	guarded := gather(runs)
	if len(guarded) == 0 {
		return boxes
	}
	for _, b := range merge(boxes) {
		for id := range b.to.and(guarded).all() {
			out = append(out, s.filter(s.segments[id].owner, interfaceOf[id], b.towards(one(id)))...)
		}
		out = append(out, b.within(region{b.from, b.to.without(guarded), b.ports}))
	}
	return out
}
