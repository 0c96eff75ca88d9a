package attack

import (
	"cmp"
	"slices"
	"sync"
)

// alternatives yields proofs in order of likelihood, by Lawler's method as Nielsen, Andersen and Pretolani apply it to
// hyperpaths ("Finding the K shortest hyperpaths", 2005): the proofs other than the best fall into disjoint sets, the
// i-th of which keeps the best one's first i-1 steps and bans its i-th.
type alternatives struct {
	g       *Graph
	waiting []*subset // likeliest last
	guides  map[State]*tree
	direct  map[State]*Overlay // by goal: see withoutDetours
	free    map[State]*tree    // each start's search with nothing banned
	work    int                // what is left
}

// subset is the proofs from one start to one goal that use the kept steps and none of the banned ones.
type subset struct {
	proof        // its best, once solved; until then the cost is a lower bound
	kept, banned []StepID
	solved       bool
	yielded      bool
	slack        cost // by which its next search may go further than it must, so that it is not searched often
}

// alternativesWork bounds the states that one question may search for further paths: under a second.
const alternativesWork = 80_000_000

func (g *Graph) newAlternatives() *alternatives {
	return &alternatives{g: g, work: alternativesWork, guides: map[State]*tree{}, direct: map[State]*Overlay{}, free: map[State]*tree{}}
}

// begin adds the proofs between the ends of p, which is the best of them.
func (a *alternatives) begin(p proof) { a.add(&subset{proof: p, solved: true}) }

func (a *alternatives) add(s *subset) {
	i, _ := slices.BinarySearchFunc(a.waiting, s.cost, func(w *subset, c cost) int { return cmp.Compare(c, w.cost) })
	a.waiting = slices.Insert(a.waiting, i, s)
}

// next returns the likeliest proof that it has not returned yet.
func (a *alternatives) next() (proof, bool) {
	for len(a.waiting) > 0 && a.work > 0 {
		s := a.waiting[len(a.waiting)-1]
		if s.solved && !s.yielded {
			s.yielded = true
			return s.proof, true
		}
		if a.waiting = a.waiting[:len(a.waiting)-1]; s.solved {
			a.split(s)
		} else {
			a.solve(s)
		}
	}
	return proof{}, false
}

func (a *alternatives) split(s *subset) {
	g := a.g
	if a.guides[s.goal] == nil {
		a.guides[s.goal], a.direct[s.goal] = g.bearingOf(s.goal)()
		a.work -= g.Steps()
	}
	if a.free[s.start] == nil {
		a.free[s.start] = g.forward([]State{s.start}, nil, aim{})
		a.work -= g.Steps()
	}
	free, spent := a.free[s.start], cost(0)
	for i, id := range s.steps {
		banned := slices.Concat(s.banned, g.parallel(id), []StepID{id})
		cheapest, own := never, cost(0)
		for _, other := range g.incoming().of(g.steps[id].to) {
			if other.id() == id {
				own = other.cost
			} else if free.reached(other.other) && free.sum(g.alsoOf(other.id())) != never && !slices.Contains(banned, other.id()) {
				cheapest = min(cheapest, free.cost[other.other].plus(other.cost))
			}
		}
		if cheapest != never && !slices.Contains(s.kept, id) {
			kept := slices.Concat(s.kept, s.steps[:i])
			slices.Sort(kept)
			a.add(&subset{proof: proof{start: s.start, goal: s.goal, cost: max(s.cost, a.bound(spent, cheapest))},
				kept: slices.Compact(kept), banned: banned})
		}
		spent = spent.plus(own)
	}
}

// bearings are the guides to the goals that were last asked about, each with its overlay from withoutDetours.
type bearings struct {
	sync.Mutex
	to map[State]func() (*tree, *Overlay)
}

func (g *Graph) bearingOf(goal State) func() (*tree, *Overlay) {
	const kept = 16
	b := &g.bearings
	b.Lock()
	defer b.Unlock()
	if b.to[goal] == nil {
		if b.to == nil || len(b.to) == kept {
			b.to = map[State]func() (*tree, *Overlay){}
		}
		b.to[goal] = sync.OnceValues(func() (*tree, *Overlay) {
			guide := g.guideTo([]State{goal})
			return guide, g.withoutDetours(guide)
		})
	}
	return b.to[goal]
}

// withoutDetours leaves only one way on from each state that has the goal for certain whatever is fixed, as Domain
// Admins has its domain. The other ways from there are countless, and say nothing.
func (g *Graph) withoutDetours(guide *tree) *Overlay {
	o, certain := g.copyOverlay(nil), newBitset(g.States())
	for _, s := range guide.order {
		id := guide.via[s]
		if guide.cost[s]>>hopBits > 0 || len(g.Fixes) == 0 {
			break
		}
		if id != noStep && (!certain.has(int32(g.steps[id].to)) || len(g.fixesOf(id))+len(g.alsoOf(id)) > 0) {
			continue
		}
		certain.set(int32(s))
		for _, other := range g.outgoing().of(s) {
			if other.id() != id {
				o.remove(other.id())
			}
		}
	}
	return o
}

// bound returns the least that a proof can cost if it keeps steps that cost spent, and gets the next state for no
// less than cheapest. With side needs the two may overlap, so only the larger is certain.
func (a *alternatives) bound(spent, cheapest cost) cost {
	if a.g.Joint() {
		return max(spent, cheapest)
	}
	return spent.plus(cheapest)
}

func (a *alternatives) solve(s *subset) {
	g, o := a.g, a.g.copyOverlay(a.direct[s.goal])
	for _, id := range s.banned {
		o.remove(id)
	}
	for _, id := range s.kept {
		for _, other := range g.incoming().of(g.steps[id].to) {
			if other.id() != id {
				o.remove(other.id())
			}
		}
	}
	// Most subsets hold nothing as likely as a proof that is waiting already, and it is enough to learn that.
	to := aim{goals: []State{s.goal}, guide: a.guides[s.goal]}
	for _, other := range slices.Backward(a.waiting) {
		if other.solved && !other.yielded {
			to.limit = other.cost + s.slack
			break
		}
	}
	t := g.forward([]State{s.start}, o, to)
	defer g.spare.Put(t)
	if a.work -= g.States() + 10*len(t.order) + 1000; t.reached(s.goal) {
		s.proof, s.solved = g.proofOf(t, s.goal), true
		a.add(s)
	} else if last := t.order[len(t.order)-1]; to.limit > 0 && t.cost[last].plus(to.guide.cost[last]) > to.limit {
		s.cost, s.slack = t.cost[last].plus(to.guide.cost[last]), 4*s.slack+perNat/8
		a.add(s)
	}
}
