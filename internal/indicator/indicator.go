// Package indicator holds what threat intelligence says to watch for on a network, which is addresses, ranges and
// domain names, and finds them in traffic. An indicator keeps the identity and the version that its publisher gave it,
// so a later word on it, such as its revocation, replaces an earlier one in whatever order the two are read.
package indicator

import (
	"net/netip"
	"slices"
	"time"
)

// Indicator is one address, range or name. Several may share an ID: they are then one statement of their publisher's.
type Indicator struct {
	ID       string    `json:"id"`
	Modified time.Time `json:"modified,omitzero"`
	// Either Range or Name is set, unless the indicator is Withdrawn or is something that traffic does not show.
	Range netip.Prefix `json:"range,omitzero"`
	Port  uint16       `json:"port,omitempty"` // 0 for any
	Name  string       `json:"name,omitempty"` // in lower-case ASCII; it stands for the names below it too
	// About is the title of the MISP event, or the name of the STIX indicator.
	About string    `json:"about,omitempty"`
	From  time.Time `json:"valid_from,omitzero"`
	Until time.Time `json:"valid_until,omitzero"`
	// Withdrawn is set if it was revoked or deleted, or is marked as not for detection.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// String is the indicator as people write it: "203.0.113.7", "203.0.113.7:443", "203.0.113.0/24" or "bad.example".
func (in *Indicator) String() string {
	switch {
	case !in.Range.IsValid():
		return in.Name
	case !in.Range.IsSingleIP():
		return in.Range.String()
	case in.Port != 0:
		return netip.AddrPortFrom(in.Range.Addr(), in.Port).String()
	}
	return in.Range.Addr().String()
}

// Observable reports whether traffic can show it.
func (in *Indicator) Observable() bool { return in.Range.IsValid() || in.Name != "" }

// Expired reports whether it had ceased to hold by then.
func (in *Indicator) Expired(at time.Time) bool { return !in.Until.IsZero() && !at.Before(in.Until) }

// holds reports whether it applies to traffic of that time. Traffic from before it was published counts, since that is
// how an intrusion is found afterwards; only an indicator whose time has yet to come is left out.
func (in *Indicator) holds(at time.Time) bool {
	return !in.Expired(at) && (!in.From.After(at) || !in.From.After(time.Now()))
}

// Statements groups a list by id, and keeps of each only its latest version.
func Statements(list []Indicator) (statements [][]Indicator) {
	at := map[string]int{}
	for _, in := range list {
		i, known := at[in.ID]
		switch {
		case !known:
			at[in.ID], statements = len(statements), append(statements, []Indicator{in})
		case in.Modified.After(statements[i][0].Modified):
			statements[i] = []Indicator{in}
		case in.Modified.Equal(statements[i][0].Modified) && !slices.Contains(statements[i], in):
			statements[i] = append(statements[i], in)
		}
	}
	return statements
}

// Watched counts those that traffic can show and that are not withdrawn.
func Watched(list []Indicator) (n int) {
	for i := range list {
		if list[i].Observable() && !list[i].Withdrawn {
			n++
		}
	}
	return n
}
