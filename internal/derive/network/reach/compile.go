package reach

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// ruleSet is a firewall's chains in terms of this site's segments.
type ruleSet struct {
	*twin.Firewall
	sees   set // the receivers of its version of IP
	chains map[string]*chain
}

type chain struct {
	rules  []rule
	policy *rule // nil unless the chain allows by default
}

type rule struct {
	*twin.FirewallRule
	may, must region
	doubtful  bool
	permit    int32
	target    *chain
}

func (s *site) compile(d *device) {
	v6 := s.inNetworks(netip.PrefixFrom(netip.IPv6Unspecified(), 0))
	exits := map[string]selection{}
	var doubts []string
	blind := slices.ContainsFunc(d.sides, func(n side) bool { return n.name == "" && !n.self && len(s.places[n.place].segments) > 0 }) ||
		!d.router && slices.Contains(s.interfaceNames(d), "")
	for _, set := range d.sets {
		switch set.Family {
		case 4:
			set.sees = s.everything.without(v6)
		case 6:
			set.sees = v6
		default:
			set.sees = s.everything
		}
		set.chains = map[string]*chain{}
		for _, c := range set.Chains {
			set.chains[c.Name] = &chain{rules: make([]rule, len(c.Rules))}
		}
		for _, c := range set.Chains {
			made := set.chains[c.Name]
			for i := range c.Rules {
				r, unknown := s.compileRule(d, &c.Rules[i], exits)
				r.target, r.permit = set.chains[r.Target], -1
				if r.Verdict == twin.Allow || r.Verdict == twin.Translate {
					r.permit = s.permit(Permit{
						Text: fmt.Sprintf("rule %q on %s", r.Text, d.name), Place: r.Place, Control: r.Control,
						Close: fmt.Sprintf("Delete or narrow the rule %q on %s", r.Text, d.name), Undo: "Put the rule back in its old position.",
					}, d.name, set.Family, c.Name, r.Text)
				}
				if names := slices.Concat(r.In.Names, r.Out.Names); blind && len(names) > 0 && (d.router || c.Name != set.Forward) {
					unknown = append(unknown, "which hosts are behind "+strings.Join(names, " and "))
				}
				if made.rules[i] = r; len(unknown) > 0 {
					doubts = append(doubts, fmt.Sprintf("%s (%s)", r.Place, strings.Join(unknown, ", ")))
				}
			}
			if c.Default == twin.Allow {
				made.policy = &rule{FirewallRule: &twin.FirewallRule{Verdict: twin.Allow}, permit: s.permit(Permit{
					Text:  fmt.Sprintf("the default of %s on %s, which allows", c.Name, d.name),
					Close: fmt.Sprintf("Make %s on %s deny by default, after allowing what is needed", c.Name, d.name),
					Undo:  "Set the default back to allow.",
				}, d.name, set.Family, c.Name)}
			}
		}
	}
	if len(doubts) > 0 {
		s.warn("%s has conditions that cannot be judged, so they may let connections pass and stop none: %s", d.name, some(doubts))
	}
}

// some lists the first few of many items.
func some(items []string) string {
	const shown = 10
	if len(items) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:shown], "; "), len(items)-shown)
	}
	return strings.Join(items, "; ")
}

func (s *site) compileRule(d *device, f *twin.FirewallRule, exits map[string]selection) (r rule, unknown []string) {
	unknown = slices.Clone(f.Unknown)
	all := func(conditions []twin.Addresses) selection {
		result := selection{s.everything, s.everything}
		for _, a := range conditions {
			chosen, names := s.choose(a, d.own, s.everything)
			for _, name := range names {
				unknown = append(unknown, fmt.Sprintf("unknown name %q", name))
			}
			result = result.and(chosen)
		}
		return result
	}
	from, to, ports := all(f.Sources), all(f.Destinations), portSet(f.Ports)
	r = rule{FirewallRule: f, doubtful: len(unknown) > 0}
	if len(f.Out.Names) > 0 {
		key := fmt.Sprint(f.Out)
		if _, ok := exits[key]; !ok {
			exits[key] = s.leaving(d, f.Out)
		}
		r.doubtful = r.doubtful || !slices.Equal(to.may.and(exits[key].may), to.may.and(exits[key].must))
		to = to.and(exits[key])
	}
	if r.may = (region{from.may, to.may, ports}); len(f.Unknown) == 0 {
		r.must = region{from.must, to.must, ports}
	}
	if f.Verdict == twin.Allow && !from.may.has(Internet) && slices.ContainsFunc(f.Sources, func(a twin.Addresses) bool {
		return !a.Not && slices.ContainsFunc(a.Ranges, func(r twin.AddressRange) bool {
			in := s.inRange(r)
			return isPublic(r.First) && in.lo == in.hi
		})
	}) {
		s.warn("%s admits certain outside addresses, which are not counted as the internet; to make one an entry, add it to the inventory with remote access", d.name)
	}
	return r, unknown
}

// leaving returns the receivers for which a connection leaves a device by the given interfaces.
func (s *site) leaving(d *device, condition twin.Sides) selection {
	if !d.router {
		return selection{may: s.everything}
	}
	var may, mayNot []run
	note := func(n *side, behind set) {
		can, must := onSide(condition, n.name)
		if can {
			may = append(may, behind...)
		}
		if !must {
			mayNot = append(mayNot, behind...)
		}
	}
	for i := range d.sides {
		note(&d.sides[i], s.places[d.sides[i].place].segments)
	}
	for _, h := range d.next {
		note(h.out, h.to)
	}
	chosen := gather(may)
	return selection{chosen, chosen.without(gather(mayNot))}
}

// treatment returns the same text for two interfaces if no rule of the device tells them apart on the way in.
func (d *device) treatment(name string) string {
	if name == "" {
		return "unknown"
	}
	var matches []int
	n := 0
	for r := range d.rules(false) {
		if r.Verdict == twin.Translate && !r.To.Address.IsValid() {
			return "only " + name // it redirects to the address of each
		}
		if n++; len(r.In.Names) > 0 {
			if _, must := onSide(r.In, name); must != r.In.Not {
				matches = append(matches, n)
			}
		}
	}
	return fmt.Sprint(matches)
}

// permit numbers a permit. Those of one identity are one, as are two copies of a rule in a chain.
func (s *site) permit(p Permit, identity ...any) int32 {
	p.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", identity)))[:12]
	id, ok := s.permitOf[p.ID]
	if !ok {
		id = int32(len(s.permits))
		s.permitOf[p.ID], s.permits = id, append(s.permits, p)
	}
	s.permits[id].Control = s.permits[id].Control || p.Control
	return id
}
