// Package flows reads the tables that describe a network without being any firewall's own: allowed flows, as a list
// or as a grid of zones; the networks of each zone; and routes. One workbook may hold them all.
package flows

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"glacis/internal/format"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// Reader reads these tables from CSV or xlsx.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return "flow matrix, zones or routes" }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool {
	return table.Sniff(head, isListed) || len(findGrids(head)) > 0
}

func isListed(h table.Header) bool { return isFlows(h) || isRoutes(h) || isZones(h) }

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	facts := &twin.Facts{}
	s := &facts.Segmentation
	grids := findGrids(f.Head)
	err := table.Read(f, f.Name, func(h table.Header) bool { return grids.has(h) || isListed(h) }, func(t *table.Table) error {
		switch {
		case isFlows(t.Header):
			readFlows(t, facts)
		case grids.has(t.Header):
			readGrid(t, grids[signature(t.Header)], facts)
		case isRoutes(t.Header):
			readRoutes(t, s)
		default:
			readZones(t, f.Site, s)
		}
		return nil
	})
	if err == nil && len(s.Flows)+len(s.Zones)+len(s.Routes) == 0 {
		err = errors.New("the table has no flows, zones or routes")
	}
	return []*twin.Facts{facts}, err
}

var (
	zoneNames    = []string{"zone", "zone name", "security zone", "segment", "name", "vlan name", "network name", "vlan"}
	networkNames = []string{"network", "networks", "subnet", "subnets", "cidr", "prefix", "prefixes", "ip range", "range", "network address"}
	maskNames    = []string{"netmask", "mask", "subnet mask", "prefix length"}
	hostNames    = []string{"host", "hostname", "router", "device", "asset", "asset name", "device name"}
)

func isZones(h table.Header) bool {
	return h.Has(networkNames...) && (h.Has(zoneNames...) || h.Has("prefix") && h.Has("status")) &&
		!h.Has(hostNames...) && !h.Has("ip", "ip address", "ip addresses", "address", "os") && !HasEnds(h) &&
		(h.Has("prefix") || !h.Has("role"))
}

func readZones(t *table.Table, site string, s *twin.Segmentation) {
	t.FillMerged()
	name, networks, mask := t.Column(zoneNames...), t.Column(networkNames...), t.Column(maskNames...)
	users, status, where := t.Column("users", "user zone"), t.Column("status"), t.Column("site", "scope")
	all, here := []twin.Zone{}, []twin.Zone{}
	above := ""
	for t.Next() {
		if table.Key(t.Text(status)) == "container" { // NetBox's sum of smaller prefixes
			continue
		}
		z := twin.Zone{Name: t.Text(name)}
		z.Users, _ = t.Bool(users)
		for _, item := range t.List(networks) {
			if !table.Blank(item) {
				z.Networks = append(z.Networks, networksIn(t, networks, item, t.Text(mask))...)
			}
		}
		switch {
		case status >= 0 && !t.Has("zone") && len(z.Networks) > 0: // a VLAN's name repeats at every site
			z.Name = strings.TrimSpace(z.Name + " " + z.Networks[0].String())
		case z.Name == "" && above == "":
			t.Fail(name, errors.New("the zone has no name"))
		}
		z.Name = cmp.Or(z.Name, above)
		if above, all = z.Name, append(all, z); site != "" && strings.EqualFold(t.Text(where), site) {
			here = append(here, z)
		}
	}
	if len(here) > 0 {
		all = here
	}
	s.Zones = append(s.Zones, all...)
}

func networksIn(t *table.Table, column int, text, mask string) []netip.Prefix {
	if !strings.ContainsAny(text, "/-") && !table.Blank(mask) {
		text += "/" + strings.TrimPrefix(mask, "/")
	}
	networks, err := twin.ParseNetworks(text)
	if err != nil {
		t.Fail(column, err)
	}
	return networks
}

func isRoutes(h table.Header) bool {
	return h.Has(hostNames...) && h.Has("destination") && h.Has("gateway", "next hop") && h.Has("interface")
}

func readRoutes(t *table.Table, s *twin.Segmentation) {
	host, to, mask, side := t.Column(hostNames...), t.Column("destination"), t.Column(maskNames...), t.Column("interface")
	for t.Next() {
		network := t.Text(to)
		if strings.EqualFold(network, "default") {
			network = "0.0.0.0/0"
		}
		if t.Text(host) == "" {
			t.Fail(host, fmt.Errorf("the route to %.40q belongs to no host", network))
		}
		for _, n := range networksIn(t, to, network, t.Text(mask)) {
			s.Routes = append(s.Routes, twin.Route{Host: t.Text(host), Network: n, Interface: t.Text(side)})
		}
	}
}
