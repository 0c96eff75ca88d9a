package nessus

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"time"

	"glacis/internal/format/scan"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// Nessus, Security Center and Vulnerability Management each name the columns their own way.
var (
	pluginNames = []string{"Plugin ID", "Plugin", "definition.id"}
	hostNames   = []string{"IP Address", "Host", "asset.display_ipv4_address", "asset.name"}
	isExport    = table.Need(pluginNames, hostNames)
)

type columns struct {
	plugin, host, title, family, kind, protocol, port, severity, cve, output, state, seen, os int

	names           []int
	vectors, scores [3]int
	exploits        []int
}

func columnsOf(t *table.Table) columns {
	return columns{
		plugin:   t.Column(pluginNames...),
		host:     t.Column(hostNames...),
		title:    t.Column("Plugin Name", "Name", "definition.name"),
		family:   t.Column("Family", "Plugin Family", "definition.family"),
		kind:     t.Column("Check Type", "Plugin Type", "definition.type"),
		protocol: t.Column("Protocol"),
		port:     t.Column("Port"),
		severity: t.Column("Risk", "Severity", "Risk Factor"),
		cve:      t.Column("CVE", "definition.cve"),
		output:   t.Column("Plugin Output", "Plugin Text", "output"),
		state:    t.Column("Vulnerability State", "State"),
		seen:     t.Column("Last Observed", "Host End", "Last Seen", "Last Found"),
		os:       t.Column("OS"),
		names:    []int{t.Column("DNS Name", "FQDN"), t.Column("Host", "asset.name"), t.Column("NetBIOS Name", "NetBIOS")},
		vectors: [3]int{
			t.Column("CVSS V3 Vector", "CVSS3 Vector", "CVSS v3.0 Vector", "definition.cvss3.base_vector"),
			t.Column("CVSS V4 Vector", "CVSS4 Vector", "CVSS v4.0 Vector", "definition.cvss4.base_vector"),
			t.Column("CVSS V2 Vector", "CVSS Vector", "CVSS v2.0 Vector", "definition.cvss2.base_vector"),
		},
		scores: [3]int{
			t.Column("CVSS V3 Base Score", "CVSS3 Base Score", "CVSS v3.0 Base Score", "definition.cvss3.base_score"),
			t.Column("CVSS V4 Base Score", "CVSS4 Base Score", "CVSS v4.0 Base Score", "definition.cvss4.base_score"),
			t.Column("CVSS V2 Base Score", "CVSS Base Score", "CVSS v2.0 Base Score", "CVSS", "definition.cvss2.base_score"),
		},
		exploits: []int{t.Column("Exploit?", "Exploit Available"), t.Column("Metasploit"), t.Column("Core Impact"), t.Column("CANVAS")},
	}
}

func readCSV(in io.Reader, name string) (*scan.Report, error) {
	r := newReport()
	err := table.Read(in, name, isExport, func(t *table.Table) error {
		c := columnsOf(t)
		for t.Next() {
			r.readRow(t, &c)
		}
		return nil
	})
	return r.finish(), err
}

func (r *report) readRow(t *table.Table, c *columns) {
	host := cmp.Or(t.Text(c.host), t.Text(c.names[0]), t.Text(c.names[1]))
	if host == "" {
		t.Fail(c.host, errors.New("the row names no host"))
		return
	}
	h := r.Host(host)
	for _, column := range c.names {
		name := t.Text(column)
		if name = name[strings.LastIndexByte(name, '\\')+1:]; !table.Blank(name) { // Security Center writes DOMAIN\HOST
			r.Identify(h, name)
		}
	}
	if h.OS == "" {
		h.OS = strings.Clone(t.Text(c.os))
	}
	if seen := observed(t, c.seen); seen.After(h.Seen) {
		h.Seen = seen
	}
	port, err := twin.ParsePort(table.Key(t.Text(c.protocol)), t.Text(c.port))
	if err != nil {
		t.Fail(c.port, err)
	}
	it := item{
		host: host, plugin: strings.TrimSuffix(t.Text(c.plugin), ".0"), title: t.Text(c.title), family: t.Text(c.family),
		kind: t.Text(c.kind), port: port, severity: severityOf(table.Key(strings.TrimSuffix(t.Text(c.severity), ".0"))), cves: []string{t.Text(c.cve)},
		output: t.Raw(c.output),
	}
	if strings.EqualFold(t.Text(c.state), "fixed") {
		it.severity = 0
	}
	for i := range it.vectors {
		if vector := t.Text(c.vectors[i]); !table.Blank(vector) {
			it.vectors[i] = vector
		}
		if score := t.Text(c.scores[i]); !table.Blank(score) {
			it.scores[i] = score
		}
	}
	for _, column := range c.exploits {
		yes, _ := table.ParseBool(t.Text(column))
		it.exploit = it.exploit || yes
	}
	r.add(h, &it)
}

// observed also reads Security Center's dates. Their zone is an abbreviation, which names no offset reliably, so
// they may be off by some hours.
func observed(t *table.Table, column int) time.Time {
	if column < 0 {
		return time.Time{}
	}
	if seen, err := time.ParseInLocation("Jan 2, 2006 15:04:05 MST", t.Text(column), time.UTC); err == nil {
		return seen.UTC()
	}
	seen, _ := t.Time(column)
	return seen
}
