package flows

import (
	"errors"
	"fmt"
	"slices"

	"glacis/internal/table"
	"glacis/internal/twin"
)

var (
	sourceNames = []string{
		"source", "src", "from", "source address", "source addresses", "source ip", "src ip", "source network", "source host", "src addr",
	}
	destinationNames = []string{
		"destination", "dst", "dest", "to", "destination address", "destination addresses", "destination ip", "dst ip", "dest ip",
		"destination network", "destination host", "dst addr", "target",
	}
	sourceZoneNames      = []string{"source zone", "from zone", "src zone"}
	destinationZoneNames = []string{"destination zone", "to zone", "dst zone", "dest zone", "target zone"}
	protocolNames        = []string{"protocol", "protocols", "proto", "transport"}
	portNames            = []string{
		"destination port", "destination ports", "dst port", "dest port", "dport", "port", "ports", "service", "services",
		"protocol port", "port protocol",
	}
	allowedNames = []string{"allowed", "allow", "permitted", "enabled", "active"}

	// ActionNames are the spellings of the column that makes a table one of ordered rules, and not of flows.
	ActionNames = []string{"action", "verdict"}
)

// HasEnds reports whether a header has columns for both ends of a connection.
func HasEnds(h table.Header) bool {
	return (h.Has(sourceNames...) || h.Has(sourceZoneNames...)) && (h.Has(destinationNames...) || h.Has(destinationZoneNames...))
}

// A log of traffic has the same columns as a list of flows, and a time.
func isFlows(h table.Header) bool {
	return HasEnds(h) && !h.Has(ActionNames...) && !h.Has("time", "timestamp") &&
		(h.Has(protocolNames...) || h.Has(portNames...) || h.Has(allowedNames...) || h.Has(sourceZoneNames...) ||
			!slices.ContainsFunc(h.Names[2:], func(name string) bool { return name != "" }))
}

// Columns are those that lists of flows and of rules share.
type Columns struct {
	Source, Destination, SourceZone, DestinationZone int
	Protocol, Ports                                  int
	control, allowed, disabled                       int
}

// ColumnsOf finds them, and fills the table's merged cells.
func ColumnsOf(t *table.Table) Columns {
	t.FillMerged()
	return Columns{
		Source: t.Column(sourceNames...), Destination: t.Column(destinationNames...),
		SourceZone: t.Column(sourceZoneNames...), DestinationZone: t.Column(destinationZoneNames...),
		Protocol: t.Column(protocolNames...), Ports: t.Column(portNames...),
		control: t.Column("control", "control flow"), allowed: t.Column(allowedNames...), disabled: t.Column("disabled"),
	}
}

// InForce reports whether the current row is not switched off.
func (c Columns) InForce(t *table.Table) bool {
	allowed, stated := t.Bool(c.allowed)
	disabled, _ := t.Bool(c.disabled)
	return (allowed || !stated) && !disabled
}

// IsControl reports whether the current row is marked as one that the plant needs.
func (c Columns) IsControl(t *table.Table) bool {
	control, _ := t.Bool(c.control)
	return control
}

// PortItems returns the ports and services of the current row.
func (c Columns) PortItems(t *table.Table) []string {
	return slices.DeleteFunc(t.List(c.Ports), table.Blank)
}

func readFlows(t *table.Table, facts *twin.Facts) {
	c := ColumnsOf(t)
	direction := t.Column("direction", "bidirectional")
	end := func(addresses, zone int) []string {
		// Addresses say more than the zone that they lie in.
		items := slices.DeleteFunc(t.List(addresses), table.Blank)
		if zones := t.List(zone); len(zones) > 0 && (len(items) == 0 || slices.Contains([]string{"any", "all", ""}, table.Key(items[0]))) {
			return zones
		}
		return items
	}
	var vague []int
	for t.Next() {
		if !c.InForce(t) {
			continue
		}
		from, to := end(c.Source, c.SourceZone), end(c.Destination, c.DestinationZone)
		ways := [][2][]string{{from, to}}
		both, _ := table.ParseBool(t.Text(direction))
		if both || slices.Contains([]string{"both", "bothway", "bothways", "bidirectional", "twoway"}, table.Key(t.Text(direction))) {
			ways = append(ways, [2][]string{to, from})
		}
		for _, way := range ways {
			f, err := twin.ParseFlow(way[0], way[1], t.Text(c.Protocol), c.PortItems(t))
			if errors.Is(err, twin.ErrUnknownService) {
				vague = append(vague, t.Line())
				f, err = twin.ParseFlow(way[0], way[1], "", nil)
			}
			if err != nil {
				t.Fail(-1, err)
			}
			f.Control, f.Place = c.IsControl(t), t.Place()
			facts.Segmentation.Flows = append(facts.Segmentation.Flows, f)
		}
	}
	warnVague(facts, vague)
}

func warnVague(facts *twin.Facts, lines []int) {
	if lines = slices.Compact(lines); len(lines) > 0 {
		facts.Warnings = append(facts.Warnings, fmt.Sprintf(
			"a service has no known port, so its flow is taken to allow every port; write it like tcp/443 (%s)", table.Lines(lines)))
	}
}
