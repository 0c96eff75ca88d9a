package store

import (
	"encoding/json"

	"glacis/internal/indicator"
)

const indicatorSchema = `CREATE TABLE IF NOT EXISTS indicator (
	id TEXT PRIMARY KEY, modified INTEGER NOT NULL, watched INTEGER NOT NULL, json BLOB NOT NULL) WITHOUT ROWID`

// Watch stores indicators. Of two statements with one id, the later stands, in whatever order they come.
func (t *Tx) Watch(list []indicator.Indicator) error {
	if err := t.exec(indicatorSchema); err != nil {
		return err
	}
	put, err := t.tx.PrepareContext(t.ctx, `INSERT INTO indicator VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET modified = excluded.modified, watched = excluded.watched, json = excluded.json WHERE excluded.modified >= modified`)
	if err != nil {
		return err
	}
	defer put.Close()
	for _, statement := range indicator.Statements(list) {
		text, err := json.Marshal(statement)
		if err == nil {
			_, err = put.Exec(statement[0].ID, statement[0].Modified.UnixMilli(), indicator.Watched(statement), text) //nolint:noctx // see put in knowledge.go
		}
		if err != nil {
			return err
		}
	}
	return t.ctx.Err()
}

// Indicators returns those that traffic can show and that are not withdrawn.
func (t *Tx) Indicators() (all []indicator.Indicator, err error) {
	if has, err := t.hasTable("indicator"); !has {
		return nil, err
	}
	var text []byte
	err = t.each(`SELECT json FROM indicator WHERE watched > 0`, nil, []any{&text}, func() error {
		var statement []indicator.Indicator
		if json.Unmarshal(text, &statement) != nil {
			return errDamaged
		}
		all = append(all, statement...)
		return nil
	})
	return all, err
}

// CountIndicators returns how many Indicators would return.
func (t *Tx) CountIndicators() (n int, err error) {
	if has, err := t.hasTable("indicator"); !has {
		return 0, err
	}
	err = t.tx.QueryRowContext(t.ctx, `SELECT coalesce(sum(watched), 0) FROM indicator`).Scan(&n)
	return n, err
}

// ForgetIndicators removes them all.
func (t *Tx) ForgetIndicators() error { return t.exec(`DROP TABLE IF EXISTS indicator`) }
