package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"glacis/internal/attack"
)

// prices is what each fix costs, and which are accepted risks.
type prices struct {
	byRemedy  []float64
	byFix     map[attack.FixID]float64
	accepted  map[attack.FixID]*Acceptance
	forbidden []bool // by the site's constraints; nil without any
}

// cost is +Inf for a fix that is not to be proposed.
func (p *prices) cost(f *attack.Fix, id attack.FixID) float64 {
	if p.accepted[id] != nil || p.forbidden != nil && p.forbidden[id] {
		return math.Inf(1)
	}
	return cmp.Or(p.byFix[id], p.byRemedy[f.Remedy], 1)
}

// nominal is the cost to show for a fix that the user asks about, even if it would never be proposed.
func (p *prices) nominal(f *attack.Fix, id attack.FixID) float64 {
	if cost := cmp.Or(p.byFix[id], p.byRemedy[f.Remedy], 1); !math.IsInf(cost, 1) {
		return cost
	}
	return 1
}

// findFixes returns the fixes that have any of these ids.
func (e *Estate) findFixes(ids []string) map[string][]attack.FixID {
	found, wanted := make(map[string][]attack.FixID, len(ids)), make(map[idNumber]string, len(ids))
	var maybe [1 << 12]bool // most fixes are turned away here, without a look at the map
	for _, id := range ids {
		if n, err := strconv.ParseUint(strings.TrimPrefix(id, "f-"), 16, 40); err == nil && idNumber(n).String() == id {
			wanted[idNumber(n)], maybe[n%uint64(len(maybe))] = id, true
		}
	}
	if len(wanted) == 0 {
		return found
	}
	for f, n := range e.fixNumbers() {
		if maybe[n%idNumber(len(maybe))] && wanted[n] != "" {
			found[wanted[n]] = append(found[wanted[n]], attack.FixID(f))
		}
	}
	return found
}

// fixesNamed returns the distinct fixes with these ids, which may be given as lists.
func (e *Estate) fixesNamed(ids []string) (fixes []attack.FixID, err error) {
	ids = strings.FieldsFunc(strings.ToLower(strings.Join(ids, ",")), func(r rune) bool { return r == ',' || r == ' ' })
	found := e.findFixes(ids)
	for _, id := range ids {
		if len(found[id]) == 0 {
			return nil, fmt.Errorf(`no fix has the id %q; "glacis fixes", "findings" and "paths" show the ids`, id)
		}
		if !slices.Contains(fixes, found[id][0]) {
			fixes = append(fixes, found[id]...)
		}
	}
	return fixes, nil
}

// readPrices applies the site file. An id that no fix has is no error there, since the fix may have been made.
func (e *Estate) readPrices() error {
	given, err := e.site.Prices(e.scenario.Table, time.Now())
	if err != nil {
		return err
	}
	p := &e.prices
	p.byRemedy, p.byFix, p.accepted = make([]float64, len(e.scenario.Table.Remedies)), map[attack.FixID]float64{}, map[attack.FixID]*Acceptance{}
	for i, r := range e.scenario.Table.Remedies {
		p.byRemedy[i] = r.Cost
	}
	for remedy, cost := range given.ByRemedy {
		p.byRemedy[remedy] = cost
	}
	priced := slices.Sorted(maps.Keys(given.ByID))
	ids := slices.Clone(priced)
	for _, a := range given.Accepted {
		ids = append(ids, a.Value.Fix)
	}
	found := e.findFixes(ids)
	fixesOf := func(id string, line int) []attack.FixID {
		if len(found[id]) == 0 {
			e.warnings = append(e.warnings, e.site.Errorf(line, "no fix has the id %s; it has been made, or is mistyped", id).Error()+".")
		}
		return found[id]
	}
	for _, id := range priced {
		for _, f := range fixesOf(id, given.ByID[id].Line) {
			p.byFix[f] = given.ByID[id].Value
		}
	}
	for _, a := range given.Accepted {
		for _, f := range fixesOf(a.Value.Fix, a.Line) {
			p.accepted[f] = &Acceptance{e.fixRef(f), a.Value.Owner, a.Value.Expires, a.Value.Reason}
		}
	}
	for _, a := range given.Expired {
		e.warnings = append(e.warnings, expired(a.Value.Fix, a.Value.Owner, a.Value.Expires))
	}
	return nil
}
