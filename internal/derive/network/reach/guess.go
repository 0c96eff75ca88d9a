package reach

import (
	"net/netip"
	"slices"

	"glacis/internal/twin"
)

// guessSides puts a router of unknown interfaces between the areas that its rules name.
func (s *site) guessSides(d *device) {
	var runs []run
	outward := len(d.interfaces) > 0
	sideNames := map[string]bool{} // a table of rules may call its interfaces after their zones
	for r := range d.rules(true) {
		for _, name := range slices.Concat(r.In.Names, r.Out.Names) {
			if id, ok := s.zones[twin.FoldName(name)]; ok {
				runs = append(runs, s.areas[id].segments...)
			} else if (twin.FoldName(name) == "internet" || twin.MeansInternet(name)) && len(d.interfaces) == 0 {
				outward, d.interfaces = true, []twin.FirewallInterface{{Name: name, Outside: true}}
			}
			sideNames[twin.FoldName(name)] = true
		}
		if r.Verdict == twin.Translate {
			if outward = true; r.To.Address.IsValid() {
				runs = append(runs, s.at(r.To.Address)...)
			}
		} else {
			for _, a := range slices.Concat(r.Sources, r.Destinations) {
				a.Any, a.Not = false, false
				chosen, _ := s.choose(a, nil, nil)
				if outward = outward || chosen.must.has(Internet); chosen.must.size() < len(s.segments)-1 || !chosen.must.has(Internet) {
					runs = append(runs, chosen.must...)
				}
			}
		}
	}
	named := gather(runs)
	central := slices.ContainsFunc(d.sets, func(r *ruleSet) bool { return r.Central })
	touched := map[int32]bool{}
	for _, a := range s.areas[1:] {
		if !central && (!a.known || !a.segments.meets(named)) {
			continue
		}
		fresh, name := int32(-1), ""
		if sideNames[twin.FoldName(a.name)] {
			name = a.name
		}
		for id := range a.segments.all() {
			// A public address is inside only if something says so: a rule may as well name a partner's.
			if g := s.segments[id]; s.placeOf[id] < 0 && (a.zone || !s.public.has(id) || named.has(id) && g.endpoints > 0 || d.translatesTo(g.address)) {
				if fresh < 0 {
					fresh = s.newPlace()
				}
				s.placeOf[id] = fresh
			}
			if p := s.placeOf[id]; p > stray && !touched[p] {
				touched[p] = true
				d.sides = append(d.sides, side{name: name, place: p})
			}
		}
	}
	if outward || central {
		d.faceOutward()
	}
	if !central && d.sets[0].Input != "" {
		s.warn("no inventory gives the interfaces of router %q, so it is taken to stand between the networks that its rules name", d.name)
	}
}

// faceOutward gives a router sides towards the internet and towards the networks that no router claims.
func (d *device) faceOutward() {
	for _, i := range d.interfaces {
		d.sides = append(d.sides, side{name: i.Name, place: outside})
	}
	if len(d.interfaces) == 0 {
		d.sides = append(d.sides, side{place: outside})
	}
	d.sides = append(d.sides, side{place: stray})
}

func (d *device) translatesTo(address netip.Addr) bool {
	for r := range d.rules(false) {
		if r.To.Address == address {
			return true
		}
	}
	return false
}

// joinRest connects whatever the known routers leave apart, since not knowing a way is no proof that none exists.
// It returns the passages that this takes.
func (s *site) joinRest(routers, placed []*device, passages [][]int32) (made []*device) {
	// A private network that a router at the internet's edge has no route to cannot be outside it.
	behind := []int32{stray}
	for _, d := range placed {
		if slices.ContainsFunc(d.sides, func(n side) bool { return n.public }) {
			for _, n := range d.sides {
				if !n.outward && !n.self {
					behind = append(behind, n.place)
				}
			}
		}
	}
	if len(behind) > 1 {
		passages = append(passages, behind)
		s.unknown = s.places[stray].segments
	} else if !slices.ContainsFunc(routers, func(d *device) bool { return d.touches(outside) }) {
		passages = append(passages, []int32{outside, stray})
	}
	for _, places := range passages {
		d := &device{router: true}
		for _, p := range places {
			d.sides = append(d.sides, side{place: p})
		}
		made = append(made, d)
	}
	all := slices.Concat(routers, made)
	reached := map[int32]bool{outside: true, stray: true}
	for grew := true; grew; {
		grew = false
		for _, d := range all {
			if slices.ContainsFunc(d.sides, func(n side) bool { return reached[n.place] }) {
				for _, n := range d.sides {
					grew, reached[n.place] = grew || !reached[n.place], true
				}
			}
		}
	}
	for _, d := range all {
		if !reached[d.sides[0].place] && len(d.sets) > 0 {
			d.sides = append(d.sides, side{place: stray})
		}
		for i := range d.sides {
			n := &d.sides[i]
			n.device, s.places[n.place].sides = d, append(s.places[n.place].sides, n)
		}
	}
	return made
}

func (d *device) touches(place int32) bool {
	return slices.ContainsFunc(d.sides, func(n side) bool { return n.place == place })
}
