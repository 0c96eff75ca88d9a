package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zip"
	"golang.org/x/sync/errgroup"

	"glacis/internal/alert"
	"glacis/internal/indicator"
	"glacis/internal/knowledge"
	"glacis/internal/twin"
)

// Options say how to read.
type Options struct {
	Readers   []Reader
	Site      string
	Collected time.Time // overrides what the files say, unless zero
	// Learn is given the threat knowledge in the files, in their order, once all have been read.
	Learn func(*knowledge.Release)
	// Watch is given their indicators likewise.
	Watch func([]indicator.Indicator)
	// Alert is given the alerts of each file likewise.
	Alert func(*alert.Batch)
}

// input is one file on disk or in a zip, and then what came of reading it.
type input struct {
	shown  string // the whole way to it, for messages
	folder string // the folder or zip that holds it
	name   string
	named  bool // by the user, so that it must not be skipped
	dir    fs.FS
	guard  *guard
	depth  int

	members []*input // if it is a zip
	format  Reader   // nil if it is a zip or not recognised
	facts   []*twin.Facts
	learned []*knowledge.Release
	watched []indicator.Indicator
	alerts  *alert.Batch
	digest  string
}

// Read reads files, folders and archives in parallel and groups what they hold into sources. Any bad file fails the
// whole. Files of no known format within a folder or zip are skipped, and named in the warnings.
func Read(ctx context.Context, paths []string, o Options) (sources []twin.Source, warnings []string, err error) {
	given := make([][]*input, len(paths))
	for i, p := range paths {
		if given[i], err = onDisk(p); err != nil {
			return nil, nil, err
		}
	}
	if err := o.readAll(ctx, slices.Concat(given...)); err != nil {
		return nil, nil, err
	}
	var read []*input
	for i, inputs := range given {
		known, skipped := leaves(inputs)
		if len(known) == 0 {
			return nil, nil, fmt.Errorf("%s: nothing here is in a format that Glacis reads (%s)", paths[i], o.formats())
		}
		if len(skipped) > 0 {
			warnings = append(warnings, skippedWarning(skipped))
		}
		read = append(read, known...)
	}
	learned := false
	for _, in := range read {
		for _, r := range in.learned {
			learned = true
			o.Learn(r)
		}
		if len(in.watched) > 0 {
			learned = true
			o.Watch(in.watched)
		}
		if in.alerts != nil {
			learned = true
			o.Alert(in.alerts)
		}
	}
	if sources = o.group(read); len(sources) == 0 && !learned {
		return nil, nil, fmt.Errorf("%s: this only accompanies another file, and says nothing by itself", paths[0])
	}
	return sources, warnings, nil
}

func (o Options) formats() string {
	var names []string
	for _, r := range o.Readers {
		names = append(names, r.Name())
	}
	return strings.Join(slices.Compact(names), ", ")
}

// accompanying matches the files that come with data and are none, which it is no news to skip.
var accompanying = regexp.MustCompile(`(?i)^(readme|licen[cs]e|notice|thumbs\.db|desktop\.ini)|\.md$`)

func leaves(inputs []*input) (known []*input, skipped []string) {
	for _, in := range inputs {
		switch {
		case in.format != nil:
			known = append(known, in)
		case in.members != nil:
			k, s := leaves(in.members)
			known, skipped = append(known, k...), append(skipped, s...)
		case !accompanying.MatchString(in.name):
			skipped = append(skipped, in.name)
		}
	}
	return known, skipped
}

func skippedWarning(names []string) string {
	const shown = 3
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return "Skipped, as not in a format that Glacis reads: " + list + "."
}

// onDisk lists a file, or the files under a folder.
func onDisk(root string) ([]*input, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, errors.Unwrap(err))
	}
	one := func(p string, info fs.FileInfo) *input {
		dir := filepath.Dir(p)
		return &input{shown: p, folder: dir, name: filepath.Base(p), named: p == root, dir: os.DirFS(dir), guard: newGuard(info.Size())}
	}
	if !info.IsDir() {
		return []*input{one(root, info)}, nil
	}
	var inputs []*input
	err = fs.WalkDir(os.DirFS(root), ".", func(p string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case hidden(p) && d.IsDir():
			return fs.SkipDir
		case hidden(p):
			return nil
		}
		p = filepath.Join(root, filepath.FromSlash(p))
		info, err := os.Stat(p)
		if err == nil && info.Mode().IsRegular() {
			inputs = append(inputs, one(p, info))
		}
		return err
	})
	return inputs, err
}

// hidden reports whether a path is one that file managers and archivers leave behind.
func hidden(p string) bool {
	name := path.Base(p)
	return name != "." && strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasPrefix(p, "__MACOSX/")
}

func (o Options) readAll(ctx context.Context, inputs []*input) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, in := range inputs {
		g.Go(func() error {
			err := o.read(ctx, in)
			if err != nil && !errors.As(err, new(fileError)) {
				err = fileError{in.shown, err}
			}
			return err
		})
	}
	return g.Wait()
}

type fileError struct {
	file string
	error
}

func (e fileError) Error() string {
	// An error about a table starts with the file's bare name, and goes on with the line or the sheet.
	rest, named := strings.CutPrefix(e.error.Error(), unpackedName(filepath.Base(e.file)))
	if named && strings.IndexAny(rest, ":,") == 0 {
		return e.file + rest
	}
	return e.file + ": " + e.error.Error()
}

func (e fileError) Unwrap() error { return e.error }

// cancellable ends a read soon after its context does, and remembers why the stream itself failed.
type cancellable struct {
	ctx context.Context
	io.Reader
	failure error
}

func (c *cancellable) Read(p []byte) (int, error) {
	if c.failure = c.ctx.Err(); c.failure != nil {
		return 0, c.failure
	}
	n, err := c.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		c.failure = err
	}
	return n, err
}

func (o Options) read(ctx context.Context, in *input) error {
	raw, err := in.dir.Open(in.name)
	if err != nil {
		return err
	}
	defer raw.Close()
	content, err := in.guard.unpack(raw)
	if err != nil {
		return damaged(err)
	}
	head, err := content.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	head = bytes.Clone(head)
	name := unpackedName(in.name)
	if (bytes.HasPrefix(head, zipMagic) || bytes.HasPrefix(head, emptyZip)) && !isWorkbook(name, head) {
		return o.readZip(ctx, in, raw, content)
	}
	i := slices.IndexFunc(o.Readers, func(r Reader) bool { return r.Recognise(name, head) })
	if i < 0 {
		switch empty := len(bytes.TrimSpace(head)) == 0; {
		case empty && (in.named || strings.EqualFold(path.Ext(name), ".json")):
			return errors.New("the file is empty")
		case in.named:
			return fmt.Errorf("not in a format that Glacis reads (%s)", o.formats())
		}
		return nil
	}
	in.format = o.Readers[i]
	digest := xxhash.New()
	stream := &cancellable{ctx: ctx, Reader: io.TeeReader(content, digest)}
	in.facts, err = in.format.Read(&File{Reader: stream, Name: name, Site: o.Site, Head: head, Named: in.named,
		dir: in.dir, guard: in.guard, learned: &in.learned, watched: &in.watched, alerts: &in.alerts})
	if errors.Is(err, ErrOther) && !in.named {
		in.format, err = nil, nil
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stream) // an archive's checksum is verified at its end
	}
	if stream.failure != nil {
		return damaged(stream.failure)
	}
	in.digest = strconv.FormatUint(digest.Sum64(), 16)
	return err
}

func unpackedName(name string) string {
	if extension := path.Ext(name); strings.EqualFold(extension, ".gz") || strings.EqualFold(extension, ".zst") {
		return name[:len(name)-len(extension)]
	}
	return name
}

// Files lists a file, or the files under a folder but for hidden ones and those that only accompany data.
func Files(root string) (paths []string, err error) {
	inputs, err := onDisk(root)
	for _, in := range inputs {
		if in.named || !accompanying.MatchString(in.name) {
			paths = append(paths, in.shown)
		}
	}
	return paths, err
}

func damaged(err error) error {
	if errors.Is(err, errBomb) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("the file is truncated or damaged: %w", err)
}

// isWorkbook tells a spreadsheet, which is a zip too, from an archive of files.
func isWorkbook(name string, head []byte) bool {
	const firstNameAt = 30 // in a zip's first local header
	first := head[min(len(head), firstNameAt):]
	return strings.EqualFold(path.Ext(name), ".xlsx") || slices.ContainsFunc(
		[]string{"[Content_Types].xml", "_rels/", "xl/", "docProps/"},
		func(prefix string) bool { return bytes.HasPrefix(first, []byte(prefix)) })
}

func (o Options) readZip(ctx context.Context, in *input, raw fs.File, content io.Reader) error {
	if in.depth >= maxNesting {
		return fmt.Errorf("archives are nested more than %d deep", maxNesting)
	}
	archive, err := openZip(in, raw, content)
	if err != nil {
		return damaged(err)
	}
	if len(archive.File) > maxZipMembers {
		return fmt.Errorf("it holds more than %d files", maxZipMembers)
	}
	in.members = []*input{}
	for _, f := range archive.File {
		if f.Flags&1 != 0 {
			return errors.New("the zip is encrypted; unpack it with its password and give Glacis the folder")
		}
		// The zip reader holds each member to its declared size.
		if err := in.guard.add(int64(f.UncompressedSize64)); err != nil {
			return err
		}
		name := strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(f.Name, `\`, "/")), "/")
		if f.FileInfo().IsDir() || hidden(name) {
			continue
		}
		dir, err := fs.Sub(archive, path.Dir(name))
		if err != nil {
			return err
		}
		in.members = append(in.members, &input{shown: in.shown + ": " + name, folder: filepath.Join(in.shown, path.Dir(name)),
			name: path.Base(name), dir: dir, guard: in.guard, depth: in.depth + 1})
	}
	return o.readAll(ctx, in.members)
}

func openZip(in *input, raw fs.File, content io.Reader) (*zip.Reader, error) {
	if file, ok := raw.(*os.File); ok && unpackedName(in.name) == in.name {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return zip.NewReader(file, info.Size())
		}
	}
	whole, err := io.ReadAll(io.LimitReader(content, maxNestedZip+1))
	if err != nil {
		return nil, err
	}
	if len(whole) > maxNestedZip {
		return nil, errors.New("a zip within an archive may be 1 GiB at most; unpack the outer one first")
	}
	return zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
}
