package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
	"glacis/internal/store"
)

// KnowledgeSource is what the workspace holds of one publisher's data.
type KnowledgeSource struct {
	Name    string    `json:"name"`
	Version string    `json:"version,omitempty"`
	Date    time.Time `json:"date,omitzero"` // of the release, or of its newest entry
	AgeDays *int      `json:"age_days,omitempty"`
	Entries int       `json:"entries"`
	Checked time.Time `json:"checked,omitzero"` // when "intel update" last asked the publisher
	// Changed is how many entries an import or an update has just added or replaced.
	Changed *int `json:"changed,omitempty"`
	// Incomplete is set if an earlier Glacis read it, and importing the same file again would add to it.
	Incomplete bool `json:"incomplete,omitempty"`
}

func knowledgeSource(h store.Holding) KnowledgeSource {
	s := KnowledgeSource{Name: h.Source.String(), Version: h.Version, Date: h.Date, Entries: h.Entries, Checked: h.Checked, Incomplete: h.Incomplete()}
	if !h.Date.IsZero() {
		s.AgeDays = new(max(0, int(time.Since(h.Date)/(24*time.Hour))))
	}
	return s
}

// ErrNoKnowledge means that no threat knowledge has been imported into the workspace.
var ErrNoKnowledge = errors.New(`the workspace has no threat knowledge; run "glacis intel update", or import the publishers' files or a bundle`)

// withKnowledge runs a question that needs some knowledge.
func (o Options) withKnowledge(ctx context.Context, ask func(*store.Tx) error) error {
	err := store.View(ctx, o.Dir, func(tx *store.Tx) error {
		if holdings, err := tx.Holdings(); err != nil {
			return err
		} else if len(holdings) == 0 {
			return ErrNoKnowledge
		}
		return ask(tx)
	})
	if errors.Is(err, ErrEmpty) {
		return ErrNoKnowledge
	}
	return err
}

// KnowledgeSources lists the workspace's knowledge, of which there may be none.
func KnowledgeSources(ctx context.Context, o Options) ([]KnowledgeSource, error) {
	sources := []KnowledgeSource{}
	err := store.View(ctx, o.Dir, func(tx *store.Tx) error {
		holdings, err := tx.Holdings()
		for _, h := range holdings {
			sources = append(sources, knowledgeSource(h))
		}
		return err
	})
	if errors.Is(err, ErrEmpty) {
		err = nil
	}
	return sources, err
}

func (o Options) allKnowledge(ctx context.Context) (releases []*knowledge.Release, err error) {
	err = o.withKnowledge(ctx, func(tx *store.Tx) (err error) {
		releases, err = tx.Knowledge(store.Selection{All: true})
		return err
	})
	return releases, err
}

// Knowledge returns all the workspace's knowledge as one graph, or ErrNoKnowledge.
func (o Options) Knowledge(ctx context.Context) (*knowledge.Graph, error) {
	releases, err := o.allKnowledge(ctx)
	return knowledge.Build(releases...), err
}

// ExportKnowledge exports all the workspace's knowledge, and nothing of its estate, as one bundle.
func ExportKnowledge(ctx context.Context, o Options) (write func(io.Writer) error, err error) {
	releases, err := o.allKnowledge(ctx)
	return func(w io.Writer) error { return intel.WriteBundle(w, releases) }, err
}

// learn stores releases, and returns the sources that they belong to.
func learn(tx *store.Tx, releases []*knowledge.Release) (sources []KnowledgeSource, err error) {
	for _, r := range knowledge.Join(releases) {
		changed, err := tx.Learn(r)
		if err != nil {
			return nil, err
		}
		h, err := tx.Holding(r.Source)
		if err != nil {
			return nil, err
		}
		s := knowledgeSource(h)
		s.Changed = &changed
		sources = append(sources, s)
	}
	return sources, nil
}

// forget removes a source of knowledge, or one threat report or intrusion, if name is one.
func (c *Change) forget(tx *store.Tx, name string) (found bool, err error) {
	if strings.EqualFold(name, "indicators") {
		c.Forgotten = append(c.Forgotten, "the indicators")
		return true, tx.ForgetIndicators()
	}
	holdings, err := tx.Holdings()
	if i := slices.IndexFunc(holdings, func(h store.Holding) bool { return strings.EqualFold(h.Source.String(), name) }); i >= 0 {
		c.Forgotten = append(c.Forgotten, holdings[i].Source.String())
		return true, tx.Forget(holdings[i].Source, "")
	}
	id, _ := knowledge.ParseID(strings.ToLower(name))
	if strings.HasPrefix(strings.ToLower(name), knowledge.ReportPrefix) {
		id = knowledge.ReportID(name)
	}
	if kind := knowledge.KindOf(id); err != nil || kind != knowledge.Report && kind != knowledge.Intrusion {
		return false, err
	}
	releases, err := tx.Knowledge(store.Selection{Briefs: []string{id}})
	if err != nil {
		return false, err
	}
	i := slices.IndexFunc(releases, func(r *knowledge.Release) bool { return len(r.Entries) > 0 })
	if i < 0 {
		return false, fmt.Errorf("there is no threat report %q", name)
	}
	c.Forgotten = append(c.Forgotten, id)
	return true, tx.Forget(releases[i].Source, id)
}

// reportsIn returns the ids of the threat reports among releases.
func reportsIn(releases []*knowledge.Release) (ids []string) {
	for _, r := range releases {
		for i := 0; r.Source == knowledge.Reports && i < len(r.Entries); i++ {
			ids = append(ids, r.Entries[i].ID)
		}
	}
	return ids
}
