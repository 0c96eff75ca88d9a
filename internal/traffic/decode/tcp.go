package decode

import (
	"net/netip"
	"slices"
	"time"

	"glacis/internal/traffic"
)

// stream is one direction of a conversation.
type stream struct {
	of       *conversation
	back     *stream
	src, dst netip.AddrPort
	progress

	partial   []byte // the start of a message
	assembled []byte // the start of a message that its protocol spreads over several frames
	waits     bool   // it is in Decoder.waiting
	since     time.Time
}

// progress is how far a TCP stream has come.
type progress struct {
	started, opened, closed, reset bool
	first                          uint32 // the sequence number of the SYN
	next                           uint32 // of the first byte that has not been decoded
	received                       uint32 // the other end has acknowledged all before this ...
	acknowledged                   bool   // ... if it has acknowledged anything
	adrift                         bool   // the next byte need not start a message
	held                           []segment
	holes                          []hole
}

// segment is length bytes of a stream, of which data is what was recorded.
type segment struct {
	at     uint32
	length int
	data   []byte
}

func (g segment) end() uint32 { return g.at + uint32(g.length) }

// hole is a stretch that a stream went on without. If it comes after all, it is still decoded.
type hole struct {
	from, to uint32
	lost     bool // and so counted; what precedes the recording is not
}

// A gap is given up once the other end acknowledges past it, or at the first of these limits.
const (
	maxWait    = time.Second
	maxHeld    = 64      // segments of one stream
	maxWaiting = 256     // streams
	maxHoles   = 8       // that are remembered
	maxWindow  = 1 << 24 // a segment further than this from where it should be belongs to another connection
	maxHeldSum = 128 << 10
)

// after is how far a is past b, in sequence numbers, which wrap around.
func after(a, b uint32) int { return int(int32(a - b)) }

func (d *Decoder) segment(src, dst netip.AddrPort, g segment) {
	s, tcp := d.streamOf(src, dst, false), &d.tcp
	if tcp.SYN {
		d.open(s, g.at, tcp.ACK)
		g.at++
	}
	if back := s.back; tcp.ACK && !tcp.RST {
		back.received, back.acknowledged = tcp.Ack, true
		for len(back.held) > 0 && after(back.received, back.held[0].at) >= 0 {
			d.skipGap(back)
		}
	}
	if g.length > 0 && !tcp.RST {
		d.place(s, g)
	}
	if tcp.FIN && !s.closed {
		s.closed = true
		d.flag(s, traffic.Close)
	}
	if tcp.RST && !s.reset {
		s.reset = true
		d.flag(s, traffic.Reset)
	}
}

func (d *Decoder) flag(s *stream, op traffic.Op) {
	d.message(traffic.TCP, s, 0).Op = op
	d.emit()
}

func (d *Decoder) open(s *stream, first uint32, accepts bool) {
	// A scanner may knock twice with one number; only a SYN that has had no refusal is a repeat.
	if s.opened && s.first == first && !s.back.reset {
		d.Counts.Repeated++
		return
	}
	c := s.of
	d.restart(s)
	if c.server, c.certain = s, true; !accepts {
		d.restart(s.back)
		c.server, c.speaks, c.tries, c.asked = s.back, nil, 0, c.asked[:0]
	}
	s.started, s.opened, s.first, s.next = true, true, first, first+1
	d.flag(s, traffic.Open)
}

func (d *Decoder) restart(s *stream) {
	for len(s.held) > 0 {
		d.skipGap(s)
	}
	s.progress, s.partial, s.assembled = progress{}, s.partial[:0], s.assembled[:0]
}

// place decodes a segment if it is the next, and otherwise holds it or recognises it as old.
func (d *Decoder) place(s *stream, g segment) {
	if distance := after(g.at, s.next); !s.started || distance > maxWindow || distance < -maxWindow {
		if s.started {
			d.restart(s)
			d.Counts.Lost++
		}
		s.started, s.adrift, s.next = true, true, g.at
		s.holes = append(s.holes, hole{from: g.at - maxWindow, to: g.at})
	}
	switch {
	case after(g.at, s.next) > 0:
		d.hold(s, g)
	case after(g.end(), s.next) <= 0:
		d.old(s, g)
	default:
		if len(s.held) > 0 {
			d.Counts.Reordered++
		}
		d.advance(s, g)
		d.release(s)
	}
}

// advance decodes what is new in a segment that starts no later than the next byte.
func (d *Decoder) advance(s *stream, g segment) {
	seen := after(s.next, g.at)
	if seen >= g.length {
		return
	}
	s.next = g.end()
	d.payload(s, g.data[min(seen, len(g.data)):], g.length-seen)
}

func (d *Decoder) hold(s *stream, g segment) {
	i, found := slices.BinarySearchFunc(s.held, g, func(a, b segment) int { return after(a.at, b.at) })
	if found && s.held[i].length >= g.length {
		d.Counts.Repeated++
		return
	}
	if i < len(s.held) {
		d.Counts.Reordered++
	}
	g.data = slices.Clone(g.data)
	s.held = slices.Insert(s.held, i, g)
	if s.acknowledged && after(s.received, s.held[0].at) >= 0 {
		d.skipGap(s)
	}
	for len(s.held) > maxHeld || s.heldBytes() > maxHeldSum {
		d.skipGap(s)
	}
	if len(s.held) > 0 && !s.waits {
		s.waits, s.since = true, d.now
		d.waiting = append(d.waiting, s)
	}
}

func (s *stream) heldBytes() (n int) {
	for _, g := range s.held {
		n += len(g.data)
	}
	return n
}

// release decodes the held segments that no gap precedes any more.
func (d *Decoder) release(s *stream) {
	for len(s.held) > 0 && after(s.held[0].at, s.next) <= 0 {
		d.advance(s, s.held[0])
		if s.held = slices.Delete(s.held, 0, 1); len(s.held) == 0 {
			s.held = nil
			d.stopWaiting(s)
		}
	}
}

func (d *Decoder) stopWaiting(s *stream) {
	if s.waits {
		s.waits = false
		i := slices.Index(d.waiting, s)
		d.waiting = slices.Delete(d.waiting, i, i+1)
	}
}

// skipGap goes on from the first held segment.
func (d *Decoder) skipGap(s *stream) {
	d.Counts.Lost++
	s.addHole(hole{s.next, s.held[0].at, true})
	s.next = s.held[0].at
	s.loseTrack()
	d.release(s)
}

func (s *stream) addHole(h hole) {
	if len(s.holes) == maxHoles {
		s.holes = slices.Delete(s.holes, 0, 1)
	}
	s.holes = append(s.holes, h)
}

func (s *stream) loseTrack() { s.adrift, s.partial, s.assembled = true, s.partial[:0], s.assembled[:0] }

// expire gives up the gaps that have been waited for too long, or all.
func (d *Decoder) expire(all bool) {
	for len(d.waiting) > 0 && (all || len(d.waiting) > maxWaiting || d.now.Sub(d.waiting[0].since).Abs() > maxWait) {
		d.skipGap(d.waiting[0])
	}
}

// old takes a segment that lies wholly before the next byte: a keep-alive, a repeat, or a latecomer.
func (d *Decoder) old(s *stream, g segment) {
	if g.length == 1 && g.end() == s.next {
		return
	}
	i := slices.IndexFunc(s.holes, func(h hole) bool { return after(g.at, h.from) >= 0 && after(g.end(), h.to) <= 0 })
	if i < 0 {
		d.Counts.Repeated++
		return
	}
	h := s.holes[i]
	s.holes = slices.Delete(s.holes, i, i+1)
	if h.from != g.at {
		s.addHole(hole{h.from, g.at, h.lost})
		h.lost = false
	}
	if h.to != g.end() {
		s.addHole(hole{g.end(), h.to, h.lost})
		h.lost = false
	}
	if h.lost {
		d.Counts.Lost--
	}
	d.Counts.Reordered++
	partial, assembled, adrift := s.partial, s.assembled, s.adrift
	s.partial, s.assembled, s.adrift = nil, nil, true
	weight := s.of.weight
	d.payload(s, g.data, g.length)
	s.partial, s.assembled, s.adrift, s.of.weight = partial, assembled, adrift, weight
}
