package workspace

import (
	"slices"

	"glacis/internal/format"
	"glacis/internal/format/alerts"
	"glacis/internal/format/apoc"
	"glacis/internal/format/feed"
	"glacis/internal/format/flows"
	"glacis/internal/format/intel"
	"glacis/internal/format/inventory"
	"glacis/internal/format/iptables"
	"glacis/internal/format/mulval"
	"glacis/internal/format/nessus"
	"glacis/internal/format/nmap"
	"glacis/internal/format/opengraph"
	"glacis/internal/format/openvas"
	"glacis/internal/format/pfsense"
	"glacis/internal/format/rules"
	"glacis/internal/format/sharphound"
	"glacis/internal/format/tap"
)

// tables are the readers of CSV files and of the sheets of a workbook.
var tables = []format.Reader{nessus.Reader{}, openvas.Reader{}, rules.Reader{}, flows.Reader{}, inventory.Reader{}}

// readers are asked in this order whether a file is theirs, so the stricter tests come first.
var readers = slices.Concat(intel.Readers, feed.Readers, []format.Reader{
	tap.Reader{},
	format.Workbook{Tables: tables},
	opengraph.Reader{},
	apoc.Reader{},
	sharphound.Reader{},
	alerts.Reader{},
	mulval.GraphReader{},
	mulval.InputReader{},
	nmap.Reader{},
	pfsense.Reader{},
	iptables.Reader{},
}, tables, []format.Reader{intel.ReportReader{}})
