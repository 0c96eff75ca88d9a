package decode

import (
	"strconv"

	"glacis/internal/traffic"
)

// CIP's explicit messages, after volume 1 of the CIP Networks Library and Rockwell's Logix 5000 Data Access manual.
// Each service within a Multiple Service Packet is an event of its own, after that of the packet.

const (
	cipReply     = 0x80
	cipPartial   = 6    // a status that says that more is to come
	cipEmbedded  = 0x1e // a status that says that one of the services within failed
	maxCIPDepth  = 4
	cipStructure = 0x02a0
)

var cipTypes = [...]number{0xc1: u8, 0xc2: i8, 0xc3: i16, 0xc4: i32, 0xc5: i64, 0xc6: u8, 0xc7: u16, 0xc8: u32, 0xc9: u64,
	0xca: f32, 0xcb: f64, 0xd1: u8, 0xd2: u16, 0xd3: u32, 0xd4: u64}

// cipMessage is one request or reply. The services in it are numbered in order, which joins each to its request.
type cipMessage struct {
	*stream
	sequence uint32
	id       uint64
}

func (d *Decoder) cip(m *cipMessage, b []byte, depth int) {
	e := d.message(traffic.CIP, m.stream, len(b))
	if e.Sequence = m.sequence; len(b) < 2 || depth > maxCIPDepth {
		e.Op, e.Malformed = traffic.Unknown, true
		d.emit()
		return
	}
	e.Function, e.Response = uint16(b[0]&^cipReply), b[0]&cipReply != 0
	var data []byte
	if e.Response {
		data = d.cipResponse(m, b)
	} else {
		data = d.cipRequest(m, b)
	}
	function, class, response := e.Function, e.Sub, e.Response
	d.emit()
	switch {
	case len(data) < 4:
	case function == traffic.CIPUnconnectedSend && class == traffic.CIPConnectionManager && !response:
		d.cip(m, data[4:min(len(data), 4+int(little.Uint16(data[2:])))], depth+1)
	case function == traffic.CIPMultipleService:
		count := min(int(little.Uint16(data)), len(data)/2-1)
		for i, end := 0, 0; i < count; i++ {
			from := max(end, int(little.Uint16(data[2+2*i:]))) // no byte is decoded twice
			if end = len(data); i+1 < count {
				end = int(little.Uint16(data[4+2*i:]))
			}
			if from > end || end > len(data) {
				d.Counts.Damaged++
				return
			}
			d.cip(m, data[from:end], depth+1)
		}
	}
}

// cipRequest returns the request's data.
func (d *Decoder) cipRequest(m *cipMessage, b []byte) []byte {
	e, end := &d.event, 2+2*int(b[1])
	if end > len(b) {
		e.Op, e.Malformed = traffic.OpOf(traffic.CIP, e.Function, 0), true
		return nil
	}
	name, element, symbolic := d.cipPath(b[2:end])
	data := b[end:]
	e.Op = traffic.OpOf(traffic.CIP, e.Function, e.Sub)
	if e.Op == traffic.Read || e.Op == traffic.Write {
		t := d.tag(name, element, 1)
		t.Symbolic, t.Written = true, e.Op == traffic.Write
		switch {
		case !symbolic:
		case (e.Function == traffic.CIPReadTag || e.Function == 0x52) && len(data) >= 2:
			t.Count = int(little.Uint16(data))
		case e.Function == traffic.CIPWriteTag && len(data) >= 4 && little.Uint16(data) != cipStructure:
			t.Count = int(little.Uint16(data[2:]))
			t.Values = d.cipValues(little.Uint16(data), data[4:], t.Count)
		}
	}
	// A routed request is answered as the one within it.
	if e.Function != traffic.CIPUnconnectedSend || e.Sub != traffic.CIPConnectionManager {
		d.ask(m.of, m.id)
		m.id++
	}
	return data
}

// cipPath sets the event's class, and returns the name of what the path leads to. symbolic is set for a Logix tag,
// whether it is given by name or by its instance in the symbol table.
func (d *Decoder) cipPath(path []byte) (name string, element uint32, symbolic bool) {
	const symbol, symbolClass = 0x91, 0x6b
	text, indexed := d.text[:0], false
	for len(path) >= 2 {
		kind := path[0]
		var size int
		if indexed { // the index was of a member on the way, not of the last
			text, indexed, element = append(strconv.AppendUint(append(text, '['), uint64(element), 10), ']'), false, 0
		}
		if kind == symbol {
			if size = 2 + int(path[1]); size > len(path) {
				break
			}
			if len(text) > 0 {
				text = append(text, '.')
			}
			text, symbolic, path = append(text, path[2:size]...), true, path[min(size+size%2, len(path)):]
			continue
		}
		if size = 2 + 2*int(kind&3); kind&0xe0 != 0x20 || kind&3 == 3 || size > len(path) {
			break
		}
		value := uint32(path[1])
		if size > 2 {
			value = uint32([...]number{4: u16, 6: u32}[size].read(little, path[2:]))
		}
		switch path = path[size:]; kind & 0x1c {
		case 0:
			d.event.Sub, symbolic = uint16(value), value == symbolClass
			text = strconv.AppendUint(append(text, "class "...), uint64(value), 10)
		case 8:
			element, indexed = value, true
		default:
			text = strconv.AppendUint(append(text, '/'), uint64(value), 10)
		}
	}
	d.text = text
	return d.name(text), element, symbolic
}

func (d *Decoder) cipResponse(m *cipMessage, b []byte) []byte {
	e := &d.event
	service := e.Function
	if !d.answer(m.of, m.id) || e.Function != service && service != traffic.CIPUnconnectedSend {
		e.Function, e.Sub, e.Op, e.Tags = service, 0, traffic.OpOf(traffic.CIP, service, 0), e.Tags[:0]
	}
	if m.id++; len(b) < 4 || 4+2*int(b[3]) > len(b) {
		e.Malformed = true
		return nil
	}
	data := b[4+2*int(b[3]):]
	if status := b[2]; status != cipPartial && status != cipEmbedded {
		e.Exception = uint16(status)
	}
	if e.Exception == 0 && e.Function == traffic.CIPReadTag && len(e.Tags) == 1 && len(data) > 2 && (e.Sub == 0 || e.Sub == 0x6b) {
		e.Tags[0].Values = d.cipValues(little.Uint16(data), data[2:], e.Tags[0].Count)
	}
	return data
}

// cipValues reads those of an elementary type. A structure's layout is not in the message.
func (d *Decoder) cipValues(kind uint16, data []byte, count int) []float64 {
	if int(kind) >= len(cipTypes) || cipTypes[kind] == bit {
		return nil
	}
	values := d.numbers(cipTypes[kind], little, data, count)
	for i := 0; kind == 0xc1 && i < len(values); i++ { // true is any other than 0
		values[i] = min(values[i], 1)
	}
	return values
}
