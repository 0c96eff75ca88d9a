package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	lru "github.com/hashicorp/golang-lru/v2"
)

// The journal of alerts has a database of its own, so that an alert never waits for an import.
const (
	journalName    = "alerts.db"
	journalVersion = 1
)

const journalSchema = `
CREATE TABLE alert (id TEXT NOT NULL UNIQUE, incident INTEGER NOT NULL, matched INTEGER NOT NULL, plotted INTEGER NOT NULL,
	received INTEGER NOT NULL, json BLOB NOT NULL);
CREATE INDEX alert_incident ON alert (incident);
CREATE INDEX alert_unmatched ON alert (matched) WHERE NOT matched;
CREATE INDEX alert_plotted ON alert (incident) WHERE plotted;
CREATE TABLE incident (id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT NOT NULL, status TEXT NOT NULL, severity INTEGER NOT NULL,
	last INTEGER NOT NULL, updated INTEGER NOT NULL, revision INTEGER NOT NULL, version INTEGER NOT NULL,
	answered INTEGER NOT NULL DEFAULT 0, -- the version that its response is for
	json BLOB NOT NULL);
CREATE INDEX incident_revision ON incident (revision);
CREATE INDEX incident_status ON incident (status, severity, updated);
CREATE TABLE trail (incident INTEGER PRIMARY KEY REFERENCES incident ON DELETE CASCADE, stamp INTEGER NOT NULL, json BLOB NOT NULL);
CREATE TABLE response (incident INTEGER PRIMARY KEY REFERENCES incident ON DELETE CASCADE, json BLOB NOT NULL);
CREATE TABLE link (site TEXT, party TEXT, incident INTEGER REFERENCES incident ON DELETE CASCADE, held INTEGER NOT NULL, since INTEGER NOT NULL,
	PRIMARY KEY (site, party, incident)) WITHOUT ROWID;
CREATE INDEX link_incident ON link (incident);
CREATE TABLE told (incident INTEGER REFERENCES incident ON DELETE CASCADE, channel TEXT, version INTEGER NOT NULL, PRIMARY KEY (incident, channel)) WITHOUT ROWID;
CREATE TABLE sensor (site TEXT, name TEXT, json BLOB NOT NULL, PRIMARY KEY (site, name));
CREATE TABLE suppression (id INTEGER PRIMARY KEY AUTOINCREMENT, json BLOB NOT NULL);
CREATE TABLE mark (name TEXT PRIMARY KEY, json BLOB NOT NULL);`

// Journal is a workspace's alerts and incidents. It stays open, and is safe for any number of goroutines and programs.
type Journal struct {
	dir            string
	reader, writer *sql.DB
	trails         *lru.Cache[int64, keptTrail] // by incident, since a busy one's is long and seldom changes
}

// Entries is a consistent view of the journal, or a change to it.
type Entries struct {
	Tx
	prepared map[string]*sql.Stmt
	trails   *lru.Cache[int64, keptTrail]
}

// HasJournal reports whether a workspace has ever been sent an alert, or been served.
func HasJournal(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalName))
	return err == nil
}

// OpenJournal opens the journal, creating it if need be.
func OpenJournal(ctx context.Context, dir string) (_ *Journal, err error) {
	j := &Journal{dir: dir}
	j.trails, _ = lru.New[int64, keptTrail](512) // only a size of 0 fails
	if err := create(dir, journalName); err != nil {
		return nil, explain(dir, err)
	}
	// A commit is on the disk before it returns, since the sender then forgets the alert.
	if j.writer, err = open(dir, journalName, true, "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "journal_size_limit(67108864)"); err != nil {
		return nil, err
	}
	if j.reader, err = open(dir, journalName, false); err != nil {
		return nil, err
	}
	j.writer.SetMaxOpenConns(1)
	j.reader.SetMaxOpenConns(8)
	j.reader.SetMaxIdleConns(8)
	err = j.Update(ctx, func(e *Entries) error {
		switch version, err := e.number(`SELECT user_version FROM pragma_user_version`); {
		case err != nil || version == journalVersion:
			return err
		case version > journalVersion:
			return formatError(journalName + " was written by a newer Glacis; upgrade")
		}
		return e.exec(fmt.Sprintf("%s PRAGMA user_version = %d;", journalSchema, journalVersion))
	})
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// Close closes the database.
func (j *Journal) Close() error { return errors.Join(j.reader.Close(), j.writer.Close()) }

// View runs a question on the journal as it is at one moment.
func (j *Journal) View(ctx context.Context, read func(*Entries) error) error {
	return explain(j.dir, j.within(ctx, j.reader, read))
}

// Update makes a change whole, or not at all.
func (j *Journal) Update(ctx context.Context, change func(*Entries) error) error {
	return explain(j.dir, j.within(ctx, j.writer, change))
}

func (j *Journal) within(ctx context.Context, db *sql.DB, do func(*Entries) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	// The transaction ends with the context. To watch it in each statement too would cost a goroutine each.
	if err = do(&Entries{Tx{context.WithoutCancel(ctx), tx}, map[string]*sql.Stmt{}, j.trails}); err == nil {
		err = tx.Commit()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// statement prepares a query once for a whole batch.
func (e *Entries) statement(query string) (s *sql.Stmt, err error) {
	if s = e.prepared[query]; s == nil {
		s, err = e.tx.PrepareContext(e.ctx, query)
		e.prepared[query] = s
	}
	return s, err
}

// change returns how many rows a statement changed.
func (e *Entries) change(query string, args ...any) (int64, error) {
	s, err := e.statement(query)
	if err != nil {
		return 0, err
	}
	result, err := s.ExecContext(e.ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (e *Entries) number(query string, args ...any) (n int64, err error) {
	return n, e.tx.QueryRowContext(e.ctx, query, args...).Scan(&n)
}

// documents returns the values that a query's one column holds as JSON.
func documents[T any](e *Entries, query string, args ...any) ([]T, error) {
	var text []byte
	all := []T{}
	err := e.each(query, args, []any{&text}, func() error {
		var one T
		if json.Unmarshal(text, &one) != nil {
			return errDamaged
		}
		all = append(all, one)
		return nil
	})
	return all, err
}

// document returns the first of them, or nil.
func document[T any](e *Entries, query string, args ...any) (*T, error) {
	all, err := documents[T](e, query, args...)
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], err
}

// put runs a statement whose last parameter is a value as JSON.
func (e *Entries) put(value any, query string, args ...any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = e.change(query, append(args, text)...)
	}
	return err
}

// Mark reads what SetMark kept under a name, such as how far a file has been read.
func Mark[T any](e *Entries, name string) (*T, error) {
	return document[T](e, `SELECT json FROM mark WHERE name = ?`, name)
}

// SetMark keeps a value under a name.
func (e *Entries) SetMark(name string, value any) error {
	return e.put(value, `REPLACE INTO mark VALUES (?, ?)`, name)
}
