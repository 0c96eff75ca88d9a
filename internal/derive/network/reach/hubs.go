package reach

// link fills in the hubs, the links and the permits that they name.
func (m *Map) link(boxes []box, permits []Permit) {
	m.Hubs = make([]Hub, len(m.Segments))
	h := hubMaker{Map: m, whole: map[run]int32{}, pairs: map[[2]int32]int32{}, sets: map[string]int32{}}
	used := map[int32]int32{}
	for _, b := range merge(boxes) {
		l := Link{From: h.hub(b.from), To: h.hub(b.to), Ports: portList(b.ports), Doubtful: b.doubtful}
		for _, p := range b.permits {
			if _, ok := used[p]; !ok {
				used[p] = int32(len(m.Permits))
				m.Permits = append(m.Permits, permits[p])
			}
			l.Permits = append(l.Permits, used[p])
		}
		m.Hubs[l.To].Inbound = append(m.Hubs[l.To].Inbound, int32(len(m.Links)))
		m.Links = append(m.Links, l)
	}
}

// hubMaker builds each set as a binary tree over the segments, and shares equal subtrees. A set then costs only the
// places where it differs from earlier ones, so a thousand variations on "all but these" are hardly larger than one.
type hubMaker struct {
	*Map
	whole map[run]int32
	pairs map[[2]int32]int32
	sets  map[string]int32
}

const noHub = -1

func (h *hubMaker) hub(segments set) int32 {
	key := string(segments.appendKey(nil))
	id, ok := h.sets[key]
	if !ok {
		id = h.tree(run{0, int32(len(h.Segments))}, segments)
		h.sets[key] = id
	}
	return id
}

// tree returns the hub of those of the segments that lie within a node.
func (h *hubMaker) tree(node run, segments set) int32 {
	if len(segments) == 0 || segments[0].lo >= node.hi {
		return noHub
	}
	if node.hi-node.lo == 1 {
		return node.lo
	}
	full := segments[0].lo <= node.lo && node.hi <= segments[0].hi
	if full {
		if id, ok := h.whole[node]; ok {
			return id
		}
	}
	mid := (node.lo + node.hi) / 2
	id := h.unite(h.tree(run{node.lo, mid}, segments), h.tree(run{mid, node.hi}, segments.from(mid)))
	if full {
		h.whole[node] = id
	}
	return id
}

func (h *hubMaker) unite(a, b int32) int32 {
	if a == noHub || b == noHub {
		return max(a, b)
	}
	id, ok := h.pairs[[2]int32{a, b}]
	if !ok {
		id = int32(len(h.Hubs))
		h.pairs[[2]int32{a, b}], h.Hubs = id, append(h.Hubs, Hub{Parts: []int32{a, b}})
		h.Hubs[a].Parents, h.Hubs[b].Parents = append(h.Hubs[a].Parents, id), append(h.Hubs[b].Parents, id)
	}
	return id
}
