// Package feed reads indicators from MISP (events, search results, feeds and CSV) and from STIX 2.1.
package feed

import (
	"bytes"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"glacis/internal/format"
	"glacis/internal/indicator"
	"glacis/internal/twin"
)

type reader struct {
	name      string
	recognise func(head []byte) bool
	read      func(*format.File) error
}

func (r reader) Name() string                               { return r.name }
func (r reader) Recognise(_ string, head []byte) bool       { return r.recognise(head) }
func (r reader) Read(f *format.File) ([]*twin.Facts, error) { return nil, r.read(f) }

// Readers are asked after those of ATT&CK and Attack Flow, which are STIX too.
var Readers = []format.Reader{reader{"STIX indicators", isSTIX, readSTIX}, reader{"MISP", isMISP, readMISP}, reader{"MISP", isMISPTable, readMISPTable}}

// hasKeys reports whether head starts JSON that has all these strings.
func hasKeys(head []byte, keys ...string) bool {
	start := bytes.TrimSpace(head)
	return len(start) > 0 && (start[0] == '{' || start[0] == '[') &&
		!slices.ContainsFunc(keys, func(key string) bool { return !bytes.Contains(head, []byte(`"`+key+`"`)) })
}

// refang undoes the ways in which people keep an indicator from being clicked.
var refang = strings.NewReplacer("[.]", ".", "(.)", ".", "[dot]", ".", "[:]", ":", "hxxp", "http")

// observed returns a statement as it applies to an address, range or name, or false if the text is none.
func observed(statement indicator.Indicator, text string) (indicator.Indicator, bool) {
	text = strings.TrimSuffix(strings.ToLower(refang.Replace(strings.TrimSpace(text))), ".")
	if address, err := netip.ParseAddr(text); err == nil {
		statement.Range = netip.PrefixFrom(address.Unmap().WithZone(""), address.Unmap().BitLen())
	} else if prefix, err := netip.ParsePrefix(text); err == nil {
		statement.Range = prefix.Masked()
	} else if strings.Contains(text, ".") && !strings.ContainsAny(text, " /:@") {
		statement.Name = strings.TrimPrefix(text, "*.")
	}
	return statement, statement.Observable()
}

// hostOfURL returns the host of a URL that has no path, or whose host is an address. One bad page does not make a site bad.
func hostOfURL(text string) string {
	if u, err := url.Parse(refang.Replace(strings.TrimSpace(text))); err == nil {
		if _, err := netip.ParseAddr(u.Hostname()); err == nil || u.Path == "" || u.Path == "/" {
			return u.Hostname()
		}
	}
	return ""
}

// watch hands over a statement for each of its values. One with none is kept too, since it may replace an earlier one.
func watch(f *format.File, statement indicator.Indicator, port string, values ...string) {
	if number, err := strconv.ParseUint(port, 10, 16); err == nil {
		statement.Port = uint16(number)
	}
	if statement.About = fmt.Sprintf("%.200s", statement.About); statement.ID == "" {
		statement.ID = strings.Join(values, "|")
	}
	found := false
	for _, value := range values {
		if in, ok := observed(statement, value); ok {
			f.Watch(in)
			found = true
		}
	}
	if !found {
		f.Watch(statement)
	}
}
