package format

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on packed input. Real collections expand 15 to 60 times.
const (
	maxExpansion   = 200      // times the size of the file on disk ...
	freeExpansion  = 64 << 20 // ... once it has grown past this
	maxNesting     = 3        // zips within zips
	maxNestedZip   = 1 << 30  // a zip within another is held in memory
	maxZipMembers  = 1_000_000
	readBufferSize = 256 << 10
)

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
	zipMagic  = []byte("PK\x03\x04")
	emptyZip  = []byte("PK\x05\x06")

	errBomb = fmt.Errorf("it expands to more than %d times its size, so it is refused as a decompression bomb; "+
		"if it is genuine, unpack it first", maxExpansion)
)

// guard counts everything that is unpacked from one file on disk, at whatever depth.
type guard struct {
	limit    int64
	expanded atomic.Int64
}

func newGuard(size int64) *guard { return &guard{limit: max(freeExpansion, size*maxExpansion)} }

func (g *guard) add(n int64) error {
	if n < 0 || n > g.limit || g.expanded.Add(n) > g.limit {
		return errBomb
	}
	return nil
}

// Write lets the guard count a stream through io.TeeReader.
func (g *guard) Write(p []byte) (int, error) { return len(p), g.add(int64(len(p))) }

// unpack undoes compression and a byte-order mark.
func (g *guard) unpack(raw io.Reader) (*bufio.Reader, error) {
	content, err := Decompress(raw, g)
	if err != nil {
		return nil, err
	}
	return Text(content), nil
}

// Decompress undoes gzip or zstd. What they yield is also written to counter, whose error ends the reading.
func Decompress(raw io.Reader, counter io.Writer) (*bufio.Reader, error) {
	const widestWindow = 128 << 20 // that of zstd --long
	content := bufio.NewReaderSize(raw, readBufferSize)
	var unpacked io.Reader
	var err error
	switch magic, _ := content.Peek(len(zstdMagic)); {
	case bytes.HasPrefix(magic, gzipMagic):
		unpacked, err = gzip.NewReader(content)
	case bytes.Equal(magic, zstdMagic):
		unpacked, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(widestWindow))
	default:
		return content, nil
	}
	return bufio.NewReaderSize(io.TeeReader(unpacked, counter), readBufferSize), err
}

// Text undoes a byte-order mark, and the UTF-16 that it may announce.
func Text(content io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), HeadSize)
}
