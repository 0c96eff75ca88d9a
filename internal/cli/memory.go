package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// spareMemory is the garbage that may always pile up before a collection.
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
	const smallestHeap = 8 << 20 // the runtime scales its own 4 MB floor by the percentage too
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(25, int(100*spareMemory/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*byte), adjustPace, struct{}{})
}
