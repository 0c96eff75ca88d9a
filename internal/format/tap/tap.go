// Package tap is the one way in for recorded traffic. It unpacks a file or a pipe, tells a capture from a log by its
// content, and merges several files into one stream of events in the order of time.
package tap

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"glacis/internal/format/capture"
	"glacis/internal/traffic"
)

const bufferSize = 256 << 10

func unpack(r io.Reader) (*bufio.Reader, error) {
	content := bufio.NewReaderSize(r, bufferSize)
	switch magic, _ := content.Peek(4); {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		z, err := gzip.NewReader(content)
		return bufio.NewReaderSize(z, bufferSize), err
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		z, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
		return bufio.NewReaderSize(z, bufferSize), err
	}
	return content, nil
}

// Recognise reports whether a file that starts with these bytes, packed or not, is recorded traffic.
func Recognise(_ string, head []byte) bool { return holdsTraffic(bytes.NewReader(head)) }

// Is reports whether the file is recorded traffic.
func Is(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return holdsTraffic(f)
}

func holdsTraffic(r io.Reader) bool {
	content, err := unpack(r)
	if err != nil {
		return false
	}
	head, _ := content.Peek(capture.MagicSize)
	return capture.Recognise(head)
}

// Read reads one file or pipe. Its errors start with the name, but for the sink's own.
func Read(r io.Reader, name string, sink traffic.Sink) (counts traffic.Counts, err error) {
	var stopped error
	content, err := unpack(r)
	if err == nil {
		counts, err = capture.Read(content, func(e *traffic.Event) error { stopped = sink(e); return stopped })
	}
	if err != nil && stopped == nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return counts, err
}

// ReadFiles reads files as one recording.
func ReadFiles(ctx context.Context, paths []string, sink traffic.Sink) (total traffic.Counts, err error) {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return total, err
		}
		counts, err := Read(f, path, sink)
		total.Add(counts)
		if err = errors.Join(err, f.Close(), ctx.Err()); err != nil {
			return total, err
		}
	}
	return total, nil
}
