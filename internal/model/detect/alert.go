package detect

import "time"

// Unknown is the class of an attack that is unlike any in the labels, and of every departure where there were none.
const Unknown = "unknown"

// Alert is one incident: the alarms of one class that follow each other closely.
type Alert struct {
	// ID is the same whenever the same data raises the same incident, and while the incident grows.
	ID   string `json:"id"`
	Site string `json:"site,omitempty"`
	// Start is the time step in which the alarm was raised, and End the last one in which it stood. Both are in UTC.
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Open is set on an alert that is passed on as it is raised. The same ID comes once more, complete, when it ends.
	Open  bool   `json:"open,omitempty"`
	Class string `json:"class"`
	// Technique is of ATT&CK for ICS, and empty where none fits. Mapping says who chose it.
	Technique     string  `json:"technique"`
	TechniqueName string  `json:"technique_name,omitempty"`
	Mapping       Mapping `json:"mapping,omitempty"`
	// Score is from 0 to 1: the highest of the incident's steps.
	Score float64 `json:"score"`
	Basis Basis   `json:"basis"`
	// Source is the address that acted and Targets are those that it acted on, where traffic shows them.
	Source   string     `json:"source,omitempty"`
	Targets  []string   `json:"targets,omitempty"`
	Evidence []Evidence `json:"evidence"`
}

// Mapping says where an alert's technique comes from.
type Mapping string

// The mappings.
const (
	ModelLabelled Mapping = "model-labelled" // our own table of classes
	FromLabel     Mapping = "label"          // the class names the technique itself
)

// Basis is what raised an alert.
type Basis string

// The bases.
const (
	ByIndicator  Basis = "indicator"  // threat intelligence lists an address
	ByRule       Basis = "rule"       // a write came from a new source
	ByDeparture  Basis = "departure"  // traffic or process values left what is normal
	ByClassifier Basis = "classifier" // it is like a labelled attack
)

// Evidence is one thing behind an alert. The weightiest comes first.
type Evidence struct {
	Kind EvidenceKind `json:"kind"`
	Name string       `json:"name"`
	// Host is whose behaviour a feature describes.
	Host string `json:"host,omitempty"`
	// Expected and Seen are as of the incident's strongest step. Hosts and indicators have neither.
	Expected *float64 `json:"expected,omitempty"`
	Seen     *float64 `json:"seen,omitempty"`
	// Text says it all in a sentence.
	Text string `json:"text"`
	// Series runs from shortly before the incident to its end. Only the weightiest evidence has one.
	Series []Point `json:"series,omitempty"`
}

// EvidenceKind is what a piece of Evidence names.
type EvidenceKind string

// The kinds of evidence.
const (
	OfTag       EvidenceKind = "tag"
	OfHost      EvidenceKind = "host"
	OfFeature   EvidenceKind = "feature"
	OfIndicator EvidenceKind = "indicator"
)

// Point is one time step of a series.
type Point struct {
	Time     time.Time `json:"time"`
	Expected float64   `json:"expected"`
	Seen     float64   `json:"seen"`
}
