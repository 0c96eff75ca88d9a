package path

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/nn/split"
	"glacis/internal/twin"
)

// Estate is what a model sees of an estate.
type Estate struct {
	Twin    *twin.Twin
	Graph   *attack.Graph
	Entries []attack.Entry
	Tier    []uint8 // of each node; 0 is Tier Zero
}

// Example is one recorded path.
type Example struct {
	// Oracle gives the prices of the simulated intruder who took the path, with chance unless r is nil. It is nil for
	// a real intruder, and only the oracle's row of an evaluation reads it.
	Oracle func(r *rand.Rand) func(attack.StepID) float64

	estate      *Estate
	start, goal attack.State
	// A record names nodes, and several steps may join two of them. steps are all that fit the record, sorted, and
	// line is the likeliest way along them.
	steps, line []attack.StepID
	nodes       []twin.NodeID
}

// startOf returns the state of an intruder who begins at a node.
func (e *Estate) startOf(n twin.NodeID) attack.State {
	if i := slices.IndexFunc(e.Entries, func(entry attack.Entry) bool { return entry.Node == n }); i >= 0 {
		return e.Entries[i].State
	}
	return e.Graph.Start(n)
}

// Example finds a recorded path in the estate, or says which step of it the estate does not have.
func (e *Estate) Example(nodes []twin.NodeID) (*Example, error) {
	distinct := slices.Compact(slices.Clone(nodes))
	if len(distinct) < 2 || distinct[0] == distinct[len(distinct)-1] {
		return nil, errors.New("a path needs a start and another node as its end")
	}
	x := &Example{estate: e, start: e.startOf(nodes[0])}
	in := e.Graph.Intruder(x.start)
	var passed int
	if x.steps, x.goal, passed = in.Follow(distinct); x.goal == attack.NoState {
		return nil, e.missingStep(in, distinct, min(passed, len(distinct)-1))
	}
	x.line = in.Cheapest(x.goal, func(id attack.StepID) float64 {
		if !x.allows(id) {
			return math.Inf(1)
		}
		return in.Price(id)
	})
	x.nodes = e.Graph.Passes(x.line)
	return x, nil
}

func (e *Estate) missingStep(in *attack.Intruder, nodes []twin.NodeID, step int) error {
	label := func(n twin.NodeID) string { return e.Twin.Nodes[n].Label() }
	from, to, hint := nodes[step-1], nodes[step], ""
	if way := e.Graph.Passes(e.Graph.Intruder(attack.Holds(from)).Cheapest(attack.Holds(to), in.Price)); len(way) > 2 {
		hint = fmt.Sprintf("; a longer way leads there, by %s first", label(way[1]))
	}
	return fmt.Errorf("step %d fails: the estate has no step from %s to %s%s", step, label(from), label(to), hint)
}

func (x *Example) allows(id attack.StepID) bool {
	_, ok := slices.BinarySearch(x.steps, id)
	return ok
}

// fewestGroups is the least that can be split into training, validation and test data.
const fewestGroups = 5

// divide keeps the paths of one estate on one side. With too few estates for that it keeps those of one start
// together, or failing that only repeats of one path. It returns what it kept together.
func divide(examples []*Example, validation, test float64, seed uint64) (sets split.Sets, by string, err error) {
	type key struct {
		estate *Estate
		route  string
	}
	for level, by := range []string{"estate", "start", "path"} {
		keys, distinct := make([]key, len(examples)), map[key]bool{}
		for i, x := range examples {
			keys[i] = key{x.estate, fmt.Sprint(x.nodes[:[]int{0, 1, len(x.nodes)}[level]])}
			distinct[keys[i]] = true
		}
		if len(distinct) >= fewestGroups {
			return split.ByGroup(keys, validation, test, seed), by, nil
		}
	}
	return sets, "", fmt.Errorf("at least %d different paths are needed, so that some can be held out to judge the model", fewestGroups)
}
