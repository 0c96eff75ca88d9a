package site

import (
	"slices"
	"strings"

	"glacis/internal/twin"
)

// Element declares a part of the physical plant, and the hosts that it depends on.
type Element struct {
	Name  string `yaml:"name"`
	Kind  string `yaml:"kind"`
	RunBy Words  `yaml:"run_by"`
}

// DataFlow declares data that one host sends to another. It allows nothing: that is what a Flow does.
type DataFlow struct {
	From     string `yaml:"from"`
	To       string `yaml:"to"`
	Protocol string `yaml:"protocol"`
	Data     string `yaml:"data"`
}

// EachElement yields the declared elements, each with every host that runs it.
func (f *File) EachElement(t *twin.Twin, yield func(twin.Element, twin.NodeID)) error {
	var kinds []string
	for _, kind := range twin.ElementKinds {
		kinds = append(kinds, string(kind))
	}
	for _, e := range f.Elements {
		kind, err := f.oneOf("kind of element", e.Value.Kind, kinds, e.Line)
		if err != nil {
			return err
		}
		if strings.TrimSpace(e.Value.Name) == "" || len(e.Value.RunBy) == 0 {
			return f.Errorf(e.Line, "an element needs a name, and under run_by the hosts that it depends on")
		}
		hosts, err := f.Hosts(t, At[Words]{e.Value.RunBy, e.Line})
		if err != nil {
			return err
		}
		for i := range t.Assets {
			if hosts(&t.Assets[i]) {
				yield(twin.Element{Kind: twin.ElementKind(kind), Name: strings.TrimSpace(e.Value.Name)}, t.Assets[i].Node)
			}
		}
	}
	return nil
}

// EachDataFlow yields the declared data flows with their ends.
func (f *File) EachDataFlow(t *twin.Twin, yield func(flow DataFlow, from, to twin.NodeID)) error {
	for _, flow := range f.DataFlows {
		from, err := f.find(t, flow.Value.From, flow.Line)
		if err != nil {
			return err
		}
		to, err := f.find(t, flow.Value.To, flow.Line)
		if err != nil {
			return err
		}
		if from != twin.None && to != twin.None {
			yield(flow.Value, from, to)
		}
	}
	return nil
}

// Hosts returns the test for some names, each of a zone or else of a host.
func (f *File) Hosts(t *twin.Twin, names At[Words]) (func(*twin.Asset) bool, error) {
	nodes, zones := map[twin.NodeID]bool{}, map[string]bool{}
	inZone := func(a *twin.Asset, wanted func(string) bool) bool {
		return slices.ContainsFunc(a.Zones(), func(zone string) bool { return wanted(twin.FoldName(zone)) })
	}
	for _, name := range names.Value {
		folded := twin.FoldName(name)
		for i := 0; i < len(t.Assets) && !zones[folded]; i++ {
			zones[folded] = inZone(&t.Assets[i], func(zone string) bool { return zone == folded })
		}
		if !zones[folded] {
			n, err := f.find(t, name, names.Line)
			if err != nil {
				return nil, err
			}
			nodes[n] = true
		}
	}
	return func(a *twin.Asset) bool {
		return nodes[a.Node] || inZone(a, func(zone string) bool { return zones[zone] })
	}, nil
}
