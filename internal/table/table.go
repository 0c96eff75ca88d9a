// Package table streams rows from CSV files and xlsx workbooks as people save them. The caller says what its header
// looks like, and that one test settles the rest: which separator the file uses, how many title rows stand above the
// table, and which sheets hold one. Columns are found by name in any order and letter case, empty rows are skipped,
// short rows end in empty cells, and every error names the file, sheet and line.
//
//	err := table.Read(r, name, table.Need(host, port), func(t *table.Table) error {
//		h, p := t.Column(host...), t.Column(port...)
//		for t.Next() {
//			n, _ := t.Int(p)
//			add(t.Text(h), n)
//		}
//		return nil
//	})
//
// A cell that cannot be read as asked ends the loop, and Read returns its error.
package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Limits, set far above real use.
const (
	MaxRowBytes      = 8 << 20     // one row of a CSV file
	MaxWorkbookBytes = 256 << 20   // a workbook as stored
	MaxUnpackedBytes = 2 << 30     // a workbook once unpacked
	maxExpansion     = 200         // times its stored size, once past 64 MB
	MaxSheetCells    = 100_000_000 // empty ones included
	MaxTitleRows     = 50          // filled rows above a header
	headBytes        = 256 << 10   // the part of a CSV file that must hold its header
)

// ErrNoHeader says that no row passed the caller's test for a header.
var ErrNoHeader = errors.New("found no header row with the expected column names")

// ErrDateOrder says that a date reads both ways, so that a caller can settle Order and read again.
var ErrDateOrder = errors.New("may have the day or the month first: write dates like 2024-01-31")

// source yields the rows of one file or sheet with their line numbers, then io.EOF.
type source func() (cells []string, line int, err error)

// Table is a cursor over the rows below one header.
type Table struct {
	Header
	Sheet string         // empty for a CSV file
	Order DateOrder      // how to read 01/02/2024; learned from the first date that shows it, unless the caller sets it
	Zone  *time.Location // of times that name none; nil for UTC

	file      string
	next      source
	separator rune // 0 in a workbook
	book      *workbook
	row       []string
	line      int
	extra     int // cells that a row may have beyond the header's
	err       error
}

// Read calls each for the table in a CSV file, or for every sheet of a workbook that has a matching header. Text must
// be UTF-8. The name is used in errors only: the kind of file is told by its content.
func Read(r io.Reader, name string, match Match, each func(*Table) error) error {
	in := bufio.NewReaderSize(r, headBytes)
	var t *Table
	var skip int
	for t == nil { // on as little as it takes, so that a live stream is not kept waiting
		_, err := in.Peek(min(max(in.Buffered()+1, 4), headBytes))
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: %w", name, err)
		}
		head, _ := in.Peek(in.Buffered())
		if IsWorkbook(head) {
			return readWorkbook(in, name, match, each)
		}
		all := err != nil || len(head) == headBytes
		if !all {
			head = head[:bytes.LastIndexByte(head, '\n')+1]
		}
		if t, skip = findCSV(head, match); t == nil && all {
			return fmt.Errorf("%s: %w", name, ErrNoHeader)
		}
	}
	if _, err := in.Discard(skip); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	t.file, t.next = name, csvRows(in, t.separator, t.line)
	return t.visit(each)
}

// structured is the start of JSON or XML.
var structured = regexp.MustCompile(`^\s*(\[?\s*\{\s*"|<\?xml)`)

// Sniff reports whether Read would find a table, given the first bytes of a CSV file or the whole of a workbook.
func Sniff(head []byte, match Match) bool {
	if IsWorkbook(head) {
		found := errors.New("found")
		return errors.Is(readWorkbook(bytes.NewReader(head), "", match, func(*Table) error { return found }), found)
	}
	if structured.Match(head[:min(len(head), 64)]) { // every reader of tables is asked about every file
		return false
	}
	t, _ := findCSV(head, match)
	return t != nil
}

// IsWorkbook reports whether a file's first bytes are those of an xlsx workbook, which is a zip archive.
func IsWorkbook(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) }

// visit runs the caller's loop. A bad cell is the cause of whatever the caller then made of its zero value.
func (t *Table) visit(each func(*Table) error) error {
	err := each(t)
	if t.err != nil {
		return t.err
	}
	return err
}

// Next moves to the next row of data. It passes over empty rows, repeats of the header and rows of totals.
func (t *Table) Next() bool {
	for t.err == nil {
		row, line, err := t.next()
		if errors.Is(err, io.EOF) {
			return false
		}
		t.row, t.line = row, line
		switch {
		case err != nil:
			t.err = t.Errorf("%w", err)
		case t.separator != 0 && len(row) > len(t.Names)+t.extra && firstFilled(row[len(t.Names)+t.extra:]) >= 0:
			// Reading on would put values under the wrong names.
			t.err = t.Errorf("the row has %d cells but the header has %d: put a value that contains %q in double quotes",
				len(row), len(t.Names), t.separator)
		case t.holdsData():
			return true
		}
	}
	return false
}

// AllowExtraCell lets rows have one cell more than the header, for a format that is known to.
func (t *Table) AllowExtraCell() { t.extra = 1 }

func (t *Table) holdsData() bool {
	i := firstFilled(t.row)
	if i < 0 {
		return false
	}
	first, rest := strings.TrimSpace(t.row[i]), t.row[i+1:]
	if first == "```" || i < len(t.Names) && first == t.Names[i] && slices.Equal(NewHeader(t.row).keys, t.keys) {
		return false
	}
	for _, word := range [...]string{"total", "totals", "total:", "grand total"} {
		if strings.EqualFold(first, word) {
			return slices.ContainsFunc(rest, func(cell string) bool {
				_, err := parseNumber(strings.TrimSpace(cell), true)
				return err != nil && strings.TrimSpace(cell) != ""
			})
		}
	}
	return true
}

func firstFilled(row []string) int {
	return slices.IndexFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// Line returns the line of the file, or the row of the sheet, on which the current row starts.
func (t *Table) Line() int { return t.line }

// Place names the current row for a person: `hosts.csv:12`, or `plant.xlsx, sheet "Assets", row 12`.
func (t *Table) Place() string {
	if t.book != nil {
		return fmt.Sprintf("%s, sheet %q, row %d", t.file, t.Sheet, t.line)
	}
	return fmt.Sprintf("%s:%d", t.file, t.line)
}

// Errorf makes an error that starts with the place of the current row.
func (t *Table) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.Place(), fmt.Errorf(format, args...))
}

// ErrorAt is Errorf for an earlier row.
func (t *Table) ErrorAt(line int, format string, args ...any) error {
	earlier := *t
	earlier.line = line
	return earlier.Errorf(format, args...)
}

// Fail ends the rows with an error about one cell of the current row, unless an earlier one has.
func (t *Table) Fail(column int, err error) {
	switch {
	case t.err != nil:
	case column >= 0 && column < len(t.Names):
		t.err = t.Errorf("column %q: %w", t.Names[column], err)
	default:
		t.err = t.Errorf("%w", err)
	}
}

// Lines names the first few of some lines for a warning: "line 3", or "lines 3, 4, 5, 8, 9 and 12 more".
func Lines(lines []int) string {
	const shown = 5
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(lines[:min(len(lines), shown)]), "[]"), " ", ", ")
	switch {
	case len(lines) == 1:
		return "line " + list
	case len(lines) > shown:
		return fmt.Sprintf("lines %s and %d more", list, len(lines)-shown)
	}
	return "lines " + list
}
