// Package plant knows what sets a plant apart from an office network: controllers obey whoever reaches them or holds
// their stations, nobody scans them, and the traffic between them must never be stopped by a fix. It holds the rules
// for these steps and works out their facts; package network runs them together with its own.
package plant

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/derive/network/reach"
	"glacis/internal/twin"
)

// Rules is the text of the plant rules.
//
//go:embed plant.P
var Rules string

// Site is one site's hosts in their network.
type Site struct {
	Map      *reach.Map
	Assets   []*twin.Asset
	Segments [][]int32 // of each asset
}

// Cell is a set of controllers with the stations that work with all of them, as positions in Site.Assets.
type Cell struct {
	Stations, Controllers []int
	Basis                 string // why they are taken to belong together; empty if the inventory says so
}

func isStation(a *twin.Asset) bool { return a.Role == twin.RoleHMI || a.Role == twin.RoleEngineering }

// Cells finds each station's controllers: those that the inventory names, else those of its own zone, else those
// that it can reach. The gaps are the names that fit no host.
func (s *Site) Cells() (cells []Cell, gaps []string) {
	zoneCell, segmentsOf := map[string]int{}, map[int][]int32{}
	for i, a := range s.Assets {
		if !a.IsController() {
			continue
		}
		for _, segment := range s.Segments[i] {
			zone := s.Map.Segments[segment].Zone
			c, ok := zoneCell[zone]
			if !ok {
				c, zoneCell[zone] = len(cells), len(cells)
				cells = append(cells, Cell{Basis: "the inventory does not say which controllers it works with"})
			}
			cells[c].Controllers = appendNew(cells[c].Controllers, i)
			if !slices.Contains(segmentsOf[c], segment) {
				segmentsOf[c] = append(segmentsOf[c], segment)
			}
		}
	}
	zones, named, reachable := len(cells), s.names(), map[int32][]int{}
	for i, a := range s.Assets {
		stated := Cell{Stations: []int{i}}
		for _, name := range a.Controls {
			stated.Controllers = append(stated.Controllers, named[strings.ToLower(name)]...)
			if len(named[strings.ToLower(name)]) == 0 {
				gaps = append(gaps, fmt.Sprintf("The inventory says that %s works with %q, but no host of its site has that name or address.", a.Label(), name))
			}
		}
		if len(stated.Controllers) > 0 {
			cells = append(cells, stated)
			continue
		}
		if !isStation(a) {
			continue
		}
		var own []int
		for _, segment := range s.Segments[i] {
			if c, ok := zoneCell[s.Map.Segments[segment].Zone]; ok {
				own = append(own, c)
			}
		}
		if len(own) == 0 {
			for _, from := range s.Segments[i] {
				if _, ok := reachable[from]; !ok {
					reachable[from] = s.cellsReached(from, zones, segmentsOf)
				}
				own = append(own, reachable[from]...)
			}
		}
		for _, c := range own {
			cells[c].Stations = appendNew(cells[c].Stations, i)
		}
	}
	return slices.DeleteFunc(cells, func(c Cell) bool { return len(c.Stations) == 0 }), gaps
}

func (s *Site) cellsReached(from int32, cells int, segmentsOf map[int][]int32) []int {
	var reached []int
	for c := range cells {
		if slices.ContainsFunc(segmentsOf[c], func(to int32) bool { return len(s.Map.Between(from, to, twin.Port{})) > 0 }) {
			reached = append(reached, c)
		}
	}
	return reached
}

// appendNew appends to a list that is filled in rising order.
func appendNew(list []int, i int) []int {
	if len(list) > 0 && list[len(list)-1] == i {
		return list
	}
	return append(list, i)
}

// names indexes the hosts by every name and address, if any station names its controllers.
func (s *Site) names() map[string][]int {
	if !slices.ContainsFunc(s.Assets, func(a *twin.Asset) bool { return len(a.Controls) > 0 }) {
		return nil
	}
	named := map[string][]int{}
	for i, a := range s.Assets {
		for _, name := range a.Aliases() {
			name = strings.ToLower(name)
			named[name] = appendNew(named[name], i)
		}
	}
	return named
}

// Opening is a port on which a controller obeys anyone.
type Opening struct {
	Port twin.Port
	Note string
}

// Openings returns a controller's ports without authentication. Of one that is neither scanned nor described, any
// control protocol may be the one that it speaks.
func Openings(a *twin.Asset) []Opening {
	var openings []Opening
	for _, s := range a.Services {
		if p, control := s.ControlProtocol(); control {
			openings = append(openings, Opening{s.Port, p.Name + " on " + s.Port.String()})
		}
	}
	if len(openings) > 0 || a.Probed {
		return openings
	}
	for _, p := range twin.Protocols {
		if p.Control {
			openings = append(openings, Opening{p.Port, p.Name + " on " + p.Port.String() + ", assumed: the controller was not scanned"})
		}
	}
	return openings
}

// Members reports for each asset whether it belongs to a plant: by its role or Purdue level, or by sharing a zone with
// a controller.
func Members(assets []twin.Asset) []bool {
	type zone struct{ site, name string }
	members, controlled := make([]bool, len(assets)), map[zone]bool{}
	for i := range assets {
		if a := &assets[i]; a.IsController() {
			members[i] = true
			for _, name := range a.Zones() {
				controlled[zone{a.Site, name}] = true
			}
		}
	}
	for i := range assets {
		a := &assets[i]
		members[i] = members[i] || holdingOf[a.Role] != 0 || len(a.Controls)+len(a.Runs) > 0 || a.Purdue != "" && a.Purdue < "4" ||
			slices.ContainsFunc(a.Zones(), func(name string) bool { return controlled[zone{a.Site, name}] })
	}
	return members
}
