package decode

import (
	"net/netip"
	"slices"

	"glacis/internal/traffic"
)

// conversation is a TCP connection, or the datagrams between two UDP ports.
type conversation struct {
	streams [2]stream
	server  *stream // the one that the server sends
	certain bool    // which end is the server was seen, not guessed
	udp     bool
	speaks  *protocol // nil until a message has been recognised
	tries   int       // payloads in which none was
	asked   []request // unanswered, oldest first
	weight  int       // roughly its bytes
}

// request is what a response does not repeat.
type request struct {
	id            uint64
	function, sub uint16
	op            traffic.Op
	tags          []traffic.Tag
}

// ends are a conversation's addresses and ports, the lesser end first.
type ends struct {
	address [2][16]byte
	port    [2]uint16
	udp     bool
}

// conversations forgets in generations: when the recent ones weigh too much they become the older, and those that
// have been silent since the turn before are dropped. One that speaks again is picked up like any in mid-stream.
type conversations struct {
	recent, older map[ends]*conversation
	weight        int
}

const (
	generationWeight   = 16 << 20
	conversationWeight = 640
	requestWeight      = 64
	tagWeight          = 64
	maxAsked           = 256
)

// streamOf returns the stream from src to dst.
func (d *Decoder) streamOf(src, dst netip.AddrPort, udp bool) *stream {
	side, both := 0, [2]netip.AddrPort{src, dst}
	if src.Compare(dst) > 0 {
		side, both = 1, [2]netip.AddrPort{dst, src}
	}
	key := ends{[2][16]byte{both[0].Addr().As16(), both[1].Addr().As16()}, [2]uint16{both[0].Port(), both[1].Port()}, udp}
	if d.weight > generationWeight {
		d.recent, d.older, d.weight = map[ends]*conversation{}, d.recent, 0
	}
	c := d.recent[key]
	if c == nil {
		if c = d.older[key]; c == nil {
			c = &conversation{udp: udp, weight: conversationWeight}
			c.streams[0] = stream{of: c, back: &c.streams[1], src: both[0], dst: both[1]}
			c.streams[1] = stream{of: c, back: &c.streams[0], src: both[1], dst: both[0]}
			// Until a handshake or a message tells, the server is the end with the lower port, or else the one addressed.
			if c.server = &c.streams[1-side]; src.Port() < dst.Port() {
				c.server = c.server.back
			}
		}
		d.recent[key] = c
		d.weight += c.weight
	}
	return &c.streams[side]
}

func (d *Decoder) weigh(c *conversation, bytes int) {
	c.weight += bytes
	d.weight += bytes
}

// keep appends to a buffer of the conversation's.
func (d *Decoder) keep(c *conversation, buffer, data []byte) []byte {
	grown := append(buffer, data...)
	d.weigh(c, cap(grown)-cap(buffer))
	return grown
}

// ask remembers the event, a request, until it is answered.
func (d *Decoder) ask(c *conversation, id uint64) {
	if c.take(id) == nil && len(c.asked) == maxAsked {
		c.take(c.asked[0].id)
	}
	room := cap(c.asked)
	c.asked = slices.Grow(c.asked, 1)[:len(c.asked)+1]
	r, e := &c.asked[len(c.asked)-1], &d.event
	tags := append(r.tags[:0], e.Tags...)
	for i := range tags {
		tags[i].Values = nil
	}
	d.weigh(c, (cap(c.asked)-room)*requestWeight+(cap(tags)-cap(r.tags))*tagWeight)
	*r = request{id, e.Function, e.Sub, e.Op, tags}
}

// take removes a request. It moves to just past the end, where the next one reuses its tags.
func (c *conversation) take(id uint64) *request {
	for i := range c.asked {
		if c.asked[i].id == id {
			r, last := c.asked[i], len(c.asked)-1
			copy(c.asked[i:], c.asked[i+1:])
			c.asked[last] = r
			taken := &c.asked[last]
			c.asked = c.asked[:last]
			return taken
		}
	}
	return nil
}

// answer gives the event, a response, what its request said, and reports whether that was seen.
func (d *Decoder) answer(c *conversation, id uint64) bool {
	r, e := c.take(id), &d.event
	if r != nil {
		e.Function, e.Sub, e.Op, e.Tags = r.function, r.sub, r.op, append(e.Tags[:0], r.tags...)
	}
	return r != nil
}
