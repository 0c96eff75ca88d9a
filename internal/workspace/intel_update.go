package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"glacis/internal/fetch"
	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/store"
)

// downloads is the workspace's folder for what has arrived but is not stored yet.
const downloads = "downloads"

// UpdateOptions say what to download, and from where.
type UpdateOptions struct {
	Feeds    []string // of FeedNames; all if empty
	Mirror   string
	APIKey   string
	Progress Progress
}

// FeedNames returns the names of what can be downloaded.
func FeedNames() (names []string) {
	for _, f := range fetch.Feeds {
		names = append(names, f.Name)
	}
	return slices.Compact(names)
}

// Update is what a download of knowledge did.
type Update struct {
	Knowledge []KnowledgeSource `json:"knowledge"`
	// Failures say why some sources are as they were.
	Failures []string `json:"failures"`
	Notice   string   `json:"notice,omitempty"`
}

// nvdNotice is what NVD asks applications to show.
const nvdNotice = "This product uses data from the NVD API but is not endorsed or certified by the NVD."

// UpdateKnowledge downloads and stores each source in turn. A source is changed whole or not at all, and one that
// fails does not hold up the others.
func UpdateKnowledge(ctx context.Context, u UpdateOptions, o Options) (*Update, error) {
	update := &Update{Knowledge: []KnowledgeSource{}, Failures: []string{}}
	for _, f := range fetch.Feeds {
		if len(u.Feeds) > 0 && !slices.Contains(u.Feeds, f.Name) {
			continue
		}
		s, err := o.update(ctx, u, f)
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("stopped; the sources that were complete are stored, and the next update goes on from here")
		case err != nil:
			update.Failures = append(update.Failures, fmt.Sprintf("%s was not updated: %v.", f.Source, err))
		default:
			if update.Knowledge = append(update.Knowledge, s); f.Source == knowledge.NVD {
				update.Notice = nvdNotice
			}
		}
	}
	return update, nil
}

func (o Options) update(ctx context.Context, u UpdateOptions, f fetch.Feed) (s KnowledgeSource, err error) {
	var held store.Holding
	err = store.View(ctx, o.Dir, func(tx *store.Tx) (err error) {
		held, err = tx.Holding(f.Source)
		return err
	})
	if err != nil && !errors.Is(err, ErrEmpty) {
		return s, err
	}
	if held.Incomplete() {
		held.Cursor = ""
	}
	client := fetch.Client{Dir: filepath.Join(o.Dir, downloads), Mirror: u.Mirror, APIKey: u.APIKey, Progress: func(done, total int64) {
		u.Progress("Downloading "+f.Source.String(), nn.Progress{Step: int(min(done, total)), Steps: int(total)})
	}}
	got, err := client.Get(ctx, f, held.Cursor)
	if err != nil {
		return s, err
	}
	var releases []*knowledge.Release
	if got.Path != "" {
		releases, err = intel.Read(ctx, got.Path)
		if ctx.Err() != nil {
			return s, ctx.Err()
		}
		// Nothing is taken from a feed but its own source.
		releases = slices.DeleteFunc(releases, func(r *knowledge.Release) bool { return r.Source != f.Source })
		if err != nil || len(releases) == 0 {
			return s, errors.Join(fmt.Errorf("what arrived is not a whole %s file; a proxy or a sign-in page may have answered", f.Source), err, client.Discard(f))
		}
	}
	err = store.Update(ctx, o.Dir, func(tx *store.Tx) error {
		learned, err := learn(tx, releases)
		if err != nil {
			return err
		}
		if held, err = tx.Holding(f.Source); err != nil {
			return err
		}
		held.Cursor, held.Checked = got.Cursor, time.Now().UTC().Truncate(time.Second)
		s = knowledgeSource(held)
		if s.Changed = new(0); len(learned) > 0 {
			s.Changed = learned[0].Changed
		}
		return tx.SetHolding(held)
	})
	if err != nil {
		return s, err
	}
	return s, client.Discard(f)
}
