// Package openvas reads the XML and CSV reports of OpenVAS and Greenbone. It keeps hosts, ports and findings, and
// never the text of a result, which may quote a password.
package openvas

import (
	"bytes"

	"glacis/internal/format"
	"glacis/internal/format/scan"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// Reader reads both formats.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return scanner }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool {
	switch scan.Root(head) {
	case "get_reports_response", "get_results_response":
		return true
	case "report": // many programs call their root that
		return bytes.Contains(head, []byte("<scan_")) || bytes.Contains(head, []byte("<nvt")) || bytes.Contains(head, []byte("format_id="))
	}
	return table.Sniff(head, isExport)
}

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	if scan.Root(f.Head) != "" {
		return scan.Facts(readXML(f))
	}
	return scan.Facts(readCSV(f, f.Name))
}
