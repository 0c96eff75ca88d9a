package network

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// writtenNames returns, for each host that the site's rules mention, the spelling that they use. Any name, address or
// id of a host will do, but one host must be spelled one way.
func (d *derivation) writtenNames(placed []bool) map[twin.NodeID]string {
	if len(d.o.Rules) == 0 {
		return nil
	}
	spellings := map[string]string{}
	var visit func(e datalog.Expr)
	visit = func(e datalog.Expr) {
		if e.Kind == datalog.Compound && len(e.Args) == 0 {
			spellings[strings.ToLower(e.Name)] = e.Name
		}
		for _, arg := range e.Args {
			visit(arg)
		}
	}
	for _, f := range d.o.Rules {
		_ = datalog.Parse(f.Name, f.Text, func(e datalog.Expr) error { visit(e); return nil }) // it has been loaded
	}
	delete(spellings, twin.InternetID)
	written, owner := map[twin.NodeID]string{}, map[string]twin.NodeID{}
	for i := range d.t.Nodes {
		n, node := &d.t.Nodes[i], twin.NodeID(i)
		if !placed[i] && n.Kind != twin.Computer {
			continue
		}
		for _, name := range slices.Concat([]string{n.ID, n.Name, n.ShortName()}, n.List(twin.AliasProp)) {
			spelling, used := spellings[strings.ToLower(name)]
			if !used || written[node] == spelling {
				continue
			}
			if other, taken := owner[spelling]; taken {
				d.Gaps = append(d.Gaps, fmt.Sprintf("In the site's rules %q means %s, not %s: write a host's id to be sure.", spelling, d.t.Nodes[other].ID, n.ID))
			} else if first, named := written[node]; named {
				d.Gaps = append(d.Gaps, fmt.Sprintf("The site's rules call one host both %q and %q; only the first is understood.", first, spelling))
			} else {
				written[node], owner[spelling] = spelling, node
			}
		}
	}
	return written
}

// describe states all that is known of a host, for the site's own rules to read, and returns all its ports.
func (d *derivation) describe(s *site, a *twin.Asset, segments []int32) (ports []twin.Port) {
	p, host := d.p, d.hostTerm[a.Node]
	role := a.Role
	if a.IsController() {
		role = twin.RoleController
	}
	p.Add(p.Pred("role", 2), host, p.Symbol(cmp.Or(string(role), "unknown")))
	for _, segment := range segments {
		p.Add(p.Pred("zone", 2), host, p.Symbol(strings.ToLower(s.Map.Segments[segment].Zone)))
	}
	for _, service := range a.Services {
		protocol, number := d.portTerms(service.Port)
		name := cmp.Or(strings.ToLower(service.Name), "unknown")
		p.Add(p.Pred("service", 4), host, p.Symbol(name), protocol, number)
		if name == "ssh" {
			name = "sshd" // as the base rules call it
		}
		p.Add(d.serviceInfo, host, p.Symbol(name), protocol, number, d.root)
		ports = append(ports, service.Port)
	}
	finding := p.Pred("finding", 4)
	for _, f := range a.Findings {
		protocol, number := d.portTerms(f.Port)
		v := &d.t.Network.Vulnerabilities[f.Vulnerability]
		p.Add(finding, host, p.Symbol(v.Check), protocol, number)
		for _, cve := range v.CVEs {
			p.Add(finding, host, p.Symbol(cve), protocol, number)
		}
	}
	return ports
}
