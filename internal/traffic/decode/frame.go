package decode

import (
	"net/netip"

	"glacis/internal/traffic"
)

// protocol is how a byte stream is cut into messages, and how each is decoded.
type protocol struct {
	port uint16
	// frame returns the length of the message that starts the bytes, which may be more than there are of them;
	// or unknown if they are too few to tell; or invalid.
	frame func([]byte) int
	// telling reports whether a whole message is proof enough of the protocol on another port than its own.
	telling func([]byte) bool
	decode  func(*Decoder, *stream, []byte)
}

const (
	unknown = 0
	invalid = -1

	maxTries = 8 // payloads of a conversation that are searched for a protocol on another port than its own
)

var protocols = [...]protocol{
	{502, frameModbus, tellingModbus, (*Decoder).modbus},
	{44818, frameENIP, tellingENIP, (*Decoder).enip},
	{20000, frameDNP3, func(m []byte) bool { return len(m) > dnp3Header }, (*Decoder).dnp3},
	{102, frameTPKT, tellingS7, (*Decoder).s7},
	{2404, frameIEC104, tellingIEC104, (*Decoder).iec104},
}

// recognise finds a conversation's protocol from a payload, and with it which end is the server.
func (s *stream) recognise(data []byte) *protocol {
	c := s.of
	for i := range protocols {
		p := &protocols[i]
		for _, server := range [...]*stream{c.server, c.server.back} {
			if server.src.Port() == p.port && (server == c.server || !c.certain) {
				if n := p.frame(data); n > 0 || n == unknown && c.certain {
					c.server = server
					return p
				}
			}
		}
	}
	if c.tries++; c.tries <= maxTries {
		for i := range protocols {
			if p := &protocols[i]; p.fills(data) {
				return p
			}
		}
	}
	return nil
}

// fills reports whether the bytes are telling messages and nothing else.
func (p *protocol) fills(data []byte) bool {
	for len(data) > 0 {
		n := p.frame(data)
		if n <= 0 || n > len(data) || !p.telling(data[:n]) {
			return false
		}
		data = data[n:]
	}
	return true
}

// payload decodes the next length bytes of a stream, of which data is what was recorded.
func (d *Decoder) payload(s *stream, data []byte, length int) {
	c := s.of
	if c.speaks == nil && len(data) > 0 {
		c.speaks = s.recognise(data)
	}
	if c.speaks == nil {
		d.opaque(s, length, false)
		return
	}
	cut := len(data) < length
	if len(s.partial) > 0 {
		s.partial = d.keep(c, s.partial, data)
		data = s.partial
	}
	for len(data) > 0 {
		n := c.speaks.frame(data)
		if n == invalid {
			// Searching the rest for a header would find false ones in process values. Senders start a segment
			// with a message nearly always, so the next segment is tried instead.
			d.opaque(s, len(data), !s.adrift)
			s.loseTrack()
			return
		}
		if n == unknown || n > len(data) {
			break
		}
		s.adrift = false
		c.speaks.decode(d, s, data[:n])
		data = data[n:]
	}
	switch {
	case cut:
		d.opaque(s, len(data), false)
		s.loseTrack()
	case c.udp && len(data) > 0:
		d.opaque(s, len(data), true)
	case len(data) != len(s.partial):
		s.partial = d.keep(c, s.partial[:0], data)
	}
}

// opaque reports bytes that are no message.
func (d *Decoder) opaque(s *stream, size int, malformed bool) {
	p := traffic.TCP
	if s.of.udp {
		p = traffic.UDP
	}
	e := d.message(p, s, size)
	e.Op, e.Malformed = traffic.Data, malformed
	d.emit()
}

func (d *Decoder) datagram(src, dst netip.AddrPort, data []byte) {
	s := d.streamOf(src, dst, true)
	length := len(data)
	if d.cut {
		length = max(length, int(d.udp.Length)-8)
	}
	if len(data) == 0 {
		d.opaque(s, length, false)
		return
	}
	if (src.Port() == dnsPort || dst.Port() == dnsPort) && d.lookup(s, data) {
		return
	}
	s.adrift = false
	d.payload(s, data, length)
}
