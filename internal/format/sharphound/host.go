package sharphound

import (
	"bytes"
	"slices"
	"strings"

	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// localGroup is a built-in local group whose members can get onto the computer.
type localGroup struct {
	field, rid, kind string
	aspect           twin.Aspect
}

var localGroups = []localGroup{
	{"localadmins", "-544", "AdminTo", twin.LocalAdmins},
	{"remotedesktopusers", "-555", "CanRDP", twin.RemoteDesktop},
	{"dcomusers", "-562", "ExecuteDCOM", twin.DistributedCOM},
	{"psremoteusers", "-580", "CanPSRemote", twin.RemoteManagement},
}

func localGroupField(key []byte) int {
	return slices.IndexFunc(localGroups, func(g localGroup) bool { return g.field == string(key) })
}

// hostField reads the fields that come from asking computers, and the local groups that policies set.
func (c *decoder) hostField(key []byte) bool {
	switch string(key) {
	case "sessions", "privilegedsessions", "registrysessions":
		c.saw(twin.Logons, c.results(nil, func() {
			var s session
			c.fields(func(key []byte) bool { return s.field(c, key) })
			s.add(c, self)
		}))
	case "localgroups":
		c.items(c.localGroup)
	case "userrights":
		c.items(c.userRight)
	case "gpochanges":
		c.fields(c.policyChange)
	default:
		i := localGroupField(key)
		if i < 0 {
			return false
		}
		g := localGroups[i]
		c.saw(g.aspect, c.results(nil, func() { c.add(c.reference(), self, g.kind, g.aspect) }))
	}
	return true
}

// results reads {"Collected": ..., "Results": [...]} and returns whether the collection succeeded.
func (c *decoder) results(other func(key []byte) bool, result func()) (collected bool) {
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "collected":
			collected = c.truth()
		case "results":
			c.items(result)
		default:
			return other != nil && other(key)
		}
		return true
	})
	return collected
}

type session struct{ user, computer []byte }

func (s *session) field(c *decoder, key []byte) bool {
	switch string(key) {
	case "usersid":
		s.user = c.text()
	case "computersid":
		s.computer = c.text()
	default:
		return false
	}
	return true
}

func (s *session) add(c *decoder, host twin.NodeID) {
	if len(s.computer) > 0 {
		host = c.refer(s.computer, []byte(twin.Computer))
	}
	c.add(host, c.refer(s.user, []byte(twin.User)), "HasSession", twin.Logons)
}

func (c *decoder) localGroup() {
	var id, name []byte
	members := make([]twin.NodeID, 0, 8)
	collected := c.results(func(key []byte) bool {
		switch string(key) {
		case "objectidentifier":
			id = c.text()
		case "name":
			name = c.text()
		default:
			return false
		}
		return true
	}, func() { members = append(members, c.reference()) })

	i := slices.IndexFunc(localGroups, func(g localGroup) bool { return bytes.HasSuffix(id, []byte(g.rid)) })
	switch {
	case bytes.Contains(id, []byte("-S-1-5-32-")):
		// A domain controller's local groups are the domain's built-in groups.
		group := c.refer(id, []byte(twin.Group))
		for _, m := range members {
			c.add(m, group, "MemberOf", twin.Members)
		}
		members = append(members[:0], group)
	case i < 0 && len(members) > 0 && len(id) > len("-1000") && id[len(id)-len("-544")] != '-':
		// A group that someone made, which a CA's permissions or a logon right may name.
		group := c.refer(id, []byte(twin.LocalGroup))
		c.Nodes[group].Name = string(name)
		if collected {
			c.Nodes[group].Seen |= twin.LocalMembers
		}
		for _, m := range members {
			c.add(m, group, "MemberOfLocalGroup", twin.LocalMembers)
		}
	}
	if i >= 0 {
		c.saw(localGroups[i].aspect, collected)
		for _, m := range members {
			c.add(m, self, localGroups[i].kind, localGroups[i].aspect)
		}
	}
}

// userRight records who may log on by Remote Desktop. The right of the computer's own Remote Desktop Users, which is
// the usual case, is an edge from the computer to itself, to spare a node for each computer.
func (c *decoder) userRight() {
	var privilege []byte
	holders := make([]twin.NodeID, 0, 8)
	collected := c.results(func(key []byte) bool {
		if string(key) == "privilege" {
			privilege = c.text()
		}
		return string(key) == "privilege"
	}, func() {
		id, kind := c.identity()
		if bytes.HasSuffix(id, []byte("-555")) {
			holders = append(holders, self)
		} else if !bytes.HasSuffix(id, []byte("-544")) { // administrators have AdminTo anyway
			holders = append(holders, c.refer(id, kind))
		}
	})
	if strings.EqualFold(bloodhound.View(privilege), "SeRemoteInteractiveLogonRight") {
		c.saw(twin.LogonRights, collected)
		for _, h := range holders {
			c.add(h, self, "RemoteInteractiveLogonRight", twin.LogonRights)
		}
	}
}

func (c *decoder) policyChange(key []byte) bool {
	if string(key) == "affectedcomputers" {
		c.saw(twin.PolicyGroups, c.inbound("AffectedByPolicyOf", twin.PolicyGroups) > 0)
		return true
	}
	i := localGroupField(key)
	if i >= 0 {
		c.items(func() { c.add(c.reference(), self, localGroups[i].kind, twin.PolicyGroups).Flags = twin.FromPolicy })
	}
	return i >= 0
}
