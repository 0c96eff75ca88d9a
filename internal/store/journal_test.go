package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"glacis/internal/alert"
)

func TestPruningKeepsTheYoungAndASensorsSilence(t *testing.T) {
	j, err := OpenJournal(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	now := time.Now().UTC()
	err = j.Update(t.Context(), func(e *Entries) (err error) {
		for days := 9; days >= 0; days-- {
			at := now.AddDate(0, 0, -days)
			err = errors.Join(err, e.PutAlert(&alert.Alert{ID: fmt.Sprint(days), Received: at}), e.PutIncident(&alert.Incident{Status: alert.Open, Updated: at}),
				e.PutSuppression(&alert.Suppression{Until: at}))
		}
		err = errors.Join(err, e.PutSensor(&alert.Sensor{Name: "silent", Incident: 1}), e.PutSensor(&alert.Sensor{Name: "well"}))
		for _, most := range []int{100, 2} {
			_, failed := e.Prune(now.Add(-3*24*time.Hour-time.Minute), most)
			_, alerts, _ := e.ListAlerts(AlertFilter{}, 0, 0)
			_, incidents, _ := e.ListIncidents("", 0, 0)
			if suppressions, _ := e.Suppressions(); failed != nil || alerts != int64(min(4, most)) || incidents != 5 || len(suppressions) != 4 {
				t.Errorf("%d alerts, %d incidents and %d suppressions are left; %v", alerts, incidents, len(suppressions), failed)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
