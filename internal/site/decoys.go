package site

import (
	"maps"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// Decoys is what the file says about where decoys may go.
type Decoys struct {
	// Costs are by type of decoy or by node.
	Costs map[string]At[float64] `yaml:"costs"`
	// Forbidden names nodes and zones.
	Forbidden []At[string] `yaml:"forbidden"`
	// AllowPlant lets decoys into Purdue levels 0 to 2.
	AllowPlant bool `yaml:"allow_plant"`
}

// DecoyRules are Decoys with their names found.
type DecoyRules struct {
	ByType    map[string]float64
	ByNode    map[twin.NodeID]float64
	Forbidden map[twin.NodeID]bool
}

// DecoyRules checks the costs and forbidden places. Zones lists the hosts of each zone, by its name in lower case.
func (f *File) DecoyRules(t *twin.Twin, types []string, zones map[string][]twin.NodeID) (DecoyRules, error) {
	const dearest = 1e6
	r := DecoyRules{map[string]float64{}, map[twin.NodeID]float64{}, map[twin.NodeID]bool{}}
	for _, key := range slices.Sorted(maps.Keys(f.Decoys.Costs)) {
		cost := f.Decoys.Costs[key]
		if !(0 <= cost.Value && cost.Value <= dearest) {
			return r, f.Errorf(cost.Line, "a decoy's cost is a number from 0 to %.0f", dearest)
		}
		if name := strings.ToLower(key); slices.Contains(types, name) {
			r.ByType[name] = cost.Value
			continue
		}
		n, err := t.Find(key)
		if err != nil && !f.lenient {
			return r, f.Errorf(cost.Line, "a decoy's cost is for a node or a type (%s), but %w", strings.Join(types, ", "), err)
		}
		r.ByNode[n] = cost.Value
	}
	for _, name := range f.Decoys.Forbidden {
		nodes, isZone := zones[strings.ToLower(strings.TrimSpace(name.Value))]
		if n, err := t.Find(name.Value); err == nil {
			r.Forbidden[n] = true
		} else if !isZone && !f.lenient {
			return r, f.Errorf(name.Line, "a forbidden place is a node or a zone, but %w", err)
		}
		for _, n := range nodes {
			r.Forbidden[n] = true
		}
	}
	return r, nil
}
