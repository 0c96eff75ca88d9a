package tap_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"glacis/internal/format/tap"
	"glacis/internal/table"
)

func TestExportsAsPeopleSaveThemReadAlike(t *testing.T) {
	clean, _, err := play(t, tap.Options{}, save(t, "a.csv", []byte("time,LIT101,P101\n2027-01-13T10:00:00Z,500.5,1\n2027-01-13T10:00:01Z,501.25,2\n")))
	if err != nil || len(clean.readings) != 2 {
		t.Fatal(clean.readings, err)
	}
	for name, text := range map[string]string{
		"semicolons and decimal commas": "time;LIT101;P101\r\n13.01.2027 10:00:00;500,5;1\r\n13.01.2027 10:00:01;501,25;2\r\n",
		"a title, spaces, empty rows":   "Export of stage 1\n\n Timestamp, LIT101, P101\n 13/01/2027 10:00:00 AM, 500.5, 1\n\n 13/01/2027 10:00:01 AM, 501.25, 2\n,,\n",
		"tabs and the month first":      "\ufeffDATETIME\tLIT101\tP101\n1/13/2027 10:00:00\t500.5\t1\n1/13/2027 10:00:01\t501.25\t2\n",
		"an offset":                     "time,LIT101,P101\n2027-01-13T18:00:00+08:00,500.5,1\n2027-01-13T18:00:01+08:00,501.25,2\n",
	} {
		if got, _, err := play(t, tap.Options{}, save(t, "a.csv", []byte(text))); err != nil || !slices.Equal(got.readings, clean.readings) {
			t.Errorf("%s: %q, %v", name, got.readings, err)
		}
	}
}

func TestDayAndMonthAreNeverGuessed(t *testing.T) {
	path := save(t, "a.csv", []byte("time,LIT101\n01/02/2027 10:00:00,1\n01/02/2027 10:00:01,2\n"))
	if _, _, err := play(t, tap.Options{}, path); err == nil || !strings.Contains(err.Error(), "--date-order") {
		t.Errorf("got %v", err)
	}
	got, _, err := play(t, tap.Options{Order: table.DayFirst, Zone: time.FixedZone("", 3600)}, path)
	if err != nil || !strings.HasPrefix(got.readings[0], "2027-02-01T09:00:00Z") {
		t.Errorf("got %q, %v", got.readings, err)
	}
}
