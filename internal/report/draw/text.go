package draw

import (
	"strings"

	"github.com/rivo/uniseg"
)

// textWidth estimates the width of a text in pixels. The reader's font is unknown, so it errs on the wide side.
func textWidth(text string, size float64) float64 {
	ems := 0.0
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		ems += letterWidth(letters)
	}
	return ems * size
}

func letterWidth(letters *uniseg.Graphemes) float64 {
	switch c := letters.Str()[0]; {
	case letters.Width() > 1:
		return 1.1
	case strings.IndexByte("MWmw@%", c) >= 0:
		return 1
	case strings.IndexByte("Iijl.,:;'|! ", c) >= 0:
		return 0.32
	case c >= 'a' && c <= 'z', c == '-':
		return 0.59
	case c >= 0x80:
		return 0.78
	}
	return 0.71
}

// wrap breaks a text into at most so many lines of a width, after a space or other separator where there is one.
// What does not fit gives way to an ellipsis.
func wrap(text string, size, width float64, lines int) []string {
	fits, separator := 0, 0
	used := 0.0
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		if used += letterWidth(letters) * size; used > width {
			if lines == 1 {
				return []string{text[:fits] + "…"}
			}
			if separator > fits/3 {
				fits = separator
			}
			return append([]string{strings.TrimSpace(text[:fits])}, wrap(strings.TrimSpace(text[fits:]), size, width, lines-1)...)
		}
		_, end := letters.Positions()
		if used+size <= width { // leaves room for the ellipsis
			fits = end
			if strings.ContainsAny(letters.Str(), ` .-_@/\`) {
				separator = end
			}
		}
	}
	return []string{text}
}
