package directory

import (
	"maps"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// Tier Zero starts from the default rules of BloodHound's privilege zones.
var (
	tierZeroRIDs = []uint32{
		ridAdministrator, ridKerberos, ridDomainAdmins, ridControllers, ridCertPublishers, 518, /* Schema Admins */
		ridEnterpriseAdmins, 526 /* Key Admins */, 527 /* Enterprise Key Admins */, ridAdministrators,
		548 /* Account Operators */, 549 /* Server Operators */, 550 /* Print Operators */, 551, /* Backup Operators */
		559 /* Performance Log Users */, 562 /* Distributed COM Users */, 569, /* Cryptographic Operators */
	}
	tierZeroKinds = []string{twin.Domain, twin.CertTemplate, twin.EnterpriseCA, twin.RootCA, twin.AIACA, twin.NTAuthStore}
	tierZeroNames = map[string]string{
		"ADMINSDHOLDER": twin.Container, "DNSADMINS": twin.Group, "AZUREADSSOACC": twin.Computer,
		"EXCHANGE TRUSTED SUBSYSTEM": twin.Group, "EXCHANGE WINDOWS PERMISSIONS": twin.Group,
	}
)

// isBuiltInAuthority reports whether a principal is one of Windows' own whose rights Active Directory relies on.
func (e *estate) isBuiltInAuthority(n twin.NodeID) bool {
	id := e.identity[n]
	if id.wellKnown {
		sid := e.node(n).ID
		return strings.HasSuffix(sid, sidEnterpriseControllers) || strings.HasSuffix(sid, "S-1-5-18") /* SYSTEM */
	}
	return id.rid < firstOwnRID && (slices.Contains(tierZeroRIDs, id.rid) || id.rid == ridEnterpriseReadOnly || id.rid == ridReadOnlyControllers)
}

// isBroad reports whether a group is one that every user, computer or guest is in.
func (e *estate) isBroad(n twin.NodeID) bool {
	const users, guests = 545, 546
	id := e.identity[n]
	return id.wellKnown && !e.isBuiltInAuthority(n) ||
		id.rid == ridDomainUsers || id.rid == ridDomainGuests || id.rid == ridDomainComputers || id.rid == users || id.rid == guests
}

// isController reports whether a computer is a writable domain controller.
func (e *estate) isController(n twin.NodeID) bool {
	node := e.node(n)
	return node.Kind == twin.Computer && !e.isReadOnlyController(n) && (node.Is(twin.DomainController) || e.isDirectlyIn(n, ridControllers))
}

func (e *estate) isReadOnlyController(n twin.NodeID) bool {
	return e.node(n).Is(twin.ReadOnlyController) || e.isDirectlyIn(n, ridReadOnlyControllers)
}

func (e *estate) isDirectlyIn(n twin.NodeID, rid uint32) bool {
	return slices.ContainsFunc(e.groupsOf(n), func(i int32) bool { return e.identity[e.links[i].group].rid == rid })
}

func (e *estate) tierZeroSeeds() []twin.NodeID {
	var seeds []twin.NodeID
	names := slices.Collect(maps.Keys(tierZeroNames))
	for i := range e.t.Nodes {
		n, node := twin.NodeID(i), &e.t.Nodes[i]
		rid := e.identity[n].rid
		seed := node.Is(twin.TierZero) || e.isBuiltInAuthority(n) && rid != ridReadOnlyControllers && rid != ridEnterpriseReadOnly
		switch node.Kind {
		case twin.User:
			seed = seed || len(node.Name) > 7 && strings.EqualFold(node.Name[:7], "KRBTGT_")
		case twin.Computer:
			seed = seed || e.isController(n) || e.isReadOnlyController(n)
			fallthrough
		default:
			seed = seed || slices.Contains(tierZeroKinds, node.Kind) ||
				e.nameStarts(n, names...) && tierZeroNames[strings.ToUpper(node.ShortName())] == node.Kind
		}
		if seed {
			seeds = append(seeds, n)
		}
	}
	for _, edge := range e.edges("HostsCAService") {
		seeds = append(seeds, edge.From)
	}
	return seeds
}

// fewestForCrowd is the size from which a group can count as holding most accounts. A smaller one may be a lab's admins.
const fewestForCrowd = 15

// tiers gives each node its tier. A tier holds its seeds, the contents of containers that the user named, the members
// of its groups, and what has structural control of those: their containers and the policies that apply to them.
//
// A broad group such as Domain Users, or one that holds most accounts, is never taken in through membership. If it is
// in Domain Admins, that is the finding; to call everyone Tier Zero would leave no entry, and show the worst estate as the safest.
func (d *deriver) tiers() []uint8 {
	tier := slices.Repeat([]uint8{NoTier}, len(d.t.Nodes))
	enabled := func(n twin.NodeID) bool {
		return d.node(n).Kind == twin.User && !d.node(n).Is(twin.Disabled|twin.Deleted)
	}
	everyone := 0
	for n := range d.t.Nodes {
		if enabled(twin.NodeID(n)) {
			everyone++
		}
	}
	isCrowd := func(n twin.NodeID) bool {
		if d.node(n).Kind != twin.Group {
			return false
		}
		accounts := 0
		for _, member := range d.within(n).nodes {
			if enabled(member) {
				accounts++
			}
		}
		return accounts >= fewestForCrowd && 2*accounts > everyone
	}
	for level := range uint8(max(1, min(len(d.Tiers), NoTier))) {
		var members []twin.NodeID
		add := func(n twin.NodeID) {
			if tier[n] == NoTier {
				tier[n], members = level, append(members, n)
			}
		}
		if int(level) < len(d.Tiers) {
			for named := slices.Clone(d.Tiers[level]); len(named) > 0; named = named[1:] {
				if add(named[0]); d.node(named[0]).Kind != twin.Domain {
					named = append(named, d.children[named[0]]...)
				}
			}
		}
		if level == 0 {
			for _, n := range d.tierZeroSeeds() {
				add(n)
			}
		}
		seeds := len(members)
		for i := 0; i < len(members); i++ {
			mayHoldCrowd := i < seeds && isCrowd(members[i]) // what is no crowd holds none
			for _, l := range d.membersOf(members[i]) {
				if !d.isBroad(l.member) && (!mayHoldCrowd || !isCrowd(l.member)) && (l.edge < 0 || d.t.Words[d.t.Edges[l.edge].Kind] != "HasSIDHistory") {
					add(l.member)
				}
			}
		}
		for i := 0; i < len(members); i++ {
			if p := d.parent[members[i]]; p != twin.None {
				add(p)
			}
			if d.isContainer(members[i]) {
				for _, link := range d.into(members[i], "GPLink") {
					add(link.From)
				}
			}
		}
	}
	return tier
}
