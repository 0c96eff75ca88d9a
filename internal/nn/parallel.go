package nn

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"glacis/internal/nn/kernel"
)

const (
	// linger is how long a worker waits for the next operation before it ends. An operation on a small graph takes
	// less time than waking a thread does.
	linger = 200 * time.Microsecond
	// grain is the number of elements worth handing to another core.
	grain = 1 << 14
	// maxShards bounds the partial sums of one reduction, and with it the cores that the reduction can use.
	maxShards = 32
)

type job struct {
	run        func(task int)
	tasks      int64
	next, left atomic.Int64
	done       chan struct{}
}

// crew works on one job at a time.
var crew struct {
	job     atomic.Pointer[job]
	workers atomic.Int64
}

// Parallel calls run for each task from 0 to tasks-1, on all cores, and returns when all are done. When the cores are
// already taken, by an enclosing or a concurrent call, the tasks run on the caller's alone.
func Parallel(tasks int, run func(task int)) {
	if tasks > 1 && crew.job.Load() == nil {
		j := &job{run: run, tasks: int64(tasks), done: make(chan struct{})}
		j.left.Store(j.tasks)
		if cores := runtime.GOMAXPROCS(0); cores > 1 && crew.job.CompareAndSwap(nil, j) {
			defer crew.job.Store(nil)
			for crew.workers.Load() < int64(min(cores, tasks)-1) {
				crew.workers.Add(1)
				go work()
			}
			j.help()
			j.wait()
			return
		}
	}
	for task := range tasks {
		run(task)
	}
}

// help runs tasks until none is unclaimed, and reports whether it ran any.
func (j *job) help() (helped bool) {
	for j.next.Load() < j.tasks {
		if task := j.next.Add(1) - 1; task < j.tasks {
			j.run(int(task))
			helped = true
			if j.left.Add(-1) == 0 {
				close(j.done)
			}
		}
	}
	return helped
}

func (j *job) wait() {
	for since := time.Now(); j.left.Load() > 0; {
		if time.Since(since) > linger {
			<-j.done
		}
	}
}

func work() {
	defer crew.workers.Add(-1)
	for since := time.Now(); time.Since(since) < linger; {
		if j := crew.job.Load(); j != nil && j.help() {
			since = time.Now()
		}
	}
}

// spans cuts 0 to n-1 into spans of the given size and visits them in parallel.
func spans(n, size int, visit func(lo, hi int)) {
	Parallel((n+size-1)/size, func(i int) { visit(i*size, min((i+1)*size, n)) })
}

// rowSpans is spans for rows that each cost about cols elements of work.
func rowSpans(rows, cols int, visit func(lo, hi int)) { spans(rows, max(1, grain/max(1, cols)), visit) }

// apply is f.Apply on all cores.
func apply(f kernel.Func, dst, a, b []float32, p float32) {
	spans(len(dst), grain, func(lo, hi int) { f.Apply(dst[lo:hi], a[lo:hi], b[lo:hi], p) })
}

// reduce sums what visit adds to a zeroed vector of the given size, over spans of at least least of the n items. The
// spans and the order of the sum depend on the arguments alone. The caller gives the result back to the arena.
func (t *Tape) reduce(n, least, size int, visit func(lo, hi int, sum []float32)) []float32 {
	shards := max(1, min(n/max(1, least), maxShards))
	stride := (size + 15) &^ 15 // a cache line is never shared between cores
	sums := t.arena.take(shards * stride)
	Parallel(shards, func(s int) {
		sum := sums[s*stride:][:size]
		clear(sum)
		visit(s*n/shards, (s+1)*n/shards, sum)
	})
	rowSpans(size, min(shards, 16), func(lo, hi int) {
		kernel.AddRows(sums[lo:hi], kernel.Matrix{Data: sums[lo:], Cols: hi - lo, RowStep: stride, ColStep: 1}.Slice(1, shards))
	})
	return sums[:size]
}

// total sums what visit returns over spans of rows, in a fixed order.
func total(rows, cols int, visit func(lo, hi int) float64) (sum float64) {
	size := max(1, grain/max(1, cols))
	parts := make([]float64, (rows+size-1)/size)
	spans(rows, size, func(lo, hi int) { parts[lo/size] = visit(lo, hi) })
	for _, part := range parts {
		sum += part
	}
	return sum
}

// scratch is memory for the length of one task.
type scratch struct{ data []float32 }

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func borrow(n int) *scratch {
	s := scratchPool.Get().(*scratch)
	if cap(s.data) < n {
		s.data = make([]float32, n)
	}
	s.data = s.data[:n]
	return s
}

func (s *scratch) release() { scratchPool.Put(s) }
