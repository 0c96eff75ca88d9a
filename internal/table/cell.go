package table

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Raw returns a cell exactly as stored, line breaks included. It suits long free text.
func (t *Table) Raw(column int) string {
	if column < 0 || column >= len(t.row) {
		return ""
	}
	return t.row[column]
}

// Text returns a cell as one line in Unicode's composed form, without surrounding space or control characters.
// The result shares memory with its whole row: clone it before keeping one from each of many wide rows.
func (t *Table) Text(column int) string { return t.text(column, t.Raw(column)) }

func (t *Table) text(column int, raw string) string {
	if !utf8.ValidString(raw) {
		t.Fail(column, errors.New(`the text is not UTF-8: save the file as "CSV UTF-8" or as xlsx`))
		return ""
	}
	return clean(raw)
}

func clean(s string) string {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return strings.Join(strings.FieldsFunc(norm.NFC.String(s), func(r rune) bool {
				return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF' || r == '\u200B'
			}), " ")
		}
	}
	return strings.TrimSpace(s)
}

// List returns the items of a cell, which commas, semicolons, bars or line breaks divide.
func (t *Table) List(column int) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(t.Raw(column), func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if item = t.text(column, item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Blank reports whether a text is empty or one of the usual ways to write "no value".
func Blank(s string) bool {
	if len(s) > len("#VALUE!") {
		return false
	}
	switch strings.ToLower(s) {
	case "", "-", "--", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "unknown", "tbd":
		return true
	}
	return false
}

// Number returns a cell as a finite number, written with a decimal point or comma; ok is false if it is Blank.
func (t *Table) Number(column int) (value float64, ok bool) {
	s := t.Text(column)
	if s == "" || s[len(s)-1]-'0' > 9 && Blank(s) {
		return 0, false
	}
	value, err := t.ParseNumber(s)
	if err != nil {
		t.Fail(column, err)
	}
	return value, err == nil
}

// ParseNumber reads a text as Number reads a cell.
func (t *Table) ParseNumber(s string) (float64, error) { return parseNumber(s, t.separator == ';') }

// parseNumber reads "1,234" as a fraction only where the comma is known to be the decimal mark: spreadsheets divide
// cells by semicolons for just that reason.
func parseNumber(s string, decimalComma bool) (float64, error) {
	value, err := strconv.ParseFloat(s, 64)
	if err != nil {
		plain := strings.NewReplacer(" ", "", "'", "", "−", "-").Replace(norm.NFKC.String(s))
		comma, point := strings.LastIndex(plain, ","), strings.LastIndex(plain, ".")
		whole := strings.TrimLeft(plain[:max(comma, 0)], "+-")
		switch {
		case comma < 0:
		case point > comma || strings.Count(plain, ",") > 1 && len(plain)-comma == 4:
			plain = strings.ReplaceAll(plain, ",", "")
		case point < 0 && !decimalComma && len(plain)-comma == 4 && len(whole) <= 3 && whole != "0":
			return 0, fmt.Errorf("%q has a comma that may mark decimals or thousands: write it with a decimal point or none", s)
		default:
			plain = strings.Replace(strings.ReplaceAll(plain, ".", ""), ",", ".", 1)
		}
		value, err = strconv.ParseFloat(plain, 64)
	}
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return 0, fmt.Errorf("%.40q is not a number", s)
	}
	return value, nil
}

// Int returns a cell as a whole number, also if written 80.0 or 8E+1; ok is false if it is Blank.
func (t *Table) Int(column int) (value int, ok bool) {
	f, ok := t.Number(column)
	if f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		t.Fail(column, fmt.Errorf("%.40q is not a whole number", t.Text(column)))
		return 0, false
	}
	return int(f), ok
}

// Bool returns a cell as yes or no; ok is false if it is Blank.
func (t *Table) Bool(column int) (value, ok bool) {
	s := t.Text(column)
	value, ok = ParseBool(s)
	if !ok && !Blank(s) {
		t.Fail(column, fmt.Errorf("%.40q is neither yes nor no", s))
	}
	return value, ok
}

// ParseBool reads yes or no as people and spreadsheets write them; ok is false for any other text.
func ParseBool(s string) (value, ok bool) {
	switch strings.TrimRight(strings.ToLower(norm.NFKC.String(s)), ".\uFE0F") {
	case "true", "yes", "y", "1", "1.0", "x", "on", "enabled", "✓", "✔", "✅", "wahr", "ja", "vrai", "oui", "verdadero", "sí":
		return true, true
	case "false", "no", "n", "0", "0.0", "off", "disabled", "✗", "✘", "❌", "falsch", "nein", "faux", "non", "falso":
		return false, true
	}
	return false, false
}
