package inventory

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"glacis/internal/table"
	"glacis/internal/twin"
)

func looksLikeAddress(word string) bool {
	first := []rune(word + " ")[0]
	return unicode.IsDigit(first) && strings.Count(norm.NFKC.String(word), ".") >= 2 || strings.Count(word, ":") >= 2
}

// affirms reads a cell that may name the means, such as "VPN", in place of "yes".
func affirms(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	yes, stated := table.ParseBool(strings.TrimRight(first, ",:;"))
	return yes || !stated && text != "" && !strings.EqualFold(first, "not") && !strings.EqualFold(first, "none")
}

// purdue reads "2", "L2", "Level 3,5" or "DMZ"; ok is false for any other text.
func purdue(text string) (level string, ok bool) {
	text = strings.ReplaceAll(norm.NFKC.String(text), ",", ".")
	if start := strings.IndexFunc(text, unicode.IsDigit); start >= 0 {
		number := text[start:]
		number = number[:strings.IndexFunc(number+" ", func(r rune) bool { return r != '.' && !unicode.IsDigit(r) })]
		n, err := strconv.ParseFloat(number, 64)
		if err != nil || strings.ContainsAny(text[:start], "#/") || n > 5 || n != math.Trunc(n) && n != 3.5 {
			return "", false
		}
		return strconv.FormatFloat(n, 'f', -1, 64), true
	}
	if strings.HasSuffix(table.Key(text), "dmz") {
		return "3.5", true
	}
	return "", text == ""
}

// worth doubles with each grade. MS, ME and MC are CICAT's mission support, essential and critical.
var worth = map[string]float64{
	"verylow": 0.25, "low": 0.5, "minor": 0.5, "medium": 1, "moderate": 1, "normal": 1, "ms": 1, "high": 2, "major": 2, "me": 2,
	"veryhigh": 4, "critical": 4, "missioncritical": 4, "safety": 4, "safetycritical": 4, "mc": 4,
}

// criticality reads a grade or a number; ok is false for any other text.
func criticality(text string) (value float64, ok bool) {
	if value, ok = worth[strings.TrimFunc(table.Key(text), unicode.IsDigit)]; ok || text == "" { // also "1 - High"
		return value, true
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(norm.NFKC.String(text), ",", "."), 64)
	if err != nil || !(value > 0 && value < 1e12) {
		return 0, false
	}
	return value, true
}

// services reads a row's protocols and ports; ok is false if any is not understood.
func services(t *table.Table, c *columns) (list []twin.Service, ok bool) {
	ok = true
	protocols, ports := slices.DeleteFunc(t.List(c.protocols), table.Blank), slices.DeleteFunc(t.List(c.ports), table.Blank)
	if len(protocols) == 1 && len(ports) > 0 {
		if _, isTransport := twin.ParseTransport(protocols[0]); isTransport || len(ports) == 1 { // "TCP" or "Modbus", and a port
			for i := range ports {
				ports[i] = protocols[0] + " " + ports[i]
			}
			protocols = nil
		}
	}
	for _, item := range slices.Concat(protocols, ports) {
		found := service(item)
		if len(found) == 0 { // "HTTP/HTTPS", "Modbus + S7"
			for part := range strings.FieldsFuncSeq(item, func(r rune) bool { return strings.ContainsRune("/+& ", r) }) {
				if _, isTransport := twin.ParseTransport(part); !isTransport {
					more := service(part)
					found, ok = append(found, more...), ok && len(more) > 0
				}
			}
		}
		list = append(list, found...)
	}
	return list, ok
}

// service reads "Modbus", "tcp/8080", "502" or "Modbus (5020)".
func service(item string) (list []twin.Service) {
	const longestRun = 64
	if p, ok := twin.ProtocolNamed(item); ok {
		return []twin.Service{{Port: p.Port, Name: strings.ToLower(p.Name)}}
	}
	name := strings.TrimRight(item, "0123456789)")
	if p, ok := twin.ProtocolNamed(name); ok {
		if port, err := twin.ParsePort(p.Port.Transport.String(), strings.TrimSuffix(item[len(name):], ")")); err == nil {
			return []twin.Service{{Port: port, Name: strings.ToLower(p.Name)}}
		}
	}
	runs, _ := twin.ParseServices("", []string{item})
	for _, r := range runs {
		if r.Transport == twin.UDP && runs[0].Transport == twin.TCP || r.Last-r.First >= longestRun {
			continue
		}
		for n := int(r.First); n <= int(r.Last); n++ {
			list = append(list, twin.Service{Port: twin.Port{Transport: r.Transport, Number: uint16(n)}})
		}
	}
	return list
}
