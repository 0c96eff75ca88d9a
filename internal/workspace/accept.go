package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"glacis/internal/site"
	"glacis/internal/store"
)

// Accept records that the risk which the fix a.ID would remove is accepted until the end of the day a.Expires. The fix
// is no longer proposed by estates that are opened afterwards.
func (e *Estate) Accept(ctx context.Context, a Acceptance) (*Acceptance, error) {
	a.ID, a.Owner = strings.ToLower(strings.TrimSpace(a.ID)), strings.TrimSpace(a.Owner)
	fixes, err := e.fixesNamed([]string{a.ID})
	last, dated := site.ParseDate(strings.TrimSpace(a.Expires))
	switch {
	case err != nil:
		return nil, err
	case len(fixes) == 0 || e.fixID(fixes[0]) != a.ID:
		return nil, errors.New("name one fix by its id")
	case a.Owner == "":
		return nil, errors.New("an accepted risk needs an owner")
	case !dated:
		return nil, errors.New("an accepted risk needs a last day, written year first (2027-06-30) or with the month's name")
	case !time.Now().Before(last.AddDate(0, 0, 1)):
		return nil, fmt.Errorf("the last day, %s, has passed", last.Format(time.DateOnly))
	}
	a.FixRef, a.Expires = e.fixRef(fixes[0]), last.Format(time.DateOnly)
	return &a, store.Update(ctx, e.dir, func(tx *store.Tx) error {
		return tx.Accept(store.Acceptance{Fix: a.ID, Owner: a.Owner, Expires: a.Expires, Reason: a.Reason})
	})
}

// Withdraw takes back what Accept recorded.
func Withdraw(ctx context.Context, o Options, id string) error {
	id = strings.ToLower(strings.TrimSpace(id))
	accepted, err := o.accepted(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(accepted, func(a store.Acceptance) bool { return a.Fix == id }) {
		return fmt.Errorf("the workspace holds no acceptance of %q; one that stands in the site file is removed there", id)
	}
	return store.Update(ctx, o.Dir, func(tx *store.Tx) error { return tx.Withdraw(id) })
}

func (o Options) accepted(ctx context.Context) (accepted []store.Acceptance, err error) {
	err = store.View(ctx, o.Dir, func(tx *store.Tx) (err error) {
		accepted, err = tx.Accepted()
		return err
	})
	return accepted, err
}

// useAccepted applies the workspace's acceptances. One whose fix is gone has done its work, and is passed over.
func (e *Estate) useAccepted(accepted []store.Acceptance) {
	today := time.Now().UTC().Format(time.DateOnly)
	var ids []string
	for _, a := range accepted {
		ids = append(ids, a.Fix)
	}
	found := e.findFixes(ids)
	for _, a := range accepted {
		fixes := found[a.Fix]
		if len(fixes) > 0 && a.Expires < today {
			e.warnings = append(e.warnings, expired(a.Fix, a.Owner, a.Expires))
			continue
		}
		for _, f := range fixes {
			e.prices.accepted[f] = &Acceptance{e.fixRef(f), a.Owner, a.Expires, a.Reason}
		}
	}
}

func expired(fix, owner, last string) string {
	return fmt.Sprintf("The acceptance of %s by %s expired on %s, so the fix may be proposed again.", fix, owner, last)
}
