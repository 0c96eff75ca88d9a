package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// spareMemory is the garbage that a heap of middling size may pile up before a collection.
const spareMemory = 64 << 20

// paceCollector lets garbage grow to spareMemory or a quarter of the live heap, whichever is more, unless the user has
// set GOGC. Go's default doubles the heap. A large estate is mostly flat arrays without pointers, which cost next to
// nothing to collect, so the default would only buy a higher peak.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		adjustPace(struct{}{})
	}
})

// adjustPace runs again after each collection, since that frees the object it leaves behind.
func adjustPace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 800 // of the runtime's 4 MB floor, so that a small command never collects
	if bytes := live[0].Value.Uint64(); bytes > 0 {
		// This may come a collection late, when the heap has grown severalfold; so it never allows more than the default.
		percent = min(max(25, int(100*spareMemory/bytes)), 100)
	}
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*byte), adjustPace, struct{}{})
}
