package twin

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// record is one source's word on one host.
type record struct {
	*Host
	source          *Source
	order           int   // of the source, oldest first
	scan            *Scan // nil in an inventory
	vulnerabilities []int32
	names           []string      // in lower case, without those that every host has
	open            map[Port]bool // made by lists
}

func (r *record) label() string {
	var parts []string
	if len(r.Names) > 0 {
		parts = append(parts, r.Names[0])
	}
	if a := r.address(); a.IsValid() {
		parts = append(parts, a.String())
	}
	return strings.Join(parts, " at ")
}

func (r *record) address() netip.Addr {
	for _, i := range r.Interfaces {
		if i.Address.IsValid() {
			return i.Address
		}
	}
	return netip.Addr{}
}

// identity is the records that are known to describe one host.
type identity struct {
	records []*record
	names   []string
	located bool // some record gives an address
}

func (id *identity) has(test func(*record) bool) bool { return slices.ContainsFunc(id.records, test) }

// identities decides which records of one site describe the same host. It joins only what the evidence settles, and
// hands every other likeness to doubt.
type identities struct {
	all       []*identity
	byAddress map[netip.Addr][]*identity
	byName    map[string][]*identity // by full name, and by the first label of a DNS name with a dot appended
	doubt     func(format string, args ...any)
}

// maxLookAlikes bounds the hosts remembered under one name or address, so that a thousand "ubuntu"s cost no more
// than a thousand names. Two are enough to make a match doubtful.
const maxLookAlikes = 8

// identify places inventories first, since they know which interfaces belong together, and bare addresses last, when
// it is known whose they are.
func identify(records []*record, doubt func(string, ...any)) []*identity {
	ids := identities{
		byAddress: make(map[netip.Addr][]*identity, len(records)),
		byName:    make(map[string][]*identity, len(records)),
		doubt:     doubt,
	}
	turn := func(r *record) int {
		switch {
		case len(r.names) == 0:
			return 2
		case r.scan != nil:
			return 1
		}
		return 0
	}
	for t := range 3 {
		for _, r := range records {
			if turn(r) == t {
				ids.add(r, ids.match(r))
			}
		}
	}
	return ids.all
}

func (ids *identities) match(r *record) *identity {
	var sure, likely []*identity
	consider := func(id *identity, isSure bool) {
		if isSure && !slices.Contains(sure, id) {
			sure = append(sure, id)
		} else if !isSure {
			likely = append(likely, id)
		}
	}
	for _, name := range r.names {
		short, _, qualified := strings.Cut(name, ".")
		for _, id := range ids.byName[name] {
			// Scanners report default names such as "ubuntu"; an inventory's names are its keys.
			consider(id, qualified || !id.located || !r.address().IsValid() || r.scan == nil)
		}
		other := short + "."
		if qualified {
			other = short
		}
		for _, id := range ids.byName[other] {
			consider(id, (!id.located || !r.address().IsValid()) && !rivals(r.names, id.names))
		}
	}
	named := len(sure) > 0 || len(likely) > 0
	for _, i := range r.Interfaces {
		for _, id := range ids.byAddress[i.Address] {
			consider(id, sameAtAddress(r, id, named))
		}
	}
	if r.scan == nil {
		// An inventory's rows of one name are one host, whoever else claims an address of theirs.
		for _, id := range sure {
			if len(r.names) > 0 && slices.Contains(id.names, r.names[0]) {
				return id
			}
		}
	}
	if len(sure) == 1 {
		return sure[0]
	}
	if others := append(sure, likely...); len(others) > 0 {
		ids.doubt("%s (%s) may be %s (%s)", r.label(), r.source.Name, others[0].records[0].label(), others[0].records[0].source.Name)
	}
	return nil
}

// sameAtAddress reports whether a record is the host that has its address. Addresses are reused, so names must not
// speak against it; named says that the record's name is known already.
func sameAtAddress(r *record, id *identity, named bool) bool {
	switch {
	case len(r.names) == 0 || len(id.names) == 0:
		return true
	case shareShortName(r.names, id.names):
		return !rivals(r.names, id.names) || r.scan != nil
	case r.scan == nil || named:
		return false
	}
	// One scan sees one machine under several names, and an inventory's label need not be the name on the wire.
	return id.has(func(old *record) bool { return old.source == r.source }) ||
		!rivals(r.names, id.names) && !id.has(func(old *record) bool { return old.scan != nil && len(old.names) > 0 })
}

// rivals reports whether both sides have DNS names, and none in common.
func rivals(a, b []string) bool {
	return slices.ContainsFunc(a, isQualified) && slices.ContainsFunc(b, isQualified) &&
		!slices.ContainsFunc(a, func(name string) bool { return isQualified(name) && slices.Contains(b, name) })
}

func isQualified(name string) bool { return strings.Contains(name, ".") }

func firstLabel(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}

func shareShortName(a, b []string) bool {
	return slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return firstLabel(x) == firstLabel(y) })
	})
}

func (ids *identities) add(r *record, id *identity) {
	if id == nil {
		id = &identity{}
		ids.all = append(ids.all, id)
	}
	id.records = append(id.records, r)
	for _, name := range r.names {
		if !slices.Contains(id.names, name) {
			id.names = append(id.names, name)
			remember(ids.byName, name, id)
			if isQualified(name) {
				remember(ids.byName, name[:strings.IndexByte(name, '.')+1], id)
			}
		}
	}
	for _, i := range r.Interfaces {
		if i.Address.IsValid() {
			id.located = true
			remember(ids.byAddress, i.Address, id)
		}
	}
}

func remember[K comparable](index map[K][]*identity, key K, id *identity) {
	if known := index[key]; len(known) < maxLookAlikes && !slices.Contains(known, id) {
		index[key] = append(known, id)
	}
}

func usefulNames(h *Host) []string {
	var names []string
	for _, name := range h.Names {
		if name = strings.TrimSuffix(strings.ToLower(name), "."); name != "" && firstLabel(name) != "localhost" {
			names = append(names, name)
		}
	}
	return names
}

// joinDirectory returns the directory's computer for each host, or None. A DNS name settles it. A bare name does only
// if the host has no DNS name, one computer bears the name and no other host claims that computer.
func joinDirectory(t *Twin, hosts []*identity, doubt func(string, ...any)) []NodeID {
	byName, byShortName := map[string][]NodeID{}, map[string][]NodeID{}
	for i := range t.Nodes {
		if n := &t.Nodes[i]; n.Kind == Computer && n.Name != "" && !n.Is(Deleted) {
			name := strings.ToLower(n.Name)
			byName[name] = append(byName[name], NodeID(i))
			byShortName[firstLabel(name)] = append(byShortName[firstLabel(name)], NodeID(i))
		}
	}
	joined, settled, claims := make([]NodeID, len(hosts)), make([]bool, len(hosts)), map[NodeID]int{}
	for i, id := range hosts {
		var exact, alike []NodeID
		for _, name := range id.names {
			if isQualified(name) {
				exact = append(exact, byName[name]...)
			}
			alike = append(alike, byShortName[firstLabel(name)]...)
		}
		settled[i] = len(exact) > 0
		if settled[i] {
			alike = exact
		}
		slices.Sort(alike)
		alike = preferEnabled(t, slices.Compact(alike))
		joined[i] = None
		if len(alike) == 1 && (settled[i] || !slices.ContainsFunc(id.names, func(name string) bool {
			return isQualified(name) && len(byShortName[firstLabel(name)]) > 0
		})) {
			joined[i] = alike[0]
			claims[alike[0]]++
		} else if len(alike) > 0 {
			doubt("%s may be the directory's %s", id.records[0].label(), nodeNames(t, alike))
		}
	}
	for i, n := range joined {
		if n != None && !settled[i] && claims[n] > 1 {
			doubt("%s%s is one of %d hosts that may be the directory's %s",
				hosts[i].records[0].label(), inSite(hosts[i].records[0].source.Site), claims[n], t.Nodes[n].Name)
			joined[i] = None
		}
	}
	return joined
}

// preferEnabled drops the disabled accounts that a rebuilt computer leaves behind.
func preferEnabled(t *Twin, nodes []NodeID) []NodeID {
	if len(nodes) > 1 {
		if enabled := slices.DeleteFunc(slices.Clone(nodes), func(n NodeID) bool { return t.Nodes[n].Is(Disabled) }); len(enabled) > 0 {
			return enabled
		}
	}
	return nodes
}

func nodeNames(t *Twin, nodes []NodeID) string {
	var names []string
	for _, n := range nodes[:min(len(nodes), 3)] {
		names = append(names, t.Nodes[n].Name)
	}
	return strings.Join(names, " or ")
}

func inSite(site string) string {
	if site == "" {
		return ""
	}
	return fmt.Sprintf(" in site %s", site)
}

// oldestFirst restores the order of time, which identify gave up.
func (id *identity) oldestFirst() {
	slices.SortStableFunc(id.records, func(a, b *record) int { return cmp.Compare(a.order, b.order) })
}
