package directory

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// localGroups are the kinds of access that come from a built-in local group, with that group's name.
var localGroups = [][2]string{
	{"AdminTo", "Administrators"}, {"CanRDP", "Remote Desktop Users"},
	{"CanPSRemote", "Remote Management Users"}, {"ExecuteDCOM", "Distributed COM Users"},
}

// A principal that is in the same local group on at least this many computers, and on half of those in their
// container, is taken to get there by one policy or image.
const fewestForPolicy = 5

func (d *deriver) localGroupSteps() {
	affected := map[twin.NodeID][]twin.NodeID{} // by container
	for _, e := range d.edges("AffectedByPolicyOf") {
		affected[e.To] = append(affected[e.To], e.From)
	}
	hostsUnder, under := make([]int32, len(d.t.Nodes)), make([]int32, len(d.t.Nodes))
	for i := range d.t.Nodes {
		for c := d.parent[i]; c != twin.None && d.t.Nodes[i].Seen&twin.LocalAdmins != 0; c = d.parent[c] {
			hostsUnder[c]++
		}
	}
	for _, group := range localGroups {
		a := localAccess{deriver: d, name: group[0], group: group[1], kind: d.kind(group[0]), ports: accessPorts[group[0]],
			hostsUnder: hostsUnder, under: under}
		a.derive(affected)
	}
}

// localAccess derives one kind of access to hosts.
type localAccess struct {
	*deriver
	users       map[twin.NodeID][]twin.NodeID // see usersOf
	name, group string
	kind        attack.KindID
	ports       []uint16
	hostsUnder  []int32 // by container, the hosts whose local groups were collected
	under       []int32 // by container, those of them that one principal has; zero between uses
}

func (a *localAccess) derive(affected map[twin.NodeID][]twin.NodeID) {
	byPolicy, listed := map[[2]twin.NodeID]bool{}, map[twin.NodeID][]int{}
	for i, e := range a.edges(a.name) {
		if !e.Is(twin.FromPolicy) {
			listed[e.From] = append(listed[e.From], i)
			continue
		}
		for _, host := range affected[e.To] {
			byPolicy[[2]twin.NodeID{e.From, host}] = true
			a.add(i, host, a.localFix("leave-local-groups", e.From, e.To, 0))
		}
	}
	for _, who := range slices.Sorted(maps.Keys(listed)) {
		edges := slices.DeleteFunc(listed[who], func(i int) bool { return byPolicy[[2]twin.NodeID{who, a.t.Edges[i].To}] })
		a.addGrouped(who, edges)
	}
}

// addGrouped adds a principal's access to hosts, with one fix for each container in which it has nearly all of them.
func (a *localAccess) addGrouped(who twin.NodeID, edges []int) {
	count := func(by int32) {
		for i := 0; len(edges) >= fewestForPolicy && i < len(edges); i++ {
			for c := a.parent[a.t.Edges[edges[i]].To]; c != twin.None; c = a.parent[c] {
				a.under[c] += by
			}
		}
	}
	count(1)
	defer count(-1)
	for _, i := range edges {
		host, place, most := a.t.Edges[i].To, twin.None, int32(fewestForPolicy-1)
		for c := a.parent[host]; c != twin.None; c = a.parent[c] {
			if a.under[c] > most && 2*a.under[c] >= a.hostsUnder[c] {
				place, most = c, a.under[c]
			}
		}
		switch {
		case a.identity[who].rid >= ridAdministrators && a.identity[who].rid < firstOwnRID:
			a.addBuiltIn(i, who, host)
		case place != twin.None:
			a.add(i, host, a.localFix("leave-local-groups", who, place, attack.Inferred))
		default:
			a.add(i, host, a.localFix("leave-local-group", who, host, 0))
		}
	}
}

// addBuiltIn adds the access of a built-in group, which is a domain controller's local group. Every domain has these;
// one that is empty, and that only administrators can fill, is no way in.
func (a *localAccess) addBuiltIn(edge int, group, host twin.NodeID) {
	in, _ := a.t.In(group)
	if a.places.needed[group] || a.isBroad(group) {
		a.add(edge, host, nil)
	} else if len(in) == 0 && a.node(group).Seen&twin.Members == 0 || slices.ContainsFunc(in, func(e twin.Edge) bool {
		return !a.places.needed[e.From] && a.t.Words[e.Kind] != "Contains"
	}) {
		a.add(edge, host, a.fix("empty-group", group, twin.None, ""))
	}
}

func (a *localAccess) localFix(remedy string, who, where twin.NodeID, flags attack.FixFlag) []attack.FixID {
	if a.places.needed[who] {
		return nil
	}
	return a.only(a.b.Fix(attack.Fix{Remedy: a.b.Table.Remedy(remedy), Who: who, Where: where, What: a.group, Flags: flags}))
}

func (a *localAccess) add(edge int, host twin.NodeID, fixes []attack.FixID) {
	if a.node(host).Is(twin.Disabled) {
		return
	}
	member := grant{a.t.Edges[edge].From, fixes, fact(edge)}
	add := func(g grant) {
		a.addRemote(attack.Step{From: holds(g.who), To: holds(host), Kind: a.kind, Fixes: g.fixes, Fact: g.fact}, host, a.ports)
	}
	if a.name == "CanRDP" && a.node(host).Seen&twin.LogonRights != 0 {
		for _, g := range a.withLogonRight([]grant{member}, host) {
			add(g)
		}
		return
	}
	if add(member); a.name == "AdminTo" {
		a.relayToSMB(member, host)
		// INTERACTIVE is whoever logs on there.
		if a.identity[member.who].wellKnown && strings.HasSuffix(a.node(member.who).ID, sidInteractive) {
			for _, user := range a.usersOf(host) {
				a.b.Add(attack.Step{From: holds(user), To: holds(host), Kind: a.kind, Fixes: fixes, Fact: member.fact, Note: "as everyone who logs on there is"})
			}
		}
	}
}

// usersOf returns who has logged on to a host.
func (a *localAccess) usersOf(host twin.NodeID) []twin.NodeID {
	if a.users == nil {
		a.users = map[twin.NodeID][]twin.NodeID{}
		for _, e := range a.edges("HasSession") {
			a.users[e.From] = append(a.users[e.From], e.To)
		}
	}
	return a.users[host]
}

// withLogonRight returns those of the host's Remote Desktop Users who also have the right to log on that way.
func (a *localAccess) withLogonRight(members []grant, host twin.NodeID) []grant {
	var allowed []grant
	for _, e := range a.into(host, "RemoteInteractiveLogonRight") {
		if e.From == host { // the group itself has it
			return members
		}
		allowed = append(allowed, grant{who: e.From})
	}
	return a.together(members, allowed)
}

// A logon is worth half as much for each halfLife between its collection and the newest one of its domain, but never
// less than faintest: whoever logged on once may do so again.
const (
	halfLife        = 30 * 24 * time.Hour
	faintest        = 0.1
	protectedFactor = 0.4 // a Protected User leaves no reusable secret, though an open logon can still be taken over
	fewestToConfine = 2
)

func (d *deriver) logonSteps() {
	age := d.t.LogonAges()
	strayed := map[twin.NodeID]int{}
	for _, e := range d.edges("HasSession") {
		if d.Tier[e.To] == 0 && d.Tier[e.From] != 0 {
			strayed[e.To]++
		}
	}
	kind, end := d.kind("HasSession"), d.b.Table.Remedy("end-logons")
	for i, e := range d.edges("HasSession") {
		if d.node(e.To).Is(twin.Disabled) {
			continue
		}
		s, factor := attack.Step{From: holds(e.From), To: holds(e.To), Kind: kind, Fact: fact(i)}, 1.0
		if days := age(e); days > 0 {
			factor = max(faintest, math.Exp2(-float64(days)*24/halfLife.Hours()))
			s.Note = fmt.Sprintf("last seen %d days before the newest collection", days)
		}
		if d.isProtected(e.To) {
			factor, s.Note = factor*protectedFactor, cmp.Or(s.Note, "the account is a Protected User")
		}
		s.Probability = d.b.Chance(kind, factor)
		if d.Tier[e.From] != 0 || d.Tier[e.To] != 0 { // Tier Zero's administrators have to log on to Tier Zero
			s.Fixes = d.only(d.b.NewFix(attack.Fix{Remedy: end, Who: e.To, Where: e.From}))
			if strayed[e.To] >= fewestToConfine && d.Tier[e.From] != 0 {
				s.Fixes = append(d.fix("confine-admin", e.To, twin.None, ""), s.Fixes...)
			}
		}
		d.b.Add(s)
	}
	for i, e := range d.edges("DumpSMSAPassword") {
		if !d.node(e.To).Is(twin.Disabled) {
			d.b.Add(attack.Step{From: holds(e.From), To: holds(e.To), Kind: d.kind("DumpSMSAPassword"), Fact: fact(i),
				Fixes: d.fix("uninstall-service-account", e.To, e.From, "")})
		}
	}
}

// sqlSteps adds the SQL Servers that accounts run, as the collector resolved them or else as their names say.
func (d *deriver) sqlSteps() {
	added := map[[2]twin.NodeID]bool{}
	add := func(account, host twin.NodeID, fact int32) {
		if pair := [2]twin.NodeID{account, host}; !added[pair] && !d.node(host).Is(twin.Disabled|twin.Deleted) {
			added[pair] = true
			d.addRemote(attack.Step{From: holds(account), To: holds(host), Kind: d.kind("SQLAdmin"), Fact: fact,
				Fixes: d.fix("replace-sql-account", account, host, "")}, host, accessPorts["SQLAdmin"])
		}
	}
	for i, e := range d.edges("SQLAdmin") {
		add(e.From, e.To, fact(i))
	}
	accounts := map[string][]twin.NodeID{} // by the name of the host
	for i := range d.t.Nodes {
		if node := &d.t.Nodes[i]; node.Is(twin.HasSPN) && node.Kind == twin.User && !node.Is(twin.Deleted) {
			for _, host := range node.List(twin.SQLHostsProp) {
				if !strings.Contains(host, ".") {
					host += "." + node.Domain
				}
				accounts[host] = append(accounts[host], twin.NodeID(i))
			}
		}
	}
	for i := 0; len(accounts) > 0 && i < len(d.t.Nodes); i++ {
		if d.t.Nodes[i].Kind == twin.Computer {
			for _, account := range accounts[d.t.Nodes[i].Name] {
				add(account, twin.NodeID(i), 0)
			}
		}
	}
}

// isProtected reports whether an account is among the Protected Users of its domain.
func (e *estate) isProtected(n twin.NodeID) bool {
	group, ok := e.builtInOf(e.domain[n], ridProtectedUsers)
	return ok && e.within(group).contains(n)
}
