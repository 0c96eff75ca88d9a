package inventory

import (
	"slices"
	"strings"

	"glacis/internal/table"
	"glacis/internal/twin"
)

var (
	hostNames = []string{"hostname", "asset name", "device name", "computer name", "host", "asset", "device vm", "fqdn"}
	// These may as well head a table of anything else.
	vagueNames   = []string{"name", "device", "computer", "machine", "node", "virtual machine", "parent", "tag", "asset id"}
	addressNames = []string{
		"ip address", "ip addresses", "ip", "ips", "address", "addresses", "ip addr", "primary ip", "primary ip4", "primary ipv4",
		"ipv4 address", "ipv4", "primary ip6", "primary ipv6", "ipv6 address", "ipv6", "oob ip", "management ip", "mgmt ip",
		"secondary ip", "ip 1", "ip address 1", "ip 2", "ip address 2", "ip 3", "ip address 3",
	}
	roleNames   = []string{"role", "device role", "asset role", "function"}
	kindNames   = []string{"asset type", "device type", "type", "kind", "category", "class"}
	zoneNames   = []string{"zone", "zones", "security zone", "network zone", "cf zone", "segment", "zone 1"}
	purdueNames = []string{"purdue level", "purdue", "cf purdue level", "level"}
)

func isHosts(h table.Header) bool {
	if isModel(h) || h.Has("destination", "dst", "dest", "destination ip", "destination address", "destination zone", "plugin", "plugin id", "nvt name", "timestamp", "email") {
		return false
	}
	addressed, described := h.Has(addressNames...), h.Has(roleNames...) || h.Has(zoneNames...) || h.Has("purdue level", "purdue")
	switch {
	case h.Has(hostNames...):
		return addressed || described || h.Has(kindNames...) || h.Has("os", "operating system")
	case h.Has(vagueNames...) && !addressed:
		// Not a table of zones, which also has names, nor one of people and their roles.
		return !h.Has("prefix") && (h.Has(roleNames...) || !h.Has("network", "networks", "subnet", "subnets", "cidr")) &&
			(h.Has(zoneNames...) || h.Has("purdue level", "purdue") || described && h.Has("site", "status", "protocols", "criticality") || isServices(h))
	default:
		return addressed && (described || h.Has(vagueNames...) || h.Has("dns name", "mac", "mac address", "os"))
	}
}

// isServices recognises NetBox's export of services.
func isServices(h table.Header) bool { return h.Has("name") && h.Has("parent") && h.Has("ports") }

type columns struct {
	name, dnsName, iface, mac, mask, zone, internet int
	addresses, zones, elements                      []int
	role, kind, os, vendor, model                   int
	purdue, criticality, remote, controls           int
	protocols, ports, site, status                  int
}

func columnsOf(h table.Header) columns {
	c := columns{
		name:        h.Column(slices.Concat(hostNames[:4], vagueNames[:1], hostNames[4:], vagueNames[1:])...),
		dnsName:     h.Column("fqdn", "dns name", "dns"),
		iface:       h.Column("interface", "interface name", "interfaces", "nic"),
		mac:         h.Column("mac address", "mac", "mac addresses"),
		mask:        h.Column("netmask", "subnet mask", "mask", "prefix length"),
		zone:        h.Column(zoneNames...),
		internet:    h.Column("internet facing", "connected to wan", "internet", "exposed"),
		role:        h.Column(roleNames...),
		kind:        h.Column(kindNames...),
		os:          h.Column("os", "operating system", "platform"),
		vendor:      h.Column("vendor", "manufacturer", "make"),
		model:       h.Column("model", "product"),
		purdue:      h.Column(purdueNames...),
		criticality: h.Column("criticality", "cf criticality", "business criticality", "importance", "metric"),
		remote:      h.Column("remote access", "cf remote access", "remote"),
		controls:    h.Column("controls", "controllers", "programs", "operates"),
		protocols:   h.Column("protocols", "protocol", "services"),
		ports:       h.Column("ports", "port", "open ports"),
		site:        h.Column("site", "plant"),
		status:      h.Column("status"),
	}
	all := func(names ...string) (found []int) {
		for _, name := range names {
			for i, written := range h.Names { // a heading may repeat, once for each interface
				if table.Key(written) == table.Key(name) {
					found = append(found, i)
				}
			}
		}
		return found
	}
	for _, kind := range twin.ElementKinds {
		if kind == twin.Product { // that heading is for the host's own make
			c.elements = append(c.elements, h.Column("produces", "end product"))
		} else {
			c.elements = append(c.elements, h.Column(string(kind)))
		}
	}
	c.addresses = all(addressNames...)
	if c.zone >= 0 {
		c.zones = all(h.Names[c.zone], "zone 2", "zone 3")
	}
	// In NetBox's exports of interfaces and of services, "Name" is not the host's; in that of devices, "Type" is a model.
	owner := h.Column("device", "virtual machine")
	switch isName := c.name >= 0 && strings.EqualFold(h.Names[c.name], "name"); {
	case isName && owner >= 0 && h.Has("enabled", "mtu", "ip addresses"):
		c.name, c.iface, c.role, c.kind = owner, c.name, -1, -1
	case isName && isServices(h):
		c.name = h.Column("parent")
	case c.model < 0 && c.role >= 0 && h.Has("manufacturer"):
		c.model, c.kind = c.kind, -1
	}
	return c
}
