package directory

import (
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// replicationSteps adds the steps that take two replication rights on a domain.
func (d *deriver) replicationSteps() {
	withLAPS := map[twin.NodeID][]twin.NodeID{}
	for n := range d.t.Nodes {
		if node := &d.t.Nodes[n]; node.Is(twin.HasLAPS) && !node.Is(twin.Disabled) {
			withLAPS[d.domain[n]] = append(withLAPS[d.domain[n]], twin.NodeID(n))
		}
	}
	for _, domain := range d.domains {
		secrets, filtered, changes := d.grants(domain, "GetChangesAll"), d.grants(domain, "GetChangesInFilteredSet"), d.grants(domain, "GetChanges")
		for _, g := range d.together(secrets, changes) {
			d.b.Add(attack.Step{From: holds(g.who), To: holds(domain), Kind: d.kind("DCSync"), Fixes: g.fixes, Fact: g.fact})
		}
		d.syncAfterJoining(domain, secrets, changes)
		d.syncAfterJoining(domain, changes, secrets)
		if len(withLAPS[domain]) == 0 {
			continue
		}
		hub := d.b.State(twin.None)
		for _, g := range d.together(filtered, changes) {
			d.b.Add(attack.Step{From: holds(g.who), To: hub, Kind: d.kind("SyncLAPSPassword"), Fixes: g.fixes, Fact: g.fact})
		}
		for _, host := range withLAPS[domain] {
			d.addRemote(attack.Step{From: hub, To: holds(host)}, host, adminPorts)
		}
	}
}

// syncAfterJoining adds DCSync for those who hold one of its rights, and can join a group that has the other.
func (d *deriver) syncAfterJoining(domain twin.NodeID, held, joinable []grant) {
	for _, right := range joinable {
		if d.places.needed[right.who] { // whoever can join such a group has the domain anyway
			continue
		}
		for _, group := range d.within(right.who).nodes {
			if d.node(group).Kind != twin.Group {
				continue
			}
			// A group that has both rights has a step of its own.
			lacking := slices.DeleteFunc(slices.Clone(held), func(g grant) bool { return d.within(g.who).contains(group) })
			joiners := d.grants(group, "AddSelf", "AddMember", "GenericAll", "GenericWrite", "WriteDacl", "WriteOwner", "Owns")
			for _, g := range d.together(slices.DeleteFunc(joiners, func(g grant) bool { return d.places.needed[g.who] }), lacking) {
				d.b.Add(attack.Step{From: holds(g.who), To: holds(domain), Kind: d.kind("DCSync"), Fixes: slices.Concat(right.fixes, g.fixes), Fact: right.fact,
					Probability: d.b.Chance(d.kind("DCSync"), d.b.Chance(d.kind("GenericWrite"), 1)), Note: "after joining " + d.node(group).Label()})
			}
		}
	}
}
