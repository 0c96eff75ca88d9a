package plant

// The classes, spelt as the techniques of ATT&CK for ICS that they are.
const (
	manipulation = "T0831"
	parameter    = "T0836"
	damage       = "T0879"
	stoppage     = "T0881"
)

// tampering is one way to attack. It waits for a moment at which it changes something.
type tampering struct {
	class  string
	force  map[string]float64
	sensor string
	// fake is what the sensor shows, from its actual value, the one at the start, and the seconds since.
	fake func(actual, start, seconds float64) float64
}

func (t tampering) bites(w *works) bool {
	for tag, state := range t.force {
		if w.actual[tag] != state {
			return w.backwash == 0
		}
	}
	return t.sensor != ""
}

var tamperings = []tampering{
	{class: manipulation, force: map[string]float64{"MV101": on}},
	{class: manipulation, force: map[string]float64{"MV303": on}},
	{class: manipulation, force: map[string]float64{"P201": on}},
	{class: parameter, sensor: "LIT101", fake: func(actual, _, seconds float64) float64 { return actual + 60 + 2*seconds }},
	{class: parameter, sensor: "LIT301", fake: func(_, start, _ float64) float64 { return start + 40 }},
	{class: parameter, sensor: "AIT202", fake: func(_, _, _ float64) float64 { return 6.5 }},
	{class: damage, force: map[string]float64{"P102": on}},
	{class: damage, force: map[string]float64{"P301": on, "MV302": off}},
	{class: damage, force: map[string]float64{"P502": on}},
	{class: stoppage, force: map[string]float64{"P302": off}},
	{class: stoppage, force: map[string]float64{"P101": off}},
	{class: stoppage, force: map[string]float64{"UV401": off}},
}
