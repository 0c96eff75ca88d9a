package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"glacis/internal/format"
	"glacis/internal/indicator"
	"glacis/internal/table"
)

// loose is a value that MISP writes now as a string and now as a number or a boolean.
type loose string

func (l *loose) UnmarshalJSON(text []byte) error {
	*l = loose(strings.Trim(string(text), `"`))
	return nil
}

func (l loose) is(truth bool) bool {
	value, ok := table.ParseBool(string(l))
	return ok && value == truth
}

func (l loose) time() time.Time {
	if moment, err := time.Parse("20060102", string(l)); err == nil {
		return moment
	}
	if seconds, err := strconv.ParseInt(string(l), 10, 64); err == nil && seconds > 0 && seconds < 1e11 {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Time{}
}

type attribute struct {
	UUID      string `json:"uuid"`
	Type      string `json:"type"`
	Value     any    `json:"value"`
	ToIDs     loose  `json:"to_ids"`
	Deleted   loose  `json:"deleted"`
	Timestamp loose  `json:"timestamp"`
	Event     struct {
		Info string `json:"info"`
	} `json:"Event"`
}

// container is an event, an object within one, or one of the envelopes that they come in.
type container struct {
	Info       string          `json:"info"`
	Deleted    loose           `json:"deleted"`
	Attributes []attribute     `json:"Attribute"`
	Objects    []container     `json:"Object"`
	Event      *container      `json:"Event"`
	Response   json.RawMessage `json:"response"`
}

func isMISP(head []byte) bool {
	return hasKeys(head, "Event", "info") || hasKeys(head, "Attribute", "type", "value") || hasKeys(head, "Orgc", "info", "threat_level_id")
}

func readMISP(f *format.File) error {
	for d := json.NewDecoder(f); ; {
		var document json.RawMessage
		err := d.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = readContainers(f, document, true)
		}
		if err != nil {
			return placed(err)
		}
	}
}

// placed words a decoder's error with its place.
func placed(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("at byte %d: not valid JSON: %w", syntax.Offset, err)
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("at %s: the value is not of the type that the format gives it", wrong.Field)
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut short")
	}
	return err
}

func readContainers(f *format.File, document json.RawMessage, outermost bool) (err error) {
	list := make([]container, 1)
	if document[0] == '[' {
		err = json.Unmarshal(document, &list)
	} else {
		err = json.Unmarshal(document, &list[0])
	}
	for i := 0; err == nil && i < len(list); i++ {
		if list[i].read(f, "", false); outermost && len(list[i].Response) > 0 {
			err = readContainers(f, list[i].Response, false)
		}
	}
	return err
}

func (c *container) read(f *format.File, about string, deleted bool) {
	about, deleted = cmp.Or(c.Info, about), deleted || c.Deleted.is(true)
	for _, a := range c.Attributes {
		a.read(f, cmp.Or(about, a.Event.Info), deleted)
	}
	for _, object := range c.Objects {
		object.read(f, about, deleted)
	}
	if c.Event != nil {
		c.Event.read(f, about, deleted)
	}
}

func (a attribute) read(f *format.File, about string, deleted bool) {
	statement := indicator.Indicator{ID: a.UUID, Modified: a.Timestamp.time(), About: about, Withdrawn: deleted || a.Deleted.is(true) || a.ToIDs.is(false)}
	value, _ := a.Value.(string)
	first, second, _ := strings.Cut(value, "|")
	switch strings.ToLower(a.Type) {
	case "ip-src", "ip-dst", "domain", "hostname", "domain|ip":
		watch(f, statement, "", first, second)
	case "ip-src|port", "ip-dst|port", "hostname|port":
		watch(f, statement, second, first)
	case "url":
		watch(f, statement, "", hostOfURL(value))
	default:
		watch(f, statement, "")
	}
}

var mispHeader = table.Need([]string{"uuid"}, []string{"type"}, []string{"value"}, []string{"to_ids", "event_id"})

func isMISPTable(head []byte) bool { return !table.IsWorkbook(head) && table.Sniff(head, mispHeader) }

func readMISPTable(f *format.File) error {
	return table.Read(f, f.Name, mispHeader, func(t *table.Table) error {
		cell := func(names ...string) string { return strings.Clone(t.Text(t.Column(names...))) }
		for t.Next() {
			attribute{UUID: cell("uuid"), Type: cell("type"), Value: cell("value"), ToIDs: loose(cell("to_ids")), Timestamp: loose(cell("date", "timestamp"))}.
				read(f, cmp.Or(cell("event_info"), cell("comment")), false)
		}
		return nil
	})
}
