package openvas

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

type xmlReport struct {
	*scan.Report
	x *scan.XML
}

func readXML(in io.Reader) (*scan.Report, error) {
	r := xmlReport{scan.NewReport(scanner), scan.NewXML(in)}
	for range r.x.Children() {
		r.readReport()
	}
	return r.Report, r.x.Err()
}

// readReport reads a report, which the download and the protocol's response each wrap in one more element.
func (r *xmlReport) readReport() {
	x := r.x
	for part := range x.Children() {
		switch part {
		case "report":
			r.readReport()
		case "task":
			r.Scan.Profile = x.Attr("id")
		case "scan_run_status":
			r.Scan.Partial = x.Text() != "Done" || r.Scan.Partial
		case "results":
			pageSize, _ := strconv.Atoi(x.Attr("max"))
			laterPage, count := cmp.Or(x.Attr("start"), "1") != "1", 0
			for range x.Named("result") {
				r.readResult()
				count++
			}
			r.Scan.Partial = r.Scan.Partial || laterPage || pageSize > 0 && count >= pageSize
		case "result":
			r.readResult()
		case "host":
			r.readHost()
		}
	}
}

func (r *xmlReport) readResult() {
	x := r.x
	var res result
	for field := range x.Children() {
		switch field {
		case "host":
			res.host = x.Mixed(func(child string) {
				if child == "hostname" {
					res.name = x.Text()
				}
			})
		case "port":
			var err error
			res.port, err = parsePort(x.Text())
			x.Fail(err)
		case "nvt":
			r.readTest(&res)
		case "severity":
			res.score = x.Text()
		case "threat":
			res.threat = x.Text()
		case "creation_time":
			res.seen, _ = time.Parse(time.RFC3339, x.Text())
		case "qod":
			for range x.Named("type") {
				res.method = x.Text()
			}
		case "description":
			res.text = x.Text()
		}
	}
	if res.host = cmp.Or(res.host, res.name); res.host == "" {
		x.Fail(errors.New("a result names no host"))
	}
	res.addTo(r.Report)
}

func (r *xmlReport) readTest(res *result) {
	x := r.x
	res.oid = x.Attr("oid")
	for field := range x.Children() {
		switch field {
		case "name":
			res.title = x.Text()
		case "family":
			res.family = x.Text()
		case "cvss_base":
			res.score = cmp.Or(res.score, x.Text())
		case "cve":
			res.cves += " " + x.Text()
		case "refs":
			var ids []string
			for range x.Named("ref") {
				if x.Attr("type") == "cve" {
					ids = append(ids, x.Attr("id"))
				}
			}
			res.cves += " " + strings.Join(ids, " ")
		case "severities":
			for range x.Children() {
				for range x.Named("value") {
					res.vector = x.Text()
				}
			}
		case "tags":
			for tag := range strings.SplitSeq(x.Text(), "|") {
				if vector, ok := strings.CutPrefix(tag, "cvss_base_vector="); ok {
					res.vector = cmp.Or(res.vector, vector)
				}
			}
		}
	}
}

func (r *xmlReport) readHost() {
	x := r.x
	var h *twin.Host
	for field := range x.Children() {
		switch {
		case field == "ip":
			h = r.Host(x.Text())
		case h == nil:
		case field == "end":
			if end, err := time.Parse(time.RFC3339, x.Text()); err == nil {
				h.Seen = end.UTC()
			}
		case field == "detail":
			name, value := x.Pair("name", "value")
			r.note(h, name, value)
		}
	}
}

func (r *xmlReport) note(h *twin.Host, name, value string) {
	switch {
	case name == "hostname":
		r.Identify(h, value)
	case name == "best_os_txt":
		h.OS = value
	case slices.Contains([]string{"Auth-SSH-Success", "Auth-SMB-Success", "Auth-ESXi-Success"}, name):
		h.Credentialed = true
	case name == "tcp_ports" || name == "udp_ports":
		for number := range strings.SplitSeq(value, ",") {
			if port, err := twin.ParsePort(name[:3], number); err == nil {
				scan.Listen(h, twin.Service{Port: port})
			}
		}
	}
}
