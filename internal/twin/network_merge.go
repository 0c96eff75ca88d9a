package twin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Kinds of node that come from scans and inventories. A host that the directory knows stays a Computer.
const (
	HostKind       = "Host"
	ControllerKind = "Controller"
	InternetKind   = "Internet"
)

// InternetID is the id of the node that stands for everything outside. A twin has it once it has an asset.
const InternetID = "internet"

// maxDoubts is how many doubtful matches are spelled out.
const maxDoubts = 20

// Asset is what all sources together say about one host in one site. A directory computer that several sites see has
// an asset in each.
type Asset struct {
	Host // its findings point into the twin's Network.Vulnerabilities
	Node NodeID
	Site string
	// Scanned is set if some scan has looked for its vulnerabilities. Without that, no findings means nothing.
	Scanned bool
	// Probed is set if some scan has looked at the ports of all control protocols.
	Probed bool
}

// mergeNetwork makes the twin's assets, and a node for each that the directory does not know.
func mergeNetwork(t *Twin, oldestFirst []Source) {
	sites := t.gatherRecords(oldestFirst)
	if len(sites) == 0 {
		return
	}
	doubts := 0
	doubt := func(format string, args ...any) {
		if doubts++; doubts <= maxDoubts {
			t.Warnings = append(t.Warnings, "Doubtful match, kept apart: "+fmt.Sprintf(format, args...)+
				". If they are one host, give its full DNS name and address in the inventory.")
		}
	}
	var hosts []*identity
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		hosts = append(hosts, identify(sites[site], doubt)...)
	}
	computers := joinDirectory(t, hosts, doubt)
	if doubts > maxDoubts {
		t.Warnings = append(t.Warnings, fmt.Sprintf("%d more doubtful matches were kept apart.", doubts-maxDoubts))
	}

	t.Assets = make([]Asset, len(hosts))
	t.Nodes = slices.Grow(t.Nodes, len(hosts)+1)
	var f folder
	var roaming []string
	for i, id := range hosts {
		id.oldestFirst()
		t.Assets[i] = f.fold(id.records, t.Network.Vulnerabilities)
		t.place(&t.Assets[i], computers[i], id.records[len(id.records)-1].order)
		if first := id.records[0].address(); !id.has(func(r *record) bool { return r.scan == nil }) &&
			id.has(func(r *record) bool { return r.address().BitLen() == first.BitLen() && r.address() != first }) {
			roaming = append(roaming, t.Assets[i].Label())
		}
	}
	if len(roaming) > 0 {
		t.Warnings = append(t.Warnings, fmt.Sprintf("Hosts scanned under one DNS name at several addresses are taken to have "+
			"them all, and so to bridge their zones: %d, such as %s.", len(roaming), roaming[0]))
	}
	internet := &t.Nodes[t.Node(InternetID)]
	internet.Name, internet.Kind, internet.Flags = InternetID, InternetKind, internet.Flags|Described
}

// gatherRecords lists each site's records, and gives the twin each scanner's newest description of each check, and
// the flows of all captures.
func (t *Twin) gatherRecords(sources []Source) map[string][]*record {
	sites, known, flows := map[string][]*record{}, map[[4]string]int32{}, map[DataFlow]int{}
	for order := range sources {
		s := &sources[order]
		for _, facts := range s.Facts {
			n := &facts.Network
			merged := make([]int32, len(n.Vulnerabilities))
			for i, v := range n.Vulnerabilities {
				key := [4]string{s.Format, v.Check, v.Title, v.Vector}
				at, ok := known[key]
				if !ok {
					at = int32(len(known))
					known[key], t.Network.Vulnerabilities = at, append(t.Network.Vulnerabilities, v)
				}
				t.Network.Vulnerabilities[at], merged[i] = v, at
			}
			for _, flow := range n.Traffic {
				flow.Site = s.Site
				key := DataFlow{Site: s.Site, From: flow.From, To: flow.To, Port: flow.Port}
				if at, seen := flows[key]; seen {
					old := &t.Network.Traffic[at]
					old.Last, old.Messages, old.Writes, old.Protocol = flow.Last, old.Messages+flow.Messages, old.Writes || flow.Writes, cmp.Or(flow.Protocol, old.Protocol)
				} else {
					flows[key], t.Network.Traffic = len(t.Network.Traffic), append(t.Network.Traffic, flow)
				}
			}
			records := make([]record, len(n.Hosts))
			for i := range n.Hosts {
				records[i] = record{&n.Hosts[i], s, order, n.Scan, merged, usefulNames(&n.Hosts[i]), nil}
				sites[s.Site] = append(sites[s.Site], &records[i])
			}
		}
	}
	return sites
}

// place gives an asset its node, and lets users find that by every name and address.
func (t *Twin) place(a *Asset, computer NodeID, source int) {
	aliases, name := a.Aliases(), a.Label()
	if a.Site != "" {
		for _, alias := range slices.Clone(aliases) {
			aliases = append(aliases, a.Site+"/"+alias)
		}
	}
	if a.Node = computer; computer == None {
		base := "host:" + strings.ToLower(strings.TrimPrefix(a.Site+"/", "/")+name)
		id := base
		if _, taken := t.ByID(id); taken {
			id = base + "@" + firstAddress(&a.Host)
		}
		if _, taken := t.ByID(id); taken {
			id = fmt.Sprintf("%s#%d", base, len(t.Nodes))
		}
		a.Node = t.Node(id)
		n := &t.Nodes[a.Node]
		n.Name, n.Kind, n.Flags, n.Source = name, HostKind, Described, int32(source)
		if a.IsController() {
			n.Kind = ControllerKind
		}
	}
	n := &t.Nodes[a.Node]
	n.Props = slices.Clone(n.Props) // they may still be a source's own
	n.SetProp(AliasProp, strings.Join(append(n.List(AliasProp), aliases...), "\n"))
}

func firstAddress(h *Host) string { return (&record{Host: h}).address().String() }

// Aliases returns the host's names and then its addresses.
func (h *Host) Aliases() []string {
	aliases := slices.Clone(h.Names)
	for _, i := range h.Interfaces {
		if i.Address.IsValid() {
			aliases = append(aliases, i.Address.String())
		}
	}
	return aliases
}

// Label is the host's preferred name, or its address if it has none.
func (h *Host) Label() string {
	if len(h.Names) > 0 {
		return h.Names[0]
	}
	return firstAddress(h)
}

// IsController reports whether the host runs a physical process: by its stated role, or else because it answers on
// a control protocol and is no Windows machine.
func (h *Host) IsController() bool {
	if h.Role != "" {
		return h.Role == RoleController
	}
	return !strings.Contains(h.OS, "Windows") && slices.ContainsFunc(h.Services, func(s Service) bool {
		_, control := s.ControlProtocol()
		return control
	})
}

// held is a fact with the record that gave it.
type held[T any] struct {
	fact T
	from *record
}

// folder applies a host's records in the order of time. Its buffers serve host after host.
type folder struct {
	interfaces []held[Interface]
	services   []held[Service]
	findings   []held[Finding]
}

func (f *folder) fold(records []*record, vulnerabilities []Vulnerability) Asset {
	a := Asset{Site: records[0].source.Site}
	f.interfaces, f.services, f.findings = f.interfaces[:0], f.services[:0], f.findings[:0]
	for i, r := range records {
		if i == 0 || r.source != records[i-1].source || r.scan != nil {
			f.forget(r, vulnerabilities)
		}
		a.describe(r, i > 0 && r.source == records[i-1].source)
		for _, in := range r.Interfaces {
			f.interfaces = append(f.interfaces, held[Interface]{in, r})
		}
		for _, s := range r.Services {
			f.services = append(f.services, held[Service]{s, r})
		}
		for _, found := range r.Findings {
			found.Vulnerability, found.Source = r.vulnerabilities[found.Vulnerability], uint16(r.order)
			f.findings = append(f.findings, held[Finding]{found, r})
		}
	}
	for _, in := range f.interfaces {
		a.connect(in.fact)
	}
	a.Services = distinct(f.services, func(a, b Service) int { return ComparePorts(a.Port, b.Port) },
		func(old, newer Service) Service {
			if newer.Product == "" {
				newer.Product, newer.CPE = old.Product, old.CPE
			}
			newer.Name = cmp.Or(newer.Name, old.Name)
			return newer
		})
	a.Findings = distinct(f.findings, func(a, b Finding) int {
		return cmp.Or(ComparePorts(a.Port, b.Port), cmp.Compare(a.Vulnerability, b.Vulnerability))
	}, func(_, newer Finding) Finding { return newer })
	return a
}

// forget drops what a newer record replaces: an inventory what older inventories said, a scan what it could have seen.
func (f *folder) forget(r *record, vulnerabilities []Vulnerability) {
	relisted := func(old *record) bool { return r.scan == nil && old.scan == nil && r.replaces(old) }
	f.interfaces = slices.DeleteFunc(f.interfaces, func(i held[Interface]) bool {
		return r.address().IsValid() && relisted(i.from)
	})
	f.services = slices.DeleteFunc(f.services, func(s held[Service]) bool {
		return len(r.Services) > 0 && relisted(s.from) || r.foundClosed(s.from, s.fact.Port)
	})
	f.findings = slices.DeleteFunc(f.findings, func(found held[Finding]) bool {
		return r.couldSee(found.from, found.fact, &vulnerabilities[found.fact.Vulnerability])
	})
}

// ComparePorts orders ports as the services and findings of an asset are ordered.
func ComparePorts(a, b Port) int {
	return cmp.Or(cmp.Compare(a.Transport, b.Transport), cmp.Compare(a.Number, b.Number))
}

// distinct sorts facts and joins the equal ones, older first.
func distinct[T any](all []held[T], compare func(a, b T) int, join func(old, newer T) T) []T {
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b held[T]) int { return compare(a.fact, b.fact) })
	facts := make([]T, 0, len(all))
	for _, h := range all {
		if last := len(facts) - 1; last >= 0 && compare(facts[last], h.fact) == 0 {
			facts[last] = join(facts[last], h.fact)
		} else {
			facts = append(facts, h.fact)
		}
	}
	return facts
}

// describe takes over what a newer record states. Further rows of one inventory add to its first.
func (a *Asset) describe(r *record, sameSource bool) {
	for i, name := range r.Names {
		if firstLabel(strings.ToLower(name)) == "localhost" && r.address().IsValid() && !r.address().IsLoopback() {
			continue
		}
		a.Names = slices.DeleteFunc(a.Names, func(old string) bool { return r.scan == nil && strings.EqualFold(old, name) })
		if r.scan == nil { // people know a host by the name in their inventory
			a.Names = slices.Insert(a.Names, min(i, len(a.Names)), name)
		} else if !slices.ContainsFunc(a.Names, func(old string) bool { return strings.EqualFold(old, name) }) {
			a.Names = append(a.Names, name)
		}
	}
	a.OS, a.Product, a.Role = cmp.Or(r.OS, a.OS), cmp.Or(r.Product, a.Product), cmp.Or(r.Role, a.Role)
	a.Zone, a.Purdue, a.Criticality = cmp.Or(r.Zone, a.Zone), cmp.Or(r.Purdue, a.Purdue), cmp.Or(r.Criticality, a.Criticality)
	if r.Role != "" || r.Type != "" {
		a.Type = r.Type
	}
	a.RemoteAccess = a.RemoteAccess || r.RemoteAccess
	if !sameSource && len(r.Controls) > 0 {
		a.Controls = nil
	}
	a.Controls = append(a.Controls, r.Controls...)
	if !sameSource && len(r.Runs) > 0 {
		a.Runs = nil
	}
	a.Runs = append(a.Runs, r.Runs...)
	if r.scan != nil {
		a.Seen = cmp.Or(r.Seen, r.source.Collected)
		a.Scanned, a.Credentialed = a.Scanned || !r.scan.Partial || len(r.Findings) > 0, a.Credentialed || r.Credentialed
		a.Probed = a.Probed || r.probedControlPorts()
	}
}

func (a *Asset) connect(in Interface) {
	for i := range a.Interfaces {
		old := &a.Interfaces[i]
		if old.Address == in.Address && (in.Address.IsValid() || old.Zone == in.Zone) {
			old.Name, old.MAC, old.Zone = cmp.Or(in.Name, old.Name), cmp.Or(in.MAC, old.MAC), cmp.Or(in.Zone, old.Zone)
			old.Internet = old.Internet || in.Internet
			return
		}
	}
	a.Interfaces = append(a.Interfaces, in)
}
