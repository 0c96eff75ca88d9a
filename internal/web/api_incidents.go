package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"glacis/internal/web/guard"
	ws "glacis/internal/workspace"
)

type numbered struct {
	ID int64 `path:"id"`
}

func (a *api) addIncidents() {
	op := a.operation("POST /alerts", "Send a sensor's events: one as JSON, or JSON Lines", guard.Rule{Role: ws.RoleIngest, Lane: guard.Alerts})
	op.Parameters = []*huma.Param{textParameter("site", "The site of the sensor")}
	op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: huma.TypeObject}}}}
	a.stream(op, "application/json", ws.Receipt{}, a.ingest)
	op = a.operation("GET /events", `Server-sent events: "incident" for each that changes, and "estate" after an import`, guard.Rule{Role: ws.RoleRead, Lane: guard.Events, Streamed: true})
	op.Parameters = []*huma.Param{textParameter("since", "The revision to begin after, as Last-Event-ID also gives it")}
	a.stream(op, "text/event-stream", "", a.events)

	route(a, "GET /alerts", "Alerts, the last to arrive first", question, func(ctx context.Context, in *struct {
		Incident  int64 `query:"incident"`
		Unmatched bool  `query:"unmatched" doc:"Only those that match no node"`
		Page
	}) (*ws.Alerts, error) {
		return a.desk.Alerts(ctx, ws.AlertFilter{Incident: in.Incident, Unmatched: in.Unmatched}, in.Offset, in.Limit)
	})
	route(a, "GET /incidents", "Incidents, the gravest first", question, func(ctx context.Context, in *struct {
		Status string `query:"status" enum:"open,closed,false,all" default:"open"`
		Page
	}) (*ws.Incidents, error) {
		return a.desk.Incidents(ctx, in.Status, in.Offset, in.Limit)
	})
	route(a, "GET /incidents/{id}", "An incident with its response", question, func(ctx context.Context, in *numbered) (*ws.Case, error) { return a.desk.Case(ctx, in.ID) })
	route(a, "PATCH /incidents/{id}", "Close an incident, mark it false, or open it again", change, func(ctx context.Context, in *struct {
		ID   int64 `path:"id"`
		Body struct {
			Status string `json:"status" enum:"open,closed,false"`
			Note   string `json:"note,omitempty" maxLength:"2000"`
		}
	}) (*ws.Incident, error) {
		return a.desk.Judge(ctx, guard.Who(ctx).Actor, in.ID, in.Body.Status, in.Body.Note)
	})
	route(a, "GET /sensors", "The sensors and the suppressions", question, func(ctx context.Context, _ *struct{}) (*ws.Quiet, error) { return a.desk.Quiet(ctx) })
	route(a, "PUT /sensors", "Say how long a sensor may be silent", change, func(ctx context.Context, in *struct {
		Body struct {
			Site    string `json:"site,omitempty" maxLength:"200"`
			Name    string `json:"name" minLength:"1" maxLength:"300"`
			Seconds int    `json:"patience_seconds" minimum:"0" maximum:"31622400" doc:"0 is for ever"`
		}
	}) (*ws.Sensor, error) {
		return a.desk.Expect(ctx, guard.Who(ctx).Actor, in.Body.Site, in.Body.Name, time.Duration(in.Body.Seconds)*time.Second)
	})
	route(a, "POST /suppressions", "Quiet a known scanner or a maintenance window", change, func(ctx context.Context, in *struct {
		Body struct {
			Site   string    `json:"site,omitempty" maxLength:"200" doc:"* for every site"`
			Source string    `json:"source,omitempty" maxLength:"300" doc:"An address, a network or a name"`
			Target string    `json:"target,omitempty" maxLength:"300"`
			Sensor string    `json:"sensor,omitempty" maxLength:"300"`
			Rule   string    `json:"rule,omitempty" maxLength:"300"`
			From   time.Time `json:"from,omitzero"`
			Until  time.Time `json:"until"`
			Reason string    `json:"reason" maxLength:"2000"`
		}
	}) (*ws.Suppression, error) {
		s := in.Body
		return a.desk.Suppress(ctx, guard.Who(ctx).Actor, ws.Suppression{Site: s.Site, Source: s.Source, Target: s.Target, Sensor: s.Sensor, Rule: s.Rule,
			From: s.From, Until: s.Until, Reason: s.Reason})
	})
	route(a, "DELETE /suppressions/{id}", "End a suppression now", change, func(ctx context.Context, in *numbered) (*ws.Suppression, error) {
		return a.desk.Lift(ctx, guard.Who(ctx).Actor, in.ID)
	})
}

func (s *Server) ingest(w http.ResponseWriter, r *http.Request) error {
	receipt, err := s.desk.Ingest(r.Context(), r.URL.Query().Get("site"), r.Body)
	if err != nil {
		return err
	}
	s.metrics.count(receipt)
	if receipt.Rejected > 0 && receipt.Accepted+receipt.Duplicates+receipt.Ignored == 0 {
		return guard.Errorf(http.StatusUnprocessableEntity, "%s", receipt.Problems[0])
	}
	return send(w, receipt)
}

// events sends each incident that changes. A slow client gets fewer versions of each, and holds nothing up.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	const atOnce, spacing, lookEvery = 100, 100 * time.Millisecond, time.Second
	ctx, estateChanged := r.Context(), s.live.Changed()
	since, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("since")), 10, 64)
	if err != nil {
		now, err := s.desk.Incidents(ctx, "open", 0, 1)
		if err != nil {
			return err
		}
		since = now.Revision
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for text := "retry: 2000\n\n"; s.guard.Still(r); time.Sleep(spacing) {
		changed := s.desk.Changed()
		incidents, err := s.desk.Since(ctx, since, atOnce)
		for _, in := range incidents {
			data, _ := json.Marshal(in) // it was read from JSON
			text, since = text+fmt.Sprintf("id: %d\nevent: incident\ndata: %s\n\n", in.Revision, data), in.Revision
		}
		if _, failed := w.Write([]byte(cmp.Or(text, ":\n"))); cmp.Or(err, failed, http.NewResponseController(w).Flush()) != nil {
			break
		}
		if text = ""; len(incidents) == atOnce {
			continue
		}
		select {
		case <-changed:
		case <-time.After(lookEvery): // for what a command has changed
		case <-estateChanged:
			text, estateChanged = "event: estate\ndata: {}\n\n", s.live.Changed()
		case <-ctx.Done():
			return nil
		case <-s.stopping:
			return nil
		}
	}
	return nil //nolint:nilerr // the stream has begun, so the client can only connect again
}
