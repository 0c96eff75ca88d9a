// Package pfsense reads the config.xml of pfSense and OPNsense: interfaces, static routes, aliases, filter rules, port
// forwards and one-to-one NAT. pf lets the last matching rule decide unless one is "quick", so the rules are put in the
// order in which the first match gives the same verdict.
package pfsense

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

// maxSize is far above a real configuration, even one with its graphs' data inside.
const maxSize = 256 << 20

// Reader reads both products' files.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return "pfSense or OPNsense" }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool {
	root := scan.Root(head)
	return root == "pfsense" || root == "opnsense"
}

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	content := &io.LimitedReader{R: f, N: maxSize}
	decoder := xml.NewDecoder(content)
	decoder.Entity = xml.HTMLEntity
	// A file with a byte-order mark is in UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	c := converter{file: f.Name, members: map[string][]string{}, aliases: map[string]alias{}, resolved: map[string]twin.Addresses{}}
	if err := decoder.Decode(&c.config); content.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MB", maxSize>>20)
	} else if err != nil {
		return nil, err
	}
	for _, a := range slices.Concat(c.Aliases, c.NewAliases) {
		c.aliases[a.Name] = a
	}
	c.firewall = twin.Firewall{Name: cmp.Or(strings.TrimSpace(c.Hostname), f.Name), Translate: "NAT", Input: "filter", Forward: "filter"}
	c.readInterfaces()
	nat, passes := c.translations()
	filter := twin.Chain{Name: "filter", Default: twin.Deny, Rules: slices.Concat(passes, c.builtInRules(), c.filterRules())}
	if c.FilterOff.on() {
		filter, nat = twin.Chain{Name: "filter", Default: twin.Allow}, nil
		c.warn("filtering is switched off, so everything passes")
	}
	c.firewall.Chains = []twin.Chain{filter, {Name: "NAT", Default: twin.Allow, Rules: nat}}
	facts := &twin.Facts{Warnings: c.warnings}
	facts.Segmentation.Firewalls = []twin.Firewall{c.firewall}
	return []*twin.Facts{facts}, c.err
}

type converter struct {
	config
	file     string
	firewall twin.Firewall
	members  map[string][]string // of each group of interfaces
	aliases  map[string]alias
	resolved map[string]twin.Addresses
	warnings []string
	err      error
}

func (c *converter) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

func (c *converter) side(name string) *twin.FirewallInterface {
	if i := slices.IndexFunc(c.firewall.Interfaces, func(i twin.FirewallInterface) bool { return i.Name == name }); i >= 0 {
		return &c.firewall.Interfaces[i]
	}
	return nil
}

func (c *converter) readInterfaces() {
	addTo := func(side *twin.FirewallInterface, address, bits string) {
		if network, err := twin.ParseNetwork(address + "/" + bits); err == nil && side != nil {
			side.Addresses = append(side.Addresses, network)
		}
	}
	for _, i := range c.Interfaces.List {
		name := i.XMLName.Local
		if i.Device == "lo0" || i.Type == "group" || !i.Enable.on() && name != "wan" && name != "lan" {
			continue
		}
		side := twin.FirewallInterface{Name: name, Label: cmp.Or(strings.TrimSpace(i.Description), strings.ToUpper(name))}
		addTo(&side, i.Address, i.Bits)
		dynamic := len(side.Addresses) == 0
		addTo(&side, i.Address6, i.Bits6)
		side.Outside = name == "wan" || i.Gateway != "" && !dynamic || dynamic && i.Address != ""
		side.Public = side.Outside && dynamic && i.BlockPrivate.on()
		c.firewall.Interfaces = append(c.firewall.Interfaces, side)
	}
	if len(c.firewall.Interfaces) == 0 {
		c.firewall.Interfaces = []twin.FirewallInterface{{Name: "wan", Outside: true}}
		c.warn("it has no interfaces, so the firewall is taken to stand between the networks that its rules name")
	}
	for _, v := range c.VirtualAddresses {
		addTo(c.side(v.Interface), v.Address, v.Bits)
	}
	for _, g := range c.Groups {
		c.members[g.Name] = items(g.Members)
	}
	for _, r := range c.Routes {
		for _, g := range slices.Concat(c.Gateways, c.NewGateways) {
			if side := c.side(g.Interface); g.Name == r.Gateway && side != nil && !r.Disabled.on() {
				side.Routed = append(side.Routed, c.addresses(r.Network).Networks()...)
			}
		}
	}
}
