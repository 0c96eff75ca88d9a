package tap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"glacis/internal/format"
	"glacis/internal/format/zeek"
	"glacis/internal/traffic"
)

// Recording is files that are read as one. It can be played again, unless one of them is a pipe.
type Recording struct {
	Options
	// Others are the files that are no recordings: those in folders, and those that were named.
	Others, Named []string

	files  []file // by their first time
	logs   []string
	stream bool
}

type file struct {
	path  string
	first time.Time
}

// item is an event or a reading.
type item struct {
	event   *traffic.Event
	reading *traffic.Reading
}

func (i item) time() time.Time {
	if i.event != nil {
		return i.event.Time
	}
	return i.reading.Time
}

// receiver adapts a function.
type receiver func(item) error

func (r receiver) Event(e *traffic.Event) error       { return r(item{event: e}) }
func (r receiver) Reading(now *traffic.Reading) error { return r(item{reading: now}) }

var errEnough = errors.New("enough was read")

// Open looks at the beginning of each file, and of each in a folder. Only then is a file opened for good, when its time
// has come, so that a year of rotated files takes no more memory than one.
func (o Options) Open(paths []string) (*Recording, error) {
	r := &Recording{Options: o}
	for _, root := range paths {
		if info, err := os.Stat(root); root == Stdin || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			r.files, r.stream = append(r.files, file{path: root}), true
			continue
		}
		found, err := format.Files(root)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			if slices.ContainsFunc(r.files, func(f file) bool { return f.path == path }) {
				continue
			}
			f := file{path: path}
			s, err := o.readFile(path, nil, receiver(func(i item) error {
				f.first = i.time()
				return errEnough
			}))
			switch {
			case errors.Is(err, ErrFormat) && path == root:
				r.Named = append(r.Named, path)
			case errors.Is(err, ErrFormat), errors.Is(err, zeek.ErrOtherLog) && (path != root || len(paths) > 1):
				r.Others = append(r.Others, path)
			case err != nil && !errors.Is(err, errEnough):
				return nil, err
			default:
				r.files, r.logs = append(r.files, f), append(r.logs, s.log)
			}
		}
	}
	slices.SortStableFunc(r.files, func(a, b file) int { return a.first.Compare(b.first) })
	return r, nil
}

// Files returns the paths of the recordings, by their first time.
func (r *Recording) Files() (paths []string) {
	for _, f := range r.files {
		paths = append(paths, f.path)
	}
	return paths
}

// Once reports whether it can be played only once.
func (r *Recording) Once() bool { return r.stream }

// playing is a file that has been read as far as head.
type playing struct {
	head item
	next func() (item, bool)
	stop func()
}

// Play gives everything to a receiver in the order of time.
func (r *Recording) Play(ctx context.Context, to traffic.Receiver) (total Summary, err error) {
	played := 0
	pass := func(i item) error {
		if played++; (r.stream || played%1024 == 0) && ctx.Err() != nil {
			return ctx.Err()
		}
		if i.event != nil {
			return to.Event(i.event)
		}
		return to.Reading(i.reading)
	}
	play := func(f file, to receiver) error {
		s, err := r.readFile(f.path, r.logs, to)
		total.Add(s.Counts)
		total.Readings, total.Warnings = total.Readings+s.Readings, append(total.Warnings, s.Warnings...)
		if err == nil && s.Packets+s.Readings == 0 && s.log == "" {
			total.Warnings = append(total.Warnings, fmt.Sprintf("%s has no packet or row.", shown(f.path)))
		}
		return err
	}
	if len(r.files) == 1 {
		err = play(r.files[0], pass)
		return total, err
	}
	var open []*playing
	defer func() {
		for _, p := range open {
			p.stop()
		}
	}()
	for waiting := r.files; err == nil && len(waiting)+len(open) > 0; {
		soonest := 0
		for i, p := range open {
			if p.head.time().Before(open[soonest].head.time()) {
				soonest = i
			}
		}
		if len(waiting) > 0 && (len(open) == 0 || !waiting[0].first.After(open[soonest].head.time())) {
			f, p := waiting[0], &playing{}
			p.next, p.stop = iter.Pull(func(yield func(item) bool) {
				if failed := play(f, func(i item) error {
					if !yield(i) {
						return errEnough
					}
					return nil
				}); failed != nil && !errors.Is(failed, errEnough) {
					err = failed
				}
			})
			waiting, soonest, open = waiting[1:], len(open), append(open, p)
		} else if err = pass(open[soonest].head); err != nil {
			break
		}
		var more bool
		if open[soonest].head, more = open[soonest].next(); !more {
			open = slices.Delete(open, soonest, soonest+1)
		}
	}
	return total, err
}

// Simulated reports whether a file says that Glacis simulated it.
func (r *Recording) Simulated() bool {
	return !r.stream && slices.ContainsFunc(r.files, func(f file) bool {
		in, err := os.Open(f.path)
		if err != nil {
			return false
		}
		defer in.Close()
		head, _ := io.ReadAll(io.LimitReader(in, 64))
		return bytes.HasPrefix(head, []byte(traffic.SimulatedTitle))
	})
}
