package network

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// The ports that are not real; see zones.P.
var (
	anyPort    = twin.Port{}
	nearbyPort = twin.Port{Number: 1}
)

func (d *derivation) portTerms(p twin.Port) (protocol, number datalog.Term) {
	switch {
	case p == anyPort:
		return d.anything, d.anything
	case p == nearbyPort:
		return d.anything, d.nearby
	case p.Transport == twin.UDP:
		return d.udp, d.p.Int(int(p.Number))
	}
	return d.tcp, d.p.Int(int(p.Number))
}

// stateHosts names every host and takes it as held. The directory's computers that no scan or inventory places are
// taken to be where people work.
func (d *derivation) stateHosts() {
	t := d.t
	d.hostTerm, d.nodeOf = make([]datalog.Term, len(t.Nodes)), make(map[datalog.Term]twin.NodeID, len(t.Assets))
	placed := make([]bool, len(t.Nodes))
	for i := range t.Assets {
		placed[t.Assets[i].Node] = true
	}
	written := d.writtenNames(placed)
	for i := range t.Nodes {
		n, node := &t.Nodes[i], twin.NodeID(i)
		switch {
		case n.ID == twin.InternetID:
			d.internet = node
			d.name(node, d.p.Symbol(twin.InternetID))
			d.p.Add(d.attackerLocated, d.hostTerm[i])
		case placed[i] || n.Kind == twin.Computer:
			if name, ok := written[node]; ok {
				d.name(node, d.p.Symbol(name))
			} else {
				d.name(node, d.p.Fresh())
			}
			d.p.Add(d.execCode, d.hostTerm[i], d.root)
			if !placed[i] {
				d.p.Add(d.connected, d.hostTerm[i], d.userZones)
				d.tally.unplaced++
			}
		}
	}
	d.p.Add(d.inZone, d.userZones)

	known := d.o.Knowledge
	if known == nil {
		known = func(string) CVE { return CVE{} }
	}
	d.effects = make([][]effect, len(t.Network.Vulnerabilities))
	for i := range d.effects {
		d.effects[i] = effectsOf(&t.Network.Vulnerabilities[i], known)
	}
}

func (d *derivation) name(n twin.NodeID, term datalog.Term) { d.hostTerm[n], d.nodeOf[term] = term, n }

// weakness is the likeliest way to one gain through one port, or through the system as a whole. All the findings
// there go with one patch, so the less likely ones could never change an answer.
type weakness struct {
	*effect
	port twin.Port
}

// noted keys the notes of steps, which many hosts share.
type noted weakness

// stateFindings states a host's findings, and returns the ports by which they are reached.
func (d *derivation) stateFindings(a *twin.Asset, s *site, segments []int32) (ports []twin.Port) {
	var best []weakness
	var patched []int32
	var system []twin.Finding
	host, hasLocal, hasClient := d.hostTerm[a.Node], false, false
	collect := func(f twin.Finding, wanted func(way) bool) {
		for i := range d.effects[f.Vulnerability] {
			e := &d.effects[f.Vulnerability][i]
			if !wanted(e.way) {
				continue
			}
			if len(patched) == 0 || patched[len(patched)-1] != f.Vulnerability {
				patched = append(patched, f.Vulnerability)
			}
			if j := slices.IndexFunc(best, func(w weakness) bool { return w.way == e.way && w.gain == e.gain }); j < 0 {
				best = append(best, weakness{e, f.Port})
			} else if e.factor > best[j].factor {
				best[j] = weakness{e, f.Port}
			}
		}
	}
	flush := func(port twin.Port) {
		if len(best) == 0 {
			return
		}
		fixes := [1]attack.FixID{d.patch(a, port, patched)}
		for _, w := range best {
			hasLocal, hasClient = hasLocal || w.way == local, hasClient || w.way == client
			ports = d.stateWeakness(a, w, fixes[:], ports)
		}
		best, patched = best[:0], patched[:0]
	}
	throughService := func(w way) bool { return w == remote || w == adjacent }
	for i, f := range a.Findings { // sorted by port
		effects := d.effects[f.Vulnerability]
		if slices.ContainsFunc(effects, func(e effect) bool { return strings.Contains(e.note, effectUnknown) }) {
			d.tally.unknownEffect++
		}
		if f.Port == anyPort || slices.ContainsFunc(effects, func(e effect) bool { return !throughService(e.way) }) {
			system = append(system, f)
		}
		if f.Port != anyPort {
			collect(f, throughService)
		}
		if i+1 == len(a.Findings) || a.Findings[i+1].Port != f.Port {
			flush(f.Port)
		}
	}
	for _, f := range system {
		collect(f, func(w way) bool { return f.Port == anyPort || !throughService(w) })
	}
	flush(anyPort)

	if hasLocal {
		d.p.Add(d.execCode, host, d.user) // whoever is logged on may be the intruder
	} else if !a.Credentialed {
		d.p.Add(d.uninspected, host)
	}
	if hasClient {
		d.stateBrowsing(a, s, segments)
	}
	return ports
}

func (d *derivation) stateWeakness(a *twin.Asset, w weakness, fixes []attack.FixID, ports []twin.Port) []twin.Port {
	host, program, account := d.hostTerm[a.Node], d.p.Fresh(), d.root
	if w.gain == user {
		account = d.user
	}
	e, through := evidence{remark{w.factor, w.note}, fixes}, []twin.Port{w.port}
	switch {
	case w.way == local:
		d.state(e, d.vulExists, host, program, program, d.localWay, d.control)
		return ports
	case w.way == client:
		d.state(e, d.vulExists, host, program, program, d.clientWay, d.control)
		d.p.Add(d.clientProgram, host, program, account)
		return ports
	case w.way == adjacent:
		through[0] = nearbyPort
	case w.port == anyPort:
		// A flaw of the system that the network can reach may lie behind any of its services, or behind none.
		if e.factor *= hardFactor; len(a.Services) > 0 {
			through = through[:0]
			for _, s := range a.Services {
				through = append(through, s.Port)
			}
		}
	}
	if w.port != anyPort {
		if e.note = d.notes[noted(w)]; e.note == "" {
			e.note = w.port.String() + ": " + w.note
			d.notes[noted(w)] = e.note
		}
	}
	d.state(e, d.vulExists, host, program, program, d.remoteWay, d.control)
	for _, p := range through {
		protocol, number := d.portTerms(p)
		d.p.Add(d.serviceInfo, host, program, protocol, number, account)
	}
	return append(ports, through...)
}

// namedInPatch is how many vulnerabilities a patch's action spells out.
const namedInPatch = 3

// patch makes the fix for all that gives control through one port, or through the system. Ports with the same
// vulnerabilities share it, as one update mends them all.
func (d *derivation) patch(a *twin.Asset, port twin.Port, patched []int32) attack.FixID {
	all := d.t.Network.Vulnerabilities
	slices.SortFunc(patched, func(x, y int32) int { return cmp.Or(cmp.Compare(all[y].Score, all[x].Score), cmp.Compare(x, y)) })
	var names []string
	for _, v := range slices.Compact(patched) {
		if len(all[v].CVEs) == 0 {
			names = append(names, strconv.Quote(cmp.Or(all[v].Title, all[v].Check)))
		}
		names = append(names, all[v].CVEs...)
	}
	var named []string
	for _, name := range names {
		if len(named) < namedInPatch && !slices.Contains(named, name) {
			named = append(named, name)
		}
	}
	what := strings.Join(named, ", ")
	slices.Sort(names)
	names = slices.Compact(names)
	if more := len(names) - len(named); more > 0 {
		what += fmt.Sprintf(" and %d more", more)
	}
	if d.patchesOf != a {
		d.patchesOf, d.patches, d.patchNames = a, map[string]attack.FixID{}, map[string]bool{}
	}
	whole := strings.Join(names, " ")
	if id, ok := d.patches[whole]; ok {
		return id
	}
	if d.patchNames[what] {
		what += " (" + port.String() + ")"
	}
	fix := attack.Fix{Remedy: d.b.Table.Remedy("patch-host"), What: unique.Make(what).Value(), Who: twin.None, Where: a.Node}
	if d.t.Nodes[a.Node].Kind == twin.ControllerKind || a.Role == twin.RoleController {
		fix.Remedy, fix.Flags = d.b.Table.Remedy("patch-controller"), attack.Outage
	}
	if d.t.Nodes[a.Node].Kind == twin.Computer && a.Site != "" { // several sites may see it
		d.patches[whole] = d.b.Fix(fix)
	} else {
		d.patches[whole] = d.b.NewFix(fix)
	}
	d.patchNames[what] = true
	return d.patches[whole]
}
