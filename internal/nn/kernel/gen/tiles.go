package main

import "fmt"

const (
	// tileRows is the height of a product's tile. Six rows of two vectors fill AVX2's 16 registers, and six of four
	// fill the 32 of the others.
	tileRows = 6
	// lookAhead is how many entries ahead a sparse tile prefetches; package kernel pads its indices by as many.
	lookAhead = 16
	cacheLine = 64
)

// shape is the columns of a tile: some vectors, each with this many lanes in use.
type shape struct{ vectors, lanes int }

func shapeOf(m machine, width int) shape {
	return shape{max(1, width/m.lanes()), min(width, m.lanes())}
}

func (s shape) load(m machine, first vec, base word) {
	for j := range s.vectors {
		m.load(first+vec(j), at(base, 4*j*s.lanes), s.lanes)
	}
}

func (s shape) store(m machine, base word, first vec) {
	for j := range s.vectors {
		m.store(at(base, 4*j*s.lanes), first+vec(j), s.lanes)
	}
}

func (s shape) prefetch(m machine, base word) {
	for offset := 0; offset < 4*s.vectors*s.lanes; offset += cacheLine {
		m.prefetch(at(base, offset))
	}
}

const mulSignature = "(c, init, a, b *float32, m, k, cStep, initStep, aRowStep, aColStep, bStep int)"

// mulTile walks down c six rows at a time, holding them in registers while it runs through k. Past the last row it
// reads that row again and stores nothing, so one routine serves any number of rows.
func mulTile(m machine, s shape) {
	const rows, row, offset, offsetStep, b, bStep, count, firstA word = 1, 2, 3, 4, 5, 6, 7, 8
	a := func(i int) word { return firstA + word(min(i, tileRows-1)) }
	sums := func(i int) vec { return vec(i * s.vectors) }
	panel := sums(tileRows)
	factor := panel + vec(s.vectors)

	m.flushDenormals()
	m.arg(rows, "m")
	m.arg(offsetStep, "aColStep")
	m.arg(bStep, "bStep")
	m.label("tile")
	m.arg(row, "init")
	m.arg(a(0), "a")
	for i := range tileRows {
		s.load(m, sums(i), row)
		next := a(i + 1)
		if i == tileRows-1 {
			next = offset
		}
		m.move(next, a(i))
		m.jumpIfConst(rows, atMost, i+1, fmt.Sprint("row", i+1))
		m.addArg(row, "initStep")
		m.addArg(next, "aRowStep")
		m.label(fmt.Sprint("row", i+1))
	}
	m.setArg("init", row)
	m.setArg("a", offset)
	// The next tile's starting values arrive while this one is computed.
	for range tileRows {
		s.prefetch(m, row)
		m.addArg(row, "initStep")
	}

	m.arg(b, "b")
	m.arg(count, "k")
	m.set(offset, 0)
	m.loopLabel("depth")
	s.load(m, panel, b)
	for i := range tileRows {
		m.broadcast(factor+vec(i%2), address{base: a(i), index: offset})
		for j := range vec(s.vectors) {
			m.addProduct(sums(i)+j, factor+vec(i%2), panel+j)
		}
	}
	m.add(b, bStep)
	m.add(offset, offsetStep)
	m.addConst(count, -1)
	m.jumpIfConst(count, greater, 0, "depth")

	m.arg(row, "c")
	for i := range tileRows {
		s.store(m, row, sums(i))
		m.jumpIfConst(rows, atMost, i+1, "done")
		m.addArg(row, "cStep")
	}
	m.setArg("c", row)
	m.addConst(rows, -tileRows)
	m.jump("tile")
	m.label("done")
}

// The registers of the walk over a sparse matrix. Those from free on are for its callers.
const (
	start word = iota + 1
	index
	entry
	rowEnd
	rowsLeft
	source
	sourceStep
	named
	value // the address of the current entry's own number
	free
)

// walk loops over rows and their entries. For each entry it leaves the address of the row of src that the entry names
// in the register named, having prefetched the row that a later entry will need.
func walk(m machine, s shape, src, values string, beforeRow, eachEntry, afterRow func()) {
	m.arg(start, "start")
	m.arg(index, "index")
	m.arg(rowsLeft, "rows")
	m.arg(value, values)
	m.arg(source, src)
	m.arg(sourceStep, src+"Step")
	m.loadInt32(entry, at(start, 0))
	locate := func(ahead int) {
		m.loadInt32(named, address{index, entry, true, 4 * ahead})
		m.multiply(named, sourceStep)
		m.add(named, source)
	}
	m.label("row")
	m.addConst(start, 4)
	m.loadInt32(rowEnd, at(start, 0))
	beforeRow()
	m.jumpIf(entry, atLeast, rowEnd, "next")
	m.label("entry")
	locate(lookAhead)
	s.prefetch(m, named)
	locate(0)
	eachEntry()
	m.addConst(entry, 1)
	m.addConst(value, 4)
	m.jumpIf(entry, less, rowEnd, "entry")
	m.label("next")
	afterRow()
	m.addConst(rowsLeft, -1)
	m.jumpIfConst(rowsLeft, greater, 0, "row")
}

const sumSignature = "(dst, init, src *float32, start, index *int32, weight *float32, rows, dstStep, initStep, srcStep int)"

// sumTile holds a row of dst in registers while it adds that row's entries.
func sumTile(m machine, s shape) {
	const dst, init = free, free + 1
	const factor, loaded, sums vec = 0, 1, 2
	m.flushDenormals()
	m.arg(dst, "dst")
	m.arg(init, "init")
	walk(m, s, "src", "weight", func() { s.load(m, sums, init) }, func() {
		m.broadcast(factor, at(value, 0))
		for j := range s.vectors {
			m.load(loaded, at(named, 4*j*s.lanes), s.lanes)
			m.addProduct(sums+vec(j), factor, loaded)
		}
	}, func() {
		s.store(m, dst, sums)
		m.addArg(dst, "dstStep")
		m.addArg(init, "initStep")
	})
}

const dotSignature = "(out, a, b *float32, start, index *int32, rows, aStep, bStep int)"

// dotTile holds a row of a in registers while it meets each row of b that its entries name.
func dotTile(m machine, s shape) {
	const a = free
	const sum, loaded, held vec = 0, 1, 2
	m.flushDenormals()
	m.arg(a, "a")
	walk(m, s, "b", "out", func() { s.load(m, held, a) }, func() {
		m.load(sum, at(value, 0), 1)
		for j := range s.vectors {
			m.load(loaded, at(named, 4*j*s.lanes), s.lanes)
			m.addProduct(sum, held+vec(j), loaded)
		}
		m.total(sum, loaded)
		m.store(at(value, 0), sum, 1)
	}, func() { m.addArg(a, "aStep") })
}

const moveSignature = "(dst, src *float32, to, from *int32, rows, dstStep, srcStep int)"

// moveTile adds row from[i] of src to row to[i] of dst, in order.
func moveTile(m machine, s shape) {
	const i, rows, to, from, dstStep, srcStep, dst, src word = 1, 2, 3, 4, 5, 6, 7, 8
	const sum, loaded vec = 0, 1
	m.arg(rows, "rows")
	m.arg(to, "to")
	m.arg(from, "from")
	m.arg(dstStep, "dstStep")
	m.arg(srcStep, "srcStep")
	m.set(i, 0)
	m.label("row")
	m.loadInt32(dst, element(to, i))
	m.multiply(dst, dstStep)
	m.addArg(dst, "dst")
	m.loadInt32(src, element(from, i))
	m.multiply(src, srcStep)
	m.addArg(src, "src")
	for j := range s.vectors {
		m.load(sum, at(dst, 4*j*s.lanes), s.lanes)
		m.load(loaded, at(src, 4*j*s.lanes), s.lanes)
		m.do(add, sum, sum, loaded)
		m.store(at(dst, 4*j*s.lanes), sum, s.lanes)
	}
	m.addConst(i, 1)
	m.jumpIf(i, less, rows, "row")
}

const copySignature = "(dst, src *float32, rows, dstStep, srcStep int)"

func copyTile(m machine, s shape) {
	const dst, src, rows, dstStep, srcStep word = 1, 2, 3, 4, 5
	for i, name := range []string{"dst", "src", "rows", "dstStep", "srcStep"} {
		m.arg(dst+word(i), name)
	}
	m.label("row")
	s.load(m, 0, src)
	s.store(m, dst, 0)
	m.add(dst, dstStep)
	m.add(src, srcStep)
	m.addConst(rows, -1)
	m.jumpIfConst(rows, greater, 0, "row")
}
