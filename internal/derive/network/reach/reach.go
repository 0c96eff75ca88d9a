// Package reach works out who can connect to whom within a site, and by which rule or flow.
//
// Endpoints that no rule tells apart form a segment, and segments are numbered in order of address, so the sets that
// rules name are a few runs of numbers. A box, which is senders × receivers × ports, then stands for any number of
// connections. Boxes start in each network, take the shortest ways through the routers, and are cut by every rule set
// that they meet. What arrives is a link. Nothing is ever done for a pair of hosts.
//
// An allowing rule loses only what earlier rules deny, not what they allow. Links therefore overlap, and deleting any
// set of allowing rules leaves exactly the links that do not name them: a fix needs no second evaluation.
//
// Each condition has a part that may hold and a part that must. Rules allow by the first and deny by the second, so
// whatever is not understood errs towards a path that does not exist, and is named in the warnings.
package reach

import (
	"fmt"
	"slices"

	"glacis/internal/twin"
)

// site is the working state of one Build.
type site struct {
	*twin.Segmentation
	*layout
	devices  []*device
	places   []place
	placeOf  []int32 // for each segment; -1 if its whereabouts are unknown
	arrived  []box
	unknown  set      // segments in no known zone
	control  []region // the declared control flows
	permits  []Permit
	permitOf map[string]int32
	warnings []string
	warned   map[string]bool
}

// Build maps one site. With no facts, the network is flat.
func Build(facts *twin.Segmentation, endpoints []Endpoint) *Map {
	if facts == nil {
		facts = &twin.Segmentation{}
	}
	s := &site{Segmentation: facts, permitOf: map[string]int32{}, warned: map[string]bool{}}
	hosts := findHosts(facts, endpoints)
	s.findDevices(hosts, endpoints)
	s.layout = lay(facts, s.devices, hosts, endpoints)
	routers := slices.DeleteFunc(slices.Clone(s.devices), func(d *device) bool { return !d.router })
	routers = s.connect(routers)
	for _, d := range s.devices {
		s.compile(d)
	}
	s.flood()

	flat := len(s.Flows) == 0 && len(routers) == 0
	links := s.throughHosts(s.withFlows(s.arrived, flat))
	s.markControl(links)

	m := &Map{Segments: s.describe(flat, endpoints), SegmentOf: s.segmentOf[:len(endpoints)], Flat: flat}
	m.link(links, s.permits)
	m.Warnings = s.warnings
	return m
}

func (s *site) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !s.warned[text] {
		s.warned[text] = true
		s.warnings = append(s.warnings, text)
	}
}
