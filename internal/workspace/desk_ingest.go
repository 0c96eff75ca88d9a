package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"glacis/internal/alert"
	"glacis/internal/format/alerts"
	"glacis/internal/store"
)

// Receipt says what came of some events. Once it is given, the accepted alerts are on the disk.
type Receipt struct {
	Accepted   int `json:"accepted"`
	Duplicates int `json:"duplicates"`
	// Ignored are the events that are no alerts, such as start-up lines, and Rejected those that were not understood.
	Ignored  int `json:"ignored"`
	Rejected int `json:"rejected"`
	// Suppressed and Unmatched are among the accepted.
	Suppressed int      `json:"suppressed"`
	Unmatched  int      `json:"unmatched"`
	Incidents  []int64  `json:"incidents"`
	Problems   []string `json:"problems,omitempty"`
}

// Ingest takes a site's events, as JSON or JSON Lines. To send them again does no harm.
func (d *Desk) Ingest(ctx context.Context, site string, events io.Reader) (*Receipt, error) {
	batch, err := alerts.Read(events, site)
	if err != nil {
		return nil, err
	}
	return d.take(ctx, batch)
}

func (d *Desk) take(ctx context.Context, batches ...*alert.Batch) (*Receipt, error) {
	e, err := d.estate()
	if err != nil && !errors.Is(err, ErrEmpty) { // they are kept all the same, unmatched
		batches[0].Problems = append(batches[0].Problems, "No alert is matched to a node: "+err.Error()+".")
	}
	m, r := e.matcher(ctx), &Receipt{}
	for _, b := range batches {
		r.Ignored, r.Rejected, r.Problems = r.Ignored+b.Ignored, r.Rejected+b.Rejected, append(r.Problems, b.Problems...)
		for i := range b.Alerts {
			m.match(&b.Alerts[i])
		}
	}
	return r, d.update(ctx, func(entries *store.Entries) error {
		f, err := newFiling(entries, r)
		for i := 0; err == nil && i < len(batches); i++ {
			err = cmp.Or(f.hear(batches[i].Sensors), f.file(batches[i].Alerts))
		}
		return cmp.Or(err, f.finish())
	})
}

// filing is one transaction's alerts on their way into incidents. It holds what it has read, and writes each once.
type filing struct {
	*store.Entries
	receipt      *Receipt
	now          time.Time
	suppressions []Suppression
	quieted      map[*Suppression]bool
	incidents    map[int64]*Incident
	changed      map[int64]bool
	links        map[[2]string][]alert.Link // by site and party
}

func newFiling(e *store.Entries, r *Receipt) (f *filing, err error) {
	f = &filing{Entries: e, receipt: r, now: time.Now().UTC(), quieted: map[*Suppression]bool{}, incidents: map[int64]*Incident{},
		changed: map[int64]bool{}, links: map[[2]string][]alert.Link{}}
	f.suppressions, err = e.Suppressions()
	return f, err
}

// hear notes that sensors have reported, which ends the incident of a silent one.
func (f *filing) hear(sensors []Sensor) error {
	done := map[Sensor]bool{}
	for _, heard := range sensors {
		if done[heard] {
			continue
		}
		done[heard] = true
		s, err := f.Sensor(heard.Site, heard.Name)
		if s = cmp.Or(s, &heard); err == nil && s.Incident != 0 {
			var in *Incident
			if in, err = f.incident(s.Incident); in != nil && in.Status == alert.Open {
				in.Status, in.Note, f.changed[in.ID] = alert.Closed, "The sensor reports again.", true
			}
		}
		s.Format, s.Heard, s.Beats, s.Silent, s.Incident = heard.Format, f.now, s.Beats || heard.Beats, false, 0
		if err = cmp.Or(err, f.PutSensor(s)); err != nil {
			return err
		}
	}
	return nil
}

func (f *filing) incident(id int64) (in *Incident, err error) {
	if in = f.incidents[id]; in == nil {
		in, err = f.Incident(id)
		f.incidents[id] = in
	}
	return in, err
}

func (f *filing) file(batch []Alert) error {
	slices.SortStableFunc(batch, func(a, b Alert) int { return a.Time.Compare(b.Time) })
	var ids []string
	for i := range batch {
		ids = append(ids, batch[i].ID)
	}
	stored, err := f.Alerts(ids)
	known := map[string]*Alert{}
	for i := range stored {
		known[stored[i].ID] = &stored[i]
	}
	for i := 0; err == nil && i < len(batch); i++ {
		a, old := &batch[i], known[batch[i].ID]
		switch a.Received = f.now; {
		case old == nil:
			known[a.ID], err = a, f.admit(a)
		case a.Supersedes(old):
			a.Incident, a.Suppression, known[a.ID] = old.Incident, old.Suppression, a
			err = cmp.Or(f.join(a, 0), f.PutAlert(a))
			fallthrough
		default:
			f.receipt.Duplicates++
		}
	}
	return err
}

func (f *filing) admit(a *Alert) (err error) {
	if f.receipt.Accepted++; !a.Matched {
		f.receipt.Unmatched++
	}
	if i := slices.IndexFunc(f.suppressions, func(s Suppression) bool { return s.Quiets(a) }); i >= 0 {
		s := &f.suppressions[i]
		s.Quieted, a.Suppression, f.quieted[s] = s.Quieted+1, s.ID, true
		f.receipt.Suppressed++
		return f.PutAlert(a)
	}
	if a.Incident, err = a.Home(func(party string) ([]alert.Link, error) { return f.near(a, party) }); err == nil && a.Incident == 0 && a.Severity != alert.Info {
		in := alert.NewIncident(a)
		err = f.PutIncident(in)
		a.Incident, f.incidents[in.ID] = in.ID, in
	}
	if err != nil {
		return err
	}
	return cmp.Or(f.join(a, 1), f.PutAlert(a))
}

func (f *filing) linksOf(site, party string) (links []alert.Link, err error) {
	links, known := f.links[[2]string{site, party}]
	if !known {
		links, err = f.Links(site, party)
		f.links[[2]string{site, party}] = links
	}
	return links, err
}

// near returns a party's part in the open incidents that lie close enough to an alert in time.
func (f *filing) near(a *Alert, party string) (near []alert.Link, err error) {
	links, err := f.linksOf(a.Site, party)
	for i := 0; err == nil && i < len(links); i++ {
		var in *Incident
		if in, err = f.incident(links[i].Incident); in != nil && a.Time.After(in.First.Add(-alert.Gap)) && a.Time.Before(in.Last.Add(alert.Gap)) {
			if near = append(near, links[i]); links[i].Held {
				break
			}
		}
	}
	return near, err
}

func (f *filing) join(a *Alert, count int) error {
	in, err := f.incident(a.Incident)
	if in == nil {
		return err
	}
	in.Add(a)
	in.Alerts, f.changed[in.ID] = in.Alerts+count, true
	for _, s := range a.Ties() {
		key := [2]string{a.Site, s.Key()}
		if !slices.ContainsFunc(f.links[key], func(l alert.Link) bool {
			return l.Incident == in.ID && (l.Held && !s.Held || l.Held == s.Held && !s.First.Before(l.Since))
		}) {
			delete(f.links, key)
			err = cmp.Or(err, f.Link(a.Site, in.ID, &s))
		}
	}
	return err
}

func (f *filing) finish() (err error) {
	f.receipt.Incidents = append([]int64{}, slices.Sorted(maps.Keys(f.changed))...)
	for _, id := range f.receipt.Incidents {
		f.incidents[id].Updated = f.now
		err = cmp.Or(err, f.PutIncident(f.incidents[id]))
	}
	for s := range f.quieted {
		err = cmp.Or(err, f.PutSuppression(s))
	}
	return err
}
