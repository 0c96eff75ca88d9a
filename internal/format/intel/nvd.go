package intel

import (
	"cmp"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// nvdRecord is one CVE of NVD's API 2.0 and of its feeds.
type nvdRecord struct {
	ID           string `json:"id"`
	Assigner     string `json:"sourceIdentifier"`
	Published    moment `json:"published"`
	LastModified moment `json:"lastModified"`
	Status       string `json:"vulnStatus"`
	Name         string `json:"cisaVulnerabilityName"`
	Exploited    moment `json:"cisaExploitAdd"`
	Descriptions texts  `json:"descriptions"`
	Metrics      struct {
		V31 []nvdMetric `json:"cvssMetricV31"`
		V30 []nvdMetric `json:"cvssMetricV30"`
		V40 []nvdMetric `json:"cvssMetricV40"`
		V2  []nvdMetric `json:"cvssMetricV2"`
	} `json:"metrics"`
	Weaknesses []struct {
		Source      string `json:"source"`
		Description texts  `json:"description"`
	} `json:"weaknesses"`
	Configurations []configuration `json:"configurations"`
	Affected       []struct {
		Data []affected `json:"affectedData"`
	} `json:"affected"`
}

type nvdMetric struct {
	Source string `json:"source"`
	Data   cvss   `json:"cvssData"`
}

type cvss struct {
	Vector string  `json:"vectorString"`
	Score  float64 `json:"baseScore"`
}

const nvdAnalysts = "nvd@nist.gov"

type texts []struct {
	Language string `json:"lang"`
	Value    string `json:"value"`
}

// english returns the English text, or else the first.
func (t texts) english() string {
	for _, text := range t {
		if strings.HasPrefix(strings.ToLower(text.Language), "en") {
			return tidy(text.Value)
		}
	}
	if len(t) == 0 {
		return ""
	}
	return tidy(t[0].Value)
}

func isNVD(head []byte) bool {
	return isJSON(head, "NVD_CVE", "vulnerabilities") || isJSON(head, "id", "sourceIdentifier", "descriptions") ||
		isJSON(head, "vulnerabilities", "cve", "id", "descriptions")
}

// nvdPage is a page of the API or a feed. People also save single records, with or without their wrapper.
type nvdPage struct {
	nvdRecord
	nvdItem
	Items stream[nvdItem] `json:"vulnerabilities"`
}

type nvdItem struct {
	CVE *nvdRecord `json:"cve"`
}

func readNVD(f *format.File) error {
	r := newRelease(knowledge.NVD)
	use := func(item *nvdItem) error {
		e, err := cmp.Or(item.CVE, &nvdRecord{}).entry()
		add(r, e)
		return err
	}
	f.Learn(r)
	return eachRecordOf(f, func() *nvdPage { return &nvdPage{Items: stream[nvdItem]{use: use}} }, func(page *nvdPage) error {
		if page.CVE == nil && page.ID == "" {
			return nil
		}
		return use(&nvdItem{cmp.Or(page.CVE, &page.nvdRecord)})
	})
}

func (r *nvdRecord) entry() (knowledge.Entry, error) {
	e, err := newEntry(knowledge.CVE, r.ID)
	e.Name, e.Text, e.Assigner = r.Name, r.Descriptions.english(), r.Assigner
	e.Published, e.Modified, e.Exploited = r.Published.Time, r.LastModified.Time, r.Exploited.Time
	if strings.EqualFold(r.Status, "Rejected") {
		e.Status = knowledge.Rejected
	}
	// Version 3 comes first since most CVEs have it, so that their scores compare. Version 2 says least.
	metrics := slices.Concat(r.Metrics.V31, r.Metrics.V30, r.Metrics.V40)
	if len(metrics) == 0 {
		metrics = r.Metrics.V2
	}
	if len(metrics) > 0 {
		m := metrics[max(0, slices.IndexFunc(metrics, func(m nvdMetric) bool { return m.Source == nvdAnalysts }))]
		e.Vector, e.Score = m.Data.Vector, m.Data.Score
	}
	for _, w := range r.Weaknesses {
		role := knowledge.NoRole
		if w.Source == nvdAnalysts {
			role = knowledge.ByNVD
		}
		for _, d := range w.Description {
			e.Link(knowledge.BelongsTo, knowledge.Weakness, d.Value, role)
		}
	}
	var stated []affected
	for _, a := range r.Affected {
		stated = append(stated, a.Data...)
	}
	e.Affected = ranges(r.Configurations, stated)
	return e, err
}
