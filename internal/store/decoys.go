package store

import (
	"database/sql"
	"encoding/json"
	"errors"
)

// DecoyList names one of a workspace's two lists of decoys.
type DecoyList string

// The lists. A new plan replaces the proposed decoys, and only the user changes the deployed ones.
const (
	Proposed DecoyList = "proposed"
	Deployed DecoyList = "deployed"
)

// Decoys reads a list into a pointer, which it leaves alone if the list was never set.
func (t *Tx) Decoys(list DecoyList, into any) error {
	var text []byte
	err := t.tx.QueryRowContext(t.ctx, `SELECT name FROM sqlite_schema WHERE name = 'decoys'`).Scan(&text)
	if err == nil {
		err = t.tx.QueryRowContext(t.ctx, `SELECT json FROM decoys WHERE list = ?`, string(list)).Scan(&text)
	}
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err == nil && json.Unmarshal(text, into) != nil:
		return errDamaged
	}
	return err
}

// SetDecoys replaces a list. The table is made by the first plan.
func (t *Tx) SetDecoys(list DecoyList, decoys any) error {
	text, err := json.Marshal(decoys)
	if err != nil {
		return err
	}
	if err := t.exec(`CREATE TABLE IF NOT EXISTS decoys (list TEXT PRIMARY KEY, json TEXT NOT NULL)`); err != nil {
		return err
	}
	return t.exec(`INSERT OR REPLACE INTO decoys (list, json) VALUES (?, ?)`, string(list), string(text))
}
