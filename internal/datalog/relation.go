package datalog

import (
	"math/bits"
	"slices"
)

// columns is a set of argument positions.
type columns = uint32

// relation holds the rows of one predicate, in the order they were added.
type relation struct {
	arity int
	data  []Term
	rows  int32
	set   []int32 // open addressing over whole rows: row+1, or 0 for a free slot

	// Rows below old were known before the last round, and rows below known before this one. Joins see no others.
	old, known int32
	shapes     []*shape
	shapeOf    map[columns]*shape
}

// shape is the known rows of a relation that have variables in the same columns.
type shape struct {
	open    columns
	rows    []int32
	indexes []*index
	fanOuts []fanOut
}

// index chains the rows of a shape that agree in some columns. Each chain is a ring, oldest row first, and a slot
// names its last link, so one number gives both the place to append and the place to start.
type index struct {
	key   columns
	slots []int32 // position in shape.rows + 1
	next  []int32
	keys  int
}

func (r *relation) row(i int32) []Term { return r.data[int(i)*r.arity:][:r.arity] }

func (r *relation) all() columns { return columns(uint64(1)<<r.arity - 1) }

func mix(h uint64, v int32) uint64 {
	hi, lo := bits.Mul64(h^uint64(uint32(v))^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

func hash(row []Term, key columns) (h uint64) {
	for ; key != 0; key &= key - 1 {
		h = mix(h, int32(row[bits.TrailingZeros32(key)]))
	}
	return h
}

func agree(a, b []Term, key columns) bool {
	for ; key != 0; key &= key - 1 {
		if c := bits.TrailingZeros32(key); a[c] != b[c] {
			return false
		}
	}
	return true
}

// slot returns where a row is in the set, or where it would go.
func (r *relation) slot(row []Term) *int32 {
	mask := uint64(len(r.set) - 1)
	for i := hash(row, r.all()); ; i++ {
		if s := &r.set[i&mask]; *s == 0 || slices.Equal(r.row(*s-1), row) {
			return s
		}
	}
}

// find returns the number of a row, or -1.
func (r *relation) find(row []Term) int32 {
	if r.rows == 0 {
		return -1
	}
	return *r.slot(row) - 1
}

// insert returns the number of a row, and whether it is new.
func (r *relation) insert(row []Term) (int32, bool) {
	if int(r.rows)*2 >= len(r.set) {
		r.set = make([]int32, max(8, 2*len(r.set)))
		mask := uint64(len(r.set) - 1)
		for n := range r.rows {
			i := hash(r.row(n), r.all())
			for r.set[i&mask] != 0 {
				i++
			}
			r.set[i&mask] = n + 1
		}
	}
	s := r.slot(row)
	if *s != 0 {
		return *s - 1, false
	}
	r.data = append(grow(r.data, len(row)), row...)
	r.rows++
	*s = r.rows
	return r.rows - 1, true
}

// grow makes room by doubling. Append's gentler growth would copy a large array five times over.
func grow[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(make([]T, 0, 2*len(s)+n), s...)
}

func openColumns(row []Term) (open columns) {
	for c, t := range row {
		if t < 0 {
			open |= 1 << c
		}
	}
	return open
}

// advance starts a round: the rows added since the last one become known.
func (r *relation) advance() {
	var s *shape
	r.old = r.known
	for ; r.known < r.rows; r.known++ {
		open := openColumns(r.row(r.known))
		if s == nil || s.open != open {
			s = r.shape(open)
		}
		s.rows = append(s.rows, r.known)
	}
}

func (r *relation) shape(open columns) *shape {
	if r.shapeOf[open] == nil {
		if r.shapeOf == nil {
			r.shapeOf = map[columns]*shape{}
		}
		r.shapeOf[open] = &shape{open: open}
		r.shapes = append(r.shapes, r.shapeOf[open])
	}
	return r.shapeOf[open]
}

// index returns the shape's index on some columns, brought up to date.
func (r *relation) index(s *shape, key columns) *index {
	var x *index
	for _, have := range s.indexes {
		if have.key == key {
			x = have
		}
	}
	if x == nil {
		x = &index{key: key, slots: make([]int32, 8), next: make([]int32, 0, len(s.rows))}
		s.indexes = append(s.indexes, x)
	}
	for at := int32(len(x.next)); int(at) < len(s.rows); at++ {
		if x.keys*2 >= len(x.slots) {
			before := x.slots
			x.slots = make([]int32, 2*len(before))
			for _, last := range before {
				if last != 0 {
					*x.slot(r, s, r.row(s.rows[last-1])) = last
				}
			}
		}
		last := x.slot(r, s, r.row(s.rows[at]))
		if *last == 0 {
			x.keys++
			x.next = append(x.next, at)
		} else {
			x.next = append(x.next, x.next[*last-1])
			x.next[*last-1] = at
		}
		*last = at + 1
	}
	return x
}

func (x *index) slot(r *relation, s *shape, row []Term) *int32 {
	mask := uint64(len(x.slots) - 1)
	for i := hash(row, x.key); ; i++ {
		if last := &x.slots[i&mask]; *last == 0 || agree(r.row(s.rows[*last-1]), row, x.key) {
			return last
		}
	}
}
