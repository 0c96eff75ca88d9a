package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"glacis/internal/report/draw"
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// How much of a long list is open to view. The rest is folded away, not left out.
const (
	shownGaps     = 4
	shownFalls    = 10
	shownTargets  = 6 // of each group
	shownFigures  = 2
	shownFindings = 10
	shownSources  = 10
)

// page is an analysis arranged for the templates.
type page struct {
	*workspace.Analysis
	Headline, Caveat, Period string
	// Entries counts all entries, and EntriesExposed those with a path.
	Entries, EntriesExposed int
	Now, After              tally
	// Worst is the likeliest path of all.
	Worst *pathView

	Gaps        folded[string]
	Falls       folded[fixView]
	FixViews    []fixView
	Groups      []targetGroup
	Figures     folded[draw.Figure]
	TopPaths    []*pathView
	TargetPaths []*pathView
	ClassViews  []classView
	FindingRows folded[findingView]
	SourceRows  folded[workspace.Source]
	Kinds       []kindCount

	domains look.Domains
	chosen  draw.Chosen
	cards   map[string]*pathView
}

// folded is a list whose end is folded away.
type folded[T any] struct{ Shown, Rest []T }

func fold[T any](list []T, shown int) folded[T] {
	if len(list) <= shown+1 { // a fold takes as much room as one row
		return folded[T]{Shown: list}
	}
	return folded[T]{list[:shown], list[shown:]}
}

type fixView struct {
	workspace.Fix
	Number int
	// Before is the risk before this fix, and Top the risk before all.
	Before, Top float64
	// Counted is set if it is known whom it cuts off.
	Counted bool
}

// Drop is how far the fix lowers the risk as it is printed, so that the figures add up.
func (f fixView) Drop() float64 { return (math.Round(10*f.Before) - math.Round(10*f.RiskAfter)) / 10 }

type findingView struct {
	workspace.Finding
	// Chosen is the number of its fix among the chosen, or 0.
	Chosen int
}

type kindCount struct {
	Kind  string
	Count int
}

func newPage(a *workspace.Analysis) (*page, error) {
	p := &page{
		Analysis: a, Period: period(a.Sources), Now: count(a.Targets), After: count(a.TargetsAfter),
		Gaps: fold(a.Warnings, shownGaps), SourceRows: fold(a.Sources, shownSources),
		chosen: draw.Choose(a.Fixes), domains: domainsOf(a), cards: map[string]*pathView{},
	}
	for _, c := range a.Classes {
		p.Entries += c.Entries
		p.EntriesExposed += c.Exposed
	}
	p.Headline, p.Caveat = p.headline(), p.caveat()
	p.arrangeFixes()
	err := p.arrangePaths()
	p.arrangeTargets()

	var findings []findingView
	for _, f := range a.Findings {
		view := findingView{Finding: f}
		if f.Fix != nil {
			view.Chosen = p.chosen[f.Fix.ID]
		}
		findings = append(findings, view)
	}
	p.FindingRows = fold(findings, shownFindings)

	for _, kind := range slices.Sorted(maps.Keys(a.Nodes)) {
		p.Kinds = append(p.Kinds, kindCount{kind, a.Nodes[kind]})
	}
	slices.SortStableFunc(p.Kinds, func(a, b kindCount) int { return cmp.Compare(b.Count, a.Count) })
	return p, err
}

func (p *page) arrangeFixes() {
	top := 0.0
	if p.Risk != nil {
		top = *p.Risk
	}
	before := top
	for i, f := range p.Fixes {
		p.FixViews = append(p.FixViews, fixView{Fix: f, Number: i + 1, Before: before, Top: top, Counted: len(p.Classes) > 0})
		before = f.RiskAfter
	}
	p.Falls = fold(p.FixViews, shownFalls)
}

// Joined reports whether some fix pays together with the next.
func (p *page) Joined() bool {
	return slices.ContainsFunc(p.Fixes, func(f workspace.Fix) bool { return f.WithNext })
}

// headline is the answer in one sentence. It claims no safety for what was not assessed.
func (p *page) headline() string {
	switch {
	case p.Risk == nil:
		return "The risk could not be assessed from this data"
	case len(p.Fixes) > 0 && p.RiskAfter != nil:
		return strings.ReplaceAll(fmt.Sprintf("%s the risk from %s to %s",
			look.Count(len(p.Fixes), "fix lowers", "fixes lower"), look.Risk(*p.Risk), look.Risk(*p.RiskAfter)), "<", "under ")
	case p.Now.Reached > 0:
		return fmt.Sprintf("An intruder can reach %s of %s", look.Number(p.Now.Reached), look.Count(len(p.Targets), "target", "targets"))
	case p.Now.NotAssessed > 0:
		return fmt.Sprintf("No path was found, but %s not be assessed", look.Count(p.Now.NotAssessed, "target could", "targets could"))
	}
	return "No path to a target was found in this data"
}

// caveat is what the headline's fall in risk must not hide: the worst path that stays, and what was not assessed.
func (p *page) caveat() string {
	if len(p.Fixes) == 0 {
		return ""
	}
	var sentences []string
	if p.After.Reached > 0 {
		sentences = append(sentences, fmt.Sprintf("After that, %s still within reach, and the worst path left is %s likely to work.",
			look.Count(p.After.Reached, "target is", "targets are"), look.Percent(p.After.Worst)))
	} else if len(p.TargetsAfter) > 0 {
		sentences = append(sentences, "After that, no path is left in the data that was collected.")
	}
	if p.Now.NotAssessed > 0 {
		sentences = append(sentences, look.Count(p.Now.NotAssessed, "target", "targets")+" could not be assessed.")
	}
	return strings.Join(sentences, " ")
}

// domainsOf gathers the domains in the names that the report shows most.
func domainsOf(a *workspace.Analysis) look.Domains {
	domains := look.Domains{}
	add := func(n *workspace.Node) {
		if n != nil && n.Kind == "Domain" {
			domains[strings.ToUpper(n.Name)] = true
		} else if n != nil && draw.Domain(*n) != "" {
			domains[strings.ToUpper(draw.Domain(*n))] = true
		}
	}
	for _, t := range a.Targets {
		add(&t.Node)
	}
	for _, path := range a.Paths {
		for _, s := range path.Steps {
			add(&s.From)
		}
	}
	for _, f := range a.Fixes {
		add(f.Who)
		add(f.Where)
	}
	return domains
}

// OneDomain reports whether names are clear without their domain.
func (p *page) OneDomain() bool { return len(p.domains) == 1 && p.Nodes["Domain"] <= 1 }

// period words the days on which the sources were collected. A source without a date says nothing of that.
func period(sources []workspace.Source) string {
	var days []time.Time
	for _, s := range sources {
		if s.Dated {
			days = append(days, s.Collected)
		}
	}
	if len(days) == 0 {
		return ""
	}
	first, last := look.Date(slices.MinFunc(days, time.Time.Compare)), look.Date(slices.MaxFunc(days, time.Time.Compare))
	if first == last {
		return last
	}
	return first + " to " + last
}
