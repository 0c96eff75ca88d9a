package bloodhound

import (
	"bytes"
	"strconv"
	"unsafe"

	"github.com/go-faster/jx"
)

// Collectors write null for any value, and differ in the case of keys and in whether they quote numbers and truths.
// The functions here read all of these alike.

// Fields calls field with each key of an object, in lower case. It lowers the keys in the decoder's own buffer.
func Fields(d *jx.Decoder, field func(key []byte) error) error {
	if d.Next() == jx.Null {
		return d.Skip()
	}
	return d.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		for i, c := range key {
			if c-'A' <= 'Z'-'A' {
				key[i] = c + 'a' - 'A'
			}
		}
		return field(key)
	})
}

// Items calls item for each item of an array.
func Items(d *jx.Decoder, item func() error) error {
	if d.Next() == jx.Null {
		return d.Skip()
	}
	return d.Arr(func(*jx.Decoder) error { return item() })
}

// Text returns a value as text, a list with one item a line. The bytes may be the decoder's own.
func Text(d *jx.Decoder) ([]byte, error) {
	switch d.Next() {
	case jx.String:
		return d.StrBytes()
	case jx.Null, jx.Object:
		return nil, d.Skip()
	case jx.Array:
		var lines [][]byte
		err := Items(d, func() error {
			line, err := Text(d)
			lines = append(lines, line)
			return err
		})
		return bytes.Join(lines, []byte("\n")), err
	}
	raw, err := d.Raw()
	return bytes.TrimSpace(raw), err
}

// Truth returns a yes-or-no value and whether there was one.
func Truth(d *jx.Decoder) (value, known bool, err error) {
	if d.Next() == jx.Bool {
		value, err = d.Bool()
		return value, true, err
	}
	text, err := Text(d)
	value, unclear := strconv.ParseBool(View(text))
	return value, unclear == nil, err
}

// View returns bytes as a string without copying them, for a look-up. twin.Graph copies what it keeps.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
