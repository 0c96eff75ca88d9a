package sharphound

import "glacis/internal/twin"

// sidCache remembers nodes by the number that ends a SID. A domain hands those numbers out in order, so they index a
// slice, which is several times quicker than a map of the whole text for the millions of references in a collection.
type sidCache struct {
	domains map[string]*sidDomain // by all that comes before the number
	last    *sidDomain
	size    int
	none    twin.NodeID
}

type sidDomain struct {
	prefix string
	nodes  []twin.NodeID
}

// slot returns where to remember a value for an id; it holds zero until then. For an id that is no SID of a domain,
// or once the cache is full, nothing is remembered.
func (c *sidCache) slot(id []byte) *twin.NodeID {
	const longest, room = 7, 1 << 22 // digits; entries in all
	number, end := 0, len(id)
	for scale := 1; end > 0 && len(id)-end < longest && id[end-1]-'0' <= 9; scale *= 10 {
		end--
		number += scale * int(id[end]-'0')
	}
	c.none = 0
	if end == len(id) || id[end] == '0' || len(id) < len("S-1-5-21-") || id[end-min(end, 1)] != '-' {
		return &c.none
	}
	d := c.last
	if d == nil || string(id[:end]) != d.prefix {
		if d = c.domains[string(id[:end])]; d == nil && len(c.domains) >= mostPrefixes {
			return &c.none
		} else if d == nil {
			d = &sidDomain{prefix: string(id[:end])}
			c.domains[d.prefix] = d
		}
		c.last = d
	}
	if lacking := number + 1 - len(d.nodes); lacking > 0 {
		if c.size+lacking > room {
			return &c.none
		}
		d.nodes, c.size = append(d.nodes, make([]twin.NodeID, lacking)...), c.size+lacking
	}
	return &d.nodes[number]
}

// mostPrefixes bounds the cache, since each computer's local accounts have a prefix of their own.
const mostPrefixes = 1000
