package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"glacis/internal/alert"
)

// Alerts returns those of some ids that are there.
func (e *Entries) Alerts(ids []string) ([]alert.Alert, error) {
	return documents[alert.Alert](e, `SELECT json FROM alert WHERE id IN (SELECT value FROM json_each(?))`, list(ids))
}

// PutAlert adds an alert, or replaces the one with its id.
func (e *Entries) PutAlert(a *alert.Alert) error {
	return e.put(a, `REPLACE INTO alert VALUES (?, ?, ?, ?, ?, ?)`, a.ID, a.Incident, a.Matched, a.Evidence != nil, a.Received.Unix())
}

// AlertFilter chooses alerts. Its zero value takes all.
type AlertFilter struct {
	Incident                  int64
	Unmatched, Loose, Plotted bool // Loose ones belong to no incident
}

// ListAlerts returns a page of alerts, the last to arrive first, and how many there are.
func (e *Entries) ListAlerts(f AlertFilter, offset, limit int) ([]alert.Alert, int64, error) {
	from := `FROM alert WHERE ?1 = ?1`
	if f.Incident != 0 || f.Loose {
		from = `FROM alert WHERE incident = ?1`
	}
	if f.Unmatched {
		from += ` AND NOT matched`
	}
	if f.Plotted {
		from += ` AND plotted`
	}
	total, err := e.number(`SELECT count(*) `+from, f.Incident)
	page, failed := documents[alert.Alert](e, `SELECT json `+from+` ORDER BY rowid DESC LIMIT ?2 OFFSET ?3`, f.Incident, cmp.Or(limit, -1), offset)
	return page, total, cmp.Or(err, failed)
}

type keptTrail struct {
	stamp int64 // random, and new with each writing
	trail []alert.Sighting
}

// Incident returns an incident with its trail, or nil. Lists give incidents without.
func (e *Entries) Incident(id int64) (*alert.Incident, error) {
	in, err := document[alert.Incident](e, `SELECT json FROM incident WHERE id = ?`, id)
	if in == nil {
		return nil, err
	}
	trail, err := e.trail(id)
	in.Trail = slices.Clone(trail)
	return in, err
}

func (e *Entries) trail(id int64) ([]alert.Sighting, error) {
	stamp, err := e.number(`SELECT coalesce((SELECT stamp FROM trail WHERE incident = ?), -1)`, id)
	if kept, known := e.trails.Get(id); err != nil || known && kept.stamp == stamp {
		return kept.trail, err
	}
	trail, err := document[[]alert.Sighting](e, `SELECT json FROM trail WHERE incident = ?`, id)
	if trail == nil {
		return nil, err
	}
	e.trails.Add(id, keptTrail{stamp, *trail})
	return *trail, nil
}

func (e *Entries) putTrail(in *alert.Incident) error {
	if old, err := e.trail(in.ID); err != nil || slices.Equal(old, in.Trail) {
		return err
	}
	kept := keptTrail{rand.Int64(), slices.Clone(in.Trail)}
	e.trails.Add(in.ID, kept)
	return e.put(in.Trail, `REPLACE INTO trail VALUES (?, ?, ?)`, in.ID, kept.stamp)
}

// Revision is that of the last change to any incident.
func (e *Entries) Revision() (int64, error) {
	revision, err := Mark[int64](e, "revision")
	return *cmp.Or(revision, new(int64)), err
}

// PutIncident stores an incident under the next revision, and gives it a number if it has none.
func (e *Entries) PutIncident(in *alert.Incident) (err error) {
	if in.ID == 0 {
		if in.ID, err = e.nextID("incident"); err != nil {
			return err
		}
	}
	if in.Revision, err = e.Revision(); err != nil {
		return err
	}
	in.Revision++
	head := *in
	head.Trail = nil
	return cmp.Or(e.SetMark("revision", in.Revision),
		e.put(head, `INSERT INTO incident VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, ?9)
			ON CONFLICT DO UPDATE SET status = ?3, severity = ?4, last = ?5, updated = ?6, revision = ?7, version = ?8, json = ?9`,
			in.ID, in.Site, string(in.Status), in.Severity.Rank(), in.Last.Unix(), in.Updated.Unix(), in.Revision, in.Version), e.putTrail(in))
}

func (e *Entries) nextID(table string) (int64, error) {
	return e.number(`SELECT 1 + coalesce((SELECT seq FROM sqlite_sequence WHERE name = ?), 0)`, table)
}

// ListIncidents returns a page of those with a status, or with any, the gravest and then the latest first.
func (e *Entries) ListIncidents(status alert.Status, offset, limit int) ([]alert.Incident, int64, error) {
	from := `FROM incident WHERE status = ?1`
	if status == "" {
		from = `FROM incident WHERE ?1 = ''`
	}
	total, err := e.number(`SELECT count(*) `+from, string(status))
	page, failed := documents[alert.Incident](e, `SELECT json `+from+` ORDER BY severity DESC, updated DESC, id DESC LIMIT ?2 OFFSET ?3`, string(status), cmp.Or(limit, -1), offset)
	return page, total, cmp.Or(err, failed)
}

// Changed returns the first incidents that have changed since a revision.
func (e *Entries) Changed(since int64, limit int) ([]alert.Incident, error) {
	return documents[alert.Incident](e, `SELECT json FROM incident WHERE revision > ? ORDER BY revision LIMIT ?`, since, limit)
}

// Link notes a party's part in an incident. Being held outranks being touched, and the earlier time the later.
func (e *Entries) Link(site string, incident int64, s *alert.Sighting) error {
	_, err := e.change(`INSERT INTO link VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET held = ?4, since = ?5 WHERE ?4 > held OR ?4 = held AND ?5 < since`,
		site, s.Key(), incident, s.Held, s.First.UnixNano())
	return err
}

// Links returns a party's part in the latest open incidents of a site.
func (e *Entries) Links(site, party string) (links []alert.Link, err error) {
	s, err := e.statement(`SELECT incident, held, since FROM link JOIN incident ON incident = id WHERE link.site = ? AND party = ? AND status = 'open'
		ORDER BY incident DESC LIMIT 16`)
	if err != nil {
		return nil, err
	}
	rows, err := s.QueryContext(e.ctx, site, party)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var l alert.Link
		var since int64
		if err := rows.Scan(&l.Incident, &l.Held, &since); err != nil {
			return nil, err
		}
		l.Since = time.Unix(0, since)
		links = append(links, l)
	}
	return links, rows.Err()
}

// Unanswered returns the gravest open incident whose response is out of date, or nil. Of equals, one that has never had
// a response comes first.
func (e *Entries) Unanswered() (*alert.Incident, error) {
	id, err := e.number(`SELECT coalesce((SELECT id FROM incident WHERE status = 'open' AND answered < version ORDER BY severity DESC, answered, id LIMIT 1), 0)`)
	if id == 0 {
		return nil, err
	}
	return e.Incident(id)
}

// Response returns an incident's last response, or nil.
func (e *Entries) Response(incident int64) (*json.RawMessage, error) {
	return document[json.RawMessage](e, `SELECT json FROM response WHERE incident = ?`, incident)
}

// Predicted returns the techniques that an incident's last response expects.
func (e *Entries) Predicted(incident int64) ([]string, error) {
	return documents[string](e, `SELECT value -> 'id' FROM response, json_each(CAST(response.json AS TEXT), '$.next') WHERE incident = ?`, incident)
}

// Answer keeps the response to one version of an incident.
func (e *Entries) Answer(incident int64, version int, response any) error {
	if newer, err := e.change(`UPDATE incident SET answered = ?1 WHERE id = ?2 AND answered <= ?1`, version, incident); newer == 0 {
		return err
	}
	return e.put(response, `REPLACE INTO response VALUES (?, ?)`, incident)
}

// Reconsider has all open incidents answered again.
func (e *Entries) Reconsider() error {
	return e.exec(`UPDATE incident SET answered = 0 WHERE status = 'open'`)
}

// Untold returns the most pressing open incident with a response that a channel has not been told, or nil.
func (e *Entries) Untold(channel string) (*alert.Incident, error) {
	return document[alert.Incident](e, `SELECT json FROM incident WHERE status = 'open'
		AND answered > coalesce((SELECT version FROM told WHERE incident = id AND channel = ?), 0) ORDER BY severity DESC, updated DESC, id DESC LIMIT 1`, channel)
}

// Told notes that a channel has one version of an incident.
func (e *Entries) Told(channel string, incident int64, version int) error {
	return e.exec(`REPLACE INTO told SELECT id, ?, ? FROM incident WHERE id = ?`, channel, version, incident)
}

// Sensors returns all that have been heard from, or are expected.
func (e *Entries) Sensors() ([]alert.Sensor, error) {
	return documents[alert.Sensor](e, `SELECT json FROM sensor ORDER BY site, name`)
}

// Sensor returns one, or nil.
func (e *Entries) Sensor(site, name string) (*alert.Sensor, error) {
	return document[alert.Sensor](e, `SELECT json FROM sensor WHERE site = ? AND name = ?`, site, name)
}

// PutSensor adds or replaces a sensor.
func (e *Entries) PutSensor(s *alert.Sensor) error {
	return e.put(s, `REPLACE INTO sensor VALUES (?, ?, ?)`, s.Site, s.Name)
}

// Suppressions returns all, the latest first.
func (e *Entries) Suppressions() ([]alert.Suppression, error) {
	return documents[alert.Suppression](e, `SELECT json FROM suppression ORDER BY id DESC`)
}

// PutSuppression stores one, and gives it a number if it has none.
func (e *Entries) PutSuppression(s *alert.Suppression) (err error) {
	if s.ID == 0 {
		if s.ID, err = e.nextID("suppression"); err != nil {
			return err
		}
	}
	return e.put(s, `REPLACE INTO suppression VALUES (?, ?)`, s.ID)
}

// Prune removes some of what arrived before a time, and of the alerts before the last so many. It reports whether there
// may be more to remove. The incident of a sensor that is still silent stays.
func (e *Entries) Prune(before time.Time, most int) (more bool, err error) {
	const atOnce = 5000
	alerts, err := e.change(`DELETE FROM alert WHERE rowid IN (SELECT rowid FROM alert ORDER BY rowid LIMIT ?)
		AND (received < ? OR rowid <= (SELECT max(rowid) FROM alert) - ?)`, atOnce, before.Unix(), most)
	return alerts == atOnce, errors.Join(err,
		e.exec(`DELETE FROM incident WHERE updated < ? AND id NOT IN (SELECT coalesce(CAST(json AS TEXT) ->> 'incident', 0) FROM sensor)`, before.Unix()),
		e.exec(`DELETE FROM suppression WHERE unixepoch(CAST(json AS TEXT) ->> 'until') < ?`, before.Unix()))
}
