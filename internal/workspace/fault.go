package workspace

import (
	"glacis/internal/store"
	"glacis/internal/twin"
)

// NameError says that a name is unknown or ambiguous, and what may have been meant.
type NameError = twin.NameError

// IsFault reports whether an error is about the workspace's database or disk, and not about what was asked.
func IsFault(err error) bool { return store.IsFault(err) }
