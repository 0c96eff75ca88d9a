package store

import "time"

// AuditEntry says who changed what.
type AuditEntry struct {
	ID      int       `json:"id"`
	Time    time.Time `json:"time"`
	Who     string    `json:"who"`
	Address string    `json:"address,omitempty"` // that the request came from; none for a command
	Action  string    `json:"action"`
	Detail  string    `json:"detail"`
}

// Audit appends an entry, with the next id. Nothing changes or removes one. The table is made by the first.
func (t *Tx) Audit(e AuditEntry) error {
	err := t.exec(`CREATE TABLE IF NOT EXISTS audit (id INTEGER PRIMARY KEY, time INTEGER NOT NULL,
		who TEXT NOT NULL, address TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL)`)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)`, e.Time.Unix(), e.Who, e.Address, e.Action, e.Detail)
}

// AuditLog returns up to limit entries (0 for all), newest first, after passing over offset of them.
func (t *Tx) AuditLog(offset, limit int) (entries []AuditEntry, total int, err error) {
	if made, err := t.hasTable("audit"); !made {
		return nil, 0, err
	}
	if err := t.tx.QueryRowContext(t.ctx, `SELECT count(*) FROM audit`).Scan(&total); err != nil {
		return nil, 0, err
	}
	if limit == 0 {
		limit = total
	}
	var e AuditEntry
	var at int64
	err = t.each(`SELECT id, time, who, address, action, detail FROM audit ORDER BY id DESC LIMIT ? OFFSET ?`, []any{limit, offset},
		[]any{&e.ID, &at, &e.Who, &e.Address, &e.Action, &e.Detail}, func() error {
			e.Time = time.Unix(at, 0).UTC()
			entries = append(entries, e)
			return nil
		})
	return entries, total, err
}
