package network

import (
	"cmp"
	"fmt"
	"strings"

	"glacis/internal/twin"
)

// CVE is what imported knowledge says of a vulnerability. The zero value knows nothing.
type CVE struct {
	Vector    string  // CVSS 2, 3 or 4
	Exploited bool    // it is known to be exploited
	EPSS      float64 // 0 if not known
}

// way is how an intruder gets at a vulnerability.
type way uint8

const (
	remote   way = iota // through a service, from wherever that is reached
	adjacent            // through a service, from its own zone only
	local               // from an account on the host
	client              // through content that a user opens
)

// gain is what an intruder gets from a vulnerability.
type gain uint8

const (
	nothing gain = iota // a denial of service, a leak or a forgery
	user                // runs code as an ordinary account
	root
)

// effect is one way in which a vulnerability gives control.
type effect struct {
	way    way
	gain   gain
	factor float64 // on the probability of the step's kind
	note   string
}

// The factors are the project's estimates. docs/network.md lists them.
const (
	hardFactor      = 0.5 // high complexity, a precondition, or an account that the intruder must first get
	mediumFactor    = 0.8 // CVSS 2's medium complexity
	adminFactor     = 0.2 // needs an administrator's account
	openedFactor    = 0.3 // a user must open something
	unknownFactor   = 0.5 // times a tenth of the score
	exploitedFactor = 1.5
	exploitFactor   = 1.25
	inferredFactor  = 0.5 // distributions patch without changing the version, and the flaw may be in a part not in use
)

// readVector says what a CVSS vector of any version means for an intruder; ok is false if it is none.
func readVector(vector string) (e effect, ok bool) {
	m := map[string]string{}
	for _, part := range strings.FieldsFunc(strings.ToUpper(vector), func(r rune) bool { return strings.ContainsRune("/#() \t\n", r) }) {
		name, value, _ := strings.Cut(part, ":")
		m[name] = value
	}
	c, i, a := cmp.Or(m["VC"], m["C"]), cmp.Or(m["VI"], m["I"]), cmp.Or(m["VA"], m["A"])
	if len(m["AV"]) != 1 || !strings.Contains("NALP", m["AV"]) || c == "" || i == "" || a == "" {
		return effect{}, false
	}
	e.gain, e.factor = gainOf(c, i, a), 1
	switch opened := m["UI"] != "" && m["UI"] != "N"; {
	case m["AV"] == "P":
		e.gain = nothing
	case opened && (m["AV"] != "L" || m["PR"] == "N"):
		e.way, e.factor = client, openedFactor
	case m["AV"] == "L":
		e.way = local
	case m["AV"] == "A":
		e.way = adjacent
	}
	if m["AC"] == "H" || m["AT"] == "P" {
		e.factor *= hardFactor
	} else if m["AC"] == "M" {
		e.factor *= mediumFactor
	}
	if m["PR"] == "H" {
		e.factor *= adminFactor
	} else if e.way != local && (m["PR"] == "L" || m["AU"] == "S" || m["AU"] == "M") {
		e.factor *= hardFactor
	}
	return e, true
}

// gainOf reads the impact on confidentiality, integrity and availability. Whoever runs code can both read and change;
// version 2 writes "partial" throughout for code that runs without privileges.
func gainOf(c, i, a string) gain {
	full := func(impact string) bool { return impact == "H" || impact == "C" }
	switch {
	case full(c) && full(i):
		return root
	case full(i) && (c != "N" || full(a)), (c == "P" || c == "C") && i == "P" && (a == "P" || a == "C"):
		return user
	}
	return nothing
}

// effectsOf returns the ways in which a vulnerability gives control: by its own vector, else by what is known of its
// CVEs. What nobody describes is counted as exploitable.
func effectsOf(v *twin.Vulnerability, known func(string) CVE) []effect {
	var effects []effect
	add := func(e effect, cve CVE, id, remark string) {
		if v.Inferred {
			if e.factor *= inferredFactor; e.way == client { // nobody opens content with a service
				return
			}
		}
		switch {
		case cve.Exploited:
			e.factor, remark = e.factor*exploitedFactor, remark+", known to be exploited"
		case v.Exploit:
			e.factor, remark = e.factor*max(exploitFactor, 0.5+cve.EPSS), remark+", a public exploit exists"
		case cve.EPSS > 0:
			e.factor, remark = e.factor*(0.5+cve.EPSS), fmt.Sprintf("%s, EPSS %.2g", remark, cve.EPSS)
		}
		if e.note = describe(v, id) + remark; e.gain != nothing {
			effects = append(effects, e)
		}
	}
	if e, ok := readVector(v.Vector); ok {
		var worst CVE
		var name string
		for _, id := range v.CVEs {
			if cve := known(id); name == "" || cve.Exploited && !worst.Exploited || cve.Exploited == worst.Exploited && cve.EPSS > worst.EPSS {
				worst, name = cve, id
			}
		}
		add(e, worst, name, "")
		return effects
	}
	unknown := effect{way: remote, gain: root, factor: unknownFactor * cmp.Or(v.Score, 10) / 10}
	if len(v.CVEs) == 0 {
		add(unknown, CVE{}, "", effectUnknown)
	}
	for _, id := range v.CVEs {
		cve := known(id)
		if e, ok := readVector(cve.Vector); ok {
			add(e, cve, id, "")
		} else {
			add(unknown, cve, id, effectUnknown)
		}
	}
	return strongest(effects)
}

const effectUnknown = ", effect unknown"

// strongest keeps the likeliest effect of each way and gain.
func strongest(effects []effect) []effect {
	var kept []effect
next:
	for _, e := range effects {
		for i, k := range kept {
			if k.way == e.way && k.gain == e.gain {
				if e.factor > k.factor {
					kept[i] = e
				}
				continue next
			}
		}
		kept = append(kept, e)
	}
	return kept
}

func describe(v *twin.Vulnerability, cve string) string {
	title := cmp.Or(v.Title, "check "+v.Check)
	if cve == "" || strings.Contains(title, cve) {
		return title
	}
	return fmt.Sprintf("%s (%s)", cve, title)
}
