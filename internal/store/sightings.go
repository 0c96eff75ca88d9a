package store

import "time"

// Sighting is a technique that was seen at a node, or predicted for it.
type Sighting struct {
	Node, Technique string
	Time            time.Time
	Predicted       bool
	Score           float64 // of a prediction
}

const sightingSchema = `CREATE TABLE IF NOT EXISTS sighting (
	node TEXT NOT NULL, technique TEXT NOT NULL, time INTEGER NOT NULL, predicted INTEGER NOT NULL, score REAL NOT NULL)`

// Sightings returns them all, in the order of their times and then of their recording.
func (t *Tx) Sightings() (all []Sighting, err error) {
	if has, err := t.hasTable("sighting"); !has {
		return nil, err
	}
	var s Sighting
	var seconds int64
	err = t.each(`SELECT node, technique, time, predicted, score FROM sighting ORDER BY time, rowid`, nil,
		[]any{&s.Node, &s.Technique, &seconds, &s.Predicted, &s.Score}, func() error {
			s.Time = time.Unix(seconds, 0).UTC()
			all = append(all, s)
			return nil
		})
	return all, err
}

// Sight adds sightings at one node. Its earlier predictions give way to the new ones.
func (t *Tx) Sight(node string, sightings []Sighting) error {
	err := t.forgetSightings(node, true)
	for i := 0; err == nil && i < len(sightings); i++ {
		s := sightings[i]
		err = t.exec(`INSERT INTO sighting VALUES (?, ?, ?, ?, ?)`, node, s.Technique, s.Time.Unix(), s.Predicted, s.Score)
	}
	return err
}

// ForgetSightings removes all that was recorded at a node.
func (t *Tx) ForgetSightings(node string) error { return t.forgetSightings(node, false) }

func (t *Tx) forgetSightings(node string, onlyPredicted bool) error {
	if err := t.exec(sightingSchema); err != nil {
		return err
	}
	return t.exec(`DELETE FROM sighting WHERE node = ? AND predicted >= ?`, node, onlyPredicted)
}
