package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Entry declares where an intrusion may start.
type Entry struct {
	Name   string   `yaml:"name"`
	Class  string   `yaml:"class"`
	Weight *float64 `yaml:"weight"`
}

// Target declares what must not be lost.
type Target struct {
	Name  string   `yaml:"name"`
	Group string   `yaml:"group"`
	Value *float64 `yaml:"value"`
}

// Tier is a set of nodes that nothing outside it should control.
type Tier struct {
	Name    At[string]   `yaml:"name"`
	Members []At[string] `yaml:"members"`
}

// TierZero is the name of the first tier.
const TierZero = "Tier Zero"

// declared is the class and the group of what the file adds without naming one.
const declared = "declared"

// find returns twin.None without an error for what a lenient file names in vain.
func (f *File) find(t *twin.Twin, name string, line int) (twin.NodeID, error) {
	n, err := t.Find(name)
	if err != nil && !f.lenient {
		return n, f.Errorf(line, "%w", err)
	}
	return n, nil
}

func (f *File) positive(what string, given *float64, otherwise float64, line int) (float64, error) {
	if given == nil {
		return otherwise, nil
	}
	if !(1e-9 <= *given && *given <= 1e12) {
		return 0, f.Errorf(line, "a %s must be a number above 0, and at most a trillion", what)
	}
	return *given, nil
}

// Ends returns the entries and targets: the defaults, unless the file drops them, with what it adds or adjusts.
func (f *File) Ends(t *twin.Twin, d attack.Defaults) (entries []attack.Entry, targets []attack.Target, err error) {
	for _, item := range f.Entries {
		n, err := f.find(t, item.Value.Name, item.Line)
		if err != nil {
			return nil, nil, err
		} else if n == twin.None {
			continue
		}
		e := attack.Entry{Node: n, Class: declared}
		if i := slices.IndexFunc(d.Entries, func(e attack.Entry) bool { return e.Node == n }); i >= 0 {
			e = d.Entries[i]
		}
		e.Class = cmp.Or(strings.ToLower(item.Value.Class), e.Class)
		if e.Weight, err = f.positive("weight", item.Value.Weight, e.Weight, item.Line); err != nil {
			return nil, nil, err
		}
		entries = append(entries, e)
	}
	for _, item := range f.Targets {
		n, err := f.find(t, item.Value.Name, item.Line)
		if err != nil {
			return nil, nil, err
		} else if n == twin.None {
			continue
		}
		target := attack.Target{Node: n, Group: declared}
		if i := slices.IndexFunc(d.Targets, func(t attack.Target) bool { return t.Node == n }); i >= 0 {
			target = d.Targets[i]
		}
		target.Group = cmp.Or(strings.ToLower(item.Value.Group), target.Group)
		if target.Value, err = f.positive("value", item.Value.Value, target.Value, item.Line); err != nil {
			return nil, nil, err
		}
		targets = append(targets, target)
	}
	// A scenario takes the first of two with the same state, so what the file says wins.
	if f.DefaultEntries == nil || *f.DefaultEntries {
		entries = append(entries, d.Entries...)
	}
	if f.DefaultTargets == nil || *f.DefaultTargets {
		targets = append(targets, d.Targets...)
	}
	return entries, targets, nil
}

// SharesOf returns the weights that the file gives to classes of these entries and groups of these targets.
func (f *File) SharesOf(entries []attack.Entry, targets []attack.Target) (map[string]float64, error) {
	shares := map[string]float64{}
	if len(f.Shares) == 0 {
		return shares, nil
	}
	known := map[string]bool{attack.Accounts: true, attack.Internet: true, attack.RemoteAccess: true, attack.Directory: true}
	for _, e := range entries {
		known[e.Class] = true
	}
	for _, t := range targets {
		known[t.Group] = true
	}
	for _, key := range slices.Sorted(maps.Keys(f.Shares)) {
		share := f.Shares[key]
		name, err := f.oneOf("class or group", key, slices.Sorted(maps.Keys(known)), share.Line)
		if err != nil {
			return nil, err
		}
		if shares[name], err = f.positive("share", &share.Value, 0, share.Line); err != nil {
			return nil, err
		}
	}
	return shares, nil
}

// TiersOf returns the names and members of the tiers, Tier Zero first.
func (f *File) TiersOf(t *twin.Twin) (names []string, members [][]twin.NodeID, err error) {
	const most = 100
	names, members = []string{TierZero}, make([][]twin.NodeID, 1)
	for _, tier := range f.Tiers {
		i := 0
		switch strings.ToLower(strings.ReplaceAll(tier.Name.Value, " ", "")) {
		case "tierzero", "tier0", "zero", "0":
		case "":
			return nil, nil, f.Errorf(slices.Concat(tier.Members, []At[string]{tier.Name})[0].Line, "a tier needs a name")
		default:
			if i = len(names); i > most {
				return nil, nil, f.Errorf(tier.Name.Line, "there may be %d tiers at most", most)
			}
			names, members = append(names, tier.Name.Value), append(members, nil)
		}
		for _, m := range tier.Members {
			n, err := f.find(t, m.Value, m.Line)
			if err != nil {
				return nil, nil, err
			} else if n != twin.None {
				members[i] = append(members[i], n)
			}
		}
	}
	return names, members, nil
}
