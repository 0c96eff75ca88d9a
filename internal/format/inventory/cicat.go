package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"glacis/internal/table"
	"glacis/internal/twin"
)

// cicat is an infrastructure model of MITRE's Critical Infrastructure Cyberspace Analysis Tool. Each component has a
// type and belongs to a system, each system lies in a zone, and connections join systems.
type cicat struct {
	components []component
	types      map[string]twin.Host
	systems    map[string]system
	sources    map[string][]string // for each system, those that connect to it
	place      string
	// What each system's functions, each function's capabilities and each zone's owners are, by name in lower case.
	functions, capabilities, owners map[string][]string
}

type component struct {
	id, name, kind, system, criticality string
	line                                int
}

type system struct {
	title, zone, level, criticality string
	remote                          bool
}

func isComponents(h table.Header) bool { return h.Has("ctypeid") && h.Has("system name") }
func isTypes(h table.Header) bool      { return h.Has("ctypeid") && h.Has("vendor") }
func isSystems(h table.Header) bool {
	return h.Has("system name") && h.Has("zone") && !h.Has(slices.Concat(hostNames, addressNames)...)
}
func isConnections(h table.Header) bool { return h.Has("source system") && h.Has("dest system") }

func isFunctionMap(h table.Header) bool { return h.Has("function name") && h.Has("system name") }
func isFunctions(h table.Header) bool   { return h.Has("function name") && h.Has("capability name") }
func isLocations(h table.Header) bool {
	return h.Has("level") && h.Has("zone") && h.Has("owner") && h.Has("access") && !h.Has(slices.Concat(hostNames, vagueNames, addressNames)...)
}

func isModel(h table.Header) bool {
	return isComponents(h) || isTypes(h) || isSystems(h) || isConnections(h) || isFunctionMap(h) || isFunctions(h) || isLocations(h)
}

// elements returns what depends on a system: itself, its functions, the capabilities that those deliver, the place
// where it stands and those who work there.
func (m *cicat) elements(key string) (all []twin.Element) {
	add := func(kind twin.ElementKind, names ...string) {
		for _, name := range names {
			if e := (twin.Element{Kind: kind, Name: name}); !table.Blank(name) && !slices.Contains(all, e) {
				all = append(all, e)
			}
		}
	}
	s := m.systems[key]
	add(twin.Equipment, s.title)
	for _, function := range m.functions[key] {
		add(twin.Process, function)
		add(twin.Product, m.capabilities[strings.ToLower(function)]...)
	}
	if s.zone != "" {
		add(twin.Facility, "Zone "+s.zone)
	}
	add(twin.Personnel, m.owners[strings.ToLower(s.zone)]...)
	return all
}

func (m *cicat) read(t *table.Table) {
	if m.types == nil {
		m.types, m.systems, m.sources = map[string]twin.Host{}, map[string]system{}, map[string][]string{}
		m.functions, m.capabilities, m.owners = map[string][]string{}, map[string][]string{}, map[string][]string{}
	}
	cell := func(names ...string) string { return t.Text(t.Column(names...)) }
	key := func(name string) string { return strings.ToLower(cell(name)) }
	for t.Next() {
		switch {
		case isComponents(t.Header):
			m.components = append(m.components, component{
				cell("component id", "asset id"), cell("asset name"), key("ctypeid"), key("system name"), cell("criticality"), t.Line(),
			})
		case isTypes(t.Header):
			h := twin.Host{Product: strings.TrimSpace(cell("vendor") + " " + cell("description")), OS: cell("platform")}
			if h.Role = twin.ParseHostRole(cmp.Or(cell("type"), cell("notes"))); strings.EqualFold(h.OS, "ICS") {
				h.Role, h.OS = cmp.Or(h.Role, twin.RoleController), ""
			}
			if strings.Contains(key("type"), "diode") {
				h.Role = twin.RoleNetwork
			}
			m.types[key("ctypeid")] = h
		case isFunctionMap(t.Header):
			m.functions[key("system name")] = append(m.functions[key("system name")], cell("function name"))
		case isFunctions(t.Header):
			m.capabilities[key("function name")] = append(m.capabilities[key("function name")], cell("capability name"))
		case isLocations(t.Header):
			m.owners[key("zone")] = append(m.owners[key("zone")], cell("owner"))
		case isSystems(t.Header):
			m.systems[key("system name")] = system{
				cmp.Or(cell("description"), cell("system name")), cmp.Or(cell("zone"), cell("system name")), cell("level"), cell("criticality"),
				strings.Contains(key("description"), "remote user") || strings.Contains(key("description"), "remote access"),
			}
		default:
			from, to := key("source system"), key("dest system")
			m.sources[to], m.place = append(m.sources[to], from), cmp.Or(m.place, t.Place())
			if !strings.HasPrefix(table.Key(cell("flow")), "one") {
				m.sources[from] = append(m.sources[from], to)
			}
		}
	}
}

func (m *cicat) fill(inv *inventory) {
	uses := map[string]int{}
	for _, c := range m.components {
		uses[strings.ToLower(c.name)]++
	}
	ends := map[string]bool{} // systems with more in them than network devices
	for _, c := range m.components {
		h, s := m.types[c.kind], m.systems[c.system]
		if h.Names = []string{c.name, c.id}; uses[strings.ToLower(c.name)] > 1 {
			h.Names = []string{cmp.Or(c.id, c.name)}
		}
		if h.Names = slices.Compact(slices.DeleteFunc(h.Names, table.Blank)); len(h.Names) == 0 {
			inv.remark(c.line, "rows with neither name nor address are left out")
			continue
		}
		if s.zone == "" {
			inv.remark(c.line, "a component's system is not on the sheet of systems, so its zone is unknown")
		}
		grade := strings.Fields(cmp.Or(c.criticality, s.criticality, "?")) // "comp MC"
		h.Criticality, _ = criticality(grade[len(grade)-1])
		h.Purdue, _ = purdue(s.level)
		if h.Zone, h.RemoteAccess = s.zone, s.remote; h.Role == twin.RoleController || len(m.functions[c.system]) > 0 {
			h.Runs = m.elements(c.system)
		}
		ends[c.system] = ends[c.system] || h.Role != twin.RoleNetwork
		inv.Network.Hosts = append(inv.Network.Hosts, h)
	}
	if len(m.components) > 0 && !slices.ContainsFunc(inv.Network.Hosts, func(h twin.Host) bool { return h.RemoteAccess }) {
		inv.Warnings = append(inv.Warnings, "the model names no way in, so paths are missing until --from or the site file gives an entry")
	}

	// The model has no rules, so a router passes everything on.
	for _, name := range slices.Sorted(maps.Keys(m.systems)) {
		to := m.systems[name].zone
		seen, zones := map[string]bool{name: true}, map[string]bool{}
		for todo := slices.Clone(m.sources[name]); len(todo) > 0; todo = todo[1:] {
			if from := todo[0]; !seen[from] {
				if seen[from], zones[m.systems[from].zone] = true, true; !ends[from] {
					todo = append(todo, m.sources[from]...)
				}
			}
		}
		delete(zones, "")
		delete(zones, to)
		inv.Segmentation.Zones = append(inv.Segmentation.Zones, twin.Zone{Name: to})
		if len(zones) > 0 {
			inv.Segmentation.Flows = append(inv.Segmentation.Flows, twin.Flow{
				From: twin.Addresses{Names: slices.Sorted(maps.Keys(zones))}, To: twin.Addresses{Names: []string{to}}, Ports: twin.AllPorts(),
				Text: fmt.Sprintf("connected systems → zone %s on any port", to), Place: m.place,
			})
		}
	}
}
