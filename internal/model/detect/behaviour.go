package detect

import (
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"glacis/internal/traffic"
)

// What one source does in a second. Those before unlearnedWrites need nothing to have been learned about the plant, and
// are all that a classifier of sources sees: what it learns then holds for any address, and in another plant.
const (
	requests = iota
	reads
	writes
	controls
	stops
	diagnoses
	identifications
	programs
	unknownFunctions
	probes
	connections
	otherData
	refusals
	exceptions
	malformed
	hosts
	freshHosts
	ports
	functions
	units
	freshReads
	freshWrites
	largestRead
	unlearnedWrites
	strangeValues

	featureCount
	portable = unlearnedWrites
)

var featureNames = [featureCount]string{"requests", "reads", "writes", "commands to the device", "commands to stop or fall silent", "diagnostics",
	"requests for identity", "transfers of programs", "undefined functions", "probes", "new connections", "other packets", "refused connections",
	"refused requests", "malformed messages", "hosts addressed", "hosts addressed afresh", "ports addressed", "different functions",
	"different units", "points read afresh", "writes of a new point or a very different value", "points in one read",
	"writes to points that it does not normally write", "written values outside their normal range"}

var featureOfOp = [traffic.Ops]int{traffic.Probe: probes, traffic.Open: connections, traffic.Data: otherData, traffic.Read: reads, traffic.Write: writes,
	traffic.Control: controls, traffic.Diagnose: diagnoses, traffic.Identify: identifications, traffic.Program: programs, traffic.Unknown: unknownFunctions}

type behaviour [featureCount]float32

// act is one source's second.
type act struct {
	source  netip.Addr
	now     behaviour
	past    behaviour // of the seconds before, fading
	last    time.Time
	targets []netip.AddrPort // the first few
	written []written        // likewise
	wrote   map[string]lastWrite
	// stranger is a server that it wrote to without being known to it.
	stranger netip.Addr
	// The paper's flags: whether the source, or any destination or port, is not authorised, and whether an indicator matched.
	flags [4]bool
}

const (
	flagSource = iota
	flagDestination
	flagPort
	flagIndicator
)

type written struct {
	point  string
	server netip.Addr
	value  float64
}

type lastWrite struct {
	second int64
	value  float32
}

// Bounds on memory, whatever the traffic.
const (
	mostSources  = 4096
	mostRecalled = 200_000 // in each of two generations
	mostListed   = 8
	mostPoints   = 256 // that one source is remembered to have written

	fading    = 0.75 // of past, each second
	forgotten = 120  // seconds, after which a thing is done afresh
)

// tracker turns events into acts.
type tracker struct {
	baseline *Baseline
	learning bool // the baseline is being made, so it is filled rather than asked

	sources       map[netip.Addr]*act
	active        []*act
	second        int64
	recent, older map[uint64]int64   // the second in which each thing was last done
	values        map[uint64]float64 // that were last written
}

func newTracker(b *Baseline) *tracker {
	return &tracker{baseline: b, sources: map[netip.Addr]*act{}, recent: map[uint64]int64{}, values: map[uint64]float64{}}
}

func mix(a, b uint64) uint64 {
	a = (a ^ b*0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return a ^ a>>31
}

func hashAddress(a netip.Addr) uint64 {
	b := a.As16()
	return mix(binary.LittleEndian.Uint64(b[:8]), binary.LittleEndian.Uint64(b[8:]))
}

func hashRun(t *traffic.Tag) uint64 { return mix(xxhash.Sum64String(t.Name), uint64(t.Address)) }

// recall notes that something is done, and counts it if that is new this second, or done afresh. A count of -1 is none.
func (t *tracker) recall(a *act, key uint64, distinct, fresh int) {
	last, known := t.recent[key]
	if known && last == t.second {
		return
	}
	if !known {
		if last, known = t.older[key]; len(t.recent) >= mostRecalled {
			t.recent, t.older = map[uint64]int64{}, t.recent
		}
	}
	if t.recent[key] = t.second; distinct >= 0 {
		a.now[distinct]++
	}
	if fresh >= 0 && (!known || t.second-last > forgotten || last-t.second > rewind) {
		a.now[fresh]++
	}
}

// recallWrite counts a write as fresh if its point is, or if the value is nothing like the last one written there.
func (t *tracker) recallWrite(a *act, key uint64, value float64) {
	before := a.now[freshWrites]
	t.recall(a, key, -1, freshWrites)
	if len(t.values) >= mostRecalled {
		clear(t.values)
	}
	if last, known := t.values[key]; known && math.Abs(value-last) > (math.Abs(value)+math.Abs(last))/8 {
		a.now[freshWrites] = before + 1
	}
	t.values[key] = value
}

// actOf returns the present second of a source.
func (t *tracker) actOf(source netip.Addr, at time.Time) *act {
	a := t.sources[source]
	if a == nil {
		if len(t.sources) >= mostSources {
			clear(t.sources)
			for _, busy := range t.active[:min(len(t.active), mostSources/2)] {
				t.sources[busy.source] = busy
			}
		}
		a = &act{source: source}
	} else if a.last.Unix() == t.second {
		return a
	} else {
		old := a
		a = &act{source: source, wrote: old.wrote}
		weight := float32(math.Pow(fading, math.Abs(float64(t.second-old.last.Unix()))))
		for f := range a.past {
			a.past[f] = weight * (old.past[f] + old.now[f]*(1-fading)/fading)
		}
	}
	if a.last, t.sources[source] = at, a; len(t.active) < mostSources {
		t.active = append(t.active, a)
	}
	return a
}

// add counts an event of the present second.
func (t *tracker) add(e *traffic.Event) *act {
	client, server := e.Client().Addr(), e.Server()
	if e.Response {
		return t.addResponse(e)
	}
	a := t.actOf(client, e.Time)
	a.last = e.Time
	if f := featureOfOp[e.Op]; f != 0 {
		a.now[f]++
	}
	if e.Malformed {
		a.now[malformed]++
	}
	pair := mix(hashAddress(client), hashAddress(server.Addr()))
	before := a.now[hosts] + a.now[ports]
	t.recall(a, pair, hosts, freshHosts)
	if server.Port() != 0 {
		t.recall(a, mix(hashAddress(client), uint64(server.Port())), ports, -1)
	}
	if a.now[hosts]+a.now[ports] > before {
		if len(a.targets) < mostListed {
			a.targets = append(a.targets, server)
		}
		t.baseline.check(a, server, e.Protocol, t.learning)
	}
	if e.Protocol.Industrial() {
		t.addRequest(a, e, pair)
	}
	return a
}

func (t *tracker) addResponse(e *traffic.Event) *act {
	refused := e.Op == traffic.Reset || e.Op == traffic.Unreachable
	if !refused && e.Exception == 0 && !e.Malformed {
		return nil
	}
	a := t.actOf(e.Client().Addr(), e.Time)
	switch {
	case refused:
		a.now[refusals]++
	case e.Malformed:
		a.now[malformed]++
	default:
		a.now[exceptions]++
	}
	return a
}

func (t *tracker) addRequest(a *act, e *traffic.Event, pair uint64) {
	const function, unit = 1 << 40, 1 << 41
	a.now[requests]++
	if e.Stops() {
		a.now[stops]++
	}
	source := hashAddress(a.source)
	t.recall(a, mix(source, function|uint64(e.Protocol)<<16|uint64(e.Function)), functions, -1)
	t.recall(a, mix(source, unit|uint64(e.Unit)), units, -1)
	if t.baseline.meet(pair, e, t.learning) {
		a.stranger = e.Server().Addr()
	}
	for i := range e.Tags {
		tag := &e.Tags[i]
		run := mix(pair, hashRun(tag))
		if !tag.Written {
			a.now[largestRead] = max(a.now[largestRead], float32(tag.Count))
			before := a.now[freshReads]
			if t.recall(a, run, -1, freshReads); t.learning || a.now[freshReads] > before {
				t.baseline.read(e.Server().Addr(), run, t.learning)
			}
			continue
		}
		t.recallWrite(a, mix(run, 1), firstValue(tag))
		unlearned, strange := t.baseline.write(run, tag, t.learning)
		a.now[unlearnedWrites], a.now[strangeValues] = a.now[unlearnedWrites]+oneIf(unlearned), a.now[strangeValues]+oneIf(strange)
		if len(a.written) < mostListed || unlearned || strange {
			a.noteWrite(written{tag.Point(0), e.Server().Addr(), firstValue(tag)}, t.second)
		}
	}
}

func (a *act) noteWrite(w written, second int64) {
	if len(a.written) >= 2*mostListed || slices.ContainsFunc(a.written, func(old written) bool { return old.point == w.point }) {
		return
	}
	if a.written = append(a.written, w); a.wrote == nil || len(a.wrote) >= mostPoints {
		a.wrote = map[string]lastWrite{}
	}
	a.wrote[w.point] = lastWrite{second, float32(w.value)}
}

// finish ends the second, and returns its acts.
func (t *tracker) finish() []*act {
	acts := t.active
	t.active = make([]*act, 0, len(acts))
	return acts
}

func oneIf(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

func log1p(x float32) float32 {
	if x == 0 {
		return 0
	}
	return float32(math.Log1p(float64(x)))
}

// squashed is a logarithm that keeps the sign, and makes nothing of what is not a number.
func squashed(x float32) float32 {
	if x != x {
		return 0
	}
	return float32(math.Copysign(math.Log1p(min(math.Abs(float64(x)), 1e9)), float64(x)))
}

func firstValue(t *traffic.Tag) float64 {
	if len(t.Values) == 0 {
		return math.NaN()
	}
	return t.Values[0]
}
