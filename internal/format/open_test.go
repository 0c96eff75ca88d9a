package format

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glacis/internal/twin"
)

// notes reads files that begin with "note", each as one part of a collection, into a node named by their text.
type notes struct{}

func (notes) Name() string                         { return "notes" }
func (notes) Recognise(_ string, head []byte) bool { return bytes.HasPrefix(head, []byte("note")) }
func (notes) Read(f *File) ([]*twin.Facts, error) {
	facts := &twin.Facts{Partial: true}
	text, err := io.ReadAll(io.LimitReader(f, 100))
	facts.Node(string(text))
	return []*twin.Facts{facts}, err
}

func zipped(flags uint16, members ...string) string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for i := 0; i < len(members); i += 2 {
		w, _ := z.CreateHeader(&zip.FileHeader{Name: members[i], Method: zip.Deflate, Flags: flags})
		_, _ = io.WriteString(w, members[i+1])
	}
	_ = z.Close()
	return b.String()
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

// read writes the files, and describes what comes of reading the first one or, if it is in a folder, that folder.
func read(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(files[i+1]), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	top, _, _ := strings.Cut(files[0], "/")
	sources, said, err := Read(t.Context(), []string{filepath.Join(dir, top)}, Options{Readers: []Reader{notes{}}})
	if err != nil {
		return strings.TrimPrefix(err.Error(), dir+string(filepath.Separator))
	}
	for _, s := range sources {
		text := s.Name
		if s.Dated {
			text += s.Collected.Format(" 2006-01-02T15")
		}
		for _, f := range s.Facts {
			text += fmt.Sprintf(" [%s]", f.Nodes[0].ID)
		}
		said = append(said, text)
	}
	return strings.Join(said, "; ")
}

func TestRead(t *testing.T) {
	bomb := "note" + strings.Repeat(" ", freeExpansion)
	whole := zipped(0, "a", "note a")
	for want, files := range map[string][]string{
		"a [note é]":    {"a", "\xef\xbb\xbfnote é"},
		"b [note é]":    {"b", "\xff\xfen\x00o\x00t\x00e\x00 \x00\xe9\x00"},
		"c.gz [note c]": {"c.gz", gzipped("note c")},
		"20270131090000_x.zip 2027-01-31T09 [note a] [note b]": {"20270131090000_x.zip", zipped(0, "a", "note a", "b", "note b", "__MACOSX/._a", "note junk")},
		"a [note a]": {"outer.zip", zipped(0, `in\inner.zip`, whole)},
		"d 2027-01-01T09 [note 1] [note 2]; d 2027-01-01T09 [note 3] [note 4]": {
			"d/20270101090000_users", "note 1", "d/20270101090001_groups", "note 2", "d/20270101090500_groups", "note 3", "d/20270101090500_users", "note 4"},
		"Skipped, as not in a format that Glacis reads: photo.png.; a [note a]": {"d/a", "note a", "d/photo.png", "x", "d/README.md", "x", "d/.git/b", "note b"},

		"x: not in a format that Glacis reads":     {"x", "other"},
		"d: nothing here is in a format":           {"d/x", "other"},
		"x: the file is empty":                     {"x", ""},
		"cut.zip: the file is truncated":           {"cut.zip", whole[:len(whole)-9]},
		"cut.gz: the file is truncated":            {"cut.gz", gzipped("note c")[:20]},
		"locked.zip: the zip is encrypted":         {"locked.zip", zipped(1, "a", "note a")},
		"bomb.zip: it expands to more than":        {"bomb.zip", zipped(0, "a", bomb)},
		"bomb.gz: it expands to more than":         {"bomb.gz", gzipped(bomb)},
		"1.zip: 2.zip: 3.zip: 4.zip: archives are": {"1.zip", zipped(0, "2.zip", zipped(0, "3.zip", zipped(0, "4.zip", whole)))},
	} {
		if got := read(t, files...); got != want && (strings.HasSuffix(want, "]") || !strings.HasPrefix(got, want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
