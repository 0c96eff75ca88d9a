package alert

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// EverySite is the Site of a suppression that holds everywhere.
const EverySite = "*"

// longestSuppression makes someone look at each suppression once a year.
const longestSuppression = 366 * 24 * time.Hour

// Suppression quiets the alerts that fit all it names. They are kept, but join no incident.
type Suppression struct {
	ID   int64  `json:"id"`
	Site string `json:"site,omitempty"`
	// Source and Target are an address, a network such as 10.0.0.0/24, or a name.
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
	Sensor string `json:"sensor,omitempty"`
	Rule   string `json:"rule,omitempty"`
	// From makes it a window: it then goes by when alerts happened, and otherwise by when they arrive.
	From   time.Time `json:"from,omitzero"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
	By     string    `json:"by,omitempty"`
	// Quieted counts its alerts so far.
	Quieted int `json:"quieted"`
}

// Check says what is wrong with a new suppression.
func (s *Suppression) Check(now time.Time) error {
	switch {
	case s.Source+s.Target+s.Sensor+s.Rule == "" && s.From.IsZero():
		return errors.New("a suppression needs a source, a target, a sensor or a rule, or the start of a window")
	case s.From.IsZero() && !s.Until.After(now):
		return errors.New("a suppression needs an end that is still to come")
	case !s.Until.After(s.From):
		return errors.New("a window must end after it starts")
	case s.Until.Sub(now) > longestSuppression:
		return errors.New("a suppression must end within a year")
	case strings.TrimSpace(s.Reason) == "":
		return errors.New("a suppression needs a reason")
	}
	for _, name := range []string{s.Source, s.Target} {
		address, _, network := strings.Cut(name, "/")
		if _, err := netip.ParseAddr(address); err == nil && network {
			if _, err := netip.ParsePrefix(name); err != nil {
				return fmt.Errorf("%q is no network; write it as in 10.0.0.0/24", name)
			}
		}
	}
	return nil
}

// Scope says in words what it quiets.
func (s *Suppression) Scope() string {
	scope := "alerts"
	for _, part := range [][2]string{{"from", s.Source}, {"on", s.Target}, {"of sensor", s.Sensor}, {"by rule", s.Rule}, {"at site", s.Site}} {
		if part[1] != "" {
			scope += " " + part[0] + " " + part[1]
		}
	}
	return scope
}

// Quiets reports whether an alert falls under the suppression.
func (s *Suppression) Quiets(a *Alert) bool {
	at := a.Time
	if s.From.IsZero() {
		at = a.Received
	}
	spares := func(p Party) bool { return !p.isCalled(s.Target) }
	return !at.Before(s.From) && at.Before(s.Until) && (s.Site == EverySite || s.Site == a.Site) &&
		(s.Sensor == "" || strings.EqualFold(s.Sensor, a.Sensor)) && (s.Rule == "" || strings.EqualFold(s.Rule, a.Rule)) &&
		(s.Source == "" || a.Source.isCalled(s.Source)) &&
		(s.Target == "" || len(a.Targets) > 0 && !slices.ContainsFunc(a.Targets, spares))
}

func (p Party) isCalled(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.Unmap() == p.Addr()
	}
	if network, err := netip.ParsePrefix(name); err == nil {
		return network.Contains(p.Addr())
	}
	short, _, _ := strings.Cut(p.Label(), ".")
	return strings.EqualFold(name, p.Label()) || strings.EqualFold(name, short) || strings.EqualFold(name, p.Name) ||
		p.Node != nil && p.Decoy == "" && strings.EqualFold(name, p.Node.ID)
}
