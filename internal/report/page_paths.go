package report

import (
	"fmt"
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
	Fix       int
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
	Views   []*pathView
	Figures []draw.Figure
}

func (p *page) arrangePaths() (err error) {
	for i, path := range p.Paths {
		view := p.card(path)
		view.Number = i + 1
		p.TopPaths = append(p.TopPaths, view)
	}
	for _, c := range p.Classes {
		class := classView{EntryClass: c}
		for _, path := range c.Paths {
			class.Views = append(class.Views, p.card(path))
		}
		if class.Figures, err = p.figures(c.Paths); err != nil {
			return err
		}
		p.ClassViews = append(p.ClassViews, class)
	}
	figures, err := p.figures(p.Paths)
	p.Figures = fold(figures, shownFigures)
	return err
}

func (p *page) figures(paths []workspace.Path) ([]draw.Figure, error) {
	return draw.Figures(paths[:min(len(paths), drawnPaths)], p.chosen, figureWidth)
}

// card makes the card of a path, and remembers the first card of each path for others to link to.
func (p *page) card(path workspace.Path) *pathView {
	view := &pathView{Path: path, Fix: p.chosen.First(path.Steps...)}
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
