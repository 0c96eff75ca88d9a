// Package decode turns packets into traffic events. gopacket takes off the link, IP and transport headers; here TCP
// streams are put in order, cut into messages, and each response is joined to its request. A decoder trusts nothing
// that it is given: what it cannot understand it counts and passes over, and its memory is bounded whatever comes.
package decode

import (
	"net/netip"
	"time"

	"glacis/internal/traffic"
)

// Decoder decodes the packets of one recording, in the order in which they were recorded.
type Decoder struct {
	Counts traffic.Counts

	sink   traffic.Sink
	failed error // the sink's, after which nothing more is sent
	now    time.Time

	headers
	conversations
	waiting []*stream // those that hold segments behind a gap, oldest first

	event  traffic.Event
	values []float64 // behind the event's tags
	names  map[string]string
	text   []byte // a name as it is put together
}

// New returns a decoder that sends its events to sink.
func New(sink traffic.Sink) *Decoder {
	return &Decoder{sink: sink, conversations: conversations{recent: map[ends]*conversation{}}, names: map[string]string{}}
}

// Packet decodes one packet, which was length bytes long before it was recorded. The only error is the sink's.
func (d *Decoder) Packet(at time.Time, link Link, data []byte, length int) error {
	d.Counts.Packets++
	d.now = at
	if len(d.waiting) > 0 {
		d.expire(false)
	}
	if d.cut = length > len(data); d.cut {
		d.Counts.Cut++
	}
	if !d.link(link, data) && !d.cut {
		d.Counts.Damaged++
	}
	return d.failed
}

// Flush decodes what still waits for a packet that will now never come.
func (d *Decoder) Flush() error {
	d.expire(true)
	return d.failed
}

// begin clears the event for a new message.
func (d *Decoder) begin(p traffic.Protocol, src, dst netip.AddrPort, response bool, size int) *traffic.Event {
	e := &d.event
	tags := e.Tags[:0]
	*e = traffic.Event{}
	e.Time, e.Src, e.Dst, e.Protocol, e.Response, e.Size, e.Tags = d.now, src, dst, p, response, size, tags
	d.values = d.values[:0]
	return e
}

// message begins an event for a message that a stream carried.
func (d *Decoder) message(p traffic.Protocol, s *stream, size int) *traffic.Event {
	e := d.begin(p, s.src, s.dst, s == s.of.server, size)
	e.UDP = s.of.udp
	return e
}

func (d *Decoder) emit() {
	if d.event.Protocol.Industrial() {
		d.Counts.Messages++
	}
	if d.event.Malformed {
		d.Counts.Damaged++
	}
	if d.failed == nil {
		d.failed = d.sink(&d.event)
	}
}

// tag adds a run of points to the event.
func (d *Decoder) tag(name string, address uint32, count int) *traffic.Tag {
	d.event.Tags = append(d.event.Tags, traffic.Tag{Name: name, Address: address, Count: count})
	return &d.event.Tags[len(d.event.Tags)-1]
}

// maxNames bounds the table of names; a large plant has some tens of thousands of tags.
const maxNames = 1 << 16

// name returns the bytes as a string, which is allocated only the first time.
func (d *Decoder) name(b []byte) string {
	s, known := d.names[string(b)]
	if !known {
		if len(d.names) >= maxNames {
			clear(d.names)
		}
		s = traffic.Printable(string(b))
		if len(b) <= traffic.MaxText {
			d.names[string(b)] = s
		}
	}
	return s
}
