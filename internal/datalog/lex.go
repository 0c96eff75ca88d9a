package datalog

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEOF tokenKind = iota
	tokenEnd           // the full stop after a clause
	tokenName
	tokenQuoted
	tokenVariable
	tokenNumber
	tokenSign  // a run of symbol characters, such as ":-"
	tokenPunct // ( ) [ ] , | ; !
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) String() string {
	if t.kind == tokenEOF {
		return "the end of the file"
	}
	const longest = 40
	if len(t.text) > longest {
		return strconv.Quote(t.text[:longest] + "…")
	}
	return strconv.Quote(t.text)
}

type lexer struct {
	Place
	rest string
}

const signs = `+-*/\^<>=~:.?@#&$`

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool { return c == '_' || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }

func (l *lexer) take(kind tokenKind, n int) token {
	t := token{kind, l.rest[:n], l.Line}
	l.rest = l.rest[n:]
	return t
}

// skip passes over white space and comments.
func (l *lexer) skip() error {
	for l.rest != "" {
		r, n := utf8.DecodeRuneInString(l.rest)
		switch {
		case r == '\n', r == '\r' && !strings.HasPrefix(l.rest, "\r\n"):
			l.Line++
		case r == '%':
			if n = strings.IndexAny(l.rest, "\r\n"); n < 0 {
				n = len(l.rest)
			}
		case strings.HasPrefix(l.rest, "/*"):
			comment, _, closed := strings.Cut(l.rest[2:], "*/")
			if !closed {
				return l.errorf("syntax error: the comment that opens here never closes")
			}
			l.Line += strings.Count(comment, "\n")
			n = len(comment) + 4
		case !unicode.IsSpace(r):
			return nil
		}
		l.rest = l.rest[n:]
	}
	return nil
}

func (l *lexer) next() (token, error) {
	if err := l.skip(); err != nil || l.rest == "" {
		return token{line: l.Line}, err
	}
	s := l.rest
	r, _ := utf8.DecodeRuneInString(s)
	switch {
	case r == '_' || unicode.IsUpper(r):
		return l.take(tokenVariable, wordLength(s)), nil
	case unicode.IsLetter(r):
		return l.take(tokenName, wordLength(s)), nil
	case isDigit(s[0]), s[0] == '-' && len(s) > 1 && isDigit(s[1]):
		return l.take(tokenNumber, numberLength(s)), nil
	case r == '\'' || r == '"':
		return l.quoted()
	case strings.ContainsRune("()[],|;!", r):
		return l.take(tokenPunct, 1), nil
	case r == '.' && !strings.HasPrefix(s, "..") && (len(s) == 1 || !isDigit(s[1])):
		return l.take(tokenEnd, 1), nil
	case strings.ContainsRune(signs, r):
		return l.take(tokenSign, len(s)-len(strings.TrimLeft(s, signs))), nil
	}
	return token{}, l.errorf("syntax error: unexpected character %q", r)
}

func wordLength(s string) int {
	for i, r := range s {
		if r < utf8.RuneSelf && !isWordByte(byte(r)) || r >= utf8.RuneSelf && !unicode.IsLetter(r) {
			return i
		}
	}
	return len(s)
}

func numberLength(s string) int {
	digits := func(from int) int { return len(s) - len(strings.TrimLeft(s[from:], "0123456789")) }
	n := digits(1)
	if n+1 < len(s) && s[n] == '.' && isDigit(s[n+1]) {
		n = digits(n + 1)
	}
	return n
}

// quoted reads a name in quotes. A backslash that starts no escape stands for itself, as in 'C:\Users'.
func (l *lexer) quoted() (token, error) {
	s, quote := l.rest, l.rest[0]
	var name []byte
	for i := 1; i < len(s) && s[i] != '\n'; i++ {
		switch c, after := s[i], s[i+1:]; {
		case c == quote && (after == "" || after[0] != quote):
			l.rest = after
			return token{tokenQuoted, string(name), l.Line}, nil
		case c == quote, c == '\\' && after != "" && strings.IndexByte(`\'"`, after[0]) >= 0:
			name = append(name, after[0])
			i++
		case c == '\\' && strings.HasPrefix(after, "x"):
			hex, _, closed := strings.Cut(after[1:min(len(after), 8)], `\`)
			if r, err := strconv.ParseUint(hex, 16, 21); closed && err == nil {
				name = utf8.AppendRune(name, rune(r))
				i += len(hex) + 2
				break
			}
			fallthrough
		default:
			name = append(name, c)
		}
	}
	return token{}, l.errorf("syntax error: the quote that opens here does not close on its line")
}
