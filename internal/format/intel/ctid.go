package intel

import (
	"fmt"

	"glacis/internal/format"
	"glacis/internal/knowledge"
	"glacis/internal/table"
)

// mappings is a file of CTID's Mappings Explorer.
type mappings struct {
	Metadata struct {
		Domain  string `json:"technology_domain"`
		Attack  string `json:"attack_version"`
		Updated moment `json:"last_update"`
	} `json:"metadata"`
	Objects []struct {
		CVE       string `json:"capability_id"`
		Type      string `json:"mapping_type"`
		Technique string `json:"attack_object_id"`
	} `json:"mapping_objects"`
}

var mappingRoles = map[string]knowledge.Role{
	"exploitation_technique": knowledge.Exploitation, "primary_impact": knowledge.PrimaryImpact, "secondary_impact": knowledge.SecondaryImpact,
}

// isMappings leaves the Explorer's other frameworks, which map controls rather than CVEs.
func isMappings(head []byte) bool {
	return isJSON(head, "mapping_framework", "kev") || isJSON(head, "mapping_framework", "cve")
}

func readMappings(f *format.File) error {
	return eachRecord(f, func(m *mappings) error {
		r := mapped{Release: newRelease(knowledge.CTIDKEV), at: map[string]int{}}
		if r.Version, r.Date = "ATT&CK "+m.Metadata.Attack, m.Metadata.Updated.Time; m.Metadata.Domain == "mobile" {
			r.Source = knowledge.CTIDMobile
		}
		for i, o := range m.Objects {
			if o.CVE == "" || o.Technique == "" { // marked as not mappable
				continue
			}
			if err := r.link(o.CVE, o.Technique, mappingRoles[o.Type]); err != nil {
				return fmt.Errorf("mapping %d: %w", i+1, err)
			}
		}
		f.Learn(dated(r.Release))
		return nil
	})
}

// mapped gathers the rows of each CVE into one entry.
type mapped struct {
	*knowledge.Release
	at map[string]int
}

func (m mapped) link(cve, technique string, role knowledge.Role) error {
	e, err := newEntry(knowledge.CVE, cve)
	if _, ok := m.at[e.ID]; !ok {
		m.at[e.ID] = len(m.Entries)
		add(m.Release, e)
	}
	m.Entries[m.at[e.ID]].Link(knowledge.ExploitedBy, knowledge.Technique, technique, role)
	return err
}

var header2021 = table.Need([]string{"CVE ID"}, []string{"Primary Impact"}, []string{"Exploitation Technique"})

func isMappings2021(head []byte) bool {
	return !table.IsWorkbook(head) && containsFold(head, "impact") && table.Sniff(head, header2021)
}

// technique2021 allows for the file's stray full stops and letters, and for ICS ids without their zero.
var technique2021 = lazyRegexp(`(?i)T(\d{3,4}(?:\.\d{3})?)\b`)

func readMappings2021(f *format.File) error {
	r := mapped{Release: newRelease(knowledge.CTID2021), at: map[string]int{}}
	f.Learn(r.Release)
	return table.Read(f, f.Name, header2021, func(t *table.Table) error {
		cve := t.Column("CVE ID")
		columns := map[knowledge.Role]int{knowledge.Exploitation: t.Column("Exploitation Technique"), knowledge.PrimaryImpact: t.Column("Primary Impact"),
			knowledge.SecondaryImpact: t.Column("Secondary Impact"), knowledge.NoRole: t.Column("Uncategorized")}
		for t.Next() {
			for role, column := range columns {
				for _, m := range technique2021().FindAllStringSubmatch(t.Text(column), -1) {
					if len(m[1]) == len("800") {
						m[1] = "0" + m[1]
					}
					if err := r.link(t.Text(cve), "T"+m[1], role); err != nil {
						t.Fail(cve, err)
					}
				}
			}
		}
		return nil
	})
}
