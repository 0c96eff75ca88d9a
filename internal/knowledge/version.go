package knowledge

import (
	"cmp"
	"slices"
	"strings"
)

// Affected is the versions of one product that have a vulnerability. With neither bound, the source names no version.
type Affected struct {
	Product string `json:"p"`
	From    string `json:"from,omitzero"`
	To      string `json:"to,omitzero"`
	After   bool   `json:"after,omitzero"`  // From itself is not affected
	Before  bool   `json:"before,omitzero"` // To itself is not affected
	On      string `json:"on,omitzero"`     // only on or with one of these products, separated by spaces
}

// Unversioned reports whether the source names the product but no version. Such records are seldom revised when a fix
// comes out, so they say little about any version in particular.
func (a Affected) Unversioned() bool { return a.From == "" && a.To == "" }

// Holds reports whether a version lies in the range. A bound stands for its patch levels too: 7.2 takes in 7.2p2.
func (a Affected) Holds(version string) bool { return a.holds(versionParts(version)) }

func (a Affected) holds(version []string) bool {
	if a.Unversioned() {
		return false
	}
	from := compareToBound(version, a.From)
	to := from
	if a.To != a.From {
		to = compareToBound(version, a.To)
	}
	return (a.From == "" || from > 0 || from == 0 && !a.After) && (a.To == "" || to < 0 || to == 0 && !a.Before)
}

func (a Affected) String() string {
	if a.Unversioned() {
		return "no version stated"
	}
	var parts []string
	if a.From == a.To {
		return a.From + a.platform()
	}
	if a.From != "" {
		parts = append(parts, map[bool]string{false: "from ", true: "after "}[a.After]+a.From)
	}
	if a.To != "" {
		parts = append(parts, map[bool]string{false: "up to ", true: "before "}[a.Before]+a.To)
	}
	return strings.Join(parts, " ") + a.platform()
}

func (a Affected) platform() string {
	first, _, more := strings.Cut(a.On, " ")
	if first == "" {
		return ""
	}
	return " (with " + productName(first) + map[bool]string{false: ")", true: " or others)"}[more]
}

func compareToBound(v []string, bound string) int {
	b := versionParts(bound)
	if n := len(v); n > 2 && v[n-2] == "p" && !slices.Contains(b, "p") {
		v = v[:n-2]
	}
	return compareParts(v, b)
}

// CompareVersions orders versions as their makers mostly do: numbers by value, 2.4 as 2.4.0, 2.0-rc1 before 2.0, and
// 1.0.1f after 1.0.1.
func CompareVersions(a, b string) int { return compareParts(versionParts(a), versionParts(b)) }

// versionParts splits a version into runs of digits, without their leading zeros, and of letters.
func versionParts(version string) []string {
	parts := make([]string, 0, 4)
	version = strings.TrimPrefix(strings.ToLower(version), "v")
	for i := 0; i < len(version); {
		start, class := i, classOf(version[i])
		for i < len(version) && classOf(version[i]) == class {
			i++
		}
		switch class {
		case digit:
			parts = append(parts, strings.TrimLeft(version[start:i], "0"))
		case letter:
			for len(parts) > 1 && parts[len(parts)-1] == "" { // 1.0.0-rc1 is 1.0-rc1
				parts = parts[:len(parts)-1]
			}
			word := version[start:i]
			if word == "m" && start > 0 && strings.Contains(".-", version[start-1:start]) && i < len(version) && classOf(version[i]) == digit {
				word = "milestone" // Tomcat's 9.0.0.M1, as NVD spells it
			}
			parts = append(parts, word)
		}
	}
	return parts
}

const (
	separator = iota
	digit
	letter
)

func classOf(c byte) int {
	switch {
	case c >= '0' && c <= '9':
		return digit
	case c >= 'a' && c <= 'z':
		return letter
	}
	return separator
}

func compareParts(a, b []string) int {
	for i := range max(len(a), len(b)) {
		var x, y string // what is missing counts as 0
		if i < len(a) {
			x = a[i]
		}
		if i < len(b) {
			y = b[i]
		}
		if c := cmp.Or(rank(x)-rank(y), cmp.Compare(len(x), len(y)), strings.Compare(x, y)); c != 0 {
			return cmp.Compare(c, 0)
		}
	}
	return 0
}

// rank puts the words for what precedes a release before 0, and other letters between 0 and 1.
func rank(part string) int {
	switch part {
	case "dev", "snapshot":
		return -5
	case "alpha":
		return -4
	case "beta":
		return -3
	case "milestone", "pre", "preview":
		return -2
	case "rc":
		return -1
	case "":
		return 0
	}
	if classOf(part[0]) == letter {
		return 1
	}
	return 2
}
