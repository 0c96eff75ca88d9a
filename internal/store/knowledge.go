package store

import (
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/snappy"

	"glacis/internal/knowledge"
)

// Knowledge lies beside the twin, a row an entry, so that a question reads only the entries that it is about and an
// update writes only those that changed. The tables are made when the first knowledge arrives.
const knowledgeSchema = `
CREATE TABLE IF NOT EXISTS intel_source (
	source  INTEGER PRIMARY KEY,
	holding TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS intel_scores (scores BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS intel_entry (
	id       TEXT NOT NULL,
	source   INTEGER NOT NULL,
	modified INTEGER NOT NULL,
	brief    BLOB NOT NULL,
	detail   INTEGER NOT NULL, -- kept apart, so that the briefs of all of NVD fill few pages
	PRIMARY KEY (id, source)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS intel_detail (
	id   INTEGER PRIMARY KEY,
	data BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS intel_referrers (
	key TEXT PRIMARY KEY, -- an id, or a product's key
	ids BLOB NOT NULL     -- of the CVEs that link to it, or once did
);`

// Holding is how much of a source the workspace has.
type Holding struct {
	knowledge.Edition
	Entries int       `json:"entries"`
	Checked time.Time `json:"checked,omitzero"` // when the publisher was last asked
	Cursor  string    `json:"cursor,omitzero"`  // where the next download goes on
}

var anyText = jsontext.AllowInvalidUTF8(true)

// each runs a query and scans every row into the same places.
func (t *Tx) each(query string, args, into []any, row func() error) error {
	rows, err := t.tx.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if row() != nil {
			return errDamaged
		}
	}
	return rows.Err()
}

// Holdings returns the sources of knowledge in their order. The other questions about knowledge need there to be one.
func (t *Tx) Holdings() (holdings []Holding, err error) {
	if has, err := t.hasTable("intel_source"); !has {
		return nil, err
	}
	var text []byte
	err = t.each(`SELECT holding FROM intel_source WHERE source < ? ORDER BY source`, []any{knowledge.Sources}, []any{&text}, func() error {
		holdings = append(holdings, Holding{})
		return json.Unmarshal(text, &holdings[len(holdings)-1])
	})
	return holdings, err
}

// Holding returns what is held of one source, which may be nothing.
func (t *Tx) Holding(source knowledge.Source) (Holding, error) {
	holdings, err := t.Holdings()
	if i := slices.IndexFunc(holdings, func(h Holding) bool { return h.Source == source }); i >= 0 {
		return holdings[i], nil
	}
	return Holding{Edition: knowledge.Edition{Source: source}}, err
}

// SetHolding stores a source's state.
func (t *Tx) SetHolding(h Holding) error {
	text, err := json.Marshal(h, anyText)
	return errors.Join(err, t.exec(knowledgeSchema), t.exec(`INSERT OR REPLACE INTO intel_source VALUES (?, ?)`, h.Source, string(text)))
}

// Learn stores what is newer in a joined release than in the workspace, and returns how many entries that was.
func (t *Tx) Learn(r *knowledge.Release) (changed int, err error) {
	h, err := t.Holding(r.Source)
	if err = errors.Join(err, t.exec(knowledgeSchema)); err != nil {
		return 0, err
	}
	var both *knowledge.Release
	fuller := r.Reading > h.Reading
	arrived := r.Scores.Len()
	if r.Source == knowledge.EPSS && h.Entries > 0 {
		held, _ := t.Knowledge(Selection{}) // damaged scores are simply replaced
		if i := slices.IndexFunc(held, func(old *knowledge.Release) bool { return old.Source == r.Source }); i >= 0 {
			both = knowledge.Completed(held[i], r)
		}
	}
	switch newer := r.Supersedes(h.Edition); {
	case both != nil:
		r, h.Edition, err = both, both.Edition, t.Forget(r.Source, "")
	case r.Source.Whole() && (!newer || !r.Date.IsZero() && r.Date.Equal(h.Date) && len(r.Entries)+r.Scores.Len() == h.Entries):
		return 0, nil
	case r.Source.Whole():
		h.Edition, err = r.Edition, t.Forget(r.Source, "")
	case newer && (!r.Date.IsZero() || h.Entries == 0):
		h.Edition = r.Edition
	}
	if err != nil {
		return 0, err
	}
	if r.Source == knowledge.EPSS {
		h.Entries = r.Scores.Len()
		return arrived, errors.Join(t.exec(`INSERT INTO intel_scores VALUES (?)`, sealed(slices.Clip(r.Scores))), t.SetHolding(h))
	}
	if changed, err = t.putEntries(r, fuller); err != nil {
		return 0, err
	}
	return changed, t.recount(h)
}

func (t *Tx) recount(h Holding) error {
	err := t.tx.QueryRowContext(t.ctx, `SELECT count(*) FROM intel_entry WHERE source = ?`, h.Source).Scan(&h.Entries)
	if err == nil && h.Entries == 0 {
		return t.exec(`DELETE FROM intel_source WHERE source = ?`, h.Source)
	}
	return errors.Join(err, t.SetHolding(h))
}

// Forget removes one entry of a source, or with an empty id all of them.
func (t *Tx) Forget(source knowledge.Source, id string) error {
	const which = `FROM intel_entry WHERE source = ?1 AND ?2 IN ('', id)`
	h, err := t.Holding(source)
	if source == knowledge.EPSS {
		err = errors.Join(err, t.exec(`DELETE FROM intel_scores`))
	}
	return errors.Join(err, t.exec(`DELETE FROM intel_detail WHERE id IN (SELECT detail `+which+`)`, source, id),
		t.exec(`DELETE `+which, source, id), t.recount(h))
}

// putEntries stores the entries that are newer than those held or, from a fuller reading, as new.
func (t *Tx) putEntries(r *knowledge.Release, fuller bool) (changed int, err error) {
	type row struct{ modified, detail int64 }
	var id string
	var old row
	held := map[string]row{}
	if err := t.each(`SELECT id, modified, detail FROM intel_entry WHERE source = ?`, []any{r.Source}, []any{&id, &old.modified, &old.detail},
		func() error { held[id] = old; return nil }); err != nil {
		return 0, err
	}
	putEntry, err := t.tx.PrepareContext(t.ctx, `INSERT OR REPLACE INTO intel_entry VALUES (?, ?, ?, ?, ?)`)
	if err != nil {
		return 0, err
	}
	defer putEntry.Close()
	putDetail, err := t.tx.PrepareContext(t.ctx, `INSERT OR REPLACE INTO intel_detail VALUES (nullif(?, 0), ?)`)
	if err != nil {
		return 0, err
	}
	defer putDetail.Close()
	referrers := map[string][]string{}
	for i := range r.Entries {
		e := &r.Entries[i]
		old, known := held[e.ID]
		if age := old.modified - e.Modified.UnixMilli(); known && !e.Modified.IsZero() && (age > 0 || age == 0 && !fuller) {
			continue
		}
		if err := errors.Join(t.ctx.Err(), put(e, old.detail, putEntry, putDetail)); err != nil {
			return 0, err
		}
		changed++
		for _, key := range e.Referred() {
			referrers[key] = append(referrers[key], e.ID)
		}
	}
	return changed, t.addReferrers(referrers)
}

// put runs without the context, since watching one costs the driver a goroutine for every row.
//
//nolint:noctx // see above
func put(e *knowledge.Entry, row int64, putEntry, putDetail *sql.Stmt) error {
	brief, err := json.Marshal(&e.Brief, anyText)
	if err != nil {
		return err
	}
	detail, err := json.Marshal(&e.Detail, anyText)
	if err != nil {
		return err
	}
	result, err := putDetail.Exec(row, sealed(snappy.Encode(nil, detail)))
	if err != nil {
		return err
	}
	if row, err = result.LastInsertId(); err == nil {
		_, err = putEntry.Exec(e.ID, e.Source, e.Modified.UnixMilli(), sealed(brief), row)
	}
	return err
}

func (t *Tx) addReferrers(added map[string][]string) error {
	keys := slices.Sorted(maps.Keys(added))
	if err := t.eachReferrers(keys, func(key string, ids []string) { added[key] = append(added[key], ids...) }); err != nil {
		return err
	}
	insert, err := t.tx.PrepareContext(t.ctx, `INSERT OR REPLACE INTO intel_referrers VALUES (?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, key := range keys {
		slices.Sort(added[key])
		if _, err := insert.ExecContext(t.ctx, key, sealed(snappy.Encode(nil, []byte(strings.Join(slices.Compact(added[key]), " "))))); err != nil {
			return err
		}
	}
	return nil
}
