package decode

import "glacis/internal/traffic"

// EtherNet/IP's encapsulation, after volume 2 of the CIP Networks Library.

const (
	enipHeader       = 24
	enipListIdentity = 0x63
	enipRRData       = 0x6f
	enipUnitData     = 0x70

	itemIdentity    = 0x0c
	itemConnected   = 0xb1
	itemUnconnected = 0xb2
)

func frameENIP(b []byte) int {
	switch {
	case len(b) < 4:
		return unknown
	case traffic.OpOf(traffic.ENIP, little.Uint16(b), 0) == traffic.Unknown:
		return invalid
	}
	return enipHeader + int(little.Uint16(b[2:]))
}

func tellingENIP(m []byte) bool {
	return (m[0] == enipRRData || m[0] == enipUnitData) && len(m) > enipHeader+8 && little.Uint32(m[enipHeader:]) == 0 && little.Uint16(m[enipHeader+6:]) == 2
}

func (d *Decoder) enip(s *stream, m []byte) {
	command, status, items := little.Uint16(m), little.Uint32(m[8:]), m[enipHeader:]
	if command == enipRRData || command == enipUnitData {
		items = items[min(6, len(items)):] // the interface and the time-out
	}
	var text string
	malformed := false
	for items = items[min(2, len(items)):]; len(items) >= 4 && command != 0x65 && command != 0; {
		kind, end := little.Uint16(items), 4+int(little.Uint16(items[2:]))
		if malformed = end > len(items); malformed {
			break
		}
		const nameAt = 32 // in an identity, after its version, address, vendor, type, code, revision, status and serial
		switch item := items[4:end]; {
		case kind == itemConnected && len(item) > 2:
			d.cip(&cipMessage{stream: s, sequence: uint32(little.Uint16(item)), id: uint64(little.Uint16(item)) << 16}, item[2:], 0)
			return
		case kind == itemUnconnected && len(item) > 0:
			d.cip(&cipMessage{stream: s, sequence: little.Uint32(m[12:]), id: (little.Uint64(m[12:])*0x9e3779b97f4a7c15 | 1<<63) &^ 0xffff}, item, 0)
			return
		case kind == itemIdentity && len(item) > nameAt:
			text = d.name(item[nameAt+1 : min(len(item), nameAt+1+int(item[nameAt]))])
		}
		items = items[end:]
	}
	e := d.message(traffic.ENIP, s, len(m))
	e.Function, e.Op, e.Exception, e.Text, e.Malformed = command, traffic.OpOf(traffic.ENIP, command, 0), uint16(min(status, traffic.UnnamedException)), text, malformed
	if command == enipListIdentity { // a broadcast is answered from elsewhere, so the conversation does not tell
		e.Response = len(m) > enipHeader
	}
	d.emit()
}
