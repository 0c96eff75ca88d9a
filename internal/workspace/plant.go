package workspace

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"glacis/internal/derive/plant"
	"glacis/internal/site"
	"glacis/internal/twin"
)

// plantModel ties the physical plant and its data to the twin's hosts.
type plantModel struct {
	elements []element
	declared []declaredFlow
	members  func() []bool // by asset
	assetOf  func() map[twin.NodeID]int
	byPlace  func() map[place]twin.NodeID
}

type element struct {
	twin.Element
	site  string
	hosts []twin.NodeID
}

type declaredFlow struct {
	site.DataFlow
	from, to twin.NodeID
}

// place is an address, which means something only within its site.
type place struct {
	site    string
	address netip.Addr
}

func (e *Estate) readPlant() error {
	p, assets := &e.plant, e.twin.Assets
	p.members = sync.OnceValue(func() []bool { return plant.Members(assets) })
	p.assetOf = sync.OnceValue(func() map[twin.NodeID]int {
		of := make(map[twin.NodeID]int, len(assets))
		for i := range assets {
			of[assets[i].Node] = i
		}
		return of
	})
	p.byPlace = sync.OnceValue(func() map[place]twin.NodeID {
		at := make(map[place]twin.NodeID, len(assets))
		for i := range assets {
			for _, in := range assets[i].Interfaces {
				at[place{strings.ToLower(assets[i].Site), in.Address}] = assets[i].Node
			}
		}
		return at
	})
	known := map[[3]string]int{}
	add := func(el twin.Element, host twin.NodeID) {
		site := assets[p.assetOf()[host]].Site
		key := [3]string{site, string(el.Kind), strings.ToLower(el.Name)}
		i, ok := known[key]
		if !ok {
			i, known[key], p.elements = len(p.elements), len(p.elements), append(p.elements, element{Element: el, site: site})
		}
		if hosts := p.elements[i].hosts; len(hosts) == 0 || hosts[len(hosts)-1] != host {
			p.elements[i].hosts = append(hosts, host)
		}
	}
	for i := range assets {
		for _, el := range assets[i].Runs {
			add(el, assets[i].Node)
		}
	}
	if err := e.site.EachElement(e.twin, add); err != nil {
		return err
	}
	return e.site.EachDataFlow(e.twin, func(flow site.DataFlow, from, to twin.NodeID) {
		p.declared = append(p.declared, declaredFlow{flow, from, to})
	})
}

// Element is a part of the physical plant, by ISO 23247.
type Element struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Site string `json:"site,omitempty"`
	// Score is the likelihood of reaching Through, the likeliest of the hosts that it depends on.
	Score   float64 `json:"score,omitempty"`
	Through *Node   `json:"through,omitempty"`
}

// elementsAt returns the elements that depend on a host with some likelihood, the likeliest first.
func (e *Estate) elementsAt(likelihoods []float64) (reached []Element) {
	for _, el := range e.plant.elements {
		host := slices.MaxFunc(el.hosts, func(a, b twin.NodeID) int { return cmp.Compare(likelihoods[a], likelihoods[b]) })
		if likelihoods[host] > 0 {
			reached = append(reached, Element{string(el.Kind), el.Name, el.site, round(likelihoods[host]), e.optionalNode(host)})
		}
	}
	slices.SortStableFunc(reached, func(a, b Element) int { return cmp.Compare(b.Score, a.Score) })
	return reached
}

// Asset is a host in the terms of ATT&CK for ICS.
type Asset struct {
	Node
	Site     string     `json:"site,omitempty"`
	Zones    []string   `json:"zones"`
	Type     string     `json:"asset_type"`
	TypeName string     `json:"asset_type_name"`
	InPlant  bool       `json:"in_plant"`
	Runs     []Element  `json:"runs,omitempty"`
	Flows    []DataFlow `json:"data_flows,omitempty"`
	// Sightings are the techniques that were recorded at it, the latest first.
	Sightings []Sighting `json:"sightings,omitempty"`
}

// DataFlow is data that one host sends to another.
type DataFlow struct {
	From     Node      `json:"from"`
	To       Node      `json:"to"`
	Protocol string    `json:"protocol,omitempty"`
	Data     string    `json:"data,omitempty"`
	Source   string    `json:"source"` // "capture", "inventory" or "site file"
	Last     time.Time `json:"last_seen,omitzero"`
}

// Assets is the map of the system.
type Assets struct {
	Assets   []Asset  `json:"assets"`
	Total    int      `json:"total"`
	Warnings []string `json:"warnings"`
}

// Assets lists the hosts, those of the plant first, or only the one named in q.From.
func (e *Estate) Assets(ctx context.Context, q Question) (*Assets, error) {
	only := twin.None
	if q.From != "" {
		var err error
		if only, err = e.twin.Find(q.From); err != nil {
			return nil, err
		}
	}
	var chosen []int
	members := e.plant.members()
	for _, inPlant := range []bool{true, false} {
		for i := range e.twin.Assets {
			if members[i] == inPlant && (only == twin.None || e.twin.Assets[i].Node == only) {
				chosen = append(chosen, i)
			}
		}
	}
	sightings, err := Options{Dir: e.dir}.sightings(ctx)
	list := &Assets{Assets: []Asset{}, Total: len(chosen), Warnings: e.Warnings()}
	runs, flows := map[twin.NodeID][]Element{}, e.dataFlows()
	for _, el := range e.plant.elements {
		for _, host := range el.hosts {
			runs[host] = append(runs[host], Element{Kind: string(el.Kind), Name: el.Name, Site: el.site})
		}
	}
	for _, i := range first(chosen, q.Top) {
		a := &e.twin.Assets[i]
		list.Assets = append(list.Assets, Asset{e.node(a.Node), a.Site, append([]string{}, a.Zones()...), string(a.AssetType()), a.AssetType().Name(),
			members[i], runs[a.Node], flows[a.Node], sightings[e.twin.Nodes[a.Node].ID]})
	}
	return list, err
}

// dataFlows returns those at either end of each host.
func (e *Estate) dataFlows() map[twin.NodeID][]DataFlow {
	flows := map[twin.NodeID][]DataFlow{}
	add := func(from, to twin.NodeID, flow DataFlow) {
		flow.From, flow.To = e.node(from), e.node(to)
		flows[from], flows[to] = append(flows[from], flow), append(flows[to], flow)
	}
	for _, d := range e.plant.declared {
		add(d.from, d.to, DataFlow{Protocol: d.Protocol, Data: d.Data, Source: "site file"})
	}
	for i := range e.twin.Assets {
		a := &e.twin.Assets[i]
		for _, name := range a.Controls {
			if to, err := e.twin.Find(strings.TrimPrefix(a.Site+"/"+name, "/")); err == nil {
				add(a.Node, to, DataFlow{Data: "commands", Source: "inventory"})
			}
		}
	}
	for _, seen := range e.twin.Network.Traffic {
		from, knownFrom := e.plant.byPlace()[place{strings.ToLower(seen.Site), seen.From}]
		if to, known := e.plant.byPlace()[place{strings.ToLower(seen.Site), seen.To}]; known && knownFrom {
			flow := DataFlow{Protocol: cmp.Or(seen.Protocol, seen.Port.String()), Source: "capture", Last: seen.Last}
			if seen.Writes {
				flow.Data = "commands"
			}
			add(from, to, flow)
		}
	}
	return flows
}
