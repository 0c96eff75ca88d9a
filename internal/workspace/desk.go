package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"glacis/internal/alert"
	"glacis/internal/store"
)

// What the desk keeps.
type (
	Alert       = alert.Alert
	Incident    = alert.Incident
	Sensor      = alert.Sensor
	Suppression = alert.Suppression
	AlertFilter = store.AlertFilter
)

// Desk is where alerts arrive and incidents are worked. It is safe for any number of goroutines.
type Desk struct {
	options Options
	journal *store.Journal
	estate  func() (*Estate, error)
	served  bool // so that responses follow the estate

	answering singleflight.Group
	mu        sync.Mutex
	changed   chan struct{}
}

// OpenDesk opens a workspace's alerts. Without a Live it opens the estate when that is first needed.
func OpenDesk(ctx context.Context, o Options, live *Live) (_ *Desk, err error) {
	d := &Desk{options: o, served: live != nil, changed: make(chan struct{}), estate: sync.OnceValues(func() (*Estate, error) { return Open(ctx, o) })}
	if live != nil {
		d.estate = func() (*Estate, error) {
			if e := live.Latest(); e != nil {
				return e, nil
			}
			return live.Estate()
		}
	}
	d.journal, err = store.OpenJournal(ctx, o.Dir)
	return d, err
}

// Close closes the desk.
func (d *Desk) Close() error { return d.journal.Close() }

// Changed returns a channel that is closed when this desk next changes something.
func (d *Desk) Changed() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changed
}

func (d *Desk) update(ctx context.Context, change func(*store.Entries) error) error {
	err := d.journal.Update(ctx, change)
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		close(d.changed)
		d.changed = make(chan struct{})
	}
	return err
}

// ask returns what one question of the journal gives.
func ask[T any](ctx context.Context, d *Desk, question func(*store.Entries) (T, error)) (answer T, err error) {
	err = d.journal.View(ctx, func(e *store.Entries) (err error) {
		answer, err = question(e)
		return err
	})
	return answer, err
}

// Incidents is a page of incidents. Revision is where to follow the changes from.
type Incidents struct {
	Incidents []Incident `json:"incidents"`
	Total     int64      `json:"total"`
	Revision  int64      `json:"revision"`
}

// Incidents lists those with a status, or "all", the gravest and then the latest first. A limit of 0 is none.
func (d *Desk) Incidents(ctx context.Context, status string, offset, limit int) (*Incidents, error) {
	return ask(ctx, d, func(e *store.Entries) (page *Incidents, err error) {
		page = &Incidents{}
		if page.Incidents, page.Total, err = e.ListIncidents(alert.Status(strings.TrimPrefix(status, "all")), offset, limit); err == nil {
			page.Revision, err = e.Revision()
		}
		return page, err
	})
}

// Since returns the next incidents that have changed after a revision.
func (d *Desk) Since(ctx context.Context, revision int64, limit int) ([]Incident, error) {
	return ask(ctx, d, func(e *store.Entries) ([]Incident, error) { return e.Changed(revision, limit) })
}

// Alerts is a page of alerts.
type Alerts struct {
	Alerts []Alert `json:"alerts"`
	Total  int64   `json:"total"`
}

// Alerts lists alerts, the last to arrive first.
func (d *Desk) Alerts(ctx context.Context, f AlertFilter, offset, limit int) (*Alerts, error) {
	return ask(ctx, d, func(e *store.Entries) (page *Alerts, err error) {
		page = &Alerts{}
		page.Alerts, page.Total, err = e.ListAlerts(f, offset, limit)
		return page, err
	})
}

func incidentIn(e *store.Entries, id int64) (*Incident, error) {
	in, err := e.Incident(id)
	if in == nil && err == nil {
		err = &NameError{Message: fmt.Sprintf("there is no incident %d", id)}
	}
	return in, err
}

// Judge closes an incident, marks it false, or opens it again.
func (d *Desk) Judge(ctx context.Context, by Actor, id int64, status, note string) (in *Incident, err error) {
	if err := d.update(ctx, func(e *store.Entries) error {
		if in, err = incidentIn(e, id); err != nil {
			return err
		}
		in.Status, in.By, in.Note, in.Updated = alert.Status(status), by.Name, note, time.Now().UTC()
		return e.PutIncident(in)
	}); err != nil {
		return nil, err
	}
	return in, Audit(ctx, d.options, by, "judge incident", strings.TrimSpace(fmt.Sprintf("%d: %s. %s", id, status, note)))
}

// Quiet is who reports, and what is not listened to.
type Quiet struct {
	Sensors      []Sensor      `json:"sensors"`
	Suppressions []Suppression `json:"suppressions"`
}

// Quiet returns the sensors and the suppressions.
func (d *Desk) Quiet(ctx context.Context) (*Quiet, error) {
	return ask(ctx, d, func(e *store.Entries) (*Quiet, error) {
		sensors, err := e.Sensors()
		suppressions, failed := e.Suppressions()
		return &Quiet{sensors, suppressions}, cmp.Or(err, failed)
	})
}

// Suppress quiets the alerts that arrive from now on and fit.
func (d *Desk) Suppress(ctx context.Context, by Actor, s Suppression) (*Suppression, error) {
	s.ID, s.Quieted, s.By, s.Site, s.From, s.Until = 0, 0, by.Name, alert.SiteKey(s.Site), s.From.UTC(), s.Until.UTC()
	if err := s.Check(time.Now()); err != nil {
		return nil, err
	}
	if err := d.update(ctx, func(e *store.Entries) error { return e.PutSuppression(&s) }); err != nil {
		return nil, err
	}
	return &s, Audit(ctx, d.options, by, "suppress", fmt.Sprintf("%d: %s, until %s. %s", s.ID, s.Scope(), s.Until.Format(time.RFC3339), s.Reason))
}

// Lift ends a suppression now.
func (d *Desk) Lift(ctx context.Context, by Actor, id int64) (lifted *Suppression, err error) {
	if err := d.update(ctx, func(e *store.Entries) error {
		all, err := e.Suppressions()
		for _, s := range all {
			if now := time.Now().UTC(); s.ID == id && s.Until.After(now) {
				s.Until, lifted = now, &s
				return e.PutSuppression(&s)
			}
		}
		return cmp.Or[error](err, &NameError{Message: fmt.Sprintf("no suppression %d is in force", id)})
	}); err != nil {
		return nil, err
	}
	return lifted, Audit(ctx, d.options, by, "lift suppression", fmt.Sprint(id))
}

// Expect says how long a sensor may be silent before that is an alert; 0 is for ever. It need not have reported yet.
func (d *Desk) Expect(ctx context.Context, by Actor, site, name string, patience time.Duration) (s *Sensor, err error) {
	if name == "" || patience < 0 {
		return nil, errors.New("name a sensor, and a time that is not negative")
	}
	if err := d.update(ctx, func(e *store.Entries) error {
		if s, err = e.Sensor(alert.SiteKey(site), name); err != nil {
			return err
		}
		s = cmp.Or(s, &Sensor{Site: alert.SiteKey(site), Name: name, Heard: time.Now().UTC()})
		s.Patience = new(int64((patience + time.Second - 1) / time.Second))
		return e.PutSensor(s)
	}); err != nil {
		return nil, err
	}
	return s, Audit(ctx, d.options, by, "expect sensor", fmt.Sprintf("%s: every %v", strings.TrimSpace(site+" "+name), patience))
}

// observed returns the techniques of the open incidents at the nodes that their intruders hold.
func (o Options) observed(ctx context.Context, yield func(node string, s Sighting)) error {
	const gravest = 200
	if !store.HasJournal(o.Dir) {
		return nil
	}
	d, err := OpenDesk(ctx, o, nil)
	if err != nil {
		return err
	}
	defer d.Close()
	return d.journal.View(ctx, func(e *store.Entries) error {
		open, _, err := e.ListIncidents(alert.Open, 0, gravest)
		for _, listed := range open {
			in, err := incidentIn(e, listed.ID)
			if err != nil {
				return err
			}
			for _, n := range in.Held() {
				for _, use := range in.Techniques {
					yield(n.ID, Sighting{Technique: use.ID, Time: use.First, Incident: in.ID})
				}
			}
		}
		return err
	})
}
