package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"glacis/internal/alert"
	"glacis/internal/format/alerts"
	"glacis/internal/store"
)

// bookmark is how far a log has been read. Tail, a digest of the bytes before that place, tells whether it is still the same log.
type bookmark struct {
	Offset int64
	Tail   []byte
}

func bookmarkAt(f *os.File, offset int64) bookmark {
	const marked = 4096
	tail := sha256.New()
	_, _ = io.Copy(tail, io.NewSectionReader(f, max(offset-marked, 0), min(offset, marked))) // too few bytes give another digest
	return bookmark{offset, tail.Sum(nil)}
}

// Follow takes the lines that are added to a log, until the context ends. It goes on where it last stopped, reads a
// rotated file to its end, and waits for one that is not there.
func (d *Desk) Follow(ctx context.Context, site, path string, report func(error)) {
	whole, _ := filepath.Abs(path)
	name, buffer := "follow "+alert.SiteKey(site)+" "+whole, make([]byte, alerts.LongestLine)
	var file *os.File
	defer func() { file.Close() }()
	d.repeat(ctx, report, func() (more bool, err error) {
		if file == nil {
			if file, err = os.Open(path); err != nil {
				return false, err
			}
		}
		mark, err := ask(ctx, d, func(e *store.Entries) (*bookmark, error) { return store.Mark[bookmark](e, name) })
		if mark == nil || !bytes.Equal(mark.Tail, bookmarkAt(file, mark.Offset).Tail) {
			mark = &bookmark{}
		}
		n, failed := file.ReadAt(buffer, mark.Offset)
		if err != nil || failed != nil && !errors.Is(failed, io.EOF) {
			return false, cmp.Or(err, failed)
		}
		end := bytes.LastIndexByte(buffer[:n], '\n') + 1
		if end == 0 && n < len(buffer) {
			open, _ := file.Stat()
			if now, err := os.Stat(path); err == nil && !os.SameFile(open, now) {
				err, file = file.Close(), nil
				return true, err
			}
			return false, nil
		}
		batch, err := alerts.Lines(bytes.NewReader(buffer[:end]), site)
		if err != nil {
			return false, err
		} else if end == 0 {
			end, batch.Problems = n, []string{"a line is too long"}
		}
		r, err := d.take(ctx, batch)
		if err != nil {
			return false, err
		} else if len(r.Problems) > 0 {
			report(fmt.Errorf("%s, counting from byte %d: %s", path, mark.Offset, strings.Join(r.Problems, "; ")))
		}
		return true, d.journal.Update(ctx, func(e *store.Entries) error { return e.SetMark(name, bookmarkAt(file, mark.Offset+int64(end))) })
	})
}
