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
	buckets [64][]queued
}

type queued struct {
	key   cost
	state State
}

var queues = sync.Pool{New: func() any { return new(queue) }}

func newQueue() *queue { return queues.Get().(*queue) }

func (q *queue) release() {
	for i := range q.buckets {
		q.buckets[i] = q.buckets[i][:0]
	}
	q.last, q.filled = 0, 0
	queues.Put(q)
}

func (q *queue) push(key cost, s State) {
	key = max(key, q.last)
	b := bits.Len64(uint64(key ^ q.last))
	q.buckets[b] = append(q.buckets[b], queued{key, s})
	q.filled |= 1 << b
}

// pop returns a state with the least key, or NoState.
func (q *queue) pop() State {
	if q.filled == 0 {
		return NoState
	}
	if b := bits.TrailingZeros64(q.filled); b > 0 {
		items, most := q.buckets[b], cost(0)
		q.last, q.filled = never, q.filled&^(1<<b)
		for _, it := range items {
			q.last, most = min(q.last, it.key), max(most, it.key)
		}
		if q.last == most {
			q.buckets[0], q.buckets[b], q.filled = items, q.buckets[0], q.filled|1
		} else {
			q.buckets[b] = items[:0]
			for _, it := range items {
				q.push(it.key, it.state)
			}
		}
	}
	n := len(q.buckets[0]) - 1
	s := q.buckets[0][n].state
	if q.buckets[0] = q.buckets[0][:n]; n == 0 {
		q.filled &^= 1
	}
	return s
}

type bitset []uint64

func newBitset(n int) bitset      { return make(bitset, (n+63)/64) }
func (b bitset) set(i int32)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) clear(i int32)    { b[i>>6] &^= 1 << (i & 63) }
func (b bitset) has(i int32) bool { return b[i>>6]&(1<<(i&63)) != 0 }
