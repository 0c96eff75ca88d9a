package nessus

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

func readXML(in io.Reader) (*scan.Report, error) {
	x, r := scan.NewXML(in), newReport()
	r.Scan.Profile = "default"
	for range x.Children() {
		for section := range x.Children() {
			switch section {
			case "Policy":
				r.readPolicy(x)
			case "Report":
				for range x.Named("ReportHost") {
					r.readHost(x)
				}
			}
		}
	}
	return r.finish(), x.Err()
}

// readPolicy takes only what says how far the scan looked. The policy also holds the scanner's credentials.
func (r *report) readPolicy(x *scan.XML) {
	for part := range x.Children() {
		switch part {
		case "Preferences":
			for range x.Named("ServerPreferences") {
				for range x.Children() {
					r.prefer(x.Pair("name", "value"))
				}
			}
		case "FamilySelection":
			for range x.Children() {
				if family, status := x.Pair("FamilyName", "Status"); status == "disabled" {
					r.Scan.Skipped = append(r.Scan.Skipped, family)
				}
			}
		}
	}
}

func (r *report) prefer(name, value string) {
	switch name {
	case "port_range":
		r.setPorts(value)
	case "plugin_set":
		r.Scan.Checks = strings.FieldsFunc(value, func(c rune) bool { return c < '0' || c > '9' })
		slices.Sort(r.Scan.Checks)
	}
}

func (r *report) readHost(x *scan.XML) {
	target := x.Attr("name")
	if target == "" {
		x.Fail(errors.New("a ReportHost has no name"))
	}
	h := r.Host(target)
	for part := range x.Children() {
		switch part {
		case "HostProperties":
			r.readProperties(x, h, target)
		case "ReportItem":
			r.readItem(x, h, target)
		}
	}
}

func (r *report) readProperties(x *scan.XML, h *twin.Host, target string) {
	var exact, local, started time.Time
	for range x.Children() {
		switch x.Attr("name") {
		case "host-ip", "host-fqdn", "netbios-name", "hostname":
			r.Identify(h, x.Text())
		case "operating-system":
			h.OS, _, _ = strings.Cut(x.Text(), "\n") // further lines are other guesses
		case "Credentialed_Scan":
			r.setLogin(h, target, strings.EqualFold(x.Text(), "true"))
		case "local-checks-proto":
			r.setLogin(h, target, true)
		case "HOST_END_TIMESTAMP":
			exact = scan.Epoch(x.Text())
		case "HOST_END":
			local, _ = time.Parse(time.ANSIC, x.Text())
		case "HOST_START":
			started, _ = time.Parse(time.ANSIC, x.Text())
		}
	}
	h.Seen = cmp.Or(exact, local, started)
}

func (r *report) readItem(x *scan.XML, h *twin.Host, target string) {
	port, err := twin.ParsePort(x.Attr("protocol"), x.Attr("port"))
	x.Fail(err)
	it := item{host: target, plugin: x.Attr("pluginID"), port: port, service: strings.TrimSuffix(x.Attr("svc_name"), "?")}
	if it.severity = severityOf(x.Attr("severity")); it.severity == 0 && it.plugin != scanInformation {
		r.add(h, &it)
		return
	}
	it.title, it.family = x.Attr("pluginName"), x.Attr("pluginFamily")
	it.plugin = cmp.Or(it.plugin, it.title)
	for field := range x.Children() {
		switch field {
		case "plugin_type":
			it.kind = x.Text()
		case "cve":
			it.cves = append(it.cves, x.Text())
		case "cvss3_vector":
			it.vectors[0] = x.Text()
		case "cvss4_vector":
			it.vectors[1] = x.Text()
		case "cvss_vector":
			it.vectors[2] = x.Text()
		case "cvss3_base_score":
			it.scores[0] = x.Text()
		case "cvss4_base_score":
			it.scores[1] = x.Text()
		case "cvss_base_score":
			it.scores[2] = x.Text()
		case "exploit_available":
			it.exploit = strings.EqualFold(x.Text(), "true")
		case "plugin_output":
			if it.plugin == scanInformation {
				it.output = x.Text()
			}
		}
	}
	r.add(h, &it)
}
