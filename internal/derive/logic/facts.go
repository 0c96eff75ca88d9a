package logic

import (
	"slices"
	"strconv"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// What the facts behind a step say about it: how hard it is, what to call it, and how to remove it.

// ratings reads cvss(Vulnerability, Rating) as a factor on the probability of a step of medium difficulty. A rating is
// the access complexity (l, m or h), as MulVAL's converters write it, or a base score, of which 6 counts as medium.
func ratings(p *datalog.Program) map[string]float64 {
	byComplexity := map[string]float64{"l": 1.5, "low": 1.5, "m": 1, "medium": 1, "h": 1.0 / 3, "high": 1.0 / 3}
	factors := map[string]float64{}
	for cvss, row := p.Pred("cvss", 2), 0; row < cvss.Len(); row++ {
		flaw, rating := p.Name(cvss.Fact(row)[0]), strings.ToLower(p.Name(cvss.Fact(row)[1]))
		factor := byComplexity[rating]
		if score, err := strconv.ParseFloat(rating, 64); err == nil && score > 0 && score <= 10 {
			factor = score / 6
		}
		if factor > factors[flaw] {
			factors[flaw] = factor
		}
	}
	return factors
}

func is(a datalog.Atom, name string, arity int) bool {
	return a.Pred.Name == name && len(a.Args) == arity
}

func isVulnerability(a datalog.Atom) bool { return is(a, "vulExists", 5) || is(a, "vulExists", 3) }

func (c *conversion) difficulty(a datalog.Atom) float64 {
	if !isVulnerability(a) {
		return 1
	}
	flaw := c.p.Name(a.Args[1])
	if factor, rated := c.ratings[flaw]; rated {
		return factor
	}
	c.unrated[flaw] = true
	return 1
}

func (c *conversion) flaw(a datalog.Atom) string {
	if a.Args[1].IsVariable() {
		return "the supposed vulnerability in " + c.p.Name(a.Args[2])
	}
	return c.p.Name(a.Args[1])
}

// service names a protocol and port, either of which may be a variable.
func (c *conversion) service(protocol, port datalog.Term) string {
	switch {
	case !port.IsVariable():
		return strings.TrimPrefix(c.p.Name(protocol)+"/", "_/") + c.p.Name(port)
	case !protocol.IsVariable():
		return "every " + c.p.Name(protocol) + " port"
	}
	return "every port"
}

func (c *conversion) note(a datalog.Atom) string {
	switch {
	case isVulnerability(a):
		return c.flaw(a)
	case is(a, "networkServiceInfo", 5):
		return c.p.Name(a.Args[1]) + " on " + c.service(a.Args[2], a.Args[3])
	case is(a, "nfsExportInfo", 4):
		return c.p.Name(a.Args[1])
	case is(a, "nfsMounted", 5), is(a, "canAccessFile", 4) && !a.Args[3].IsVariable():
		return c.p.Name(a.Args[3])
	}
	return ""
}

const noFix attack.FixID = -1

func (c *conversion) appendFix(fixes []attack.FixID, n datalog.Node) []attack.FixID {
	id, done := c.fixes[n]
	if !done {
		id = noFix
		if fix, ok := c.fix(c.g.Atom(n)); ok {
			id = c.b.Fix(fix)
		}
		c.fixes[n] = id
	}
	if id == noFix {
		return fixes
	}
	return append(fixes, id)
}

// fix returns the action that makes a fact untrue, if there is one that may be offered.
func (c *conversion) fix(a datalog.Atom) (attack.Fix, bool) {
	named := true
	node := func(among map[string]twin.NodeID, arg int) twin.NodeID {
		n, ok := among[c.p.Name(a.Args[arg])]
		named = named && ok
		return n
	}
	var f attack.Fix
	var remedy string
	switch {
	case isVulnerability(a):
		remedy, f = "patch-program", attack.Fix{Who: twin.None, Where: node(c.Hosts, 0), What: c.flaw(a)}
		if asset := c.Known[f.Where]; asset != nil && asset.IsController() {
			f.Flags = attack.Outage
		}
	case is(a, "hacl", 4) && a.Args[1].IsVariable():
		remedy, f = "confine-host", attack.Fix{Who: node(c.Hosts, 0), Where: twin.None, What: c.service(a.Args[2], a.Args[3])}
	case is(a, "hacl", 4):
		remedy, f = "remove-flow", attack.Fix{Who: node(c.Hosts, 0), Where: node(c.Hosts, 1), What: c.service(a.Args[2], a.Args[3])}
	case is(a, "hasAccount", 3):
		remedy, f = "remove-account", attack.Fix{Who: node(c.People, 0), Where: node(c.Hosts, 1)}
	case is(a, "nfsExportInfo", 4):
		remedy, f = "withdraw-share", attack.Fix{Who: node(c.Hosts, 3), Where: node(c.Hosts, 0), What: c.p.Name(a.Args[1])}
		if c.p.Name(a.Args[2]) == "write" {
			f.What += " for writing"
		}
	case is(a, "nfsMounted", 5):
		remedy, f = "unmount-share", attack.Fix{Who: node(c.Hosts, 0), Where: node(c.Hosts, 2), What: c.p.Name(a.Args[3])}
	}
	if remedy == "" || !named || f.Who == f.Where || a.Pred.Name == "hacl" && c.runsPlant(a, f) {
		return f, false
	}
	f.Remedy = c.b.Table.Remedy(remedy)
	return f, true
}

// runsPlant reports whether a flow may carry control traffic, which no fix may stop.
func (c *conversion) runsPlant(flow datalog.Atom, f attack.Fix) bool {
	if c.plant == nil {
		c.findPlant()
	}
	protocol, port := flow.Args[2], flow.Args[3]
	return c.entryClass(f.Who) != attack.Internet && (c.inPlant(f.Who) || c.inPlant(f.Where) ||
		c.controls(protocol) || c.controls(port) ||
		port.IsVariable() && c.plant[f.Where] || f.Where == twin.None && len(c.plant) > 0)
}

func (c *conversion) inPlant(n twin.NodeID) bool {
	asset := c.Known[n]
	return asset != nil && (asset.IsController() || asset.Role == twin.RoleHMI)
}

// controls reports whether a term is the name or the port of a control protocol.
func (c *conversion) controls(t datalog.Term) bool {
	named, _ := twin.ProtocolNamed(c.p.Name(t))
	port, _ := strconv.Atoi(c.p.Name(t))
	return named.Control && port == 0 || slices.ContainsFunc(twin.Protocols, func(p twin.Protocol) bool {
		return p.Control && int(p.Port.Number) == port
	})
}

// findPlant lists the hosts that a flow to every host or port may control.
func (c *conversion) findPlant() {
	c.plant = map[twin.NodeID]bool{}
	for n := range c.Known {
		if c.inPlant(n) {
			c.plant[n] = true
		}
	}
	for services, row := c.p.Pred("networkServiceInfo", 5), 0; row < services.Len(); row++ {
		if fact := services.Fact(row); slices.ContainsFunc(fact[1:4], c.controls) {
			c.plant[c.subject(datalog.Atom{Pred: services, Args: fact[:1]})] = true
		}
	}
}
