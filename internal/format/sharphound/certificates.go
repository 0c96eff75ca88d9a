package sharphound

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// certificateField reads the fields of certificate services, and the settings of hosts that decide how certificates
// and NTLM are accepted. Each setting becomes the property that BloodHound makes of it, and only if it was collected.
func (c *decoder) certificateField(key []byte) bool {
	switch string(key) {
	case "enabledcerttemplates":
		c.inbound("PublishedTo", twin.Published)
		c.saw(twin.Published, true)
	case "hostingcomputer":
		host := c.refer(c.text(), []byte(twin.Computer))
		c.add(host, self, "HostsCAService", twin.CAHost)
		c.saw(twin.CAHost, host != twin.None)
	case "grouplink":
		c.add(self, c.reference(), "OIDGroupLink", twin.PolicyLink)
		c.saw(twin.PolicyLink, true)
	case "serveris":
		host := c.reference()
		c.add(self, host, "ServerIs", twin.PolicyLink)
		c.saw(twin.PolicyLink, host != twin.None)
	case "caregistrydata", "dcregistrydata":
		c.fields(c.registryField)
	case "httpenrollmentendpoints":
		c.webEndpoints()
	case "iswebclientrunning":
		c.setting("webclientrunning")
	case "smbinfo":
		if value, ok := c.innerSetting("signingenabled"); ok && len(value) > 0 {
			c.keep("smbsigning", value)
		}
	case "ntlmregistrydata":
		const denyAll = "2"
		if value, ok := c.innerSetting("restrictsendingntlmtraffic"); ok {
			c.node.SetProp("restrictoutboundntlm", strconv.FormatBool(string(value) == denyAll))
		}
	default:
		return false
	}
	return true
}

func (c *decoder) registryField(key []byte) bool {
	switch string(key) {
	case "certificatemappingmethods", "strongcertificatebindingenforcement":
		c.setting(string(key) + "raw")
	case "isuserspecifiessanenabled", "rpcencryptionenforced", "disabledextensions":
		c.setting(string(key))
	case "casecurity":
		first := len(c.Edges)
		c.saw(twin.CASecurity, c.answer(func() { c.items(func() { c.accessEntry(twin.CASecurity) }) }))
		owns := c.Word("Owns") // the owner of these settings has no role in the CA
		c.Edges = c.Edges[:first+len(slices.DeleteFunc(c.Edges[first:], func(e twin.Edge) bool { return e.Kind == owns }))]
		for i := first; i < len(c.Edges); i++ {
			c.Edges[i].Detail, c.Edges[i].Flags = c.Word(twin.InRegistry), 0
		}
	case "enrollmentagentrestrictions":
		restrictions := 0
		if c.answer(func() { restrictions = c.items(c.agentRestriction) }) {
			c.saw(twin.CAAgents, true)
			c.node.SetProp("hasenrollmentagentrestrictions", strconv.FormatBool(restrictions > 0))
		}
	default:
		return false
	}
	return true
}

// answer reads {"Collected": ..., "Value": ...}, whatever the value is called, and returns whether it was collected.
func (c *decoder) answer(value func()) bool {
	return c.results(func(key []byte) bool {
		switch string(key) {
		case "value", "result", "data", "restrictions":
			value()
			return true
		}
		return false
	}, func() { c.text() })
}

func (c *decoder) keep(property string, value []byte) {
	word := c.Word(bloodhound.View(value))
	c.node.SetProp(property, c.Words[word])
}

func (c *decoder) setting(property string) {
	var value []byte
	if c.answer(func() { value = c.text() }) {
		c.keep(property, value)
	}
}

// innerSetting reads one field of an answer that is an object.
func (c *decoder) innerSetting(field string) (value []byte, collected bool) {
	collected = c.answer(func() {
		c.fields(func(key []byte) bool {
			if string(key) == field {
				value = c.text()
			}
			return string(key) == field
		})
	})
	return value, collected
}

// agentRestriction records whom a CA accepts as an enrolment agent, with the template's id, if any, as the detail.
func (c *decoder) agentRestriction() {
	agent, allowed := twin.None, false
	var template []byte
	all := false
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "accesstype":
			allowed = bytes.Contains(bytes.ToLower(c.text()), []byte("allowed"))
		case "agent":
			agent = c.reference()
		case "template":
			template, _ = c.identity()
		case "alltemplates":
			all = c.truth()
		default:
			return false
		}
		return true
	})
	if all {
		template = nil
	}
	if allowed {
		c.add(self, agent, "AcceptsAgent", twin.CAAgents).Detail = c.Word(strings.ToUpper(string(template)))
	}
}

// webEndpoints records whether any web enrolment page takes NTLM without binding it to the connection.
func (c *decoder) webEndpoints() {
	var known, vulnerable bool
	c.items(func() {
		var plain, encrypted, bound bool
		if c.answer(func() {
			c.fields(func(key []byte) bool {
				switch string(key) {
				case "adcswebenrollmenthttp":
					plain = c.truth()
				case "adcswebenrollmenthttps":
					encrypted = c.truth()
				case "adcswebenrollmentepa":
					bound = c.truth()
				default:
					return false
				}
				return true
			})
		}) {
			known, vulnerable = true, vulnerable || plain || encrypted && !bound
		}
	})
	if known {
		c.node.SetProp("hasvulnerableendpoint", strconv.FormatBool(vulnerable))
	}
}
