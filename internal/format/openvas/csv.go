package openvas

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"glacis/internal/format/scan"
	"glacis/internal/table"
	"glacis/internal/twin"
)

var isExport = table.Need([]string{"IP", "Hostname"}, []string{"NVT Name", "NVT OID"})

func readCSV(in io.Reader, name string) (*scan.Report, error) {
	r := scan.NewReport(scanner)
	return r, table.Read(in, name, isExport, func(t *table.Table) error {
		ip, hostname, port, protocol := t.Column("IP"), t.Column("Hostname"), t.Column("Port"), t.Column("Port Protocol")
		oid, title, cves, text := t.Column("NVT OID"), t.Column("NVT Name"), t.Column("CVEs"), t.Column("Specific Result")
		score, threat, task, stamp := t.Column("CVSS"), t.Column("Severity"), t.Column("Task ID"), t.Column("Timestamp")
		for t.Next() {
			res := result{
				host: cmp.Or(t.Text(ip), t.Text(hostname)), name: t.Text(hostname), oid: t.Text(oid), title: t.Text(title),
				cves: t.Raw(cves), text: t.Raw(text), score: t.Text(score), threat: t.Text(threat),
			}
			if res.host == "" {
				t.Fail(ip, errors.New("the row names no host"))
			}
			var err error
			if res.port, err = twin.ParsePort(table.Key(t.Text(protocol)), t.Text(port)); err != nil {
				t.Fail(port, err)
			}
			if r.Scan.Profile == "" {
				r.Scan.Profile = strings.Clone(t.Text(task))
			}
			res.seen, _ = t.Time(stamp)
			res.addTo(r)
		}
		return nil
	})
}
