package attack

import (
	"math"
	"math/bits"
	"sync"
)

// cost is the negative logarithm of a likelihood, in fixed point. Whole numbers add exactly, so equal paths tie
// whatever the order of their steps, and no chain is long enough to round to "impossible".
type cost uint64

const (
	perNat       = 1 << 40
	hop     cost = 1       // added to each step, so that the shorter of two equally likely paths wins
	dearest      = 1 << 61 // sums stop here, so that they cannot overflow
	never   cost = math.MaxUint64

	leastLikelihood = 1e-300
)

func costOf(probability float64) cost { return cost(-math.Log(probability)*perNat + 0.5) }

func (c cost) plus(d cost) cost { return min(c+d, dearest) }

func (c cost) likelihood() float64 {
	if c == never {
		return 0
	}
	return max(math.Exp(-float64(c)/perNat), leastLikelihood)
}

// queue is a radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990). It needs keys never to fall below the last one
// taken, and is quick where a binary heap is not: on the masses of equal keys that look-alike accounts have.
type queue struct {
	last    cost
	filled  uint64 // which buckets hold anything
	buckets [64]bucket
	items   []queued // of all buckets, which are lists through it
}

type bucket struct {
	least, most cost
	first       int32
}

type queued struct {
	key   cost
	state State
	next  int32 // or -1
}

var queues = sync.Pool{New: func() any { return new(queue) }}

func newQueue() *queue {
	q := queues.Get().(*queue)
	q.last, q.filled, q.items = 0, 0, q.items[:0]
	return q
}

func (q *queue) release() { queues.Put(q) }

func (q *queue) push(key cost, s State) {
	q.items = append(q.items, queued{key: max(key, q.last), state: s})
	q.link(int32(len(q.items) - 1))
}

func (q *queue) link(i int32) {
	it := &q.items[i]
	at := bits.Len64(uint64(it.key^q.last)) & 63
	if b := &q.buckets[at]; q.filled&(1<<at) == 0 {
		q.filled, it.next, *b = q.filled|1<<at, -1, bucket{it.key, it.key, i}
	} else {
		it.next, *b = b.first, bucket{min(b.least, it.key), max(b.most, it.key), i}
	}
}

// pop returns a state with the least key, or NoState.
func (q *queue) pop() State {
	if q.filled == 0 {
		return NoState
	}
	if at := bits.TrailingZeros64(q.filled); at > 0 {
		b := q.buckets[at]
		if q.last, q.filled = b.least, q.filled&^(1<<at); b.least == b.most {
			q.buckets[0], q.filled, b.first = b, q.filled|1, -1
		}
		for i := b.first; i >= 0; {
			next := q.items[i].next
			q.link(i)
			i = next
		}
	}
	it := &q.items[q.buckets[0].first]
	if q.buckets[0].first = it.next; it.next < 0 {
		q.filled &^= 1
	}
	return it.state
}

type bitset []uint64

func newBitset(n int) bitset      { return make(bitset, (n+63)/64) }
func (b bitset) set(i int32)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) has(i int32) bool { return b[i>>6]&(1<<(i&63)) != 0 }
