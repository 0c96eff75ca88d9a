// Package store keeps a workspace's sources in one SQLite database.
//
// Sources are stored as they were read and never changed. Beside them lies the twin that they merge into, so that a
// question need not merge again. Every change is one transaction: killed at any moment, the workspace is as it was
// before or as it is after.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	// FormatVersion is the version of what is stored. Raising it takes a migration from every earlier one.
	FormatVersion = 1

	fileName      = "glacis.db"
	applicationID = 0x476c6163 // "Glac"
	busyMillis    = 120_000
)

const schema = `
CREATE TABLE source (
	id     INTEGER PRIMARY KEY AUTOINCREMENT,
	parts  INTEGER NOT NULL,
	header TEXT NOT NULL
);
CREATE TABLE column_blob (
	source INTEGER NOT NULL, -- 0 for the merged twin
	part   INTEGER NOT NULL,
	name   TEXT NOT NULL,
	data   BLOB NOT NULL,
	UNIQUE (source, part, name)
);
CREATE TABLE model (
	name TEXT PRIMARY KEY,
	file BLOB NOT NULL -- with its own version and checksum
);`

// ErrEmpty means that nothing has been imported into the workspace.
var ErrEmpty = errors.New("nothing has been imported")

// Tx is a consistent view of a workspace, or a change to it.
type Tx struct {
	ctx context.Context
	tx  *sql.Tx
}

// View runs a question on the workspace as it is at one moment.
func View(ctx context.Context, dir string, read func(*Tx) error) error {
	if _, err := os.Stat(filepath.Join(dir, fileName)); errors.Is(err, fs.ErrNotExist) {
		return explain(dir, ErrEmpty)
	}
	return explain(dir, transact(ctx, dir, false, read))
}

// Update changes the workspace, creating it if need be. Other writers wait. If change fails, nothing is changed.
func Update(ctx context.Context, dir string, change func(*Tx) error) error {
	if err := create(dir, fileName); err != nil {
		return explain(dir, err)
	}
	return explain(dir, transact(ctx, dir, true, change))
}

// create makes a database's file, unless it is there, for its owner alone: the workspace is a map of how to break in.
// SQLite gives its journal the same permissions.
func create(dir, name string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func open(dir, name string, write bool, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	settings := url.Values{"_pragma": append([]string{fmt.Sprintf("busy_timeout(%d)", busyMillis), "secure_delete(on)"}, pragmas...)}
	if write {
		settings.Set("_txlock", "immediate")
	}
	return sql.Open("sqlite", (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings.Encode()}).String())
}

func transact(ctx context.Context, dir string, write bool, do func(*Tx) error) error {
	db, err := open(dir, fileName, write, "page_size(65536)")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	t := &Tx{ctx, tx}
	if err := t.checkFormat(write); err != nil {
		return err
	}
	if err := do(t); err != nil {
		return err
	}
	return tx.Commit()
}

func (t *Tx) checkFormat(write bool) error {
	var application, version, tables int
	err := t.tx.QueryRowContext(t.ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return err
	case tables == 0 && version == 0 && write:
		return t.exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d;", schema, applicationID, FormatVersion))
	case tables == 0 && version == 0:
		return ErrEmpty
	case application != applicationID:
		return formatError(fileName + " is another program's database")
	case version > FormatVersion:
		return formatError(fmt.Sprintf("it has format version %d, which is newer than this Glacis reads (%d); upgrade Glacis", version, FormatVersion))
	}
	return nil
}

func (t *Tx) exec(query string, args ...any) error {
	_, err := t.tx.ExecContext(t.ctx, query, args...)
	return err
}

// hasTable reports whether a table exists. Those that not every workspace needs are made when they are first written.
func (t *Tx) hasTable(name string) (has bool, err error) {
	err = t.tx.QueryRowContext(t.ctx, `SELECT count(*) > 0 FROM sqlite_schema WHERE name = ?`, name).Scan(&has)
	return has, err
}

// formatError is about what the workspace holds.
type formatError string

func (e formatError) Error() string { return string(e) }

const errDamaged = formatError("its database is damaged; restore it from a backup, or import into a new workspace")

// IsFault reports whether an error is about the database, and not one that a caller's function returned.
func IsFault(err error) bool { return errors.As(err, new(formatError)) }

// explain names the workspace in the errors that are about it, and passes on those of the caller.
func explain(dir string, err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
			err = errDamaged
		case codes.SQLITE_FULL:
			err = formatError("the disk is full; nothing was changed")
		case codes.SQLITE_BUSY:
			err = formatError("another Glacis has been changing it for two minutes; try again when that is done")
		default:
			err = formatError(failure.Error())
		}
	}
	switch {
	case errors.Is(err, ErrEmpty):
		return fmt.Errorf(`%w into the workspace %s; run "glacis import FILE..." first`, ErrEmpty, dir)
	case errors.As(err, new(formatError)), errors.As(err, new(*fs.PathError)):
		return fmt.Errorf("workspace %s: %w", dir, err)
	}
	return err
}
