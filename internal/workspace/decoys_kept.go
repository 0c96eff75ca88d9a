package workspace

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"glacis/internal/decoy"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// KeptDecoys are the decoys that a workspace knows of.
type KeptDecoys struct {
	Deployed []Decoy `json:"deployed"`
	// Proposed are those of the last plan that are not deployed.
	Proposed []Decoy `json:"proposed"`
}

func decoysIn(tx *store.Tx) (*KeptDecoys, error) {
	k := &KeptDecoys{[]Decoy{}, []Decoy{}}
	return k, errors.Join(tx.Decoys(store.Deployed, &k.Deployed), tx.Decoys(store.Proposed, &k.Proposed))
}

// ListDecoys returns the deployed and the proposed decoys.
func ListDecoys(ctx context.Context, o Options) (k *KeptDecoys, err error) {
	err = store.View(ctx, o.Dir, func(tx *store.Tx) error {
		k, err = decoysIn(tx)
		return err
	})
	return k, err
}

// deployedDecoys returns none if they cannot be read. They then count as real, which errs on the safe side.
func (o Options) deployedDecoys(ctx context.Context) []Decoy {
	if k, err := ListDecoys(ctx, o); err == nil {
		return k.Deployed
	}
	return nil
}

func thingsOf(decoys []Decoy) (things []decoy.Thing) {
	for _, d := range decoys {
		things = append(things, d.Thing)
	}
	return things
}

func changeDecoys(ctx context.Context, o Options, change func(*KeptDecoys) error) (*KeptDecoys, error) {
	k, err := ListDecoys(ctx, o) // so that no workspace is made where there is none
	if err != nil {
		return nil, err
	}
	err = store.Update(ctx, o.Dir, func(tx *store.Tx) error {
		if k, err = decoysIn(tx); err != nil {
			return err
		}
		if err := change(k); err != nil {
			return err
		}
		k.Proposed = slices.DeleteFunc(k.Proposed, func(d Decoy) bool { return slices.ContainsFunc(k.Deployed, d.samePlace) })
		return errors.Join(tx.SetDecoys(store.Deployed, k.Deployed), tx.SetDecoys(store.Proposed, k.Proposed))
	})
	return k, err
}

// Propose keeps a plan's decoys in place of those proposed before. A failure to do so becomes one of its warnings.
func Propose(ctx context.Context, o Options, plan *DecoyPlan) {
	if _, err := changeDecoys(ctx, o, func(k *KeptDecoys) error {
		k.Proposed = slices.Clone(plan.Decoys)
		return nil
	}); err != nil {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("The plan could not be kept, so it cannot be exported or marked as deployed: %v.", err))
	}
}

// named returns the decoys with these names: their own, or their places'.
func named(decoys []Decoy, names []string, list store.DecoyList) (found []Decoy, err error) {
	for _, name := range names {
		fits := slices.DeleteFunc(slices.Clone(decoys), func(d Decoy) bool {
			short := (&twin.Node{Name: d.Name, Kind: d.Kind}).ShortName()
			return !d.isCalled(name) && !slices.ContainsFunc([]string{d.ID, d.Name, short}, func(s string) bool { return strings.EqualFold(s, name) })
		})
		if len(fits) != 1 {
			return nil, fmt.Errorf(`%q names %d of the %s decoys; "glacis decoys list" shows their names`, name, len(fits), list)
		}
		if !slices.ContainsFunc(found, fits[0].samePlace) {
			found = append(found, fits[0])
		}
	}
	return found, nil
}

// DeployDecoys records that these proposed decoys, or all if none is named, have been set up.
func DeployDecoys(ctx context.Context, o Options, names []string) (*KeptDecoys, error) {
	return changeDecoys(ctx, o, func(k *KeptDecoys) error {
		if len(k.Proposed) == 0 {
			return errors.New(`no decoy is proposed; run "glacis decoys" first`)
		}
		chosen, err := named(k.Proposed, names, store.Proposed)
		if len(names) == 0 {
			chosen = k.Proposed
		}
		for _, d := range chosen {
			d.Deployed = true
			k.Deployed = append(k.Deployed, d)
		}
		return err
	})
}

// RetireDecoys records that these deployed decoys have been taken away.
func RetireDecoys(ctx context.Context, o Options, names []string) (*KeptDecoys, error) {
	return changeDecoys(ctx, o, func(k *KeptDecoys) error {
		gone, err := named(k.Deployed, names, store.Deployed)
		k.Deployed = slices.DeleteFunc(k.Deployed, func(d Decoy) bool { return slices.ContainsFunc(gone, d.samePlace) })
		return err
	})
}

// Configurations returns an OpenCanary configuration for each service decoy, by the path that it should have.
// A valid address replaces the decoys' own, and the offset is added to their ports.
func (k *KeptDecoys) Configurations(address netip.Addr, offset int) (files map[string][]byte, err error) {
	if len(k.Deployed)+len(k.Proposed) == 0 {
		return nil, errors.New(`there are no decoys to export; run "glacis decoys" first`)
	}
	files = map[string][]byte{}
	for _, d := range slices.Concat(k.Deployed, k.Proposed) {
		if d.Type == decoy.Service && filepath.IsLocal(d.Label) {
			if files[filepath.Join(d.Label, "opencanary.conf")], err = d.OpenCanary(address, offset); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
