package decode

import "glacis/internal/traffic"

// IEC 60870-5-104, with the data units of IEC 60870-5-101.

const (
	apciSize   = 6
	asduHeader = 6
	timeSize   = 7
)

func frameIEC104(b []byte) int {
	switch {
	case len(b) > 0 && b[0] != 0x68 || len(b) > 1 && (b[1] < 4 || b[1] > 253):
		return invalid
	case len(b) < 2:
		return unknown
	}
	return 2 + int(b[1])
}

func tellingIEC104(m []byte) bool {
	if len(m) < apciSize+asduHeader || m[2]&1 != 0 || int(m[apciSize]) >= len(iecElements) {
		return false
	}
	size, count := iecElements[m[apciSize]].size, int(m[apciSize+1]&0x7f)
	return size > 0 && len(m) == apciSize+asduHeader+count*(3+size)
}

// iecElement is the size of an information element of one type, and its value: a number, of which a mask may keep a part.
type iecElement struct {
	size   int
	number number
	mask   int
}

var iecElements = func() (all [114]iecElement) {
	single, double, step := iecElement{1, u8, 1}, iecElement{1, u8, 3}, iecElement{2, u8, 0x7f}
	bits, word, float, counter := iecElement{5, u32, 0}, iecElement{3, i16, 0}, iecElement{5, f32, 0}, iecElement{5, i32, 0}
	for i, e := range []iecElement{single, double, step, bits, word, word, float, counter} {
		all[1+2*i], all[30+i] = e, iecElement{e.size + timeSize, e.number, e.mask}
	}
	for i, e := range []iecElement{single, double, double, word, word, float, {4, u32, 0}} {
		all[45+i], all[58+i] = e, iecElement{e.size + timeSize, e.number, e.mask}
	}
	all[21], all[110], all[111], all[112] = iecElement{2, i16, 0}, word, word, float
	return all
}()

func (d *Decoder) iec104(s *stream, m []byte) {
	e := d.message(traffic.IEC104, s, len(m))
	defer d.emit()
	asdu := m[apciSize:]
	if e.Op = traffic.Session; m[2]&1 != 0 || len(asdu) < asduHeader {
		e.Malformed = m[2]&1 == 0
		return
	}
	const inSequence, negative, firstRefusal = 0x80, 0x40, 44
	e.Sequence, e.Function, e.Sub, e.Unit = uint32(little.Uint16(m[2:])>>1), uint16(asdu[0]), uint16(asdu[2]&0x3f), little.Uint16(asdu[4:])
	if e.Op = traffic.OpOf(traffic.IEC104, e.Function, 0); asdu[2]&negative != 0 || e.Sub >= firstRefusal {
		e.Exception = max(e.Sub, 1)
	}
	if int(e.Function) >= len(iecElements) || iecElements[e.Function].size == 0 {
		return
	}
	element, objects, address := iecElements[e.Function], asdu[asduHeader:], uint32(0)
	for i := range int(asdu[1] &^ inSequence) {
		if address++; i == 0 || asdu[1]&inSequence == 0 {
			if e.Malformed = len(objects) < 3; e.Malformed {
				return
			}
			address, objects = uint32(little.Uint16(objects))|uint32(objects[2])<<16, objects[3:]
		}
		if e.Malformed = len(objects) < element.size; e.Malformed {
			return
		}
		value := element.number.read(little, objects)
		if element.mask != 0 {
			value = float64(int(value) & element.mask)
		}
		t := d.tag("object", address, 1)
		t.Values, t.Written, objects = d.one(value), e.Op == traffic.Write, objects[element.size:]
	}
}
