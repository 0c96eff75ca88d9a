package directory

import (
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Any account can make a computer authenticate to it by NTLM. The steps here are the services that accept such an
// authentication at second hand. Each needs the collection to show the weak setting; what was not collected about the
// computer that authenticates counts as Windows' default.

var smbPorts = []uint16{445}

func (e *estate) isOff(n twin.NodeID, setting string) bool {
	value, known := e.node(n).Bool(setting)
	return known && !value
}

// sendsNTLM reports whether a node is a computer that can be made to authenticate by NTLM.
func (e *estate) sendsNTLM(n twin.NodeID) bool {
	node := e.node(n)
	if node.Kind != twin.Computer || node.Is(twin.Disabled|twin.Deleted) || e.domain[n] == twin.None {
		return false
	}
	restricted, _ := node.Bool("restrictoutboundntlm")
	return !restricted && !e.isProtected(n)
}

// senders returns the computers within a principal that can be made to authenticate.
func (d *deriver) senders(principal twin.NodeID) []twin.NodeID {
	found, ok := d.sendersIn[principal]
	if !ok {
		for _, n := range d.within(principal).nodes {
			if d.sendsNTLM(n) {
				found = append(found, n)
			}
		}
		d.sendersIn[principal] = found
	}
	return found
}

// relayToSMB adds the step to a host that does not require signing, if another computer is among its administrators.
func (d *deriver) relayToSMB(admin grant, host twin.NodeID) {
	if !d.isOff(host, "smbsigning") {
		return
	}
	senders := d.senders(admin.who)
	i := slices.IndexFunc(senders, func(n twin.NodeID) bool { return n != host })
	if i < 0 {
		return
	}
	fixes := slices.Concat(d.fix("require-smb-signing", twin.None, d.domainOr(host, host), ""), admin.fixes)
	if len(senders) == 1 {
		fixes = append(fixes, d.soleWay(senders[0], admin.who)...)
	}
	d.addRemote(attack.Step{From: d.anyAccount(d.domain[senders[i]]), To: holds(host), Kind: d.kind("CoerceAndRelayNTLMToSMB"),
		Fixes: fixes, Fact: admin.fact, Note: "its administrator " + d.node(senders[i]).Label()}, host, smbPorts)
}

// relayToDirectory adds the steps to computers that run WebClient, whose authentication a controller would accept.
func (d *deriver) relayToDirectory() {
	for _, way := range []struct{ kind, available, protection, remedy string }{
		{"CoerceAndRelayNTLMToLDAP", "ldapavailable", "ldapsigning", "require-ldap-signing"},
		{"CoerceAndRelayNTLMToLDAPS", "ldapsavailable", "ldapsepa", "require-channel-binding"},
	} {
		open := map[twin.NodeID][]twin.NodeID{} // by domain
		for _, dc := range d.controllers {
			if d.isOff(dc, way.protection) && !d.isOff(dc, way.available) {
				open[d.domain[dc]] = append(open[d.domain[dc]], dc)
			}
		}
		for i := 0; len(open) > 0 && i < len(d.t.Nodes); i++ {
			n, domain := twin.NodeID(i), d.domain[i]
			if running, _ := d.node(n).Bool("webclientrunning"); !running || !d.sendsNTLM(n) {
				continue
			}
			if at := slices.IndexFunc(open[domain], func(dc twin.NodeID) bool { return dc != n }); at >= 0 {
				d.addRemote(attack.Step{From: d.anyAccount(domain), To: holds(n), Kind: d.kind(way.kind),
					Note:  "the controller " + d.node(open[domain][at]).Label(),
					Fixes: slices.Concat(d.fix(way.remedy, twin.None, domain, ""), d.fix("stop-webclient", twin.None, n, ""))}, n, smbPorts)
			}
		}
	}
}

// relayToAuthority adds ESC8 and ESC11: a CA that accepts relayed authentication issues any computer that may enrol a
// certificate for logon. The computers within each principal stand behind one hub.
func (d *deriver) relayToAuthority(ca *authority) {
	web, _ := d.node(ca.id).Bool("hasvulnerableendpoint")
	hubs := map[twin.NodeID]attack.State{}
	for _, way := range []struct {
		open         bool
		kind, remedy string
	}{
		{web, "CoerceAndRelayNTLMToADCS", "protect-web-enrolment"},
		{d.isOff(ca.id, "rpcencryptionenforced"), "CoerceAndRelayNTLMToADCSRPC", "encrypt-ca-requests"},
	} {
		for _, o := range ca.offers {
			if !way.open || len(ca.domains) == 0 || !o.kerberos || !o.unattended() {
				continue
			}
			for _, g := range o.holders {
				senders := d.senders(g.who)
				if len(senders) == 0 {
					continue
				}
				hub, ok := hubs[g.who]
				if !ok {
					hub = d.b.State(twin.None)
					hubs[g.who] = hub
					for _, n := range senders {
						if n != ca.host && slices.ContainsFunc(ca.domains, func(root twin.NodeID) bool { return d.sameForest(root, d.domain[n]) }) {
							d.addRemote(attack.Step{From: hub, To: holds(n)}, n, smbPorts)
						}
					}
				}
				// Computers need their certificates, so the fix is the CA's alone.
				d.b.Add(attack.Step{From: d.anyAccount(d.domain[senders[0]]), To: hub, Kind: d.kind(way.kind), Note: o.note, Fact: g.fact,
					Fixes: d.fix(way.remedy, twin.None, ca.id, "")})
			}
		}
	}
}
