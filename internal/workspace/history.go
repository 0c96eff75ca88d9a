package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/site"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// history is a workspace's sources, from which its estate as of any import can be built again.
type history struct {
	sources []twin.Source
	imports []int
	site    *site.File
	derive  func(*twin.Twin, *site.File) (*Estate, error)
}

func openHistory(ctx context.Context, o Options) (*history, error) {
	siteFile, err := o.loadSite()
	if err != nil {
		return nil, err
	}
	h := &history{site: siteFile, derive: func(t *twin.Twin, s *site.File) (*Estate, error) { return o.derive(ctx, t, s, nil) }}
	err = store.View(ctx, o.Dir, func(tx *store.Tx) error {
		if h.sources, err = tx.Sources(true); err == nil && len(h.sources) == 0 {
			return store.ErrEmpty
		}
		return err
	})
	for _, s := range h.sources {
		h.imports = append(h.imports, s.Import)
	}
	h.imports = slices.Compact(h.imports)
	return h, err
}

// asOf returns the estate after an import, under today's site file and knowledge.
func (h *history) asOf(number int) (*Estate, error) {
	t, err := twin.Merge(slices.DeleteFunc(slices.Clone(h.sources), func(s twin.Source) bool { return s.Import > number }))
	if err != nil {
		return nil, err
	}
	if number == h.imports[len(h.imports)-1] {
		return h.derive(t, h.site)
	}
	return h.derive(t, h.site.Lenient())
}

func (e *Estate) moment(number int, a attack.Assessment) Moment {
	m := Moment{Import: number, Collected: e.twin.Sources[len(e.twin.Sources)-1].Collected, Risk: riskOf(e.scenario, a), Entries: len(a.Entries)}
	for _, entry := range a.Entries {
		m.Exposed += min(entry.Targets, 1)
	}
	return m
}

// trendLength is how many imports a trend looks back over. Each takes as long as opening the workspace.
const trendLength = 12

// Trend returns the risk as of each of the latest imports, or nothing if there is only one.
func Trend(ctx context.Context, o Options) ([]Moment, error) {
	h, err := openHistory(ctx, o)
	if err != nil || len(h.imports) < 2 {
		return nil, err
	}
	var trend []Moment
	for _, number := range h.imports[max(0, len(h.imports)-trendLength):] {
		e, err := h.asOf(number)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("as of import %d: %w", number, err)
		}
		trend = append(trend, e.moment(number, e.scenario.Assess()))
	}
	return trend, nil
}
