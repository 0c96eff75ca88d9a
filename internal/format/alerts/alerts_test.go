package alerts_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"glacis/internal/format/alerts"
)

const event = `{"timestamp": "2027-01-05T10:00:00+0000", "event_type": "alert", "src_ip": "10.0.0.1", "dest_ip": "10.0.0.2", "alert": {"signature": "Scan"}}`

func TestAnEventIsTheSameHoweverItIsLaidOut(t *testing.T) {
	clean, _ := alerts.Read(strings.NewReader(event), "north")
	for name, text := range map[string]string{
		"a list":           "[" + event + "]",
		"over lines":       strings.ReplaceAll(event, ", ", ",\r\n  "),
		"indented":         "\ufeff\n" + strings.ReplaceAll(event, "{", "{\n\t"),
		"after a cut line": `{"timestamp": "2027",` + "\n" + event + "\n",
		"another zone":     strings.Replace(event, "10:00:00+0000", "12:00:00+02:00", 1),
		"a mapped address": strings.Replace(event, "10.0.0.1", "::ffff:10.0.0.1", 1),
	} {
		if got, err := alerts.Read(strings.NewReader(text), " North"); err != nil || len(got.Alerts) != 1 || got.Alerts[0].ID != clean.Alerts[0].ID {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAGarbledLineNeverCostsItsNeighbours(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		garbled := []byte(event)
		for range 1 + random.IntN(3) {
			garbled[random.IntN(len(garbled))] = `{}[]":,0a\ `[random.IntN(11)]
		}
		got, err := alerts.Read(strings.NewReader(event+"\n"+string(garbled)+"\n"+event), "")
		if err != nil || len(got.Alerts) < 2 || len(got.Alerts)+got.Ignored+got.Rejected != 3 {
			t.Fatalf("%s: %+v, %v", garbled, got, err)
		}
	}
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	if _, err := alerts.Read(strings.NewReader(event+"\n"+strings.Repeat("x", alerts.LongestLine)), ""); err == nil || !strings.Contains(err.Error(), "line 2 is over the limit") {
		t.Error(err)
	}
}
