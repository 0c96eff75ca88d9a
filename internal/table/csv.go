package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
)

// findCSV looks for the header under each separator and takes the one that gives it the most columns. It returns the
// table, if any, and the offset of the byte after the header.
func findCSV(head []byte, match Match) (best *Table, end int) {
	for _, separator := range ",;\t|" {
		r, _ := newCSV(bufio.NewReader(bytes.NewReader(head)), separator)
		r.LazyQuotes = true // a title is free text
		h, line, err := findHeader(func() ([]string, int, error) {
			row, err := r.Read()
			if err != nil {
				return nil, 0, err
			}
			line, _ := r.FieldPos(len(row) - 1)
			return row, line, nil
		}, match)
		if err == nil && (best == nil || len(h.Names) > len(best.Names)) {
			best, end = &Table{Header: h, separator: separator, line: line}, int(r.InputOffset())
		}
	}
	return best, end
}

func newCSV(in *bufio.Reader, separator rune) (*csv.Reader, *lines) {
	text := &lines{in: in}
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t' // it would swallow the tabs around an empty cell
	return r, text
}

// csvRows reads the rows below a header. Quotes are strict here: a lax reader takes the rest of the file for the
// content of an unclosed one, and loses those rows without a word.
func csvRows(in *bufio.Reader, separator rune, headerLine int) source {
	r, text := newCSV(in, separator)
	line := headerLine
	return func() ([]string, int, error) {
		text.sinceRow = 0
		row, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, headerLine + bad.StartLine, errors.New(
				`a double quote is out of place or never closed: put the whole value in quotes and write "" for each one inside it`)
		}
		if err != nil {
			return nil, line + 1, err
		}
		start, _ := r.FieldPos(0)
		line = headerLine + start
		return row, line, nil
	}
}

// lines feeds encoding/csv, which neither bounds a row nor takes a lone carriage return for a line end.
type lines struct {
	in       *bufio.Reader
	sinceRow int
}

func (l *lines) Read(p []byte) (int, error) {
	if l.sinceRow > MaxRowBytes {
		return 0, fmt.Errorf("the row is longer than %d MB: is a double quote never closed?", MaxRowBytes>>20)
	}
	n, err := l.in.Read(p)
	l.sinceRow += n
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
		}
		after := rest[i+1:]
		if len(after) == 0 {
			after, _ = l.in.Peek(1)
		}
		if len(after) == 0 || after[0] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}
