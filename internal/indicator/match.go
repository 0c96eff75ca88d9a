package indicator

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"glacis/internal/traffic"
)

// Matcher finds indicators in traffic. It is safe for concurrent use, and a nil one finds nothing.
type Matcher struct {
	ranges map[netip.Prefix][]*Indicator
	names  map[string][]*Indicator
	// lengths are those of the IPv4 and of the IPv6 ranges, longest first. Each costs one look-up.
	lengths [2][]int
	// touched has a bit for each IPv4 /16 that a range overlaps, which spares a plant's own addresses the look-ups.
	touched [1 << 16 / 64]uint64
}

// NewMatcher keeps the list, and leaves out what is withdrawn.
func NewMatcher(list []Indicator) *Matcher {
	m := &Matcher{ranges: map[netip.Prefix][]*Indicator{}, names: map[string][]*Indicator{}}
	for i := range list {
		switch in := &list[i]; {
		case in.Withdrawn:
		case in.Range.IsValid():
			m.addRange(in)
		case in.Name != "":
			m.names[in.Name] = append(m.names[in.Name], in)
		}
	}
	for _, lengths := range m.lengths {
		slices.SortFunc(lengths, func(a, b int) int { return b - a })
	}
	return m
}

func (m *Matcher) addRange(in *Indicator) {
	r := in.Range.Masked()
	m.ranges[r] = append(m.ranges[r], in)
	if lengths := &m.lengths[family(r.Addr())]; !slices.Contains(*lengths, r.Bits()) {
		*lengths = append(*lengths, r.Bits())
	}
	if r.Addr().Is4() {
		for i := range 1 << max(0, 16-r.Bits()) {
			block := blockOf(r.Addr()) + i
			m.touched[block/64] |= 1 << (block % 64)
		}
	}
}

func family(a netip.Addr) int { return a.BitLen() / 128 }

func blockOf(a netip.Addr) int {
	b := a.As4()
	return int(b[0])<<8 | int(b[1])
}

// Match returns the most specific indicator that names either end of the event or the name that it looks up, or nil.
// Expiry is judged at the event's own time.
func (m *Matcher) Match(e *traffic.Event) *Indicator {
	if m == nil {
		return nil
	}
	if in := m.end(e.Src, e.Time); in != nil {
		return in
	}
	if in := m.end(e.Dst, e.Time); in != nil || e.Protocol != traffic.DNS {
		return in
	}
	for name := e.Text; name != ""; _, name, _ = strings.Cut(name, ".") {
		if in := first(m.names[name], 0, e.Time); in != nil {
			return in
		}
	}
	return nil
}

func (m *Matcher) end(end netip.AddrPort, at time.Time) *Indicator {
	a := end.Addr().Unmap()
	if a.Is4() && m.touched[blockOf(a)/64]>>(blockOf(a)%64)&1 == 0 {
		return nil
	}
	for _, bits := range m.lengths[family(a)] {
		r, _ := a.Prefix(bits)
		if in := first(m.ranges[r], end.Port(), at); in != nil {
			return in
		}
	}
	return nil
}

func first(list []*Indicator, port uint16, at time.Time) *Indicator {
	for _, in := range list {
		if (in.Port == 0 || in.Port == port) && in.holds(at) {
			return in
		}
	}
	return nil
}
