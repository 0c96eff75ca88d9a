package terminal

import (
	"fmt"
	"time"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Incidents lists incidents.
func (s *Screen) Incidents(list *workspace.Incidents) {
	var rows [][]string
	for _, in := range list.Incidents {
		rows = append(rows, []string{fmt.Sprint(in.ID), string(in.Severity), string(in.Status), look.Moment(in.Last), look.Number(in.Alerts), in.Site, in.Title})
	}
	if len(rows) == 0 {
		s.Line(`There is no such incident. Alerts come from "glacis import" and through "glacis serve"; "glacis sensors" shows who reports.`)
		return
	}
	s.Table("rlllrl", []string{"No.", "Severity", "Status", "Last (UTC)", "Alerts", "Site", "Title"}, rows)
	s.more(int(list.Total), len(rows), "--top 0")
}

// Case prints an incident with its response.
func (s *Screen) Case(c *workspace.Case) {
	r := c.Response
	s.Warnings(r.Warnings)
	s.Heading("Incident %d: %s", c.ID, c.Title)
	s.Line("%s, %s; %s from %s to %s UTC.", string(c.Severity), string(c.Status), look.Count(c.Alerts, "alert", "alerts"), look.Moment(c.First), look.Moment(c.Last))
	section := func(title string, count int, line func(i int) string) {
		for i := range count {
			if i == 0 {
				s.Heading("%s", title)
			}
			s.hang("  ", sprint("%s", line(i)))
		}
	}
	scored := func(title string, nodes []workspace.Scored) {
		section(title, len(nodes), func(i int) string { return look.Percent(nodes[i].Score) + " " + nodes[i].Name })
	}
	section(map[bool]string{false: "Where the intruder is", true: "Where the intruder was seen at the door"}[r.Supposed], len(r.At), func(i int) string { return r.At[i].Name })
	scored("Where they may have come from", r.Origin)
	scored("What they can reach", r.Impact)
	section("Predicted next", len(r.Next), func(i int) string { return r.Next[i].ID + " " + r.Next[i].Name })
	if r.NextNote != "" {
		s.hang("  ", faint("%s", r.NextNote))
	}
	section("Do now", len(r.Actions), func(i int) string { return r.Actions[i] })
	section("What to cut", len(r.Containment), func(i int) string {
		return fmt.Sprintf("%s (%s; this intruder's risk is then %s)", r.Containment[i].Action, r.Containment[i].ID, look.Risk(r.Containment[i].RiskAfter))
	})
	if r.Decoys != nil {
		section("Where the decoys should be", len(r.Decoys.Decoys), func(i int) string { return r.Decoys.Decoys[i].Action })
	}
}

// Quiet lists the sensors and the suppressions.
func (s *Screen) Quiet(q *workspace.Quiet) {
	var sensors, suppressions [][]string
	for _, sensor := range q.Sensors {
		state := "not watched for silence"
		if sensor.Silent {
			state = "silent"
		} else if sensor.Limit() > 0 {
			state = fmt.Sprint("missed after ", sensor.Limit())
		}
		sensors = append(sensors, []string{sensor.Name, sensor.Site, sensor.Format, look.Moment(sensor.Heard), state})
	}
	for _, one := range q.Suppressions {
		if one.Until.After(time.Now()) {
			suppressions = append(suppressions, []string{fmt.Sprint(one.ID), one.Scope(), look.Moment(one.Until), look.Number(one.Quieted), one.Reason})
		}
	}
	if len(sensors) == 0 {
		s.Line("No sensor has reported to the server.")
	} else {
		s.Table("llll", []string{"Sensor", "Site", "Format", "Heard (UTC)", "State"}, sensors)
	}
	if len(suppressions) > 0 {
		s.Heading("Suppressions")
		s.Table("rllr", []string{"No.", "Quiets", "Until (UTC)", "So far", "Reason"}, suppressions)
	}
}
