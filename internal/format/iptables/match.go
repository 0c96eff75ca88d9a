package iptables

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/twin"
)

type word struct {
	text   string
	quoted bool
}

func (w word) isOption() bool { return !w.quoted && len(w.text) > 1 && w.text[0] == '-' }
func (w word) isNot() bool    { return !w.quoted && w.text == "!" }

// split divides a line as iptables-restore does: at spaces, except within double quotes.
func split(line string) (words []word, err error) {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		if line[0] != '"' {
			end := strings.IndexAny(line+" ", " \t")
			words, line = append(words, word{text: line[:end]}), line[end:]
			continue
		}
		end := 1
		for ; end < len(line) && line[end] != '"'; end++ {
			if line[end] == '\\' {
				end++
			}
		}
		if end >= len(line) {
			return nil, errors.New("a double quote is never closed")
		}
		words, line = append(words, word{line[1:end], true}), line[end+1:]
	}
	return words, nil
}

// rule is a line whose conditions have been read, but not yet its target.
type rule struct {
	twin.FirewallRule
	target  string
	isGoto  bool
	options map[string]string // of the target
}

// option is one "[!] --name value...".
type option struct {
	name   string
	values []string
	not    bool
}

func (o option) value() string { return strings.Join(o.values, " ") }

// understood lists the modules whose options are read. Any other makes its rule uncertain.
var understood = []string{"tcp", "udp", "multiport", "iprange", "conntrack", "state", "comment", "addrtype", "pkttype"}

func (p *parser) parseRule(words []word) (*rule, error) {
	r := &rule{FirewallRule: twin.FirewallRule{Ports: twin.AllPorts()}, options: map[string]string{}}
	module := ""
	for len(words) > 0 {
		var o option
		if words[0].isNot() {
			o.not, words = true, words[1:]
		}
		if len(words) == 0 || !words[0].isOption() {
			return nil, errors.New("an option such as -s or --dport is missing")
		}
		o.name, words = words[0].text, words[1:]
		if len(words) > 1 && words[0].isNot() && !words[1].isOption() { // the old order, "-s ! 10.0.0.1"
			o.not, words = true, words[1:]
		}
		for ; len(words) > 0 && !words[0].isOption() && !words[0].isNot(); words = words[1:] {
			o.values = append(o.values, words[0].text)
		}
		switch o.name {
		case "-m", "--match":
			if module = o.value(); !slices.Contains(understood, module) {
				r.Unknown = append(r.Unknown, "-m "+module)
			}
		case "-j", "--jump", "-g", "--goto":
			if r.target, r.isGoto, module = o.value(), o.name == "-g" || o.name == "--goto", "target"; r.target == "" {
				return nil, fmt.Errorf("%s names no target", o.name)
			}
		default:
			known, err := p.condition(r, o)
			switch {
			case err != nil:
				return nil, fmt.Errorf("%s: %w", o.name, err)
			case known:
			case module == "target":
				r.options[o.name] = o.value()
			case module == "" || slices.Contains(understood, module):
				r.Unknown = append(r.Unknown, o.name)
			}
		}
	}
	return r, nil
}

// holds records a condition that is the same for the first packet of every connection.
func (r *rule) holds(o option, value bool) {
	if value == o.not {
		r.Ports = nil
	}
}

func (p *parser) condition(r *rule, o option) (known bool, err error) {
	list := strings.Split(o.value(), ",")
	switch o.name {
	case "-s", "--source", "--src", "--src-range":
		err = p.addresses(r, &r.Sources, o)
	case "-d", "--destination", "--dst", "--dst-range":
		err = p.addresses(r, &r.Destinations, o)
	case "-i", "--in-interface":
		r.side(&r.In, o)
	case "-o", "--out-interface":
		r.side(&r.Out, o)
	case "-p", "--protocol":
		ports := twin.AllPorts()
		if t, ok := twin.ParseTransport(cmp.Or(map[string]string{"6": "tcp", "17": "udp"}[o.value()], o.value())); ok {
			ports = []twin.Ports{{Transport: t, Last: 65535}}
		} else if o.value() != "all" && o.value() != "0" && o.value() != "ip" {
			ports = nil
		}
		r.limit(ports, o.not)
	case "--dport", "--dports", "--destination-port", "--destination-ports":
		err = r.ports(list, o.not)
	case "--sport", "--sports", "--source-port", "--source-ports", "--ports":
		r.Unknown = append(r.Unknown, "source port")
	case "--state", "--ctstate":
		p.state(r, list, o)
	case "--syn":
		r.holds(o, true)
	case "--tcp-flags":
		mask, set, _ := strings.Cut(o.value(), " ")
		if mask == "ALL" || strings.Contains(mask, "SYN") { // a first packet has this flag alone
			r.holds(o, set == "SYN")
		} else {
			r.holds(o, set == "NONE")
		}
	case "-f", "--fragment":
		r.holds(o, false)
	case "--pkt-type":
		r.holds(o, o.value() == "unicast" || o.value() == "host")
	case "--src-type":
		r.addressType(&r.Sources, list, o)
	case "--dst-type":
		r.addressType(&r.Destinations, list, o)
	case "--comment", "-c", "--set-counters", "-4", "-6":
	default:
		return false, nil
	}
	return true, err
}

func (p *parser) addresses(r *rule, conditions *[]twin.Addresses, o option) error {
	a, err := twin.ParseAddresses(strings.Split(o.value(), ","))
	if _, mask, _ := strings.Cut(o.value(), "/"); err != nil && strings.Count(mask, ".") == 3 {
		r.Unknown = append(r.Unknown, "a mask with gaps")
		return nil
	}
	if a.Not = o.not; len(a.Ranges) > 0 && a.Ranges[0].First.Is6() {
		p.firewall.Family = 6
	}
	*conditions = append(*conditions, a)
	return err
}

func (r *rule) side(condition *twin.Sides, o option) {
	switch o.value() {
	case "lo":
		r.holds(o, false)
	case "+":
		r.holds(o, true)
	default:
		*condition = twin.Sides{Names: o.values, Not: o.not}
	}
}

func (r *rule) addressType(conditions *[]twin.Addresses, types []string, o option) {
	local, others := slices.Contains(types, "LOCAL"), slices.Contains(types, "UNICAST")
	if local == others {
		r.holds(o, local)
	} else {
		*conditions = append(*conditions, twin.Addresses{Self: true, Not: others != o.not})
	}
}

func (p *parser) state(r *rule, states []string, o option) {
	isNew, bypass := slices.Contains(states, "NEW"), slices.Contains(states, "UNTRACKED")
	switch {
	case p.untracked && isNew != bypass:
		r.Unknown = append(r.Unknown, "untracked packets")
	case !isNew && slices.Contains(states, "DNAT"):
		r.Translated, r.Untranslated = !o.not, o.not
	default:
		r.holds(o, isNew)
	}
}

func (r *rule) ports(items []string, not bool) error {
	const most = 15 // as in the kernel
	if len(items) > most {
		return fmt.Errorf("a rule can list %d ports at most", most)
	}
	for i, item := range items {
		if first, last, ok := strings.Cut(item, ":"); ok {
			items[i] = cmp.Or(first, "0") + ":" + cmp.Or(last, "65535")
		} else if item == "" {
			return errors.New("the port is missing")
		}
	}
	ports, err := twin.ParseServices("", items)
	if errors.Is(err, twin.ErrUnknownService) {
		r.Unknown = append(r.Unknown, "a port's name")
		return nil
	}
	r.limit(ports, not)
	return err
}

// limit keeps those of the rule's ports that are in a list or, with not, those that are not.
func (r *rule) limit(ports []twin.Ports, not bool) {
	if not {
		for _, p := range ports {
			rest := slices.DeleteFunc(twin.AllPorts(), func(all twin.Ports) bool { return all.Transport == p.Transport })
			if p.First > 0 {
				rest = append(rest, twin.Ports{Transport: p.Transport, Last: p.First - 1})
			}
			if p.Last < 65535 {
				rest = append(rest, twin.Ports{Transport: p.Transport, First: p.Last + 1, Last: 65535})
			}
			r.limit(rest, false)
		}
		return
	}
	var kept []twin.Ports
	for _, a := range r.Ports {
		for _, b := range ports {
			if first, last := max(a.First, b.First), min(a.Last, b.Last); a.Transport == b.Transport && first <= last {
				kept = append(kept, twin.Ports{Transport: a.Transport, First: first, Last: last})
			}
		}
	}
	r.Ports = twin.JoinPorts(kept)
}
