package store

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"glacis/internal/twin"
)

// column is one compressed blob. Columns are encoded and decoded in parallel, and each ends in a checksum.
type column struct {
	name   string
	encode func(io.Writer) error
	decode func(io.Reader) error
}

func columnsOf(g *twin.Graph, extras *twin.Extras) []column {
	return []column{
		{"edges", func(w io.Writer) error { return encodeEdges(w, g.Edges) }, func(r io.Reader) (err error) {
			g.Edges, err = decodeEdges(r)
			return err
		}},
		gobColumn("nodes", &g.Nodes), gobColumn("words", &g.Words), gobColumn("extras", extras),
	}
}

// gobColumn stores a value by the names of its fields, so that fields can be added but must not be renamed.
func gobColumn(name string, value any) column {
	return column{name,
		func(w io.Writer) error { return gob.NewEncoder(w).Encode(value) },
		func(r io.Reader) error { return gob.NewDecoder(r).Decode(value) }}
}

// Edges are the bulk, and gob would take most of the time of opening a workspace. They are stored as their count and
// then in blocks, each with one run of little-endian 32-bit numbers for each field.
const (
	blockEdges = 1 << 14
	edgeFields = 6
)

func encodeEdges(w io.Writer, edges []twin.Edge) error {
	if err := binary.Write(w, binary.LittleEndian, uint32(len(edges))); err != nil {
		return err
	}
	buffer := make([]byte, 4*edgeFields*min(len(edges), blockEdges))
	for len(edges) > 0 {
		n := min(len(edges), blockEdges)
		for i, e := range edges[:n] {
			for field, value := range [edgeFields]uint32{uint32(e.From), uint32(e.To), uint32(e.Kind), uint32(e.Detail),
				uint32(e.Aspect), uint32(e.Source)<<16 | uint32(e.Flags)} {
				binary.LittleEndian.PutUint32(buffer[4*(field*n+i):], value)
			}
		}
		if _, err := w.Write(buffer[:4*edgeFields*n]); err != nil {
			return err
		}
		edges = edges[n:]
	}
	return nil
}

func decodeEdges(r io.Reader) ([]twin.Edge, error) {
	var count uint32
	if err := binary.Read(r, binary.LittleEndian, &count); err != nil {
		return nil, err
	}
	edges, buffer := make([]twin.Edge, count), make([]byte, 4*edgeFields*min(count, blockEdges))
	for rest := edges; len(rest) > 0; {
		n := min(len(rest), blockEdges)
		if _, err := io.ReadFull(r, buffer[:4*edgeFields*n]); err != nil {
			return nil, err
		}
		for i := range n {
			field := func(f int) uint32 { return binary.LittleEndian.Uint32(buffer[4*(f*n+i):]) }
			rest[i] = twin.Edge{From: twin.NodeID(field(0)), To: twin.NodeID(field(1)), Kind: twin.Word(field(2)), Detail: twin.Word(field(3)),
				Aspect: twin.Aspect(field(4)), Source: uint16(field(5) >> 16), Flags: twin.EdgeFlag(field(5))}
		}
		rest = rest[n:]
	}
	return edges, nil
}

func (t *Tx) write(source, part int, columns []column) error {
	blobs := make([]bytes.Buffer, len(columns))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range columns {
		g.Go(func() error {
			w, err := zstd.NewWriter(&blobs[i], zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
				zstd.WithWindowSize(1<<19), zstd.WithEncoderCRC(false))
			if err != nil {
				return err
			}
			return errors.Join(c.encode(w), w.Close())
		})
	}
	if err := g.Wait(); err != nil {
		return fmt.Errorf("encoding for the workspace: %w", err)
	}
	for i, c := range columns {
		if err := t.exec(`INSERT INTO column_blob VALUES (?, ?, ?, ?)`, source, part, c.name, sealed(blobs[i].Bytes())); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) read(source, part int, columns []column) error {
	var g errgroup.Group
	for _, c := range columns {
		var blob []byte
		err := t.tx.QueryRowContext(t.ctx, `SELECT data FROM column_blob WHERE source = ? AND part = ? AND name = ?`, source, part, c.name).Scan(&blob)
		if errors.Is(err, sql.ErrNoRows) {
			err = errDamaged
		}
		if err != nil {
			return errors.Join(err, g.Wait())
		}
		g.Go(func() error {
			// The sum is checked first, since a decoder that is given damaged counts could ask for any amount of memory.
			if !intact(blob) {
				return errDamaged
			}
			r, err := zstd.NewReader(bytes.NewReader(blob[:len(blob)-crc32.Size]), zstd.WithDecoderConcurrency(1))
			if err != nil {
				return err
			}
			defer r.Close()
			if c.decode(r) != nil {
				return errDamaged
			}
			return nil
		})
	}
	return g.Wait()
}

// sealed appends a blob's checksum to it.
func sealed(blob []byte) []byte {
	return binary.LittleEndian.AppendUint32(blob, crc32.ChecksumIEEE(blob))
}

func intact(blob []byte) bool {
	n := len(blob) - crc32.Size
	return n >= 0 && binary.LittleEndian.Uint32(blob[n:]) == crc32.ChecksumIEEE(blob[:n])
}
