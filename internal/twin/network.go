package twin

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// Network is what one source, a scan or an inventory, says about hosts. A field that the source does not mention
// keeps its zero value, which never overrides what another source knows.
type Network struct {
	Scan            *Scan // nil for an inventory
	Hosts           []Host
	Vulnerabilities []Vulnerability // shared by the findings of all hosts
	Traffic         []DataFlow      // seen in a capture
}

// Host is one machine or device. It needs a name or an address. Records of one host may repeat within a source, as
// in an inventory with a row for each interface; merging joins them.
type Host struct {
	Names      []string // DNS, NetBIOS or inventory names, the preferred one first
	Interfaces []Interface
	OS         string
	Product    string // vendor and model

	Role         HostRole
	Type         AssetType // if the inventory's words name one; see Host.AssetType
	Zone         string    // the zone of every interface that names none
	Purdue       string    // "0" to "5", or "3.5"
	Criticality  float64   // relative worth, where 1 is ordinary; 0 if not stated
	RemoteAccess bool      // people outside the organisation's network can log on to it
	Controls     []string  // names or addresses of the controllers that this station operates or programs

	Runs []Element // what of the physical plant depends on it

	Services []Service
	Findings []Finding

	Seen         time.Time // when the scanner finished with this host, if it says
	Credentialed bool      // the scanner logged in
	Silent       []Ports   // probed, but a filter swallowed the probe, so nothing was learned
}

// Interface is a host's connection to one network.
type Interface struct {
	Name     string
	Address  netip.Addr // invalid if only the zone is known
	MAC      string
	Zone     string
	Internet bool // faces the internet directly
}

// Service is a program that listens on a port.
type Service struct {
	Port    Port
	Name    string // the protocol spoken, such as "ssh" or "modbus"
	Product string // with its version, if known
	CPE     string
}

// Vulnerability is one check of a scanner that can fail. It may stand for several CVEs, or for none.
type Vulnerability struct {
	Check   string // the scanner's id for it
	Family  string // the scanner's group of checks
	Title   string
	CVEs    []string
	Vector  string  // CVSS 2, 3 or 4; empty if the scanner gave none
	Score   float64 // CVSS base score; 0 if the scanner gave none
	Exploit bool    // the scanner knows of a public exploit
	// Inferred is set if no scanner reported it, but it follows from the version of a service.
	Inferred bool
}

// Finding is a vulnerability on a host.
type Finding struct {
	Vulnerability int32  // index into Network.Vulnerabilities
	Port          Port   // zero if it concerns the host as a whole
	NeedsLogin    bool   // only a scanner that logs in can see it
	Source        uint16 // in a Twin, the newest source that saw it
}

// Scan says what a scan could have seen, so that its silence is taken for a patch only where it looked.
type Scan struct {
	Scanner string
	From    string // the scanner's address, if stated: from elsewhere, a firewall may hide ports
	// Profile names settings that the file does not spell out, such as Nessus's "default" ports. Two scans of one
	// scanner with the same profile looked at the same ports.
	Profile string
	Probed  []Ports
	// TellsClosed is set if the scanner tells a closed port from a filtered one, so that any scanner's findings on a
	// closed port are gone.
	TellsClosed bool
	// Partial is set if silence means nothing: the scan looked for no vulnerabilities, or its report is cut short.
	Partial bool
	Checks  []string // sorted ids or families of the checks that ran; empty if not stated
	Skipped []string // families of checks that were switched off
}

// Zones returns the zones of the host's interfaces.
func (h *Host) Zones() (zones []string) {
	for _, in := range h.Interfaces {
		if zone := cmp.Or(in.Zone, h.Zone); zone != "" && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	if zones == nil && h.Zone != "" {
		return []string{h.Zone}
	}
	return zones
}
