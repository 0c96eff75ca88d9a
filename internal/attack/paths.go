package attack

import (
	"cmp"
	"fmt"
	"slices"

	"glacis/internal/twin"
)

// MostAlternatives is where "all paths" stops looking for further ways between the same two ends, since their number
// grows exponentially.
const MostAlternatives = 1000

// Paths returns up to k distinct paths, likeliest first. Paths are distinct if they pass different nodes.
//
// From a single entry they are the k likeliest but for detours. From many, variety comes first: each entry's likeliest path
// into each group of targets, with look-alike entries folded into one path; then, if places remain, its paths to the
// other targets; then further ways. With k = 0 nothing is folded, and every entry has its path to every target.
func (s *Scenario) Paths(k int) []Path {
	l := lister{s: s, k: k, routes: map[string]int{}, taken: map[string]bool{}, further: s.newAlternatives()}
	switch {
	case len(s.Entries) == 0 || len(s.Targets) == 0:
		return nil
	case len(s.Entries) == 1:
		t := s.forward(s.starts(), nil, aim{})
		l.further.free[s.Entries[0].State] = t
		for _, goal := range s.goals() {
			if t.reached(goal) {
				l.further.begin(s.proofOf(t, goal))
			}
		}
	default:
		l.fromEntries()
		l.further.work = alternativesWork / 8 // here they only fill places
	}
	limit := cmp.Or(k, max(MostAlternatives, len(s.Targets)))
	const repeats = 20 // proofs that may pass the same nodes by other inner states, for each path asked for
	for tries := 0; len(l.paths) < limit && tries < repeats*(limit+10); tries++ {
		p, ok := l.further.next()
		if !ok {
			break
		}
		if path := s.path(p); !l.taken[path.route(true)] && !l.isDetour(&path) {
			l.add(p)
		}
	}
	l.keep(0)
	return l.paths
}

// lister collects distinct paths.
type lister struct {
	s       *Scenario
	k       int
	paths   []Path
	routes  map[string]int  // the position of each path, look-alikes being one
	taken   map[string]bool // every route so far, with its start
	further *alternatives
}

// isDetour reports whether a path has every fixable step of a listed path between the same ends, as when an intruder
// who is already a domain's admin takes a longer way to the domain. Whatever cuts the listed path cuts it too.
func (l *lister) isDetour(p *Path) bool {
	return slices.ContainsFunc(l.paths, func(listed Path) bool {
		if listed.From != p.From || listed.To != p.To {
			return false
		}
		fixable := 0
		for _, h := range listed.Hops {
			if len(h.Fixes) == 0 {
				continue
			}
			if fixable++; !slices.ContainsFunc(p.Hops, func(own Hop) bool { return own.From == h.From && own.To == h.To }) {
				return false
			}
		}
		return fixable > 0
	})
}

// add lists a proof unless its route is there, and returns its position.
func (l *lister) add(p proof) int {
	path := l.s.path(p)
	route := path.route(l.k == 0)
	l.taken[path.route(true)] = true
	if l.k > 0 && len(l.s.Entries) > 1 && len(path.Hops) > 0 {
		// Entries are look-alikes only if their first steps are alike too.
		first := l.s.steps[path.Hops[0].Step]
		route += fmt.Sprint(first.kind, path.Likelihood)
	}
	i, listed := l.routes[route]
	if !listed {
		i, l.routes[route] = len(l.paths), len(l.paths)
		path.Alike = nil
		l.paths = append(l.paths, path)
	}
	l.paths[i].Alike = append(l.paths[i].Alike, path.From)
	return i
}

// keep sorts the paths from this position on, and drops those beyond the k-th.
func (l *lister) keep(from int) {
	for i := range l.paths {
		slices.Sort(l.paths[i].Alike)
		l.paths[i].Alike = slices.Compact(l.paths[i].Alike)
	}
	slices.SortStableFunc(l.paths[from:], func(a, b Path) int {
		return cmp.Or(cmp.Compare(a.cost>>hopBits, b.cost>>hopBits), cmp.Compare(len(b.Alike), len(a.Alike)), cmp.Compare(len(a.Hops), len(b.Hops)))
	})
	if l.k > 0 && len(l.paths) > l.k {
		l.paths = l.paths[:l.k]
	}
}

// hopBits are the low bits of a cost, in which equally likely paths of different lengths differ.
const hopBits = 10

func (l *lister) fromEntries() {
	s := l.s
	sides, groups := s.sidesFrom(s.starts(), nil), s.groups()
	if l.k > 0 {
		for _, goals := range groups {
			l.toward(goals, sides)
		}
		if len(l.paths) >= l.k || len(groups) == len(s.Targets) {
			return
		}
	}
	// A plant may have a thousand targets. No path to one is cheaper than its best from all entries together, so the
	// searches end once the places that remain are filled with paths no dearer than that.
	nearest, best := len(l.paths), s.relevance().live
	goals := slices.DeleteFunc(s.goals(), func(goal State) bool { return !best.reached(goal) })
	slices.SortStableFunc(goals, func(a, b State) int { return cmp.Compare(best.cost[a]>>hopBits, best.cost[b]>>hopBits) })
	for _, goal := range goals {
		filled := nearest
		for i := nearest; l.k > 0 && i < len(l.paths); i++ {
			if l.paths[i].cost>>hopBits <= best.cost[goal]>>hopBits {
				filled++
			}
		}
		if l.k > 0 && filled >= l.k {
			break
		}
		l.toward([]State{goal}, sides)
	}
	if l.k > 0 && len(l.paths) > l.k {
		l.keep(nearest)
	}
}

// toward lists the k likeliest of the entries' paths to any of the goals, or all of them if k is 0.
func (l *lister) toward(goals []State, sides *tree) {
	s, k := l.s, l.k
	t := s.backward(goals, nil, sides)
	entryAt := slices.Repeat([]int32{-1}, s.States())
	for i, e := range s.Entries {
		entryAt[e.State] = int32(i)
	}
	type opening struct { // a way's first printed step, and the state in which that leaves the intruder
		kind    KindID
		cost    cost
		landing State
		entry   int32 // in the core, where the way is only a bound and so says nothing
	}
	listed := map[opening]int{}
	var costs []cost // of the paths that were new, sorted
	var guide *tree
	joint, work := newBitset(s.States()), 0
	for _, state := range t.order {
		if id := t.via[state]; id != noStep && (len(s.alsoOf(id)) > 0 || joint.has(int32(s.steps[id].to))) {
			joint.set(int32(state))
		}
		if entryAt[state] < 0 {
			continue
		}
		if k > 0 && len(costs) >= k && costs[k-1]>>hopBits < t.cost[state]>>hopBits {
			return
		}
		key := opening{cost: t.cost[state], landing: state, entry: -1}
		if joint.has(int32(state)) {
			key = opening{entry: s.Core().EntryOf[entryAt[state]]}
		} else {
			key.kind, key.landing = s.firstHop(t, state)
		}
		if i, ok := listed[key]; ok && (k > 0 || i < 0) {
			if i >= 0 {
				l.paths[i].Alike = append(l.paths[i].Alike, s.Node(state))
			}
			continue
		}
		listed[key] = -1
		p := s.chainOf(t, state)
		if joint.has(int32(state)) {
			if work > exactWork && k > 0 {
				continue
			}
			if guide == nil {
				guide = s.guideTo(goals)
			}
			exact := s.forward([]State{state}, nil, aim{goals: goals, any: true, guide: guide})
			last := exact.order[len(exact.order)-1]
			if work += s.States() + 10*len(exact.order); !slices.Contains(goals, last) {
				continue
			}
			p = s.proofOf(exact, last)
		}
		before := len(l.paths)
		if listed[key] = l.add(p); len(l.paths) > before {
			at, _ := slices.BinarySearch(costs, p.cost)
			costs = slices.Insert(costs, at, p.cost)
			if len(l.paths) <= max(k, MostAlternatives) {
				l.further.begin(p)
			}
		}
	}
}

// firstHop follows a backward search from a state over one printed step and the silent ones around it.
func (g *Graph) firstHop(t *tree, s State) (KindID, State) {
	kind := Silent
	for id := t.via[s]; id != noStep && (kind == Silent || g.steps[id].kind == Silent); id = t.via[s] {
		kind, s = max(kind, g.steps[id].kind), g.steps[id].to
	}
	return kind, s
}

// Between returns the likeliest path for each pair of an entry's and a target's position, or nil where there is none.
func (s *Scenario) Between(pairs [][2]int) []*Path {
	wanted := map[int][]int{}
	var entries []int
	for i, pair := range pairs {
		if wanted[pair[0]] == nil {
			entries = append(entries, pair[0])
		}
		wanted[pair[0]] = append(wanted[pair[0]], i)
	}
	paths := make([]*Path, len(pairs))
	s.each(len(entries), func(e int) {
		var goals []State
		for _, i := range wanted[entries[e]] {
			goals = append(goals, s.Targets[pairs[i][1]].State)
		}
		slices.Sort(goals)
		t := s.forward([]State{s.Entries[entries[e]].State}, nil, aim{goals: slices.Compact(goals)})
		for _, i := range wanted[entries[e]] {
			if goal := s.Targets[pairs[i][1]].State; t.reached(goal) {
				paths[i] = new(s.path(s.proofOf(t, goal)))
			}
		}
	})
	return paths
}

// Among returns a path as it is for some of its look-alike entries.
func (g *Graph) Among(p Path, entries []twin.NodeID) Path {
	old := p.From
	if p.Alike = entries; slices.Contains(entries, old) {
		return p
	}
	p.From, p.Hops = entries[0], slices.Clone(p.Hops)
	for i := range p.Hops {
		if h := &p.Hops[i]; h.From == old {
			h.From, h.Fixes, h.Parallel = p.From, nil, nil
			for _, a := range g.incoming().of(g.steps[h.Step].to) {
				if g.Node(a.other) == p.From && g.steps[a.id()].kind == g.steps[h.Step].kind {
					h.Step, h.Fixes = a.id(), g.fixesOf(a.id())
				}
			}
		}
	}
	return p
}
