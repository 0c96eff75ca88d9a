package workspace

import (
	"context"
	"errors"
	"time"

	"glacis/internal/store"
)

// Actor is who makes a change, and from where if it is over the network.
type Actor struct{ Name, Address string }

// AuditEntry says who changed what.
type AuditEntry = store.AuditEntry

// AuditLog is a part of the record of changes, newest first.
type AuditLog struct {
	Entries []AuditEntry `json:"entries"`
	Total   int          `json:"total"`
}

func (a Actor) did(action, detail string) AuditEntry {
	return AuditEntry{Time: time.Now(), Who: a.Name, Address: a.Address, Action: action, Detail: detail}
}

// Audit records a change that has been made, even if whoever asked for it has stopped waiting.
func Audit(ctx context.Context, o Options, by Actor, action, detail string) error {
	return store.Update(context.WithoutCancel(ctx), o.Dir, func(tx *store.Tx) error { return tx.Audit(by.did(action, detail)) })
}

// ReadAudit returns up to limit entries (0 for all) after passing over offset of them.
func ReadAudit(ctx context.Context, o Options, offset, limit int) (*AuditLog, error) {
	log := &AuditLog{Entries: []AuditEntry{}}
	err := store.View(ctx, o.Dir, func(tx *store.Tx) error {
		entries, total, err := tx.AuditLog(offset, limit)
		log.Entries, log.Total = append(log.Entries, entries...), total
		return err
	})
	if errors.Is(err, ErrEmpty) {
		err = nil
	}
	return log, err
}
