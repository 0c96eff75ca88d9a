package reach_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"glacis/internal/derive/network/reach"
	"glacis/internal/format"
	"glacis/internal/format/iptables"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

var (
	networks  = flag.Int("networks", 16, "how many random networks to compare with iptables")
	firstSeed = flag.Uint64("seed", 0, "of the first of them")
)

// The lab, in which edge, inner and plc have rules:
//
//	internet ── edge ── office
//	             │
//	     dmz ────┴──── inner ── plc
type lab struct {
	machines  map[string]*machine
	endpoints []reach.Endpoint
	machineOf []string // for each endpoint
	port      uint16   // the last source port; each probe has its own, so none is taken for part of an earlier one
}

var internet = netip.MustParseAddr("198.51.100.7")

func newLab(t *testing.T) *lab {
	l := &lab{machines: map[string]*machine{}, port: 2000}
	for _, name := range []string{"internet", "edge", "office", "dmz", "inner", "plc"} {
		l.machines[name] = newMachine(t)
	}
	ip := func(name, script string) {
		l.machines[name].run(strings.ReplaceAll(script, "; ", "\n")+"\n", "ip", "-batch", "-")
	}
	cable := func(a, portA, b, portB string) {
		ip(a, fmt.Sprintf("link add %s type veth peer name %s netns %d; link set %[1]s up; link set lo up", portA, portB, l.machines[b].thread))
		ip(b, "link set lo up; link set "+portB+" up")
	}
	cable("edge", "eth0", "office", "eth0")
	cable("edge", "eth1", "dmz", "left")
	cable("edge", "wan", "internet", "eth0")
	cable("inner", "eth0", "dmz", "right")
	cable("inner", "eth1", "plc", "eth0")
	ip("dmz", "link add eth0 type bridge; link set left master eth0; link set right master eth0; link set eth0 up")
	for _, line := range []string{
		"edge eth0 10.0.1.1", "edge eth1 10.0.2.1", "edge wan 203.0.113.1", "inner eth0 10.0.2.2", "inner eth1 10.0.3.1",
		"office eth0 10.0.1.10", "office eth0 10.0.1.11", "office eth0 10.0.1.200", "dmz eth0 10.0.2.10", "dmz eth0 10.0.2.200",
		"plc eth0 10.0.3.10",
	} {
		f := strings.Fields(line)
		ip(f[0], "addr add "+f[2]+"/24 dev "+f[1])
		e := reach.Endpoint{Host: int32(len(l.endpoints)), Names: f[:1], Name: f[1], Address: netip.MustParseAddr(f[2]), Internet: f[1] == "wan"}
		switch f[0] {
		case "edge", "inner":
			e.Role, e.Host = twin.RoleNetwork, -int32(len(f[0]))
		case "plc":
			e.Role = twin.RoleController
		default:
			e.Names = f[2:]
		}
		l.endpoints, l.machineOf = append(l.endpoints, e), append(l.machineOf, f[0])
	}
	ip("internet", "addr add 203.0.113.2/24 dev eth0; addr add "+internet.String()+" dev eth0; route add default via 203.0.113.1")
	ip("edge", "route add default via 203.0.113.2; route add 10.0.3.0/24 via 10.0.2.2")
	ip("office", "route add default via 10.0.1.1")
	ip("dmz", "route add default via 10.0.2.1; route add 10.0.3.0/24 via 10.0.2.2")
	ip("inner", "route add default via 10.0.2.1")
	ip("plc", "route add default via 10.0.3.1")
	return l
}

// party is a sender or a receiver: the internet, a router with all its addresses, or a host.
type party struct {
	name, machine string
	addresses     []netip.Addr
	endpoints     []int
	router        bool
}

func (l *lab) parties() []*party {
	list := []*party{{name: "internet", machine: "internet", addresses: []netip.Addr{internet}}}
	for i, e := range l.endpoints {
		if list[len(list)-1].name != e.Names[0] {
			list = append(list, &party{name: e.Names[0], machine: l.machineOf[i], router: e.Role == twin.RoleNetwork})
		}
		p := list[len(list)-1]
		p.addresses, p.endpoints = append(p.addresses, e.Address), append(p.endpoints, i)
	}
	return list
}

type connection struct {
	from, to *party
	port     twin.Port
}

// connections lists all that are compared. Those within one namespace never meet a router.
func connections(parties []*party) (all []connection) {
	for _, from := range parties {
		for _, to := range parties {
			for number := uint16(firstPort); number <= lastPort && !from.router && from.machine != to.machine; number++ {
				all = append(all, connection{from, to, twin.Port{Transport: twin.TCP, Number: number}},
					connection{from, to, twin.Port{Transport: twin.UDP, Number: number}})
			}
		}
	}
	return all
}

// probe tries every connection and returns those that arrive, under the address and port at which they do.
func (l *lab) probe(parties []*party, wait time.Duration) map[connection]bool {
	owner := map[netip.Addr]*party{}
	for _, p := range parties {
		for _, a := range p.addresses {
			owner[a] = p
		}
	}
	arrived := map[connection]bool{}
	collect := func() {
		for _, m := range l.machines {
			m.received(func(from netip.AddrPort, to netip.Addr, port twin.Port) {
				arrived[connection{owner[from.Addr()], owner[to], port}] = true
			})
		}
	}
	collect()
	clear(arrived)
	for i, c := range connections(parties) {
		l.machines[c.from.machine].do(func() error {
			for _, to := range c.to.addresses {
				l.port++
				if err := send(netip.AddrPortFrom(c.from.addresses[0], l.port), to, c.port); err != nil {
					return err
				}
			}
			return nil
		})
		if i%16 == 0 {
			collect()
		}
	}
	time.Sleep(wait)
	collect()
	return arrived
}

// load gives each machine with rules a random set, and returns what Glacis reads from iptables-save.
func (l *lab) load(t *testing.T, seed uint64, obscure bool) (facts *twin.Segmentation, saved string) {
	r := rand.New(rand.NewPCG(seed, 0))
	const local = "-m addrtype --dst-type LOCAL"
	facts = &twin.Segmentation{Routes: []twin.Route{
		{Host: "edge", Network: netip.MustParsePrefix("10.0.3.0/24"), Interface: "eth1"},
		{Host: "inner", Network: netip.MustParsePrefix("0.0.0.0/0"), Interface: "eth0"},
	}}
	authors := map[string]author{
		"edge": {r, []string{"eth0", "eth1", "wan", "eth+"}, []string{"-d 203.0.113.1", "-d 10.0.1.1", local},
			[]string{"10.0.1.10", "10.0.2.10", "10.0.2.2", "10.0.3.10"}, obscure},
		"inner": {r, []string{"eth0", "eth1"}, []string{"-d 10.0.2.2", local}, []string{"10.0.3.10"}, obscure},
		"plc":   {r, []string{"eth0"}, []string{local}, []string{"10.0.3.10"}, obscure},
	}
	for _, name := range []string{"edge", "inner", "plc"} {
		l.machines[name].run(authors[name].ruleSet(), "iptables-restore")
		text := l.machines[name].run("", "iptables-save")
		read, err := iptables.Reader{}.Read(&format.File{Reader: strings.NewReader(text), Name: name + ".iptables"})
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		facts.Add(&read[0].Segmentation)
		saved += "# host: " + name + "\n" + text
	}
	return facts, saved
}

func predicts(m *reach.Map, c connection) bool {
	segments := func(p *party) (list []int32) {
		for _, i := range p.endpoints {
			list = append(list, m.SegmentOf[i])
		}
		if list == nil {
			return []int32{reach.Internet}
		}
		return list
	}
	for _, to := range segments(c.to) {
		if len(m.Between(segments(c.from)[0], to, c.port)) > 0 {
			return true
		}
	}
	return false
}

// Where every match is understood, Glacis and the kernel must agree. Every fourth network also has matches that are
// not, and there Glacis may call open what is closed, but never the reverse.
func TestVerdictsAgreeWithIptables(t *testing.T) {
	for _, program := range []string{"ip", "iptables-restore", "iptables-save"} {
		testkit.Peer(t, program)
	}
	if !isolate(t) {
		return
	}
	var l *lab
	var parties []*party
	var all []connection
	type tally struct{ verdicts, open, cautious int }
	var exact, obscured tally
	for i := range uint64(*networks) {
		seed := *firstSeed + i
		if i%50 == 0 { // before the source ports run out
			l = newLab(t)
			parties = l.parties()
			all = connections(parties)
			l.probe(parties, 200*time.Millisecond) // so that each machine learns its neighbours
			if arrived := l.probe(parties, 200*time.Millisecond); len(arrived) != len(all) {
				t.Fatalf("without rules, %d of %d connections arrive", len(arrived), len(all))
			}
		}
		obscure, count := seed%4 == 3, &exact
		if obscure {
			count = &obscured
		}
		facts, saved := l.load(t, seed, obscure)
		m := reach.Build(facts, l.endpoints)
		arrived := l.probe(parties, 5*time.Millisecond)
		for _, c := range all {
			predicted := predicts(m, c)
			if predicted != arrived[c] && (arrived[c] || !obscure) {
				t.Fatalf("network %d: %s → %s on %s: arrives %v, predicted %v\n%s", seed, c.from.name, c.to.name, c.port, arrived[c], predicted, saved)
			}
			if count.verdicts++; arrived[c] {
				count.open++
			} else if predicted {
				count.cautious++
			}
		}
	}
	t.Logf("all understood: %+v; some not understood: %+v", exact, obscured)
	if exact.open < exact.verdicts/10 || exact.open > exact.verdicts*9/10 {
		t.Error("the rule sets are too one-sided to show anything")
	}
}
