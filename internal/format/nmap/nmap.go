// Package nmap reads Nmap's XML output (-oX): open ports and their products, the CVEs that the vulners script lists
// for them, and what the scripts of the vuln category confirm. Nmap gives scores but no CVSS vectors.
package nmap

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/format/scan"
	"glacis/internal/twin"
)

// Reader reads Nmap's XML.
type Reader struct{}

// Name implements [format.Reader].
func (Reader) Name() string { return "Nmap" }

// Recognise implements [format.Reader].
func (Reader) Recognise(_ string, head []byte) bool { return scan.Root(head) == "nmaprun" }

// Read implements [format.Reader].
func (Reader) Read(f *format.File) ([]*twin.Facts, error) { return scan.Facts(read(f)) }

type report struct {
	*scan.Report
	x *scan.XML
}

func read(in io.Reader) (*scan.Report, error) {
	r := report{scan.NewReport("Nmap"), scan.NewXML(in)}
	for range r.x.Children() {
		started := scan.Epoch(r.x.Attr("start"))
		// Without version detection vulners has nothing to look up, and with mincvss it keeps some of it back.
		if args := r.x.Attr("args"); strings.Contains(args, "vulners") && !keepsBack(args) &&
			(strings.Contains(args, " -sV") || strings.Contains(args, " -A")) {
			r.ran(vulners)
		}
		for part := range r.x.Children() {
			switch part {
			case "scaninfo":
				if transport, ok := twin.ParseTransport(r.x.Attr("protocol")); ok {
					r.Scan.Probed = append(r.Scan.Probed, twin.ParseProbed(transport, r.x.Attr("services"))...)
				}
			case "host":
				if h, up := r.readHost(); up {
					h.Seen = cmp.Or(h.Seen, started)
					r.Hosts = append(r.Hosts, h)
				}
			}
		}
	}
	r.Scan.Partial, r.Scan.TellsClosed = len(r.Scan.Checks) == 0, true
	return r.Report, r.x.Err()
}

func keepsBack(args string) bool {
	_, least, _ := strings.Cut(args, "mincvss=")
	return least != "" && least[0] != '0'
}

// ran notes that a script ran, so that its silence on another host means something.
func (r *report) ran(script string) {
	if i, found := slices.BinarySearch(r.Scan.Checks, script); !found {
		r.Scan.Checks = slices.Insert(r.Scan.Checks, i, script)
	}
}

func (r *report) readHost() (h twin.Host, up bool) {
	x := r.x
	h.Seen = scan.Epoch(x.Attr("endtime"))
	h.Silent = silentBut(nil)
	up, assumed := true, false
	for part := range x.Children() {
		switch part {
		case "status":
			up, assumed = x.Attr("state") == "up", x.Attr("reason") == "user-set"
		case "address":
			if x.Attr("addrtype") != "mac" {
				r.Identify(&h, x.Attr("addr"))
			} else if len(h.Interfaces) > 0 {
				h.Interfaces[0].MAC = x.Attr("addr")
			}
		case "hostnames":
			for range x.Named("hostname") {
				r.Identify(&h, x.Attr("name"))
			}
		case "ports":
			r.readPorts(&h)
		case "os":
			for range x.Named("osmatch") {
				h.OS = cmp.Or(h.OS, x.Attr("name"))
			}
		case "hostscript":
			for range x.Named("script") {
				r.readScript(&h, twin.Port{})
			}
		}
	}
	// With -Pn every address is called up, whether or not anything is there.
	return h, up && len(h.Interfaces)+len(h.Names) > 0 && (!assumed || len(h.Services) > 0 || len(h.Silent) == 0)
}

func (r *report) readPorts(h *twin.Host) {
	x := r.x
	var answered []twin.Port
	var silent []twin.Ports
	restClosed, restSilent := false, false
	for part := range x.Children() {
		switch part {
		case "extraports":
			closed := x.Attr("state") == "closed"
			restClosed, restSilent = restClosed || closed, restSilent || !closed
		case "port":
			if port, state := r.readPort(h); state == "open" || state == "closed" {
				answered = append(answered, port)
			} else {
				silent = append(silent, twin.Ports{Transport: port.Transport, First: port.Number, Last: port.Number})
			}
		}
	}
	if h.Silent = silent; restSilent || !restClosed {
		h.Silent = silentBut(answered)
	}
}

// silentBut returns all ports but those that answered.
func silentBut(answered []twin.Port) []twin.Ports {
	slices.SortFunc(answered, func(a, b twin.Port) int { return cmp.Compare(a.Number, b.Number) })
	var runs []twin.Ports
	for _, transport := range []twin.Transport{twin.TCP, twin.UDP} {
		next := uint16(1) // wraps to 0 after the last port
		for _, p := range answered {
			if p.Transport == transport {
				if next != 0 && p.Number > next {
					runs = append(runs, twin.Ports{Transport: transport, First: next, Last: p.Number - 1})
				}
				next = p.Number + 1
			}
		}
		if next != 0 {
			runs = append(runs, twin.Ports{Transport: transport, First: next, Last: math.MaxUint16})
		}
	}
	return runs
}

func (r *report) readPort(h *twin.Host) (port twin.Port, state string) {
	x := r.x
	port, err := twin.ParsePort(x.Attr("protocol"), x.Attr("portid"))
	x.Fail(err)
	service := twin.Service{Port: port}
	for part := range x.Children() {
		switch part {
		case "state":
			state = x.Attr("state")
		case "service":
			service.Name = x.Attr("name")
			service.Product = strings.TrimSpace(x.Attr("product") + " " + x.Attr("version"))
			for range x.Named("cpe") {
				// The first application is the service itself; others are its modules.
				if cpe := x.Text(); service.CPE == "" && strings.HasPrefix(cpe, "cpe:/a:") {
					service.CPE = cpe
				}
			}
		case "script":
			r.readScript(h, port)
		}
	}
	if state == "open" {
		scan.Listen(h, service)
	}
	return port, state
}
