package detect

import (
	"strings"

	"glacis/internal/knowledge"
	"glacis/internal/table"
)

// The classes of alerts that need no labels, beside Unknown.
const (
	IndicatorMatch = "indicator match"
	NewWriter      = "write from a new source"
)

// techniques is our own mapping (model-labelled) of ATT&CK for ICS: a class has the first technique of which it holds a word.
var techniques = []struct{ id, name, words string }{
	{"T1692.001", "Unauthorized Message: Command Message", "newsource unauthorisedwrite unauthorizedwrite unauthorizedcommand commandinjection"},
	{"T0888", "Remote System Information Discovery", "identif fingerprint functioncode"},
	{"T0846", "Remote System Discovery", "scan discovery recon sweep"},
	{"T0816", "Device Restart/Shutdown", "restart reboot shutdown"},
	{"T0814", "Denial of Service", "listen flood denialofservice ddos"},
	{"T1692.002", "Unauthorized Message: Reporting Message", "replay spoof alteredreading falsedata responseinjection"},
	{"T0836", "Modify Parameter", "inject parameter threshold setpoint speedchange"},
	{"T0801", "Monitor Process State", "read monitor"},
	{"T0830", "Adversary-in-the-Middle", "mitm middle poison"},
	{"T0843", "Program Download", "download"},
	{"T0879", "Damage to Property", "damage"},
	{"T0881", "Service Stop", "stop"},
	{"T0831", "Manipulation of Control", "manipulat activation control force"},
	{"T0869", "Standard Application Layer Protocol", "indicatormatch"},
}

// mapTechnique gives an alert the technique that its class names, or else the one that our table has for it. A class that
// says nothing takes that of what was seen, which is given by a word of the table.
func (a *Alert) mapTechnique(seen string) {
	for _, id := range knowledge.FindIDs(strings.ReplaceAll(a.Class, "_", " ")) {
		if knowledge.KindOf(id) == knowledge.Technique && a.Technique == "" {
			a.Technique, a.Mapping = id, FromLabel
		}
	}
	for _, text := range []string{table.Key(a.Class), seen} {
		for _, t := range techniques {
			for word := range strings.FieldsSeq(t.words) {
				if a.Technique == "" && strings.Contains(text, word) {
					a.Technique, a.Mapping = t.id, ModelLabelled
				}
			}
			if a.Technique == t.id {
				a.TechniqueName = t.name
			}
		}
	}
}

// wordFor says what an act looks like, in a word of the table.
func wordFor(a *act) string {
	switch b := &a.now; {
	case b[programs] > 0:
		return "download"
	case b[stops] > 0:
		return "stop"
	case b[controls] > 0:
		return "restart"
	case b[writes] > 0:
		return "parameter"
	case b[identifications]+b[unknownFunctions]+b[diagnoses] > 0:
		return "fingerprint"
	case b[probes]+b[refusals] > 0 || b[requests] == 0:
		return "scan"
	}
	return "monitor"
}
