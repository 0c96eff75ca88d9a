package nn

import "math/bits"

// arena keeps the buffers of finished tensors for the next ones, so that a training step allocates next to nothing.
// Buffers come in eight sizes for each power of two, which lets batches of unequal size share them.
type arena struct {
	free map[int][][]float32 // by capacity
}

// sizeAtLeast rounds n up to a buffer size.
func sizeAtLeast(n int) int {
	step := max(16, 1<<bits.Len(uint(n))>>4)
	return max(step, (n+step-1)/step*step)
}

// take returns n elements of any content, from a buffer at most twice as large.
func (a *arena) take(n int) []float32 {
	least := sizeAtLeast(n)
	for size := least; size <= 2*least; size = sizeAtLeast(size + 1) {
		if list := a.free[size]; len(list) > 0 {
			a.free[size] = list[:len(list)-1]
			return list[len(list)-1][:n]
		}
	}
	return make([]float32, n, least)
}

func (a *arena) give(buffer []float32) {
	if cap(buffer) == 0 {
		return
	}
	if a.free == nil {
		a.free = map[int][][]float32{}
	}
	a.free[cap(buffer)] = append(a.free[cap(buffer)], buffer)
}
