// Package look is how Glacis appears wherever it is shown: its colours and type as style sheets, its icons, and the way
// it words numbers and other people's text. Nothing here uses a style attribute or a script, so a page made of these
// parts runs under a strict content security policy.
package look

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Percent words a share or likelihood. Rounding never turns "hardly" into "never", nor "nearly" into "always".
func Percent(share float64) string {
	switch {
	case share == 0:
		return "0%"
	case share < 0.001:
		return "<0.1%"
	case share < 0.0995:
		return humanize.Ftoa(float64(int(share*1000+0.5))/10) + "%"
	case share >= 0.995 && share < 1-1e-9: // weights that add up to 1 miss it by a rounding error
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// Risk words a risk. Only a risk of nothing reads as 0.
func Risk(risk float64) string {
	switch {
	case risk == 0:
		return "0"
	case risk < 0.1:
		return "<0.1"
	}
	return fmt.Sprintf("%.1f", risk)
}

// Number words a whole number with its thousands set apart.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count words a number of things, as in "1 fix" and "1,200 fixes".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Date words a day, in UTC.
func Date(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

// Plain replaces the characters of a text that act instead of showing: terminal escapes and other controls, the marks
// that reverse the text around them, and whatever XML forbids. Tabs and line feeds stay.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return ' '
		case unicode.IsControl(r), r == 0xFFFE, r == 0xFFFF, r > 0x600 && unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line is Plain on one line.
func Line(text string) string { return strings.Join(strings.Fields(Plain(text)), " ") }

// Moment words a time to the second, in UTC.
func Moment(t time.Time) string { return t.UTC().Format(time.DateTime) }

// Span words how long something lasted.
func Span(from, to time.Time) string {
	switch d := to.Sub(from).Round(time.Second); {
	case d < time.Second:
		return "a moment"
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
}
