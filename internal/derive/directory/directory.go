// Package directory derives the attack graph's steps from Active Directory's facts.
//
// Holding a user is acting as it, holding a group is having its rights, holding a computer is administering it, and
// holding a container, policy or domain is controlling it. Each step carries the fix that removes it at the place that
// grants it, and no fix at all if Active Directory needs it.
package directory

import (
	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Options adjust the derivation to a site.
type Options struct {
	// Reach returns the state in which an intruder can connect to a host on any of the TCP ports, and false if the
	// host counts as reachable from anywhere. It may be nil.
	Reach func(host twin.NodeID, ports ...uint16) (attack.State, bool)
	// Tiers are the user's own, most protected first. The first extends Tier Zero.
	Tiers [][]twin.NodeID
	// Declared are the kinds of edge that the site file makes steps, whatever their collector says.
	Declared map[attack.KindID]bool
}

// NoTier is the tier of a node that is in none.
const NoTier = 255

// Result is what the derivation knows beside its steps.
type Result struct {
	attack.Defaults
	Tier      []uint8       // of each node; 0 is Tier Zero
	Admins    []twin.NodeID // the enabled accounts of Tier Zero, which are no entries
	Passwords []Password
}

// Password is a likely password in an attribute that every account can read. Its value is never read in.
type Password struct {
	Node      twin.NodeID
	Attribute string
}

// deriver is one derivation.
type deriver struct {
	*estate
	Options
	Result
	b *attack.Builder

	policies  map[policyKey]attack.State
	everyone  map[twin.NodeID]attack.State // by domain: the state of having any account that the domain accepts
	oneFix    [1]attack.FixID              // see only
	places    places
	sendersIn map[twin.NodeID][]twin.NodeID // see senders
}

// Derive adds the directory's steps to the builder.
func Derive(b *attack.Builder, t *twin.Twin, o Options) Result {
	d := &deriver{estate: newEstate(t), Options: o, b: b, policies: map[policyKey]attack.State{},
		sendersIn: map[twin.NodeID][]twin.NodeID{}}
	b.Grow(len(t.Edges)*3/5, len(t.Edges)/3)
	d.Tier = d.tiers()
	d.membershipSteps()
	d.rightSteps()
	d.replicationSteps()
	d.containerSteps()
	d.localGroupSteps()
	d.logonSteps()
	d.sqlSteps()
	d.accountSteps()
	d.delegationSteps()
	d.trustSteps()
	d.certificateSteps()
	d.relayToDirectory()
	d.otherSteps()
	d.entriesAndTargets()
	d.findGaps()
	return d.Result
}

func holds(n twin.NodeID) attack.State { return attack.Holds(n) }

// fact is how a step refers to the edge at this position.
func fact(position int) int32 { return int32(position + 1) }

func (d *deriver) kind(name string) attack.KindID { return d.b.Table.Kind(name) }

// fix returns a fix as a step's list of fixes.
func (d *deriver) fix(remedy string, who, where twin.NodeID, what string) []attack.FixID {
	return []attack.FixID{d.b.Fix(attack.Fix{Remedy: d.b.Table.Remedy(remedy), Who: who, Where: where, What: what})}
}

// only returns a list of this one fix, or none for -1, without allocating. It is valid until the next call.
func (d *deriver) only(f attack.FixID) []attack.FixID {
	if d.oneFix[0] = f; f < 0 {
		return nil
	}
	return d.oneFix[:]
}

// The TCP ports over which each kind of access to a host is used.
var (
	adminPorts  = []uint16{445, 135, 3389, 5985, 5986}
	accessPorts = map[string][]uint16{
		"AdminTo": adminPorts, "CanRDP": {3389}, "CanPSRemote": {5985, 5986}, "ExecuteDCOM": {135}, "SQLAdmin": {1433},
	}
)

// addRemote adds a step that works only from somewhere that reaches the host.
func (d *deriver) addRemote(s attack.Step, host twin.NodeID, ports []uint16) {
	if d.Reach != nil {
		if reached, needed := d.Reach(host, ports...); needed {
			s.Also = append(s.Also, reached)
		}
	}
	d.b.Add(s)
}

func (d *deriver) entriesAndTargets() {
	accounts, users := map[twin.NodeID]int{}, 0
	for i := range d.t.Nodes {
		if d.t.Nodes[i].Kind == twin.User {
			users++
		}
	}
	d.Entries = make([]attack.Entry, 0, users)
	for i := range d.t.Nodes {
		n, node := twin.NodeID(i), &d.t.Nodes[i]
		if node.Kind != twin.User || node.Is(twin.Deleted) || d.identity[n].wellKnown {
			continue
		}
		if node.Is(twin.Described) {
			accounts[d.domain[n]]++
		}
		if !node.Is(twin.Disabled) && d.Tier[n] != 0 {
			d.Entries = append(d.Entries, attack.Entry{Node: n, Class: attack.Accounts})
		} else if !node.Is(twin.Disabled) {
			d.Admins = append(d.Admins, n)
		}
	}
	for _, domain := range d.domains {
		target := attack.Target{Node: domain, Group: attack.Directory}
		switch {
		case accounts[domain] == 0 && !d.node(domain).Is(twin.Described):
			target.Unassessed = "the domain was not collected"
		case accounts[domain] == 0:
			target.Unassessed = "its accounts were not collected"
		case !d.hasRights[domain]:
			target.Unassessed = "its permissions were not collected"
		}
		d.Targets = append(d.Targets, target)
	}
}
