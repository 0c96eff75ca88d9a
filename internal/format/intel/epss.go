package intel

import (
	"errors"
	"time"

	"glacis/internal/format"
	"glacis/internal/knowledge"
	"glacis/internal/table"
)

// epssHeader is strict about the other columns, since scanners' reports have these two among theirs.
func epssHeader(h table.Header) bool {
	return h.Has("cve") && h.Has("epss") && (len(h.Names) == 2 || len(h.Names) <= 5 && h.Has("percentile"))
}

func isEPSS(head []byte) bool {
	return !table.IsWorkbook(head) && containsFold(head, "epss") && table.Sniff(head, epssHeader)
}

var (
	epssModel  = lazyRegexp(`model_version:([\w.]+)`)
	epssDate   = lazyRegexp(`score_date:(\d{4}-\d\d-\d\d)`)
	monthOrDay = lazyRegexp(`\d{4}-\d\d(-\d\d)?`)
)

func readEPSS(f *format.File) error {
	r := newRelease(knowledge.EPSS)
	if m := epssModel().FindSubmatch(f.Head); m != nil {
		r.Version = string(m[1])
	}
	// The earliest files, and copies, have their date only in their name.
	if m := epssDate().FindSubmatch(f.Head); m != nil {
		r.Date = parseTime(string(m[1]))
	} else if date := monthOrDay().FindString(f.Name); date != "" {
		r.Date = parseTime((date + "-01")[:len(time.DateOnly)])
	}
	err := table.Read(f, f.Name, epssHeader, func(t *table.Table) error {
		cve, epss := t.Column("cve"), t.Column("epss")
		for t.Next() {
			id, _ := knowledge.ParseID(t.Text(cve))
			switch score, ok := t.Number(epss); {
			case !ok:
			case score < 0 || score > 1:
				t.Fail(epss, errors.New("a probability from 0 to 1 is expected"))
			case !r.Scores.Add(id, score):
				t.Fail(cve, errors.New("a CVE id is expected"))
			}
		}
		return nil
	})
	if r.Scores = r.Scores.Sorted(); err == nil && r.Scores.Len() == 0 {
		err = errors.New("it has no scores")
	}
	f.Learn(r)
	return err
}
