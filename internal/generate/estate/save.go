package estate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zip"
)

// allMethods is the collection method mask of a run with every default method.
const allMethods = 521215

// file is one of the collector's files: the objects of one type in one domain.
type file struct {
	name  string
	write func(io.Writer) error
}

func (c *company) outputs() []file {
	var files []file
	for _, d := range c.domains {
		prefix, _, _ := strings.Cut(d.name, ".")
		for _, part := range d.parts() {
			name := fmt.Sprintf("%s_%s_%s.json", prefix, c.CollectedAt.Format("20060102150405"), part.kind)
			files = append(files, file{name, func(to io.Writer) error {
				w := &writer{domain: d, Writer: bufio.NewWriterSize(counter{to, &c.summary.Bytes}, 1<<18)}
				w.put(`{"data":[`)
				part.write(w)
				w.printf(`],"meta":{"methods":%d,"type":"%s","count":%d,"version":6}}`, allMethods, part.kind, w.records)
				return w.Flush()
			}})
		}
	}
	return files
}

func (c *company) save(path string) error {
	files := c.outputs()
	if strings.EqualFold(filepath.Ext(path), ".zip") {
		return create(path, func(to io.Writer) error { return c.archive(to, files) })
	}
	for i, f := range files {
		if err := create(filepath.Join(path, f.name), f.write); err != nil {
			for _, done := range files[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(path, done.name)))
			}
			return err
		}
	}
	return nil
}

func (c *company) archive(to io.Writer, files []file) error {
	archive := zip.NewWriter(to)
	for _, f := range files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: c.CollectedAt})
		if err != nil {
			return err
		}
		if err := f.write(entry); err != nil {
			return err
		}
	}
	return archive.Close()
}

// create writes a new file whole or not at all.
func create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists: remove it or choose another place", path)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(write(f), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

type counter struct {
	to    io.Writer
	total *int64
}

func (c counter) Write(p []byte) (int, error) {
	*c.total += int64(len(p))
	return c.to.Write(p)
}
