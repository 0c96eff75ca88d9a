package detect

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"glacis/internal/testkit"
	"glacis/internal/traffic"
)

func TestScorerGivesThePublishedScoresOfBATADAL(t *testing.T) {
	spans := func(name string, at int) (list []traffic.Interval) {
		f, err := os.Open(testkit.Data(t, "ics/batadal/"+name+".csv"))
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		r := csv.NewReader(f)
		r.FieldsPerRecord, r.TrimLeadingSpace = -1, true
		rows, _ := r.ReadAll()
		for _, row := range rows {
			for _, layout := range []string{"2006-01-02T15:04", "02/01/06 15", "02-01-06 15", "02-01-2006 15", "02/01/2006 15"} {
				start, err := time.Parse(layout, row[at])
				if end, _ := time.Parse(layout, row[at+1]); err == nil && start.Year() == 2017 {
					list = append(list, traffic.Interval{Start: start, End: end, Class: traffic.Attack})
				}
			}
		}
		return list
	}
	line := timeline{intervals: spans("attacks", 2)}
	for hour := range 2089 {
		at := time.Date(2017, 1, 4, hour, 0, 0, 0, time.UTC)
		line.moments = append(line.moments, moment{second: at.Unix(), interval: slices.IndexFunc(line.intervals, func(i traffic.Interval) bool { return i.Holds(at) })})
	}
	for team, want := range map[string]float64{"Housh_and_Ohar": 0.970, "Abokifa_et_al": 0.949, "Giacomoni_et_al": 0.927, "Brentan_et_al": 0.894,
		"Chandy_et_al": 0.802, "Pasha_et_al": 0.773, "Aghashahi_et_al": 0.534} {
		var alerts []Alert
		for _, span := range spans("entries/"+team, 1) {
			alerts = append(alerts, Alert{Start: span.Start, End: span.End, Class: Unknown})
		}
		var sum tally
		if sum.add(line, alerts); math.Abs(sum.detection()[0]-want) > 0.0005 {
			t.Errorf("%s: %.4f, want %.3f", team, sum.detection()[0], want)
		}
	}
}
