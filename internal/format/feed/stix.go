package feed

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"time"

	"glacis/internal/format"
	"glacis/internal/indicator"
)

func isSTIX(head []byte) bool {
	return hasKeys(head, "objects", "type") && (hasKeys(head, "bundle") || hasKeys(head, "indicator", "pattern"))
}

// A pattern is searched for its comparisons of addresses, names and ports, each of which becomes an indicator. What else
// it demands beside them is dropped, which can only raise more alerts; what it negates is never taken.
var (
	comparison = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([a-z0-9-]+):([\w.\[\]*'-]+)\s*(?:=|ISSUBSET|IN)\s*(\([^)]*\)|'(?:[^'\\]|\\.)*'|\d+)`)
	})
	quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'((?:[^'\\]|\\.)*)'`) })
)

func readSTIX(f *format.File) error {
	var bundle struct {
		Objects []struct {
			Type        string    `json:"type"`
			ID          string    `json:"id"`
			Name        string    `json:"name"`
			Description string    `json:"description"`
			Pattern     string    `json:"pattern"`
			Language    string    `json:"pattern_type"`
			Revoked     bool      `json:"revoked"`
			Modified    time.Time `json:"modified"`
			From        time.Time `json:"valid_from"`
			Until       time.Time `json:"valid_until"`
		} `json:"objects"`
	}
	if err := json.NewDecoder(f).Decode(&bundle); err != nil {
		return placed(err)
	}
	found := false
	for _, o := range bundle.Objects {
		if o.Type != "indicator" {
			continue
		}
		var values, ports []string
		for _, m := range comparison().FindAllStringSubmatch(o.Pattern, -1) {
			object, property := m[1], m[2]
			if object == "network-traffic" && property == "dst_port" {
				ports = append(ports, m[3])
			}
			for _, value := range quoted().FindAllStringSubmatch(m[3], -1) {
				switch {
				case !strings.HasSuffix(property, "value") || cmp.Or(o.Language, "stix") != "stix":
				case object == "url":
					values = append(values, hostOfURL(value[1]))
				case object == "ipv4-addr", object == "ipv6-addr", object == "domain-name", object == "network-traffic":
					values = append(values, value[1])
				}
			}
		}
		port := ""
		if len(ports) == 1 && !strings.Contains(o.Pattern, " OR ") {
			port = ports[0]
		}
		watch(f, indicator.Indicator{ID: o.ID, Modified: o.Modified, About: cmp.Or(o.Name, o.Description), From: o.From, Until: o.Until, Withdrawn: o.Revoked}, port, values...)
		found = true
	}
	if !found {
		return format.ErrOther
	}
	return nil
}
