package main

// word is a general register, numbered from 1 to 13. The zero value is no register.
type word int

// vec is a vector register, numbered from 0.
type vec int

// address is base + index×scale + offset, in bytes. The scale is 1, or 4 if elements is set.
type address struct {
	base, index word
	elements    bool
	offset      int
}

func at(base word, offset int) address { return address{base: base, offset: offset} }

// element is the address of a 4-byte element of an array.
func element(base, index word) address { return address{base: base, index: index, elements: true} }

type condition int

const (
	less condition = iota
	atMost
	greater
	atLeast
)

// operation works on each lane of two vectors.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	minimum // passes on a NaN in its second operand
	maximum // likewise
	xor
	addInts
	multiplyInts
)

// machine is the little that the kernels need from a processor. Each kernel is written once against it, so AVX-512,
// AVX2 and NEON share every loop, bound and constant, and differ only in the instruction chosen for each call.
// Results come first among the operands. Arguments are named as in the signature, and may be overwritten.
type machine interface {
	lanes() int
	function(name, signature string)
	// flushDenormals makes tiny numbers count as zero until ret, where the processor would be slowed by them.
	flushDenormals()
	ret()
	assembly() ([]byte, error)

	label(name string)
	loopLabel(name string) // aligned, for the hottest loops
	jump(label string)
	jumpIf(a word, c condition, b word, label string)
	jumpIfConst(a word, c condition, b int, label string)

	arg(dst word, name string)
	addArg(dst word, name string)
	setArg(name string, src word)
	set(dst word, value int)
	move(dst, src word)
	add(dst, src word)
	addConst(dst word, value int)
	multiply(dst, src word)
	loadInt32(dst word, src address)
	prefetch(a address)

	// load and store move the first lanes elements: all, 4 or 1. A load zeroes the rest.
	load(dst vec, src address, lanes int)
	store(dst address, src vec, lanes int)
	broadcast(dst vec, src address)
	broadcastArg(dst vec, name string)
	constant(dst vec, bits uint32)
	setResult(src vec)

	do(op operation, dst, a, b vec)
	addProduct(dst, a, b vec)
	shift(dst, src vec, left int) // to the right if negative, filling with zeros
	sqrt(dst, src vec)
	intsToFloats(dst, src vec)
	// choose takes then where test is above zero, else otherwise. dst must be none of the three.
	choose(dst, test, then, otherwise vec)
	// total leaves the sum of all lanes in the first. It overwrites spare.
	total(v, spare vec)
}
