package main

import "math"

// The registers of a loop over elements.
const (
	position word = iota + 1
	left
	firstArray
)

// sweep loops over n elements of the named arrays, a vector at a time and then one at a time. body is given the
// addresses of the current elements, and how many lanes of them to load and store.
func sweep(m machine, arrays []string, body func(at []address, lanes int)) {
	var addresses []address
	for i, name := range arrays {
		m.arg(firstArray+word(i), name)
		addresses = append(addresses, address{base: firstArray + word(i), index: position})
	}
	m.arg(left, "n")
	m.set(position, 0)
	loop := func(name string, lanes int) {
		m.jumpIfConst(left, less, lanes, name+"End")
		m.label(name)
		body(addresses, lanes)
		m.addConst(position, 4*lanes)
		m.addConst(left, -lanes)
		m.jumpIfConst(left, atLeast, lanes, name)
		m.label(name + "End")
	}
	loop("vectors", m.lanes())
	loop("singles", 1)
}

// formula builds arithmetic as expressions. Each result takes the next register, of the 16 that all machines have.
type formula struct {
	machine
	next vec
}

func (f *formula) fresh() vec {
	if f.next++; f.next > 16 {
		panic("a formula needs more than 16 registers")
	}
	return f.next - 1
}

func (f *formula) read(a address, lanes int) vec {
	v := f.fresh()
	f.load(v, a, lanes)
	return v
}

func (f *formula) parameter(name string) vec {
	v := f.fresh()
	f.broadcastArg(v, name)
	return v
}

func (f *formula) number(value float32) vec {
	v := f.fresh()
	f.constant(v, math.Float32bits(value))
	return v
}

func (f *formula) of(op operation, a, b vec) vec {
	v := f.fresh()
	f.do(op, v, a, b)
	return v
}

// plus adds a·b to sum in place.
func (f *formula) plus(sum, a, b vec) vec {
	f.addProduct(sum, a, b)
	return sum
}

func (f *formula) ifPositive(test, then, otherwise vec) vec {
	v := f.fresh()
	f.choose(v, test, then, otherwise)
	return v
}

// exp writes x as n·ln 2 + r with whole n, takes eʳ from its Taylor series, which for |r| ≤ ln 2 / 2 is exact to
// float32 at the sixth power, and builds 2ⁿ in the exponent's bits. At -88 those bits are zero, and so is the result.
func (f *formula) exp(x vec) vec {
	// Adding this rounds to a whole number, and leaves n + 127 in the lowest bits.
	const rounder = 1.5*(1<<23) + 127
	// ln 2 in two parts, the first so short that n times it is exact (Cody and Waite).
	const ln2High = 0.693359375
	r, n, power, sum, c := f.fresh(), f.fresh(), f.fresh(), f.fresh(), f.fresh()
	number := func(v vec, value float32) vec {
		f.constant(v, math.Float32bits(value))
		return v
	}
	f.do(minimum, r, number(c, 88), x)
	f.do(maximum, r, number(c, -88), r)
	f.addProduct(number(power, rounder), r, number(c, math.Log2E))
	f.do(subtract, n, power, number(c, rounder))
	f.addProduct(r, n, number(c, -ln2High))
	f.addProduct(r, n, number(c, ln2High-math.Ln2))
	number(sum, 1.0/720)
	for _, coefficient := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1} {
		sum, c = f.plus(number(c, coefficient), sum, r), sum
	}
	f.shift(power, power, 23)
	f.do(multiply, sum, sum, power)
	return sum
}

// logistic is top / (1 + e^(-slope·x)).
func (f *formula) logistic(top, slope float32, x vec) vec {
	return f.of(divide, f.number(top), f.of(add, f.number(1), f.exp(f.of(multiply, f.number(-slope), x))))
}

// operands are those of a function of each element. Each is read only if the function asks for it.
type operands struct {
	dst, a, b func() vec
	p         vec
}

const eachSignature = "(dst, a, b *float32, n int, p float32)"

// functions are the constants of kernel.Func.
var functions = []struct {
	name  string
	value func(f *formula, x operands) vec
}{
	{"Add", func(f *formula, x operands) vec { return f.of(add, x.a(), x.b()) }},
	{"AddScaled", func(f *formula, x operands) vec { return f.plus(x.a(), x.p, x.b()) }},
	{"Scale", func(f *formula, x operands) vec { return f.of(multiply, x.p, x.a()) }},
	{"Product", func(f *formula, x operands) vec { return f.of(multiply, x.a(), x.b()) }},
	{"AddProduct", func(f *formula, x operands) vec { return f.plus(x.dst(), x.a(), x.b()) }},
	{"Exp", func(f *formula, x operands) vec { return f.exp(x.a()) }},
	{"Leaky", func(f *formula, x operands) vec {
		a := x.a()
		return f.ifPositive(a, a, f.of(multiply, x.p, a))
	}},
	{"LeakyGrad", func(f *formula, x operands) vec {
		a := x.a()
		return f.ifPositive(x.b(), a, f.of(multiply, x.p, a))
	}},
	{"ELU", func(f *formula, x operands) vec {
		a := x.a()
		return f.ifPositive(a, a, f.of(subtract, f.exp(a), f.number(1)))
	}},
	{"ELUGrad", func(f *formula, x operands) vec {
		a, b := x.a(), x.b()
		return f.ifPositive(b, a, f.of(multiply, a, f.of(add, b, f.number(1))))
	}},
	{"Sigmoid", func(f *formula, x operands) vec { return f.logistic(1, 1, x.a()) }},
	{"SigmoidGrad", func(f *formula, x operands) vec {
		b := x.b()
		return f.of(multiply, f.of(multiply, x.a(), b), f.of(subtract, f.number(1), b))
	}},
	{"Tanh", func(f *formula, x operands) vec { return f.of(subtract, f.logistic(2, 2, x.a()), f.number(1)) }},
	{"TanhGrad", func(f *formula, x operands) vec {
		b := x.b()
		return f.of(multiply, x.a(), f.of(subtract, f.number(1), f.of(multiply, b, b)))
	}},
}

func eachLoop(m machine, value func(*formula, operands) vec) {
	outer := formula{machine: m}
	p := outer.parameter("p")
	sweep(m, []string{"dst", "a", "b"}, func(at []address, lanes int) {
		f := outer
		reader := func(a address) func() vec { return func() vec { return f.read(a, lanes) } }
		m.store(at[0], value(&f, operands{reader(at[0]), reader(at[1]), reader(at[2]), p}), lanes)
	})
}

const dotLoopSignature = "(a, b *float32, n int) float32"

func dotLoop(m machine) {
	outer := formula{machine: m}
	sum := outer.number(0)
	sweep(m, []string{"a", "b"}, func(at []address, lanes int) {
		f := outer
		f.plus(sum, f.read(at[0], lanes), f.read(at[1], lanes))
	})
	m.total(sum, outer.fresh())
	m.setResult(sum)
}

const dropSignature = "(dst, src *float32, lanes *uint32, n int, first, key uint32, threshold, scale float32)"

// dropLoop follows the hash in kernel.Dropout.
func dropLoop(m machine) {
	outer := formula{machine: m}
	m.arg(position, "lanes")
	counter := outer.of(addInts, outer.read(at(position, 0), m.lanes()), outer.parameter("first"))
	key, threshold, scale, zero := outer.parameter("key"), outer.parameter("threshold"), outer.parameter("scale"), outer.number(0)
	sweep(m, []string{"dst", "src"}, func(at []address, lanes int) {
		f := outer
		hash, spare := f.fresh(), f.fresh()
		withConstant := func(op operation, dst, src vec, bits uint32) {
			m.constant(spare, bits)
			m.do(op, dst, src, spare)
		}
		fold := func(bits int) {
			m.shift(spare, hash, -bits)
			m.do(xor, hash, hash, spare)
		}
		withConstant(multiplyInts, hash, counter, 0x9e3779b1)
		fold(16)
		m.do(xor, hash, hash, key)
		withConstant(multiplyInts, hash, hash, 0x7feb352d)
		fold(15)
		withConstant(multiplyInts, hash, hash, 0x846ca68b)
		m.shift(hash, hash, -8)
		m.intsToFloats(hash, hash)
		dropped := f.of(subtract, threshold, hash)
		m.store(at[0], f.ifPositive(dropped, zero, f.of(multiply, scale, f.read(at[1], lanes))), lanes)
		withConstant(addInts, counter, counter, uint32(lanes))
	})
}

const adamSignature = "(w, grad, mean, square *float32, n int, beta1, beta2, rate, epsilon, gradScale, keep float32)"

func adamLoop(m machine) {
	m.flushDenormals()
	sweep(m, []string{"w", "grad", "mean", "square"}, func(at []address, lanes int) {
		f := formula{machine: m}
		scaled := func(a address, by string) vec {
			v := f.parameter(by)
			m.do(multiply, v, v, f.read(a, lanes))
			f.next--
			return v
		}
		one, grad := f.number(1), scaled(at[1], "gradScale")
		mean := f.plus(scaled(at[2], "beta1"), f.of(subtract, one, f.parameter("beta1")), grad)
		square := f.plus(scaled(at[3], "beta2"), f.of(subtract, one, f.parameter("beta2")), f.of(multiply, grad, grad))
		m.store(at[2], mean, lanes)
		m.store(at[3], square, lanes)
		m.sqrt(square, square)
		m.do(add, square, square, f.parameter("epsilon"))
		m.do(multiply, mean, mean, f.parameter("rate"))
		m.store(at[0], f.of(subtract, scaled(at[0], "keep"), f.of(divide, mean, square)), lanes)
		m.store(at[1], f.number(0), lanes)
	})
}
