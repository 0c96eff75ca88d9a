// Package rules reads a table of ordered firewall rules, the form for any product that has no reader of its own. The
// first rule that matches decides, and what none matches is denied. docs/firewalls.md describes the columns.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/format/flows"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// Reader reads the table from CSV or xlsx.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return "table of firewall rules" }

func isRules(h table.Header) bool { return flows.HasEnds(h) && h.Has(flows.ActionNames...) }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool { return table.Sniff(head, isRules) }

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	facts := &twin.Facts{}
	err := table.Read(f, f.Name, isRules, func(t *table.Table) error {
		unnamed := strings.TrimSpace(strings.TrimSuffix(f.Name, path.Ext(f.Name)) + " " + t.Sheet)
		facts.Segmentation.Add(&twin.Segmentation{Firewalls: readTable(t, unnamed)})
		return nil
	})
	if err == nil && len(facts.Segmentation.Firewalls) == 0 {
		err = errors.New("the table has no rules")
	}
	return []*twin.Facts{facts}, err
}

type columns struct {
	flows.Columns
	firewall, order, action, name, sourcePort, in, out, translate int
	unjudged                                                      []int
}

type row struct {
	twin.FirewallRule
	order float64
}

func readTable(t *table.Table, unnamed string) (firewalls []twin.Firewall) {
	c := columns{
		Columns:    flows.ColumnsOf(t),
		firewall:   t.Column("firewall", "device", "firewall name"),
		order:      t.Column("order", "sequence", "seq", "position", "priority", "no", "rule no", "number", "rule number"),
		action:     t.Column(flows.ActionNames...),
		name:       t.Column("name", "rule name", "rule", "rule id", "id", "description", "comment"),
		sourcePort: t.Column("source port", "source ports", "src port", "sport"),
		in:         t.Column("in interface", "interface", "source interface", "src interface"),
		out:        t.Column("out interface", "destination interface", "dst interface"),
		translate:  t.Column("translate to", "translated destination", "dnat", "nat to", "forward to"),
	}
	for _, name := range []string{"application", "user", "source user", "users", "schedule", "time", "url category", "state"} {
		if i := t.Column(name); i >= 0 {
			c.unjudged = append(c.unjudged, i)
		}
	}
	var names []string
	rows := map[string][]row{}
	for t.Next() {
		name := t.Text(c.firewall)
		if name == "" && len(names) > 0 {
			name = names[len(names)-1] // written once, above its rules
		}
		if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
			name, names = names[i], slices.Delete(names, i, i+1)
		}
		names = append(names, name)
		r := row{FirewallRule: c.rule(t)}
		var numbered bool
		if r.order, numbered = t.Number(c.order); !numbered && len(rows[name]) > 0 {
			r.order = rows[name][len(rows[name])-1].order // it stays below the row above it
		}
		if c.InForce(t) {
			rows[name] = append(rows[name], r)
		}
	}
	for _, name := range names {
		firewalls = append(firewalls, firewall(cmp.Or(name, unnamed), len(names) == 1, rows[name]))
	}
	return firewalls
}

// firewall makes the chains. A row that translates also allows, unless an earlier row denies the translated connection.
func firewall(name string, alone bool, rows []row) twin.Firewall {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.order, b.order) })
	filter, nat := twin.Chain{Name: "rules", Default: twin.Deny}, twin.Chain{Name: "NAT", Default: twin.Allow}
	for _, r := range rows {
		if r.Verdict == twin.Translate {
			nat.Rules = append(nat.Rules, r.FirewallRule)
			r.Destinations = []twin.Addresses{{Ranges: []twin.AddressRange{{First: r.To.Address, Last: r.To.Address}}}}
			r.Verdict, r.Translated, r.Ports = twin.Allow, true, slices.Clone(r.Ports)
			for i := range r.Ports {
				if r.To.First != 0 {
					r.Ports[i].First, r.Ports[i].Last = r.To.First, r.To.First
				}
			}
		}
		filter.Rules = append(filter.Rules, r.FirewallRule)
	}
	return twin.Firewall{Name: name, Central: alone, Translate: nat.Name, Forward: filter.Name, Chains: []twin.Chain{filter, nat}}
}

func isAny(text string) bool {
	return text == "" || text == "-" || text == "*" || strings.EqualFold(text, "any") || strings.EqualFold(text, "all")
}

func (c *columns) rule(t *table.Table) twin.FirewallRule {
	r := twin.FirewallRule{Place: t.Place(), Control: c.IsControl(t)}
	action := table.Key(t.Text(c.action))
	switch action {
	case "allow", "allowed", "accept", "permit", "pass", "dnat", "nat", "forward":
		r.Verdict = twin.Allow
	case "deny", "denied", "drop", "block", "blocked", "reject", "resetboth", "resetclient", "resetserver":
		r.Verdict = twin.Deny
	default:
		t.Fail(c.action, fmt.Errorf("%.40q is neither allow nor deny", t.Text(c.action)))
	}
	var from, to string
	r.Sources, from = addresses(t, c.SourceZone, c.Source)
	r.Destinations, to = addresses(t, c.DestinationZone, c.Destination)

	var err error
	if r.Ports, err = twin.ParseServices(t.Text(c.Protocol), c.PortItems(t)); errors.Is(err, twin.ErrUnknownService) {
		if r.Ports, err = twin.ParseServices(t.Text(c.Protocol), nil); err != nil {
			r.Ports = twin.AllPorts()
		}
		r.Unknown = append(r.Unknown, "a service's name")
	} else if err != nil {
		t.Fail(c.Ports, err)
	}
	for _, i := range append(slices.Clip(c.unjudged), c.sourcePort) {
		if !isAny(t.Text(i)) {
			r.Unknown = append(r.Unknown, strings.ToLower(t.Names[i]))
		}
	}
	for column, sides := range map[int]*twin.Sides{c.in: &r.In, c.out: &r.Out} {
		if !isAny(t.Text(column)) {
			sides.Names = t.List(column)
		}
	}
	r.Text = fmt.Sprintf("%s %s → %s on %s", action, from, to, twin.DescribePorts(r.Ports))
	if target := t.Text(c.translate); !table.Blank(target) && r.Verdict == twin.Allow {
		r.Verdict, r.Text = twin.Translate, r.Text+" to "+target
		if both, err := netip.ParseAddrPort(target); err == nil {
			r.To = twin.Translation{Address: both.Addr(), First: both.Port()}
		} else if r.To.Address, err = netip.ParseAddr(target); err != nil {
			t.Fail(c.translate, fmt.Errorf("%.60q is not an address, or an address and port such as 10.0.0.5:443", target))
		}
	}
	if name := t.Text(c.name); name != "" {
		r.Text += " (" + name + ")"
	}
	return r
}

// addresses reads the cells that limit one end of a connection. "!" or "not" before a list negates all of it, and
// before a later item takes that item out.
func addresses(t *table.Table, columns ...int) (conditions []twin.Addresses, text string) {
	var parts []string
	for _, column := range columns {
		if isAny(t.Text(column)) {
			continue
		}
		var in, except twin.Addresses
		for i, item := range t.List(column) {
			set := &in
			for _, mark := range []string{"!", "not ", "Not ", "NOT "} {
				if rest, ok := strings.CutPrefix(item, mark); ok && (i == 0 || in.Not) {
					item, in.Not = rest, true
				} else if ok {
					item, set, except.Not = rest, &except, true
				}
			}
			if err := set.Add(item); err != nil {
				t.Fail(column, err)
			}
		}
		if conditions = append(conditions, in); except.Not {
			conditions = append(conditions, except)
		}
		parts = append(parts, strings.Join(t.List(column), ", "))
	}
	return conditions, cmp.Or(strings.Join(parts, ": "), "any")
}
