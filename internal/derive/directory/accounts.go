package directory

import (
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// accountSteps adds the ways in which any account can get at the password of another.
func (d *deriver) accountSteps() {
	for i := range d.t.Nodes {
		n, node := twin.NodeID(i), &d.t.Nodes[i]
		exposed := node.List(twin.PasswordProp)
		for _, attribute := range exposed {
			d.Passwords = append(d.Passwords, Password{n, attribute})
		}
		if d.identity[n].rid == ridDomainComputers && d.domain[n] != twin.None {
			if quota, _ := d.node(d.domain[n]).Int("machineaccountquota"); quota > 0 {
				d.b.Add(attack.Step{From: d.anyAccount(d.domain[n]), To: holds(n), Kind: d.kind("CreateComputer"),
					Fixes: d.fix("end-computer-quota", twin.None, d.domain[n], "")})
			}
		}
		if node.Kind != twin.User || node.Is(twin.Disabled|twin.Deleted|twin.ManagedAccount) || d.domain[n] == twin.None {
			continue
		}
		add := func(name string, factor float64, what string) {
			kind := d.kind(name)
			d.b.Add(attack.Step{From: d.anyAccount(d.domain[n]), To: holds(n), Kind: kind, Probability: d.b.Chance(kind, factor),
				Fixes: d.fix(d.b.Table.Kinds[kind].Remedy, n, twin.None, what)})
		}
		if len(exposed) > 0 {
			add("ExposedPassword", 1, strings.Join(exposed, " and "))
		}
		if d.identity[n].rid == ridGuest && node.Known&twin.Disabled != 0 {
			d.b.Add(attack.Step{From: d.anyAccount(d.domain[n]), To: holds(n), Kind: d.kind("ClaimSpecialIdentity"),
				Fixes: d.fix("disable-guest", n, twin.None, ""), Note: "the guest account is enabled, and has no password by default"})
		}
		if node.Is(twin.HasSPN) && d.identity[n].rid != ridKerberos && !strings.HasSuffix(node.ShortName(), "$") {
			add("Kerberoast", 1, "")
		}
		if node.Is(twin.NoPreauth) && d.isProtected(n) {
			add("ASREPRoast", protectedFactor, "") // only the slow cipher is allowed
		} else if node.Is(twin.NoPreauth) {
			add("ASREPRoast", 1, "")
		}
	}
}

// withoutTransition is how much harder constrained delegation is when it may not start from another protocol.
const withoutTransition = 0.7

func (d *deriver) delegationSteps() {
	for _, way := range [][2]string{{"AllowedToDelegate", "remove-delegation"}, {"AllowedToAct", "remove-resource-delegation"}} {
		for i, e := range d.edges(way[0]) {
			if d.node(e.To).Is(twin.Disabled) || d.resistsDelegation(e.To) {
				continue
			}
			s := attack.Step{From: holds(e.From), To: holds(e.To), Kind: d.kind(way[0]), Fact: fact(i), Fixes: d.fix(way[1], e.From, e.To, "")}
			if from := d.node(e.From); way[0] == "AllowedToDelegate" && from.Known&^from.Flags&twin.ProtocolTransition != 0 {
				s.Probability, s.Note = d.b.Chance(s.Kind, withoutTransition), "Kerberos only"
			}
			d.addRemote(s, e.To, adminPorts)
		}
	}
	for i := range d.t.Nodes {
		n, node := twin.NodeID(i), &d.t.Nodes[i]
		if node.Is(twin.Unconstrained) && !node.Is(twin.Disabled|twin.Deleted) && d.domain[n] != twin.None &&
			!d.isController(n) && d.hasDelegableController(d.domain[n]) {
			d.b.Add(attack.Step{From: holds(n), To: holds(d.domain[n]), Kind: d.kind("CoerceToTGT"),
				Fixes: d.fix("end-unconstrained-delegation", n, twin.None, "")})
		}
	}
}

// hasDelegableController reports whether a controller of the domain would hand its identity to a delegating service.
func (e *estate) hasDelegableController(domain twin.NodeID) bool {
	known := false
	for _, dc := range e.controllers {
		if e.domain[dc] == domain {
			if known = true; !e.cannotBeDelegated(dc) {
				return true
			}
		}
	}
	return !known
}

// cannotBeDelegated reports whether no service can act on an account's behalf. Protected Users does not do that for
// the built-in Administrator.
func (e *estate) cannotBeDelegated(n twin.NodeID) bool {
	return e.node(n).Is(twin.Sensitive) || e.identity[n].rid != ridAdministrator && e.isProtected(n)
}

// resistsDelegation reports whether a host's administrators are all known, and none can be acted for. A domain
// controller never resists, since its own account is worth as much as an administrator's.
func (e *estate) resistsDelegation(host twin.NodeID) bool {
	if e.node(host).Seen&twin.LocalAdmins == 0 || e.isController(host) {
		return false
	}
	resisting := false
	for _, admin := range e.into(host, "AdminTo") {
		if slices.ContainsFunc(e.within(admin.From).nodes, func(n twin.NodeID) bool {
			node := e.node(n)
			if !e.isAccount(n) {
				return node.Seen&twin.Members == 0
			}
			resisting = resisting || e.cannotBeDelegated(n)
			return !node.Is(twin.Disabled) && !e.cannotBeDelegated(n)
		}) {
			return false
		}
	}
	return resisting
}
