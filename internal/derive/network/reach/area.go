package reach

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"glacis/internal/twin"
)

// area is a zone or, for endpoints in none, their network. Flows never filter within one.
type area struct {
	name     string
	zone     bool
	known    bool // some fact names it; otherwise it is a /24 taken on trust
	users    bool
	standIn  netip.Addr // speaks for its hosts that have no address
	segments set
}

// nowhere is the area of the internet, and of endpoints with neither zone nor address.
const nowhere int32 = 0

// point is an endpoint, or an address or zone that the facts need a segment for although no host is known there.
type point struct {
	address netip.Addr
	zone    string
	area    int32
	owner   *device
	exposed bool
}

func (l *layout) zoneNamed(name string) int32 {
	id, ok := l.zones[twin.FoldName(name)]
	if !ok {
		id = int32(len(l.areas))
		l.zones[twin.FoldName(name)] = id
		l.areas = append(l.areas, area{name: strings.TrimSpace(name), zone: true, known: true})
	}
	return id
}

// assignAreas gives each point its area and, if it lacks one, an address within that. It returns the points with one
// more for each empty zone, where an intrusion can still start.
func (l *layout) assignAreas(facts *twin.Segmentation, points []point, named []twin.AddressRange) []point {
	l.areas, l.zones = []area{nowhere: {name: "unknown zone"}}, map[string]int32{}
	var declared networks[int32]
	for _, z := range facts.Zones {
		id := l.zoneNamed(z.Name)
		l.areas[id].users = l.areas[id].users || z.Users
		for _, n := range z.Networks {
			if declared.add(n, id); !l.areas[id].standIn.Is4() {
				l.areas[id].standIn = n.Masked().Addr()
			}
		}
	}
	var connected networks[string]
	for _, f := range facts.Firewalls {
		for _, i := range f.Interfaces {
			for _, n := range i.Addresses {
				connected.add(n, i.Label)
			}
		}
	}
	guessed := guessNetworks(named)
	networkOf := func(address netip.Addr) (network netip.Prefix, label string, known bool) {
		if network, label, known = connected.find(address); known {
			return network, label, true
		}
		if network, _, known = guessed.find(address); known {
			return network, "", true
		}
		return usualNetwork(address), "", false
	}

	// A host that an inventory leaves out is in the zone of its neighbours, if they agree.
	areaOf := map[netip.Prefix]int32{}
	for i := range points {
		p := &points[i]
		if p.zone == "" {
			continue
		}
		if p.area = l.zoneNamed(p.zone); !p.address.IsValid() {
			continue
		}
		network, _, _ := networkOf(p.address)
		if other, ok := areaOf[network]; !ok {
			areaOf[network] = p.area
		} else if other != p.area {
			areaOf[network] = nowhere
		}
		if !l.areas[p.area].standIn.IsValid() {
			l.areas[p.area].standIn = network.Masked().Addr()
		}
	}
	inhabited := map[int32]bool{}
	for i := range points {
		p := &points[i]
		if !p.address.IsValid() {
			p.address = l.areas[p.area].standIn
		} else if p.zone == "" {
			_, p.area, _ = declared.find(p.address)
		}
		if p.area == nowhere && p.address.IsValid() {
			network, label, known := networkOf(p.address)
			if areaOf[network] == nowhere {
				areaOf[network] = int32(len(l.areas))
				l.areas = append(l.areas, area{name: strings.TrimSpace(label + " " + network.String()), known: known})
			}
			p.area = areaOf[network]
		}
		if p.owner == nil {
			inhabited[p.area] = true
		}
	}
	for id, a := range l.areas {
		if a.zone && !inhabited[int32(id)] {
			points = append(points, point{address: a.standIn, area: int32(id)})
		}
	}
	return points
}

var userWords = []string{
	"user", "users", "office", "offices", "corp", "corporate", "enterprise", "business", "it", "lan", "staff", "campus",
	"client", "clients", "workstation", "workstations", "desktop", "desktops", "wifi", "wlan",
}

// findUsers marks the areas where people log on: those declared so; failing that, those outside the plant that are
// named so or hold a workstation; failing that, all outside the plant; failing that, all.
func (l *layout) findUsers(endpoints []Endpoint, points []point) {
	plant, desks := make([]bool, len(l.areas)), make([]bool, len(l.areas))
	for i, e := range endpoints {
		a := points[i].area
		plant[a] = plant[a] || e.Role == twin.RoleController || e.Role == twin.RoleHMI || e.Role == twin.RoleEngineering
		desks[a] = desks[a] || e.Role == twin.RoleWorkstation
	}
	namedSo := func(i int) bool {
		words := strings.FieldsFunc(twin.FoldName(l.areas[i].name), func(r rune) bool { return !unicode.IsLetter(r) })
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(userWords, w) })
	}
	for _, test := range []func(int) bool{
		func(i int) bool { return l.areas[i].users },
		func(i int) bool { return !plant[i] && (desks[i] || namedSo(i)) },
		func(i int) bool { return !plant[i] },
		func(int) bool { return true },
	} {
		var runs []run
		for i := 1; i < len(l.areas); i++ {
			if people := l.areas[i].segments.without(l.routers); len(people) > 0 && test(i) {
				l.areas[i].users = true
				runs = append(runs, people...)
			}
		}
		if l.users = gather(runs); len(l.users) > 0 {
			return
		}
	}
}
