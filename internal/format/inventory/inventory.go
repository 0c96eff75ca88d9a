// Package inventory reads lists of hosts from CSV or xlsx: a team's own spreadsheet, NetBox's exports, and the
// workbooks of MITRE's CICAT. A host may have one row, or one for each interface. docs/inventory.md lists the columns.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// Reader reads all three.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return "inventory" }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool {
	return table.Sniff(head, func(h table.Header) bool { return isHosts(h) || isComponents(h) })
}

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	inv := inventory{Facts: &twin.Facts{}, remarks: map[string][]int{}}
	var model cicat
	err := table.Read(f, f.Name, func(h table.Header) bool { return isHosts(h) || isModel(h) }, func(t *table.Table) error {
		if isModel(t.Header) {
			model.read(t)
			return nil
		}
		t.FillMerged()
		for c := columnsOf(t.Header); t.Next(); {
			inv.readRow(t, &c)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	inv.keepSitesApart(f.Site)
	model.fill(&inv)
	if len(inv.Network.Hosts)+len(inv.Segmentation.Zones) == 0 {
		return nil, errors.New("the table has no row with a host's name or address")
	}
	for _, remark := range slices.Sorted(maps.Keys(inv.remarks)) {
		inv.Warnings = append(inv.Warnings, fmt.Sprintf("%s (%s)", remark, table.Lines(inv.remarks[remark])))
	}
	return []*twin.Facts{inv.Facts}, nil
}

type inventory struct {
	*twin.Facts
	sites   []string         // of each host
	remarks map[string][]int // with the lines that they concern
}

func (inv *inventory) remark(line int, text string) {
	inv.remarks[text] = append(inv.remarks[text], line)
}

// value returns the first of some cells that says anything.
func value(t *table.Table, columns ...int) string {
	for _, column := range columns {
		if text := t.Text(column); !table.Blank(text) {
			return text
		}
	}
	return ""
}

func (inv *inventory) readRow(t *table.Table, c *columns) {
	var h twin.Host
	for _, name := range []string{value(t, c.name), value(t, c.dnsName)} {
		if _, err := netip.ParseAddr(name); name != "" && err != nil && !slices.Contains(h.Names, name) {
			h.Names = append(h.Names, name)
		}
	}
	networks := addresses(t, c)
	if len(networks) == 1 && len(h.Names) > 0 && isNetwork(networks[0]) { // a table of VLANs has the same columns
		zone := twin.Zone{Name: cmp.Or(value(t, c.zone), h.Names[0]), Networks: networks}
		inv.Segmentation.Zones = append(inv.Segmentation.Zones, zone)
		return
	}
	role := value(t, c.role)
	switch {
	case len(h.Names) == 0 && len(networks) == 0:
		inv.remark(t.Line(), "rows with neither name nor address are left out")
		return
	case slices.Contains([]string{"planned", "decommissioned", "retired", "disposed"}, table.Key(t.Text(c.status))):
		inv.remark(t.Line(), "hosts that are planned or retired are left out")
		return
	case len(networks) == 0 && table.Key(role) == "patchpanel":
		return
	}
	h.Role = cmp.Or(twin.ParseHostRole(role), twin.ParseHostRole(value(t, c.kind)))
	h.Type = twin.ParseAssetType(role+" "+value(t, c.kind), h.Role)
	h.OS, h.Product = value(t, c.os), strings.TrimSpace(value(t, c.vendor)+" "+value(t, c.model))
	h.Controls = slices.DeleteFunc(t.List(c.controls), table.Blank)
	for i, column := range c.elements {
		for _, name := range slices.DeleteFunc(t.List(column), table.Blank) {
			h.Runs = append(h.Runs, twin.Element{Kind: twin.ElementKinds[i], Name: name})
		}
	}
	h.RemoteAccess = affirms(value(t, c.remote))
	var ok bool
	if h.Purdue, ok = purdue(value(t, c.purdue)); !ok {
		inv.remark(t.Line(), "a Purdue level that is not 0 to 5, or 3.5, is left out")
	}
	if h.Criticality, ok = criticality(value(t, c.criticality)); !ok {
		inv.remark(t.Line(), "a criticality that is not low, medium, high, critical or a positive number counts as ordinary")
	}
	if h.Services, ok = services(t, c); !ok {
		inv.remark(t.Line(), "a protocol with no known port is left out; write it like tcp/502")
	}
	h.Zone, h.Interfaces = interfaces(t, c, networks, h.Purdue)
	inv.Network.Hosts, inv.sites = append(inv.Network.Hosts, h), append(inv.sites, value(t, c.site))
}

func isNetwork(n netip.Prefix) bool {
	return n == n.Masked() && n.Addr().BitLen()-n.Bits() > 1 && n.Addr().Is4()
}

// addresses reads every address in a row. Words beside them, such as "DHCP" or "(mgmt)", are passed over.
func addresses(t *table.Table, c *columns) (networks []netip.Prefix) {
	for _, column := range append(slices.Clip(c.addresses), c.name) {
		for _, item := range t.List(column) {
			for word := range strings.FieldsSeq(item) {
				if word = strings.Trim(word, "()[]"); !looksLikeAddress(word) || strings.HasPrefix(word, "255.") {
					continue
				}
				if mask := value(t, c.mask); mask != "" && len(networks) == 0 && !strings.Contains(word, "/") {
					word += "/" + strings.TrimPrefix(mask, "/")
				}
				n, err := twin.ParseNetwork(word)
				if err != nil && column != c.name {
					t.Fail(column, err)
				}
				if err == nil && !n.Addr().IsUnspecified() && !slices.ContainsFunc(networks, func(m netip.Prefix) bool { return m.Addr() == n.Addr() }) {
					networks = append(networks, n)
				}
			}
		}
	}
	return networks
}

// interfaces pairs a row's addresses with its zones and interface names, where it lists as many of each.
func interfaces(t *table.Table, c *columns, networks []netip.Prefix, level string) (zone string, list []twin.Interface) {
	var zones []string
	for _, column := range c.zones {
		zones = append(zones, slices.DeleteFunc(t.List(column), table.Blank)...)
	}
	if len(networks) == 1 && len(c.zones) == 1 && len(zones) > 1 && !strings.ContainsAny(t.Raw(c.zone), ";|\n") {
		zones = []string{t.Text(c.zone)} // a name with a comma
	}
	if len(zones) == 0 && len(networks) == 0 && level != "" {
		zones = []string{"Level " + level}
	}
	count := max(len(networks), len(zones))
	if count == 0 && affirms(value(t, c.internet)) {
		count = 1
	}
	names, macs := t.List(c.iface), t.List(c.mac)
	for i := range count {
		var in twin.Interface
		if i < len(networks) {
			in.Address = networks[i].Addr()
		}
		// One zone for several addresses is that of the first, and of its IPv6 twin. For the others, networks decide.
		if i < len(zones) {
			in.Zone = zones[i]
		} else if len(zones) == 1 && in.Address.Is6() {
			in.Zone = zones[0]
		}
		if len(names) == count {
			in.Name = names[i]
		}
		if len(macs) == count && !table.Blank(macs[i]) {
			in.MAC = macs[i]
		}
		in.Internet = affirms(value(t, c.internet))
		list = append(list, in)
	}
	if len(zones) > 0 && len(networks) == 0 {
		zone = zones[0] // also for an address that a scan finds later
	}
	return zone, list
}

// keepSitesApart deals with a table that covers several sites. If the import is for one of them, the others' rows are
// left out. Otherwise hosts that share a name across sites get their site's name too, so that they stay distinct.
func (inv *inventory) keepSitesApart(site string) {
	hosts := inv.Network.Hosts
	if site != "" && slices.ContainsFunc(inv.sites, func(s string) bool { return strings.EqualFold(s, site) }) {
		inv.Network.Hosts = nil
		for i, s := range inv.sites {
			if s == "" || strings.EqualFold(s, site) {
				inv.Network.Hosts = append(inv.Network.Hosts, hosts[i])
			}
		}
		if left := len(hosts) - len(inv.Network.Hosts); left > 0 {
			inv.Warnings = append(inv.Warnings, fmt.Sprintf("rows of other sites are left out: %d", left))
		}
		return
	}
	siteOf, shared := map[any]string{}, map[any]bool{}
	note := func(key any, site string) {
		if first, ok := siteOf[key]; !ok {
			siteOf[key] = site
		} else if !strings.EqualFold(first, site) {
			shared[key] = true
		}
	}
	for i, h := range hosts {
		if inv.sites[i] == "" {
			continue
		}
		if len(h.Names) > 0 {
			note(strings.ToLower(h.Names[0]), inv.sites[i])
		}
		for _, in := range h.Interfaces {
			if in.Address.IsValid() {
				note(in.Address, inv.sites[i])
			}
		}
	}
	if len(shared) == 0 {
		return
	}
	rename := func(name, site string) string {
		if site != "" && shared[strings.ToLower(name)] {
			return name + " (" + site + ")"
		}
		return name
	}
	for i := range hosts {
		h := &hosts[i]
		if len(h.Names) == 0 && shared[h.Interfaces[0].Address] {
			h.Names = []string{strings.ReplaceAll(h.Interfaces[0].Address.String(), ".", "-") + " (" + inv.sites[i] + ")"}
		}
		for _, names := range [][]string{h.Names, h.Controls} {
			for k := range names {
				names[k] = rename(names[k], inv.sites[i])
			}
		}
	}
	inv.Warnings = append(inv.Warnings, "its sites reuse names or addresses; their hosts stay distinct but share one network, "+
		"so import the file once for each site, with --site and that site's name")
}
