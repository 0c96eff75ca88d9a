package plant

import (
	"math"
	"math/rand/v2"
	"strings"
)

// Tags are SWaT's, in the order of its files. The first digit of a tag's number is its stage.
var Tags = strings.Fields(`FIT101 LIT101 MV101 P101 P102 AIT201 AIT202 AIT203 FIT201 MV201 P201 P202 P203 P204 P205 P206
	DPIT301 FIT301 LIT301 MV301 MV302 MV303 MV304 P301 P302 AIT401 AIT402 FIT401 LIT401 P401 P402 P403 P404 UV401
	AIT501 AIT502 AIT503 AIT504 FIT501 FIT502 FIT503 FIT504 P501 P502 PIT501 PIT502 PIT503 FIT601 P601 P602 P603`)

// The states of a pump or a valve, as SWaT writes them.
const off, on = 1.0, 2.0

// works is the water works: raw water, dosing, ultrafiltration, dechlorination, reverse osmosis and backwash. Its tanks
// turn over about ten times as fast as SWaT's, so that an hour holds many cycles.
type works struct {
	random *rand.Rand
	actual map[string]float64
	shown  map[string]float64 // what the controllers and the historian are told
	wanted map[string]float64 // what the control logic asks of each actuator
	// forced holds actuators against the logic, and faked rewrites readings.
	forced   map[string]float64
	faked    map[string]func(actual float64) float64
	fouling  float64
	backwash int // seconds left
	demand   float64
}

func newWorks(random *rand.Rand) *works {
	w := &works{random: random, shown: map[string]float64{}, wanted: map[string]float64{}, demand: 1,
		actual: map[string]float64{"LIT101": 550 + 200*random.Float64(), "LIT301": 820 + 150*random.Float64(), "LIT401": 820 + 150*random.Float64(),
			"AIT201": 260, "AIT202": 8.4, "AIT203": 330, "AIT401": 148.8, "AIT402": 160, "AIT501": 7.9, "AIT502": 150, "AIT503": 264, "AIT504": 12}}
	for _, tag := range Tags {
		if isActuator(tag) {
			w.wanted[tag] = off
		}
	}
	for range 600 { // past the start-up
		w.step()
	}
	return w
}

func isActuator(tag string) bool { return !strings.Contains(tag, "IT") }

func stateOf(b bool) float64 {
	if b {
		return on
	}
	return off
}

// control is the controllers' logic. It sees only what is shown.
func (w *works) control() {
	between := func(actuator, level string, low, high float64) {
		if w.shown[level] < low || w.shown[level] > high {
			w.wanted[actuator] = stateOf(w.shown[level] < low)
		}
	}
	between("MV101", "LIT101", 500, 800)
	between("MV201", "LIT301", 800, 1000)
	between("MV302", "LIT401", 800, 1000)
	between("P203", "AIT202", 8.3, 8.5)
	if w.backwash = max(0, w.backwash-1); w.backwash == 0 && w.shown["DPIT301"] > 24 {
		w.backwash = 25
	}
	washing := w.backwash > 0
	w.wanted["P101"] = stateOf(w.wanted["MV201"] == on && w.shown["LIT101"] > 250)
	w.wanted["P205"] = stateOf(w.shown["FIT201"] > 1)
	w.wanted["P302"] = stateOf(w.wanted["MV302"] == on && !washing && w.shown["LIT301"] > 250)
	w.wanted["MV301"], w.wanted["MV303"], w.wanted["P602"] = stateOf(washing), stateOf(washing), stateOf(washing)
	w.wanted["MV304"] = stateOf(w.backwash > 20)
	w.wanted["P402"] = stateOf(w.shown["LIT401"] > 250)
	w.wanted["UV401"] = stateOf(w.shown["FIT401"] > 0.7)
	w.wanted["P501"] = stateOf(w.shown["FIT401"] > 0.7 && w.shown["UV401"] == on)
}

// step moves the works on by a second.
func (w *works) step() {
	w.control()
	a := w.actual
	for tag, state := range w.wanted {
		if a[tag] = state; w.forced[tag] != 0 {
			a[tag] = w.forced[tag]
		}
	}
	is := func(tag string) float64 { return a[tag] - off }
	has := func(tank string) float64 { return min(1, a[tank]/100) }
	settle := func(tag string, at, seconds float64) { a[tag] += (at - a[tag]) / seconds }
	w.demand += (1-w.demand)/200 + 0.002*w.random.NormFloat64()

	settle("FIT101", 2.55*is("MV101"), 2)
	settle("FIT201", 2.45*math.Sqrt(is("P101")+is("P102"))*is("MV201")*has("LIT101"), 2)
	settle("FIT301", (2.3-0.01*w.fouling)*math.Sqrt(is("P301")+is("P302"))*is("MV302")*(1-is("MV303")/2)*has("LIT301"), 2)
	settle("FIT401", 1.72*w.demand*math.Sqrt(is("P401")+is("P402"))*has("LIT401"), 2)
	settle("FIT601", 1.6*is("P602")*is("MV301"), 2)
	w.fouling = max(0, w.fouling+0.006*a["FIT301"]-0.25*a["FIT601"])
	settle("DPIT301", a["FIT301"]*(8+w.fouling/3)+2+20*(is("P301")+is("P302"))*(1-is("MV302")), 3)
	for tank, inflow := range map[string]float64{"LIT101": a["FIT101"] - a["FIT201"], "LIT301": a["FIT201"] - a["FIT301"], "LIT401": a["FIT301"] - a["FIT401"]} {
		a[tank] = min(max(a[tank]+1.6*inflow, 0), 1200)
	}
	a["AIT202"] = min(max(a["AIT202"]+0.002*is("P203")-0.0004*a["FIT201"]-0.0002, 6), 10.5)
	settle("AIT201", 250+8*a["FIT201"]+20*is("P201"), 60)
	settle("AIT203", 310+30*is("P205"), 40)
	settle("AIT402", 190-30*is("UV401"), 20)
	settle("AIT501", a["AIT202"]-0.5, 120)
	settle("AIT502", a["AIT402"]-10, 30)
	settle("AIT503", a["AIT201"]+4, 120)
	settle("FIT501", a["FIT401"]*(0.2+0.8*min(1, is("P501")+is("P502"))), 2)
	settle("PIT501", 10+(140*a["FIT501"]+10)*math.Sqrt(is("P501")+is("P502")), 3)
	a["FIT502"], a["FIT503"], a["FIT504"] = a["FIT501"]*0.74*min(1, a["PIT501"]/250), a["FIT501"]*0.43, a["FIT501"]*0.18
	a["PIT502"], a["PIT503"] = 0.3+a["FIT502"], a["PIT501"]*0.76
	settle("AIT504", 30-14*a["FIT502"], 30)

	for _, tag := range Tags {
		value := a[tag]
		if !isActuator(tag) && tag != "AIT401" {
			noise := 0.0015 * value
			if tag[0] == 'L' {
				noise = 0.6
			}
			value = max(0, value+noise*w.random.NormFloat64())
		}
		if fake := w.faked[tag]; fake != nil {
			value = fake(value)
		}
		w.shown[tag] = math.Round(value*1e4) / 1e4
	}
}
