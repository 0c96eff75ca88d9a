package alert

import "time"

// Link is a party's part in an open incident.
type Link struct {
	Incident int64
	Held     bool
	Since    time.Time // when it was first held or, if it is not, first touched
}

// Links returns a party's part in the open incidents of the alert's site that lie within Gap of it, latest first.
type Links func(key string) ([]Link, error)

// Ties returns what later alerts may find this one's incident by: its parties and, where the sensor may name none, the sensor.
func (a *Alert) Ties() []Sighting {
	ties := a.Sightings()
	if !a.Silence && (len(ties) == 0 || a.Evidence != nil) {
		ties = append(ties, Sighting{Party: Party{Name: "sensor " + a.Format + " " + a.Sensor}, First: a.Time})
	}
	return ties
}

// Home returns the open incident that an alert belongs to, or 0 if there is none. In order of strength:
//
//   - The intruder holds the party that acts, or the account that got in.
//   - The intruder touched the party that now acts.
//   - The alert is about a party that the intruder held only later: it is the way in, and arrived late.
//
// Two strangers that try the same host are thus two incidents. An alert that names nobody joins its sensor's last.
func (a *Alert) Home(links Links) (int64, error) {
	const none, wayIn, touched, held = 0, 1, 2, 3
	home, best, source := int64(0), none, a.Source.Key()
	ties := a.Sightings()
	if len(ties) == 0 {
		ties = a.Ties()
	}
	for _, s := range ties {
		// Without a source, all that is known is where it happened.
		acts := s.Key() == source || s.Account && s.Held || source == "" && (!s.Account || s.Decoy != "")
		found, err := links(s.Key())
		if err != nil {
			return 0, err
		}
		for _, l := range found {
			strength := none
			switch {
			case acts && l.Held:
				strength = held
			case a.Severity == Info: // people go on using a host that was scanned
			case acts:
				strength = touched
			case l.Held && !a.Time.After(l.Since):
				strength = wayIn
			}
			if strength > best {
				home, best = l.Incident, strength
			}
		}
		if best == held {
			break
		}
	}
	return home, nil
}
