package twin

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// AllPorts returns every port of TCP and UDP.
func AllPorts() []Ports { return []Ports{{TCP, 0, 65535}, {UDP, 0, 65535}} }

// JoinPorts sorts runs of ports in place, and joins those that overlap or touch.
func JoinPorts(runs []Ports) []Ports {
	slices.SortFunc(runs, func(a, b Ports) int {
		return cmp.Or(cmp.Compare(a.Transport, b.Transport), cmp.Compare(a.First, b.First))
	})
	joined := runs[:0]
	for _, r := range runs {
		if n := len(joined) - 1; n >= 0 && joined[n].Transport == r.Transport && int(r.First) <= int(joined[n].Last)+1 {
			joined[n].Last = max(joined[n].Last, r.Last)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// ErrUnknownService marks a name that is neither a port nor a known protocol.
var ErrUnknownService = errors.New("is not a port, a range or a known protocol: write it like tcp/443 or udp/5000-5010")

// serviceNames adds to Protocols what rules name and inventories do not.
var serviceNames = map[string]string{
	"dns": "53", "domain": "53", "ntp": "udp/123", "smtp": "tcp/25", "smtps": "tcp/465", "submission": "tcp/587",
	"pop3": "tcp/110", "pop3s": "tcp/995", "imap": "tcp/143", "imaps": "tcp/993", "ldap": "389", "ldaps": "tcp/636",
	"kerberos": "88", "rpc": "tcp/135", "msrpc": "tcp/135", "netbios": "137-139", "microsoft-ds": "tcp/445",
	"www": "tcp/80", "web": "tcp/80 tcp/443", "sftp": "tcp/22", "tftp": "udp/69", "dhcp": "udp/67-68", "syslog": "514",
	"mssql": "tcp/1433", "oracle": "tcp/1521", "mysql": "tcp/3306", "postgres": "tcp/5432", "postgresql": "tcp/5432",
	"nfs": "2049", "mqtt": "tcp/1883", "bacnet": "udp/47808", "radius": "udp/1812-1813",
}

// portless are the protocols that a rule may name but that carry no step.
var portless = []string{"icmp", "icmpv6", "icmp6", "ipv6-icmp", "ping", "igmp", "gre", "esp", "ah", "ospf", "vrrp", "carp", "pim", "pfsync", "sctp"}

var portPattern = sync.OnceValue(func() *regexp.Regexp {
	const transport = `(tcp[/+&-]udp|udp[/+&-]tcp|tcp|udp)`
	return regexp.MustCompile(`^(?:` + transport + `[ /:_-]*)?(?:(\d+)(?:\.0)?(?: ?(?:[-–:]|\.\.) ?(\d+))?|any|all|\*)?(?:[ /]+` + transport + `)?$`)
})

// ParseServices reads what a flow or a rule allows. The protocol is "tcp", "udp", both or empty; each item is a port,
// a range or a protocol's name, perhaps with a transport of its own: "443", "udp/5000-5010", "Modbus". No items means
// every port. A protocol's name may also stand in place of the transport.
func ParseServices(protocol string, items []string) ([]Ports, error) {
	transports := []Transport{TCP, UDP}
	stated := true
	protocol = FoldName(protocol)
	switch strings.Join(strings.FieldsFunc(protocol, func(r rune) bool { return strings.ContainsRune(" /,;+&-", r) }), "") {
	case "", "any", "all", "*", "ip", "both", "tcpudp", "udptcp":
		stated = false
	case "tcp", "6":
		transports = transports[:1]
	case "udp", "17":
		transports = transports[1:]
	default:
		if n, err := strconv.ParseUint(protocol, 10, 8); err == nil && n > 0 || slices.Contains(portless, protocol) {
			return nil, nil
		}
		named, err := ParseServices("", strings.Split(protocol, ","))
		if len(items) == 0 || len(items) == 1 && FoldName(items[0]) == "any" {
			return named, err
		}
		if stated = false; err == nil && len(named) == 1 {
			transports = []Transport{named[0].Transport}
		}
	}
	if len(items) == 0 {
		items = []string{"any"}
	}
	var all []Ports
	for _, item := range items {
		runs, err := parseService(FoldName(item), transports, stated)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return JoinPorts(all), nil
}

// FoldName gives the form in which names of zones, hosts and protocols are compared.
func FoldName(s string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(norm.NFKC.String(s))), ".")
}

// parseService reads one item. Stated transports override the usual one of a named protocol.
func parseService(item string, transports []Transport, stated bool) (runs []Ports, err error) {
	if m := portPattern().FindStringSubmatch(item); m != nil {
		if own, ok := ParseTransport(m[1] + m[4]); ok {
			transports = []Transport{own}
		} else if m[1]+m[4] != "" {
			transports = []Transport{TCP, UDP}
		}
		first, last := 0, 65535
		if m[2] != "" {
			first, _ = strconv.Atoi(m[2])
			last = first
		}
		if m[3] != "" {
			last, _ = strconv.Atoi(m[3])
		}
		if first > last || last > 65535 {
			return nil, fmt.Errorf("%.40q is not a port or a rising range within 0 to 65535", item)
		}
		for _, t := range transports {
			runs = append(runs, Ports{t, uint16(first), uint16(last)})
		}
		return runs, nil
	}
	if p, ok := ProtocolNamed(item); ok {
		runs = []Ports{{p.Port.Transport, p.Port.Number, p.Port.Number}}
	} else if ports, ok := serviceNames[item]; ok {
		runs, err = ParseServices("", strings.Fields(ports))
	} else if words := strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(item)); len(words) > 1 {
		for _, word := range words { // "80 443", "tcp 80 443", "https (443)"
			if t, ok := ParseTransport(word); ok {
				transports = []Transport{t}
				continue
			}
			more, err := parseService(word, transports, stated)
			if err != nil {
				return nil, fmt.Errorf("%.40q %w", item, ErrUnknownService)
			}
			runs = append(runs, more...)
		}
		return runs, nil
	} else if !slices.Contains(portless, item) {
		return nil, fmt.Errorf("%.40q %w", item, ErrUnknownService)
	}
	for i := range runs {
		if stated {
			runs[i].Transport = transports[0]
		}
	}
	return runs, err
}

// DescribePorts spells ports for a person: "tcp/80, udp/5000-5010", or "any port".
func DescribePorts(runs []Ports) string {
	if slices.Equal(runs, AllPorts()) {
		return "any port"
	}
	var words []string
	for _, r := range runs {
		word := Port{r.Transport, r.First}.String()
		switch {
		case r.First == 0 && r.Last == 65535:
			word = r.Transport.String()
		case r.First != r.Last:
			word += "-" + strconv.Itoa(int(r.Last))
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}
