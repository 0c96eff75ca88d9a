package reach

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// device is a machine that filters: a router, or a host with rules of its own. One without rule sets is a passage,
// which stands for routers of which nothing is known.
type device struct {
	name       string
	sets       []*ruleSet // one, or one for each version of IP
	endpoints  []int      // of its host, if that is known
	interfaces []twin.FirewallInterface
	router     bool
	addressed  bool // its own file says which networks it joins

	own   set // its segments
	sides []side
	cost  []int32 // of the cheapest way from here to each place, this device included
	next  []hop
	local set // the segments of the places that it touches
}

// hostIndex gives the endpoints of the hosts that facts refer to, by folded name or address.
type hostIndex map[string][]int

// conditions yields every set of addresses in the flows and rules.
func conditions(facts *twin.Segmentation) iter.Seq[twin.Addresses] {
	return func(yield func(twin.Addresses) bool) {
		for _, f := range facts.Flows {
			if !yield(f.From) || !yield(f.To) {
				return
			}
		}
		for _, f := range facts.Firewalls {
			for _, c := range f.Chains {
				for _, r := range c.Rules {
					for _, a := range slices.Concat(r.Sources, r.Destinations) {
						if !yield(a) {
							return
						}
					}
				}
			}
		}
	}
}

func findHosts(facts *twin.Segmentation, endpoints []Endpoint) hostIndex {
	wanted := map[string]bool{}
	byAddress := map[netip.Addr]string{}
	for a := range conditions(facts) {
		for _, name := range a.Names {
			wanted[twin.FoldName(name)] = true
		}
	}
	for _, f := range facts.Firewalls {
		wanted[twin.FoldName(f.Name)] = true
		if address, err := netip.ParseAddr(f.Name); err == nil {
			byAddress[address] = twin.FoldName(f.Name)
		}
	}
	for _, r := range facts.Routes {
		wanted[twin.FoldName(r.Host)] = true
	}
	index := hostIndex{}
	if len(wanted) == 0 {
		return index
	}
	namesOf := map[int32][]string{}
	for _, e := range endpoints {
		note := func(name string) {
			if name != "" && wanted[name] && !slices.Contains(namesOf[e.Host], name) {
				namesOf[e.Host] = append(namesOf[e.Host], name)
			}
		}
		note(byAddress[e.Address])
		for _, name := range e.Names {
			short, _, _ := strings.Cut(twin.FoldName(name), ".")
			note(twin.FoldName(name))
			note(short)
		}
	}
	for i, e := range endpoints {
		for _, name := range namesOf[e.Host] {
			index[name] = append(index[name], i)
		}
	}
	return index
}

// only returns the endpoints of the host with this name, or none if several hosts have it.
func (h hostIndex) only(name string, endpoints []Endpoint) []int {
	found := h[twin.FoldName(name)]
	if slices.ContainsFunc(found, func(i int) bool { return endpoints[i].Host != endpoints[found[0]].Host }) {
		return nil
	}
	return found
}

func (s *site) findDevices(hosts hostIndex, endpoints []Endpoint) {
	byName := map[string]*device{}
	for i := range s.Firewalls {
		f := &s.Firewalls[i]
		d := byName[twin.FoldName(f.Name)]
		if d == nil {
			d = &device{name: f.Name, endpoints: hosts.only(f.Name, endpoints)}
			byName[twin.FoldName(f.Name)] = d
			s.devices = append(s.devices, d)
		}
		d.sets = append(d.sets, &ruleSet{Firewall: f})
		d.interfaces = append(d.interfaces, f.Interfaces...)
		d.addressed = slices.ContainsFunc(d.interfaces, func(i twin.FirewallInterface) bool { return len(i.Addresses) > 0 })
		d.router = d.router || d.routes(f, endpoints)
	}
	for _, d := range s.devices {
		if !d.router && len(d.endpoints) == 0 {
			s.warn("the rules of %q are not used: no single host has that name or address; name the file after its host", d.name)
		}
	}
}

// routes tells a router from a host that merely has a chain for forwarding, as every Linux machine does. Taking such
// a host for a router would close paths that do not lead through it.
func (d *device) routes(f *twin.Firewall, endpoints []Endpoint) bool {
	var role twin.HostRole
	if len(d.endpoints) > 0 {
		role = endpoints[d.endpoints[0]].Role
	}
	switch {
	case f.Forward == "":
		return false
	case d.addressed || f.Central || role == twin.RoleNetwork && len(d.endpoints) > 1 || f.Input == "":
		return true
	case f.Guests || role != "" && role != twin.RoleNetwork && len(d.endpoints) == 1:
		return false
	}
	// A router's rules make some exception to its default.
	chains := f.ChainsFrom(f.Forward)
	for _, c := range chains {
		open := chains[0].Default == twin.Allow
		if slices.ContainsFunc(c.Rules, func(r twin.FirewallRule) bool { return r.Verdict == twin.Allow || r.Verdict == twin.Deny && open }) {
			return true
		}
	}
	return len(f.Interfaces) > 0 // it hides a network behind its own address
}

// rules yields the rules of all the device's chains or, with transit, of those that connections through it meet.
func (d *device) rules(transit bool) iter.Seq[*twin.FirewallRule] {
	return func(yield func(*twin.FirewallRule) bool) {
		for _, set := range d.sets {
			chains := set.Chains
			if transit {
				chains = set.ChainsFrom(set.Translate, set.Forward)
			}
			for _, c := range chains {
				for i := range c.Rules {
					if !yield(&c.Rules[i]) {
						return
					}
				}
			}
		}
	}
}
