package plant

import (
	"slices"

	"glacis/internal/derive/network/reach"
	"glacis/internal/twin"
)

// Freedom is what a fix may do to a flow or a firewall's rule.
type Freedom uint8

// From most to least free.
const (
	MayClose  Freedom = iota
	MayNarrow         // it carries the plant's traffic among other things, and may be cut down to that
	MustStay
)

// Lifelines are the connections without which the plant might stop.
type Lifelines struct {
	Freedom []Freedom // of each permit
	// Senders are, for each link that carries the plant's traffic, the segments that keep it when it is narrowed.
	Senders map[int32][]int32
}

// holding says what a hub holds.
type holding uint8

const (
	controller holding = 1 << iota
	hmi
	engineering
	historian
)

var holdingOf = map[twin.HostRole]holding{twin.RoleHMI: hmi, twin.RoleEngineering: engineering, twin.RoleHistorian: historian}

// fewPorts is the most ports that a rule may open and still be taken as written for one of them.
const fewPorts = 64

// Lifelines decides which permits a fix must leave alone. A declared control flow stays, and so does a rule that
// opens a control protocol's port towards controllers. A rule between the plant's own hosts may only be narrowed to
// them. Where nothing shows who runs a controller, every way to it from inside stays.
func (s *Site) Lifelines() Lifelines {
	m := s.Map
	l := Lifelines{Freedom: make([]Freedom, len(m.Permits)), Senders: map[int32][]int32{}}
	for i, p := range m.Permits {
		if p.Control {
			l.Freedom[i] = MustStay
		}
	}
	holds, within, controlPorts := s.holdings()
	served := make([]bool, len(m.Hubs)) // by a link that stays
	for i := range m.Links {
		link := &m.Links[i]
		from, to := holds[link.From], holds[link.To]
		if len(link.Permits) == 0 || link.From == reach.Internet {
			continue
		}
		if to&controller != 0 && namesOneOf(link, controlPorts) {
			l.restrict(link, MustStay)
		} else if from != 0 && to&controller != 0 || from&(controller|hmi) != 0 && to&(hmi|engineering) != 0 {
			l.restrict(link, MayNarrow)
			l.Senders[int32(i)] = within[link.From]
		} else if slices.ContainsFunc(link.Permits, func(p int32) bool { return !m.Permits[p].Control }) {
			continue
		}
		served[link.To] = true
	}
	attended := map[string]bool{}
	for i, segment := range m.Segments {
		attended[segment.Zone] = attended[segment.Zone] || holds[i]&(hmi|engineering) != 0
	}
	for i, segment := range m.Segments {
		if holds[i]&controller == 0 || attended[segment.Zone] ||
			slices.ContainsFunc(m.Above(int32(i)), func(hub int32) bool { return served[hub] }) {
			continue
		}
		for _, link := range m.Into(int32(i), twin.Port{}) {
			if m.Links[link].From != reach.Internet {
				l.restrict(&m.Links[link], MustStay)
			}
		}
	}
	return l
}

func (l *Lifelines) restrict(link *reach.Link, to Freedom) {
	for _, p := range link.Permits {
		l.Freedom[p] = max(l.Freedom[p], to)
	}
}

// holdings returns, for each hub, what it holds and its segments that hold any of that, and the ports on which the
// site's controllers may be run.
func (s *Site) holdings() (holds []holding, within [][]int32, ports []twin.Port) {
	holds, within = make([]holding, len(s.Map.Hubs)), make([][]int32, len(s.Map.Hubs))
	for _, p := range twin.Protocols {
		if p.Control || p.Name == "OPC UA" {
			ports = append(ports, p.Port)
		}
	}
	for i, a := range s.Assets {
		h := holdingOf[a.Role]
		if a.IsController() {
			h = controller
			for _, o := range Openings(a) {
				if !slices.Contains(ports, o.Port) {
					ports = append(ports, o.Port)
				}
			}
		} else if h == 0 && len(a.Controls) > 0 {
			h = hmi
		}
		for _, segment := range s.Segments[i] {
			holds[segment] |= h
		}
	}
	for segment := range int32(len(s.Map.Segments)) {
		if holds[segment] != 0 {
			for _, hub := range s.Map.Above(segment) {
				holds[hub] |= holds[segment]
				within[hub] = append(within[hub], segment)
			}
		}
	}
	return holds, within, ports
}

func namesOneOf(link *reach.Link, ports []twin.Port) bool {
	return slices.ContainsFunc(link.Ports, func(r twin.Ports) bool {
		return r.Last-r.First < fewPorts && slices.ContainsFunc(ports, r.Has)
	})
}

// KeepOpen makes every permit stay by which a host of one set reaches a port of a host of another.
func (s *Site) KeepOpen(l *Lifelines, from, to func(*twin.Asset) bool, port twin.Port) {
	senders, receivers := s.segmentsOf(from), s.segmentsOf(to)
	for _, sender := range senders {
		for _, receiver := range receivers {
			for _, link := range s.Map.Between(sender, receiver, port) {
				l.restrict(&s.Map.Links[link], MustStay)
			}
		}
	}
}

func (s *Site) segmentsOf(wanted func(*twin.Asset) bool) (segments []int32) {
	for i, a := range s.Assets {
		if wanted(a) {
			segments = append(segments, s.Segments[i]...)
		}
	}
	slices.Sort(segments)
	return slices.Compact(segments)
}
