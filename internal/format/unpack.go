package format

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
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

// unpack undoes gzip and a byte-order mark.
func (g *guard) unpack(raw io.Reader) (*bufio.Reader, error) {
	content := bufio.NewReaderSize(raw, readBufferSize)
	if magic, _ := content.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return nil, err
		}
		content = bufio.NewReaderSize(io.TeeReader(unzipped, g), readBufferSize)
	}
	return bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), HeadSize), nil
}
