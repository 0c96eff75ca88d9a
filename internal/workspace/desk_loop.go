package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"glacis/internal/alert"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// UsualRetention is how long alerts and idle incidents are kept, and mostKept how many alerts however young they are.
const (
	UsualRetention = 90 * 24 * time.Hour
	mostKept       = 5_000_000
)

// Case is an incident with its response, its latest alerts, and the detections among them that have plots.
type Case struct {
	Incident
	Response *Response `json:"response"`
	Latest   []Alert   `json:"latest_alerts"`
	Plotted  []Alert   `json:"detections"`
}

// Case returns an incident. If its response may be out of date, a new one is worked out first.
func (d *Desk) Case(ctx context.Context, id int64) (*Case, error) {
	c, err := d.storedCase(ctx, id)
	if err == nil && (c.Response == nil || c.Response.Version < c.Version || !d.served && c.Status == alert.Open) {
		c.Response, err = d.answer(ctx, &c.Incident)
	}
	return c, err
}

func (d *Desk) storedCase(ctx context.Context, id int64) (*Case, error) {
	const latest, plotted = 25, 4
	return ask(ctx, d, func(e *store.Entries) (*Case, error) {
		in, err := incidentIn(e, id)
		if err != nil {
			return nil, err
		}
		c := &Case{Incident: *in}
		if c.Latest, _, err = e.ListAlerts(AlertFilter{Incident: id}, 0, latest); err != nil {
			return nil, err
		}
		if c.Plotted, _, err = e.ListAlerts(AlertFilter{Incident: id, Plotted: true}, 0, plotted); err != nil {
			return nil, err
		}
		for i := range c.Latest {
			c.Latest[i].Evidence = nil
		}
		stored, err := e.Response(id)
		if stored != nil {
			if err = json.Unmarshal(*stored, &c.Response); err == nil {
				shorten(c.Response.Paths)
			}
		}
		return c, err
	})
}

// shorten gives the nodes of paths their short names again, which JSON leaves out.
func shorten(paths []Path) {
	for _, p := range paths {
		for i := range p.Steps {
			for _, n := range []*Node{&p.Steps[i].From, &p.Steps[i].To} {
				n.Short = (&twin.Node{Name: n.Name, Kind: n.Kind}).ShortName()
			}
		}
	}
}

// answer works out and keeps a response. Those who ask for the same one at once share the work.
func (d *Desk) answer(ctx context.Context, in *Incident) (*Response, error) {
	ctx = context.WithoutCancel(ctx)
	r, err, _ := d.answering.Do(fmt.Sprint(in.ID, " ", in.Version), func() (any, error) {
		r := d.respond(ctx, in)
		return r, d.update(ctx, func(e *store.Entries) error {
			now, err := e.Incident(in.ID)
			if now == nil {
				return err
			}
			return cmp.Or(e.Answer(in.ID, in.Version, r), e.PutIncident(now))
		})
	})
	return r.(*Response), err
}

// repeat does some work until the context ends: at once while there is more, and otherwise after a change or a pause.
// A failure is reported once, and the work tried again after ever longer waits.
func (d *Desk) repeat(ctx context.Context, report func(error), work func() (more bool, err error)) {
	const longestWait = 5 * time.Minute
	for wait, last := time.Duration(0), ""; ctx.Err() == nil; {
		changed := d.Changed()
		more, err := work()
		if err == nil {
			if wait, last = 0, ""; more {
				continue
			}
		} else if wait, changed = min(2*wait+lookEvery, longestWait), nil; err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			report(err)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(max(wait, lookEvery)):
		}
	}
}

// Respond answers each open incident as it changes, and again when the estate does, until the context ends.
func (d *Desk) Respond(ctx context.Context, report func(error)) {
	const storm = 100
	var answeredBy *Estate
	d.repeat(ctx, report, func() (bool, error) {
		if e, _ := d.estate(); e != answeredBy {
			if err := d.update(ctx, (*store.Entries).Reconsider); err != nil {
				return false, err
			}
			answeredBy = e
		}
		in, err := ask(ctx, d, (*store.Entries).Unanswered)
		if in == nil {
			return false, err
		}
		r, err := d.answer(ctx, in)
		if time.Since(in.Updated) < time.Second && in.Alerts > storm { // leave time for taking its alerts in
			time.Sleep(min(time.Duration(3*r.Seconds*float64(time.Second)), time.Second))
		}
		return true, err
	})
}

// Tell passes each response to a channel until the context ends. What could not be sent is tried again, also after a
// restart. While pace holds it back, an incident's versions collapse into the latest.
func (d *Desk) Tell(ctx context.Context, channel string, pace func(context.Context) error, send func(context.Context, *Case) error, report func(error)) {
	untold := func(e *store.Entries) (*Incident, error) { return e.Untold(channel) }
	d.repeat(ctx, report, func() (bool, error) {
		in, err := ask(ctx, d, untold)
		if in == nil {
			return false, err
		} else if err := pace(ctx); err != nil {
			return false, err
		} else if in, err = ask(ctx, d, untold); in == nil {
			return false, err
		}
		c, err := d.storedCase(ctx, in.ID)
		if err == nil {
			err = send(ctx, c)
		}
		if err != nil {
			return false, err
		}
		return true, d.journal.Update(ctx, func(e *store.Entries) error { return e.Told(channel, c.ID, c.Response.Version) })
	})
}

// Keep raises an alert for each sensor that falls silent, and removes what is older than the retention, until the
// context ends.
func (d *Desk) Keep(ctx context.Context, retention time.Duration, report func(error)) {
	began, looked, pruned := time.Now(), time.Time{}, time.Time{}
	d.repeat(ctx, report, func() (more bool, err error) {
		if time.Since(looked) >= lookEvery {
			looked, err = time.Now(), d.missSensors(ctx, began)
		}
		if err == nil && time.Since(pruned) > time.Minute {
			if err = d.journal.Update(ctx, func(e *store.Entries) (err error) {
				more, err = e.Prune(time.Now().Add(-retention), mostKept)
				return err
			}); !more {
				pruned = time.Now()
			}
		}
		return more, err
	})
}

// missSensors counts a silence from when the listening began at the earliest: before that nobody could have heard.
func (d *Desk) missSensors(ctx context.Context, listening time.Time) error {
	overdue := func(s Sensor) bool {
		return !s.Silent && s.Limit() > 0 && min(time.Since(s.Heard), time.Since(listening)) > s.Limit()
	}
	if sensors, err := ask(ctx, d, (*store.Entries).Sensors); !slices.ContainsFunc(sensors, overdue) {
		return err
	}
	return d.journal.Update(ctx, func(e *store.Entries) error {
		f, err := newFiling(e, &Receipt{})
		sensors, failed := e.Sensors()
		err = cmp.Or(err, failed)
		for _, s := range sensors {
			a := Alert{Site: s.Site, Time: f.now, Received: f.now, Format: "glacis", Sensor: s.Name, Rule: "silence", Severity: alert.Medium, Silence: true,
				Title: fmt.Sprintf("Sensor %s has been silent since %s UTC", s.Name, s.Heard.Format(time.DateTime))}
			// One that a maintenance window excuses is missed when the window ends.
			if err == nil && overdue(s) && !slices.ContainsFunc(f.suppressions, func(q Suppression) bool { return q.Quiets(&a) }) {
				a.Seal()
				err = f.admit(&a)
				s.Silent, s.Incident = true, a.Incident
				err = cmp.Or(err, e.PutSensor(&s))
			}
		}
		return cmp.Or(err, f.finish())
	})
}
