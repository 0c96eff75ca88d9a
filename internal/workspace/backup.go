package workspace

import (
	"context"
	"io"

	"glacis/internal/store"
)

// Backup writes all that a workspace holds as a zip.
func Backup(ctx context.Context, o Options, w io.Writer) error {
	return store.Backup(ctx, o.Dir, w, SiteFileName)
}

// Restore makes a new workspace of a backup.
func Restore(ctx context.Context, o Options, backup string) error {
	return store.Restore(ctx, backup, o.Dir, SiteFileName)
}
