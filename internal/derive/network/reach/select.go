package reach

import (
	"slices"
	"strings"

	"glacis/internal/twin"
)

// selection is the segments for which a condition may hold, and those among them for which it must.
type selection struct{ may, must set }

func (a selection) and(b selection) selection { return selection{a.may.and(b.may), a.must.and(b.must)} }

func (l *layout) not(a selection) selection {
	return selection{l.everything.without(a.must), l.everything.without(a.may)}
}

// named returns the segments of a zone or host.
func (l *layout) named(name string) (segments set, ok bool) {
	name = twin.FoldName(name)
	if id, ok := l.zones[name]; ok {
		return l.areas[id].segments, true
	}
	var runs []run
	for _, i := range l.hosts[name] {
		runs = append(runs, one(l.segmentOf[i])...)
	}
	if len(runs) == 0 && twin.MeansInternet(name) {
		return one(Internet), true
	}
	return gather(runs), len(runs) > 0
}

// choose finds the segments of a set of addresses. A name that nothing has may stand for any of those in anyone.
func (l *layout) choose(a twin.Addresses, own, anyone set) (chosen selection, unknown []string) {
	var runs, maybe []run
	wide := false
	for _, r := range a.Ranges {
		runs = append(runs, l.inRange(r))
		if wide = wide || !r.First.IsPrivate() && r.First != r.Last; r.First.IsUnspecified() && !r.Last.Next().IsValid() && r.First.Is4() {
			runs = append(runs, run{l.addressed, int32(len(l.segments))}) // 0.0.0.0/0 holds unknown addresses too
		}
	}
	if wide {
		if some, all := shareOfInternet(a.Ranges); all {
			runs = append(runs, one(Internet)...)
		} else if some {
			maybe = append(maybe, one(Internet)...)
		}
	}
	for _, name := range a.Names {
		segments, ok := l.named(name)
		if runs = append(runs, segments...); !ok {
			maybe, unknown = append(maybe, anyone...), append(unknown, name)
		}
	}
	if a.Any {
		runs = append(runs, l.everything...)
	}
	if a.Internet {
		runs = append(runs, one(Internet)...)
	}
	if a.Self {
		runs = append(runs, own...)
	}
	chosen.must = gather(runs)
	if chosen.may = chosen.must; len(maybe) > 0 {
		chosen.may = chosen.must.or(maybe)
	}
	if a.Not {
		chosen = l.not(chosen)
	}
	return chosen, unknown
}

// onSide says whether a condition on the interface may, and must, hold for one. An empty name is an unknown interface.
func onSide(condition twin.Sides, name string) (may, must bool) {
	if len(condition.Names) == 0 {
		return true, true
	}
	if name == "" {
		return true, false
	}
	holds := slices.ContainsFunc(condition.Names, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "+")
		return strings.EqualFold(name, pattern) || open && strings.HasPrefix(name, prefix)
	}) != condition.Not
	return holds, holds
}

// knows reports whether the device's rules or its own file have an interface of this name.
func (d *device) knows(name string) bool {
	if slices.ContainsFunc(d.interfaces, func(i twin.FirewallInterface) bool { return i.Name == name }) {
		return true
	}
	for r := range d.rules(false) {
		if _, must := onSide(twin.Sides{Names: slices.Concat(r.In.Names, r.Out.Names, []string{""})}, name); must {
			return true
		}
	}
	return false
}

// interfaceNames returns the names of a device's endpoints. An inventory that shares no name with the rules calls the
// interfaces something else, and its names are then worth nothing.
func (l *layout) interfaceNames(d *device) []string {
	names := make([]string, len(d.endpoints))
	for k, i := range d.endpoints {
		names[k] = l.endpoints[i].Name
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" && d.knows(name) }) {
		clear(names)
	}
	return names
}
