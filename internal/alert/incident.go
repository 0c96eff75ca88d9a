package alert

import (
	"fmt"
	"slices"
	"time"
)

// Gap is how far in time an alert may lie from an incident and still belong to it.
const Gap = 24 * time.Hour

// mostListed bounds each list of an incident, so that a sweep of a whole network does not make it large.
const mostListed = 256

// Status is what an analyst has made of an incident.
type Status string

// The statuses. Only an open incident takes further alerts.
const (
	Open   Status = "open"
	Closed Status = "closed"
	False  Status = "false"
)

// Sighting is a party's part in an incident.
type Sighting struct {
	Party
	// Held is set if the intruder has acted from it or got into it. Otherwise it was only touched.
	Held bool `json:"held"`
	// First is when it was first held or, if it is not held, first touched.
	First time.Time `json:"first"`
}

// Use is when a technique was first seen.
type Use struct {
	ID    string    `json:"id"`
	First time.Time `json:"first"`
}

// Incident is what has been observed of one intruder at one site, or of one silent sensor.
type Incident struct {
	ID       int64    `json:"id"`
	Site     string   `json:"site,omitempty"`
	Title    string   `json:"title"` // of its first alert of the highest severity
	Severity Severity `json:"severity"`
	Status   Status   `json:"status"`
	Silence  bool     `json:"silence,omitempty"`
	// First and Last are by the sensors' clocks, and Updated is by ours.
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Updated time.Time `json:"updated"`
	Alerts  int       `json:"alerts"`
	// Trail, which lists leave out, and Techniques are oldest first. Partial is set if either has had to leave something out.
	Trail      []Sighting `json:"trail,omitempty"`
	Techniques []Use      `json:"techniques"`
	Partial    bool       `json:"partial,omitempty"`
	// Version rises when something is learned that could change the response: a node, a decoy, a technique, a severity.
	Version int `json:"version"`
	// Revision rises, over all incidents, with any change: another alert, a verdict, a response.
	Revision int64 `json:"revision"`
	// By and Note are those of the last change of status.
	By   string `json:"by,omitempty"`
	Note string `json:"note,omitempty"`
}

// NewIncident returns an open incident to which to add its first alert.
func NewIncident(a *Alert) *Incident {
	return &Incident{Site: a.Site, Status: Open, Silence: a.Silence, First: a.Time, Last: a.Time, Trail: []Sighting{}, Techniques: []Use{}}
}

// Sightings returns the parties of an alert that can be told from others.
func (a *Alert) Sightings() (all []Sighting) {
	for _, p := range a.Parties() {
		if p.Key() != "" && !a.Silence {
			s := Sighting{Party: *p, First: a.Time, Held: p.Decoy == "" && (p == &a.Source || a.Breach)}
			s.Port = 0
			all = append(all, s)
		}
	}
	return all
}

// Add takes in what an alert says. Adding it again changes nothing, so counting it is left to the caller.
func (in *Incident) Add(a *Alert) {
	if a.Severity.Rank() > in.Severity.Rank() {
		in.Severity, in.Title = a.Severity, a.Summary()
		in.Version++
	}
	in.First = slices.MinFunc([]time.Time{in.First, a.Time}, time.Time.Compare)
	in.Last = slices.MaxFunc([]time.Time{in.Last, a.Time, a.End}, time.Time.Compare)
	for _, s := range a.Sightings() {
		in.See(s)
	}
	for _, id := range a.Techniques {
		switch i := slices.IndexFunc(in.Techniques, func(u Use) bool { return u.ID == id }); {
		case i >= 0 && !a.Time.Before(in.Techniques[i].First):
			continue
		case i >= 0:
			in.Techniques[i].First = a.Time
		case len(in.Techniques) == mostListed:
			in.Partial = true
			continue
		default:
			in.Techniques = append(in.Techniques, Use{id, a.Time})
		}
		slices.SortStableFunc(in.Techniques, func(a, b Use) int { return a.First.Compare(b.First) })
		in.Version++
	}
}

// See puts a party on the trail, or notes that it is held or was seen earlier than known.
func (in *Incident) See(s Sighting) {
	i := slices.IndexFunc(in.Trail, func(old Sighting) bool { return old.same(&s.Party) })
	switch {
	case i >= 0 && (in.Trail[i].Held && !s.Held || in.Trail[i].Held == s.Held && !s.First.Before(in.Trail[i].First)):
		return
	case i < 0 && len(in.Trail) == mostListed:
		in.Partial = true
		if i = slices.IndexFunc(in.Trail, func(old Sighting) bool { return old.weight() < s.weight() }); i < 0 {
			return
		}
	}
	if i >= 0 {
		in.Trail = slices.Delete(in.Trail, i, i+1)
	}
	at := len(in.Trail)
	for at > 0 && in.Trail[at-1].First.After(s.First) {
		at--
	}
	if in.Trail = slices.Insert(in.Trail, at, s); s.Node != nil || s.Decoy != "" {
		in.Version++
	}
}

// same reports whether two parties have one Key, mostly without making it.
func (p *Party) same(other *Party) bool {
	switch {
	case p.Decoy != "" || other.Decoy != "":
	case p.Node != nil || other.Node != nil:
		return p.Node != nil && other.Node != nil && p.Node.ID == other.Node.ID
	case p.Address != "" && other.Address != "":
		return p.Address == other.Address
	}
	return (p.Decoy == "") == (other.Decoy == "") && p.Key() == other.Key()
}

// weight says which sighting gives way when the trail is full.
func (s *Sighting) weight() (weight int) {
	if s.Held || s.Decoy != "" {
		weight += 2
	}
	if s.Node != nil {
		weight++
	}
	return weight
}

// Held returns the nodes that the intruder holds, oldest first.
func (in *Incident) Held() (nodes []Node) {
	for _, s := range in.Trail {
		if s.Node != nil && s.Held {
			nodes = append(nodes, *s.Node)
		}
	}
	return nodes
}

// Summary is the title with who did it to whom.
func (a *Alert) Summary() string {
	text := a.Title
	if len(a.Targets) > 0 {
		text += " on " + a.Targets[0].Label()
	}
	if len(a.Targets) > 1 {
		text += fmt.Sprintf(" and %d more", len(a.Targets)-1)
	}
	if from := a.Source.Label(); from != "" {
		text += " from " + from
	}
	return text
}
