package knowledge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Entry is all that one source says of one id. Its JSON form is stored, and is that of the bundle.
type Entry struct {
	Brief
	Detail
}

// Brief is the part of an entry that the attack graph needs. It is small, so that it can be read for every finding.
type Brief struct {
	ID        string    `json:"id"`
	Source    Source    `json:"-"`
	Modified  time.Time `json:"modified,omitzero"` // decides which of two entries is the newer
	Name      string    `json:"name,omitzero"`
	Status    Status    `json:"status,omitzero"`
	Vector    string    `json:"vector,omitzero"` // CVSS 2, 3 or 4
	Score     float64   `json:"score,omitzero"`
	Exploited time.Time `json:"exploited,omitzero"` // when it was added to KEV
	Ransom    bool      `json:"ransom,omitzero"`    // known to be used by ransomware
	Claims    []Claim   `json:"links,omitempty"`
}

// Detail is the rest.
type Detail struct {
	Text      string     `json:"text,omitzero"` // the description, in English if there is one
	Published time.Time  `json:"published,omitzero"`
	Assigner  string     `json:"assigner,omitzero"` // of a CVE
	Level     string     `json:"level,omitzero"`    // of a CWE or CAPEC: Pillar, Class, Base, Variant, Category, View, Meta...; of a countermeasure, its tactic
	Usage     string     `json:"usage,omitzero"`    // of a CWE in mapping: Allowed, Allowed-with-Review, Discouraged, Prohibited
	Advice    []string   `json:"advice,omitempty"`  // mitigations that have no id
	Affected  []Affected `json:"affected,omitempty"`
	Order     int        `json:"order,omitzero"`    // of a tactic in its matrix, from 1
	Aliases   []string   `json:"aliases,omitempty"` // of a group, tool or campaign; of an intrusion, those that it names
	Actions   []Action   `json:"actions,omitempty"` // of an intrusion
	Cites     []string   `json:"cites,omitempty"`   // the addresses of the reports that tell of an intrusion, as text
}

// Action is one thing that an intruder did.
type Action struct {
	Technique string `json:"technique,omitzero"` // as the source has it, so perhaps revoked; empty if it has none
	After     []int  `json:"after,omitempty"`    // the actions that lead straight to it
}

// Claim is a link from an entry's id.
type Claim struct {
	Relation Relation `json:"r,omitzero"`
	To       string   `json:"to"`
	Role     Role     `json:"role,omitzero"`
}

// Status says whether an id is still in use.
type Status string

// The statuses.
const (
	Active     Status = ""
	Deprecated Status = "deprecated"
	Revoked    Status = "revoked"
	Rejected   Status = "rejected"
)

// Link adds a claim, unless to is no id of the wanted kind, as "NVD-CWE-noinfo" is not.
func (e *Entry) Link(r Relation, kind Kind, to string, role Role) {
	id, ok := ParseID(to)
	if c := (Claim{r, id, role}); ok && KindOf(id) == kind && id != e.ID {
		e.Claims = append(e.Claims, c)
	}
}

// Check refuses an entry that no reader would have made.
func (e *Entry) Check() error {
	if id, _ := ParseID(e.ID); e.ID == "" || id != e.ID && KindOf(e.ID) != Report {
		return fmt.Errorf("%.40q is not an id", e.ID)
	}
	for _, c := range e.Claims {
		if id, _ := ParseID(c.To); id == "" || id != c.To || int(c.Relation) >= Relations || int(c.Role) >= roles {
			return errors.New(e.ID + " has a link of an unknown kind")
		}
	}
	for _, a := range e.Actions {
		if slices.ContainsFunc(a.After, func(i int) bool { return i < 0 || i >= len(e.Actions) }) {
			return errors.New(e.ID + " has an action that follows none of its own")
		}
	}
	if slices.ContainsFunc(e.Affected, func(a Affected) bool { return !strings.HasPrefix(a.Product, productPrefix) }) {
		return errors.New(e.ID + " affects something that is not a product")
	}
	return nil
}

// Edition says which state of a source is held.
type Edition struct {
	Source  Source    `json:"source"`
	Version string    `json:"version,omitzero"`
	Date    time.Time `json:"date,omitzero"` // of the release, or of its newest entry; zero if the file does not say
	// Reading is the Source.Reading of the Glacis that read it.
	Reading int `json:"reading,omitzero"`
}

// Reading counts how often the reader of a source has learned to take more from the same file.
func (s Source) Reading() int {
	if s.IsAttack() {
		return 1
	}
	return 0
}

// Incomplete reports whether reading the same file again would add to what is held.
func (e Edition) Incomplete() bool { return e.Reading < e.Source.Reading() }

// Release is what one file says. It may be a part of its source, as a year of NVD is.
type Release struct {
	Edition
	Entries []Entry
	Scores  Scores // of EPSS
}

// Whole reports whether each release of a source is all of it, so that what a newer one leaves out no longer holds.
func (s Source) Whole() bool { return s == KEV || s == EPSS }

// Supersedes reports whether e is to be preferred to an edition that came before it. One without a date is taken to
// be as new as its arrival.
func (e Edition) Supersedes(old Edition) bool {
	return e.Date.IsZero() || cmp.Or(e.Date.Compare(old.Date), e.Reading-old.Reading) >= 0
}

// Join returns one release for each source, in their order, with the newest entry for each id, sorted by id.
func Join(releases []*Release) []*Release {
	var bySource [Sources]*Release
	// Of two readings of one file, the fuller must come later.
	for _, r := range slices.SortedStableFunc(slices.Values(releases), func(a, b *Release) int { return a.Reading - b.Reading }) {
		if bySource[r.Source] == nil {
			bySource[r.Source] = &Release{Edition: r.Edition}
		}
		all := bySource[r.Source]
		if both := Completed(all, r); both != nil {
			*all = *both
			continue
		}
		// A whole release with a date yields to one without, unless that is only an extract.
		yields := all.Date.IsZero() && r.Source.Whole() && !r.Date.IsZero() && 2*(len(all.Entries)+all.Scores.Len()) >= len(r.Entries)+r.Scores.Len()
		switch newer := r.Supersedes(all.Edition) && !yields; {
		case newer && r.Source.Whole():
			all.Edition, all.Entries, all.Scores = r.Edition, nil, r.Scores
		case newer:
			all.Edition = r.Edition
		case r.Source.Whole():
			continue
		}
		all.Entries = append(all.Entries, r.Entries...)
	}
	joined := slices.DeleteFunc(bySource[:], func(r *Release) bool { return r == nil })
	for _, r := range joined {
		r.Entries = newest(r.Entries, r.Source)
	}
	return joined
}

func newest(entries []Entry, source Source) []Entry {
	order := make([]int, len(entries))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if c := strings.Compare(entries[a].ID, entries[b].ID); c != 0 {
			return c
		}
		return cmp.Or(entries[b].Modified.Compare(entries[a].Modified), b-a)
	})
	order = slices.CompactFunc(order, func(a, b int) bool { return entries[a].ID == entries[b].ID })
	kept := make([]Entry, len(order))
	for i, at := range order {
		e := &kept[i]
		*e = entries[at]
		slices.SortFunc(e.Claims, func(a, b Claim) int {
			return cmp.Or(cmp.Compare(a.Relation, b.Relation), strings.Compare(a.To, b.To), cmp.Compare(a.Role, b.Role))
		})
		e.Source, e.Claims = source, slices.Compact(e.Claims)
	}
	return kept
}

// Referred returns the ids, and the keys of the products, by which a CVE's entry is to be found. Entries of other
// kinds are few enough to be read whole.
func (e *Entry) Referred() (keys []string) {
	if KindOf(e.ID) != CVE {
		return nil
	}
	for _, c := range e.Claims {
		keys = append(keys, c.To)
	}
	for i, a := range e.Affected {
		if i == 0 || a.Product != e.Affected[i-1].Product {
			both := ProductKeys(a.Product)
			keys = append(keys, both[:]...)
		}
	}
	return keys
}

// Only returns releases with just the entries of these ids.
func Only(releases []*Release, ids []string) []*Release {
	parts := make([]*Release, len(releases))
	for i, r := range releases {
		parts[i] = &Release{Edition: r.Edition}
		for j := range r.Entries {
			if slices.Contains(ids, r.Entries[j].ID) {
				parts[i].Entries = append(parts[i].Entries, r.Entries[j])
			}
		}
	}
	return parts
}
