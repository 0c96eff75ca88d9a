// Package historian reads process values as historians export them: a row for each time and a column for each tag, or a
// row for each value. It also reads the intervals that label them.
package historian

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"glacis/internal/table"
	"glacis/internal/traffic"
)

// Limits, set above real use.
const (
	MaxTags = 5000
	// maxHeld is how many values may be held: until a date shows its order, or to put a file in the order of time.
	maxHeld = 50_000_000
)

var (
	timeNames = []string{"timestamp", "datetime", "date time", "time stamp", "t_stamp", "ts", "timestamp utc", "datetime utc", "time utc", "local time",
		"event time", "zeitstempel", "date", "datum", "time"}
	labelNames = []string{"normal/attack", "label", "class", "attack", "anomaly", "att_flag", wadiLabel, "attack label"}
	tagNames   = []string{"tag", "tag name", "tag path", "point", "item", "name", "variable"}
	idleNames  = []string{"", "row", "num", "no", "index", "id", "unnamed: 0", "changepoint", "date", "time"}
)

const wadiLabel = "Attack LABLE (1:No Attack, -1:Attack)"

// Matches tells the header of process values.
func Matches(h table.Header) bool {
	filled := len(slices.DeleteFunc(slices.Clone(h.Names), func(name string) bool { return name == "" }))
	at := h.Column(timeNames...)
	// A title such as "Date, 2027-01-31" has a time's name too, but a value after it.
	return at >= 0 && filled >= 2 && !strings.HasSuffix(h.Names[at], ":") && !h.Has("src", "start") &&
		(filled > 2 || at+1 >= len(h.Names) || !strings.ContainsAny(h.Names[at+1][:min(1, len(h.Names[at+1]))], "0123456789"))
}

// row is a reading whose time may not be known yet.
type row struct {
	traffic.Reading
	stamp string
	line  int
}

type reader struct {
	*table.Table
	sink        func(*traffic.Reading) error
	when, clock int
	label       int
	tags        []string
	columns     []int             // of each tag
	numeric     [MaxTags + 1]bool // whether each tag has had a number

	held     []row
	sorting  bool // all rows are held, to be sorted
	last     time.Time
	emitted  int
	timeless []int
	backward []int
}

// Read gives a table's readings to a sink in the order of time, and returns warnings.
func Read(t *table.Table, sink func(*traffic.Reading) error) ([]string, error) {
	r := &reader{Table: t, sink: sink, when: t.Column(timeNames...), clock: -1, label: t.Column(labelNames...)}
	if clock := t.Column("time", "zeit", "uhrzeit"); clock != r.when && slices.Contains([]string{"date", "datum"}, table.Key(t.Names[r.when])) {
		r.clock = clock
	}
	read := r.wide
	if t.Has(tagNames...) && t.Has("value") {
		read = r.long
	}
	if err := read(); err != nil {
		return nil, err
	}
	if err := r.release(true); err != nil {
		return nil, err
	}
	if len(r.backward) > r.emitted/2 {
		return nil, r.Errorf("the rows are not in the order of time, from %s on; sort them", table.Lines(r.backward[:1]))
	}
	var warnings []string
	if len(r.timeless) > 0 {
		warnings = append(warnings, fmt.Sprintf("Rows without a time are left out (%s).", table.Lines(r.timeless)))
	}
	if len(r.backward) > 0 {
		warnings = append(warnings, fmt.Sprintf("Rows whose time goes back are left out (%s). If the clocks were put back, give the --timezone.", table.Lines(r.backward)))
	}
	return warnings, nil
}

func (r *reader) stamp() string {
	text := strings.TrimSpace(r.Text(r.when) + " " + r.Text(r.clock))
	if table.Blank(text) {
		r.timeless = append(r.timeless, r.Line())
		return ""
	}
	return text
}

func (r *reader) wide() error {
	for i, name := range r.Names {
		if i != r.when && i != r.clock && i != r.label && table.NewHeader([]string{name}).Column(idleNames...) < 0 {
			if slices.ContainsFunc(r.tags, func(old string) bool { return table.Key(old) == table.Key(name) }) {
				return r.Errorf("two columns are named %q", name)
			}
			if r.tags, r.columns = append(r.tags, name), append(r.columns, i); len(r.tags) > MaxTags {
				return r.Errorf("there may be %d tags at most", MaxTags)
			}
		}
	}
	values := make([]float64, len(r.tags))
	for r.Next() {
		stamp := r.stamp()
		if stamp == "" {
			continue
		}
		for i, column := range r.columns {
			values[i] = r.value(column, i)
		}
		if err := r.add(row{traffic.Reading{Tags: r.tags, Values: values, Label: r.labelOf()}, stamp, r.Line()}); err != nil {
			return err
		}
	}
	return nil
}

// long reads a row for each value. Such exports go tag by tag as often as time by time, so all are held.
func (r *reader) long() error {
	tag, value, quality := r.Column(tagNames...), r.Column("value"), r.Column("quality", "status")
	tags, rows, cells := map[string]int{}, map[string]int{}, 0
	r.sorting = true
	for r.Next() {
		stamp, name := r.stamp(), r.Text(tag)
		if stamp == "" || name == "" {
			continue
		}
		i, known := tags[name]
		if !known {
			i, tags[strings.Clone(name)], r.tags = len(r.tags), len(r.tags), append(r.tags, strings.Clone(name))
		}
		at, known := rows[stamp]
		if !known {
			at, rows[stamp], r.held = len(r.held), len(r.held), append(r.held, row{traffic.Reading{Label: r.labelOf()}, stamp, r.Line()})
		}
		for ; len(r.held[at].Values) <= i; cells++ {
			r.held[at].Values = append(r.held[at].Values, math.NaN())
		}
		if len(r.tags) > MaxTags || cells > maxHeld {
			return r.Errorf("an export with a row for each value may have %d tags and %d values; export a shorter time", MaxTags, maxHeld)
		}
		if !strings.HasPrefix(strings.ToLower(r.Text(quality)), "bad") {
			r.held[at].Values[i] = r.value(value, i)
		}
	}
	for i := range r.held {
		r.held[i].Tags = r.tags[:len(r.held[i].Values)]
	}
	return nil
}

// value reads a cell. A word where there has been no number yet, such as a batch's name, is no measurement and no fault.
func (r *reader) value(column, tag int) float64 {
	if value, err := strconv.ParseFloat(r.Raw(column), 64); err == nil && math.Abs(value) <= math.MaxFloat32 {
		r.numeric[tag] = true
		return value
	}
	text := r.Text(column)
	if table.Blank(text) {
		return math.NaN()
	}
	value, err := r.ParseNumber(text)
	if err != nil {
		switch table.Key(text) {
		case "", "bad", "badinput", "badvalue", "nodata", "iotimeout", "shutdown", "commfail", "notconnect", "configure", "intfshut", "scanoff",
			"ptcreated", "calcfailed", "error", "overrange", "underrange", "value", "div0", "num", "ref", "inf", "infinity":
			return math.NaN()
		case "on", "true", "yes", "open", "opened", "active", "running", "run", "wahr":
			value, err = 1, nil
		case "off", "false", "no", "closed", "close", "inactive", "stopped", "stop", "falsch":
			value, err = 0, nil
		}
	}
	switch {
	case err == nil:
		r.numeric[tag] = true
		return min(max(value, -math.MaxFloat32), math.MaxFloat32)
	case r.numeric[tag], strings.Trim(text, "0123456789-") == ",":
		r.Fail(column, err)
	}
	return math.NaN()
}

func (r *reader) labelOf() string {
	if r.label < 0 {
		return traffic.Unlabelled
	}
	text := r.Text(r.label)
	if table.Key(r.Names[r.label]) == table.Key(wadiLabel) && strings.HasPrefix(text, "1") {
		return traffic.Normal
	}
	return Label(text)
}

// Label returns the meaning of a label as people write it. A class keeps its spelling.
func Label(text string) string {
	if number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil {
		switch number {
		case 0:
			return traffic.Normal
		case 1, -1:
			return traffic.Attack
		case -999:
			return traffic.Doubtful
		}
	}
	switch table.Key(text) {
	case "normal", "benign", "none", "false", "no", "noattack", "ok":
		return traffic.Normal
	case "attack", "true", "yes", "anomaly":
		return traffic.Attack
	}
	if table.Blank(text) {
		return traffic.Doubtful
	}
	return strings.Clone(text)
}

// add passes a row on, or holds it: the first until the second shows that time runs forwards, and any until a date has
// shown whether the day or the month comes first.
func (r *reader) add(next row) error {
	if len(r.held) == 0 && r.emitted > 0 {
		moment, err := r.ParseTime(next.stamp)
		if err == nil {
			next.Time = moment
			return r.emit(&next)
		} else if !errors.Is(err, table.ErrDateOrder) {
			return r.Errorf("%w", err)
		}
	}
	next.Values = slices.Clone(next.Values)
	r.held = append(r.held, next)
	if len(r.held)*len(r.tags) > maxHeld {
		if r.sorting {
			return r.Errorf("the newest row comes first, and the file is too long to turn round; sort it by time")
		}
		return r.release(true)
	}
	if _, err := r.ParseTime(next.stamp); r.sorting || errors.Is(err, table.ErrDateOrder) || next.stamp == r.held[0].stamp {
		return nil
	}
	return r.release(false)
}

func (r *reader) release(all bool) error {
	for i := range r.held { // one date that shows the order settles all
		_, _ = r.ParseTime(r.held[i].stamp)
	}
	for i := range r.held {
		var err error
		if r.held[i].Time, err = r.ParseTime(r.held[i].stamp); errors.Is(err, table.ErrDateOrder) && !all {
			return nil
		} else if errors.Is(err, table.ErrDateOrder) {
			return r.ErrorAt(r.held[i].line, "%.40q and every other date may have the day or the month first; say which with --date-order", r.held[i].stamp)
		} else if err != nil {
			return r.ErrorAt(r.held[i].line, "%w", err)
		}
	}
	if n := len(r.held); r.emitted == 0 && n > 1 && r.held[n-1].Time.Before(r.held[0].Time) {
		r.sorting = true
	}
	if r.sorting && !all {
		return nil
	} else if r.sorting {
		slices.SortStableFunc(r.held, func(a, b row) int { return a.Time.Compare(b.Time) })
	}
	held := r.held
	r.held = nil
	for i := range held {
		if err := r.emit(&held[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emit(next *row) error {
	// The hour that comes twice when the clocks go back is read as its first coming, or its second, whichever keeps the order.
	wall := func(t time.Time) string { return t.Format(time.DateTime) }
	if r.Zone != nil {
		if earlier := next.Time.Add(-time.Hour); wall(earlier) == wall(next.Time) && earlier.After(r.last) {
			next.Time = earlier
		} else if later := next.Time.Add(time.Hour); wall(later) == wall(next.Time) && !next.Time.After(r.last) {
			next.Time = later
		}
	}
	if next.Time = next.Time.UTC(); next.Time.Before(r.last) {
		r.backward = append(r.backward, next.line)
		return nil
	}
	r.last, r.emitted = next.Time, r.emitted+1
	return r.sink(&next.Reading)
}
