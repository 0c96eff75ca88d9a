package decode

import "glacis/internal/traffic"

// DNP3, after IEEE 1815. Checksums are dropped unchecked: TCP and UDP have their own.

const (
	dnp3Header     = 10
	dnp3Block      = 16
	dnp3FromMaster = 0x80
	dnp3First      = 0x40
	dnp3Final      = 0x80
	maxFragment    = 8192
)

func frameDNP3(b []byte) int {
	switch {
	case len(b) > 0 && b[0] != 0x05 || len(b) > 1 && b[1] != 0x64 || len(b) > 2 && b[2] < 5:
		return invalid
	case len(b) < 3:
		return unknown
	}
	data := int(b[2]) - 5
	return dnp3Header + data + 2*((data+dnp3Block-1)/dnp3Block)
}

func (d *Decoder) dnp3(s *stream, m []byte) {
	// Both ends often use the protocol's port, but each frame says which end sent it.
	fromMaster, outstation := m[3]&dnp3FromMaster != 0, little.Uint16(m[6:])
	if s.of.server = s; fromMaster {
		s.of.server, outstation = s.back, little.Uint16(m[4:])
	}
	if len(m) == dnp3Header {
		e := d.message(traffic.DNP3, s, len(m))
		e.Op, e.Unit = traffic.Session, outstation
		d.emit()
		return
	}
	transport := m[dnp3Header]
	if transport&dnp3First != 0 {
		s.assembled = s.assembled[:0]
	} else if len(s.assembled) == 0 || len(s.assembled) > maxFragment { // its start was lost
		s.assembled = s.assembled[:0]
		return
	}
	for blocks, skip := m[dnp3Header:], 1; len(blocks) > 2; blocks, skip = blocks[min(len(blocks), dnp3Block+2):], 0 {
		s.assembled = d.keep(s.of, s.assembled, blocks[skip:min(len(blocks)-2, dnp3Block)])
	}
	if transport&dnp3Final != 0 {
		d.dnp3Fragment(s, s.assembled, outstation)
		s.assembled = s.assembled[:0]
	}
}

func (d *Decoder) dnp3Fragment(s *stream, b []byte, outstation uint16) {
	e := d.message(traffic.DNP3, s, len(b))
	defer d.emit()
	if e.Unit = outstation; len(b) < 2 || b[1] >= traffic.DNP3Response && len(b) < 4 {
		e.Op, e.Malformed = traffic.Unknown, true
		return
	}
	code, objects := uint16(b[1]), b[2:]
	e.Sequence, e.Function, e.Op = uint32(b[0]&15), code, traffic.OpOf(traffic.DNP3, code, 0)
	id := uint64(outstation)<<8 | uint64(e.Sequence)
	if code >= traffic.DNP3Response {
		const refusals = 7 // of the second byte of indications: unknown function, unknown object, bad parameter
		if objects, e.Exception = b[4:], uint16(b[3]&refusals); code == traffic.DNP3Response {
			d.answer(s.of, id)
		}
		e.Tags = e.Tags[:0]
	}
	e.Malformed = !d.dnp3Objects(objects, code >= traffic.DNP3Response || code >= 2 && code <= 6)
	// Clearing the restart flag and setting the time are how a master keeps house, and change no output.
	if code == 2 && len(objects) > 0 && (objects[0] == 80 || objects[0] == 50) && len(e.Tags) == 0 {
		e.Op = traffic.Session
	}
	if code != 0 && code < traffic.DNP3Response {
		d.ask(s.of, id)
	}
}

// dnp3Object is how a variation of a group is laid out: its size in bytes, and where its value lies.
type dnp3Object struct {
	size, at int
	number   number // bit for a state in the top bit of the flags or, with a size of 0, for packed states
}

var dnp3Groups = func() (groups [44]struct {
	name       string
	variations []dnp3Object // from 1
}) {
	type list = []dnp3Object
	set := func(name string, variations list, numbers ...int) {
		for _, g := range numbers {
			groups[g].name, groups[g].variations = name, variations
		}
	}
	states, stateEvents := list{{0, 0, bit}, {1, 0, bit}}, list{{1, 0, bit}, {7, 0, bit}, {3, 0, bit}}
	counters := list{{5, 1, u32}, {3, 1, u16}, {5, 1, u32}, {3, 1, u16}, {4, 0, u32}, {2, 0, u16}}
	counterEvents := list{{5, 1, u32}, {3, 1, u16}, {5, 1, u32}, {3, 1, u16}, {11, 1, u32}, {9, 1, u16}}
	analogEvents := list{{5, 1, i32}, {3, 1, i16}, {11, 1, i32}, {9, 1, i16}, {5, 1, f32}, {9, 1, f64}, {11, 1, f32}, {15, 1, f64}}
	set("binary_input", states, 1)
	set("binary_input", stateEvents, 2)
	set("binary_output", states, 10)
	set("binary_output", stateEvents, 11)
	set("binary_output", list{{11, 0, u8}}, 12)
	set("counter", counters, 20)
	set("counter", counterEvents, 21, 22, 23)
	set("analog_input", list{{5, 1, i32}, {3, 1, i16}, {4, 0, i32}, {2, 0, i16}, {5, 1, f32}, {9, 1, f64}}, 30)
	set("analog_input", analogEvents, 32)
	set("analog_output", list{{5, 1, i32}, {3, 1, i16}, {5, 1, f32}, {9, 1, f64}}, 40)
	set("analog_output", list{{5, 0, i32}, {3, 0, i16}, {5, 0, f32}, {9, 0, f64}}, 41)
	set("analog_output", analogEvents, 42)
	return groups
}()

// dnp3Objects adds the points of each header. It stops at a kind of object whose size it does not know.
func (d *Decoder) dnp3Objects(b []byte, withValues bool) (sound bool) {
	for len(b) >= 3 {
		group, variation, prefix, form := int(b[0]), int(b[1]), [8]int{0, 1, 2, 4}[b[2]>>4&7], b[2]&15
		width := [16]int{0: 1, 1: 2, 2: 4, 7: 1, 8: 2, 9: 4}[form]
		field := func(size int) int {
			value := [...]number{1: u8, 2: u16, 4: u32}[size].read(little, b)
			b = b[size:]
			return int(value)
		}
		var first, count int
		switch b = b[3:]; {
		case form == 6: // all points
			continue
		case width == 0:
			return true
		case len(b) < width || form < 6 && len(b) < 2*width:
			return false
		case form < 6:
			first = field(width)
			count = field(width) - first + 1
		default:
			count = field(width)
		}
		var layout dnp3Object
		known := group < len(dnp3Groups) && variation >= 1 && variation <= len(dnp3Groups[group].variations)
		switch {
		case count < 0:
			return false
		case !withValues:
			b = b[min(len(b), count*prefix):]
			continue
		case known:
			layout = dnp3Groups[group].variations[variation-1]
		case group == 51 && len(b) >= 6*count: // the time that events are relative to
			b = b[6*count:]
			continue
		default:
			return true
		}
		size := count * (prefix + layout.size)
		if layout.size == 0 {
			size = (count + 7) / 8
		}
		if size > len(b) {
			return false
		}
		d.dnp3Points(group, layout, b[:size], first, count, prefix)
		b = b[size:]
	}
	return true
}

func (d *Decoder) dnp3Points(group int, layout dnp3Object, b []byte, first, count, prefix int) {
	name, written := dnp3Groups[group].name, d.event.Op == traffic.Write
	if layout.size == 0 {
		t := d.tag(name, uint32(first), count)
		t.Values, t.Written = d.numbers(bit, little, b, count), written
		return
	}
	values := d.room(count)
	for i := range values {
		object := b[i*(prefix+layout.size):]
		switch value := object[prefix+layout.at:]; {
		case group == 12: // a relay is switched on by close, or else by pulse on or latch on
			values[i] = float64(value[0] & 1)
			if pair := value[0] >> 6; pair != 0 {
				values[i] = float64(pair & 1)
			}
		case layout.number == bit:
			values[i] = float64(value[0] >> 7)
		default:
			values[i] = layout.number.read(little, value)
		}
		if prefix > 0 {
			t := d.tag(name, uint32([...]number{1: u8, 2: u16, 4: u32}[prefix].read(little, object)), 1)
			t.Values, t.Written = values[i:i+1], written
		}
	}
	if prefix == 0 {
		t := d.tag(name, uint32(first), count)
		t.Values, t.Written = values, written
	}
}
