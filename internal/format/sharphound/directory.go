package sharphound

import (
	"net/url"
	"strings"

	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// directoryField reads the fields that come from LDAP.
func (c *decoder) directoryField(key []byte) bool {
	switch string(key) {
	case "properties":
		c.fail(bloodhound.ReadProperties(c.d, &c.Graph, &c.node))
		c.saw(twin.Links, c.node.Known&twin.BlocksInheritance != 0)
	case "aces":
		// Every object has an owner, so an empty list is one that could not be read.
		c.saw(twin.ACL, c.accessList())
	case "isdeleted":
		if c.truth() {
			c.node.Flags |= twin.Deleted
		}
	case "isaclprotected":
		c.raise(twin.ACLProtected)
	case "unconstraineddelegation":
		c.raise(twin.Unconstrained)
	case "isdc":
		c.raise(twin.DomainController)
	case "members":
		c.saw(twin.Members, c.inbound("MemberOf", twin.Members) > 0)
	case "primarygroupsid":
		group := c.refer(c.text(), []byte(twin.Group))
		c.add(self, group, "MemberOf", twin.PrimaryGroup).Flags = twin.Primary
		c.saw(twin.PrimaryGroup, group != twin.None)
	case "containedby":
		id, kind := c.identity()
		if string(id) == "S-1-5-32" { // SharpHound gives this for the built-in groups of any domain, wherever they are
			id = nil
		}
		parent := c.refer(id, kind)
		c.add(parent, self, "Contains", twin.Parent)
		c.saw(twin.Parent, parent != twin.None)
	case "childobjects":
		c.saw(twin.Links, c.items(func() {
			if child := c.reference(); child != twin.None {
				c.add(self, child, "Contains", twin.Parent)
				c.Nodes[child].Seen |= twin.Parent
			}
		}) > 0)
	case "links":
		c.saw(twin.Links, c.items(c.policyLink) > 0)
	case "trusts":
		c.saw(twin.Trusts, c.items(c.trust) > 0)
	case "forestrootidentifier", "inheritancehashes":
		if text := c.text(); len(text) > 0 {
			c.node.SetProp(string(key), string(text))
		}
	case "hassidhistory":
		c.outbound("HasSIDHistory", twin.Properties)
	case "allowedtodelegate":
		c.outbound("AllowedToDelegate", twin.Properties)
	case "dumpsmsapassword":
		c.outbound("DumpSMSAPassword", twin.Properties)
	case "allowedtoact":
		c.inbound("AllowedToAct", twin.AllowedToAct)
	case "spntargets":
		c.items(c.serviceTarget)
	default:
		return false
	}
	return true
}

// raise reads a flag that collectors write as false also when they did not look.
func (c *decoder) raise(f twin.Flag) {
	if c.truth() {
		c.node.Set(f, true)
	}
}

func (c *decoder) accessEntry(aspect twin.Aspect) {
	var id, kind, right, hash []byte
	var flags twin.EdgeFlag
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "principalsid":
			id = c.text()
		case "principaltype":
			kind = c.text()
		case "rightname":
			right = c.text()
		case "inheritancehash":
			hash = c.text()
		case "isinherited":
			if c.truth() {
				flags = twin.Inherited
			}
		default:
			return false
		}
		return true
	})
	if len(right) > 0 {
		e := c.add(c.refer(id, kind), self, bloodhound.View(right), aspect)
		if e.Flags = flags; flags == twin.Inherited && len(hash) > 0 {
			e.Detail = c.Word(bloodhound.View(hash))
		}
	}
}

func (c *decoder) policyLink() {
	policy, flags := twin.None, twin.EdgeFlag(0)
	disabled := false
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "guid":
			policy = c.refer(c.text(), []byte(twin.GPO))
		case "isenforced":
			if c.truth() {
				flags = twin.Enforced
			}
		case "isdisabled": // SharpHound itself leaves disabled links out
			disabled = c.truth()
		case "isenabled":
			disabled = !c.truth()
		default:
			return false
		}
		return true
	})
	if !disabled {
		c.add(policy, self, "GPLink", twin.Links).Flags = flags
	}
}

// trust records a trust as an edge to the other domain, with its settings as a query string in the detail.
func (c *decoder) trust() {
	other, name, settings := twin.None, "", url.Values{}
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "targetdomainsid":
			other = c.refer(c.text(), []byte(twin.Domain))
		case "targetdomainname":
			name = strings.ToUpper(string(c.text()))
		case "trustdirection", "trusttype", "istransitive", "sidfilteringenabled", "tgtdelegationenabled", "trustattributes":
			if value := c.text(); len(value) > 0 {
				settings.Set(string(key), strings.ToLower(string(value)))
			}
		default:
			return false
		}
		return true
	})
	if other != twin.None && c.Nodes[other].Name == "" {
		c.Nodes[other].Name, c.Nodes[other].Domain = name, name
	}
	c.add(self, other, "Trust", twin.Trusts).Detail = c.Word(settings.Encode())
}

func (c *decoder) serviceTarget() {
	host, service := twin.None, ""
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "computersid":
			host = c.refer(c.text(), []byte(twin.Computer))
		case "service":
			service = string(c.text())
		default:
			return false
		}
		return true
	})
	if strings.EqualFold(service, "SQLAdmin") {
		c.add(self, host, "SQLAdmin", twin.Properties)
	}
}
