package reach

import (
	"cmp"
	"fmt"
	"slices"

	"glacis/internal/twin"
)

// withFlows settles the connections that no rule has judged. With flows, those between areas need one; without, they
// pass, except that the internet cannot address a private host.
func (s *site) withFlows(arrived []box, flat bool) (links []box) {
	var unjudged []box
	for _, b := range merge(arrived) {
		if len(b.permits) > 0 {
			links = append(links, b)
		} else {
			unjudged = append(unjudged, b)
		}
	}
	var unzoned set
	if len(s.Flows) > 0 {
		for id := range s.inside.without(s.routers).without(s.lost).all() {
			if !s.areas[s.segments[id].area].known {
				unzoned.grow(id)
			}
		}
		s.unknown = unzoned
		links = append(links, s.declared(links, unjudged)...)
	}
	for _, b := range unjudged {
		if b.from.has(Internet) {
			open := s.public
			if len(s.Flows) > 0 {
				open = open.and(unzoned)
			}
			links = append(links, b.within(region{one(Internet), b.to.and(open), b.ports}))
			b.from = b.from.and(s.inside)
		}
		if len(s.Flows) == 0 {
			links = append(links, b)
			continue
		}
		for _, a := range s.areas[1:] {
			if a.segments.meets(b.from) {
				links = append(links, b.within(region{b.from.and(a.segments), b.to.and(a.segments), b.ports}))
			}
		}
		b.doubtful = true
		links = append(links, b.towards(unzoned))
	}

	// A host of unknown zone is reached from all, but sends only as users do: otherwise it would join every two zones.
	if s.unknown = s.unknown.or(s.lost); len(s.users) > 0 {
		senders := unzoned.or(s.lost)
		for _, b := range links {
			if len(senders) > 0 && b.from.meets(s.users) {
				b.from, b.doubtful = senders, !flat
				links = append(links, b)
			}
		}
	}
	if flat {
		links = append(links, box{region: region{s.lost, s.everything, s.allPorts}})
	}
	return append(links,
		box{region: region{s.inside, s.lost, s.allPorts}, doubtful: !flat},
		box{region: region{one(Internet), s.exposed.without(s.routers), s.allPorts}})
}

// declared makes links of the flows. Where a firewall's rule allows a flow, the rule is the thing to close. Where the
// rules stop one, it still counts, since it may take a way that no file shows.
func (s *site) declared(judged, unjudged []box) (links []box) {
	regions := func(boxes []box) (list []region) {
		for _, b := range boxes {
			list = append(list, b.region)
		}
		return list
	}
	allowed, open := regions(judged), regions(unjudged)
	unplaced := s.unknown.or(s.lost) // any of these may be in a zone of which only the name is known
	var unknown, stopped []string
	for _, f := range s.Flows {
		from, names1 := s.choose(f.From, nil, unplaced)
		to, names2 := s.choose(f.To, nil, unplaced)
		if slices.ContainsFunc(f.To.Names, s.isBareZone) {
			to.may = to.may.or(unplaced)
		}
		for _, name := range slices.Concat(names1, names2) {
			unknown = append(unknown, fmt.Sprintf("%q at %s", name, f.Place))
		}
		b := box{region: region{from.may, to.may, portSet(f.Ports)}}.needing(s.permit(Permit{
			Text: "flow " + f.Text, Place: f.Place, Control: f.Control,
			Close: "Close or narrow the flow " + f.Text, Undo: "Allow the flow again.",
		}, f.Text))
		if b.empty() {
			continue
		}
		if f.Control {
			s.control = append(s.control, b.region)
		}
		pieces, _ := b.without(allowed)
		conflict := false
		for _, p := range pieces {
			links = append(links, b.within(p))
			if len(allowed) > 0 && !conflict {
				rest, _ := region{p.from.without(unplaced), p.to.without(unplaced).without(s.routers), p.ports}.without(open)
				conflict = slices.ContainsFunc(rest, func(r region) bool { return !r.empty() })
			}
		}
		if conflict {
			stopped = append(stopped, fmt.Sprintf("%s (%s)", f.Text, f.Place))
		}
	}
	if len(unknown) > 0 {
		s.warn("flows name zones or hosts that no file describes: %s", some(unknown))
	}
	if len(stopped) > 0 {
		s.warn("firewall rules stop all or part of these flows, which count as open since they are declared: %s", some(stopped))
	}
	return links
}

// isBareZone reports whether a zone has neither networks nor hosts.
func (l *layout) isBareZone(name string) bool {
	id, ok := l.zones[twin.FoldName(name)]
	return ok && !l.areas[id].standIn.IsValid() && l.segments[l.areas[id].segments[0].lo].endpoints == 0
}

// markControl protects the rules that the control flows need. The narrowest that carry a flow are taken first, so a
// broad rule beside them can still be closed.
func (s *site) markControl(links []box) {
	volume := func(b box) float64 { return float64(b.from.size()) * float64(b.to.size()) * float64(b.ports.size()) }
	for _, flow := range s.control {
		var carriers []box
		for _, b := range links {
			if b.meets(flow) {
				carriers = append(carriers, b)
			}
		}
		unprotected := func(b box) (n int) {
			for _, p := range b.permits {
				if !s.permits[p].Control {
					n = 1
				}
			}
			return n
		}
		slices.SortStableFunc(carriers, func(a, b box) int {
			return cmp.Or(unprotected(a)-unprotected(b), cmp.Compare(volume(a), volume(b)))
		})
		var carried []region
		for _, b := range carriers {
			if rest, _ := b.and(flow).without(carried); len(rest) > 0 {
				carried = append(carried, b.region)
				for _, p := range b.permits {
					s.permits[p].Control = true
				}
			}
		}
	}
}
