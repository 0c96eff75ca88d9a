// Package intel reads threat knowledge in its publishers' own formats, one to a file of this package, and Glacis's
// bundle. The formats share their ids, dates and CPE rules, and all yield knowledge.Release rather than facts of a twin.
package intel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"glacis/internal/format"
	"glacis/internal/knowledge"
	"glacis/internal/twin"
)

// reader is a format.Reader of knowledge.
type reader struct {
	name      string
	recognise func(head []byte) bool
	read      func(*format.File) error
}

func (r reader) Name() string                               { return r.name }
func (r reader) Recognise(_ string, head []byte) bool       { return r.recognise(head) }
func (r reader) Read(f *format.File) ([]*twin.Facts, error) { return nil, r.read(f) }

// Readers are those of the publishers' formats and of the bundle. Their tests are strict, so they may be asked first.
var Readers = []format.Reader{
	reader{"knowledge bundle", isBundle, readBundle},
	reader{"CVE JSON", isCVE5, readCVE5},
	reader{"CVE JSON", isDescriptions, readDescriptions},
	reader{"NVD", isNVD, readNVD},
	reader{"CWE", isCWE, readCWE},
	reader{"CWE", isCWEAPI, readCWEAPI},
	reader{"CAPEC", isCAPEC, readCAPEC},
	reader{"ATT&CK", isSTIX, readSTIX},
	reader{"Attack Flow", isFlowBundle, readFlowBundle},
	reader{"Attack Flow", isFlowDiagram, readFlowDiagram},
	reader{"technique sets", isTechniqueSets, readTechniqueSets},
	reader{"D3FEND", isD3FENDAnswer, readD3FENDAnswer},
	reader{"D3FEND", isD3FENDCatalogue, readD3FENDCatalogue},
	reader{"D3FEND", isD3FENDTable, readD3FENDTable},
	reader{"CAR", isCAR, readCAR},
	reader{"KEV", isKEV, readKEV},
	reader{"EPSS", isEPSS, readEPSS},
	reader{"CTID mappings", isMappings, readMappings},
	reader{"CTID mappings", isMappings2021, readMappings2021},
}

// Read returns the knowledge in files, folders and archives. Files of other formats within a folder are skipped.
func Read(ctx context.Context, paths ...string) ([]*knowledge.Release, error) {
	var releases []*knowledge.Release
	_, _, err := format.Read(ctx, paths, format.Options{Readers: Readers, Learn: func(r *knowledge.Release) { releases = append(releases, r) }})
	return releases, err
}

// Load is Read, joined into a graph.
func Load(ctx context.Context, paths ...string) (*knowledge.Graph, error) {
	releases, err := Read(ctx, paths...)
	if err != nil {
		return nil, err
	}
	return knowledge.Build(releases...), nil
}

// isJSON reports whether head starts an object or array that has all these strings in it.
func isJSON(head []byte, words ...string) bool {
	if start := bytes.TrimLeft(head, " \t\r\n"); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return false
	}
	for _, w := range words {
		if !bytes.Contains(head, []byte(`"`+w+`"`)) {
			return false
		}
	}
	return true
}

func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// eachRecord decodes a file of one object, of one object a line, or of an array of objects.
func eachRecord[T any](r io.Reader, use func(*T) error) error {
	return eachRecordOf(r, func() *T { return new(T) }, use)
}

// eachRecordOf is eachRecord for records that must be prepared before they are decoded.
func eachRecordOf[T any](r io.Reader, fresh func() *T, use func(*T) error) error {
	d := newDecoder(r)
	for number := 1; ; number++ {
		var err error
		for kind := d.PeekKind(); err == nil && (kind == '[' && d.StackDepth() == 0 || kind == ']'); kind = d.PeekKind() {
			_, err = d.ReadToken()
		}
		record := fresh()
		if err == nil {
			err = json.UnmarshalDecode(d, record)
		}
		if err == nil {
			err = use(record)
		}
		switch {
		case errors.Is(err, io.EOF) && d.StackDepth() == 0:
			return nil
		case err != nil && number > 1:
			return fmt.Errorf("record %d: %w", number, plainly(err))
		case err != nil:
			return plainly(err)
		}
	}
}

// plainly words a decoder's error without the names of Go's types.
func plainly(err error) error {
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		if inner, ok := errors.AsType[valueError](e.Err); ok {
			return fmt.Errorf("at %s: %w", e.JSONPointer, inner)
		}
		return fmt.Errorf("at %s (byte %d): the value is not of the type that the format gives it", e.JSONPointer, e.ByteOffset)
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("the file is cut short at byte %d", e.ByteOffset)
		}
		return fmt.Errorf("at byte %d: not valid JSON: %w", e.ByteOffset, e.Err)
	}
	return err
}

// valueError is about one value, and already in the user's words.
type valueError string

func (e valueError) Error() string { return string(e) }

// stream is a JSON array whose items are handed over one by one, so that a year of NVD is never in memory at once.
type stream[T any] struct{ use func(*T) error }

func (s *stream[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if token, err := d.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '[' {
		return valueError("a list is expected")
	}
	for d.PeekKind() != ']' {
		var item T
		if err := json.UnmarshalDecode(d, &item); err != nil {
			return err
		}
		if err := s.use(&item); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// moment is a time as the publishers write it. Without a zone it is in UTC.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(text []byte) error {
	s := strings.Trim(string(text), `"`)
	if m.Time = parseTime(s); m.IsZero() && s != "" && s != "null" && !strings.HasPrefix(s, "0001") {
		return valueError(fmt.Sprintf("%.40q is not a date", s))
	}
	return nil
}

func parseTime(s string) time.Time {
	for _, layout := range [...]string{"2006-01-02T15:04:05", time.RFC3339, time.DateOnly, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04", "1/2/2006"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// newEntry starts the entry of an id, which must be of this kind.
func newEntry(kind knowledge.Kind, text string) (e knowledge.Entry, err error) {
	var ok bool
	if e.ID, ok = knowledge.ParseID(text); !ok || knowledge.KindOf(e.ID) != kind {
		err = valueError(fmt.Sprintf("%.40q is not a %s id", text, kind))
	}
	return e, err
}

// newRelease starts a release.
func newRelease(source knowledge.Source) *knowledge.Release {
	return &knowledge.Release{Edition: knowledge.Edition{Source: source, Reading: source.Reading()}}
}

// add adds an entry to a release, which is as new as its newest entry.
func add(r *knowledge.Release, e knowledge.Entry) {
	if r.Entries = append(r.Entries, e); e.Modified.After(r.Date) {
		r.Date = e.Modified
	}
}

// dated gives every entry of a catalogue the date of its release, so that a newer release replaces them all.
func dated(r *knowledge.Release) *knowledge.Release {
	for i := range r.Entries {
		r.Entries[i].Modified = r.Date
	}
	return r
}

// tidy puts a text on one line.
func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }

// containsFold is a quick test on the first lines, which spares most files a slower one.
func containsFold(head []byte, lower string) bool {
	return bytes.Contains(bytes.ToLower(head[:min(len(head), 4096)]), []byte(lower))
}

// lazyRegexp puts off compiling, which every command would otherwise pay for at its start.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
