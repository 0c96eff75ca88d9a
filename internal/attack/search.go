package attack

// tree is the result of a search.
type tree struct {
	cost    []cost
	via     []StepID // forwards, the step that gives each state; backwards, the step to take from it
	settled bitset
	order   []State   // the settled states, cheapest first
	mass    []float64 // scratch for weigh, all zero between uses
}

// newTree starts a search, in the memory of a spare one if there is any.
func (g *Graph) newTree(roots []State, q *queue) *tree {
	t, ok := g.spare.Get().(*tree)
	if n := g.States(); !ok {
		t = &tree{cost: make([]cost, n), via: make([]StepID, n), settled: newBitset(n), order: make([]State, 0, n)}
	}
	for i := range t.cost {
		t.cost[i] = never
	}
	clear(t.settled)
	t.order = t.order[:0]
	for _, s := range roots {
		t.cost[s], t.via[s] = 0, noStep
		q.push(0, s)
	}
	return t
}

// next settles and returns the cheapest waiting state, or NoState.
func (t *tree) next(q *queue) State {
	for {
		s := q.pop()
		if s == NoState {
			return s
		}
		if !t.reached(s) {
			t.settled.set(int32(s))
			t.order = append(t.order, s)
			return s
		}
	}
}

func (t *tree) reached(s State) bool { return t.settled.has(int32(s)) }

// aim narrows a forward search. The zero value searches everything.
type aim struct {
	goals []State // distinct; the search ends once it has them all
	any   bool    // or any one of them
	guide *tree   // from guideTo(goals), which makes it A*
	limit cost    // with a guide, the search also ends at the first state that cannot be on a way this cheap; 0 for none
}

// forward finds the likeliest proof of each state for an intruder who holds all the starts.
func (g *Graph) forward(starts []State, o *Overlay, a aim) *tree {
	q, out := newQueue(), g.outgoing()
	defer q.release()
	t := g.newTree(starts, q)
	goals, missing := newBitset(g.States()), len(a.goals)
	for _, s := range a.goals {
		goals.set(int32(s))
	}
	for s := t.next(q); s != NoState; s = t.next(q) {
		if goals.has(int32(s)) {
			if missing--; missing == 0 || a.any {
				break
			}
		}
		if a.limit > 0 && t.cost[s].plus(a.guide.cost[s]) > a.limit {
			break
		}
		for next := range out.outside(s, t.settled) {
			c := t.cost[s].plus(next.cost)
			if c >= t.cost[next.other] {
				continue
			}
			id := next.id()
			if next.step < 0 {
				if c = t.sum(g.alsoOf(id)); c == never || !t.reached(g.steps[id].from) {
					continue
				}
				c = c.plus(t.cost[g.steps[id].from]).plus(next.cost)
			}
			var ahead cost
			if a.guide != nil {
				ahead = a.guide.cost[next.other]
			}
			extra := o.extra(id)
			if extra == never || ahead == never {
				continue
			}
			if c = c.plus(extra); c < t.cost[next.other] {
				t.cost[next.other], t.via[next.other] = c, id
				q.push(c+ahead, next.other)
			}
		}
	}
	return t
}

// sum returns the cost of all the states together: never unless each is settled.
func (t *tree) sum(states []State) cost {
	var c cost
	for _, s := range states {
		if !t.reached(s) {
			return never
		}
		c = c.plus(t.cost[s])
	}
	return c
}

// backward finds the cheapest way from each state to any of the goals, along each step's first need.
//
// The other needs of a step cost what they do in sides, a forward search from all the entries in question. That is
// no more than they cost from any one entry, so the result never understates a likelihood, and it is exact for a way
// without such steps. With no sides, every need leads on and costs nothing.
func (g *Graph) backward(goals []State, o *Overlay, sides *tree) *tree {
	return g.backwardBeside(goals, o, sides, nil)
}

// backwardBeside is backward given an earlier search from another goal, the pivot. It leaves out the states whose best
// way goes through the pivot, since their cost is that of the earlier search plus the pivot's.
func (g *Graph) backwardBeside(goals []State, o *Overlay, sides, pivot *tree) *tree {
	q, in := newQueue(), g.incoming()
	defer q.release()
	t := g.newTree(goals, q)
	done := t.settled
	if sides == nil && g.Joint() {
		done = newBitset(g.States()) // a step whose first need is settled still leads on to its others
	}
	offer := func(s State, c cost, id StepID) {
		if c < t.cost[s] {
			t.cost[s], t.via[s] = c, id
			q.push(c, s)
		}
	}
	for s := t.next(q); s != NoState; s = t.next(q) {
		const detour = 32 * hop // a way that is longer but as likely serves as well
		if pivot != nil && t.through(pivot, s) <= t.cost[s]+detour {
			continue
		}
		for previous := range in.outside(s, done) {
			c, id := t.cost[s].plus(previous.cost), previous.id()
			if c >= t.cost[previous.other] && previous.step >= 0 {
				continue
			}
			extra := o.extra(id)
			if extra == never {
				continue
			}
			c = c.plus(extra)
			if previous.step < 0 && sides != nil {
				if extra = sides.sum(g.alsoOf(id)); extra == never {
					continue
				}
				c = c.plus(extra)
			} else if previous.step < 0 {
				for _, need := range g.alsoOf(id) {
					offer(need, c, id)
				}
			}
			offer(previous.other, c, id)
		}
	}
	return t
}

// through returns the cost of a state's way through the pivot's goal, once this search has got that far.
func (t *tree) through(pivot *tree, s State) cost {
	if goal := pivot.order[0]; t.reached(goal) && pivot.reached(s) {
		return pivot.cost[s].plus(t.cost[goal])
	}
	return never
}

// guideTo returns, for each state, a lower bound on what remains to pay on the way to a goal.
func (g *Graph) guideTo(goals []State) *tree { return g.backward(goals, nil, nil) }

// sidesFrom returns what backward needs in order to price side needs for these entries.
func (g *Graph) sidesFrom(starts []State, o *Overlay) *tree {
	if !g.Joint() {
		return nil
	}
	return g.forward(starts, o, aim{})
}

// Likelihoods returns how likely an intruder who starts in one state is to gain each state.
func (g *Graph) Likelihoods(start State, o *Overlay) []float64 {
	return g.likelihoods([]State{start}, o)
}

// Reach returns how likely an intruder who holds all the entries is to gain each state.
func (s *Scenario) Reach() []float64 { return s.likelihoods(s.starts(), nil) }

func (g *Graph) likelihoods(starts []State, o *Overlay) []float64 {
	likelihoods := make([]float64, g.States())
	t := g.forward(starts, o, aim{})
	defer g.spare.Put(t)
	last, likelihood := never, 0.0
	for _, s := range t.order {
		if t.cost[s] != last {
			last, likelihood = t.cost[s], t.cost[s].likelihood()
		}
		likelihoods[s] = likelihood
	}
	return likelihoods
}
