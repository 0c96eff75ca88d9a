package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"
)

type workbook struct {
	*excelize.File
	date1904 bool
}

func readWorkbook(r io.Reader, name string, match Match, each func(*Table) error) error {
	data, err := io.ReadAll(io.LimitReader(r, MaxWorkbookBytes+1))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > MaxWorkbookBytes {
		return fmt.Errorf("%s: the workbook is larger than %d MB: save it as CSV", name, MaxWorkbookBytes>>20)
	}
	unpacked := min(max(int64(len(data))*maxExpansion, 64<<20), MaxUnpackedBytes)
	// Raw values, because a cell's format rounds numbers and spells dates for the author's country. Equal limits keep
	// the library from writing sheets to a shared temporary folder.
	f, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		RawCellValue: true, UnzipSizeLimit: unpacked, UnzipXMLSizeLimit: unpacked,
	})
	if err != nil {
		return fmt.Errorf("%s: not a readable xlsx workbook: %w", name, err)
	}
	defer f.Close()
	book := &workbook{File: f}
	if props, err := f.GetWorkbookProps(); err == nil && props.Date1904 != nil {
		book.date1904 = *props.Date1904
	}
	result := fmt.Errorf("%s: %w", name, ErrNoHeader)
	for _, sheet := range f.GetSheetList() {
		t := &Table{Sheet: sheet, file: name, book: book}
		found, err := t.readSheet(match, each)
		if err != nil {
			return err
		}
		if found {
			result = nil
		}
	}
	return result
}

func (t *Table) readSheet(match Match, each func(*Table) error) (found bool, err error) {
	rows, err := t.book.Rows(t.Sheet)
	if err != nil {
		return false, fmt.Errorf("%s, sheet %q: %w", t.file, t.Sheet, err)
	}
	defer rows.Close()
	line, cells := 0, 0
	t.next = func() ([]string, int, error) {
		if !rows.Next() {
			return nil, line, cmp.Or(rows.Error(), io.EOF)
		}
		line++
		row, err := rows.Columns(excelize.Options{RawCellValue: true})
		if cells += len(row); cells > MaxSheetCells { // one value far to the right makes a whole row of empty ones
			return nil, line, fmt.Errorf("the sheet spans more than %d cells: delete its empty columns, or save it as CSV", MaxSheetCells)
		}
		return row, line, err
	}
	t.Header, t.line, err = findHeader(t.next, match)
	if errors.Is(err, io.EOF) || errors.Is(err, ErrNoHeader) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%s, sheet %q: %w", t.file, t.Sheet, err)
	}
	return true, t.visit(each)
}

// FillMerged gives every cell of a merged range the value that a person sees there; a workbook stores it in the first
// only. It loads the whole sheet, so it is for tables that people lay out by hand. Call it before Next.
func (t *Table) FillMerged() {
	if t.book == nil {
		return
	}
	merged, err := t.book.GetMergeCells(t.Sheet, true)
	if err != nil {
		t.Fail(-1, err)
		return
	}
	type block struct {
		left, top, right, bottom int
		value                    string
	}
	var waiting, open []block
	for _, m := range merged {
		left, top, err1 := excelize.CellNameToCoordinates(m.GetStartAxis())
		right, bottom, err2 := excelize.CellNameToCoordinates(m.GetEndAxis())
		if err1 == nil && err2 == nil && top > t.line {
			waiting = append(waiting, block{left: left - 1, top: top, right: min(right, len(t.Names)), bottom: bottom})
		}
	}
	slices.SortFunc(waiting, func(a, b block) int { return a.top - b.top })
	next := t.next
	t.next = func() ([]string, int, error) {
		row, line, err := next()
		row = append(row, make([]string, max(0, len(t.Names)-len(row)))...)
		for ; len(waiting) > 0 && waiting[0].top <= line; waiting = waiting[1:] {
			if b := waiting[0]; b.left < b.right {
				b.value = row[b.left]
				open = append(open, b)
			}
		}
		open = slices.DeleteFunc(open, func(b block) bool { return b.bottom < line })
		if firstFilled(row) >= 0 {
			for _, b := range open {
				for i := b.left; i < b.right; i++ {
					row[i] = b.value
				}
			}
		}
		return row, line, err
	}
}
