// Package nessus reads Tenable's scan results: .nessus files, and the CSV exports of Nessus, Security Center and
// Vulnerability Management. Beside hosts, ports and findings it keeps how far the scan looked, and never a plugin's
// output or the policy's credentials.
package nessus

import (
	"glacis/internal/format"
	"glacis/internal/format/scan"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// Reader reads both formats.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return "Nessus" }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool {
	return scan.Root(head) == "NessusClientData_v2" || table.Sniff(head, isExport)
}

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	if scan.Root(f.Head) != "" {
		return scan.Facts(readXML(f))
	}
	return scan.Facts(readCSV(f, f.Name))
}
