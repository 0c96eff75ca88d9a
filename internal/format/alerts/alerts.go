// Package alerts reads what sensors log: OpenCanary, Canarytokens and Canary, Cowrie, Suricata, Wazuh and Glacis's own
// detection. An alert takes only fields that are named here, so nothing typed as a password gets any further.
package alerts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glacis/internal/alert"
	"glacis/internal/format"
	"glacis/internal/twin"
)

// The limits of one event on a line, and of a document that holds several.
const (
	LongestLine     = 4 << 20
	largestDocument = 64 << 20
	mostProblems    = 10
)

// A dialect is one sensor's way of logging, known by fields that all its events have.
type dialect struct {
	name   string
	fields []string
	// read fills in the sensor's name, and all else unless the event is no alert. It reports whether it is a heartbeat.
	read func(event, *alert.Alert) (beat bool)
}

var dialects = []dialect{
	{"suricata", []string{"event_type", "timestamp"}, suricata},
	{"opencanary", []string{"logtype", "node_id"}, openCanary},
	{"cowrie", []string{"eventid", "session"}, cowrie},
	{"canarytokens", []string{"manage_url", "channel"}, canarytoken},
	{"canary", []string{"AlertType"}, canary},
	{"wazuh", []string{"rule", "agent"}, wazuh},
	{"glacis", []string{"basis", "class", "evidence"}, detection},
	{"glacis", []string{"heartbeat", "sensor"}, heartbeat},
}

// documentStart is a list, or an object whose first line is plainly not its last.
var documentStart = regexp.MustCompile(`^\s*(\[|\{([^\n]*[,{\[])?[ \t\r]*\n\s*["}])`)

// reading gathers a batch.
type reading struct {
	alert.Batch
	site string
}

func newReading(site string) *reading { return &reading{site: alert.SiteKey(site)} }

// Read takes JSON Lines, or one JSON document with one event or a list of them. A line that is not understood is
// counted and passed over, since one bad line must not hold up the alerts around it.
func Read(r io.Reader, site string) (*alert.Batch, error) {
	in, all := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), newReading(site)
	head, _ := in.Peek(256)
	if documentStart.Match(head) {
		return &all.Batch, all.documents(in)
	}
	return Lines(in, site)
}

// Lines takes JSON Lines.
func Lines(r io.Reader, site string) (*alert.Batch, error) {
	all, lines, n := newReading(site), bufio.NewScanner(r), 1
	for lines.Buffer(nil, LongestLine); lines.Scan(); n++ {
		if line := bytes.Trim(lines.Bytes(), " \t\r\x00\ufeff"); len(line) > 0 {
			var value any
			if json.Unmarshal(line, &value) != nil {
				all.reject(fmt.Sprint("line ", n), "it is not JSON")
			} else {
				all.take(value, func() string { return fmt.Sprint("line ", n) })
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is over the limit of %d MiB", n, LongestLine>>20)
	}
	return &all.Batch, lines.Err()
}

func (all *reading) documents(r io.Reader) error {
	rest := &io.LimitedReader{R: r, N: largestDocument}
	for in := json.NewDecoder(rest); ; {
		var value any
		switch err := in.Decode(&value); {
		case rest.N == 0:
			return fmt.Errorf("the document is over the limit of %d MiB; write one event to a line", largestDocument>>20)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("the JSON ends too early")
		case err != nil:
			if broken, is := errors.AsType[*json.SyntaxError](err); is { // whose message would quote it
				return fmt.Errorf("the JSON is broken at byte %d", broken.Offset)
			}
			return err
		}
		all.take(value, func() string { return fmt.Sprint("event ", all.count()+1) })
	}
}

func (all *reading) count() int { return len(all.Alerts) + all.Ignored + all.Rejected }

func (all *reading) reject(place, cause string) {
	if all.Rejected++; len(all.Problems) < mostProblems {
		all.Problems = append(all.Problems, place+": "+cause)
	}
}

func (all *reading) take(value any, place func() string) {
	e := event{value}
	at := slices.IndexFunc(dialects, func(d dialect) bool {
		return !slices.ContainsFunc(d.fields, func(field string) bool { return e.get(field).value == nil })
	})
	if at < 0 {
		if inner, ok := e.unwrap(); !ok {
			all.reject(place(), "it is no event of OpenCanary, Canarytokens, Cowrie, Suricata, Wazuh or Glacis")
		} else {
			for _, one := range inner {
				all.take(one, place)
			}
		}
		return
	}
	a := alert.Alert{Site: all.site, Format: dialects[at].name}
	beat := dialects[at].read(e, &a)
	switch all.heard(&a, beat); {
	case a.Title == "":
		all.Ignored++
	case a.Time.IsZero():
		all.reject(place(), "it has no time that can be read")
	default:
		a.Targets = slices.DeleteFunc(a.Targets, func(p alert.Party) bool { return p.Label() == "" })
		a.Seal()
		all.Alerts = append(all.Alerts, a)
	}
}

func (all *reading) heard(a *alert.Alert, beat bool) {
	if a.Sensor == "" {
		a.Sensor = a.Format
	}
	if last := len(all.Sensors) - 1; last >= 0 && all.Sensors[last].Name == a.Sensor && all.Sensors[last].Site == a.Site {
		all.Sensors[last].Beats = all.Sensors[last].Beats || beat
	} else {
		all.Sensors = append(all.Sensors, alert.Sensor{Site: a.Site, Name: a.Sensor, Format: a.Format, Beats: beat})
	}
}

// Reader lets a sensor's log be imported.
type Reader struct{}

// Name implements format.Reader.
func (Reader) Name() string { return "alerts" }

// Recognise implements format.Reader.
func (Reader) Recognise(_ string, head []byte) bool {
	if head = bytes.TrimSpace(head); !bytes.HasPrefix(head, []byte("{")) && !bytes.HasPrefix(head, []byte("[")) {
		return false
	}
	return slices.ContainsFunc(dialects, func(d dialect) bool {
		return !slices.ContainsFunc(d.fields, func(field string) bool { return !bytes.Contains(head, []byte(`"`+field+`"`)) })
	})
}

// Read implements format.Reader.
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	batch, err := Read(f, f.Site)
	if err != nil {
		return nil, err
	} else if batch.Rejected > 0 && len(batch.Sensors) == 0 && f.Named {
		return nil, errors.New(batch.Problems[0])
	}
	for i, problem := range batch.Problems {
		batch.Problems[i] = f.Name + ", " + problem
	}
	f.Alert(batch)
	return nil, nil
}
