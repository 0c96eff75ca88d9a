package kernel

import "testing"

func TestMulFlushesDenormalsAndRestoresTheMode(t *testing.T) {
	for _, s := range supported() {
		tiny, c := []float32{1e-20}, []float32{1}
		s.mul(Dense(c, 1, 1), Zero, Dense(tiny, 1, 1), Dense(tiny, 1, 1))
		if after := dotGo(tiny, tiny); c[0] != 0 || after == 0 {
			t.Errorf("%s: 1e-40 is %v inside the kernel and %v after it", s.name, c[0], after)
		}
	}
}
