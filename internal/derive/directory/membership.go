package directory

import (
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// link says that whoever acts as member has the rights of group.
type link struct {
	member, group twin.NodeID
	edge          int32        // its position in the twin, or -1 for a membership that Windows implies
	fix           attack.FixID // or -1
}

// membership is who has whose rights: groups, primary groups, the well-known groups and SID history.
type membership struct {
	links    []link // by group
	groupAt  []int32
	upward   []int32 // positions in links, by member
	memberAt []int32
	closures map[twin.NodeID]*closure
	meetings map[[2]twin.NodeID][]twin.NodeID
}

func (e *estate) newMembership() *membership {
	m := &membership{closures: map[twin.NodeID]*closure{}, meetings: map[[2]twin.NodeID][]twin.NodeID{}}
	const roomForImplied = 4096
	all := make([]link, 0, e.count("MemberOf")+roomForImplied)
	for _, kind := range []string{"MemberOf", "MemberOfLocalGroup", "HasSIDHistory"} {
		for i, edge := range e.edges(kind) {
			all = append(all, link{edge.From, edge.To, int32(i), -1})
		}
	}
	all = append(all, e.impliedLinks(all)...)
	var order []int32
	m.groupAt, order = positionsBy(len(e.t.Nodes), all, func(l link) twin.NodeID { return l.group })
	m.links = make([]link, len(all))
	for i, from := range order {
		m.links[i] = all[from]
	}
	m.memberAt, m.upward = positionsBy(len(e.t.Nodes), m.links, func(l link) twin.NodeID { return l.member })
	return m
}

// positionsBy sorts the positions of links by a node: those of node n are order[at[n]:at[n+1]].
func positionsBy(nodes int, links []link, key func(link) twin.NodeID) (at, order []int32) {
	at, order = make([]int32, nodes+2), make([]int32, len(links))
	for _, l := range links {
		at[key(l)+2]++
	}
	for n := range nodes {
		at[n+2] += at[n+1]
	}
	for i, l := range links {
		order[at[key(l)+1]] = int32(i)
		at[key(l)+1]++
	}
	return at, order
}

func (m *membership) membersOf(group twin.NodeID) []link {
	return m.links[m.groupAt[group]:m.groupAt[group+1]]
}

func (m *membership) groupsOf(member twin.NodeID) []int32 {
	return m.upward[m.memberAt[member]:m.memberAt[member+1]]
}

// ownAccounts returns, by domain, the fewest nodes that stand for all of its accounts: Domain Users, Domain Computers,
// and the accounts that are in neither.
func (e *estate) ownAccounts(links []link) map[twin.NodeID][]twin.NodeID {
	own, covered := map[twin.NodeID][]twin.NodeID{}, make([]bool, len(e.t.Nodes))
	isRoot := func(n twin.NodeID) bool {
		return e.identity[n].rid == ridDomainUsers || e.identity[n].rid == ridDomainComputers
	}
	for _, l := range links {
		if isRoot(l.group) && e.domain[l.group] == e.domain[l.member] {
			covered[l.member] = true
		}
	}
	for i, domain := range e.domain {
		if n := twin.NodeID(i); domain != twin.None && !e.node(n).Is(twin.Deleted) &&
			(isRoot(n) || e.isAccount(n) && !covered[n] && !e.identity[n].wellKnown) {
			own[domain] = append(own[domain], n)
		}
	}
	return own
}

// impliedLinks returns the memberships that no collector lists: every account that a domain accepts is among its
// Authenticated Users, and they are among Everyone.
func (e *estate) impliedLinks(listed []link) []link {
	e.own = e.ownAccounts(listed)
	has := map[[2]twin.NodeID]bool{}
	for _, l := range listed {
		if e.identity[l.group].wellKnown {
			has[[2]twin.NodeID{l.member, l.group}] = true
		}
	}
	var implied []link
	add := func(member, group twin.NodeID) {
		if !has[[2]twin.NodeID{member, group}] {
			implied = append(implied, link{member, group, -1, -1})
		}
	}
	var controllers []twin.NodeID
	for _, l := range listed {
		if e.identity[l.group].rid == ridControllers && e.node(l.member).Kind == twin.Computer && e.t.Edges[l.edge].Is(twin.Primary) {
			controllers = append(controllers, l.member)
		}
	}
	var everywhere []twin.NodeID // that hold all of a domain's accounts: first those written without any domain
	for n, id := range e.identity {
		if id.wellKnown && e.domain[n] == twin.None && slices.Contains(everyAccountHas, e.t.Nodes[n].ID) {
			everywhere = append(everywhere, twin.NodeID(n))
		}
	}
	bare := len(everywhere)
	for _, domain := range e.domains {
		// There is one such group in a forest, though collectors name it after different domains.
		for _, dc := range controllers {
			if group, ok := e.wellKnownOf(domain, sidEnterpriseControllers); ok && e.sameForest(e.domain[dc], domain) {
				add(dc, group)
			}
		}
		const ridUsers = 545
		if users, ok := e.builtInOf(domain, ridUsers); ok && e.node(users).Seen&twin.Members == 0 {
			everywhere = append(everywhere, users)
		}
		for _, group := range everywhere {
			for _, n := range e.own[domain] {
				add(n, group)
			}
		}
		everywhere = everywhere[:bare]
		all, ok := e.allAccounts(domain)
		if !ok {
			continue
		}
		for _, sid := range everyAccountHas {
			if other, ok := e.wellKnownOf(domain, sid); ok && other != all {
				add(all, other)
			}
		}
		for _, accepted := range e.acceptedBy(domain) {
			for _, n := range e.own[accepted] {
				add(n, all)
			}
		}
	}
	return implied
}

// everyAccountHas are the identities that any account has, or gets by its choice of how to log on: after Authenticated
// Users and Everyone, Network, This Organization, and those for kinds of authentication.
var everyAccountHas = []string{sidAuthenticatedUsers, sidEveryone, "S-1-5-2", "S-1-5-15", "S-1-5-64-10", "S-1-5-64-14",
	"S-1-5-65-1", "S-1-18-1", "S-1-18-4", "S-1-18-5"}

// allAccounts returns the group that holds every account which the domain accepts, if any fact names one.
func (e *estate) allAccounts(domain twin.NodeID) (twin.NodeID, bool) {
	for _, sid := range everyAccountHas {
		if n, ok := e.wellKnownOf(domain, sid); ok {
			return n, true
		}
	}
	return twin.None, false
}

// anyAccount returns the state of having any account that the domain accepts.
func (d *deriver) anyAccount(domain twin.NodeID) attack.State {
	if n, ok := d.allAccounts(domain); ok {
		return holds(n)
	}
	hub, ok := d.everyone[domain]
	if !ok {
		hub = d.b.State(twin.None)
		d.everyone[domain] = hub
		for _, accepted := range d.acceptedBy(domain) {
			for _, n := range d.own[accepted] {
				d.b.Add(attack.Step{From: holds(n), To: hub})
			}
		}
	}
	return hub
}

// harmlessByDefault are the built-in groups that Windows fills with other built-in principals.
var harmlessByDefault = []uint32{545, 546, 554, 560, 568, 572, 574}

// isDefault reports whether Active Directory itself sets a membership up, so that it must not be proposed for removal.
func (e *estate) isDefault(l link) bool {
	member, group := e.identity[l.member], e.identity[l.group]
	builtInGroup := group.wellKnown || group.rid > 0 && group.rid < firstOwnRID
	switch {
	case l.edge < 0 || group.wellKnown || group.rid == ridProtectedUsers:
		return true
	case e.t.Edges[l.edge].Is(twin.Primary) && e.isBroad(l.group), e.isBroad(l.group) && e.isAccount(l.member):
		return true
	case !builtInGroup:
		return false
	}
	const compatibleAccess = 554
	if e.hostsCA[l.member] && (group.rid == ridCertPublishers || group.rid == compatibleAccess) {
		return true
	}
	return e.isController(l.member) || e.isReadOnlyController(l.member) && e.t.Edges[l.edge].Is(twin.Primary) || e.isBuiltInAuthority(l.member) ||
		(member.wellKnown || member.rid < firstOwnRID) && slices.Contains(harmlessByDefault, group.rid)
}

func (d *deriver) membershipSteps() {
	d.everyone = map[twin.NodeID]attack.State{}
	memberOf, leave, clearHistory := d.kind("MemberOf"), d.b.Table.Remedy("leave-group"), d.b.Table.Remedy("clear-sid-history")
	listed := d.t.Lookup("MemberOf")
	for i := range d.links {
		l := &d.links[i]
		s, remedy := attack.Step{From: holds(l.member), To: holds(l.group), Kind: memberOf, Fact: l.edge + 1}, leave
		if l.edge >= 0 && d.t.Edges[l.edge].Kind != listed {
			name := d.t.Words[d.t.Edges[l.edge].Kind]
			if s.Kind = d.kind(name); name == "HasSIDHistory" {
				remedy = clearHistory
			}
		}
		if id := d.node(l.group).ID; l.edge < 0 && slices.ContainsFunc(everyAccountHas[2:], func(sid string) bool { return strings.HasSuffix(id, sid) }) {
			s.Kind = d.kind("ClaimSpecialIdentity")
		}
		if remedy == clearHistory || !d.isDefault(*l) {
			if i > 0 && d.links[i-1].member == l.member && d.links[i-1].group == l.group && d.links[i-1].fix >= 0 && remedy == leave {
				l.fix = d.links[i-1].fix // it is both a listed and the primary group
			} else {
				l.fix = d.b.NewFix(attack.Fix{Remedy: remedy, Who: l.member, Where: l.group})
			}
			s.Fixes = d.only(l.fix)
		}
		d.b.Add(s)
	}
}
