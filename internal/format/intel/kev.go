package intel

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

type kevCatalogue struct {
	Version  string `json:"catalogVersion"`
	Released moment `json:"dateReleased"`
	Count    int    `json:"count"`
	Items    []struct {
		ID          string   `json:"cveID"`
		Name        string   `json:"vulnerabilityName"`
		Description string   `json:"shortDescription"`
		Action      string   `json:"requiredAction"`
		Added       moment   `json:"dateAdded"`
		Ransomware  string   `json:"knownRansomwareCampaignUse"`
		Weaknesses  []string `json:"cwes"`
	} `json:"vulnerabilities"`
}

func isKEV(head []byte) bool {
	return isJSON(head, "vulnerabilities", "cveID", "dateAdded") && !isJSON(head, "$schema")
}

func readKEV(f *format.File) error {
	return eachRecord(f, func(c *kevCatalogue) error {
		// A release replaces the whole catalogue, so a part of one would make exploited CVEs look safer.
		if len(c.Items) < c.Count {
			return fmt.Errorf("the catalogue says that it has %d entries but has %d; download it again", c.Count, len(c.Items))
		}
		if len(c.Items) == 0 {
			return errors.New("the catalogue has no entries")
		}
		r := &knowledge.Release{Edition: knowledge.Edition{Source: knowledge.KEV, Version: c.Version, Date: c.Released.Time}}
		for i, item := range c.Items {
			e, err := newEntry(knowledge.CVE, item.ID)
			if err == nil && item.Added.IsZero() {
				err = errors.New("it has no dateAdded")
			}
			if err != nil {
				return fmt.Errorf("entry %d: %w", i+1, err)
			}
			e.Name, e.Text, e.Ransom = tidy(item.Name), tidy(item.Description), strings.EqualFold(item.Ransomware, "Known")
			if e.Exploited, e.Modified = item.Added.Time, cmp.Or(c.Released, item.Added).Time; item.Action != "" {
				e.Advice = []string{tidy(item.Action)}
			}
			for _, id := range item.Weaknesses {
				e.Link(knowledge.BelongsTo, knowledge.Weakness, id, knowledge.NoRole)
			}
			add(r, e)
		}
		f.Learn(r)
		return nil
	})
}
