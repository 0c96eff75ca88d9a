package site

import "glacis/internal/twin"

// Mitigation adjusts a control, or makes one of a mitigation or countermeasure that has no built-in estimate.
type Mitigation struct {
	Effectiveness *float64  `yaml:"effectiveness"`
	Cost          *float64  `yaml:"cost"`
	InPlace       At[Words] `yaml:"in_place"`
}

// Constraints are what no plan may do.
type Constraints struct {
	KeepOpen    []At[Connection] `yaml:"keep_open"`
	CannotPatch At[Words]        `yaml:"cannot_patch"`
	LeaveAlone  At[Words]        `yaml:"leave_alone"`
	NoOutage    bool             `yaml:"no_outage"`
}

// Connection is traffic between zones or hosts.
type Connection struct {
	From     Words  `yaml:"from"`
	To       Words  `yaml:"to"`
	Protocol string `yaml:"protocol"`
	Ports    Words  `yaml:"ports"`
}

// EachKeptOpen yields each port of the connections that must stay open. The zero port stands for all.
func (f *File) EachKeptOpen(t *twin.Twin, yield func(from, to func(*twin.Asset) bool, port twin.Port)) error {
	const mostPorts = 64 // a wider range is taken for all ports, which keeps more open and never less
	for _, c := range f.Constraints.KeepOpen {
		flow, err := twin.ParseFlow(c.Value.From, c.Value.To, c.Value.Protocol, c.Value.Ports)
		if err != nil {
			return f.Errorf(c.Line, "%w", err)
		}
		from, err := f.Hosts(t, At[Words]{c.Value.From, c.Line})
		if err != nil {
			return err
		}
		to, err := f.Hosts(t, At[Words]{c.Value.To, c.Line})
		if err != nil {
			return err
		}
		for _, run := range flow.Ports {
			if run.Last-run.First >= mostPorts {
				yield(from, to, twin.Port{})
				continue
			}
			for number := int(run.First); number <= int(run.Last); number++ {
				yield(from, to, twin.Port{Transport: run.Transport, Number: uint16(number)})
			}
		}
	}
	return nil
}
