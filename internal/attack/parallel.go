package attack

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// worthSharing is the number of steps from which searches repay handing them to other cores.
const worthSharing = 20_000

// each runs one search for each of 0 to n-1, on all cores if that is worth it.
func (g *Graph) each(n int, search func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			search(i)
		}
	}
	var wg sync.WaitGroup
	for w := 1; w < min(n, runtime.GOMAXPROCS(0)) && n*g.Steps() >= worthSharing; w++ {
		wg.Go(work)
	}
	work()
	wg.Wait()
}

func both(first, second func()) {
	var wg sync.WaitGroup
	wg.Go(first)
	second()
	wg.Wait()
}
