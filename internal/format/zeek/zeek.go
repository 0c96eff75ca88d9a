// Package zeek reads Zeek's logs of industrial protocols, with the ICSNPP parsers' that Malcolm runs, as traffic events.
// A log is told by its fields, and may be tab-separated or JSON.
package zeek

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"glacis/internal/traffic"
)

const maxLine = 1 << 20

// ErrOtherLog means that a log is Zeek's, but of nothing that Glacis reads.
var ErrOtherLog = errors.New("this log of Zeek's is not read; those of conn, dns, modbus, cip, enip, dnp3, s7comm and iec104 are")

// Recognise reports whether a file begins as a log of Zeek's does.
func Recognise(head []byte) bool {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(line, []byte("#separator")) || bytes.HasPrefix(line, []byte("#fields")) || bytes.HasPrefix(line, []byte("### BTest")) ||
		bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"id.orig_h"`))
}

// row is a line's values by field. Those that are unset are empty.
type row struct {
	index  map[string]int
	values []string
}

func (r *row) text(field string) string {
	if i, ok := r.index[field]; ok && i < len(r.values) && r.values[i] != "-" && r.values[i] != "(empty)" {
		return r.values[i]
	}
	return ""
}

func (r *row) has(field string) bool {
	_, ok := r.index[field]
	return ok
}

// number reads decimal, or hexadecimal after 0x.
func (r *row) number(field string) uint32 {
	n, _ := strconv.ParseUint(r.text(field), 0, 32)
	return uint32(n)
}

func (r *row) end(host, port string) (netip.AddrPort, error) {
	address, err := netip.ParseAddr(r.text(host))
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%s is %.40q, which is no address", host, r.text(host))
	}
	return netip.AddrPortFrom(address, uint16(r.number(port))), nil
}

func (r *row) time() (time.Time, error) {
	text := r.text("ts")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 && seconds < 1e13 {
		if seconds > 1e11 { // JSON may have milliseconds
			seconds /= 1000
		}
		lasted, _ := strconv.ParseFloat(r.text("duration"), 64) // a connection is logged when it ends
		return time.UnixMicro(int64((seconds+lasted)*1e6 + 0.5)).UTC(), nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return moment, fmt.Errorf("ts is %.40q, which is no time", text)
	}
	return moment.UTC(), nil
}

func (r *row) fromJSON(line []byte) error {
	var fields map[string]any
	if err := json.Unmarshal(line, &fields); err != nil {
		return errors.New("it is not valid JSON")
	}
	clear(r.index)
	r.values = r.values[:0]
	for name, value := range fields {
		r.index[name], r.values = len(r.values), append(r.values, asText(value))
	}
	return nil
}

func asText(value any) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return map[bool]string{true: "T", false: "F"}[value]
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, asText(item))
		}
		return strings.Join(items, ",")
	case string:
		return value
	}
	return ""
}

// Read gives a log's events to a sink, and returns which log it is. Logs overlap, so beside names the others that are
// read with it: what one of them tells better is left out.
func Read(in io.Reader, beside []string, sink traffic.Sink) (name string, counts traffic.Counts, err error) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	r := &reader{row: row{index: map[string]int{}}, beside: beside, sink: sink}
	for number := 1; lines.Scan(); number++ {
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case bytes.HasPrefix(line, []byte("#fields")):
			clear(r.index)
			for i, field := range strings.Fields(string(line))[1:] {
				r.index[field] = i
			}
			continue
		case len(line) == 0 || line[0] == '#':
			continue
		case line[0] == '{':
			err = r.fromJSON(line)
		case len(r.index) == 0:
			err = errors.New("the log has no #fields line")
		default:
			r.values = slices.AppendSeq(r.values[:0], strings.SplitSeq(string(line), "\t"))
		}
		if err == nil {
			err = r.read()
		}
		if r.stopped != nil || errors.Is(err, ErrOtherLog) {
			return r.log.name, r.counts, err
		} else if err != nil {
			return r.log.name, r.counts, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return r.log.name, r.counts, lines.Err()
}

type reader struct {
	row
	beside  []string
	sink    traffic.Sink
	stopped error
	counts  traffic.Counts
	log     log

	now            time.Time
	client, server netip.AddrPort
	event          traffic.Event
	numbers        []float64
}

func (r *reader) read() error {
	i := slices.IndexFunc(logs, func(l log) bool { return l.is(&r.row) })
	if i < 0 && r.log.name == "" {
		return ErrOtherLog
	} else if i >= 0 { // in JSON a row lacks the fields that are unset, and may not tell
		r.log = logs[i]
	}
	moment, err := r.time()
	if err != nil {
		return err
	}
	// Zeek writes a row when it has all of it, so rows are a little out of order.
	if moment.After(r.now) || r.now.Sub(moment) > 10*time.Minute {
		r.now = moment
	}
	if r.client, err = r.end("id.orig_h", "id.orig_p"); err != nil {
		return err
	}
	if r.server, err = r.end("id.resp_h", "id.resp_p"); err != nil {
		return err
	}
	r.counts.Packets++
	r.log.events(r)
	return r.stopped
}

func (r *reader) begin(p traffic.Protocol, response bool, function, sub uint16) *traffic.Event {
	r.event = traffic.Event{Time: r.now, Src: r.client, Dst: r.server, Protocol: p, Response: response, Function: function, Sub: sub,
		Op: traffic.OpOf(p, function, sub), Tags: r.event.Tags[:0]}
	if response {
		r.event.Src, r.event.Dst = r.server, r.client
	}
	return &r.event
}

func (r *reader) emit() {
	if r.event.Protocol.Industrial() {
		r.counts.Messages++
	}
	if r.stopped == nil {
		r.stopped = r.sink(&r.event)
	}
}
