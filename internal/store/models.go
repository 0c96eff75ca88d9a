package store

import (
	"database/sql"
	"errors"
)

// Model returns the file of the trained model with this name, or nil if there is none.
func (t *Tx) Model(name string) (file []byte, err error) {
	err = t.tx.QueryRowContext(t.ctx, `SELECT file FROM model WHERE name = ?`, name).Scan(&file)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return file, err
}

// SetModel stores a model's file in place of any with that name. A nil file removes the model.
func (t *Tx) SetModel(name string, file []byte) error {
	if file == nil {
		return t.exec(`DELETE FROM model WHERE name = ?`, name)
	}
	return t.exec(`INSERT OR REPLACE INTO model (name, file) VALUES (?, ?)`, name, file)
}

// ModelNames returns the names of all stored models.
func (t *Tx) ModelNames() (names []string, err error) {
	var name string
	err = t.each(`SELECT name FROM model ORDER BY name`, nil, []any{&name}, func() error {
		names = append(names, name)
		return nil
	})
	return names, err
}
