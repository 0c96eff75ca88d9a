// Package alert is what sensors report, in one shape, and the incidents that their reports add up to.
//
// An alert has up to three parties: the source that acted, the target that it acted on, and an account. An incident
// follows one intruder within one site. It holds the parties that have acted and those that were only touched, so when
// a touched host acts in its turn, that is the same incident one step further on.
package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// Severity says how much an alert matters.
type Severity string

// The severities. Info is routine, such as a logon: it adds to an incident but opens none.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Rank orders severities, from 0 for Info.
func (s Severity) Rank() int { return slices.Index([]Severity{Info, Low, Medium, High, Critical}, s) }

// SiteKey makes the spellings of a site one.
func SiteKey(site string) string { return strings.ToLower(strings.TrimSpace(site)) }

// Node is a node of the twin.
type Node struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// Party is a host or an account as a sensor named it, and what that is in the estate.
type Party struct {
	Address string `json:"address,omitempty"`
	Port    int    `json:"port,omitempty"`
	Name    string `json:"name,omitempty"`
	// Account is set if it is an account and no host.
	Account bool `json:"account,omitempty"`
	// Node is absent if nothing in the estate matches. For a decoy it is the node that the decoy stands beside or on.
	Node *Node `json:"node,omitempty"`
	// Decoy is the name of the decoy that the party is, if it is one.
	Decoy string `json:"decoy,omitempty"`
}

// Label is the party's best name, or empty if there is no such party.
func (p Party) Label() string {
	if p.Decoy == "" && p.Node != nil {
		return p.Node.Name
	}
	return cmp.Or(p.Decoy, p.Name, p.Address)
}

// Key is the same for all sightings of one party within a site. It is empty if the party tells no intruder from
// another: every machine has a root.
func (p Party) Key() string {
	switch {
	case p.Decoy != "":
		return "decoy " + strings.ToUpper(p.Decoy)
	case p.Node != nil:
		return "node " + p.Node.ID
	case p.Account || p.Address == "" && p.Name == "":
		return ""
	}
	return "host " + cmp.Or(p.Address, strings.ToUpper(p.Name))
}

// Addr returns the address, which is invalid if there is none.
func (p Party) Addr() netip.Addr {
	address, _ := netip.ParseAddr(p.Address)
	return address
}

// Alert is one report of a sensor. It holds nothing that was typed as a password.
type Alert struct {
	// ID is the same whenever the same event arrives for the same site, by whatever way.
	ID   string `json:"id"`
	Site string `json:"site,omitempty"`
	// Time is by the sensor's clock, and Received by ours. End is set if the alert spans a period.
	Time     time.Time `json:"time"`
	End      time.Time `json:"end,omitzero"`
	Received time.Time `json:"received"`
	// Ongoing is set until the sensor sends the alert once more, complete.
	Ongoing  bool     `json:"ongoing,omitempty"`
	Format   string   `json:"format"`
	Sensor   string   `json:"sensor"`
	Rule     string   `json:"rule,omitempty"` // the sensor's id for this kind of alert
	Title    string   `json:"title"`
	Severity Severity `json:"severity"`
	Source   Party    `json:"source,omitzero"`
	Targets  []Party  `json:"targets,omitempty"`
	Account  Party    `json:"account,omitzero"`
	// Breach is set if the intruder got into the targets and the account, and did not only try.
	Breach bool `json:"breach,omitempty"`
	// Silence marks the alert that a sensor has stopped reporting, which is no intrusion.
	Silence    bool              `json:"silence,omitempty"`
	Techniques []string          `json:"techniques,omitempty"`
	CVEs       []string          `json:"cves,omitempty"`
	Details    map[string]string `json:"details,omitempty"`
	// Evidence is the list that "glacis detect" gave.
	Evidence json.RawMessage `json:"evidence,omitempty"`

	// Matched is set if some party is a node of the estate.
	Matched bool `json:"matched"`
	// Incident and Suppression are the numbers of the incident that it belongs to, or the suppression that quieted it.
	Incident    int64 `json:"incident,omitempty"`
	Suppression int64 `json:"suppression,omitempty"`
}

// Parties returns the source, the account and the targets, those that it has, to be read or changed.
func (a *Alert) Parties() []*Party {
	parties := []*Party{&a.Source, &a.Account}
	for i := range a.Targets {
		parties = append(parties, &a.Targets[i])
	}
	return slices.DeleteFunc(parties, func(p *Party) bool { return p.Label() == "" })
}

// Seal sets the ID: from the one that the sensor gave, or else from all that the alert says.
func (a *Alert) Seal() {
	said := []byte(a.Site + "\x00" + a.Format + "\x00" + a.ID)
	if a.ID == "" {
		said, _ = json.Marshal(a) // its fields cannot fail
	}
	digest := sha256.Sum256(said)
	// The time comes first so that new alerts are stored side by side.
	a.ID = fmt.Sprintf("%08x%x", uint32(a.Time.Unix()), digest[:12])
}

// Supersedes reports whether a is a later report of the same period than old.
func (a *Alert) Supersedes(old *Alert) bool {
	return a.End.After(old.End) || old.Ongoing && !a.Ongoing && a.End.Equal(old.End)
}

// Sensor is something that has sent events.
type Sensor struct {
	Site   string `json:"site,omitempty"`
	Name   string `json:"name"`
	Format string `json:"format"`
	// Heard is when its last event of any kind arrived.
	Heard time.Time `json:"heard"`
	// Beats is set if it sends heartbeats, so that its silence means something.
	Beats bool `json:"beats"`
	// Patience is how many seconds it may be silent, if the user has said; 0 is for ever.
	Patience *int64 `json:"patience_seconds,omitempty"`
	// Silent is set from the alert about its silence until it is heard again. Incident is that alert's.
	Silent   bool  `json:"silent"`
	Incident int64 `json:"incident,omitempty"`
}

// usualPatience is how long a sensor that sends heartbeats may be silent.
const usualPatience = 15 * time.Minute

// Limit is how long the sensor may be silent, or 0 if it is not watched: a decoy is silent when all is well.
func (s *Sensor) Limit() time.Duration {
	switch {
	case s.Patience != nil:
		return time.Duration(*s.Patience) * time.Second
	case s.Beats:
		return usualPatience
	}
	return 0
}

// Batch is what was read from a stream of events.
type Batch struct {
	Alerts []Alert
	// Sensors sent the events, be they alerts or not.
	Sensors []Sensor
	// Ignored counts the events that are no alerts, and Rejected the lines that were not understood.
	Ignored, Rejected int
	// Problems give the place and the cause for the first few of those lines. They never quote them.
	Problems []string
}
