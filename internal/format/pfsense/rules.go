package pfsense

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// enabled numbers the rules of one section, and returns those in force. The newer section comes first, as it does in pf.
func (c *converter) enabled(kind string, newer []newRule, older []rule) (rules []rule) {
	slices.SortStableFunc(newer, func(a, b newRule) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for _, n := range newer {
		r := n.asRule()
		r.place = fmt.Sprintf("%s, %s with sequence %d", c.file, kind, n.Sequence)
		rules = append(rules, r)
	}
	for i, r := range older {
		r.place = fmt.Sprintf("%s, %s %d", c.file, kind, i+1)
		rules = append(rules, r)
	}
	return slices.DeleteFunc(rules, func(r rule) bool { return r.Disabled.on() })
}

// filterRules returns the quick rules (floating, then of groups, then of interfaces), and then the others backwards.
func (c *converter) filterRules() []twin.FirewallRule {
	rules := c.enabled("rule", c.NewRules, c.Rules)
	rank := func(r rule) int {
		if r.Floating.on() {
			return 0
		}
		if _, isGroup := c.members[r.Interface]; isGroup {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return rank(a) - rank(b) })
	var quick, last []twin.FirewallRule
	var outbound []string
	for _, r := range rules {
		action := cmp.Or(strings.TrimSpace(r.Type), "pass")
		made := c.match(r, action)
		switch action {
		case "pass":
			made.Verdict = twin.Allow
		case "block", "reject":
			if made.Verdict = twin.Deny; r.Direction == "out" || r.Direction == "any" {
				outbound = append(outbound, strings.TrimPrefix(r.place, c.file+", "))
			}
		case "match":
			continue
		default:
			made.Verdict, made.Unknown = twin.Allow, append(made.Unknown, "its action")
		}
		switch {
		case r.Direction == "out" || len(made.Ports) == 0:
		case r.Quick.on() || len(r.Quick) == 0 && !r.Floating.on():
			quick = append(quick, made)
		default:
			last = append(last, made)
		}
	}
	if len(outbound) > 0 {
		c.warn("blocks on the way out of an interface are not applied, so these connections may pass: %s", strings.Join(outbound, ", "))
	}
	slices.Reverse(last)
	return append(quick, last...)
}

// match reads a rule's conditions.
func (c *converter) match(r rule, action string) twin.FirewallRule {
	made := twin.FirewallRule{Place: r.place, Unknown: r.list()}
	if names := c.sides(items(r.Interface)); !slices.Contains(names, "any") {
		made.In = twin.Sides{Names: names, Not: r.InterfaceNot.on()}
	}
	var from, to string
	made.Sources, from = c.end(r.Source)
	made.Destinations, to = c.end(r.Destination)
	if v6 := (twin.Addresses{Ranges: []twin.AddressRange{twin.RangeOf(netip.PrefixFrom(netip.IPv6Unspecified(), 0))}}); r.Family != "inet46" {
		if v6.Not = r.Family != "inet6"; !v6.Not {
			to += " (IPv6)"
		}
		made.Destinations = append(made.Destinations, v6)
	}
	if port := strings.TrimSpace(r.Source.Port); port != "" && port != "any" {
		made.Unknown = append(made.Unknown, "source port")
	}
	protocol := strings.ToLower(strings.TrimSpace(r.Protocol))
	if slices.Contains([]string{"", "any", "tcp", "udp", "tcp/udp"}, protocol) {
		var err error
		ports := c.expand(r.Destination.Port)
		if made.Ports, err = twin.ParseServices(protocol, ports); err != nil {
			made.Ports, _ = twin.ParseServices(protocol, nil)
			made.Unknown = append(made.Unknown, "its ports")
		} else if len(ports) == 0 && strings.TrimSpace(r.Destination.Port) != "" {
			made.Unknown = append(made.Unknown, "an empty alias")
		}
	}
	where := cmp.Or(r.Interface, "any interface")
	if side := c.side(r.Interface); side != nil {
		where = cmp.Or(side.Label, where)
	}
	made.Text = fmt.Sprintf("%s: %s %s → %s on %s", where, action, from, to, twin.DescribePorts(made.Ports))
	if description := strings.Join(strings.Fields(r.Description), " "); description != "" {
		made.Text += " (" + description + ")"
	}
	return made
}

func (c *converter) end(e end) (conditions []twin.Addresses, text string) {
	text = cmp.Or(strings.TrimSpace(e.Network), strings.TrimSpace(e.Address), "any")
	a := c.addresses(text)
	if a.Not = e.Not.on(); a.Not {
		text = "not " + text
	}
	return []twin.Addresses{a}, text
}

// builtInRules returns those that come before the administrator's.
func (c *converter) builtInRules() (rules []twin.FirewallRule) {
	add := func(verdict twin.Verdict, action string, r rule) {
		r.place = c.file
		made := c.match(r, action)
		made.Verdict = verdict
		rules = append(rules, made)
	}
	for _, i := range c.Interfaces.List {
		if i.BlockPrivate.on() {
			add(twin.Deny, "block", rule{
				Interface: i.XMLName.Local, Description: "block private networks",
				Source: end{Address: "10.0.0.0/8 127.0.0.0/8 172.16.0.0/12 192.168.0.0/16"},
			})
		}
	}
	if !c.NoAntiLockout.on() && c.side("lan") != nil {
		add(twin.Allow, "pass", rule{
			Interface: "lan", Protocol: "tcp", Description: "anti-lockout rule",
			Destination: end{Network: "(self)", Port: "22 80 " + cmp.Or(strings.TrimSpace(c.WebPort), "443")},
		})
	}
	return rules
}

// translations returns the rules of destination NAT, and the filter rules implied by forwards that pass by themselves.
func (c *converter) translations() (nat, passes []twin.FirewallRule) {
	for _, r := range c.enabled("port forward", nil, c.Forwards) {
		made := c.match(r, "forward")
		if len(made.Ports) == 0 {
			continue
		}
		if made.Verdict = twin.Allow; r.NoRedirect.on() {
			nat = append(nat, made)
			continue
		}
		made.Verdict, made.Text = twin.Translate, made.Text+" to "+r.Target
		ports := made.Ports
		// The local port starts a run as long as the outer one. If both name one alias, each port stays as it is.
		if local, err := twin.ParseServices(r.Protocol, c.expand(r.LocalPort)); err != nil {
			made.To.First, made.To.Last, ports = 1, 65535, twin.AllPorts()
			made.Unknown = append(made.Unknown, "its local port")
		} else if r.LocalPort != "" && r.LocalPort != r.Destination.Port && len(local) > 0 {
			if _, isAlias := c.aliases[r.Destination.Port]; isAlias || r.Destination.Port == "" {
				made.To.First, ports = local[0].First, local
			} else {
				made.To.Shift, ports = int(local[0].First)-int(made.Ports[0].First), nil
				for _, p := range made.Ports {
					ports = append(ports, twin.Ports{Transport: p.Transport, First: local[0].First, Last: uint16(min(int(p.Last)+made.To.Shift, 65535))})
				}
			}
		}
		target := c.addresses(r.Target)
		addresses := c.each(target, r.place)
		if target.Self {
			addresses = append(addresses, netip.Addr{})
		}
		for i, address := range addresses {
			one := made
			if one.To.Address = address; address.IsLoopback() {
				one.To.Address, target = netip.Addr{}, twin.Addresses{Self: true}
			}
			if i < len(addresses)-1 {
				one.Unknown = append(slices.Clone(one.Unknown), "one of several destinations")
			}
			nat = append(nat, one)
		}
		if r.Associated == "pass" || r.Pass == "pass" || r.Pass == "1" {
			made.Verdict, made.Translated, made.Destinations, made.Ports = twin.Allow, true, []twin.Addresses{target}, ports
			made.To = twin.Translation{}
			passes = append(passes, made)
		}
	}
	for _, r := range c.enabled("one-to-one mapping", c.NewOneToOne, c.OneToOne) {
		inner := c.each(c.addresses(cmp.Or(r.Source.Network, r.Source.Address)), r.place)
		outer := c.addresses(r.External)
		r.Source = r.Destination // which limits the other party
		for i, address := range inner {
			r.Destination = end{Address: r.External}
			if len(outer.Ranges) > 0 {
				if i > 0 {
					outer.Ranges = []twin.AddressRange{{First: outer.Ranges[0].First.Next()}}
				}
				r.Destination.Address = outer.Ranges[0].First.String()
			}
			made := c.match(r, "map")
			made.Verdict, made.To.Address, made.Text = twin.Translate, address, made.Text+" to "+address.String()
			nat = append(nat, made)
		}
	}
	return nat, passes
}

// each lists the addresses that a translation leads to.
func (c *converter) each(a twin.Addresses, place string) (addresses []netip.Addr) {
	const most = 4096
	for _, r := range a.Ranges {
		for address := r.First; address.IsValid() && !r.Last.Less(address); address = address.Next() {
			if addresses = append(addresses, address); len(addresses) > most {
				c.err = fmt.Errorf("%s translates to more than %d addresses", strings.TrimPrefix(place, c.file+", "), most)
				return nil
			}
		}
	}
	if len(a.Names) > 0 || len(addresses) == 0 && !a.Self {
		c.warn("the target of %s is not a known address, so only the filter rules for it count", strings.TrimPrefix(place, c.file+", "))
	}
	return addresses
}
