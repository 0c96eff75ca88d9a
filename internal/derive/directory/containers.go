package directory

import (
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// containerSteps adds what follows from control of a container, a policy or a domain, and what controls a domain.
func (d *deriver) containerSteps() {
	contains := d.kind("Contains")
	for i := range d.t.Nodes {
		n, node := twin.NodeID(i), &d.t.Nodes[i]
		parent, domain := d.parent[n], d.domain[n]
		switch {
		case node.Is(twin.Deleted):
		case parent != twin.None && !node.Is(twin.ACLProtected):
			d.b.Add(attack.Step{From: holds(parent), To: holds(n), Kind: contains})
		case domain != twin.None && (parent != twin.None || node.Is(twin.Described) || d.identity[n].rid > 0):
			// Protected permissions stop inheritance, but not whoever has every secret of the domain.
			d.b.Add(attack.Step{From: holds(domain), To: holds(n), Kind: contains})
		}
		if node.Is(twin.AdminCount) && node.Is(twin.ACLProtected) {
			if template, ok := d.places.templates[domain]; ok {
				d.b.Add(attack.Step{From: holds(template), To: holds(n), Kind: d.kind("ProtectAdminGroups")})
			}
		}
		if domain != twin.None && d.isController(n) {
			d.b.Add(attack.Step{From: holds(n), To: holds(domain), Kind: d.kind("DCFor")})
		}
	}
	for i, link := range d.edges("GPLink") {
		policy := d.node(link.From)
		s := attack.Step{From: holds(link.From), To: d.policy(link.To, link.Is(twin.Enforced)), Kind: d.kind("GPLink"), Fact: fact(i)}
		if !strings.HasPrefix(strings.ToUpper(policy.Name), "DEFAULT DOMAIN ") {
			s.Fixes = d.fix("unlink-policy", link.From, link.To, "")
		}
		const allSettingsOff = 3
		if status, _ := policy.Int("gpostatus"); status == allSettingsOff {
			s.Probability, s.Note = d.b.Chance(s.Kind, 0.5), "the policy is switched off, but whoever can edit it can switch it on"
		}
		d.b.Add(s)
	}
	for _, domain := range d.domains {
		d.builtInSteps(domain)
	}
}

// administrators are the groups whose members run a domain.
var administrators = []int{ridDomainAdmins, ridEnterpriseAdmins, ridAdministrators}

// builtInSteps adds the control of a domain that built-in groups have without any access entry showing it.
func (d *deriver) builtInSteps(domain twin.NodeID) {
	in, _ := d.t.In(domain)
	for _, rid := range administrators {
		group, ok := d.builtInOf(domain, rid)
		if ok && !slices.ContainsFunc(in, func(e twin.Edge) bool { return e.From == group && rights[d.t.Words[e.Kind]]&rewrites != 0 }) {
			d.b.Add(attack.Step{From: holds(group), To: holds(domain), Kind: d.kind("Administers")})
		}
	}
	const serverOperators, printOperators, backupOperators = 549, 550, 551
	for _, rid := range []int{serverOperators, printOperators, backupOperators} {
		if group, ok := d.builtInOf(domain, rid); ok {
			d.b.Add(attack.Step{From: holds(group), To: holds(domain), Kind: d.kind("OperatesDC")})
		}
	}
}

type policyKey struct {
	container twin.NodeID
	enforced  bool
}

// policy returns the state of having a policy that applies in a container, and adds where that leads. A policy passes
// protected permissions, reaches no group, and stops at blocked inheritance unless its link is enforced.
func (d *deriver) policy(container twin.NodeID, enforced bool) attack.State {
	s, ok := d.policies[policyKey{container, enforced}]
	if ok {
		return s
	}
	s = d.b.State(container)
	d.policies[policyKey{container, enforced}] = s
	if enforced {
		d.b.Add(attack.Step{From: s, To: d.policy(container, false)})
	}
	contains := d.kind("Contains")
	for _, child := range d.children[container] {
		switch node := d.node(child); {
		case d.isAccount(child):
			if !enforced && !node.Is(twin.Disabled) {
				d.b.Add(attack.Step{From: s, To: holds(child), Kind: contains, Note: "the policy applies to it"})
			}
		case node.Kind == twin.SiteServer && !enforced:
			for i, e := range d.edges("ServerIs") {
				if e.From == child {
					d.b.Add(attack.Step{From: s, To: holds(e.To), Kind: d.kind("ServerIs"), Fact: fact(i)})
				}
			}
		case len(d.children[child]) > 0 && (enforced || !node.Is(twin.BlocksInheritance)):
			d.b.Add(attack.Step{From: s, To: d.policy(child, enforced), Kind: contains, Note: "the policy is inherited"})
		}
	}
	return s
}
