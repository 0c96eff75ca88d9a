// Package format opens what a user points Glacis at (files, folders, zip, gzip), recognises each file by its content,
// and hands it to the Reader of its format. Each format is a package below this one and knows nothing of analysis.
package format

import (
	"io"
	"io/fs"

	"glacis/internal/alert"
	"glacis/internal/indicator"
	"glacis/internal/knowledge"
	"glacis/internal/twin"
)

// HeadSize is how much of a file a Reader sees in order to recognise it.
const HeadSize = 64 << 10

// Reader reads one format.
type Reader interface {
	// Name is the format's name as users see it.
	Name() string
	// Recognise reports whether a file is of this format, from its name and up to HeadSize first bytes.
	Recognise(name string, head []byte) bool
	// Read returns what the file says, in several parts if it was read in parallel, or in none if it only
	// accompanies another file. An error gives the place within the file; the caller adds the file's name.
	Read(f *File) ([]*twin.Facts, error)
}

// File is a file's content, unpacked, and in UTF-8 if it began with a byte-order mark.
type File struct {
	io.Reader
	Name string // without folders and without .gz
	Site string // the site that its addresses belong to
	Head []byte // its first bytes, which Reader still yields
	// Named is set if the user named this very file, rather than a folder or zip that holds it.
	Named bool

	dir     fs.FS
	guard   *guard
	learned *[]*knowledge.Release
	watched *[]indicator.Indicator
	alerts  **alert.Batch
}

// Alert hands over a sensor's alerts, which are no facts about the estate.
func (f *File) Alert(b *alert.Batch) { *f.alerts = b }

// Watch hands over an indicator, which is kept beside the twin too.
func (f *File) Watch(in indicator.Indicator) { *f.watched = append(*f.watched, in) }

// Learn hands over threat knowledge, which is kept beside the twin and is no source of it.
func (f *File) Learn(r *knowledge.Release) { *f.learned = append(*f.learned, r) }

// Sibling opens another file of the same folder or zip, for formats that come in pairs.
func (f *File) Sibling(name string) (io.ReadCloser, error) {
	raw, err := f.dir.Open(name)
	if err != nil {
		return nil, err
	}
	content, err := f.guard.unpack(raw)
	if err != nil {
		raw.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, raw}, nil
}
