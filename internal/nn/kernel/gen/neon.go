package main

import (
	"bytes"
	"fmt"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon emits Go assembly for 64-bit Arm as text, since avo knows only x86. R0 is its own spare register.
type neon struct {
	text      bytes.Buffer
	signature *gotypes.Signature
}

func newNEON() *neon {
	m := &neon{}
	m.text.WriteString(generated + "\n#include \"textflag.h\"\n")
	return m
}

func (m *neon) emit(format string, args ...any) { fmt.Fprintf(&m.text, "\t"+format+"\n", args...) }

// encoding is an instruction on four 32-bit lanes that Go's assembler lacks, from the Arm Architecture Reference
// Manual (A64 Advanced SIMD). Its register fields are zero.
type encoding struct {
	name string
	bits uint32
}

var encodings = []encoding{
	add: {"fadd", 0x4e20d400}, subtract: {"fsub", 0x4ea0d400}, multiply: {"fmul", 0x6e20dc00}, divide: {"fdiv", 0x6e20fc00},
	minimum: {"fmin", 0x4ea0f400}, maximum: {"fmax", 0x4e20f400}, xor: {"eor", 0x6e201c00},
	addInts: {"add", 0x4ea08400}, multiplyInts: {"mul", 0x4ea09c00},
}

// encode takes the result and then one or two operands.
func (m *neon) encode(e encoding, registers ...vec) {
	for i, v := range registers {
		e.bits |= uint32(v) << []int{0, 5, 16}[i]
		e.name += fmt.Sprintf(" v%d", v)
	}
	m.emit("WORD $0x%08x // %s", e.bits, e.name)
}

// base returns a register to which only a's offset remains to be added.
func (m *neon) base(a address) word {
	switch {
	case a.index == 0:
		return a.base
	case a.elements:
		m.emit("ADD R%d<<2, R%d, R0", a.index, a.base)
	default:
		m.emit("ADD R%d, R%d, R0", a.index, a.base)
	}
	return 0
}

func (m *neon) memory(a address) string { return fmt.Sprintf("%d(R%d)", a.offset, m.base(a)) }

func (m *neon) slot(name string) string { return slot(m.signature.Params().Lookup(name)).Asm() }

func (m *neon) lanes() int { return 4 }

func (m *neon) function(name, signature string) {
	var err error
	if m.signature, err = gotypes.ParseSignature("func" + signature); err != nil {
		panic(err)
	}
	fmt.Fprintf(&m.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, signature, m.signature.Bytes())
}

// flushDenormals does nothing: 64-bit Arm cores handle denormals in hardware.
func (m *neon) flushDenormals() {}

func (m *neon) ret()                      { m.emit("RET") }
func (m *neon) assembly() ([]byte, error) { return m.text.Bytes(), nil }
func (m *neon) label(name string)         { fmt.Fprintf(&m.text, "\n%s:\n", name) }
func (m *neon) loopLabel(name string)     { m.label(name) }
func (m *neon) jump(label string)         { m.emit("B %s", label) }

var branches = []string{less: "BLT", atMost: "BLE", greater: "BGT", atLeast: "BGE"}

func (m *neon) jumpIf(a word, c condition, b word, label string) {
	m.emit("CMP R%d, R%d\n\t%s %s", b, a, branches[c], label)
}

func (m *neon) jumpIfConst(a word, c condition, b int, label string) {
	m.emit("CMP $%d, R%d\n\t%s %s", b, a, branches[c], label)
}

func (m *neon) arg(dst word, name string)       { m.emit("MOVD %s, R%d", m.slot(name), dst) }
func (m *neon) addArg(dst word, name string)    { m.arg(0, name); m.add(dst, 0) }
func (m *neon) setArg(name string, src word)    { m.emit("MOVD R%d, %s", src, m.slot(name)) }
func (m *neon) set(dst word, value int)         { m.emit("MOVD $%d, R%d", value, dst) }
func (m *neon) move(dst, src word)              { m.emit("MOVD R%d, R%d", src, dst) }
func (m *neon) add(dst, src word)               { m.emit("ADD R%d, R%d", src, dst) }
func (m *neon) multiply(dst, src word)          { m.emit("MUL R%d, R%d", src, dst) }
func (m *neon) loadInt32(dst word, src address) { m.emit("MOVW %s, R%d", m.memory(src), dst) }
func (m *neon) prefetch(a address)              { m.emit("PRFM %s, PLDL1KEEP", m.memory(a)) }

func (m *neon) addConst(dst word, value int) {
	if value < 0 {
		m.emit("SUB $%d, R%d", -value, dst)
	} else {
		m.emit("ADD $%d, R%d", value, dst)
	}
}

var moves = map[int]string{1: "FMOVS", 4: "FMOVQ"}

func (m *neon) load(dst vec, src address, lanes int) {
	m.emit("%s %s, F%d", moves[lanes], m.memory(src), dst)
}

func (m *neon) store(dst address, src vec, lanes int) {
	m.emit("%s F%d, %s", moves[lanes], src, m.memory(dst))
}

func (m *neon) broadcast(dst vec, src address) {
	if src.offset != 0 {
		panic("a broadcast from an offset")
	}
	m.emit("VLD1R (R%d), [V%d.S4]", m.base(src), dst)
}

func (m *neon) broadcastArg(dst vec, name string) {
	m.emit("MOVWU %s, R0\n\tVDUP R0, V%d.S4", m.slot(name), dst)
}

func (m *neon) constant(dst vec, bits uint32) {
	m.emit("MOVD $0x%08x, R0\n\tVDUP R0, V%d.S4", bits, dst)
}

func (m *neon) setResult(src vec) {
	m.emit("FMOVS F%d, %s", src, slot(m.signature.Results().At(0)).Asm())
}

func (m *neon) do(op operation, dst, a, b vec) { m.encode(encodings[op], dst, a, b) }
func (m *neon) addProduct(dst, a, b vec)       { m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, dst) }
func (m *neon) sqrt(dst, src vec)              { m.encode(encoding{"fsqrt", 0x6ea1f800}, dst, src) }
func (m *neon) intsToFloats(dst, src vec)      { m.encode(encoding{"scvtf", 0x4e21d800}, dst, src) }

func (m *neon) shift(dst, src vec, left int) {
	if left >= 0 {
		m.emit("VSHL $%d, V%d.S4, V%d.S4", left, src, dst)
	} else {
		m.emit("VUSHR $%d, V%d.S4, V%d.S4", -left, src, dst)
	}
}

func (m *neon) choose(dst, test, then, otherwise vec) {
	m.encode(encoding{"fcmgt #0", 0x4ea0c800}, dst, test)
	m.emit("VBSL V%d.B16, V%d.B16, V%d.B16", otherwise, then, dst)
}

func (m *neon) total(v, _ vec) {
	for range 2 {
		m.encode(encoding{"faddp", 0x6e20d400}, v, v, v)
	}
}
