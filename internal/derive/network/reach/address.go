package reach

import (
	"net/netip"
	"slices"
	"sync"

	"go4.org/netipx"

	"glacis/internal/twin"
)

// networks maps an address to the narrowest of some networks.
type networks[T any] struct {
	values  map[netip.Prefix]T
	lengths []int // falling
}

// add keeps the first value given for a network.
func (n *networks[T]) add(network netip.Prefix, value T) {
	if n.values == nil {
		n.values = map[netip.Prefix]T{}
	}
	if _, ok := n.values[network.Masked()]; !ok {
		n.values[network.Masked()] = value
	}
	if !slices.Contains(n.lengths, network.Bits()) {
		n.lengths = append(n.lengths, network.Bits())
		slices.SortFunc(n.lengths, func(a, b int) int { return b - a })
	}
}

func (n *networks[T]) find(address netip.Addr) (network netip.Prefix, value T, ok bool) {
	for _, length := range n.lengths {
		network, _ = address.Prefix(length)
		if value, ok = n.values[network]; ok {
			break
		}
	}
	return network, value, ok
}

// usualNetwork is the network that an address is taken to be in when nothing says otherwise.
func usualNetwork(address netip.Addr) netip.Prefix {
	length := 24
	if address.Is6() {
		length = 64
	}
	network, _ := address.Prefix(length)
	return network
}

// guessNetworks finds the networks behind the ranges that rules name, for want of declared ones. It prefers too large
// a network to too small a one, since nothing is filtered within it.
func guessNetworks(ranges []twin.AddressRange) (found networks[bool]) {
	var wide, narrow []netip.Prefix
	for _, r := range ranges {
		p, exact := netipx.IPRangeFrom(r.First, r.Last).Prefix()
		switch {
		case !exact:
			narrow = append(narrow, netip.PrefixFrom(r.First, r.First.BitLen()))
		case p.Bits() > usualNetwork(r.First).Bits():
			narrow = append(narrow, p)
		case p.Bits() >= 8:
			wide = append(wide, p)
		}
	}
	// A range as wide as 10.0.0.0/8 sums up other networks if any are named inside it.
	slices.SortFunc(wide, netipx.ComparePrefix)
	wide = slices.Compact(wide)
	for _, p := range wide {
		holds := func(q netip.Prefix) bool { return q != p && p.Contains(q.Addr()) && q.Bits() > p.Bits() }
		if p.Bits() >= usualNetwork(p.Addr()).Bits()-8 || !slices.ContainsFunc(wide, holds) && !slices.ContainsFunc(narrow, holds) {
			found.add(p, true)
		}
	}
	// One small range is a group of hosts; several in one /24 are its subnets.
	narrow = slices.DeleteFunc(narrow, func(p netip.Prefix) bool { _, _, ok := found.find(p.Addr()); return ok })
	subnets := map[netip.Prefix][]netip.Prefix{}
	for _, p := range narrow {
		if usual := usualNetwork(p.Addr()); p.Addr().BitLen()-p.Bits() > 2 && !slices.ContainsFunc(subnets[usual], p.Overlaps) {
			subnets[usual] = append(subnets[usual], p)
		}
	}
	for _, p := range narrow {
		usual := usualNetwork(p.Addr())
		if found.add(usual, true); len(subnets[usual]) > 1 && slices.Contains(subnets[usual], p) {
			found.add(p, true)
		}
	}
	return found
}

// publicSpace is what the internet can send from: all but the special-purpose blocks of RFC 6890. The blocks for
// documentation count as public, as they stand for it in examples.
var publicSpace = sync.OnceValue(func() *netipx.IPSet {
	var b netipx.IPSetBuilder
	b.AddPrefix(netip.MustParsePrefix("0.0.0.0/0"))
	b.AddPrefix(netip.MustParsePrefix("2000::/3"))
	for _, p := range []string{
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16",
		"198.18.0.0/15", "224.0.0.0/3",
	} {
		b.RemovePrefix(netip.MustParsePrefix(p))
	}
	space, _ := b.IPSet()
	return space
})

func isPublic(address netip.Addr) bool { return publicSpace().Contains(address) }

// shareOfInternet says whether ranges hold enough of the internet for an intruder to find a foothold there, and
// whether they leave too little for that. The line is drawn at a /8, and at a /12 in IPv6: a partner's addresses are
// not the internet, and a block list does not shut it out.
func shareOfInternet(ranges []twin.AddressRange) (some, all bool) {
	var b netipx.IPSetBuilder
	for _, r := range ranges {
		b.AddRange(netipx.IPRangeFrom(r.First, r.Last))
	}
	b.Intersect(publicSpace())
	held, _ := b.IPSet()
	v4, v6 := footholds(held)
	public4, public6 := footholds(publicSpace())
	return v4 >= 1 || v6 >= 1, public4-v4 < 1 || v4 == 0 && public6-v6 < 1
}

func footholds(addresses *netipx.IPSet) (v4, v6 float64) {
	number := func(a netip.Addr) (n float64) {
		for _, b := range a.AsSlice() {
			n = n*256 + float64(b)
		}
		return n
	}
	for _, r := range addresses.Ranges() {
		if size := number(r.To()) - number(r.From()) + 1; r.From().Is4() {
			v4 += size / (1 << 24)
		} else {
			v6 += size / (1 << 116)
		}
	}
	return v4, v6
}
