package directory

import (
	"cmp"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// closure is a principal and all who have its rights.
type closure struct {
	nodes []twin.NodeID // nearest first
	has   []uint64
}

func (c *closure) contains(n twin.NodeID) bool {
	if c.has == nil {
		return n == c.nodes[0]
	}
	return c.has[n>>6]&(1<<(n&63)) != 0
}

func (c *closure) add(n twin.NodeID) {
	if !c.contains(n) {
		c.has[n>>6] |= 1 << (n & 63)
		c.nodes = append(c.nodes, n)
	}
}

// within returns who has a principal's rights. A group counts as within the Authenticated Users of its domain, since
// whoever has the group's rights has some account.
func (e *estate) within(principal twin.NodeID) *closure {
	if len(e.membersOf(principal)) == 0 && !e.identity[principal].wellKnown {
		return &closure{nodes: []twin.NodeID{principal}}
	}
	c := e.closures[principal]
	if c != nil {
		return c
	}
	c = &closure{has: make([]uint64, len(e.t.Nodes)/64+1)}
	accepted := map[twin.NodeID]bool{}
	c.add(principal)
	for i := 0; i < len(c.nodes); i++ {
		n := c.nodes[i]
		for _, l := range e.membersOf(n) {
			c.add(l.member)
		}
		if e.identity[n].wellKnown && e.domain[n] != twin.None {
			if all, _ := e.allAccounts(e.domain[n]); all == n {
				for _, domain := range e.acceptedBy(e.domain[n]) {
					accepted[domain] = true
				}
			}
		}
	}
	for n := 0; len(accepted) > 0 && n < len(e.t.Nodes); n++ {
		if e.t.Nodes[n].Kind == twin.Group && !e.identity[n].wellKnown && accepted[e.domain[n]] {
			c.add(twin.NodeID(n))
		}
	}
	e.closures[principal] = c
	return c
}

// meet returns the principals through which one account has the rights of both a and b. Where a fix could part a group
// from a or b, the members that would keep both rights stand beside it.
func (e *estate) meet(a, b twin.NodeID) []twin.NodeID {
	both, ok := e.meetings[[2]twin.NodeID{a, b}]
	if !ok {
		both = e.intersect(a, b)
		e.meetings[[2]twin.NodeID{a, b}] = both
	}
	return both
}

func (e *estate) intersect(a, b twin.NodeID) []twin.NodeID {
	small, large := e.within(a), e.within(b)
	switch {
	case large.contains(a) && len(e.soleWay(a, b)) == 0:
		return []twin.NodeID{a}
	case small.contains(b) && len(e.soleWay(b, a)) == 0:
		return []twin.NodeID{b}
	case len(large.nodes) < len(small.nodes):
		small, large = large, small
	}
	// Whoever joins a group of users brings Domain Users along, so the group itself counts, not just today's members.
	group := small.nodes[0]
	if users, ok := e.builtInOf(e.domain[group], ridDomainUsers); ok && large.contains(users) && e.isForUsers(group) &&
		!slices.ContainsFunc(small.nodes, func(n twin.NodeID) bool { return e.isAccount(n) && !large.contains(n) }) {
		return []twin.NodeID{group}
	}
	var both []twin.NodeID
	for _, n := range small.nodes {
		if !large.contains(n) {
			continue
		}
		// A member with just one way to either is stood for by the group that it leads to, whatever is fixed.
		ways, through := 0, twin.None
		for _, i := range e.groupsOf(n) {
			if group := e.links[i].group; small.contains(group) || large.contains(group) {
				ways, through = ways+1, group
			}
		}
		if n == a || n == b || ways != 1 || !small.contains(through) || !large.contains(through) {
			both = append(both, n)
		}
	}
	return both
}

// isForUsers reports whether a node is a group other than those that Windows fills.
func (e *estate) isForUsers(n twin.NodeID) bool {
	rid := e.identity[n].rid
	return e.node(n).Kind == twin.Group && !e.isBroad(n) && !e.identity[n].wellKnown &&
		rid != ridControllers && rid != ridReadOnlyControllers && rid != ridEnterpriseReadOnly
}

// grant is a principal's possession of a right, with the fixes that end it.
type grant struct {
	who   twin.NodeID
	fixes []attack.FixID
	fact  int32
}

// together returns who has one grant of every list in one account, once for each way of having them. Windows checks
// all the rights of an operation against one account, so two accounts with one right each are not enough.
func (e *estate) together(lists ...[]grant) []grant {
	holders := lists[0]
	for _, list := range lists[1:] {
		var next []grant
		for _, a := range holders {
			for _, b := range list {
				for _, n := range e.meet(a.who, b.who) {
					next = append(next, grant{n, slices.Concat(a.fixes, b.fixes, e.soleWay(n, a.who), e.soleWay(n, b.who)), cmp.Or(a.fact, b.fact)})
				}
			}
		}
		holders = fewest(next)
	}
	return holders
}

// fewest drops each grant that adds nothing: another of the same principal lasts at least as long under any fixes.
func fewest(grants []grant) []grant {
	for i := range grants {
		grants[i].fixes = slices.Compact(slices.Sorted(slices.Values(grants[i].fixes)))
	}
	slices.SortStableFunc(grants, func(a, b grant) int {
		return cmp.Or(cmp.Compare(a.who, b.who), cmp.Compare(len(a.fixes), len(b.fixes)))
	})
	var kept []grant
	first := 0 // of those kept for the current principal
	for _, g := range grants {
		if len(kept) > 0 && kept[first].who != g.who {
			first = len(kept)
		}
		if !slices.ContainsFunc(kept[first:], func(other grant) bool {
			return !slices.ContainsFunc(other.fixes, func(f attack.FixID) bool { return !slices.Contains(g.fixes, f) })
		}) {
			kept = append(kept, g)
		}
	}
	return kept
}

// mostNested is how far up a chain of groups soleWay looks. To leave a fix off a step only overstates the risk after it.
const mostNested = 16

// soleWay returns the fixes of the memberships that are a member's only way into a group.
func (e *estate) soleWay(member, group twin.NodeID) []attack.FixID {
	var fixes []attack.FixID
	if member == group || e.identity[group].wellKnown {
		return nil
	}
	inside := e.within(group)
	for hops := 0; member != group && hops < mostNested; hops++ {
		var only *link
		for _, i := range e.groupsOf(member) {
			if inside.contains(e.links[i].group) {
				if only != nil {
					return fixes
				}
				only = &e.links[i]
			}
		}
		if only == nil {
			break
		}
		if member = only.group; only.fix >= 0 {
			fixes = append(fixes, only.fix)
		}
	}
	return fixes
}
