package iptables

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// passive lists the targets after which a packet goes on to the next rule.
var passive = []string{
	"", "LOG", "NFLOG", "ULOG", "AUDIT", "TRACE", "MARK", "CONNMARK", "SECMARK", "CONNSECMARK", "TCPMSS", "CLASSIFY", "DSCP",
	"TOS", "TTL", "HL", "SET", "CHECKSUM", "TEE", "RATEEST", "IDLETIMER", "LED", "CT", "NOTRACK",
}

// act reads a rule's target. It returns no rule if the line cannot affect a new connection.
func (p *parser) act(r *rule, chain string) ([]twin.FirewallRule, error) {
	_, isChain := p.chains[p.qualified(r.target)]
	_, notrack := r.options["--notrack"]
	p.untracked = p.untracked || notrack || r.target == "NOTRACK"
	denies := r.target == "DROP" || r.target == "REJECT" || r.target == "TARPIT"
	switch {
	case len(r.Ports) == 0:
		return nil, nil
	case isChain && r.isGoto:
		r.Verdict, r.Target = twin.Goto, p.qualified(r.target)
	case isChain:
		r.Verdict, r.Target = twin.Jump, p.qualified(r.target)
	case slices.Contains(passive, r.target):
		return nil, nil
	case p.table != "" && p.table != "filter" && p.table != "nat":
		if denies && chain != "OUTPUT" {
			p.warn("denials in the table %.20q are not applied, so these connections may pass", p.table)
		}
		return nil, nil
	case denies:
		r.Verdict = twin.Deny
	case r.target == "ACCEPT":
		r.Verdict = twin.Allow
	case r.target == "RETURN":
		r.Verdict = twin.Return
	case r.target == "MASQUERADE" || r.target == "SNAT":
		p.noteOutside(r.Out)
		return nil, nil
	case r.target == "DNAT" || r.target == "REDIRECT":
		return translations(r)
	case p.table == "nat":
		p.warn("the target %.20q is not understood, so connections that it translates are not seen", r.target)
		return nil, nil
	default:
		r.Verdict, r.Unknown = twin.Allow, append(r.Unknown, "-j "+r.target)
	}
	return []twin.FirewallRule{r.FirewallRule}, nil
}

// noteOutside takes an interface behind whose address others are hidden to lead outside.
func (p *parser) noteOutside(out twin.Sides) {
	for _, name := range out.Names {
		named := func(i twin.FirewallInterface) bool { return i.Name == name }
		if !out.Not && !slices.ContainsFunc(p.firewall.Interfaces, named) {
			p.firewall.Interfaces = append(p.firewall.Interfaces, twin.FirewallInterface{Name: name, Outside: true})
		}
	}
}

// translations reads "address[-address][:port[-port]]". The kernel picks any address of a range, so each gets a rule,
// and none but the last is sure to end the chain.
func translations(r *rule) (rules []twin.FirewallRule, err error) {
	const mostAddresses = 256
	text := cmp.Or(r.options["--to-destination"], r.options["--to"], r.options["--to-ports"], r.options["--to-port"])
	hosts, ports := "", text
	if r.target == "DNAT" {
		hosts, ports = text, ""
		if i := strings.LastIndex(text, ":"); strings.Count(text, ":") == 1 || i > 0 && text[i-1] == ']' {
			hosts, ports = text[:i], text[i+1:]
		}
	}
	r.Verdict = twin.Translate
	if ports, _, _ = strings.Cut(ports, "/"); ports != "" {
		runs, err := twin.ParseServices("tcp", []string{ports})
		if err != nil || len(runs) != 1 {
			return nil, fmt.Errorf("%.40q names no port to translate to", text)
		}
		r.To.First, r.To.Last = runs[0].First, runs[0].Last
	}
	if hosts == "" {
		return []twin.FirewallRule{r.FirewallRule}, nil
	}
	from, to, _ := strings.Cut(strings.NewReplacer("[", "", "]", "").Replace(hosts), "-")
	address, err1 := netip.ParseAddr(from)
	last, err2 := netip.ParseAddr(cmp.Or(to, from))
	for ; err1 == nil && err2 == nil && len(rules) < mostAddresses; address = address.Next() {
		one := r.FirewallRule
		if one.To.Address = address; address == last {
			return append(rules, one), nil
		}
		one.Unknown = append(slices.Clone(one.Unknown), "one of several destinations")
		rules = append(rules, one)
	}
	return nil, fmt.Errorf("%.60q is not an address, or a range of at most %d, to translate to", text, mostAddresses)
}
