package intel

import (
	"cmp"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// cveRecord is a record of the CVE List in CVE JSON 5.
type cveRecord struct {
	Metadata struct {
		ID        string `json:"cveId"`
		State     string `json:"state"`
		Assigner  string `json:"assignerShortName"`
		Published moment `json:"datePublished"`
		Updated   moment `json:"dateUpdated"`
	} `json:"cveMetadata"`
	Containers struct {
		CNA container   `json:"cna"`
		ADP []container `json:"adp"`
	} `json:"containers"`
}

// container is what the assigner, or someone who enriches the record, says.
type container struct {
	Title        string `json:"title"`
	Descriptions texts  `json:"descriptions"`
	Reasons      texts  `json:"rejectedReasons"`
	Problems     []struct {
		Descriptions []struct {
			ID   string `json:"cweId"`
			Text string `json:"description"`
		} `json:"descriptions"`
	} `json:"problemTypes"`
	Impacts []struct {
		ID string `json:"capecId"`
	} `json:"impacts"`
	Metrics []struct {
		V31 cvss `json:"cvssV3_1"`
		V30 cvss `json:"cvssV3_0"`
		V40 cvss `json:"cvssV4_0"`
		V2  cvss `json:"cvssV2_0"`
	} `json:"metrics"`
	Affected      []affected      `json:"affected"`
	Applicability []configuration `json:"cpeApplicability"`
}

func isCVE5(head []byte) bool {
	return isJSON(head, "CVE_RECORD") || isJSON(head, "cveMetadata") || isJSON(head, "containers", "providerMetadata")
}

func readCVE5(f *format.File) error {
	r := newRelease(knowledge.CVEList)
	f.Learn(r)
	return eachRecord(f, func(record *cveRecord) error {
		e, err := record.entry()
		add(r, e)
		return err
	})
}

func (r *cveRecord) entry() (knowledge.Entry, error) {
	m, cna := r.Metadata, r.Containers.CNA
	e, err := newEntry(knowledge.CVE, m.ID)
	e.Name, e.Text, e.Assigner = tidy(cna.Title), cmp.Or(cna.Descriptions.english(), cna.Reasons.english()), m.Assigner
	if e.Published, e.Modified = m.Published.Time, m.Updated.Time; m.State == "REJECTED" {
		e.Status = knowledge.Rejected
	}
	var v3, v4, v2 cvss
	var all container
	for _, c := range append([]container{cna}, r.Containers.ADP...) {
		for _, problem := range c.Problems {
			for _, d := range problem.Descriptions {
				// Records converted from version 4 have the id only at the start of the text.
				first, _, _ := strings.Cut(strings.ReplaceAll(d.Text, ":", " "), " ")
				e.Link(knowledge.BelongsTo, knowledge.Weakness, cmp.Or(d.ID, first), knowledge.NoRole)
			}
		}
		for _, impact := range c.Impacts {
			e.Link(knowledge.ExploitedBy, knowledge.Pattern, impact.ID, knowledge.NoRole)
		}
		for _, metric := range c.Metrics {
			v3, v4, v2 = cmp.Or(v3, metric.V31, metric.V30), cmp.Or(v4, metric.V40), cmp.Or(v2, metric.V2)
		}
		all.Affected, all.Applicability = append(all.Affected, c.Affected...), append(all.Applicability, c.Applicability...)
	}
	best := cmp.Or(v3, v4, v2)
	e.Vector, e.Score, e.Affected = best.Vector, best.Score, ranges(all.Applicability, all.Affected)
	return e, err
}

var describedCVE = lazyRegexp(`^\s*\[?\s*\{\s*"id"\s*:\s*"CVE-[\d-]+"\s*,\s*"description"\s*:\s*"`)

// isDescriptions recognises objects that have just a CVE's id and description.
func isDescriptions(head []byte) bool {
	return isJSON(head, "description") && describedCVE().Match(head)
}

func readDescriptions(f *format.File) error {
	r := newRelease(knowledge.Descriptions)
	f.Learn(r)
	return eachRecord(f, func(record *struct {
		ID   string `json:"id"`
		Text string `json:"description"`
	}) error {
		e, err := newEntry(knowledge.CVE, record.ID)
		e.Text = tidy(record.Text)
		add(r, e)
		return err
	})
}
