package network

import (
	"slices"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/derive/network/reach"
	"glacis/internal/derive/plant"
	"glacis/internal/twin"
)

// site is one address space while its facts are stated.
type site struct {
	plant.Site
	name      string
	lifelines plant.Lifelines
	zone      []datalog.Term // by hub
	wanted    [][]twin.Port  // by hub: the ports that matter on some host within it
	isWanted  map[hubPort]bool
	fixOf     map[int32]attack.FixID // by permit
	outbound  map[int32][]int32      // by segment: its links to the web
	places    map[int32]place        // by segment
	open      bool                   // nothing is filtered anywhere
}

type hubPort struct {
	hub  int32
	port twin.Port
}

func (d *derivation) stateSite(name string, assets []int) {
	s, anywhere := d.newSite(name, assets)
	m := s.Map
	for hub := range m.Hubs {
		s.zone[hub] = d.p.Fresh()
	}
	for hub := range m.Hubs {
		d.p.Add(d.inZone, s.zone[hub])
		for _, parent := range m.Hubs[hub].Parents {
			d.p.Add(d.partOf, s.zone[hub], s.zone[parent])
		}
	}
	d.p.Add(d.partOf, d.userZones, s.zone[anywhere])
	d.p.Add(d.connected, d.hostTerm[d.internet], s.zone[reach.Internet])
	if m.Flat {
		// Nothing says what keeps the internet out, and missing data is not safety.
		d.p.Add(d.connected, d.hostTerm[d.internet], s.zone[anywhere])
	}
	for i, a := range s.Assets {
		d.stateAsset(s, a, s.Segments[i])
	}
	d.stateCells(s)
	d.stateFlows(s)
	d.noteSite(s)
}

// newSite also returns the segment of a sender whose place is unknown.
func (d *derivation) newSite(name string, assets []int) (s *site, anywhere int32) {
	s = &site{name: name, isWanted: map[hubPort]bool{}, fixOf: map[int32]attack.FixID{}, outbound: map[int32][]int32{}, places: map[int32]place{}}
	endpoints := make([]reach.Endpoint, 0, len(assets)+1)
	for i, at := range assets {
		a := &d.t.Assets[at]
		s.Assets = append(s.Assets, a)
		e := reach.Endpoint{Host: int32(i), Names: a.Names, Role: a.Role, Zone: a.Zone}
		if len(a.Interfaces) == 0 {
			endpoints = append(endpoints, e)
		}
		for _, in := range a.Interfaces {
			if e.Name, e.Address, e.Zone, e.Internet = in.Name, in.Address, in.Zone, in.Internet; in.Zone == "" {
				e.Zone = a.Zone
			}
			endpoints = append(endpoints, e)
		}
	}
	segmentation := &twin.Segmentation{}
	segmentation.Add(d.t.SegmentationOf[name])
	segmentation.Add(d.o.Declared[name])
	m := reach.Build(segmentation, append(endpoints, reach.Endpoint{Host: int32(len(assets)), StandIn: true}))
	s.Map, s.Segments = m, make([][]int32, len(assets))
	for i, e := range endpoints {
		if !slices.Contains(s.Segments[e.Host], m.SegmentOf[i]) {
			s.Segments[e.Host] = append(s.Segments[e.Host], m.SegmentOf[i])
		}
	}
	d.admitObserved(s, endpoints)
	s.open = m.Flat && len(segmentation.Firewalls) == 0
	s.zone, s.wanted = make([]datalog.Term, len(m.Hubs)), make([][]twin.Port, len(m.Hubs))
	s.lifelines = s.Lifelines()
	for _, c := range d.o.KeepOpen {
		s.KeepOpen(&s.lifelines, c.From, c.To, c.Port)
	}
	return s, m.SegmentOf[len(endpoints)]
}

func (d *derivation) stateAsset(s *site, a *twin.Asset, segments []int32) {
	host := d.hostTerm[a.Node]
	ports := d.stateFindings(a, s, segments)
	if a.IsController() {
		for _, o := range plant.Openings(a) {
			protocol, number := d.portTerms(o.Port)
			d.state(evidence{remark: remark{note: o.Note}}, d.controlService, host, protocol, number)
			ports = append(ports, o.Port)
		}
		if !a.Probed {
			d.p.Add(d.unscanned, host)
			ports = append(ports, nearbyPort)
		}
	}
	if len(d.o.Rules) > 0 {
		ports = append(ports, d.describe(s, a, segments)...)
	}
	for _, segment := range segments {
		d.p.Add(d.connected, host, s.zone[segment])
		for _, p := range ports {
			protocol, number := d.portTerms(p)
			d.p.Add(d.listens, host, s.zone[segment], protocol, number)
			d.want(s, segment, p)
		}
		if d.t.Nodes[a.Node].Kind == twin.Computer {
			d.placeComputer(s, a.Node, segment)
		}
	}
}

// want makes a port matter in a hub and in all that hold it. Flows are stated only for ports that matter.
func (d *derivation) want(s *site, hub int32, p twin.Port) {
	if s.isWanted[hubPort{hub, p}] {
		return
	}
	s.isWanted[hubPort{hub, p}], s.wanted[hub] = true, append(s.wanted[hub], p)
	protocol, number := d.portTerms(p)
	for _, parent := range s.Map.Hubs[hub].Parents {
		d.p.Add(d.offers, s.zone[hub], s.zone[parent], protocol, number)
		d.want(s, parent, p)
	}
}

func (d *derivation) stateFlows(s *site) {
	for i := range s.Map.Links {
		link, name := &s.Map.Links[i], d.p.Fresh()
		ports := slices.DeleteFunc(slices.Clone(s.wanted[link.To]), func(p twin.Port) bool {
			if p == nearbyPort {
				return len(link.Permits) > 0 || link.From == reach.Internet
			}
			return !link.Has(p)
		})
		if len(ports) == 0 {
			continue
		}
		state := func(from int32, name datalog.Term, fixes []attack.FixID) {
			for _, p := range ports {
				protocol, number := d.portTerms(p)
				d.state(evidence{fixes: fixes}, d.flow, s.zone[from], s.zone[link.To], protocol, number, name)
			}
		}
		state(link.From, name, d.closings(s, link))
		for _, sender := range s.lifelines.Senders[int32(i)] {
			state(sender, d.p.Fresh(), nil)
		}
	}
}

// closings returns the fixes that take a link away, each by itself.
func (d *derivation) closings(s *site, link *reach.Link) []attack.FixID {
	var fixes []attack.FixID
	for _, p := range link.Permits {
		if s.lifelines.Freedom[p] == plant.MustStay {
			continue
		}
		id, ok := s.fixOf[p]
		if !ok {
			permit := &s.Map.Permits[p]
			fix := attack.Fix{Remedy: d.b.Table.Remedy("close-flow"), What: permit.Close, Who: twin.None, Where: twin.None}
			if s.lifelines.Freedom[p] == plant.MayNarrow {
				fix.Remedy, fix.What = d.b.Table.Remedy("narrow-flow"), permit.Text
			}
			if s.name != "" {
				fix.What += " in site " + s.name
			}
			id = d.b.Fix(fix)
			s.fixOf[p] = id
		}
		fixes = append(fixes, id)
	}
	return fixes
}

var webPorts = []twin.Port{{Transport: twin.TCP, Number: 443}, {Transport: twin.TCP, Number: 80}}

// stateBrowsing says how content from the internet gets to a host. A workstation gets it whatever the firewall says,
// by mail or through a proxy.
func (d *derivation) stateBrowsing(a *twin.Asset, s *site, segments []int32) {
	host := d.hostTerm[a.Node]
	switch {
	case a.IsController() || a.Role == twin.RoleNetwork:
		return
	case a.Role == twin.RoleWorkstation || s.Map.Flat ||
		slices.ContainsFunc(segments, func(i int32) bool { return s.Map.Segments[i].Unknown }):
		d.p.Add(d.browses, host, d.anything)
		return
	}
	for _, segment := range segments {
		links, ok := s.outbound[segment]
		if !ok {
			for _, p := range webPorts {
				links = append(links, s.Map.Between(segment, reach.Internet, p)...)
			}
			s.outbound[segment] = links
		}
		for _, l := range links {
			d.state(evidence{fixes: d.closings(s, &s.Map.Links[l])}, d.browses, host, d.p.Int(int(l)))
		}
	}
}

func (d *derivation) stateCells(s *site) {
	cells, gaps := s.Cells()
	d.Gaps = append(d.Gaps, gaps...)
	for _, c := range cells {
		cell := d.p.Fresh()
		for _, i := range c.Stations {
			role := "hmi"
			if s.Assets[i].Role == twin.RoleEngineering {
				role = "engineering"
			}
			d.p.Add(d.console, d.hostTerm[s.Assets[i].Node], d.p.Symbol(role), cell)
		}
		for _, i := range c.Controllers {
			d.state(evidence{remark: remark{note: c.Basis}}, d.inCell, d.hostTerm[s.Assets[i].Node], cell)
		}
	}
}
