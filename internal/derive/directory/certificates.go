package directory

import (
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// certificateSteps adds the ways in which certificate services let one account log on as another. They lead to the
// domain that holds the forest's certificate stores, and from there over the trusts to the rest of the forest.
func (d *deriver) certificateSteps() {
	all := d.authorities()
	var noRegistry, noBinding []string
	renamings := renamings{deriver: d, byKey: map[renamingKey]*renaming{}}
	for _, ca := range all {
		managed := d.managementSteps(ca)
		if _, known := d.node(ca.id).Bool("isuserspecifiessanenabled"); !known && len(ca.domains) > 0 {
			noRegistry = append(noRegistry, d.node(ca.id).ShortName())
		}
		for _, domain := range ca.domains {
			c := issuing{d, ca, domain, d.bindingOf(domain)}
			if c.byName == notCollected || c.tlsByName == notCollected {
				noBinding = append(noBinding, d.node(domain).Label())
			}
			note := "the CA " + d.node(ca.id).ShortName()
			d.b.Add(attack.Step{From: managed, To: holds(domain), Kind: d.kind("ADCSESC7"), Note: note})
			if ca.host != twin.None {
				d.b.Add(attack.Step{From: holds(ca.host), To: holds(domain), Kind: d.kind("GoldenCert"), Note: note})
			}
			for _, o := range ca.offers {
				c.suppliedSubject(o)
				c.templateControl(o)
				c.requestedName(o)
				c.onBehalf(o, all)
				c.linkedGroups(o)
				renamings.collect(c, o)
			}
		}
		d.relayToAuthority(ca)
	}
	renamings.addSteps()
	slices.Sort(noBinding)
	d.gap(len(noRegistry) > 0, "The registry of the CA %s was not collected, so ESC6 paths may be missing and its permissions are approximate.", few(noRegistry))
	d.gap(len(noBinding) > 0, "Certificate mapping was not collected on every controller in the forest of %s, so ESC6b, ESC9 and ESC10 paths may be missing.",
		few(slices.Compact(noBinding)))
}

// managementSteps adds the CA's two roles, and returns the state of being its administrator.
func (d *deriver) managementSteps(ca *authority) attack.State {
	managed := d.b.State(ca.id)
	d.b.Add(attack.Step{From: managed, To: holds(ca.id)})
	d.addAll(d.authorityGrants(ca, "ManageCA"), attack.Step{To: managed, Kind: d.kind("ManageCA")})
	d.addAll(d.authorityGrants(ca, "ManageCertificates"), attack.Step{To: holds(ca.id), Kind: d.kind("ManageCertificates")})
	return managed
}

// addAll adds a step from each holder, with the holder's fixes after the step's own.
func (d *deriver) addAll(holders []grant, s attack.Step) {
	common := s.Fixes
	for _, g := range holders {
		s.From, s.Fixes, s.Fact = holds(g.who), slices.Concat(common, g.fixes), g.fact
		d.b.Add(s)
	}
}

// issuing is a CA together with a domain that trusts it for logon.
type issuing struct {
	*deriver
	ca     *authority
	domain twin.NodeID
	binding
}

// add adds a step to the domain from each holder but the forest's own administrators. They may enrol in anything by
// default, and a path that ends with their doing so would blame a template for control that they have anyway.
func (c issuing) add(kind, note string, holders []grant, fixes ...[]attack.FixID) {
	holders = slices.DeleteFunc(slices.Clone(holders), func(g grant) bool {
		rid := c.identity[g.who].rid
		return (rid == ridDomainAdmins || rid == ridEnterpriseAdmins || rid == ridAdministrators) && c.sameForest(c.estate.domain[g.who], c.domain)
	})
	c.addAll(holders, attack.Step{To: holds(c.domain), Kind: c.kind(kind), Note: note, Fixes: slices.Concat(fixes...)})
}

// templateFix returns the change of a template's setting. A version 1 template can only be replaced.
func (d *deriver) templateFix(o *offer, remedy string) []attack.FixID {
	if o.first {
		return d.fix("replace-template", o.id, o.ca.id, "")
	}
	return d.fix(remedy, twin.None, o.id, "")
}

// suppliedSubject is ESC1, and its variant in which the requester can also give the approval that is asked for.
func (c issuing) suppliedSubject(o *offer) {
	if !o.kerberos || !o.suppliesSubject || o.signatures > 0 {
		return
	}
	fix := c.templateFix(o, "build-subject")
	if o.approval {
		c.add("ADCSESC7", o.note, c.together(o.holders, c.authorityGrants(c.ca, "ManageCertificates")), fix)
	} else {
		c.add("ADCSESC1", o.note, o.holders, fix)
	}
}

// templateControl is ESC4: rights on a template that are enough to give it the settings of ESC1.
func (c issuing) templateControl(o *offer) {
	ways := c.together(c.grants(o.id, "GenericAll", "WriteDacl", "WriteOwner", "Owns"), c.ca.enrollers)
	ways = append(ways, c.together(c.grants(o.id, "GenericWrite"), o.holders)...)
	if o.kerberos && o.signatures == 0 {
		name, approval := c.grants(o.id, "WritePKINameFlag"), c.grants(o.id, "WritePKIEnrollmentFlag")
		if !o.approval {
			ways = append(ways, c.together(name, o.holders)...)
		}
		if o.suppliesSubject {
			ways = append(ways, c.together(approval, o.holders)...)
		}
		ways = append(ways, c.together(name, approval, o.holders)...)
	}
	c.add("ADCSESC4", o.note, fewest(ways))
}

// requestedName is ESC6 and ESC16: the CA takes any name from a request, and the SID of whoever enrolled does not give
// it away, because the template or the CA leaves it out or a controller does not look at it.
func (c issuing) requestedName(o *offer) {
	if takesNames, _ := c.node(c.ca.id).Bool("isuserspecifiessanenabled"); !takesNames || !o.unattended() {
		return
	}
	holders, fix := c.ableToEnrol(o, o.holders), c.fix("refuse-requested-names", twin.None, c.ca.id, "")
	if o.kerberos && o.noExtension {
		c.add("ADCSESC6a", o.note, holders, fix)
	} else if o.kerberos && c.ignoresSID == yes {
		c.add("ADCSESC6a", o.note, holders, fix, c.fix("enforce-strong-binding", twin.None, c.domain, ""))
	}
	if o.schannel && c.tlsByName == yes {
		c.add("ADCSESC6b", o.note, holders, fix, c.fix("end-name-mapping", twin.None, c.domain, ""))
	}
	if o.kerberos && c.omitsExtension() {
		c.add("ADCSESC16", o.note, holders, fix, c.fix("restore-ca-extension", twin.None, c.ca.id, ""))
	}
}

func (c issuing) omitsExtension() bool {
	return slices.Contains(c.node(c.ca.id).List("disabledextensions"), securityExtension)
}

// onBehalf is ESC3: one template makes its holder an enrolment agent, and this one takes an agent's word.
func (c issuing) onBehalf(o *offer, all []*authority) {
	if !o.kerberos || o.approval || !o.takesAgent {
		return
	}
	requesters, restrict := o.holders, c.fix("restrict-agents", twin.None, c.ca.id, "")
	if restricted, _ := c.node(c.ca.id).Bool("hasenrollmentagentrestrictions"); restricted {
		requesters = c.together(requesters, c.acceptedAgents(o))
	}
	for _, ca := range all {
		for _, a := range ca.offers {
			if (a.agent || a.anyUse && o.first) && a.unattended() && slices.Contains(ca.domains, c.domain) {
				c.add("ADCSESC3", "agent "+a.note+", then "+o.note, c.together(c.ableToEnrol(a, a.holders), requesters),
					c.templateFix(a, "require-approval"), restrict)
			}
		}
	}
}

// acceptedAgents returns whom a CA with restrictions accepts as an agent for a template.
func (c issuing) acceptedAgents(o *offer) []grant {
	var agents []grant
	for _, e := range c.edges("AcceptsAgent") {
		if only := c.t.Words[e.Detail]; e.From == c.ca.id && (only == "" || only == c.node(o.id).ID) {
			agents = append(agents, grant{who: e.To})
		}
	}
	for _, e := range c.into(o.id, "DelegatedEnrollmentAgent") { // as BloodHound's own graph has it
		agents = append(agents, grant{who: e.From})
	}
	return agents
}

// linkedGroups is ESC13: the template carries an issuance policy that stands for membership of a group.
func (c issuing) linkedGroups(o *offer) {
	if !o.kerberos || !o.unattended() {
		return
	}
	for _, link := range c.edges("OIDGroupLink") {
		policy := c.node(link.From)
		oid := slices.Concat(policy.List("certtemplateoid"), policy.List("oid"))
		if len(oid) > 0 && slices.Contains(c.node(o.id).List("certificatepolicy"), oid[0]) && c.sameForest(c.domainOr(link.To, c.domain), c.domain) {
			c.addAll(c.ableToEnrol(o, o.holders), attack.Step{To: holds(link.To), Kind: c.kind("ADCSESC13"),
				Note:  o.note + ", with the policy " + policy.ShortName(),
				Fixes: slices.Concat(c.templateFix(o, "require-approval"), c.fix("unlink-issuance-policy", link.From, link.To, ""))})
		}
	}
}

// hasHostName reports whether an account can have the DNS name that some templates put in the certificate.
func (e *estate) hasHostName(account twin.NodeID) bool {
	node := e.node(account)
	return node.Kind == twin.Computer || node.Is(twin.ManagedAccount) || strings.HasSuffix(node.ShortName(), "$")
}

// ableToEnrol leaves out of the holders the users for whom the template would need a DNS name.
func (e *estate) ableToEnrol(o *offer, holders []grant) []grant {
	if !o.needsHostName {
		return holders
	}
	var able []grant
	for _, g := range holders {
		for _, g.who = range e.withoutUsers(g.who) {
			able = append(able, g)
		}
	}
	return able
}

// withoutUsers returns the largest parts of a principal that hold no ordinary user.
func (e *estate) withoutUsers(principal twin.NodeID) []twin.NodeID {
	if parts, ok := e.hostParts[principal]; ok {
		return parts
	}
	if e.hasUsers == nil {
		e.hasUsers = make([]bool, len(e.t.Nodes))
		var waiting []twin.NodeID
		for i := range e.t.Nodes {
			if n := twin.NodeID(i); e.node(n).Kind == twin.User && !e.hasHostName(n) || e.identity[n].rid == ridDomainUsers {
				e.hasUsers[n], waiting = true, append(waiting, n)
			}
		}
		for ; len(waiting) > 0; waiting = waiting[1:] {
			for _, i := range e.groupsOf(waiting[0]) {
				if group := e.links[i].group; !e.hasUsers[group] {
					e.hasUsers[group], waiting = true, append(waiting, group)
				}
			}
		}
	}
	var parts []twin.NodeID
	seen := map[twin.NodeID]bool{principal: true}
	for waiting := []twin.NodeID{principal}; len(waiting) > 0; waiting = waiting[1:] {
		if !e.hasUsers[waiting[0]] {
			parts = append(parts, waiting[0])
			continue
		}
		for _, l := range e.membersOf(waiting[0]) {
			if (!e.hasUsers[l.member] || !e.isAccount(l.member)) && !seen[l.member] {
				seen[l.member], waiting = true, append(waiting, l.member)
			}
		}
	}
	e.hostParts[principal] = parts
	return parts
}
