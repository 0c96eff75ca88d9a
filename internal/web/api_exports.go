package web

import (
	"bytes"
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"glacis/internal/report"
	"glacis/internal/web/guard"
	ws "glacis/internal/workspace"
)

type exporting struct {
	Ends
	Budget
	Tried
}

type download struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (a *api) addExports() {
	export := func(name, kind, summary string, write func(context.Context, io.Writer, *ws.Estate, ws.Question, []string) error) {
		op := a.operation("GET /export/"+name, summary, long)
		op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{kind: {Schema: &huma.Schema{}}}}}
		huma.Register(a, op, func(ctx context.Context, in *exporting) (*download, error) {
			var out bytes.Buffer
			e, err := a.live.Estate()
			if err == nil {
				err = write(ctx, &out, e, ws.Question{From: in.From, To: in.To, Top: ws.DefaultTop, Budget: in.Budget.Budget}, in.Fixes)
			}
			if err != nil {
				return nil, guard.ProblemOf(err)
			}
			return &download{kind, `attachment; filename="glacis-` + name + `"`, out.Bytes()}, nil
		})
	}
	export("report.html", "text/html", "The report", func(_ context.Context, w io.Writer, e *ws.Estate, q ws.Question, _ []string) error {
		analysis, err := e.Analyze(q)
		if err != nil {
			return err
		}
		analysis.Simulated = a.config.Simulated
		return report.HTML(w, analysis)
	})
	export("fixes.csv", "text/csv", "The named fixes, or else the best", func(_ context.Context, w io.Writer, e *ws.Estate, q ws.Question, ids []string) (err error) {
		var plan *ws.Plan
		if q.Top = 0; len(ids) > 0 {
			plan, err = e.WhatIf(ids, q)
		} else {
			plan, err = e.Fixes(q)
		}
		if err != nil {
			return err
		}
		return report.FixesCSV(w, plan.Fixes)
	})
	export("paths.svg", "image/svg+xml", "The likeliest paths, drawn", func(_ context.Context, w io.Writer, e *ws.Estate, q ws.Question, _ []string) error {
		found, err := e.Paths(q)
		if err != nil {
			return err
		}
		return report.PathsSVG(w, found.Paths)
	})
	for name, pick := range map[string]func(*ws.Story) func(io.Writer) error{
		"attack-flow.json": func(s *ws.Story) func(io.Writer) error { return s.AttackFlow },
		"navigator.json":   func(s *ws.Story) func(io.Writer) error { return s.Navigator("") },
	} {
		export(name, "application/json", "The likeliest paths, for another tool", func(ctx context.Context, w io.Writer, e *ws.Estate, q ws.Question, _ []string) error {
			story, err := e.PathStory(ctx, q)
			if err != nil {
				return err
			}
			return pick(story)(w)
		})
	}
}
