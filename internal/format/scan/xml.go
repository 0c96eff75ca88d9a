package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/orisano/gosax"
)

// Limits far above what scanners write.
const (
	maxDepth     = 64
	maxTokenSize = 64 << 20
)

// maxRemembered is the longest text that is likely to come again.
const maxRemembered = 128

// XML walks a document one element at a time. Scan reports are mostly prose that nobody here reads, and skipping it
// undecoded is what makes this several times as fast as encoding/xml. The first error ends every loop; see Err.
type XML struct {
	source *meter
	events *gosax.Reader
	open   []string // the elements entered and not yet left
	attrs  []byte   // of the element just entered, until they are parsed
	parsed []gosax.Attribute
	text   []byte
	recent [8192]string
	line   int
	err    error
}

// meter refuses a single text or tag that would fill the memory.
type meter struct {
	io.Reader
	sinceEvent int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.sinceEvent > maxTokenSize {
		return 0, fmt.Errorf("a single text or tag is longer than %d MB", maxTokenSize>>20)
	}
	n, err := m.Reader.Read(p)
	m.sinceEvent += n
	return n, err
}

// NewXML starts above the document's root element.
func NewXML(r io.Reader) *XML {
	source := &meter{Reader: r}
	events := gosax.NewReaderSize(source, 256<<10)
	events.EmitSelfClosingTag = true
	return &XML{source: source, events: events, line: 1}
}

// Err returns the first error, with its line.
func (x *XML) Err() error { return x.err }

// Fail ends the walk with an error at the current line. A nil error changes nothing.
func (x *XML) Fail(err error) {
	if err != nil && x.err == nil {
		x.err = fmt.Errorf("line %d: %w", x.line, err)
	}
}

// Children yields the name of each child of the current element. In the loop's body that child is the current
// element, and whatever the body leaves unread is skipped.
func (x *XML) Children() iter.Seq[string] {
	return func(yield func(string) bool) {
		depth := len(x.open)
		for len(x.open) >= depth {
			event, ok := x.next()
			if !ok || event.Type() == gosax.EventStart && len(x.open) == depth+1 && !yield(x.open[depth]) {
				return
			}
		}
	}
}

// Named is Children for the children of one name.
func (x *XML) Named(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for child := range x.Children() {
			if child == name && !yield(child) {
				return
			}
		}
	}
}

// Attr returns an attribute of the current element. It must be called before the element's content is read.
func (x *XML) Attr(name string) string {
	for len(x.attrs) > 0 {
		attr, more, err := gosax.NextAttribute(x.attrs)
		x.Fail(err)
		x.parsed, x.attrs = append(x.parsed, attr), more
	}
	for _, attr := range x.parsed {
		if string(attr.Key) == name && len(attr.Value) >= 2 {
			x.text = x.text[:0]
			x.unescape(attr.Value[1 : len(attr.Value)-1])
			return x.collected()
		}
	}
	return ""
}

// Text reads the current element to its end and returns its own text, trimmed.
func (x *XML) Text() string { return x.Mixed(nil) }

// Mixed is Text for an element that also has children, each of which is handed to visit.
func (x *XML) Mixed(visit func(name string)) string {
	x.text = x.text[:0]
	for depth := len(x.open); len(x.open) >= depth; {
		event, ok := x.next()
		switch {
		case !ok:
			return ""
		case len(x.open) == depth && event.Type() == gosax.EventText:
			x.unescape(event.Bytes)
		case len(x.open) == depth && event.Type() == gosax.EventCData:
			x.text = append(x.text, bytes.TrimSuffix(bytes.TrimPrefix(event.Bytes, []byte("<![CDATA[")), []byte("]]>"))...)
		case len(x.open) == depth+1 && event.Type() == gosax.EventStart && visit != nil:
			own := x.text
			x.text = nil
			visit(x.open[depth])
			x.text = own
		}
	}
	return x.collected()
}

// Pair reads the texts of two children.
func (x *XML) Pair(first, second string) (a, b string) {
	for name := range x.Children() {
		switch name {
		case first:
			a = x.Text()
		case second:
			b = x.Text()
		}
	}
	return a, b
}

func (x *XML) collected() string { return x.intern(bytes.TrimSpace(x.text)) }

// intern makes a string without allocating if it has been seen lately, as most names and short values have.
func (x *XML) intern(raw []byte) string {
	if len(raw) > maxRemembered {
		return strings.ToValidUTF8(string(raw), "\uFFFD")
	}
	slot := &x.recent[xxhash.Sum64(raw)%uint64(len(x.recent))]
	if *slot != string(raw) {
		*slot = strings.ToValidUTF8(string(raw), "\uFFFD")
	}
	return *slot
}

func (x *XML) unescape(raw []byte) {
	start := len(x.text)
	x.text = append(x.text, raw...)
	plain, err := gosax.Unescape(x.text[start:])
	x.Fail(err)
	x.text = x.text[:start+len(plain)]
}

// next reads one event and keeps the open elements. It reports false at the end and after an error.
func (x *XML) next() (gosax.Event, bool) {
	if x.err != nil {
		return gosax.Event{}, false
	}
	x.source.sinceEvent, x.attrs, x.parsed = 0, nil, x.parsed[:0]
	event, err := x.events.Event()
	switch {
	case errors.Is(err, io.EOF) || err == nil && event.Type() == gosax.EventEOF:
		if len(x.open) > 0 {
			x.Fail(fmt.Errorf("the file ends inside <%s>: it is cut short; export it again", x.open[len(x.open)-1]))
		}
		return event, false
	case err != nil:
		x.Fail(err)
	case event.Type() == gosax.EventStart:
		x.enter(event.Bytes)
	case event.Type() == gosax.EventEnd:
		if name, _ := gosax.Name(event.Bytes); len(x.open) == 0 || string(name) != x.open[len(x.open)-1] {
			x.Fail(fmt.Errorf("</%.40s> closes an element that is not open", name))
			return event, false
		}
		x.open = x.open[:len(x.open)-1]
		return event, true // an empty element's tag comes twice, and its lines are counted already
	}
	x.line += bytes.Count(event.Bytes, []byte{'\n'})
	return event, x.err == nil
}

func (x *XML) enter(tag []byte) {
	if len(x.open) == maxDepth {
		x.Fail(fmt.Errorf("elements are nested more than %d deep", maxDepth))
	}
	raw, attrs := gosax.Name(tag)
	x.open, x.attrs = append(x.open, x.intern(raw)), attrs
}

// Root returns the name of the root element of the document that starts with head, or "" if it is not XML.
func Root(head []byte) string {
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) {
		for name := range NewXML(bytes.NewReader(head)).Children() {
			return name
		}
	}
	return ""
}
