package reach

import (
	"net/netip"
	"slices"

	"glacis/internal/twin"
)

// Endpoint is one interface of a host. With neither address nor zone, it stands for a host whose place is unknown.
type Endpoint struct {
	Host     int32    // any number that the interfaces of one host share
	Names    []string // of the host, by which flows, routes and firewalls refer to it
	Role     twin.HostRole
	Name     string // of the interface
	Address  netip.Addr
	Zone     string // as an inventory states it; otherwise the address decides
	Internet bool   // faces the internet directly
	StandIn  bool   // no host, but the place of any sender of unknown zone; warnings do not count it
}

// Internet is the segment of everyone outside.
const Internet int32 = 0

// Map says who reaches whom within one site.
type Map struct {
	Segments  []Segment
	SegmentOf []int32 // for each endpoint
	// Hubs are sets of segments. Hub i is segment i for i < len(Segments); each later hub is the union of earlier ones.
	Hubs     []Hub
	Links    []Link
	Permits  []Permit
	Flat     bool // no flow or router's rule is known, so everything inside reaches everything
	Warnings []string
}

// Segment is a class of endpoints that no rule tells apart. One may be empty, as for a zone with no known host.
type Segment struct {
	Name      string // its zone or network, with the address if it holds only one of several there
	Zone      string // its zone or, for want of one, its network
	Users     bool   // people log on in this zone
	Unknown   bool   // its zone is unknown, so it is taken to be reachable
	Endpoints int
}

// Hub is a set of segments that links share, so that a rule costs a link and not a link for each pair.
type Hub struct {
	Parts   []int32 // the hubs that it unites; none for a segment
	Parents []int32 // the hubs that have it as a part
	Inbound []int32 // the links whose To it is
}

// Link says that every segment of one hub can connect to every segment of another. Links overlap: a connection that
// two rules allow has two, and is closed only when both are.
type Link struct {
	From, To int32        // hubs
	Ports    []twin.Ports // sorted; as the receiving host sees them, after any NAT
	Permits  []int32      // it needs them all; none if nothing filters it, as within a zone
	Doubtful bool         // it rests on a condition that is not understood, or on an unknown zone
}

// Has reports whether the link carries a port. Every link carries the zero Port.
func (l *Link) Has(port twin.Port) bool {
	return port == twin.Port{} || slices.ContainsFunc(l.Ports, func(r twin.Ports) bool { return r.Has(port) })
}

// Permit is a flow, a rule or a default that lets connections pass, and that a fix can take away.
type Permit struct {
	ID      string // stays the same while the rule's text does
	Text    string // such as `rule "-A FORWARD -d 10.0.0.5 -j ACCEPT" on edge`
	Close   string // what an administrator does to take it away
	Undo    string
	Place   string // file and line
	Control bool   // it is, or it carries, a declared control flow
}

// Above returns a segment and every hub that holds it.
func (m *Map) Above(segment int32) []int32 {
	hubs := []int32{segment}
	for i := 0; i < len(hubs); i++ {
		hubs = append(hubs, m.Hubs[hubs[i]].Parents...) // a hub's parts are disjoint, so none comes twice
	}
	return hubs
}

// Into returns the links that lead to a port of a segment.
func (m *Map) Into(segment int32, port twin.Port) []int32 {
	var links []int32
	for _, hub := range m.Above(segment) {
		for _, l := range m.Hubs[hub].Inbound {
			if m.Links[l].Has(port) {
				links = append(links, l)
			}
		}
	}
	return links
}

// Between returns the links by which one segment reaches a port of another.
func (m *Map) Between(from, to int32, port twin.Port) []int32 {
	above := m.Above(from)
	return slices.DeleteFunc(m.Into(to, port), func(l int32) bool { return !slices.Contains(above, m.Links[l].From) })
}
