package workspace

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glacis/internal/alert"
	"glacis/internal/indicator"
	"glacis/internal/site"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// Change is what an import or a removal did.
type Change struct {
	Added   []Source `json:"added"`
	Known   []Source `json:"already_imported"`
	Removed []Source `json:"removed,omitempty"`
	// Knowledge is the sources of threat knowledge that were read, Reports the threat reports among it, and Forgotten
	// those of either that were removed.
	Knowledge  []KnowledgeSource `json:"knowledge,omitempty"`
	Reports    []string          `json:"reports,omitempty"`
	Forgotten  []string          `json:"forgotten,omitempty"`
	Indicators *IndicatorCounts  `json:"indicators,omitempty"`
	Alerts     *Receipt          `json:"alerts,omitempty"`
	// Nodes are the workspace's counts by kind afterwards, unless only knowledge was imported.
	Nodes    map[string]int `json:"nodes,omitzero"`
	Warnings []string       `json:"warnings"`
}

// holds reports whether one of the sources has every file of s already. The same files under another date are a new
// observation that nothing has changed.
func holds(sources []twin.Source, s twin.Source) bool { return holder(sources, s) >= 0 }

func holder(sources []twin.Source, s twin.Source) int {
	return slices.IndexFunc(sources, func(old twin.Source) bool {
		return old.Site == s.Site && (!s.Dated || old.Collected.Equal(s.Collected)) &&
			!slices.ContainsFunc(s.Digests, func(d string) bool { return !slices.Contains(old.Digests, d) })
	})
}

// Import adds files to a workspace, all of them or none.
func Import(ctx context.Context, files []string, o Options) (*Change, error) {
	var watched []indicator.Indicator
	var batches []*alert.Batch
	read, learned, skipped, err := o.read(ctx, files, func(list []indicator.Indicator) { watched = append(watched, list...) },
		func(b *alert.Batch) { batches = append(batches, b) })
	if err != nil {
		return nil, err
	}
	c := &Change{Added: []Source{}, Known: []Source{}, Warnings: []string{}}
	err = store.Update(ctx, o.Dir, func(tx *store.Tx) (err error) {
		if err := c.watch(tx, watched); err != nil {
			return err
		}
		c.Reports = reportsIn(learned)
		if c.Knowledge, err = learn(tx, learned); err != nil || len(read) == 0 {
			return err
		}
		sources, err := tx.Sources(true)
		if err != nil {
			return err
		}
		number := 1
		if len(sources) > 0 {
			number += sources[len(sources)-1].Import
		}
		for _, s := range read {
			if i := holder(sources, s); i >= 0 {
				c.Known = append(c.Known, source(sources[i]))
				continue
			}
			s.Import = number
			if err := tx.Add(&s); err != nil {
				return err
			}
			sources, c.Added = append(sources, s), append(c.Added, source(s))
		}
		return c.settle(tx, sources)
	})
	if c.Warnings = append(c.Warnings, skipped...); err == nil && len(batches) > 0 {
		err = c.raise(ctx, o, batches) // last, so that they are matched to the hosts that came with them
	}
	return c, err
}

func (c *Change) raise(ctx context.Context, o Options, batches []*alert.Batch) error {
	desk, err := OpenDesk(ctx, o, nil)
	if err != nil {
		return err
	}
	defer desk.Close()
	for _, b := range batches {
		b.Sensors = nil // a file of the past says nothing about who should be heard from now
	}
	if c.Alerts, err = desk.take(ctx, batches...); err == nil {
		c.Warnings = append(c.Warnings, c.Alerts.Problems...)
	}
	return err
}

// IndicatorCounts say what came of a file of indicators.
type IndicatorCounts struct {
	Read    int `json:"read"`
	Watched int `json:"watched"` // of those: the addresses and names that are meant for detection
	Total   int `json:"total"`   // that the workspace watches for afterwards
}

func (c *Change) watch(tx *store.Tx, list []indicator.Indicator) (err error) {
	if len(list) == 0 {
		return nil
	}
	c.Indicators = &IndicatorCounts{Read: len(list), Watched: indicator.Watched(list)}
	if err = tx.Watch(list); err == nil {
		c.Indicators.Total, err = tx.CountIndicators()
	}
	return err
}

// Remove takes sources, named by id or name, out of a workspace. What they had replaced holds again.
func Remove(ctx context.Context, names []string, o Options) (*Change, error) {
	c := &Change{Added: []Source{}, Known: []Source{}}
	if err := store.View(ctx, o.Dir, func(*store.Tx) error { return nil }); err != nil {
		return nil, err
	}
	return c, store.Update(ctx, o.Dir, func(tx *store.Tx) error {
		sources, err := tx.Sources(true)
		if err != nil {
			return err
		}
		for _, name := range names {
			i, err := sourceNamed(sources, name)
			if err != nil {
				if found, failure := c.forget(tx, name); failure != nil {
					return failure
				} else if found {
					continue
				}
				return err
			}
			if err := tx.Remove(sources[i].ID); err != nil {
				return err
			}
			c.Removed = append(c.Removed, source(sources[i]))
			sources = slices.Delete(sources, i, i+1)
		}
		return c.settle(tx, sources)
	})
}

func sourceNamed(sources []twin.Source, name string) (int, error) {
	var ids []string
	found := -1
	for i, s := range sources {
		if strconv.Itoa(s.ID) == name {
			return i, nil
		}
		if strings.EqualFold(s.Name, name) {
			found, ids = i, append(ids, strconv.Itoa(s.ID))
		}
	}
	if len(ids) > 1 {
		return 0, fmt.Errorf("sources %s are all named %q; name one by its number", strings.Join(ids, ", "), name)
	}
	if found < 0 {
		return 0, fmt.Errorf(`there is no source %q; "glacis status" lists them`, name)
	}
	return found, nil
}

// settle stores the twin of the sources, once it is known to give an attack graph. The site file plays no part, since
// it may name what is still to be imported.
func (c *Change) settle(tx *store.Tx, sources []twin.Source) error {
	t, err := twin.Merge(sources)
	if err != nil {
		return err
	}
	if len(c.Added)+len(c.Removed) > 0 { // before knowledge adds to it
		if err := tx.SetTwin(t); err != nil {
			return err
		}
	}
	known, err := Options{}.briefIn(tx, t, nil, &site.File{})
	if err != nil {
		return err
	}
	e, err := derive(t, &site.File{}, known)
	if err != nil {
		return err
	}
	c.Nodes, c.Warnings = e.nodeCounts(), e.Warnings()
	return nil
}

func source(s twin.Source) Source {
	return Source{ID: s.ID, Import: s.Import, Name: s.Name, Format: s.Format, Site: s.Site, Collected: s.Collected, Dated: s.Dated}
}
