package traffic

import (
	"strings"
	"unicode"
)

// MaxText is the length in bytes to which names from the network are cut; it is that of the longest DNS name.
const MaxText = 255

// Printable makes a name that anyone on the network may have chosen fit to be kept and shown.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s[:min(len(s), MaxText)])
}
