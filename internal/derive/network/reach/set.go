package reach

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"glacis/internal/twin"
)

// run is the numbers from lo up to, but without, hi.
type run struct{ lo, hi int32 }

// set is sorted runs that neither overlap nor touch. Sets are shared, so never changed in place.
type set []run

func one(n int32) set { return set{{n, n + 1}} }

// gather makes a set of runs in any order, which it may overwrite.
func gather(runs []run) set {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.lo, b.lo) })
	out := runs[:0]
	for _, r := range runs {
		switch n := len(out); {
		case r.lo >= r.hi:
		case n > 0 && r.lo <= out[n-1].hi:
			out[n-1].hi = max(out[n-1].hi, r.hi)
		default:
			out = append(out, r)
		}
	}
	return out
}

// grow adds a number above all others to a set that is still being built.
func (a *set) grow(n int32) {
	if last := len(*a) - 1; last >= 0 && (*a)[last].hi == n {
		(*a)[last].hi++
	} else {
		*a = append(*a, run{n, n + 1})
	}
}

// from drops the runs that end at or before n.
func (a set) from(n int32) set {
	lo, hi := 0, len(a)
	for lo < hi {
		if mid := (lo + hi) / 2; a[mid].hi <= n {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return a[lo:]
}

func (a set) has(n int32) bool {
	a = a.from(n)
	return len(a) > 0 && a[0].lo <= n
}

func (a set) meets(b set) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].hi <= b[0].lo:
			a = a[1:].from(b[0].lo)
		case b[0].hi <= a[0].lo:
			b = b[1:].from(a[0].lo)
		default:
			return true
		}
	}
	return false
}

// spans reports whether the set is a single run that holds all of b.
func (a set) spans(b set) bool {
	return len(a) == 1 && len(b) > 0 && a[0].lo <= b[0].lo && b[len(b)-1].hi <= a[0].hi
}

func (a set) and(b set) (out set) {
	if a.spans(b) {
		return b
	}
	if b.spans(a) {
		return a
	}
	for len(a) > 0 && len(b) > 0 {
		if a[0].hi > b[0].hi {
			a, b = b, a
		}
		if lo := max(a[0].lo, b[0].lo); lo < a[0].hi {
			out = append(out, run{lo, a[0].hi})
		}
		a = a[1:].from(b[0].lo)
	}
	return out
}

func (a set) or(b set) set { return gather(slices.Concat(a, b)) }

func (a set) without(b set) (out set) {
	if !a.meets(b) {
		return a
	}
	if len(a) > 4 {
		out = make(set, 0, len(a)+1) // one hole more is the usual case
	}
	for _, r := range a {
		if len(b) > 0 && b[0].hi <= r.lo {
			b = b.from(r.lo)
		}
		for _, cut := range b {
			if cut.lo >= r.hi {
				break
			}
			if cut.lo > r.lo {
				out = append(out, run{r.lo, cut.lo})
			}
			r.lo = cut.hi
		}
		if r.lo < r.hi {
			out = append(out, r)
		}
	}
	return out
}

func (a set) size() (n int) {
	for _, r := range a {
		n += int(r.hi - r.lo)
	}
	return n
}

func (a set) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, r := range a {
			for n := r.lo; n < r.hi; n++ {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// appendKey appends bytes that only an equal set gives.
func (a set) appendKey(key []byte) []byte {
	key = binary.AppendUvarint(key, uint64(len(a)))
	for _, r := range a {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(r.lo)), uint64(r.hi))
	}
	return key
}

// A port is numbered with its transport in the bits above it.
const portBits = 16

func portSet(ports []twin.Ports) set {
	runs := make([]run, len(ports))
	for i, p := range ports {
		base := int32(p.Transport) << portBits
		runs[i] = run{base + int32(p.First), base + int32(p.Last) + 1}
	}
	return gather(runs)
}

func portList(a set) []twin.Ports {
	ports := make([]twin.Ports, len(a))
	for i, r := range a {
		ports[i] = twin.Ports{Transport: twin.Transport(r.lo >> portBits), First: uint16(r.lo), Last: uint16(r.hi - 1)}
	}
	return ports
}
