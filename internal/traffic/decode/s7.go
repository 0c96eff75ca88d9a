package decode

import (
	"strconv"

	"glacis/internal/traffic"
)

// Siemens S7 communication over ISO transport (RFC 1006 and 905). It has no public standard; the layout is that which
// Wireshark and Snap7 document. S7 Plus is opaque.

const (
	tpktHeader = 4
	cotpData   = 0xf0
	cotpLast   = 0x80
	s7Magic    = 0x32
	s7Header   = 10

	s7Job, s7AckData, s7UserData = 1, 3, 7
	s7Read, s7Write              = 4, 5
)

func frameTPKT(b []byte) int {
	switch {
	case len(b) > 0 && b[0] != 3 || len(b) > 1 && b[1] != 0:
		return invalid
	case len(b) < tpktHeader:
		return unknown
	case big.Uint16(b[2:]) < tpktHeader+3:
		return invalid
	}
	return int(big.Uint16(b[2:]))
}

func tellingS7(m []byte) bool {
	return len(m) >= 7+s7Header && m[4] == 2 && m[5] == cotpData && m[7] == s7Magic
}

func (d *Decoder) s7(s *stream, m []byte) {
	if m[5] != cotpData || m[4] != 2 {
		d.opaque(s, len(m), false)
		return
	}
	b := m[7:]
	if len(s.assembled) > 0 || m[6]&cotpLast == 0 {
		if s.assembled = d.keep(s.of, s.assembled, b); m[6]&cotpLast == 0 && len(s.assembled) < maxFragment {
			return
		}
		b, s.assembled = s.assembled, s.assembled[:0]
	}
	if len(b) < s7Header || b[0] != s7Magic {
		d.opaque(s, len(m), false)
		return
	}
	e := d.message(traffic.S7, s, len(b))
	e.Sequence, e.Op = uint32(big.Uint16(b[4:])), traffic.Session
	e.Malformed = !d.s7Body(s, b)
	d.emit()
}

func (d *Decoder) s7Body(s *stream, b []byte) (sound bool) {
	e, kind, header := &d.event, b[1], s7Header
	if kind != s7Job && kind != s7UserData {
		header += 2 // the class and code of an error
	}
	end := header + int(big.Uint16(b[6:]))
	if end > len(b) {
		return false
	}
	parameters, data, id := b[header:end], b[end:], uint64(e.Sequence)
	switch {
	case kind == s7UserData && len(parameters) >= 8:
		e.Function, e.Sub = traffic.S7UserData+uint16(parameters[5]&15), uint16(parameters[6])
		if len(parameters) >= 12 {
			e.Exception = big.Uint16(parameters[10:])
		}
	case len(parameters) > 0:
		e.Function = uint16(parameters[0])
	}
	e.Op = traffic.OpOf(traffic.S7, e.Function, e.Sub)
	switch kind {
	case s7UserData:
	case s7Job:
		sound = e.Function != s7Read && e.Function != s7Write || d.s7Items(parameters) && (e.Function == s7Read || d.s7Values(data))
		d.ask(s.of, id)
		return sound
	default:
		asked := d.answer(s.of, id)
		if e.Exception = big.Uint16(b[s7Header:]); e.Exception == 0 && kind == s7AckData && asked && e.Function == s7Read {
			return d.s7Values(data)
		}
		for i := 0; e.Function == s7Write && i < len(data); i++ {
			if data[i] != 0xff {
				e.Exception = max(uint16(data[i]), 1)
			}
		}
	}
	return true
}

var s7Areas = [256]string{0x1c: "C", 0x1d: "T", 0x80: "P", 0x81: "I", 0x82: "Q", 0x83: "M", 0x84: "DB", 0x85: "DI", 0x86: "L"}

// s7Types are by an item's transport size. A point is one value of its type, so each type has addresses of its own.
var s7Types = [...]struct {
	suffix string
	number number
}{1: {".X", bit}, 2: {".B", u8}, 3: {".B", u8}, 4: {".W", u16}, 5: {".INT", i16}, 6: {".D", u32}, 7: {".DINT", i32}, 8: {".REAL", f32}}

func (d *Decoder) s7Items(parameters []byte) bool {
	const size, anyPointer = 12, 0x10
	for items := parameters[min(2, len(parameters)):]; len(items) > 0; items = items[size:] {
		if len(items) < 3 || items[2] != anyPointer {
			d.event.Tags = d.event.Tags[:0] // another way to address, which is not decoded
			return len(items) >= 3
		}
		if len(items) < size {
			return false
		}
		kind, name := s7Types[2], append(d.text[:0], s7Areas[items[8]]...)
		if int(items[3]) < len(s7Types) && items[3] > 0 {
			kind = s7Types[items[3]]
		}
		if block := big.Uint16(items[6:]); block != 0 {
			name = strconv.AppendUint(name, uint64(block), 10)
		}
		d.text = append(name, kind.suffix...)
		bitAddress := big.Uint32(items[8:]) & 0xffffff
		d.tag(d.name(d.text), bitAddress/uint32(bitsOf[kind.number]), int(big.Uint16(items[4:]))).Written = d.event.Function == s7Write
	}
	return true
}

func (d *Decoder) s7Values(data []byte) bool {
	for i := range d.event.Tags {
		if len(data) < 4 {
			return false
		}
		t, size := &d.event.Tags[i], int(big.Uint16(data[2:]))
		if data[1] >= 3 && data[1] <= 5 { // these give their length in bits
			size = (size + 7) / 8
		}
		if d.event.Response && data[0] != 0xff {
			d.event.Exception, size = max(uint16(data[0]), 1), 0
		}
		if 4+size > len(data) {
			return false
		}
		for _, kind := range s7Types[1:] {
			if n := len(t.Name) - len(kind.suffix); n >= 0 && t.Name[n:] == kind.suffix {
				t.Values = d.numbers(kind.number, big, data[4:4+size], t.Count)
			}
		}
		data = data[min(4+size+size%2, len(data)):]
	}
	return true
}
