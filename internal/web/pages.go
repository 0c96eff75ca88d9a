package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"glacis/internal/report"
	"glacis/internal/web/guard"
	ws "glacis/internal/workspace"
)

// rows is how many of a list a page shows.
const rows = 50

// visit is a request for a page, with the view that is being filled for it.
type visit struct {
	*report.View
	*Server
	ctx context.Context
	id  string
}

// number returns a parameter, or the usual value if it is none between 0 and most.
func (v visit) number(name string, usual, most int) int {
	if n, err := strconv.Atoi(v.Query.Get(name)); err == nil && n >= 0 && n <= most {
		return n
	}
	return usual
}

func (s *Server) addPages() {
	for _, p := range []struct {
		path, name, title string
		rule              guard.Rule
		fill              func(visit) error
	}{
		{"/{$}", "overview", "Overview", question, withEstate(overview)},
		{"/paths", "explorer", "Paths", question, withEstate(explorer)},
		{"/fixes", "planner", "Fixes", question, withEstate(planner)},
		{"/decoys", "placer", "Decoys", question, withEstate(placer)},
		{"/search", "search", "Search", question, withEstate(search)},
		{"/node", "node-page", "Node", question, withEstate(node)},
		{"/incidents", "incident-list", "Incidents", question, incidents},
		{"/incidents/{id}", "incident", "Incident", question, incident},
		{"/alerts", "alerts", "Alerts and sensors", question, alerts},
		{"/threats", "threats", "Threats", question, threats},
		{"/models", "models", "Models", question, func(v visit) (err error) { v.Models, err = v.live.Models(v.ctx); return err }},
		{"/data", "data", "Data", question, data},
		{"/{missing}", "nothing", "Not found", question, func(visit) error { return guard.Errorf(http.StatusNotFound, "there is no such page") }},
	} {
		s.mux.Handle("GET "+p.path, s.measured("GET "+p.path, signedIn(s.guard.Require(p.rule, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			who, status := guard.Who(r.Context()), http.StatusOK
			v := visit{&report.View{Name: p.name, Title: p.title, User: who.Name, Admin: who.May(ws.RoleAdmin), Query: r.URL.Query(), Demo: s.config.Simulated},
				s, r.Context(), r.PathValue("id")}
			v.Offset, v.Rows = v.number("offset", 0, 1<<30), rows
			var err error
			if v.Open, err = s.desk.Incidents(v.ctx, "open", 0, 5); err == nil {
				err = p.fill(v)
			}
			if v.Empty = errors.Is(err, ws.ErrEmpty); err != nil && !v.Empty {
				problem := guard.ProblemOf(err)
				v.Problem, v.Suggestions, status = problem.Detail, problem.Suggestions, problem.Status
			}
			show(w, status, v.View)
		})))))
	}
}

func show(w http.ResponseWriter, status int, v *report.View) {
	var page bytes.Buffer
	if err := report.App(&page, v); err != nil {
		guard.Refuse(w, guard.Errorf(http.StatusInternalServerError, "the page cannot be drawn: %v", err))
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w)
}

func withEstate(fill func(visit, *ws.Estate) error) func(visit) error {
	return func(v visit) error {
		e, err := v.live.Estate()
		if err != nil {
			return err
		}
		v.Analysis = &ws.Analysis{Plan: ws.Plan{Summary: e.Status().Summary}}
		return fill(v, e)
	}
}

func overview(v visit, e *ws.Estate) (err error) {
	plan, err := e.Fixes(ws.Question{Budget: ws.DefaultBudget})
	if err != nil {
		return err
	}
	v.Analysis.Plan = *plan
	v.Analysis.Trend, err = v.live.Trend()
	return err
}

func explorer(v visit, e *ws.Estate) error {
	found, err := e.Paths(ws.Question{From: v.Query.Get("from"), To: v.Query.Get("to"), Top: max(v.number("top", ws.DefaultTop, rows), 1)})
	if err == nil {
		v.Analysis.Paths, v.Analysis.Model = found.Paths, found.Model
	}
	return err
}

func planner(v visit, e *ws.Estate) error {
	plan, err := e.Fixes(ws.Question{Budget: float64(v.number("budget", ws.DefaultBudget, ws.MostBudget))})
	if err != nil {
		return err
	}
	findings := e.Findings(ws.Question{Top: rows})
	v.Analysis.Plan, v.Analysis.Findings, v.Analysis.FindingCount = *plan, findings.Findings, findings.Total
	if ticked := v.Query["fix"]; len(ticked) > 0 {
		if v.Tried, err = e.Tick(plan, ticked[:min(len(ticked), 100)]); err != nil {
			return err
		}
		v.Extra = slices.DeleteFunc(slices.Clone(v.Tried.Fixes), func(f ws.Fix) bool {
			return slices.ContainsFunc(plan.Fixes, func(planned ws.Fix) bool { return planned.ID == f.ID })
		})
	}
	return nil
}

func placer(v visit, e *ws.Estate) (err error) {
	if count := v.number("count", 0, 200); count > 0 {
		v.Analysis.Decoys, err = e.Decoys(v.ctx, Placing{Count: count}.question(), nil)
	} else {
		v.Analysis.Decoys, err = e.StandingDecoys(v.ctx)
	}
	if err == nil {
		v.Kept, err = ws.ListDecoys(v.ctx, v.live.Options())
	}
	return err
}

func search(v visit, e *ws.Estate) error {
	v.Matches = e.Search(v.Query.Get("q"), v.Offset+rows)
	v.Matches.Nodes = v.Matches.Nodes[min(v.Offset, len(v.Matches.Nodes)):]
	return nil
}

func node(v visit, e *ws.Estate) error {
	n, err := e.Find(v.Query.Get("id"))
	if err != nil {
		return err
	}
	origin := make(chan error, 1)
	go func() {
		var err error
		v.Origin, err = e.Origin(ws.Question{To: n.ID, Top: ws.DefaultTop})
		origin <- err
	}()
	v.Impact, err = e.Impact(ws.Question{From: n.ID, Top: ws.DefaultTop})
	v.Title = n.Name
	return cmp.Or(<-origin, err)
}

func incidents(v visit) (err error) {
	v.Incidents, err = v.desk.Incidents(v.ctx, cmp.Or(v.Query.Get("status"), "open"), v.Offset, rows)
	return err
}

func incident(v visit) (err error) {
	id, _ := strconv.ParseInt(v.id, 10, 64) // there is no incident 0
	if v.Case, err = v.desk.Case(v.ctx, id); err != nil {
		return err
	}
	v.Title, v.Analysis = "Incident "+v.id, &ws.Analysis{Paths: v.Case.Response.Paths, Plan: ws.Plan{Fixes: v.Case.Response.Containment}, Decoys: v.Case.Response.Decoys}
	v.Analysis.Risk, v.Analysis.RiskAfter = v.Case.Response.Risk, v.Case.Response.RiskAfter
	return nil
}

func alerts(v visit) (err error) {
	f := ws.AlertFilter{Incident: int64(v.number("incident", 0, 1<<30)), Unmatched: v.Query.Get("show") == "unmatched", Loose: v.Query.Get("show") == "loose"}
	if v.Alerts, err = v.desk.Alerts(v.ctx, f, v.Offset, rows); err == nil {
		v.Quiet, err = v.desk.Quiet(v.ctx)
	}
	return err
}

func threats(v visit) (err error) {
	if words := v.Query.Get("q"); words != "" {
		v.Chain, err = ws.Show(v.ctx, words, 6, v.live.Options())
	} else {
		v.Matrix, err = v.desk.Matrix(v.ctx)
	}
	return err
}

func data(v visit) (err error) {
	e, err := v.live.Estate()
	if err == nil {
		status := e.Status()
		v.Analysis = &ws.Analysis{Plan: ws.Plan{Summary: status.Summary}, Sources: status.Sources, Nodes: status.Nodes, Simulated: v.Demo}
	} else if !errors.Is(err, ws.ErrEmpty) {
		return err
	}
	if v.Knowledge, err = ws.KnowledgeSources(v.ctx, v.live.Options()); errors.Is(err, ws.ErrEmpty) {
		err = nil
	}
	if err == nil && v.Admin {
		v.Audit, err = ws.ReadAudit(v.ctx, v.live.Options(), 0, ws.DefaultTop)
	}
	return err
}
