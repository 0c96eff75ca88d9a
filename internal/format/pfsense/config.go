package pfsense

import (
	"encoding/xml"
	"strings"
)

// config is the part of config.xml that is read. Users, keys and certificates are never decoded.
type config struct {
	Hostname      string `xml:"system>hostname"`
	FilterOff     flag   `xml:"system>disablefilter"`
	NoAntiLockout flag   `xml:"system>webgui>noantilockout"`
	WebPort       string `xml:"system>webgui>port"`

	Interfaces struct {
		List []configInterface `xml:",any"`
	} `xml:"interfaces"`
	Groups []struct {
		Name    string `xml:"ifname"`
		Members string `xml:"members"`
	} `xml:"ifgroups>ifgroupentry"`
	VirtualAddresses []struct {
		Interface string `xml:"interface"`
		Address   string `xml:"subnet"`
		Bits      string `xml:"subnet_bits"`
	} `xml:"virtualip>vip"`
	Gateways    []gateway `xml:"gateways>gateway_item"`
	NewGateways []gateway `xml:"OPNsense>Gateways>gateway_item"`
	Routes      []struct {
		Network  string `xml:"network"`
		Gateway  string `xml:"gateway"`
		Disabled flag   `xml:"disabled"`
	} `xml:"staticroutes>route"`

	Aliases     []alias   `xml:"aliases>alias"`
	NewAliases  []alias   `xml:"OPNsense>Firewall>Alias>aliases>alias"`
	Rules       []rule    `xml:"filter>rule"`
	NewRules    []newRule `xml:"OPNsense>Firewall>Filter>rules>rule"`
	Forwards    []rule    `xml:"nat>rule"`
	OneToOne    []rule    `xml:"nat>onetoone"`
	NewOneToOne []newRule `xml:"OPNsense>Firewall>Filter>onetoone>rule"`
}

// flag is an element that pfSense sets by its presence, and OPNsense also clears with "0".
type flag []string

func (f flag) on() bool { return len(f) > 0 && f[0] != "0" }

// one is how OPNsense's newer sections set a flag: there, an empty element is off.
func one(text string) flag {
	if strings.TrimSpace(text) == "1" {
		return flag{"1"}
	}
	return flag{"0"}
}

type configInterface struct {
	XMLName      xml.Name
	Enable       flag   `xml:"enable"`
	Device       string `xml:"if"`
	Description  string `xml:"descr"`
	Type         string `xml:"type"`
	Address      string `xml:"ipaddr"`
	Bits         string `xml:"subnet"`
	Address6     string `xml:"ipaddrv6"`
	Bits6        string `xml:"subnetv6"`
	Gateway      string `xml:"gateway"`
	BlockPrivate flag   `xml:"blockpriv"`
}

type gateway struct {
	Name      string `xml:"name"`
	Interface string `xml:"interface"`
}

type alias struct {
	Name    string `xml:"name"`
	Type    string `xml:"type"`
	Address string `xml:"address"`
	Content string `xml:"content"`
}

// rule is a filter rule, a port forward or a one-to-one mapping.
type rule struct {
	Type         string `xml:"type"`
	Disabled     flag   `xml:"disabled"`
	Interface    string `xml:"interface"`
	InterfaceNot flag   `xml:"interfacenot"`
	Floating     flag   `xml:"floating"`
	Quick        flag   `xml:"quick"`
	Direction    string `xml:"direction"`
	Family       string `xml:"ipprotocol"`
	Protocol     string `xml:"protocol"`
	Source       end    `xml:"source"`
	Destination  end    `xml:"destination"`
	Description  string `xml:"descr"`
	conditions

	Target     string `xml:"target"`
	LocalPort  string `xml:"local-port"`
	Associated string `xml:"associated-rule-id"`
	Pass       string `xml:"pass"`
	NoRedirect flag   `xml:"nordr"`
	External   string `xml:"external"`

	place string
}

// conditions are those that Glacis cannot judge.
type conditions struct {
	Tagged   string `xml:"tagged"`
	Schedule string `xml:"sched"`
	OS       string `xml:"os"`
	Flags    string `xml:"tcpflags1"`
	DSCP     string `xml:"dscp"`
	TOS      string `xml:"tos"`
	Priority string `xml:"vlanprio"`
	Prio     string `xml:"prio"`
}

func (c conditions) list() (names []string) {
	for _, pair := range [][2]string{
		{c.Tagged, "a tag"}, {c.Schedule, "a schedule"}, {c.OS, "the sender's system"}, {c.Flags, "TCP flags"},
		{c.DSCP + c.TOS + c.Priority + c.Prio, "a priority"},
	} {
		if strings.TrimSpace(pair[0]) != "" {
			names = append(names, pair[1])
		}
	}
	return names
}

type end struct {
	Network string `xml:"network"`
	Address string `xml:"address"`
	Port    string `xml:"port"`
	Not     flag   `xml:"not"`
}

// newRule is a rule in the section that OPNsense's API writes.
type newRule struct {
	Enabled         flag   `xml:"enabled"`
	Sequence        int    `xml:"sequence"`
	Action          string `xml:"action"`
	Quick           flag   `xml:"quick"`
	Interface       string `xml:"interface"`
	InterfaceNot    string `xml:"interfacenot"`
	Direction       string `xml:"direction"`
	Family          string `xml:"ipprotocol"`
	Protocol        string `xml:"protocol"`
	Source          string `xml:"source_net"`
	SourceNot       string `xml:"source_not"`
	SourcePort      string `xml:"source_port"`
	Destination     string `xml:"destination_net"`
	DestinationNot  string `xml:"destination_not"`
	DestinationPort string `xml:"destination_port"`
	Description     string `xml:"description"`
	External        string `xml:"external"`
	conditions
}

func (n newRule) asRule() rule {
	r := rule{
		Type: n.Action, Interface: n.Interface, InterfaceNot: one(n.InterfaceNot), Quick: n.Quick, Direction: n.Direction,
		Family: n.Family, Protocol: n.Protocol, Description: n.Description, External: n.External, conditions: n.conditions,
		Source:      end{Address: n.Source, Port: n.SourcePort, Not: one(n.SourceNot)},
		Destination: end{Address: n.Destination, Port: n.DestinationPort, Not: one(n.DestinationNot)},
	}
	if len(n.Enabled) > 0 && !n.Enabled.on() {
		r.Disabled = flag{"1"}
	}
	if n.Interface == "" || strings.Contains(n.Interface, ",") || r.InterfaceNot.on() {
		r.Floating = flag{"1"}
	}
	if len(r.Quick) == 0 {
		r.Quick = flag{"1"}
	}
	return r
}
