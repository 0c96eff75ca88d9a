package alerts

import (
	"encoding/json"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"glacis/internal/alert"
	"glacis/internal/knowledge"
)

// What an alert keeps of a text, and of a list.
const (
	longestText = 300
	longestList = 32
)

// event is a JSON value. Sensors write numbers as strings and leave fields out, so asking it never fails.
type event struct{ value any }

func (e event) get(path ...string) event {
	for _, key := range path {
		object, _ := e.value.(map[string]any)
		e.value = object[key]
	}
	return e
}

func (e event) text(path ...string) string {
	switch v := e.get(path...).value.(type) {
	case string:
		return strings.TrimSpace(strings.ToValidUTF8(v[:min(len(v), longestText)], ""))
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

func (e event) number(path ...string) int {
	n, _ := strconv.Atoi(e.text(path...))
	return n
}

// list returns a value's items, or the value itself if it is no list.
func (e event) list(path ...string) (items []event) {
	values, isList := e.get(path...).value.([]any)
	if !isList {
		return []event{e.get(path...)}
	}
	for _, v := range values[:min(len(values), longestList)] {
		items = append(items, event{v})
	}
	return items
}

// ids returns the ids that begin so, of CVEs or techniques.
func (e event) ids(prefix string, path ...string) (ids []string) {
	for _, item := range e.list(path...) {
		if id, ok := knowledge.ParseID(strings.ReplaceAll(item.text(), "_", "-")); ok && strings.HasPrefix(id, prefix) {
			ids = append(ids, id)
		}
	}
	return ids
}

// time takes one without a zone for UTC.
func (e event) time(path ...string) time.Time {
	text := strings.Replace(strings.TrimSuffix(e.text(path...), " (UTC)"), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= 1970 && t.Year() < 2200 {
			return t.UTC()
		}
	}
	return time.Time{}
}

// unwrap returns the events in a list, in an indexer's answer, in that of "glacis detect --json" or in the message of
// OpenCanary's webhook.
func (e event) unwrap() ([]any, bool) {
	for _, inner := range []event{e, e.get("hits", "hits"), e.get("alerts")} {
		if list, ok := inner.value.([]any); ok {
			return list, true
		}
	}
	inner := e.get("_source").value
	if text, ok := e.get("message").value.(string); ok && json.Unmarshal([]byte(text), &inner) != nil {
		return nil, false
	}
	return []any{inner}, inner != nil
}

// host is a party by its address or, if that is no address, by its name.
func host(address string, port int) alert.Party {
	a, err := netip.ParseAddr(address)
	switch {
	case err != nil:
		return alert.Party{Name: strings.Trim(address, "-")}
	case a.IsUnspecified():
		return alert.Party{}
	}
	return alert.Party{Address: a.Unmap().WithZone("").String(), Port: max(port, 0)}
}

// details takes pairs of a name and a text, and keeps those that have a text.
func details(pairs ...string) map[string]string {
	kept := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			kept[pairs[i]] = pairs[i+1]
		}
	}
	return kept
}
