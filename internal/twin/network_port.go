package twin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Transport is an IP protocol number.
type Transport uint8

// The transports that have ports.
const (
	TCP Transport = 6
	UDP Transport = 17
)

// ParseTransport reads "tcp" or "udp" in any letter case.
func ParseTransport(name string) (Transport, bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "tcp":
		return TCP, true
	case "udp":
		return UDP, true
	}
	return 0, false
}

func (t Transport) String() string {
	switch t {
	case TCP:
		return "tcp"
	case UDP:
		return "udp"
	}
	return "ip-" + strconv.Itoa(int(t))
}

// Port is where a service listens. The zero Port stands for no port in particular.
type Port struct {
	Transport Transport
	Number    uint16
}

// ParsePort reads a port from the two fields that scanners give. Port 0, "general" and transports without ports
// all give the zero Port.
func ParsePort(transport, number string) (Port, error) {
	number = strings.TrimSpace(number)
	if number == "" || strings.EqualFold(number, "general") || strings.EqualFold(number, "package") {
		return Port{}, nil
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(number, ".0"), 10, 16)
	if err != nil {
		return Port{}, fmt.Errorf("port %q is not a number from 0 to 65535", number)
	}
	transport = cmp.Or(strings.ToLower(strings.TrimSpace(transport)), "tcp")
	if n == 0 || slices.Contains([]string{"icmp", "icmpv6", "igmp", "ip", "sctp", "unknown"}, transport) {
		return Port{}, nil
	}
	t, ok := ParseTransport(transport)
	if !ok {
		return Port{}, fmt.Errorf("port %d has the protocol %.40q, which is neither tcp nor udp", n, transport)
	}
	return Port{t, uint16(n)}, nil
}

func (p Port) String() string { return p.Transport.String() + "/" + strconv.Itoa(int(p.Number)) }

// Ports is a run of port numbers, both ends included.
type Ports struct {
	Transport   Transport
	First, Last uint16
}

// Has reports whether the port lies in the run.
func (r Ports) Has(p Port) bool {
	return r.Transport == p.Transport && r.First <= p.Number && p.Number <= r.Last
}

// ParseProbed reads a scanner's list of ports, such as "22,80-90" or "T:1-1024,U:53". Numbers before any "T:" or
// "U:" belong to the given transport. Words such as "default" are passed over: they claim no port.
func ParseProbed(transport Transport, list string) []Ports {
	var runs []Ports
	for item := range strings.SplitSeq(strings.ToUpper(list), ",") {
		item = strings.TrimSpace(item)
		if rest, ok := strings.CutPrefix(item, "T:"); ok {
			transport, item = TCP, rest
		} else if rest, ok := strings.CutPrefix(item, "U:"); ok {
			transport, item = UDP, rest
		}
		low, high, isRun := strings.Cut(item, "-")
		if !isRun {
			high = low
		}
		first, err1 := strconv.ParseUint(low, 10, 16)
		last, err2 := strconv.ParseUint(high, 10, 16)
		if err1 == nil && err2 == nil {
			runs = append(runs, Ports{transport, uint16(first), uint16(last)})
		}
	}
	return runs
}
