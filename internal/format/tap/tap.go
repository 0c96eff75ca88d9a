// Package tap is the one way in for a plant's recordings: captures, Zeek's logs, SWaT's tables and historians' exports. It
// unpacks a file or a pipe, tells its format by its content, and merges several into one stream in the order of time.
package tap

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"glacis/internal/format"
	"glacis/internal/format/capture"
	"glacis/internal/format/historian"
	"glacis/internal/format/swat"
	"glacis/internal/format/zeek"
	"glacis/internal/table"
	"glacis/internal/traffic"
)

// Stdin is the path of standard input.
const Stdin = "-"

// Options say how to read the times in tables.
type Options struct {
	Order table.DateOrder
	Zone  *time.Location // of times that name none; nil for UTC
}

// Summary is what was read.
type Summary struct {
	traffic.Counts
	Readings int64    `json:"readings"`
	Warnings []string `json:"-"`
	log      string   // which of Zeek's it was
}

// ErrFormat means that a file is no recording.
var ErrFormat = errors.New("it is no capture (pcap, pcapng), log of Zeek's, SWaT table or export of process values with a column for the time")

func open(path string) (io.ReadCloser, error) {
	if path == Stdin {
		return io.NopCloser(os.Stdin), nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	return f, nil
}

func shown(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func (o Options) readFile(path string, beside []string, to traffic.Receiver) (s Summary, err error) {
	f, err := open(path)
	if err != nil {
		return s, err
	}
	defer f.Close()
	content, err := format.Decompress(f, io.Discard) // nothing is kept, so its size is no danger
	if err != nil {
		return s, fmt.Errorf("%s: %w", shown(path), err)
	}
	return o.read(content, shown(path), beside, to)
}

func (o Options) read(content *bufio.Reader, name string, beside []string, to traffic.Receiver) (s Summary, err error) {
	var stopped error
	event := func(e *traffic.Event) error {
		stopped = to.Event(e)
		return stopped
	}
	if magic, _ := content.Peek(capture.MagicSize); capture.Recognise(magic) {
		s.Counts, err = capture.Read(content, event)
	} else if text := format.Text(content); zeek.Recognise(firstLine(text)) {
		s.log, s.Counts, err = zeek.Read(text, beside, event)
	} else {
		err = table.Read(text, name, func(h table.Header) bool { return swat.Matches(h) || historian.Matches(h) }, func(t *table.Table) (err error) {
			if t.Order, t.Zone = o.Order, o.Zone; swat.Matches(t.Header) {
				s.Counts, err = swat.Read(t, event)
				return err
			}
			warnings, err := historian.Read(t, func(r *traffic.Reading) error {
				s.Readings, stopped = s.Readings+1, to.Reading(r)
				return stopped
			})
			for _, w := range warnings {
				s.Warnings = append(s.Warnings, name+": "+w)
			}
			return err
		})
		if !errors.Is(err, table.ErrNoHeader) {
			return s, err // it names the file and the line
		}
		err = ErrFormat
	}
	if err != nil && stopped == nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return s, err
}

// firstLine waits for no more than it needs.
func firstLine(text *bufio.Reader) []byte {
	for n := 1; ; n++ {
		if line, err := text.Peek(n); err != nil || line[n-1] == '\n' || line[0] != '{' && line[0] != '#' {
			return line
		}
	}
}

// Labels reads a file of intervals.
func (o Options) Labels(path string) (intervals []traffic.Interval, err error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := format.Decompress(f, io.Discard)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = table.Read(format.Text(content), path, historian.MatchesLabels, func(t *table.Table) error {
		t.Order, t.Zone = o.Order, o.Zone
		more, err := historian.Labels(t)
		intervals = append(intervals, more...)
		return err
	})
	if errors.Is(err, table.ErrNoHeader) {
		err = fmt.Errorf("%s: labels need the columns start and end, and may have class", path)
	}
	return intervals, err
}
