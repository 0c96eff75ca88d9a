package store

import (
	"archive/zip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

var databases = []string{journalName, fileName}

// Backup writes a zip of a workspace's databases, each as it is at one moment, and of those other files of it that exist.
// Others may go on using the workspace meanwhile.
func Backup(ctx context.Context, dir string, w io.Writer, others ...string) error {
	if err := View(ctx, dir, func(*Tx) error { return nil }); err != nil && (!errors.Is(err, ErrEmpty) || !HasJournal(dir)) {
		return err
	}
	copies, err := os.MkdirTemp(dir, "backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(copies)
	for _, name := range slices.Concat(databases, others) {
		if _, err = os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if slices.Contains(databases, name) {
			_, err = query(ctx, dir, name, `VACUUM INTO ?`, filepath.Join(copies, name))
		} else {
			err = copyFile(os.DirFS(dir), name, copies)
		}
		if err != nil {
			return explain(dir, err)
		}
	}
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(os.DirFS(copies)), archive.Close())
}

// query runs one statement outside a transaction, and returns the first thing that it says.
func query(ctx context.Context, dir, name, statement string, args ...any) (said string, err error) {
	db, err := open(dir, name, false)
	if err != nil {
		return "", err
	}
	defer db.Close()
	if err = db.QueryRowContext(ctx, statement, args...).Scan(&said); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return said, err
}

func copyFile(from fs.FS, name, to string) error {
	in, err := from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(filepath.Join(to, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}

// Restore makes a workspace of a backup, in a folder that is empty or not there. It appears whole or not at all.
func Restore(ctx context.Context, backup, dir string, others ...string) error {
	if held, _ := os.ReadDir(dir); len(held) > 0 {
		return fmt.Errorf("%s holds a workspace or other files; move it aside, or name another with --workspace", dir)
	}
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return fmt.Errorf("%s: %w", backup, err)
	}
	defer archive.Close()
	unpacked, err := os.MkdirTemp(filepath.Dir(filepath.Clean(dir)), ".restoring-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(unpacked)
	found := false
	for _, name := range slices.Concat(databases, others) {
		if err := copyFile(archive, name, unpacked); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %s: %w", backup, name, err)
		} else if !slices.Contains(databases, name) {
			continue
		}
		if said, _ := query(ctx, unpacked, name, `PRAGMA quick_check`); said != "ok" {
			return errors.Join(fmt.Errorf("%s: %s is damaged", backup, name), ctx.Err())
		}
		found = true
	}
	if !found {
		return fmt.Errorf("%s is no backup of a workspace", backup)
	}
	_ = os.Remove(dir) // if it is there, it is empty
	return os.Rename(unpacked, dir)
}
