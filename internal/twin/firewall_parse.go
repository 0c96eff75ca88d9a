package twin

import (
	"errors"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"
	"golang.org/x/text/unicode/norm"
)

// Addresses is a set of senders or receivers: the union of its fields, or with Not everything else.
type Addresses struct {
	Any      bool
	Ranges   []AddressRange
	Names    []string // zones or hosts
	Internet bool
	Self     bool // the firewall's own addresses
	Not      bool
}

// AddressRange is a run of addresses, both ends included.
type AddressRange struct{ First, Last netip.Addr }

// RangeOf returns the addresses of a network.
func RangeOf(network netip.Prefix) AddressRange {
	return AddressRange{network.Masked().Addr(), netipx.PrefixLastIP(network)}
}

// Add puts one item in the set: "any", "internet", an address, a network, a range, or else a name.
func (a *Addresses) Add(item string) error {
	item = strings.TrimSpace(norm.NFKC.String(item))
	switch FoldName(item) {
	case "any", "all", "*":
		a.Any = true
		return nil
	case "internet", "the internet":
		a.Internet = true
		return nil
	}
	if from, to, ok := strings.Cut(strings.NewReplacer(" ", "", "–", "-").Replace(item), "-"); ok {
		if _, err := strconv.ParseUint(to, 10, 8); err == nil { // 10.0.0.5-20
			to = from[:strings.LastIndex(from, ".")+1] + to
		}
		if r, err := netipx.ParseIPRange(from + "-" + to); err == nil {
			a.Ranges = append(a.Ranges, AddressRange{r.From(), r.To()})
			return nil
		}
	}
	network, err := ParseNetwork(item)
	switch {
	case err == nil:
		a.Ranges = append(a.Ranges, RangeOf(network))
	case strings.Trim(item, "0123456789./- *") == "" && strings.Contains(item, "."):
		return err // a mistyped address must not pass for a name
	default:
		a.Names = append(a.Names, item)
	}
	return nil
}

// ParseAddresses reads a list of items as Add does.
func ParseAddresses(items []string) (Addresses, error) {
	var a Addresses
	for _, item := range items {
		if err := a.Add(item); err != nil {
			return a, err
		}
	}
	return a, nil
}

// ParseNetwork reads "10.0.0.1", "10.0.0.1/24", "10.0.0.1/255.255.255.0" or "10.0.0.1 255.255.255.0". The host's
// part of the address is kept.
func ParseNetwork(text string) (netip.Prefix, error) {
	parts := strings.Fields(strings.Replace(norm.NFKC.String(text), "/", " ", 1))
	if len(parts) == 1 || len(parts) == 2 {
		address, err := netip.ParseAddr(parts[0])
		address = address.Unmap().WithZone("")
		length := address.BitLen()
		if len(parts) == 2 {
			length = maskLength(parts[1])
		}
		if network := netip.PrefixFrom(address, length); err == nil && network.IsValid() {
			return network, nil
		}
	}
	return netip.Prefix{}, fmt.Errorf("%.60q is not an address or a network such as 10.0.0.0/24", text)
}

// ParseNetworks reads a network or a range of addresses, and returns the networks that make it up.
func ParseNetworks(text string) ([]netip.Prefix, error) {
	var a Addresses
	if err := a.Add(text); err != nil || len(a.Ranges) == 0 {
		_, err = ParseNetwork(text)
		return nil, err
	}
	return a.Networks(), nil
}

// Networks returns the networks that make up the set's ranges.
func (a Addresses) Networks() (networks []netip.Prefix) {
	for _, r := range a.Ranges {
		networks = netipx.IPRangeFrom(r.First, r.Last).AppendPrefixes(networks)
	}
	return networks
}

// MeansInternet reports whether a name stands for the internet, provided that no zone or host has it.
func MeansInternet(name string) bool {
	return slices.Contains([]string{"wan", "outside", "external", "untrust", "public"}, FoldName(name))
}

func maskLength(text string) int {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n <= 128 && n == float64(int(n)) {
		return int(n)
	}
	mask, err := netip.ParseAddr(text)
	if err != nil {
		return -1
	}
	ones := 0
	for _, b := range mask.AsSlice() {
		ones += bits.OnesCount8(b)
	}
	if netip.PrefixFrom(mask, ones).Masked().Addr() != mask {
		return -1
	}
	return ones
}

// ParseFlow makes a flow from the words of a site file or a table.
func ParseFlow(from, to []string, protocol string, ports []string) (f Flow, err error) {
	if len(from) == 0 || len(to) == 0 {
		return f, errors.New(`a flow needs a source and a destination: write "any" if it has no limit`)
	}
	if f.From, err = ParseAddresses(from); err != nil {
		return f, err
	}
	if f.To, err = ParseAddresses(to); err != nil {
		return f, err
	}
	f.Ports, err = ParseServices(protocol, ports)
	f.Text = fmt.Sprintf("%s → %s on %s", strings.Join(from, ", "), strings.Join(to, ", "), DescribePorts(f.Ports))
	return f, err
}
