package decode

import (
	"encoding/binary"
	"math"
)

// number is how a value is laid out.
type number uint8

const (
	bit number = iota // packed, the lowest first
	u8
	i8
	u16
	i16
	u32
	i32
	u64
	i64
	f32
	f64
)

var bitsOf = [...]int{bit: 1, u8: 8, i8: 8, u16: 16, i16: 16, u32: 32, i32: 32, u64: 64, i64: 64, f32: 32, f64: 64}

func (n number) size() int { return bitsOf[n] / 8 }

func (n number) read(order binary.ByteOrder, b []byte) float64 {
	switch n {
	case i8:
		return float64(int8(b[0]))
	case u16:
		return float64(order.Uint16(b))
	case i16:
		return float64(int16(order.Uint16(b)))
	case u32:
		return float64(order.Uint32(b))
	case i32:
		return float64(int32(order.Uint32(b)))
	case u64:
		return float64(order.Uint64(b))
	case i64:
		return float64(int64(order.Uint64(b)))
	case f32:
		return float64(math.Float32frombits(order.Uint32(b)))
	case f64:
		return math.Float64frombits(order.Uint64(b))
	}
	return float64(b[0])
}

// numbers reads count values, or as many as the data holds.
func (d *Decoder) numbers(n number, order binary.ByteOrder, data []byte, count int) []float64 {
	count = min(count, 8*len(data)/bitsOf[n])
	values := d.room(count)
	switch {
	case n == bit:
		for i := range values {
			values[i] = float64(data[i>>3] >> (i & 7) & 1)
		}
	case n == u16 && order == binary.ByteOrder(big):
		for i := range values {
			values[i] = float64(big.Uint16(data[2*i:]))
		}
	default:
		for i := range values {
			values[i] = n.read(order, data[i*n.size():])
		}
	}
	return values
}

// room returns space for values that lasts as long as the event.
func (d *Decoder) room(count int) []float64 {
	from := len(d.values)
	if from+count > cap(d.values) {
		d.values, from = make([]float64, 0, 2*(from+count)), 0
	}
	d.values = d.values[:from+count]
	return d.values[from : from+count : from+count]
}

func (d *Decoder) one(v float64) []float64 {
	values := d.room(1)
	values[0] = v
	return values
}
