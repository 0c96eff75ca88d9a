package reach_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"glacis/internal/derive/network/reach"
	"glacis/internal/derive/network/reach/reachtest"
	"glacis/internal/twin"
)

func flow(text string) twin.Flow {
	w := strings.Fields(text)
	f, err := twin.ParseFlow(w[:1], w[1:2], "", w[2:3])
	if err != nil {
		panic(err)
	}
	f.Control = len(w) > 3
	return f
}

func flows(texts ...string) (list []twin.Flow) {
	for _, text := range texts {
		list = append(list, flow(text))
	}
	return list
}

// rules makes a chain that denies by default from lines such as "allow any 10.0.0.5 80".
func rules(name string, lines ...string) twin.Chain {
	c := twin.Chain{Name: name, Default: twin.Deny}
	for _, line := range lines {
		verdict, rest, _ := strings.Cut(line, " ")
		f := flow(rest)
		r := twin.FirewallRule{Sources: []twin.Addresses{f.From}, Destinations: []twin.Addresses{f.To}, Ports: f.Ports, Text: line}
		switch target, err := netip.ParseAddrPort(verdict); {
		case err == nil:
			r.Verdict, r.To, c.Default = twin.Translate, twin.Translation{Address: target.Addr(), First: target.Port()}, twin.Allow
		case verdict == "allow":
			r.Verdict = twin.Allow
		default:
			r.Verdict = twin.Deny
		}
		c.Rules = append(c.Rules, r)
	}
	return c
}

// router makes a firewall whose first address is on its outside.
func router(name, addresses string, chains ...twin.Chain) twin.Firewall {
	f := twin.Firewall{Name: name, Chains: chains, Forward: "forward", Input: "forward", Translate: "nat"}
	for i, a := range strings.Fields(addresses) {
		f.Interfaces = append(f.Interfaces, twin.FirewallInterface{Name: a, Addresses: prefixes(a), Outside: i == 0})
	}
	return f
}

func prefixes(text string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(text)} }

func TestWithoutRulesTheNetworkIsFlat(t *testing.T) {
	e := reachtest.Build(t, nil, "a 10.0.0.1", "b 10.9.0.1 plant", "lost", "web 198.51.100.7")
	e.Expect("a b 502 open", "b a 22 open", "lost b 1 open", "b lost 1 open", "a internet 443 open",
		"internet web 80 open", "internet a 80 closed", "internet lost 80 closed")
	if !e.Flat {
		t.Error("not flat")
	}
}

func TestFlows(t *testing.T) {
	e := reachtest.Build(t, &twin.Segmentation{
		Zones: []twin.Zone{{Name: "Office", Networks: prefixes("10.0.0.0/8")}, {Name: "DMZ", Networks: prefixes("10.1.0.0/24")}, {Name: "vpn"}},
		Flows: flows("internet dmz https", "office dmz any", "jump plant rdp", "vpn jump rdp", "typo plant 21"),
	}, "pc 10.2.0.1", "pc2 10.3.0.1", "web 10.1.0.5", "jump 10.1.0.6", "plc 192.168.0.2 Plant controller", "hmi - plant",
		"unlisted 192.168.0.3", "stray 172.16.0.1", "lost")
	e.Expect("internet web 443 open", "internet web 80 closed", "internet pc 443 closed", "pc web 22 open", "web pc 22 closed",
		"pc pc2 445 open", "web jump 22 open", "jump plc 3389 open", "jump hmi 3389 open", "web plc 3389 closed",
		"hmi plc 502 open", "unlisted plc 502 open", "pc unlisted 22 closed", "plc internet 443 closed",
		"web stray 22 open", "plc lost 22 open", "internet stray 22 closed", "internet lost 22 closed",
		"stray pc 445 open", "lost web 22 open", "stray plc 502 closed", "lost plc 502 closed")
	e.Warns(`"typo"`)
	e.Warns("no known zone: 2")
	if !slices.ContainsFunc(e.Segments, func(s reach.Segment) bool { return s.Zone == "vpn" }) {
		t.Error("an empty zone has no segment")
	}
}

func TestZonesKnownOnlyByNameMayHoldAnyUnplacedHost(t *testing.T) {
	for _, zones := range [][]twin.Zone{nil, {{Name: "ＤＭＺ."}}} {
		reachtest.Build(t, &twin.Segmentation{Zones: zones, Flows: flows("internet dmz 443")}, "web 10.0.0.5", "plc 10.1.0.5 plant").
			Expect("internet web 443 open", "internet web 22 closed", "internet plc 443 closed")
	}
}

func TestRoutersInSeriesWithDoubleNAT(t *testing.T) {
	e := reachtest.Build(t, &twin.Segmentation{Firewalls: []twin.Firewall{
		router("inner", "10.0.0.2/24 10.5.0.1/24", rules("nat", "10.5.0.9:3389 any 10.0.0.2 2000"),
			rules("forward", "allow any 10.5.0.9 3389", "allow any 10.5.0.0/24 502", "allow 10.5.0.0/24 any 445")),
		router("edge", "203.0.113.1/24 10.0.0.1/24 10.1.0.1/24", rules("nat", "10.0.0.2:2000 any 203.0.113.1 1000"),
			rules("forward", "allow any 10.0.0.2 2000", "allow 10.1.0.5 any 502", "allow 10.0.0.0/24 any any")),
	}}, "pc 10.0.0.7", "web 10.1.0.5", "mail 10.1.0.6", "hmi 10.5.0.9", "stray 172.16.0.1")
	e.Expect("pc hmi 502 open", "pc hmi 22 closed", "hmi pc 445 open", "hmi web 445 closed", "web hmi 502 open",
		"mail hmi 502 closed", "internet hmi 502 closed", "internet hmi 3389 open", "internet pc 2000 closed",
		"web stray 22 open", "stray hmi 22 closed", "internet stray 22 closed")
	if links := e.LinksFor("internet", "hmi", "3389"); !slices.ContainsFunc(links, func(l int32) bool { return len(e.Links[l].Permits) == 4 }) {
		t.Errorf("want a link that needs both translations and both rules, got %v", links)
	}
}

func TestEitherOfTwoEdgesLetsIn(t *testing.T) {
	reachtest.Build(t, &twin.Segmentation{Firewalls: []twin.Firewall{
		router("a", "203.0.113.1/24 10.0.0.1/24 10.1.0.1/24", rules("forward", "allow any any 80")),
		router("b", "198.51.100.1/24 10.0.0.2/24", rules("forward", "allow any any 22")),
	}}, "pc 10.0.0.7", "web 10.1.0.5").
		Expect("internet pc 80 open", "internet pc 22 open", "internet pc 23 closed", "internet web 80 open", "pc web 22 closed")
}

func TestRoutersKnownOnlyByTheirRules(t *testing.T) {
	reachtest.Build(t, &twin.Segmentation{Firewalls: []twin.Firewall{
		{Name: "plant", Forward: "f", Chains: []twin.Chain{rules("f", "allow 10.0.0.7 10.5.0.0/24 502")}},
		{Name: "edge", Forward: "f", Chains: []twin.Chain{rules("f", "allow internet 10.1.0.5 443", "allow 10.0.0.0/24 any any")}},
	}}, "eng 10.0.0.7", "pc 10.0.0.8", "web 10.1.0.5", "mail 10.1.0.6", "plc 10.5.0.9").
		Expect("internet web 443 open", "internet mail 443 closed", "web mail 25 open", "pc web 22 open", "web pc 22 closed",
			"eng plc 502 open", "pc plc 502 closed", "web plc 502 closed", "internet plc 502 closed")
}

func TestHostRules(t *testing.T) {
	host := func(name string, chains ...twin.Chain) twin.Firewall {
		return twin.Firewall{Name: name, Family: 4, Input: "in", Forward: "out", Translate: "nat", Guests: true, Chains: chains}
	}
	e := reachtest.Build(t, &twin.Segmentation{Firewalls: []twin.Firewall{
		host("DB", rules("in", "allow 10.0.0.1 any 5432"), rules("out")),
		host("10.0.0.3", rules("in"), rules("nat", "172.17.0.2:80 any any 8080"), rules("out", "allow any 172.17.0.2 80")),
		host("nobody", rules("in")),
	}}, "app 10.0.0.1", "db.example.com 10.0.0.2", "docker 10.0.0.3", "far 10.7.0.1")
	e.Expect("app db.example.com 5432 open", "app db.example.com 22 closed", "far db.example.com 5432 closed",
		"far app 22 open", "far docker 8080 open", "far docker 22 closed", "internet docker 8080 closed")
	e.Warns(`"nobody" are not used`)
}

func TestOnlyMuchOfTheInternetIsTheInternet(t *testing.T) {
	e := reachtest.Build(t, &twin.Segmentation{Firewalls: []twin.Firewall{router("edge", "203.0.113.1/24 10.0.0.1/24",
		rules("forward", "deny 11.0.0.0/8 any any", "allow 198.51.100.0/24 any 22", "allow 12.0.0.0/7 any 80",
			"deny 0.0.0.0/0 any 25", "allow any any 25", "allow partners any 21", "deny partners any 20", "allow any any 20"))}}, "a 10.0.0.5")
	e.Expect("internet a 22 closed", "internet a 80 open", "internet a 25 closed", "internet a 21 open", "internet a 20 open")
	e.Warns("certain outside addresses")
	e.Warns(`unknown name "partners"`)
}

func TestControlFlowsProtectTheNarrowestRule(t *testing.T) {
	e := reachtest.Build(t, &twin.Segmentation{
		Flows: flows("hmi plc modbus control", "pc plc 20000"),
		Firewalls: []twin.Firewall{router("fw", "10.0.0.1/24 10.5.0.1/24",
			rules("forward", "allow any any 1-1000", "allow 10.0.0.9 10.5.0.2 502"))},
	}, "hmi 10.0.0.9", "pc 10.0.0.8", "plc 10.5.0.2")
	for _, p := range e.Permits {
		if p.Control != strings.Contains(p.Text, "502") {
			t.Errorf("%s: control is %v", p.Text, p.Control)
		}
	}
	e.Expect("hmi plc 502 open", "pc plc 20000 open", "pc plc 2000 closed")
	e.Warns("rules stop all or part of these flows")
}
