package knowledge

import (
	"regexp"
	"strings"
	"sync"
)

// Kind is what a node is. Its id tells.
type Kind uint8

// The kinds, in the order of the chain from a product to what stops the attack.
const (
	Product    Kind = iota // cpe:apache:http_server
	CVE                    // CVE-2021-44228
	Weakness               // CWE-502; also categories and views
	Pattern                // CAPEC-586
	Technique              // T1190, T1059.001
	Tactic                 // TA0001
	Mitigation             // M1051
	Report                 // report:name

	// The rest of ATT&CK, and what others have published about its techniques.
	Group          // G0034
	Tool           // S0603; ATT&CK's software, be it malware or not
	Campaign       // C0028
	AssetType      // A0003
	DataComponent  // DC0032; before ATT&CK 18 gave them ids, data:process-creation
	Analytic       // DET0903, CAR-2013-08-001: an indicator that describes behaviour
	Countermeasure // D3-NTF; where a mapping gives only its name, d3fend:network-traffic-filtering
	Intrusion      // intrusion:name; what one intruder is reported to have done
)

// The beginnings of the ids that no publisher gives.
const (
	productPrefix   = "cpe:"
	componentPrefix = "data:"
	counterPrefix   = "d3fend:"
	ReportPrefix    = "report:"
	IntrusionPrefix = "intrusion:"
)

func (k Kind) String() string {
	return [...]string{"Product", "CVE", "CWE", "CAPEC", "Technique", "Tactic", "Mitigation", "Report",
		"Group", "Tool", "Campaign", "AssetType", "DataComponent", "Analytic", "Countermeasure", "Intrusion"}[k]
}

// KindOf returns the kind of a well-formed id.
func KindOf(id string) Kind {
	for _, p := range [...]struct {
		prefix string
		kind   Kind
	}{{"CVE-", CVE}, {"CWE-", Weakness}, {"CAPEC-", Pattern}, {"TA", Tactic}, {"T", Technique}, {"M", Mitigation}, {ReportPrefix, Report},
		{"CAR-", Analytic}, {"DET", Analytic}, {"DC", DataComponent}, {componentPrefix, DataComponent}, {"D3-", Countermeasure},
		{counterPrefix, Countermeasure}, {IntrusionPrefix, Intrusion}, {"G", Group}, {"S", Tool}, {"C", Campaign}, {"A", AssetType}} {
		if strings.HasPrefix(id, p.prefix) {
			return p.kind
		}
	}
	return Product
}

// dash is what word processors and typists put between the parts of an id.
const dash = `[\p{Pd}\x{2212}_ ]?`

var (
	idPattern = `(CVE)` + dash + `(\d{4})` + dash + `(\d{4,19})|(CWE|CAPEC)` + dash + `0*(\d{1,5})|(TA|T|M)(\d{4})(?:[./](\d{3}))?`
	wholeID   = lazyRegexp(`^(?i:` + idPattern + `)$`)
	idInText  = lazyRegexp(`\b(?i:` + idPattern + `)\b`)
	// These are too like the names of products to be looked for in a text.
	otherID = lazyRegexp(`^(?:(?:[GSCA]|DC|DET)\d{4}|CAR-\d{4}-\d\d-\d{3}|D3-[A-Z]{1,12})$`)
)

// ParseID returns the publisher's spelling of an id that is written in any letter case or with other dashes.
func ParseID(text string) (id string, ok bool) {
	if _, ok := cveNumber(text); ok {
		return text, true
	}
	text = strings.TrimSpace(text)
	if m := wholeID().FindStringSubmatch(text); m != nil {
		return spell(m), true
	}
	if upper := strings.ToUpper(text); otherID().MatchString(upper) {
		return upper, true
	}
	for _, prefix := range [...]string{componentPrefix, counterPrefix, IntrusionPrefix} {
		if name, ok := strings.CutPrefix(text, prefix); ok && name != "" {
			return prefix + slug(name), true
		}
	}
	return "", false
}

// FindIDs returns the distinct ids in a text, in the order of their first mention.
func FindIDs(text string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, m := range idInText().FindAllStringSubmatch(text, -1) {
		if id := spell(m); !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

func spell(m []string) string {
	switch {
	case m[1] != "":
		return "CVE-" + m[2] + "-" + m[3]
	case m[4] != "":
		return strings.ToUpper(m[4]) + "-" + m[5]
	case m[8] != "":
		return strings.ToUpper(m[6]) + m[7] + "." + m[8]
	}
	return strings.ToUpper(m[6]) + m[7]
}

// cveNumber packs a CVE id into a number that sorts by year and then by serial.
func cveNumber(id string) (number uint64, ok bool) {
	const yearAt, serialAt, longest = len("CVE-"), len("CVE-2000-"), len("CVE-2000-") + 12
	if len(id) < serialAt+4 || len(id) > longest || id[:yearAt] != "CVE-" || id[serialAt-1] != '-' {
		return 0, false
	}
	var parts [2]uint64
	for i, digits := range [2]string{id[yearAt : serialAt-1], id[serialAt:]} {
		for _, c := range []byte(digits) {
			if c < '0' || c > '9' {
				return 0, false
			}
			parts[i] = parts[i]*10 + uint64(c-'0')
		}
	}
	return parts[0]<<serialBits | parts[1], true
}

const serialBits = 48

// ParentTechnique returns the technique that a sub-technique belongs to, and any other id as it is.
func ParentTechnique(id string) string {
	parent, _, _ := strings.Cut(id, ".")
	return parent
}

// lazyRegexp puts off compiling, which every command would otherwise pay for at its start.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// ReportID returns the id of the threat report with this name.
func ReportID(name string) string {
	return ReportPrefix + strings.TrimPrefix(slug(name), ReportPrefix)
}

// NamedID returns the id of a data component, countermeasure or intrusion that its source names but does not number.
func NamedID(kind Kind, name string) string {
	return map[Kind]string{DataComponent: componentPrefix, Countermeasure: counterPrefix, Intrusion: IntrusionPrefix}[kind] + slug(name)
}

func slug(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "-")) }
