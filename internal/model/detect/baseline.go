package detect

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"glacis/internal/traffic"
)

// Normal is what a site's traffic was like in training, outside any labelled attack.
type Normal struct {
	Seconds      int                       `json:"seconds"`
	Sources      map[netip.Addr]*behaviour `json:"sources"` // the most that each did in a second
	Any          behaviour                 `json:"any"`     // the most that any did
	Destinations map[netip.Addr]bool       `json:"destinations"`
	Ports        map[uint16]bool           `json:"ports"`
	Pairs        map[uint64]bool           `json:"pairs"`  // of a client and a server that it speaks a plant's protocol with
	Reads        map[uint64]int            `json:"reads"`  // how often each client read each run of points
	Polled       map[netip.Addr]int        `json:"polled"` // how many runs are read regularly from each server
	Writes       map[uint64]*[2]float64    `json:"writes"` // the range of what each client wrote to each run
}

func newNormal() *Normal {
	return &Normal{Sources: map[netip.Addr]*behaviour{}, Destinations: map[netip.Addr]bool{}, Ports: map[uint16]bool{}, Pairs: map[uint64]bool{},
		Reads: map[uint64]int{}, Polled: map[netip.Addr]int{}, Writes: map[uint64]*[2]float64{}}
}

// Authorised is what the site file declares.
type Authorised struct {
	Sources, Destinations []netip.Prefix
	Ports                 []uint16
}

func within(prefixes []netip.Prefix, a netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(a) })
}

// Baseline is what one stream is judged against: what was learned, what was declared, and what its own learning period showed.
type Baseline struct {
	*Normal
	authorised Authorised
	learnFor   time.Duration

	began time.Time
	met   map[uint64]bool // the pairs of the learning period
	// home is set once the stream has shown half of some server's regular reads. Until then it may be another plant's, or
	// another part's, in which everything would be a departure.
	home       bool
	recognised map[netip.Addr]int
	unfamiliar []netip.Addr
	// late is set once a request has come after the learning period.
	late bool
}

const (
	regular     = 10 // reads
	mostLearned = 1_000_000
)

func newBaseline(n *Normal, o Options) *Baseline {
	if n == nil {
		n = newNormal()
	}
	return &Baseline{Normal: n, authorised: o.Authorised, learnFor: o.Learning, met: map[uint64]bool{}, recognised: map[netip.Addr]int{}}
}

// check sets an act's flags for one of its targets.
func (b *Baseline) check(a *act, server netip.AddrPort, p traffic.Protocol, learning bool) {
	if learning {
		if len(b.Destinations) < mostLearned {
			b.Destinations[server.Addr()], b.Ports[server.Port()] = true, true
		}
		return
	}
	a.flags[flagSource] = b.Sources[a.source] == nil && !within(b.authorised.Sources, a.source)
	a.flags[flagDestination] = a.flags[flagDestination] || !b.Destinations[server.Addr()] && !within(b.authorised.Destinations, server.Addr())
	a.flags[flagPort] = a.flags[flagPort] || !b.Ports[server.Port()] && !slices.Contains(b.authorised.Ports, server.Port())
	if a.flags[flagSource] && b.Seconds > 0 && p >= traffic.TCP && a.source.IsGlobalUnicast() && len(b.unfamiliar) < 1000 && !slices.Contains(b.unfamiliar, a.source) {
		b.unfamiliar = append(b.unfamiliar, a.source)
	}
}

// meet notes a request, and reports whether it is a change by a source that is new to the server.
func (b *Baseline) meet(pair uint64, e *traffic.Event, learning bool) bool {
	if b.began.IsZero() {
		b.began = e.Time
	}
	switch {
	case learning:
		b.Pairs[pair] = true
	case !b.home && e.Time.Sub(b.began).Abs() < b.learnFor:
		if len(b.met) < mostLearned {
			b.met[pair] = true
		}
	default:
		b.late = true
		return e.Op.Changes() && !b.Pairs[pair] && (b.home || !b.met[pair]) && !within(b.authorised.Sources, e.Src.Addr())
	}
	return false
}

// read notes that a client reads a run: in training each time, and otherwise the first time.
func (b *Baseline) read(server netip.Addr, run uint64, learning bool) {
	switch {
	case learning && (len(b.Reads) < mostLearned || b.Reads[run] > 0):
		if b.Reads[run]++; b.Reads[run] == regular {
			b.Polled[server]++
		}
	case !learning && !b.home && b.Reads[run] >= regular:
		b.recognised[server]++
		b.home = 2*b.recognised[server] > b.Polled[server]
	}
}

// write reports whether a client does not normally write a run, or else whether the value lies far outside its range.
func (b *Baseline) write(run uint64, tag *traffic.Tag, learning bool) (unlearned, strange bool) {
	span := b.Writes[run]
	if span == nil {
		if !learning || len(b.Writes) >= mostLearned {
			return !learning, false
		}
		span = &[2]float64{math.MaxFloat32, -math.MaxFloat32}
		b.Writes[run] = span
	}
	for _, value := range tag.Values {
		if learning && math.Abs(value) <= math.MaxFloat32 {
			span[0], span[1] = min(span[0], value), max(span[1], value)
		}
		margin := max(span[1]-span[0], math.Abs(span[1])/2, 1)
		strange = strange || span[0] <= span[1] && (value < span[0]-margin || value > span[1]+margin)
	}
	return false, strange
}

// learn takes a normal second's acts.
func (n *Normal) learn(acts []*act) {
	n.Seconds++
	for _, a := range acts {
		most := n.Sources[a.source]
		if most == nil && len(n.Sources) < mostLearned/10 {
			most = &behaviour{}
			n.Sources[a.source] = most
		}
		for f := 0; most != nil && f < featureCount; f++ {
			most[f], n.Any[f] = max(most[f], a.now[f]), max(n.Any[f], a.now[f])
		}
	}
}

// harmless is how much of each feature anyone may do in a second, whatever was learned. A feature that is absent says
// nothing of an attack by itself, as reading does not.
var harmless = map[int]float32{controls: 0, programs: 0, unknownFunctions: 0, unlearnedWrites: 0, strangeValues: 0, diagnoses: 1, identifications: 1,
	probes: 10, connections: 10, refusals: 4, exceptions: 4, malformed: 4, freshHosts: 10, ports: 6, units: 6, functions: 8, largestRead: 250, writes: 20, requests: 200}

// limits returns, for each feature, the most that is normal for a source.
func (b *Baseline) limits(source netip.Addr) behaviour {
	if own := b.Sources[source]; own != nil {
		return *own
	}
	return b.Any
}

// excess returns by how much an act passes its limits, as a ratio, in the feature where that is most.
func (b *Baseline) excess(a *act, margin float32) (ratio float32) {
	limits := b.limits(a.source)
	for f, seen := range a.now {
		if seen > limits[f]*margin {
			if free, telling := harmless[f]; telling && (f != unlearnedWrites || !within(b.authorised.Sources, a.source) || b.Sources[a.source] != nil) {
				ratio = max(ratio, (seen+0.5)/(max(free, limits[f]*margin)+0.5))
			}
		}
	}
	return ratio
}

// margin is how many times its own record a source must reach. A record over n seconds is beaten once in n by chance, and
// each doubling is taken to make that a hundred times rarer.
func (n *Normal) margin(falseAlarms float64) float32 {
	const week = 7 * 24 * 3600
	return float32(max(1.5, math.Pow(2, math.Log(week/falseAlarms/float64(max(n.Seconds, 1)))/math.Log(100))))
}
