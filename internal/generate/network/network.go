// Package network invents a company's network and plant, and writes what its security team would have: a Nessus scan,
// an inventory, a list of zones and a matrix of allowed flows.
//
// The network is layered as the Purdue model advises: a DMZ, offices and servers, a zone for access to the plant, and
// cells of controllers with their stations. Two flows are wider than they should be, and one public web server is
// unpatched. Given a generated directory, the same hosts appear in both, so that paths cross from one to the other.
package network

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"glacis/internal/generate/estate"
	"glacis/internal/twin"
)

// The sizes that can be generated.
const (
	MinHosts    = 20
	MaxHosts    = 1_000_000
	MaxFindings = 100
)

// Options describe the network. Equal options give identical files.
type Options struct {
	Hosts    int // ignored if Estate is set
	Findings int // on each scanned host, on average; 0 means 10
	Seed     uint64
	Estate   *estate.Summary // the directory whose computers are the office hosts, if any
}

// Summary says what was written.
type Summary struct {
	Files       []string `json:"files"`
	Hosts       int      `json:"hosts"`
	Controllers int      `json:"controllers"`
	Zones       int      `json:"zones"`
	Flows       int      `json:"flows"`
	Findings    int      `json:"findings"`
}

// Write generates the network into a folder. It never replaces a file, since that could be a real one.
func Write(dir string, o Options) (Summary, error) {
	o.Findings = cmp.Or(o.Findings, 10)
	if o.Estate == nil && (o.Hosts < MinHosts || o.Hosts > MaxHosts) {
		return Summary{}, fmt.Errorf("cannot generate %d hosts: choose %d to %d", o.Hosts, MinHosts, MaxHosts)
	}
	if o.Findings < 1 || o.Findings > MaxFindings {
		return Summary{}, fmt.Errorf("cannot generate %d findings a host: choose 1 to %d", o.Findings, MaxFindings)
	}
	c := &company{Options: o, rand: rand.New(rand.NewPCG(o.Seed, 4)), scanned: time.Date(2026, time.October, 4, 22, 0, 0, 0, time.UTC)}
	c.layOut()
	return c.save(dir)
}

type company struct {
	Options
	rand    *rand.Rand
	scanned time.Time
	zones   []*zone
	hosts   []host
	flows   []flow
}

type zone struct {
	name    string
	network netip.Prefix
	purdue  string
	last    netip.Addr // given out
	hosts   int
}

type host struct {
	name, os     string
	role         twin.HostRole
	zone         *zone
	address      netip.Addr
	protocol     string
	criticality  string
	remoteAccess bool
	planted      *check
}

// flow is a row of the matrix. Its ends are zones, networks or "internet".
type flow struct {
	from, to, ports string
	control         bool
}

// zoneSize is the most hosts in one zone.
const zoneSize = 250

// addZone takes the next /24 of 10.second.0.0 and beyond.
func (c *company) addZone(name, purdue string, second, index int) *zone {
	first := netip.AddrFrom4([4]byte{10, byte(second + index/256), byte(index), 0})
	z := &zone{name: name, network: netip.PrefixFrom(first, 24), purdue: purdue, last: first.Next()}
	c.zones = append(c.zones, z)
	return z
}

func (c *company) add(z *zone, h host) {
	z.last, z.hosts = z.last.Next(), z.hosts+1
	h.zone, h.address = z, z.last
	c.hosts = append(c.hosts, h)
}

// tier is a run of zones of one kind within a /11, so that one flow can name them all.
type tier struct {
	name, purdue string
	second       int
	zones        []*zone
}

// all names the tier's zones, or its network if they are many.
func (t *tier) all() string {
	if len(t.zones) > 4 {
		return fmt.Sprintf("10.%d.0.0/11", t.second)
	}
	var names []string
	for _, z := range t.zones {
		names = append(names, z.name)
	}
	return strings.Join(names, ",")
}

func (c *company) addTo(t *tier, h host) {
	if n := len(t.zones); n == 0 || t.zones[n-1].hosts == zoneSize {
		t.zones = append(t.zones, c.addZone(fmt.Sprintf("%s-%d", t.name, n+1), t.purdue, t.second, n))
	}
	c.add(t.zones[len(t.zones)-1], h)
}

func (c *company) allow(from, to, ports string) {
	c.flows = append(c.flows, flow{from, to, ports, false})
}
