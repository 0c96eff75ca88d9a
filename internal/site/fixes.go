package site

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"glacis/internal/attack"
)

// Acceptance is a risk that someone has accepted for a time.
type Acceptance struct {
	Fix     string `yaml:"fix"`
	Owner   string `yaml:"owner"`
	Expires string `yaml:"expires"`
	Reason  string `yaml:"reason"`
}

// Prices is what the file says about fixes.
type Prices struct {
	ByRemedy map[attack.RemedyID]float64
	ByID     map[string]At[float64]
	// Accepted and Expired have their fix ids in lower case and their dates as YYYY-MM-DD.
	Accepted, Expired []At[Acceptance]
}

var fixID = regexp.MustCompile(`^f-[0-9a-f]{10}$`)

// Prices checks the costs and accepted risks. An acceptance holds to the end of its last day, in UTC.
func (f *File) Prices(table *attack.Table, now time.Time) (p Prices, err error) {
	p.ByRemedy, p.ByID = map[attack.RemedyID]float64{}, map[string]At[float64]{}
	var remedies []string
	for _, r := range table.Remedies {
		remedies = append(remedies, r.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(f.Costs)) {
		given, cost := f.Costs[key], math.Inf(1)
		if !strings.EqualFold(given.Value, "never") {
			if cost, err = strconv.ParseFloat(given.Value, 64); err != nil || !(cost >= 0.01) {
				return p, f.Errorf(given.Line, `a cost is a number of at least 0.01, or "never"`)
			}
		}
		if id := strings.ToLower(key); fixID.MatchString(id) {
			p.ByID[id] = At[float64]{cost, given.Line}
			continue
		}
		name, err := f.oneOf("fix id or kind of fix", key, remedies, given.Line)
		if err != nil {
			return p, err
		}
		p.ByRemedy[table.Remedy(name)] = cost
	}
	for _, a := range f.Accepted {
		a.Value.Fix = strings.ToLower(a.Value.Fix)
		last, ok := ParseDate(a.Value.Expires)
		a.Value.Expires = last.Format(time.DateOnly)
		switch {
		case !fixID.MatchString(a.Value.Fix):
			return p, f.Errorf(a.Line, `an accepted risk needs the id of its fix, as "glacis findings" shows it; %q is none`, a.Value.Fix)
		case strings.TrimSpace(a.Value.Owner) == "":
			return p, f.Errorf(a.Line, "an accepted risk needs an owner")
		case !ok:
			return p, f.Errorf(a.Line, `an accepted risk needs "expires", written year first (2027-06-30) or with the month's name`)
		case now.Before(last.AddDate(0, 0, 1)):
			p.Accepted = append(p.Accepted, a)
		default:
			p.Expired = append(p.Expired, a)
		}
	}
	return p, nil
}

// ParseDate takes only spellings in which day and month cannot be mistaken for each other.
func ParseDate(text string) (time.Time, bool) {
	for _, layout := range []string{"2006-1-2", "2006/1/2", "2006.1.2", time.RFC3339, "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
