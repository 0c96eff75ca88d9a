package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 emits AVX2 with FMA, or AVX-512F, through avo.
type x86 struct {
	c         *build.Context
	width     int // lanes in a vector: 8 or 16
	constants map[uint32]operand.Mem
	pool      operand.Mem
	control   *operand.Mem // the caller's MXCSR, while denormals are flushed
}

func newX86(lanes int) *x86 {
	m := &x86{c: build.NewContext(), width: lanes, constants: map[uint32]operand.Mem{}}
	m.pool = m.c.StaticGlobal("constants")
	m.c.DataAttributes(attr.RODATA | attr.NOPTR)
	return m
}

var words = []reg.GPPhysical{
	nil, reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

// part is the register that holds v's first lanes elements.
func part(v vec, lanes int) reg.Register {
	return reg.Vector.Lookup(reg.Index(v), map[int]reg.Spec{1: reg.S128, 4: reg.S128, 8: reg.S256, 16: reg.S512}[lanes])
}

func (m *x86) whole(v vec) reg.Register { return part(v, m.width) }

func memory(a address) operand.Mem {
	mem := operand.Mem{Base: words[a.base], Disp: a.offset}
	if a.index != 0 {
		mem.Index, mem.Scale = words[a.index], 1
	}
	if a.elements {
		mem.Scale = 4
	}
	return mem
}

// slot is where an argument or result lies. Go's assembly functions lay them out alike on both architectures.
func slot(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (m *x86) lanes() int { return m.width }

func (m *x86) function(name, signature string) {
	m.c.Function(name)
	m.c.Attributes(attr.NOSPLIT)
	m.c.SignatureExpr("func" + signature)
}

func (m *x86) flushDenormals() {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved := m.c.AllocLocal(8)
	m.c.VSTMXCSR(saved)
	m.c.MOVL(saved, reg.EAX)
	m.c.ORL(operand.U32(flushToZero|denormalsAreZero), reg.EAX)
	m.c.MOVL(reg.EAX, saved.Offset(4))
	m.c.VLDMXCSR(saved.Offset(4))
	m.control = &saved
}

func (m *x86) ret() {
	if m.control != nil {
		m.c.VLDMXCSR(*m.control)
		m.control = nil
	}
	m.c.VZEROUPPER()
	m.c.RET()
}

func (m *x86) assembly() ([]byte, error) {
	file, err := m.c.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
}

func (m *x86) label(name string) { m.c.Label(name) }

func (m *x86) loopLabel(name string) {
	m.c.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(32)}})
	m.c.Label(name)
}

func (m *x86) jump(label string) { m.c.JMP(operand.LabelRef(label)) }

func (m *x86) jumpIf(a word, c condition, b word, label string) { m.branch(a, c, words[b], label) }

func (m *x86) jumpIfConst(a word, c condition, b int, label string) {
	m.branch(a, c, operand.I32(b), label)
}

func (m *x86) branch(a word, c condition, b operand.Op, label string) {
	m.c.CMPQ(words[a], b)
	[]func(operand.Op){less: m.c.JLT, atMost: m.c.JLE, greater: m.c.JGT, atLeast: m.c.JGE}[c](operand.LabelRef(label))
}

func (m *x86) arg(dst word, name string)       { m.c.MOVQ(slot(m.c.Param(name)), words[dst]) }
func (m *x86) addArg(dst word, name string)    { m.c.ADDQ(slot(m.c.Param(name)), words[dst]) }
func (m *x86) setArg(name string, src word)    { m.c.MOVQ(words[src], slot(m.c.Param(name))) }
func (m *x86) set(dst word, value int)         { m.c.MOVQ(operand.I32(value), words[dst]) }
func (m *x86) move(dst, src word)              { m.c.MOVQ(words[src], words[dst]) }
func (m *x86) add(dst, src word)               { m.c.ADDQ(words[src], words[dst]) }
func (m *x86) addConst(dst word, value int)    { m.c.ADDQ(operand.I32(value), words[dst]) }
func (m *x86) multiply(dst, src word)          { m.c.IMULQ(words[src], words[dst]) }
func (m *x86) loadInt32(dst word, src address) { m.c.MOVLQSX(memory(src), words[dst]) }
func (m *x86) prefetch(a address)              { m.c.PREFETCHT0(memory(a)) }

func (m *x86) load(dst vec, src address, lanes int) { m.transfer(memory(src), part(dst, lanes), lanes) }
func (m *x86) store(dst address, src vec, lanes int) {
	m.transfer(part(src, lanes), memory(dst), lanes)
}

func (m *x86) transfer(from, to operand.Op, lanes int) {
	if lanes == 1 {
		m.c.VMOVSS(from, to)
	} else {
		m.c.VMOVUPS(from, to)
	}
}

func (m *x86) broadcast(dst vec, src address) { m.c.VBROADCASTSS(memory(src), m.whole(dst)) }

func (m *x86) broadcastArg(dst vec, name string) {
	m.c.VBROADCASTSS(slot(m.c.Param(name)), m.whole(dst))
}

func (m *x86) constant(dst vec, bits uint32) {
	if bits == 0 {
		m.do(xor, dst, dst, dst)
		return
	}
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.pool.Offset(4 * len(m.constants))
		m.c.AppendDatum(operand.U32(bits))
	}
	m.c.VBROADCASTSS(m.constants[bits], m.whole(dst))
}

func (m *x86) setResult(src vec) { m.c.VMOVSS(part(src, 1), slot(m.c.ReturnIndex(0))) }

func (m *x86) do(op operation, dst, a, b vec) {
	if op == xor && m.width == 8 {
		m.c.VPXOR(m.whole(b), m.whole(a), m.whole(dst))
		return
	}
	[]func(...operand.Op){
		add: m.c.VADDPS, subtract: m.c.VSUBPS, multiply: m.c.VMULPS, divide: m.c.VDIVPS, minimum: m.c.VMINPS,
		maximum: m.c.VMAXPS, xor: m.c.VPXORD, addInts: m.c.VPADDD, multiplyInts: m.c.VPMULLD,
	}[op](m.whole(b), m.whole(a), m.whole(dst))
}

func (m *x86) addProduct(dst, a, b vec) { m.c.VFMADD231PS(m.whole(b), m.whole(a), m.whole(dst)) }

func (m *x86) shift(dst, src vec, left int) {
	if left >= 0 {
		m.c.VPSLLD(operand.U8(left), m.whole(src), m.whole(dst))
	} else {
		m.c.VPSRLD(operand.U8(-left), m.whole(src), m.whole(dst))
	}
}

func (m *x86) sqrt(dst, src vec)         { m.c.VSQRTPS(m.whole(src), m.whole(dst)) }
func (m *x86) intsToFloats(dst, src vec) { m.c.VCVTDQ2PS(m.whole(src), m.whole(dst)) }

func (m *x86) choose(dst, test, then, otherwise vec) {
	const greaterAndOrdered = operand.U8(0x1e)
	m.constant(dst, 0)
	if m.width == 16 {
		m.c.VCMPPS(greaterAndOrdered, m.whole(dst), m.whole(test), reg.K1)
		m.c.VBLENDMPS(m.whole(then), m.whole(otherwise), reg.K1, m.whole(dst))
		return
	}
	m.c.VCMPPS(greaterAndOrdered, m.whole(dst), m.whole(test), m.whole(dst))
	m.c.VBLENDVPS(m.whole(dst), m.whole(then), m.whole(otherwise), m.whole(dst))
}

func (m *x86) total(v, spare vec) {
	if max(v, spare) > 15 {
		panic(fmt.Sprintf("registers %d and %d need more than AVX-512F to be narrowed", v, spare))
	}
	if m.width == 16 {
		m.c.VEXTRACTF64X4(operand.U8(1), part(v, 16), part(spare, 8))
		m.c.VADDPS(part(spare, 8), part(v, 8), part(v, 8))
	}
	low, other := part(v, 4), part(spare, 4)
	m.c.VEXTRACTF128(operand.U8(1), part(v, 8), other)
	m.c.VADDPS(other, low, low)
	m.c.VMOVHLPS(low, low, other)
	m.c.VADDPS(other, low, low)
	m.c.VMOVSHDUP(low, other)
	m.c.VADDSS(other, low, low)
}
