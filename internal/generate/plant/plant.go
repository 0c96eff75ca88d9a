// Package plant simulates a water treatment works of six stages under attack, and writes what it would record in the
// layouts of the SWaT data set. Nothing in it comes from that data but the names of the tags and columns.
package plant

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"glacis/internal/format/swat"
	"glacis/internal/traffic"
)

// The files that are written.
const (
	ProcessFile    = "process.csv"
	NetworkFile    = "network.csv"
	LabelsFile     = "labels.csv"
	IndicatorsFile = "indicators.json"
)

// Options shape a run.
type Options struct {
	Length time.Duration
	Seed   uint64
	Quiet  bool // no attacks
	// Start is by default a day that follows from the seed, so that runs do not overlap.
	Start time.Time
	// Hosts are by default on SWaT's network.
	Hosts *Hosts
	// Script, if set, is the only attack: it comes from the engineering workstation, this long after the start.
	Script time.Duration
}

// Hosts are the plant's addresses. The stages are dealt to the controllers in turn.
type Hosts struct {
	HMI, Engineering string
	Controllers      []string
	Visitors         string // a format that takes a number from 150 to 249
}

// Summary counts what was written.
type Summary struct {
	Readings  int  `json:"readings"`
	Messages  int  `json:"messages"`
	Attacks   int  `json:"attacks"`
	Simulated bool `json:"simulated"`
}

// The limits of a run's length.
const (
	Shortest = time.Minute
	Longest  = 14 * 24 * time.Hour
)

var swatHosts = Hosts{"192.168.1.200", "192.168.1.201", []string{"192.168.1.10", "192.168.1.20", "192.168.1.30", "192.168.1.40", "192.168.1.50", "192.168.1.60"}, "192.168.2.%d"}

// listed are the addresses that the indicators name. They are from a range that is kept for documentation.
var listed = []string{"203.0.113.17", "203.0.113.80", "203.0.113.201"}

type run struct {
	Options
	Summary
	random                   *rand.Rand
	works                    *works
	process, network, labels *bufio.Writer
	now                      time.Time
	stamp                    string

	deck      []tampering // those that are still to come in this round
	attack    *tampering
	attacker  string // empty if the attack is from within a controller, and sends nothing
	began     time.Time
	due, ends time.Time
	pace      int

	visitor string
	leaves  time.Time
}

// Write simulates a run into a folder. The same options give the same bytes. No file is ever replaced.
func Write(dir string, o Options) (_ Summary, err error) {
	if o.Length < Shortest || o.Length > Longest {
		return Summary{}, fmt.Errorf("cannot simulate %v: choose from a minute to 14 days", o.Length)
	}
	o.Hosts, o.Start = cmp.Or(o.Hosts, &swatHosts), cmp.Or(o.Start, time.Date(2026, time.January, 13, 8, 0, 0, 0, time.UTC).AddDate(0, int(o.Seed%1000), 0))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Summary{}, err
	}
	var files []*bufio.Writer
	for _, name := range []string{ProcessFile, NetworkFile, LabelsFile, IndicatorsFile} {
		f, failed := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if failed != nil {
			return Summary{}, failed
		}
		w := bufio.NewWriter(f)
		defer func() {
			if err = errors.Join(err, w.Flush(), f.Close()); err != nil {
				os.Remove(f.Name())
			}
		}()
		files = append(files, w)
	}
	r := &run{Options: o, Summary: Summary{Simulated: true}, random: rand.New(rand.NewPCG(o.Seed, 6)), process: files[0], network: files[1], labels: files[2],
		due: o.Start.Add(cmp.Or(o.Script, min(10*time.Minute, o.Length/4)))}
	r.works = newWorks(r.random)
	fmt.Fprintf(r.process, "%s\n Timestamp,%s,Normal/Attack\n", traffic.SimulatedTitle, strings.Join(Tags, ","))
	fmt.Fprintln(r.network, swat.Header)
	fmt.Fprintln(r.labels, "start,end,class,source,tags")
	var attributes []string
	for i, address := range listed {
		attributes = append(attributes, fmt.Sprintf(`{"uuid": "00000000-0000-4000-8000-%012d", "type": "ip-src", "to_ids": true, "value": %q}`, i+1, address))
	}
	fmt.Fprintf(files[3], "{\"Event\": {\"info\": \"Simulated intruders\", \"Attribute\": [\n%s\n]}}\n", strings.Join(attributes, ",\n"))
	for r.now = o.Start; r.now.Before(o.Start.Add(o.Length)); r.now = r.now.Add(time.Second) {
		r.second()
	}
	r.end()
	return r.Summary, nil
}

func (r *run) second() {
	if r.attack != nil && r.now.After(r.ends) {
		r.end()
	}
	if r.attack == nil && !r.Quiet && !r.now.Before(r.due) {
		r.begin()
	}
	r.works.step()
	r.stamp = r.now.Format("2Jan2006,15:04:05")
	label, row := "Normal", []byte(r.now.Format(" 02/01/2006 3:04:05 PM"))
	if r.attack != nil {
		label = "Attack"
	}
	for _, tag := range Tags {
		row = strconv.AppendFloat(append(row, ','), r.works.shown[tag], 'f', -1, 64)
	}
	fmt.Fprintf(r.process, "%s,%s\n", row, label)
	r.Readings++
	r.traffic()
}

func (r *run) begin() {
	if len(r.deck) == 0 {
		r.deck = slices.Clone(tamperings)
		r.random.Shuffle(len(r.deck), func(i, j int) { r.deck[i], r.deck[j] = r.deck[j], r.deck[i] })
	}
	if r.Script > 0 {
		r.deck = tamperings[6:7]
	}
	if !r.deck[0].bites(r.works) {
		return
	}
	r.attack, r.deck, r.began = &r.deck[0], r.deck[1:], r.now
	r.ends, r.pace = r.now.Add(time.Duration(45+r.random.IntN(90))*time.Second), 1+r.random.IntN(4)
	r.attacker = []string{r.Hosts.HMI, r.Hosts.Engineering, listed[r.random.IntN(len(listed))], r.stranger(), ""}[r.random.IntN(5)]
	if r.Script > 0 {
		r.attacker, r.Quiet = r.Hosts.Engineering, true
	}
	start, attack := r.works.shown[r.attack.sensor], r.attack
	r.works.forced = attack.force
	r.works.faked = map[string]func(float64) float64{attack.sensor: func(actual float64) float64 { return attack.fake(actual, start, r.now.Sub(r.began).Seconds()) }}
}

func (r *run) touched() []string {
	if r.attack.sensor != "" {
		return []string{r.attack.sensor}
	}
	return slices.Sorted(maps.Keys(r.attack.force))
}

func (r *run) end() {
	if r.attack != nil {
		fmt.Fprintf(r.labels, "%s,%s,%s,%s,%s\n", r.began.Format(time.RFC3339), r.now.Add(-time.Second).Format(time.RFC3339), r.attack.class, r.attacker, strings.Join(r.touched(), " "))
		r.Attacks++
	}
	r.attack, r.works.forced, r.works.faked, r.due = nil, nil, nil, r.now.Add(time.Duration(240+r.random.IntN(240))*time.Second)
}

func (r *run) stranger() string { return fmt.Sprintf(r.Hosts.Visitors, 150+r.random.IntN(100)) }

var polled = []string{"LIT101", "FIT201", "LIT301", "AIT202", "LIT401", "FIT401", "DPIT301", "PIT501", "FIT601"}

func (r *run) traffic() {
	for k := range 3 {
		r.exchange(r.Hosts.HMI, polled[(3*r.Readings+k)%len(polled)], math.NaN())
	}
	if r.Readings%20 == 0 {
		r.exchange(r.Hosts.Engineering, "LIT101", math.NaN())
	}
	if r.random.IntN(150) == 0 { // an operator trims a set point
		r.exchange(r.Hosts.HMI, "AIT202_SP", 8.3+0.2*r.random.Float64())
	}
	if r.now.After(r.leaves) && r.random.IntN(600) == 0 { // a contractor's laptop looks at some values
		r.visitor, r.leaves = r.stranger(), r.now.Add(time.Duration(10+r.random.IntN(60))*time.Second)
	}
	if r.now.Before(r.leaves) {
		r.exchange(r.visitor, polled[r.Readings%4], math.NaN())
	}
	if r.attack != nil && r.attacker != "" && int(r.now.Sub(r.began).Seconds())%r.pace == 0 {
		for _, tag := range r.touched() {
			r.exchange(r.attacker, tag, r.works.shown[tag])
		}
	}
}

// exchange writes a request and its response: a write of the value, or a read if that is NaN.
func (r *run) exchange(client, tag string, value float64) {
	inBytes := func(x float64) string {
		b := binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x)))
		return fmt.Sprintf("0x%02x 0x%02x 0x%02x 0x%02x", b[0], b[1], b[2], b[3])
	}
	stage := int(tag[strings.IndexAny(tag, "123456")] - '1')
	service, code, name, values := "read", 76, "Read", [2]string{"Number of Elements: 1", inBytes(r.works.shown[tag])}
	if !math.IsNaN(value) {
		service, code, name, values = "write", 77, "Write", [2]string{inBytes(value), ""}
	}
	id := r.Messages / 2 % 65536
	for i, suffix := range [2]string{"", " - Response"} {
		r.Messages++
		fmt.Fprintf(r.network, "%d,%s,%s,log,eth1,outbound,%s,%s,tcp,CIP_%s_tag_service,%[4]s,%[7]d,%s Tag Service%s,%d,HMI_%s,%s,44818,%d,0\n", r.Messages, r.stamp,
			r.Hosts.HMI, client, r.Hosts.Controllers[stage%len(r.Hosts.Controllers)], service, code, name, suffix, id, tag, values[i], 52000+stage)
	}
}
