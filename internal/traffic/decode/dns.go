package decode

import (
	"bytes"

	"glacis/internal/traffic"
)

const dnsPort = 53

// lookup reports a DNS message with the name that it asks for, which indicators may list.
func (d *Decoder) lookup(s *stream, data []byte) bool {
	if d.dns.DecodeFromBytes(data, silent) != nil || len(d.dns.Questions) == 0 {
		return false
	}
	e := d.message(traffic.DNS, s, len(data))
	e.Op, e.Response, e.Text = traffic.Data, d.dns.QR, d.name(bytes.ToLower(d.dns.Questions[0].Name))
	d.emit()
	return true
}
