package web

import (
	"cmp"
	"context"
	"net/http"

	"glacis/internal/nn"
	"glacis/internal/web/guard"
	ws "glacis/internal/workspace"
)

// mostPaths bounds how far one can page through the paths, each of which takes a search.
const mostPaths = 1000

func unwatched(string, nn.Progress) {}

type nodePage struct {
	Node string `query:"node" required:"true" minLength:"1" maxLength:"1000" doc:"A name, id or address"`
	Page
}

// Tried is a set of fixes.
type Tried struct {
	Fixes []string `query:"fix,explode" maxItems:"100" doc:"The id of a fix; may be repeated"`
}

// Seen is what an intruder has done.
type Seen struct {
	Techniques []string `query:"technique,explode" maxItems:"1000" doc:"An id or name; may be repeated, the oldest first"`
	Asset      string   `query:"asset" maxLength:"1000" doc:"Where the intruder is"`
	Depth      int      `query:"depth" minimum:"0" maximum:"10"`
}

// Placing shapes a plan of decoys.
type Placing struct {
	Count  int      `query:"count" minimum:"0" maximum:"200" doc:"How many decoys; 0 for four, or as many as are deployed"`
	Alerts []string `query:"alert,explode" maxItems:"100" doc:"Where the intruder was seen, the oldest first"`
}

func (p Placing) question() ws.DecoyQuestion {
	q := ws.NewDecoyQuestion()
	q.Options.Budget, q.Alerts, q.KeepCount = cmp.Or(p.Count, q.Options.Budget), p.Alerts, p.Count == 0
	return q
}

func (e Ends) question(top int) ws.Question { return ws.Question{From: e.From, To: e.To, Top: top} }

func (a *api) addQuestions() {
	type (
		none    = struct{}
		estate  = *ws.Estate
		request = context.Context
	)
	scored := func(r *ws.Ranking) *[]ws.Scored { return &r.Nodes }
	ask(a, "GET /status", "What is known, and what is missing", question, func(_ request, e estate, _ *none) (*ws.Status, error) { return e.Status(), nil })
	ask(a, "GET /risk", "The risk, and each target's worst path", question, func(_ request, e estate, in *Ends) (*ws.Summary, error) { return e.Summary(in.question(0)) })
	ask(a, "GET /paths", "The likeliest paths", question, func(_ request, e estate, in *struct {
		Ends
		Page
	}) (*ws.Paths, error) {
		if in.Offset+in.Limit > mostPaths {
			return nil, guard.Errorf(http.StatusUnprocessableEntity, "only the first %d paths are listed; narrow the question with from or to", mostPaths)
		}
		return pageOf(in.Page, func(top int) (*ws.Paths, error) { return e.Paths(in.question(top)) }, func(p *ws.Paths) *[]ws.Path { return &p.Paths })
	})
	ask(a, "GET /fixes", "The fixes that lower the risk most", long, func(_ request, e estate, in *struct {
		Ends
		Budget
	}) (*ws.Plan, error) {
		return e.Fixes(ws.Question{From: in.From, To: in.To, Budget: in.Budget.Budget})
	})
	ask(a, "GET /whatif", "The risk after some fixes", question, func(_ request, e estate, in *struct {
		Ends
		Tried
	}) (*ws.Plan, error) {
		return e.WhatIf(in.Fixes, in.question(0))
	})
	ask(a, "GET /findings", "All that crosses into a protected tier", question, func(_ request, e estate, in *Page) (*ws.Findings, error) {
		return pageOf(*in, func(top int) (*ws.Findings, error) { return e.Findings(ws.Question{Top: top}), nil }, func(f *ws.Findings) *[]ws.Finding { return &f.Findings })
	})
	ask(a, "GET /impact", "Where an intruder at a node ends up", question, func(_ request, e estate, in *nodePage) (*ws.Ranking, error) {
		return pageOf(in.Page, func(top int) (*ws.Ranking, error) { return e.Impact(ws.Question{From: in.Node, Top: top}) }, scored)
	})
	ask(a, "GET /origin", "The entries that lead to a node", question, func(_ request, e estate, in *nodePage) (*ws.Ranking, error) {
		return pageOf(in.Page, func(top int) (*ws.Ranking, error) { return e.Origin(ws.Question{To: in.Node, Top: top}) }, scored)
	})
	ask(a, "GET /search", "Nodes by a part of their name, id or address", question, func(_ request, e estate, in *struct {
		Text string `query:"q" maxLength:"1000"`
		Page
	}) (*ws.Matches, error) {
		return pageOf(in.Page, func(top int) (*ws.Matches, error) { return e.Search(in.Text, top), nil }, func(m *ws.Matches) *[]ws.Node { return &m.Nodes })
	})
	ask(a, "GET /assets", "Hosts with their ATT&CK asset types", question, func(ctx request, e estate, in *Page) (*ws.Assets, error) {
		return pageOf(*in, func(top int) (*ws.Assets, error) { return e.Assets(ctx, ws.Question{Top: top}) }, func(all *ws.Assets) *[]ws.Asset { return &all.Assets })
	})
	ask(a, "GET /mitigations", "The mitigations that could be made", long, func(_ request, e estate, in *Page) (*ws.Controls, error) {
		return pageOf(*in, func(top int) (*ws.Controls, error) { return e.Controls(top), nil }, func(c *ws.Controls) *[]ws.Control { return &c.Controls })
	})
	route(a, "GET /next", "The techniques that may follow", question, func(ctx request, in *struct {
		Seen
		Page
	}) (*ws.Forecast, error) {
		return pageOf(in.Page, func(top int) (*ws.Forecast, error) {
			q := ws.NextQuestion{Techniques: in.Techniques, Asset: in.Asset, Depth: in.Depth, Top: top}
			if e := a.live.Latest(); e != nil {
				return e.Next(ctx, q)
			}
			return ws.Next(ctx, a.live.Options(), q)
		}, func(f *ws.Forecast) *[]ws.Prediction { return &f.Techniques })
	})
	ask(a, "GET /decoys/plan", "Where decoys should go", long, func(ctx request, e estate, in *Placing) (*ws.DecoyPlan, error) {
		return e.Decoys(ctx, in.question(), nil)
	})
	route(a, "GET /decoys", "The deployed and the proposed decoys", question, func(ctx request, _ *none) (*ws.KeptDecoys, error) { return ws.ListDecoys(ctx, a.live.Options()) })
	ask(a, "GET /simulate/decoys", "Simulated intruders against the decoys", long, func(ctx request, e estate, in *struct {
		Placing
		Episodes int `query:"episodes" minimum:"1" maximum:"10000" default:"500"`
	}) (*ws.Simulation, error) {
		q := ws.NewSimulationQuestion()
		q.DecoyQuestion, q.Episodes, q.NoSweeps = in.question(), in.Episodes, true
		return e.Simulate(ctx, q, unwatched)
	})
	ask(a, "GET /simulate/fixes", "Simulated intruders with and without a plan", long, func(ctx request, e estate, in *struct {
		Budget
		Tried
	}) (*ws.Validation, error) {
		q := ws.NewValidationQuestion()
		q.Budget, q.Fixes = in.Budget.Budget, in.Fixes
		return e.Validate(ctx, q, unwatched)
	})
	route(a, "GET /trend", "The risk as of each import", long, func(request, *none) ([]ws.Moment, error) { return a.live.Trend() })
	route(a, "GET /diff", "What changed between two imports", long, func(_ request, in *struct {
		Since int `query:"since" minimum:"0" doc:"An import's number; 0 for the last but one"`
		Until int `query:"until" minimum:"0" doc:"0 for the last"`
	}) (*ws.Diff, error) {
		return a.live.Compare(in.Since, in.Until, ws.DefaultTop)
	})
	route(a, "GET /intel", "The chain from a CVE, CWE, CAPEC, technique or product", long, func(ctx request, in *struct {
		Text string `query:"q" required:"true" minLength:"1" maxLength:"1000"`
	}) (*ws.Chain, error) {
		return ws.Show(ctx, in.Text, ws.DefaultTop, a.live.Options())
	})
	route(a, "GET /intel/predict", "The weaknesses and techniques of a described vulnerability", long, func(ctx request, in *struct {
		Text string `query:"description" required:"true" minLength:"1" maxLength:"10000"`
	}) (*ws.LinkPredictions, error) {
		return ws.PredictLinks(ctx, a.live.Options(), nil, in.Text, ws.DefaultTop)
	})
	route(a, "GET /matrix", "The techniques that are possible, seen and expected", question, func(ctx request, _ *none) (*ws.Matrix, error) { return a.desk.Matrix(ctx) })
	route(a, "GET /models", "The models, with their scores", question, func(ctx request, _ *none) (*ws.Models, error) { return a.live.Models(ctx) })
	route(a, "GET /audit", "Who changed what", change, func(ctx request, in *Page) (*ws.AuditLog, error) {
		return ws.ReadAudit(ctx, a.live.Options(), in.Offset, in.Limit)
	})
}
