package datalog

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Term is an interned constant or, when negative, a variable. Within a fact the variables are numbered -1, -2, … in
// order of first appearance, so that two facts which differ only in the names of their variables are the same row.
type Term int32

// Any stands for every value. Each use is a variable of its own.
const Any Term = math.MinInt32

// The first MaxArity constants have no name and occur in no fact. Explain puts them in place of a fact's variables
// to ask what derives the fact for every value: they match variables and nothing else.
const firstConstant Term = MaxArity

// IsVariable reports whether the term stands for every value.
func (t Term) IsVariable() bool { return t < 0 }

// symbols interns constants. Names are kept apart from literals (numbers, lists, nested terms) because '80' and 80
// are different constants.
type symbols struct {
	text     []string
	literal  []bool
	names    map[string]Term
	literals map[string]Term
}

func newSymbols() symbols {
	return symbols{
		text: make([]string, firstConstant), literal: make([]bool, firstConstant),
		names: map[string]Term{}, literals: map[string]Term{},
	}
}

func (s *symbols) add(text string, literal bool) Term {
	s.text = append(s.text, text)
	s.literal = append(s.literal, literal)
	return Term(len(s.text) - 1)
}

func (s *symbols) intern(table map[string]Term, text string, literal bool) Term {
	t, ok := table[text]
	if !ok {
		t = s.add(text, literal)
		table[text] = t
	}
	return t
}

// Symbol returns the constant with this name, given without quotes.
func (s *symbols) Symbol(name string) Term { return s.intern(s.names, name, false) }

// Int returns the constant for a number.
func (s *symbols) Int(n int) Term { return s.intern(s.literals, strconv.Itoa(n), true) }

// Constant returns the name or number that is written so, if the program has met it.
func (s *symbols) Constant(name string) (Term, bool) {
	t, ok := s.names[name]
	if !ok {
		t, ok = s.literals[name]
	}
	return t, ok
}

// Fresh returns a new constant that equals no other and has no name. Successive calls return successive terms.
func (s *symbols) Fresh() Term { return s.add("", true) }

// Name returns a term as a person would write it, without quotes. A variable is "_".
func (s *symbols) Name(t Term) string {
	switch {
	case t < 0:
		return "_"
	case s.literal[t] && s.text[t] == "":
		return "#" + strconv.Itoa(int(t))
	}
	return s.text[t]
}

// Text returns a term as it is written in a program.
func (s *symbols) Text(t Term) string {
	if t < 0 || s.literal[t] {
		return s.Name(t)
	}
	return Quote(s.text[t])
}

func (s *symbols) number(t Term) (float64, bool) {
	n, err := strconv.ParseFloat(s.text[t], 64)
	return n, s.literal[t] && err == nil
}

// Quote writes a name so that it reads back as the same constant, on one line and free of control characters.
func Quote(name string) string {
	plain := name != "" && name[0] >= 'a' && name[0] <= 'z'
	for i := 1; plain && i < len(name); i++ {
		plain = name[i] < 0x80 && isWordByte(name[i])
	}
	if plain {
		return name
	}
	var b strings.Builder
	b.WriteByte('\'')
	for _, r := range name {
		switch {
		case r == '\'':
			b.WriteString("''")
		case r == '\\':
			b.WriteString(`\\`)
		case !unicode.IsGraphic(r):
			b.WriteString(`\x` + strconv.FormatInt(int64(r), 16) + `\`)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('\'')
	return b.String()
}

// numberVariables renumbers the variables of a row in order of first appearance.
func numberVariables(row []Term) {
	var seen [MaxArity]Term
	n := 0
	for i, t := range row {
		if t >= firstConstant {
			continue
		}
		k := 0
		for k < n && (seen[k] != t || t == Any) {
			k++
		}
		if k == n {
			seen[n] = t
			n++
		}
		row[i] = ^Term(k)
	}
}
