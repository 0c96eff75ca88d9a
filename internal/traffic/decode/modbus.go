package decode

import (
	"bytes"

	"glacis/internal/traffic"
)

// Modbus/TCP, after the Modbus Application Protocol Specification 1.1b3.

const (
	modbusHeader    = 7
	modbusMaxLength = 254 // of the unit and the protocol data unit
	modbusException = 0x80
)

func frameModbus(b []byte) int {
	if len(b) < modbusHeader-1 {
		return unknown
	}
	// Some devices overrun the standard's length a little, to fill the one-byte count of a response.
	if length := int(big.Uint16(b[4:])); big.Uint16(b[2:]) == 0 && length >= 2 && length <= modbusMaxLength+8 {
		return modbusHeader - 1 + length
	}
	return invalid
}

// tellingModbus accepts the common reads and writes, if their lengths add up.
func tellingModbus(m []byte) bool {
	body := m[modbusHeader+1:]
	switch m[modbusHeader] {
	case 1, 2, 3, 4:
		return len(body) == 4 && big.Uint16(body[2:]) > 0 || len(body) > 1 && int(body[0]) == len(body)-1
	case 5, 6, 8:
		return len(body) == 4
	case 15, 16:
		return len(body) == 4 || len(body) > 5 && int(body[4]) == len(body)-5
	case 43:
		return len(body) == 3 && body[0] == traffic.ModbusDeviceIdentification
	}
	return false
}

func (d *Decoder) modbus(s *stream, m []byte) {
	e := d.message(traffic.Modbus, s, len(m))
	code, body := m[modbusHeader], m[modbusHeader+1:]
	e.Sequence, e.Unit, e.Function = uint32(big.Uint16(m)), uint16(m[modbusHeader-1]), uint16(code)
	id := uint64(e.Sequence)<<8 | uint64(code&^modbusException)
	refused := e.Response && code&modbusException != 0
	switch {
	case refused:
		e.Function &^= modbusException
	case code == 8 && len(body) >= 2:
		e.Sub = big.Uint16(body)
	case code == 43 && len(body) >= 1:
		e.Sub = uint16(body[0])
	}
	e.Op = traffic.OpOf(traffic.Modbus, e.Function, e.Sub)
	switch {
	case !e.Response:
		e.Malformed = !d.modbusRequest(body)
		d.ask(s.of, id)
	case refused:
		d.answer(s.of, id)
		if e.Exception = traffic.UnnamedException; len(body) > 0 && body[0] != 0 {
			e.Exception = uint16(body[0])
		}
	default:
		e.Malformed = !d.modbusResponse(body, d.answer(s.of, id))
	}
	d.emit()
}

// modbusPoints adds the run that an address and a quantity describe.
func (d *Decoder) modbusPoints(b []byte) *traffic.Tag {
	return d.tag(traffic.ModbusArea(d.event.Function), uint32(big.Uint16(b)), int(big.Uint16(b[2:])))
}

// modbusValues fills a run from a byte count and the bytes, and reports whether they were as many as it needs.
func (d *Decoder) modbusValues(t *traffic.Tag, b []byte) bool {
	n := u16
	if f := d.event.Function; f == 1 || f == 2 || f == 15 {
		n = bit
	}
	if len(b) == 0 || int(b[0]) > len(b)-1 {
		return false
	}
	t.Values = d.numbers(n, big, b[1:1+int(b[0])], t.Count)
	return len(t.Values) == t.Count
}

func (d *Decoder) modbusRequest(body []byte) bool {
	switch f := d.event.Function; f {
	case 1, 2, 3, 4:
		if len(body) < 4 {
			return false
		}
		d.modbusPoints(body)
	case 5, 6, 22:
		if len(body) < 4 {
			return false
		}
		t := d.modbusPoints(body)
		t.Count, t.Written = 1, true
		if value := big.Uint16(body[2:]); f == 5 {
			t.Values = d.one(float64(min(value, 1)))
		} else if f == 6 {
			t.Values = d.one(float64(value))
		}
	case 15, 16, 23:
		if f == 23 && len(body) >= 4 {
			d.modbusPoints(body)
			body = body[4:]
		}
		if len(body) < 4 {
			return false
		}
		t := d.modbusPoints(body)
		t.Written = true
		return d.modbusValues(t, body[4:])
	}
	return true
}

func (d *Decoder) modbusResponse(body []byte, asked bool) bool {
	e := &d.event
	switch e.Function {
	case 1, 2, 3, 4, 23:
		// Without the request, the values have no address.
		return len(e.Tags) == 0 || d.modbusValues(&e.Tags[0], body)
	case 5, 6, 22:
		e.Tags = e.Tags[:0]
		return d.modbusRequest(body)
	case 15, 16:
		if !asked && len(body) >= 4 {
			d.modbusPoints(body).Written = true
		}
		return len(body) >= 4
	case 43:
		if e.Sub == traffic.ModbusDeviceIdentification && len(body) > 6 {
			e.Text = d.modbusIdentity(body[6:])
		}
	}
	return true
}

// modbusIdentity joins the vendor, the product code and the revision, which are the objects 0 to 2.
func (d *Decoder) modbusIdentity(objects []byte) string {
	text := make([]byte, 0, traffic.MaxText)
	for len(objects) >= 2 && len(objects) >= 2+int(objects[1]) {
		end := 2 + int(objects[1])
		if objects[0] <= 2 {
			text = append(append(text, ' '), objects[2:end]...)
		}
		objects = objects[end:]
	}
	return d.name(bytes.TrimSpace(text))
}
