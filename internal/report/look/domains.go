package look

import (
	"html"
	"html/template"
	"strings"
	"unicode"
)

// Domains is a set of domain names in upper case.
type Domains map[string]bool

// Mark escapes a sentence and sets back the domain that ends each name in it, so that the names themselves stand out.
func (d Domains) Mark(text string) template.HTML {
	outside := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@.-_", r)
	}
	var out strings.Builder
	for text != "" {
		end := strings.IndexFunc(text, outside)
		if end < 0 {
			end = len(text)
		}
		word := strings.TrimRight(text[:end], ".")
		at := d.suffix(word)
		out.WriteString(word[:at]) // a word holds nothing to escape
		if at < len(word) {
			out.WriteString(`<span class="domain">` + word[at:] + "</span>")
		}
		next := len(text)
		if gap := strings.IndexFunc(text[end:], func(r rune) bool { return !outside(r) }); gap >= 0 {
			next = end + gap
		}
		out.WriteString(html.EscapeString(text[len(word):next]))
		text = text[next:]
	}
	return template.HTML(out.String())
}

// suffix returns where the separator before a word's domain stands, or the word's length if it has none or is one.
func (d Domains) suffix(word string) int {
	const longest = 254 // a DNS name and its separator
	if !d[strings.ToUpper(word)] {
		for at := max(0, len(word)-longest); at < len(word); at++ {
			if (word[at] == '@' || word[at] == '.') && d[strings.ToUpper(word[at+1:])] {
				return at
			}
		}
	}
	return len(word)
}
