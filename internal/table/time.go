package table

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"
)

// DateOrder says whether 01/02/2024 is in February or in January.
type DateOrder uint8

// The orders of a date that ends in its year.
const (
	UnknownOrder DateOrder = iota
	DayFirst
	MonthFirst
)

var (
	numericDate = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d{1,4})([-/.])(\d{1,2})[-/.](\d{1,4})(?:[T, ]+|$)`)
	})
	namedDates = [...]string{"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2Jan2006", "2Jan06", "2 Jan 06", "Jan 2 2006", "January 2 2006"}
	clocks     = [...]string{
		"", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 15", " 15:04:05Z07:00", " 15:04:05Z0700",
		" 15:04:05 Z07:00", " 15:04:05 Z0700", " 15:04:05Z07", " 15:04Z07:00",
	}
)

// Time returns a cell as a moment in UTC; ok is false if the
// cell is Blank. It reads dates in numbers or with a month's name, a spreadsheet's serial days, and Unix seconds or
// milliseconds. A date that reads both ways is an error until Order is known.
func (t *Table) Time(column int) (moment time.Time, ok bool) {
	s := t.Text(column)
	if Blank(s) {
		return time.Time{}, false
	}
	moment, err := t.ParseTime(s)
	if err != nil {
		t.Fail(column, err)
	}
	return moment.UTC(), err == nil
}

// ParseTime reads a text as Time reads a cell.
func (t *Table) ParseTime(s string) (time.Time, error) {
	zone := cmp.Or(t.Zone, time.UTC)
	if strings.HasSuffix(s, " UTC") || strings.HasSuffix(s, " GMT") {
		zone = time.UTC
	}
	for _, layout := range [...]string{time.DateTime, time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, s, zone); err == nil {
			return moment, nil
		}
	}
	text, dates := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(s), " UTC"), " GMT"), namedDates[:]
	if m := numericDate().FindStringSubmatch(text); m != nil {
		layout, err := t.dateLayout(m[1], m[2], m[3], m[4])
		if err != nil {
			return time.Time{}, fmt.Errorf("%.40q %w", s, err)
		}
		text, dates = strings.TrimSpace(m[1]+"-"+m[3]+"-"+m[4]+" "+text[len(m[0]):]), []string{layout}
	} else if n, err := parseNumber(s, true); err == nil {
		switch {
		case n >= 1e4 && n < 1e5:
			moment, err := excelize.ExcelDateToTime(float64(int(n)), t.book != nil && t.book.date1904)
			clock := time.Duration((n - float64(int(n))) * 24 * float64(time.Hour)).Round(time.Millisecond)
			return time.Date(moment.Year(), moment.Month(), moment.Day(), 0, 0, int(clock/time.Second), int(clock%time.Second), zone), err
		case n >= 1e8 && n < 1e10:
			return time.UnixMicro(int64(n * 1e6)), nil
		case n >= 1e11 && n < 1e13:
			return time.UnixMilli(int64(n)), nil
		}
	} else {
		text = strings.ReplaceAll(text, ", ", " ")
	}
	for _, date := range dates {
		for _, clock := range clocks {
			if moment, err := time.ParseInLocation(date+clock, text, zone); err == nil {
				return moment, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date: write it like 2024-01-31 14:05:00", s)
}

func (t *Table) dateLayout(first, mark, second, last string) (string, error) {
	if len(first) == 4 {
		return "2006-1-2", nil
	}
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	switch {
	case t.Order != UnknownOrder:
	case a > 12 || mark == ".":
		t.Order = DayFirst
	case b > 12:
		t.Order = MonthFirst
	case a != b:
		return "", ErrDateOrder
	}
	year := "2006"
	if len(last) == 2 {
		year = "06"
	}
	if t.Order == MonthFirst {
		return "1-2-" + year, nil
	}
	return "2-1-" + year, nil
}
