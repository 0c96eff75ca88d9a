package historian

import (
	"errors"
	"slices"
	"time"

	"glacis/internal/table"
	"glacis/internal/traffic"
)

var (
	startNames = []string{"start", "start utc", "start time", "from", "begin"}
	endNames   = []string{"end", "end utc", "end time", "to", "until", "stop"}
)

// MatchesLabels tells the header of a table of intervals.
var MatchesLabels = table.Need(startNames, endNames)

// Labels reads intervals, in the order of their starts. Without a class an interval is just an attack.
func Labels(t *table.Table) (intervals []traffic.Interval, err error) {
	start, end, class := t.Column(startNames...), t.Column(endNames...), t.Column("class", "label", "technique", "attack type")
	type written struct {
		ends [2]string
		line int
	}
	var rows []written
	for t.Next() {
		rows = append(rows, written{[2]string{t.Text(start), t.Text(end)}, t.Line()})
		intervals = append(intervals, traffic.Interval{Class: Label(t.Text(class))})
		for _, text := range rows[len(rows)-1].ends { // a later date may show the order of an earlier one
			_, _ = t.ParseTime(text)
		}
	}
	for i, row := range rows {
		in := &intervals[i]
		if in.Class == traffic.Doubtful {
			in.Class = traffic.Attack
		}
		for k, moment := range []*time.Time{&in.Start, &in.End} {
			if *moment, err = t.ParseTime(row.ends[k]); errors.Is(err, table.ErrDateOrder) {
				return nil, t.ErrorAt(row.line, "%.40q may have the day or the month first; say which with --date-order", row.ends[k])
			} else if err != nil {
				return nil, t.ErrorAt(row.line, "%w", err)
			}
			*moment = moment.UTC()
		}
		if in.End.Before(in.Start) {
			return nil, t.ErrorAt(row.line, "the interval ends before it starts")
		}
		// Classes that differ only in letter case are one, as it was first spelt.
		in.Class = intervals[slices.IndexFunc(intervals, func(first traffic.Interval) bool { return table.Key(first.Class) == table.Key(in.Class) })].Class
	}
	intervals = slices.DeleteFunc(intervals, func(in traffic.Interval) bool { return in.Class == traffic.Normal })
	slices.SortStableFunc(intervals, func(a, b traffic.Interval) int { return a.Start.Compare(b.Start) })
	return intervals, nil
}
