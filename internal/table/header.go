package table

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Header is a row of column names.
type Header struct {
	Names []string // as written, without surrounding space
	keys  []string
}

// NewHeader makes a header from the cells of a row.
func NewHeader(cells []string) Header {
	h := Header{Names: make([]string, len(cells)), keys: make([]string, len(cells))}
	for i, cell := range cells {
		h.Names[i] = clean(strings.ToValidUTF8(cell, "\uFFFD"))
		h.keys[i] = Key(cell)
	}
	return h
}

// Column returns the position of the first of these spellings that the header has, or -1. Every cell of column -1
// is empty, so an optional column needs no test.
func (h Header) Column(spellings ...string) int {
	for _, s := range spellings {
		if i := slices.Index(h.keys, Key(s)); i >= 0 {
			return i
		}
	}
	return -1
}

// Has reports whether the header has a column under any of these spellings.
func (h Header) Has(spellings ...string) bool { return h.Column(spellings...) >= 0 }

// Match tells the header of a wanted table from any other row.
type Match func(Header) bool

// Need matches a header that has all these columns, each given by its spellings.
func Need(columns ...[]string) Match {
	return func(h Header) bool {
		return !slices.ContainsFunc(columns, func(spellings []string) bool { return !h.Has(spellings...) })
	}
}

// Key reduces a name or keyword to its lower-case letters and digits, so that "IP Address", "ip_address" and
// "IP-address " compare equal.
func Key(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(s))
}

// findHeader reads rows up to and including the header.
func findHeader(next source, match Match) (h Header, line int, err error) {
	for filled := 0; filled <= MaxTitleRows; {
		row, line, err := next()
		if err != nil {
			return Header{}, 0, err
		}
		if firstFilled(row) < 0 {
			continue
		}
		if h := NewHeader(row); match(h) {
			return h, line, nil
		}
		filled++
	}
	return Header{}, 0, ErrNoHeader
}
