package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"glacis/internal/store"
)

// lookEvery is how often a Live looks for changes that other programs have made.
const lookEvery = 500 * time.Millisecond

// Live keeps a workspace's estate in memory, and opens it anew when an import, a training or an edit of the site file
// has changed it. Until the new one is ready, questions go to the old one. It is safe for any number of goroutines.
type Live struct {
	options Options
	ctx     context.Context // of Watch, which bounds the work in the background
	opening sync.Mutex
	now     atomic.Pointer[edition]
}

// edition is the workspace between two changes.
type edition struct {
	stamp      string
	estate     *Estate // the latest that could be opened, if any
	err        error
	superseded chan struct{}
}

// Watch opens a workspace, which may still be empty, and follows it until the context ends.
func Watch(ctx context.Context, o Options) *Live {
	l := &Live{options: o, ctx: ctx}
	l.now.Store(&edition{superseded: make(chan struct{})})
	l.Refresh()
	go func() {
		tick := time.NewTicker(lookEvery)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				l.Refresh()
			}
		}
	}()
	return l
}

// Options returns where the workspace is.
func (l *Live) Options() Options { return l.options }

// Estate returns the estate as it is now, or why there is none: ErrEmpty, say, or a fault in the site file. Its answers
// may be shared with other callers, so their slices are only to be read.
func (l *Live) Estate() (*Estate, error) {
	now := l.now.Load()
	if now.err != nil {
		return nil, now.err
	}
	return now.estate, nil
}

// Latest returns the last estate that could be opened, or nil. Alerts go by it, so that a slip in the site file does
// not stop them from being matched and answered.
func (l *Live) Latest() *Estate { return l.now.Load().estate }

// Changed returns a channel that is closed when the estate is next replaced.
func (l *Live) Changed() <-chan struct{} { return l.now.Load().superseded }

// Refresh returns once Estate shows all that was changed before the call.
func (l *Live) Refresh() {
	l.opening.Lock()
	defer l.opening.Unlock()
	old, stamp := l.now.Load(), l.options.stamp(l.ctx)
	if stamp == old.stamp {
		return
	}
	next := &edition{stamp: stamp, estate: old.estate, superseded: make(chan struct{})}
	e, err := Open(l.ctx, l.options)
	if next.err = err; err == nil {
		next.estate = e
		e.twin.Index()
		go e.warmUp(l.ctx)
	}
	l.now.Store(next)
	close(old.superseded)
}

// stamp differs whenever Open would give another estate. The date is in it since accepted risks expire.
func (o Options) stamp(ctx context.Context) string {
	var stored string
	err := store.View(ctx, o.Dir, func(tx *store.Tx) (err error) {
		stored, err = tx.Stamp()
		return err
	})
	text, _ := os.ReadFile(cmp.Or(o.SiteFile, filepath.Join(o.Dir, SiteFileName))) // Open says what is wrong with it
	return fmt.Sprint(time.Now().UTC().Format(time.DateOnly), stored, err, string(text))
}

// warmUp works out what the first pages will ask, before they do.
func (e *Estate) warmUp(ctx context.Context) {
	for _, work := range []func(){
		func() { e.Status() },
		func() { _, _ = e.Paths(Question{Top: DefaultTop}) },
		func() { e.Findings(Question{}) },
		func() { e.fixNumbers() },
		func() { _, _ = e.forecaster(ctx) },
		func() { _, _ = e.StandingDecoys(ctx) },
		func() {
			if plan, err := e.Fixes(Question{Budget: DefaultBudget}); err == nil {
				_, _ = e.Tick(plan, nil)
			}
		},
		func() { e.scenario.Foothold(nil).Risk() },
	} {
		if ctx.Err() == nil {
			work()
		}
	}
}

// Trend returns the risk as of each of the latest imports. It is worked out once for each estate.
func (l *Live) Trend() ([]Moment, error) {
	e, err := l.Estate()
	if err != nil {
		return nil, err
	}
	return remember(e, "trend", nil, func() ([]Moment, error) { return Trend(l.ctx, l.options) })
}

// Compare returns what changed between two imports, as the function Compare does, worked out once for each estate.
func (l *Live) Compare(since, until, top int) (*Diff, error) {
	e, err := l.Estate()
	if err != nil {
		return nil, err
	}
	return recall(e, "diff", [3]int{since, until, top}, func() (*Diff, error) { return Compare(l.ctx, since, until, top, l.options) })
}
