package network

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// tally counts what the answer rests on without knowing it.
type tally struct {
	unplaced, unknownEffect int
	flat                    []string // sites
}

func (d *derivation) noteSite(s *site) {
	if s.Map.Flat {
		d.tally.flat = append(d.tally.flat, s.name)
	}
	for _, w := range s.Map.Warnings {
		if s.name != "" {
			w = "Site " + s.name + ": " + w
		}
		d.Gaps = append(d.Gaps, strings.ToUpper(w[:1])+strings.TrimSuffix(w[1:], ".")+".")
	}
}

// setDefaults sets the entries and targets that hold unless the site file names others, and says what is missing.
func (d *derivation) setDefaults(sites int) {
	d.Entries = []attack.Entry{{Node: d.internet, Class: attack.Internet}}
	unscanned, uninspected, assumed, inferred := 0, 0, 0, 0
	for i := range d.t.Assets {
		a := &d.t.Assets[i]
		inferred += d.inferredServices(a)
		if a.RemoteAccess {
			d.Entries = append(d.Entries, attack.Entry{Node: a.Node, Class: attack.RemoteAccess})
		}
		switch {
		case a.IsController():
			d.Targets = append(d.Targets, attack.Target{Node: a.Node, Group: strings.TrimSpace("plant " + a.Site), Value: a.Criticality})
			if !a.Probed {
				assumed++
			}
		case !a.Scanned:
			unscanned++
		case !a.Credentialed:
			uninspected++
		}
	}
	if len(d.Targets) == 0 && !slices.ContainsFunc(d.t.Nodes, func(n twin.Node) bool { return n.Kind == twin.Domain }) {
		d.targetHosts()
	}

	var gaps []string
	if flat := d.tally.flat; len(flat) > 0 {
		where := ""
		if sites > 1 || flat[0] != "" {
			where = " of site " + strings.Join(flat, ", ")
		}
		gaps = append(gaps, "No flows or firewall rules are known, so the network"+where+
			" is taken as flat: every host reaches every other, and so does the internet.")
	}
	count := func(n int, one, many, rest string) {
		if n == 1 {
			gaps = append(gaps, "1 "+one+rest)
		} else if n > 1 {
			gaps = append(gaps, humanize.Comma(int64(n))+" "+many+rest)
		}
	}
	count(unscanned, "host was", "hosts were", " not scanned for vulnerabilities, so paths may be missing.")
	count(uninspected, "host was", "hosts were", " scanned without logging in, so local and client vulnerabilities may be missing.")
	count(assumed, "controller was", "controllers were", " not scanned, and so assumed controllable from the same zone.")
	count(d.tally.unknownEffect, "finding has", "findings have", " no CVSS vector (effect unknown) and so counted as exploitable; importing CVE records settles most.")
	count(inferred, "service has", "services have", " CVEs that are inferred from a version and that no scan has confirmed.")
	count(d.tally.unplaced, "computer of the directory is", "computers of the directory are", " in no scan or inventory, and so taken as reachable.")
	if sites > 1 {
		gaps = append(gaps, fmt.Sprintf("The %d sites are joined only by the internet, the directory and hosts that are in both.", sites))
	}
	d.Gaps = append(gaps, d.Gaps...)
}

// targetHosts serves an estate with neither directory nor plant, where the hosts themselves are all there is to lose.
func (d *derivation) targetHosts() {
	for i := range d.t.Assets {
		a := &d.t.Assets[i]
		target := attack.Target{Node: a.Node, Group: "hosts", Value: a.Criticality}
		if !a.Scanned && d.inferredServices(a) == 0 {
			target.Unassessed = "not scanned for vulnerabilities"
		}
		d.Targets = append(d.Targets, target)
	}
}
