package traffic

import "time"

// Labels with a fixed meaning. Any other label is the name of a class of attack, spelt as the user spelt it.
const (
	Unlabelled = ""       // the input has no labels
	Doubtful   = "?"      // it has, but none for this moment, which is not the same as Normal
	Normal     = "normal" // known to be free of attacks
	Attack     = "attack" // an attack whose class the labels do not name
)

// Reading is one row of process values: what a plant's sensors and actuators showed at one moment.
type Reading struct {
	Time   time.Time // in UTC
	Tags   []string  // shared between readings and never changed; a later reading may have a longer list
	Values []float64 // one for each tag; NaN where it is missing
	Label  string
}

// IsAttack reports whether a label is that of an attack.
func IsAttack(label string) bool { return label != Unlabelled && label != Doubtful && label != Normal }

// Receiver is given a recording's events and readings in the order of time. A reading's Values are overwritten by the
// next one's. An error ends the recording.
type Receiver interface {
	Event(*Event) error
	Reading(*Reading) error
}

// Interval is a stretch of time with a class. Both ends belong to it.
type Interval struct {
	Start, End time.Time
	Class      string
}

// Holds reports whether a moment lies in the interval.
func (i Interval) Holds(t time.Time) bool { return !t.Before(i.Start) && !t.After(i.End) }

// SimulatedTitle is the title row of a table that Glacis has simulated.
const SimulatedTitle = "Simulated by Glacis"
