package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"glacis/internal/table"
	"glacis/internal/twin"
)

// ErrOther is for a file that turns out to be about something else, which is skipped like any unknown file in a folder.
var ErrOther = errors.New("not in a format that Glacis reads")

// Workbook reads xlsx files. A workbook's first bytes do not show what it holds, and its sheets may be of several
// formats, such as hosts on one and flows on the next. So it is offered whole to each reader of tables.
type Workbook struct{ Tables []Reader }

// Name implements [Reader].
func (Workbook) Name() string { return "xlsx" }

// Recognise implements [Reader].
func (Workbook) Recognise(_ string, head []byte) bool { return table.IsWorkbook(head) }

// Read implements [Reader].
func (w Workbook) Read(f *File) ([]*twin.Facts, error) {
	whole, err := io.ReadAll(io.LimitReader(f, table.MaxWorkbookBytes+1))
	if err != nil {
		return nil, err
	}
	// Any row passes for a header here: this finds a damaged or oversized file, which each reader would merely decline.
	if err := table.Read(bytes.NewReader(whole), f.Name, table.Need(), func(*table.Table) error { return nil }); err != nil && !errors.Is(err, table.ErrNoHeader) {
		return nil, err
	}
	var all []*twin.Facts
	var names []string
	for _, r := range w.Tables {
		if names = append(names, r.Name()); !r.Recognise(f.Name, whole) {
			continue
		}
		again := *f
		again.Reader, again.Head = bytes.NewReader(whole), whole
		facts, err := r.Read(&again)
		if err != nil {
			return nil, err
		}
		all = append(all, facts...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: no sheet has the column names of any of these: %s", ErrOther, strings.Join(names, ", "))
	}
	return all, nil
}
