package decoy

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"

	"glacis/internal/twin"
)

// The types of decoy.
const (
	Service    = "service"    // a machine that looks like a host, beside it in its zone
	Account    = "account"    // an account that looks like another, and has no rights
	Credential = "credential" // the logon of such an account, left on a host
)

// Types are all the types of decoy.
var Types = []string{Service, Account, Credential}

// Thing is a decoy as someone can set it up.
type Thing struct {
	Type string `json:"type"`
	// Label is the name of the machine or the account, which nothing in the estate has.
	Label  string `json:"label"`
	Domain string `json:"domain,omitempty"` // of the account
	Site   string `json:"site,omitempty"`
	Zone   string `json:"zone,omitempty"`
	// Address is one that no source has seen in use. It is absent if the host's network is unknown or full.
	Address netip.Addr `json:"address,omitzero"`
	Ports   []uint16   `json:"ports,omitempty"` // TCP
}

// Ground is what decides which decoys an estate can take. It hands out each name and address once.
type Ground struct {
	t      *twin.Twin
	spots  map[twin.NodeID][]spot
	plant  map[area]bool
	names  map[string]bool // in upper case
	in     map[siteAddress]bool
	byZone map[string][]twin.NodeID
}

type siteAddress struct {
	site    string
	address netip.Addr
}

// area is a zone, or a network where no zone is known.
type area struct{ site, name string }

// spot is one interface of a host.
type spot struct {
	asset   *twin.Asset
	zone    string
	network netip.Prefix
}

func (s spot) area() area {
	if s.zone == "" && s.network.IsValid() {
		return area{s.asset.Site, s.network.String()}
	}
	return area{s.asset.Site, strings.ToLower(s.zone)}
}

// NewGround surveys a twin, with the zones that the site file declares and the decoys that exist already.
func NewGround(t *twin.Twin, declared map[string]*twin.Segmentation, existing []Thing) *Ground {
	g := &Ground{t: t, spots: map[twin.NodeID][]spot{}, plant: map[area]bool{}, names: make(map[string]bool, len(t.Nodes)),
		in: map[siteAddress]bool{}, byZone: map[string][]twin.NodeID{}}
	for i := range t.Nodes {
		g.names[strings.ToUpper(t.Nodes[i].ShortName())] = true
	}
	for _, thing := range existing {
		g.Claim(thing)
	}
	networks := map[string]map[netip.Prefix]string{}
	for _, bySite := range []map[string]*twin.Segmentation{t.SegmentationOf, declared} {
		for site, s := range bySite {
			if networks[site] == nil {
				networks[site] = map[netip.Prefix]string{}
			}
			g.addNetworks(site, s, networks[site])
		}
	}
	for i := range t.Assets {
		a := &t.Assets[i]
		faces := a.Interfaces
		if len(faces) == 0 {
			faces = []twin.Interface{{}}
		}
		for _, face := range faces {
			s := locate(a, face, networks[a.Site])
			g.spots[a.Node], g.in[siteAddress{a.Site, face.Address}] = append(g.spots[a.Node], s), true
			if zone := strings.ToLower(s.zone); zone != "" {
				g.byZone[zone] = append(g.byZone[zone], a.Node)
			}
			if g.lowLevel(a) && s.area().name != "" {
				g.plant[s.area()] = true
			}
		}
	}
	return g
}

// Claim takes a decoy's name and address, and reports whether both were free.
func (g *Ground) Claim(thing Thing) bool {
	name, address := strings.ToUpper(thing.Label), siteAddress{thing.Site, thing.Address}
	free := !g.names[name] && (!thing.Address.IsValid() || !g.in[address])
	g.names[name], g.in[address] = true, true
	return free
}

func (g *Ground) addNetworks(site string, s *twin.Segmentation, zoneOf map[netip.Prefix]string) {
	for _, f := range s.Firewalls {
		for _, face := range f.Interfaces {
			for _, own := range face.Addresses {
				if g.in[siteAddress{site, own.Addr()}] = true; zoneOf[own.Masked()] == "" {
					zoneOf[own.Masked()] = face.Label
				}
			}
		}
	}
	for _, z := range s.Zones {
		if name := strings.ToLower(z.Name); g.byZone[name] == nil {
			g.byZone[name] = []twin.NodeID{}
		}
		for _, network := range z.Networks {
			zoneOf[network.Masked()] = z.Name
		}
	}
}

// locate finds an interface's zone, and the network in which to look for a free address: the zone's, but no wider than
// the 256 addresses around the host's own, since a wide zone may be many links.
func locate(a *twin.Asset, face twin.Interface, zoneOf map[netip.Prefix]string) spot {
	s, usual := spot{asset: a}, face.Address.BitLen()-8
	s.network, _ = face.Address.Prefix(usual) // it is invalid where the address is
	for bits := face.Address.BitLen(); bits >= 0 && face.Address.IsValid(); bits-- {
		network, _ := face.Address.Prefix(bits)
		if zone, known := zoneOf[network]; known {
			if s.zone = zone; bits > usual {
				s.network = network
			}
			break
		}
	}
	for _, stated := range []string{a.Zone, face.Zone} {
		if stated != "" {
			s.zone = stated
		}
	}
	return s
}

// lowLevel reports whether a host is in Purdue levels 0 to 2. Where no level is stated, its role tells.
func (g *Ground) lowLevel(a *twin.Asset) bool {
	if level, err := strconv.ParseFloat(a.Purdue, 64); err == nil {
		return level < 3
	}
	return g.t.Nodes[a.Node].Kind == twin.ControllerKind || slices.Contains([]twin.HostRole{twin.RoleController, twin.RoleHMI, twin.RoleEngineering}, a.Role)
}

// InPlant reports whether a host is in Purdue levels 0 to 2, or shares a zone with one that is.
func (g *Ground) InPlant(n twin.NodeID) bool {
	return slices.ContainsFunc(g.spots[n], func(s spot) bool { return g.lowLevel(s.asset) || g.plant[s.area()] })
}

// Zones lists the hosts of each zone, by its name in lower case.
func (g *Ground) Zones() map[string][]twin.NodeID { return g.byZone }

// TypeAt returns the type of decoy that fits a node, or "" if none does, as for a group or a policy.
func (g *Ground) TypeAt(n twin.NodeID) string {
	switch g.t.Nodes[n].Kind {
	case twin.User, twin.PersonKind:
		return Account
	case twin.Computer:
		// An intruder gets into a vulnerable server through the network, and searches any other computer for logons.
		if slices.ContainsFunc(g.spots[n], func(s spot) bool {
			return s.asset.Role != twin.RoleWorkstation && slices.ContainsFunc(s.asset.Findings, func(f twin.Finding) bool { return f.Port.Number != 0 })
		}) {
			return Service
		}
		return Credential
	case twin.HostKind, twin.ControllerKind:
		return Service
	}
	return ""
}

// Make returns the decoy for a node.
func (g *Ground) Make(n twin.NodeID) Thing {
	node := &g.t.Nodes[n]
	thing, model := Thing{Type: g.TypeAt(n), Domain: node.Domain}, node.ShortName()
	if _, err := netip.ParseAddr(model); err == nil {
		model = "srv01"
	}
	switch thing.Type {
	case Credential:
		model = "svc_" + model
	case Service:
		thing.Domain, thing.Ports = "", []uint16{22, 80}
		if spots := g.spots[n]; len(spots) > 0 {
			g.settle(&thing, spots)
		}
	}
	thing.Label = g.freeName(model)
	return thing
}

// settle gives a service an address on the first of the host's private networks that has room, and the host's ports.
func (g *Ground) settle(thing *Thing, spots []spot) {
	thing.Site, thing.Zone = spots[0].asset.Site, spots[0].zone
	for _, s := range spots {
		if !s.network.Addr().IsPrivate() || thing.Address.IsValid() {
			continue // a public neighbour may be someone else's
		}
		// Routers like the first and the last address of a network.
		first := s.network.Addr().Next()
		for a := netipx.PrefixLastIP(s.network).Prev().Prev(); first.Less(a); a = a.Prev() {
			if key := (siteAddress{s.asset.Site, a}); !g.in[key] {
				thing.Site, thing.Zone, thing.Address, g.in[key] = key.site, s.zone, a, true
				break
			}
		}
	}
	var ports []uint16
	for _, service := range spots[0].asset.Services {
		if service.Port.Transport == twin.TCP && modules[service.Port.Number] != "" {
			ports = append(ports, service.Port.Number)
		}
	}
	if slices.Sort(ports); len(ports) > 0 {
		thing.Ports = slices.Compact(ports)
	}
}

// freeName counts on from a name until it finds one that nothing has. It keeps to what is safe as the name of a host,
// an account or a folder.
func (g *Ground) freeName(model string) string {
	const longestStem = 12
	model = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' || r == '_' {
			return r
		}
		return -1
	}, strings.ToLower(model))
	stem := strings.TrimRight(model, "0123456789")
	digits := min(len(model)-len(stem), 5)
	number, _ := strconv.Atoi(model[len(model)-digits:])
	if stem = strings.TrimLeft(stem, "-_"); stem == "" {
		stem = "srv"
	}
	for number = max(number, 1) + 1; ; number++ {
		if name := fmt.Sprintf("%.*s%0*d", longestStem, stem, digits, number); !g.names[strings.ToUpper(name)] {
			g.names[strings.ToUpper(name)] = true
			return name
		}
	}
}
