// Package network derives the steps that go through the network: vulnerable services and clients, bridged zones and
// controllers. It states what scans, inventories and firewalls say as facts, lets the base, zone and plant rules and
// the site's own derive what follows, and turns each derivation into a step with its evidence and fixes.
//
// Hosts meet only through zones, so the graph grows with the hosts and the flows and never with pairs of hosts. Every
// host is taken as held while the rules run, so that there are steps from hosts that no entry reaches.
package network

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/derive/logic"
	"glacis/internal/derive/plant"
	"glacis/internal/twin"
)

// ZoneRules is the text of the zone rules.
//
//go:embed zones.P
var ZoneRules string

// RuleFile is a file of the site's own rules and facts.
type RuleFile struct{ Name, Text string }

// Options is what the derivation needs beside the twin.
type Options struct {
	Declared  map[string]*twin.Segmentation // the site file's zones and flows, by site
	Knowledge func(cve string) CVE          // nil if none is imported
	Rules     []RuleFile
	KeepOpen  []Connection
}

// Connection is one that no fix may close. The zero port stands for all.
type Connection struct {
	From, To func(*twin.Asset) bool
	Port     twin.Port
}

// Network is the derived network, for the directory's steps to build on.
type Network struct {
	attack.Defaults

	b      *attack.Builder
	places map[twin.NodeID][]place // of the directory's computers
	access map[access]attack.State
	either map[string]attack.State
}

// Derive adds the network's steps to a graph, and gives every account a place to start from.
func Derive(b *attack.Builder, t *twin.Twin, o Options) (*Network, error) {
	n := &Network{b: b, places: map[twin.NodeID][]place{}, access: map[access]attack.State{}, either: map[string]attack.State{}}
	if len(t.Assets) == 0 {
		if len(t.SegmentationOf)+len(o.Declared)+len(o.Rules) > 0 {
			n.Gaps = append(n.Gaps, "Zones, flows and rules have no effect yet: import a scan or an inventory to say where the hosts are.")
		}
		return n, nil
	}
	d := &derivation{Network: n, t: t, o: o, p: logic.New()}
	if err := d.load(); err != nil {
		return nil, err
	}
	d.stateHosts()
	bySite := map[string][]int{}
	for i := range t.Assets {
		bySite[t.Assets[i].Site] = append(bySite[t.Assets[i].Site], i)
	}
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		d.stateSite(name, bySite[name])
	}
	if err := d.p.Run(); err != nil {
		return nil, err
	}
	proof, err := d.p.Explain(datalog.Query{Goals: []datalog.Atom{d.execCode.Every(), d.inZone.Every(), d.zoneAccess.Every()}})
	if err != nil {
		return nil, err
	}
	if err := d.addSteps(proof); err != nil {
		return nil, err
	}
	d.placeAccounts()
	d.setDefaults(len(bySite))
	return n, nil
}

// derivation is what is needed only while the steps are derived.
type derivation struct {
	*Network
	t *twin.Twin
	o Options
	p *datalog.Program
	vocabulary

	builtIn  int // how many rules are not the site's own
	internet twin.NodeID
	hostTerm []datalog.Term               // by node
	nodeOf   map[datalog.Term]twin.NodeID // of each host
	effects  [][]effect                   // by vulnerability
	notes    map[noted]string
	evidence ledger

	zonesOf   map[twin.NodeID][]datalog.Term // of the directory's computers
	zoneState map[datalog.Term]attack.State
	footholds map[twin.NodeID]attack.State // an ordinary account on a host where that may lead further
	tally     tally

	patchesOf  *twin.Asset             // the host at hand
	patches    map[string]attack.FixID // its patches, by all that each mends
	patchNames map[string]bool
}

// vocabulary is the predicates and constants of the embedded rules.
type vocabulary struct {
	execCode, netAccess, attackerLocated, vulExists, serviceInfo          *datalog.Pred
	inZone, zoneAccess, connected, partOf, flow, offers, listens          *datalog.Pred
	browses, clientProgram, uninspected                                   *datalog.Pred
	controlService, unscanned, console, inCell                            *datalog.Pred
	root, user, tcp, udp, anything, nearby, control, userZones, clientWay datalog.Term
	remoteWay, localWay                                                   datalog.Term
}

func (d *derivation) load() error {
	p := d.p
	if err := errors.Join(p.Load("zone rules", ZoneRules), p.Load("plant rules", plant.Rules)); err != nil {
		return err
	}
	d.builtIn = len(p.Rules())
	for _, f := range d.o.Rules {
		if err := p.Load(f.Name, f.Text); err != nil {
			return err
		}
	}
	for _, w := range p.Warnings() {
		d.Gaps = append(d.Gaps, fmt.Sprint(w))
	}
	d.vocabulary = vocabulary{
		execCode: p.Pred("execCode", 2), netAccess: p.Pred("netAccess", 3), attackerLocated: p.Pred("attackerLocated", 1),
		vulExists: p.Pred("vulExists", 5), serviceInfo: p.Pred("networkServiceInfo", 5),
		inZone: p.Pred("inZone", 1), zoneAccess: p.Pred("zoneAccess", 3), connected: p.Pred("connected", 2),
		partOf: p.Pred("partOf", 2), flow: p.Pred("flow", 5), offers: p.Pred("offers", 4), listens: p.Pred("listens", 4),
		browses: p.Pred("browses", 2), clientProgram: p.Pred("clientProgram", 3), uninspected: p.Pred("uninspected", 1),
		controlService: p.Pred("controlService", 3), unscanned: p.Pred("unscanned", 1),
		console: p.Pred("console", 3), inCell: p.Pred("inCell", 2),
		root: p.Symbol("root"), user: p.Symbol("user"), tcp: p.Symbol("tcp"), udp: p.Symbol("udp"),
		anything: p.Symbol("any"), nearby: p.Symbol("nearby"), control: p.Symbol("privEscalation"), userZones: p.Fresh(),
		remoteWay: p.Symbol("remoteExploit"), localWay: p.Symbol("localExploit"), clientWay: p.Symbol("remoteClient"),
	}
	d.evidence, d.notes = newLedger(), map[noted]string{}
	d.zonesOf = map[twin.NodeID][]datalog.Term{}
	return nil
}
