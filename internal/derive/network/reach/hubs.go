package reach

// link fills in the hubs, the links and the permits that they name.
func (m *Map) link(boxes []box, permits []Permit) {
	m.Hubs = make([]Hub, len(m.Segments))
	h := hubMaker{Map: m, ofRun: map[run]int32{}, ofSet: map[string]int32{}}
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

// hubMaker builds sets from the nodes of one binary tree over the segments, so that a run of any length takes a
// logarithmic number of parts. A hub for "all but this zone" is then no larger than one for the zone.
type hubMaker struct {
	*Map
	ofRun map[run]int32
	ofSet map[string]int32
}

func (h *hubMaker) hub(segments set) int32 {
	key := string(segments.appendKey(nil))
	id, ok := h.ofSet[key]
	if !ok {
		id = h.unite(h.cover(nil, run{0, int32(len(h.Segments))}, segments))
		h.ofSet[key] = id
	}
	return id
}

// cover appends the largest nodes, at or below this one, that lie within the set.
func (h *hubMaker) cover(parts []int32, node run, segments set) []int32 {
	segments = segments.from(node.lo)
	switch {
	case len(segments) == 0 || segments[0].lo >= node.hi:
		return parts
	case segments[0].lo <= node.lo && node.hi <= segments[0].hi:
		return append(parts, h.node(node))
	}
	mid := (node.lo + node.hi) / 2
	return h.cover(h.cover(parts, run{node.lo, mid}, segments), run{mid, node.hi}, segments)
}

func (h *hubMaker) node(r run) int32 {
	if r.hi-r.lo == 1 {
		return r.lo
	}
	id, ok := h.ofRun[r]
	if !ok {
		mid := (r.lo + r.hi) / 2
		id = h.unite([]int32{h.node(run{r.lo, mid}), h.node(run{mid, r.hi})})
		h.ofRun[r] = id
	}
	return id
}

func (h *hubMaker) unite(parts []int32) int32 {
	if len(parts) == 1 {
		return parts[0]
	}
	id := int32(len(h.Hubs))
	h.Hubs = append(h.Hubs, Hub{Parts: parts})
	for _, p := range parts {
		h.Hubs[p].Parents = append(h.Hubs[p].Parents, id)
	}
	return id
}
