package reach_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Rules name the ports above firstPort, which stands for all others.
const firstPort, lastPort = 999, 1004

// author writes random rule sets for the machines of the lab.
type author struct {
	*rand.Rand
	interfaces []string
	fronts     []string // conditions on the destination of a translation
	targets    []string // of translations
	obscure    bool     // use matches that Glacis does not understand
}

func (a author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a author) sometimes(percent int, text string) string {
	if a.IntN(100) < percent {
		return text
	}
	return ""
}

func (a author) not() string { return a.sometimes(20, " !") }

func (a author) address(short, long string) string {
	if a.IntN(5) == 0 {
		return fmt.Sprintf(" -m iprange%s --%s-range %s", a.not(), long, a.pick("10.0.1.11-10.0.2.10", "10.0.2.2-10.0.2.10", "10.0.1.1-10.0.1.10"))
	}
	return fmt.Sprintf("%s -%s %s", a.not(), short, a.pick("10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24", "10.0.2.0/23", "10.0.0.0/8",
		"10.0.1.128/25", "10.0.1.10", "10.0.1.11", "10.0.2.10", "10.0.2.200", "10.0.3.10", "10.0.2.1"))
}

func (a author) ports() string {
	port := func() int { return firstPort + 1 + a.IntN(lastPort-firstPort) }
	low, high := port(), port()
	transport := a.pick(" -p tcp", " -p tcp", " -p udp")
	return transport + a.pick(
		"",
		fmt.Sprintf("%s --dport %d", a.not(), low),
		fmt.Sprintf("%s --dport %d:%d", a.not(), min(low, high), max(low, high)),
		fmt.Sprintf(" -m multiport%s --dports %d,%d", a.not(), low, high))
}

func (a author) conditions(out bool) string {
	text := a.sometimes(40, a.address("s", "src")) + a.sometimes(40, a.address("d", "dst")) + a.sometimes(25, a.not()+" -i "+a.pick(a.interfaces...))
	if out {
		text += a.sometimes(25, a.not()+" -o "+a.pick(a.interfaces...))
	}
	text += a.pick("", a.ports(), a.ports(), a.ports(), a.pick(" ! -p tcp", " -p icmp", " -p tcp --syn", " -p tcp ! --syn", " -p tcp --tcp-flags ALL NONE"))
	text += a.sometimes(15, " -m conntrack"+a.not()+" --ctstate "+a.pick("NEW", "RELATED,ESTABLISHED", "INVALID", "DNAT", "NEW,DNAT"))
	text += a.sometimes(5, " -m addrtype"+a.not()+" --dst-type LOCAL") + a.sometimes(5, ` -m comment --comment "-j DROP \"now\""`)
	if a.obscure {
		text += a.sometimes(25, a.pick(" -m length --length 0:40", " -m ttl --ttl-eq 63", " -m limit --limit 1/hour"))
	}
	return text
}

// ruleSet returns input for iptables-restore. A chain calls only later ones, so there is no loop.
func (a author) ruleSet() string {
	var b strings.Builder
	b.WriteString("*filter\n:OUTPUT ACCEPT\n")
	for _, start := range []string{"INPUT", "FORWARD"} {
		chains := []string{start, start + "1", start + "2", start + "3"}
		fmt.Fprintf(&b, ":%s %s\n:%s -\n:%s -\n:%s -\n", start, a.pick("ACCEPT", "DROP"), chains[1], chains[2], chains[3])
		for i, chain := range chains {
			for range 1 + a.IntN(7) {
				target := a.pick("-j ACCEPT", "-j ACCEPT", "-j ACCEPT", "-j DROP", "-j REJECT", "-j RETURN", "")
				if later := chains[i+1:]; len(later) > 0 && a.IntN(3) == 0 {
					target = a.pick("-j ", "-j ", "-g ") + a.pick(later...)
				}
				fmt.Fprintf(&b, "-A %s%s %s\n", chain, a.conditions(start == "FORWARD"), target)
			}
		}
	}
	b.WriteString("COMMIT\n*nat\n:PREROUTING ACCEPT\n:PUBLISH -\n")
	for range a.IntN(5) {
		ports := a.ports()
		port := firstPort + 1 + a.IntN(lastPort-firstPort)
		target := a.pick("DNAT --to-destination "+a.pick(a.targets...)+a.sometimes(70, fmt.Sprint(":", port)),
			"DNAT --to-destination "+a.pick(a.targets...), a.pick("ACCEPT", "RETURN", fmt.Sprint("REDIRECT --to-ports ", port)))
		fmt.Fprintf(&b, "-A %s%s%s %s%s -j %s\n", a.pick("PREROUTING", "PUBLISH"), a.sometimes(30, a.address("s", "src")),
			a.sometimes(30, " -i "+a.pick(a.interfaces...)), a.pick(a.fronts...), ports, target)
	}
	b.WriteString("-A PREROUTING -j PUBLISH\nCOMMIT\n")
	return b.String()
}
