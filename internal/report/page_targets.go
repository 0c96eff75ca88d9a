package report

import (
	"cmp"
	"slices"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// targetCards is how many targets' worst paths are told step by step, beyond those in open view and the top paths.
const targetCards = 40

type targetGroup struct {
	Name string
	folded[targetView]
	// Tally is of the whole group, and RestTally of the part that is folded away.
	Tally, RestTally tally
}

type targetView struct {
	workspace.Target
	// After is the target once the fixes are made, if there are any.
	After *workspace.Target
	// Anchor is that of the card of its worst path, if there is one.
	Anchor string
}

// tally counts targets by state. Reached counts those with a known path, assessed in full or not.
type tally struct {
	Exposed, NotAssessed, NoKnownPath, Reached int
	Worst                                      float64
}

func count(targets []workspace.Target) tally {
	var t tally
	for _, target := range targets {
		switch target.Status {
		case workspace.Exposed:
			t.Exposed++
		case workspace.NoKnownPath:
			t.NoKnownPath++
		default:
			t.NotAssessed++
		}
		if worst(target) > 0 {
			t.Reached++
			t.Worst = max(t.Worst, worst(target))
		}
	}
	return t
}

func (t tally) String() string {
	var parts []string
	add := func(n int, state string) {
		if n > 0 {
			parts = append(parts, look.Number(n)+" "+state)
		}
	}
	add(t.Exposed, workspace.Exposed)
	add(t.NotAssessed, workspace.NotAssessed)
	add(t.NoKnownPath, "with "+workspace.NoKnownPath)
	return strings.Join(parts, ", ")
}

func worst(t workspace.Target) float64 {
	if t.Worst == nil {
		return 0
	}
	return *t.Worst
}

// Likelihood is that of the worst path, or 0 if none is known.
func (t targetView) Likelihood() float64 { return worst(t.Target) }

// Left is the likelihood of the worst path after the fixes, or 0 if none is known.
func (t targetView) Left() float64 { return worst(*t.After) }

// worstFirst puts targets with a path first, and those that were not assessed before those that were found closed.
func worstFirst(a, b workspace.Target) int {
	closed := func(t workspace.Target) int {
		if t.Status == workspace.NoKnownPath {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(worst(b), worst(a)), cmp.Compare(closed(a), closed(b)), cmp.Compare(b.ExposedShare, a.ExposedShare))
}

func (p *page) arrangeTargets() {
	after := map[string]*workspace.Target{}
	if len(p.Fixes) > 0 {
		for i, t := range p.TargetsAfter {
			after[t.ID] = &p.TargetsAfter[i]
		}
	}
	var names []string
	groups := map[string][]workspace.Target{}
	for _, t := range slices.SortedStableFunc(slices.Values(p.Targets), worstFirst) {
		if groups[t.Group] == nil {
			names = append(names, t.Group)
		}
		groups[t.Group] = append(groups[t.Group], t)
	}
	for _, name := range names {
		targets := groups[name]
		var views []targetView
		for i, t := range targets {
			view := targetView{Target: t, After: after[t.ID]}
			if t.WorstPath != nil {
				card := p.cardLike(*t.WorstPath)
				if card == nil && (i <= shownTargets || len(p.TargetPaths) < targetCards) {
					card = p.card(*t.WorstPath)
					p.TargetPaths = append(p.TargetPaths, card)
				}
				if card != nil {
					view.Anchor, view.WorstPath = card.Anchor, &card.Path
				}
				p.Worst = cmp.Or(p.Worst, card)
			}
			views = append(views, view)
		}
		group := targetGroup{Name: name, folded: fold(views, shownTargets), Tally: count(targets)}
		group.RestTally = count(targets[len(group.Shown):])
		p.Groups = append(p.Groups, group)
	}
}
