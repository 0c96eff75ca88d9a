package report

import (
	"fmt"
	"slices"
	"strings"

	"glacis/internal/report/draw"
	"glacis/internal/workspace"
)

const (
	drawnPaths  = 20
	figureWidth = 1200 // a figure this wide shrinks to the page with its text still legible
	chainLength = 9
)

// pathView is a path as a card that opens to its steps.
type pathView struct {
	workspace.Path
	Anchor string
	// Number is its rank among the top paths, or 0.
	Number int
	// Fix is the number of the first chosen fix that cuts it, or 0.
	Fix int
	// Stays is set if fixes were chosen and none cuts it.
	Stays bool
	// Drawing is set where the path is drawn by itself.
	Drawing   *draw.Drawing
	StepViews []stepView
}

type stepView struct {
	workspace.Step
	// Fix is the number of the first chosen fix that cuts it, or 0, and Others are its other fixes.
	Fix    int
	Action string
	Others []workspace.FixRef
}

type classView struct {
	workspace.EntryClass
	Views []*pathView
}

func (p *page) arrangePaths() (err error) {
	for i, path := range p.Paths {
		view := p.card(path)
		view.Number = i + 1
		p.TopPaths = append(p.TopPaths, view)
	}
	for _, c := range p.Classes {
		if len(p.Classes) == 1 && len(c.Paths) == 0 {
			break // the summary has said it all
		}
		class := classView{EntryClass: c}
		for _, path := range c.Paths {
			view := p.card(path)
			if view.Drawing, err = draw.Fit(draw.Merge([]workspace.Path{path}, p.chosen), figureWidth); err != nil {
				return err
			}
			class.Views = append(class.Views, view)
		}
		p.ClassViews = append(p.ClassViews, class)
	}
	figures, err := draw.Figures(p.Paths[:min(len(p.Paths), drawnPaths)], p.chosen, figureWidth)
	p.Figures = fold(figures, shownFigures)
	return err
}

// card makes the card of a path, and remembers the first card of each path for others to link to.
func (p *page) card(path workspace.Path) *pathView {
	view := &pathView{Path: path, Fix: p.chosen.First(path.Steps...)}
	view.Stays = view.Fix == 0 && len(p.Fixes) > 0
	for _, s := range path.Steps {
		step := stepView{Step: s, Fix: p.chosen.First(s)}
		for _, f := range s.Fixes {
			if step.Fix > 0 && p.chosen[f.ID] == step.Fix {
				step.Action = f.Action
			} else {
				step.Others = append(step.Others, f)
			}
		}
		view.StepViews = append(view.StepViews, step)
	}
	if key := pathKey(path); p.cards[key] == nil {
		view.Anchor = fmt.Sprint("path-", len(p.cards)+1)
		p.cards[key] = view
	}
	return view
}

// cardLike returns a card that is already made for the path, or for a top path as likely to the same target, or nil.
func (p *page) cardLike(path workspace.Path) *pathView {
	for _, top := range p.TopPaths {
		if top.To.ID == path.To.ID && top.Likelihood == path.Likelihood {
			return p.cards[pathKey(top.Path)]
		}
	}
	return p.cards[pathKey(path)]
}

func pathKey(path workspace.Path) string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q%q", path.From.ID, path.To.ID)
	for _, s := range path.Steps {
		fmt.Fprintf(&key, "%q%q%q", s.From.ID, s.Kind, s.To.ID)
	}
	return key.String()
}

// Via names the nodes that the main line passes between its ends, with the middle of a long line left out.
func (v *pathView) Via() []string {
	var names []string
	last := v.From.ID
	for _, s := range v.Steps {
		if !s.Side && s.To.ID != last && s.To.ID != v.To.ID {
			names, last = append(names, draw.Name(s.To)), s.To.ID
		}
	}
	if over := len(names) - chainLength; over > 1 {
		const head = chainLength / 2
		names = append(append(names[:head:head], fmt.Sprintf("%d more", over)), names[head+over:]...)
	}
	return names
}

// Others are the named entries that have the path beside its own.
func (v *pathView) Others() []workspace.Node {
	return slices.DeleteFunc(slices.Clone(v.Alike), func(n workspace.Node) bool { return n.ID == v.From.ID })
}

// ranks words positions from 0 as ranks from 1, with a run as its ends: "1–4, 7".
func ranks(positions []int) string {
	var runs []string
	for i := 0; i < len(positions); i++ {
		first := positions[i]
		for i+1 < len(positions) && positions[i+1] == positions[i]+1 {
			i++
		}
		run := fmt.Sprint(first + 1)
		if positions[i] > first {
			run += fmt.Sprint("–", positions[i]+1)
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ", ")
}
