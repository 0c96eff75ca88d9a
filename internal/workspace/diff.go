package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Diff is what changed between two imports.
type Diff struct {
	Risk      *float64 `json:"risk"`
	RiskAfter *float64 `json:"risk_after"`
	Before    Moment   `json:"before"`
	After     Moment   `json:"after"`

	// The change in risk is the sum of these two. Risk is a mean over entries, so new harmless accounts lower it with
	// nothing fixed. ExposureChange is the change among the entries that both imports have; the rest is AccountsChange.
	ExposureChange float64 `json:"exposure_change"`
	AccountsChange float64 `json:"accounts_change"`
	EntriesAdded   int     `json:"entries_added"`
	EntriesRemoved int     `json:"entries_removed"`
	// NewlyExposed and NoLongerExposed count among the entries that both imports have.
	NewlyExposed    int `json:"newly_exposed"`
	NoLongerExposed int `json:"no_longer_exposed"`

	// NewInTierZero are the accounts that have joined it. They stop being entries, which lowers the risk and fixes nothing.
	NewInTierZero []Node `json:"new_in_tier_zero"`

	// A path is new or fixed if the other import lacks one of its steps. It is not seen if it rests on a fact that the
	// newer collection neither saw nor disproved, and then it still counts.
	New           []Path    `json:"new_paths"`
	Fixed         []Path    `json:"fixed_paths"`
	NotSeen       []Path    `json:"not_seen_paths"`
	NewFindings   []Finding `json:"new_findings"`
	FixedFindings []Finding `json:"fixed_findings"`
	Warnings      []string  `json:"warnings"`
}

// comparedPaths is how many of each import's likeliest paths are compared. Findings are compared in full.
const comparedPaths = 300

// Compare returns what changed from one import to another. Zero stands for the one before, and for the latest.
func Compare(ctx context.Context, since, until, top int, o Options) (*Diff, error) {
	h, err := openHistory(ctx, o)
	if err != nil {
		return nil, err
	}
	until = cmp.Or(until, h.imports[len(h.imports)-1])
	if at := slices.Index(h.imports, until); since == 0 && at == 0 {
		return nil, errors.New("there is no earlier import to compare with")
	} else if since == 0 && at > 0 {
		since = h.imports[at-1]
	}
	var estates [2]*Estate
	for i, number := range []int{until, since} {
		if !slices.Contains(h.imports, number) {
			return nil, fmt.Errorf(`there is no import %d; "glacis status" lists them`, number)
		}
		if estates[i], err = h.asOf(number); err != nil {
			return nil, err
		}
	}
	after, before := estates[0], estates[1]
	was, is := before.scenario.Assess(), after.scenario.Assess()
	d := &Diff{Before: before.moment(since, was), After: after.moment(until, is), Warnings: after.Warnings()}
	d.Risk, d.RiskAfter = d.Before.Risk, d.After.Risk
	d.compareEntries(before, after, was, is)

	promoted := after.promotedSince(before)
	d.NewInTierZero = []Node{}
	for _, n := range promoted {
		d.NewInTierZero = append(d.NewInTierZero, after.node(n))
	}
	var kept []Path
	d.Fixed, _ = before.pathsBeside(after, promoted)
	d.New, kept = after.pathsBeside(before, nil)
	d.NotSeen = slices.DeleteFunc(kept, func(p Path) bool { return !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Stale }) })
	d.New, d.Fixed, d.NotSeen = first(d.New, top), first(d.Fixed, top), first(d.NotSeen, top)
	old, current := before.Findings(Question{}).Findings, after.Findings(Question{}).Findings
	d.NewFindings, d.FixedFindings = without(current, old), without(old, current)
	d.FixedFindings = slices.DeleteFunc(d.FixedFindings, func(f Finding) bool {
		return f.From != nil && slices.ContainsFunc(d.NewInTierZero, func(n Node) bool { return n.ID == f.From.ID })
	})
	return d, nil
}

func (d *Diff) compareEntries(before, after *Estate, was, is attack.Assessment) {
	position := make(map[string]int, len(was.Entries))
	for i, entry := range before.scenario.Entries {
		position[before.twin.Nodes[entry.Node].ID] = i
	}
	common := 0
	for j, entry := range after.scenario.Entries {
		i, ok := position[after.twin.Nodes[entry.Node].ID]
		if !ok {
			continue
		}
		common++
		d.ExposureChange += before.scenario.Entries[i].Weight * (is.Entries[j].Risk - was.Entries[i].Risk)
		if had, has := was.Entries[i].Targets > 0, is.Entries[j].Targets > 0; has && !had {
			d.NewlyExposed++
		} else if had && !has {
			d.NoLongerExposed++
		}
	}
	d.EntriesAdded, d.EntriesRemoved = len(is.Entries)-common, len(was.Entries)-common
	change := func(x float64) float64 { return cmp.Or(math.Round(x*1e7)/1e7, 0) }
	d.ExposureChange, d.AccountsChange = change(d.ExposureChange), change(is.Risk-was.Risk-d.ExposureChange)
}

// promotedSince returns the enabled accounts of Tier Zero that were outside it, or did not exist.
func (e *Estate) promotedSince(before *Estate) []twin.NodeID {
	return slices.DeleteFunc(slices.Clone(e.directory.Admins), func(n twin.NodeID) bool {
		then, ok := before.twin.ByID(e.twin.Nodes[n].ID)
		return ok && before.directory.Tier[then] == 0
	})
}

// pathsBeside parts the estate's likeliest paths into those that the other estate lacks and those that it has too.
// Of look-alike entries, each is judged by itself. The promoted count as entries of the other.
func (e *Estate) pathsBeside(other *Estate, promoted []twin.NodeID) (own, shared []Path) {
	own, shared = []Path{}, []Path{}
	there := func(n twin.NodeID) twin.NodeID {
		if m, ok := other.twin.ByID(e.twin.Nodes[n].ID); ok {
			return m
		}
		return twin.None
	}
	isEntry, steps := map[twin.NodeID]bool{}, other.scenario.NewStepIndex()
	for _, entry := range other.scenario.Entries {
		isEntry[entry.Node] = true
	}
	for _, n := range promoted {
		isEntry[n] = true
	}
	for _, p := range e.scenario.Paths(comparedPaths) {
		var parts [2][]twin.NodeID // the entries that lack the path there, and those that have it
		for _, start := range p.Alike {
			end := func(n twin.NodeID) twin.NodeID {
				if n == p.From {
					n = start
				}
				return there(n)
			}
			if isEntry[there(start)] && !slices.ContainsFunc(p.Hops, func(h attack.Hop) bool {
				return !steps.Has(end(h.From), end(h.To), e.scenario.Table.Kinds[e.scenario.Step(h.Step).Kind].Name)
			}) {
				parts[1] = append(parts[1], start)
			} else {
				parts[0] = append(parts[0], start)
			}
		}
		for i, list := range []*[]Path{&own, &shared} {
			if len(parts[i]) > 0 {
				*list = append(*list, e.path(e.scenario.Among(p, parts[i])))
			}
		}
	}
	return own, shared
}

func without(findings, others []Finding) []Finding {
	known := map[string]bool{}
	for _, f := range others {
		known[f.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return known[f.ID] })
}
