package reach

import "slices"

// region is every connection from one set of segments to another on a set of ports.
type region struct{ from, to, ports set }

func (a region) empty() bool { return len(a.from) == 0 || len(a.to) == 0 || len(a.ports) == 0 }

func (a region) meets(b region) bool {
	return a.to.meets(b.to) && a.from.meets(b.from) && a.ports.meets(b.ports)
}

func (a region) and(b region) region {
	return region{a.from.and(b.from), a.to.and(b.to), a.ports.and(b.ports)}
}

// maxPieces bounds what one subtraction may make of a region. Real rule sets stay in the hundreds.
const maxPieces = 20_000

// without cuts holes in a region and returns disjoint pieces. If they grow too many, the remaining holes are left
// uncut and exact is false.
func (a region) without(holes []region) (pieces []region, exact bool) {
	pieces = []region{a}
	for _, hole := range holes {
		if !a.meets(hole) {
			continue
		}
		if len(pieces) > maxPieces {
			return pieces, false
		}
		// Backwards, so that neither a piece just added nor one moved down is looked at again.
		for i := len(pieces) - 1; i >= 0; i-- {
			p := pieces[i]
			if !p.meets(hole) {
				continue
			}
			pieces[i] = pieces[len(pieces)-1]
			pieces = pieces[:len(pieces)-1]
			in := p.and(hole)
			for _, rest := range [...]region{
				{p.from, p.to.without(hole.to), p.ports},
				{p.from, in.to, p.ports.without(hole.ports)},
				{p.from.without(hole.from), in.to, in.ports},
			} {
				if !rest.empty() {
					pieces = append(pieces, rest)
				}
			}
		}
		if len(pieces) == 0 {
			break
		}
	}
	return pieces, true
}

// box is a region on its way, with what it has needed so far.
type box struct {
	region
	permits      []int32
	doubtful     bool
	translations int
}

func (b box) within(r region) box {
	b.region = r
	return b
}

func (b box) towards(to set) box {
	b.to = b.to.and(to)
	return b
}

func (b box) needing(permit int32) box {
	b.permits = append(slices.Clip(b.permits), permit)
	return b
}

// merge joins boxes that differ only in their senders, and then those that differ only in their receivers.
func merge(boxes []box) []box {
	boxes = mergeOn(boxes, func(b *box) (*set, set) { return &b.from, b.to })
	return mergeOn(boxes, func(b *box) (*set, set) { return &b.to, b.from })
}

func mergeOn(boxes []box, sides func(*box) (joined *set, same set)) []box {
	var out []box
	var key []byte
	index := make(map[string]int, len(boxes))
	more := map[int][]run{}
	for _, b := range boxes {
		if b.empty() {
			continue
		}
		joined, same := sides(&b)
		key = b.ports.appendKey(same.appendKey(key[:0]))
		for _, p := range b.permits {
			key = append(key, byte(p), byte(p>>8), byte(p>>16), byte(p>>24))
		}
		if key = append(key, byte(b.translations)); b.doubtful {
			key = append(key, 1)
		}
		if i, ok := index[string(key)]; ok {
			more[i] = append(more[i], *joined...)
		} else {
			index[string(key)] = len(out)
			out = append(out, b)
		}
	}
	for i, runs := range more {
		joined, _ := sides(&out[i])
		*joined = joined.or(runs)
	}
	return out
}
