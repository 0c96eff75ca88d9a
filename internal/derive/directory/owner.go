package directory

import "glacis/internal/twin"

// ownerLimit is what is left of an owner's implicit right to change an object's permissions. An entry for the
// identity OWNER RIGHTS replaces that right by the entry's own. A change of owner drops such entries unless they are
// inherited, so only inherited ones limit who may take ownership.
type ownerLimit struct {
	owner, newOwner limit
}

type limit struct {
	limited bool
	left    right
}

func (e *estate) ownerLimitOf(n twin.NodeID) ownerLimit {
	var l ownerLimit
	node := e.node(n)
	if len(node.Props) > 0 {
		l.owner.limited, _ = node.Bool("doesanyacegrantownerrights")
		l.newOwner.limited, _ = node.Bool("doesanyinheritedacegrantownerrights")
	}
	if len(e.ownersBlocked) > 0 && (node.Kind == twin.Computer || node.Is(twin.ManagedAccount)) && e.ownersBlocked[e.forestOf(e.domain[n])] {
		l.owner.limited, l.newOwner.limited = true, true
	}
	if !e.hasOwnerRights {
		return l
	}
	in, _ := e.t.In(n)
	for i := range in {
		if edge := &in[i]; e.identity[edge.From].ownerRights {
			power := rights[e.t.Words[edge.Kind]]
			l.owner = limit{true, l.owner.left | power}
			if edge.Is(twin.Inherited) {
				l.newOwner = limit{true, l.newOwner.left | power}
			}
		}
	}
	return l
}

// of returns the limit on an entry of this kind, and the kind of step that the entry then is.
func (l ownerLimit) of(kind string) (limit, string) {
	switch kind {
	case "Owns":
		return l.owner, "OwnsLimitedRights"
	case "WriteOwner":
		return l.newOwner, "WriteOwnerLimitedRights"
	}
	return limit{}, kind
}

// findBlockedOwners notes the forests in which the owner of a computer has no implicit rights (Microsoft KB5008383).
// Domain and Enterprise Admins are exempt, but control the computer anyway.
func (e *estate) findBlockedOwners() {
	const blockOwnerImplicitRights = 28 // its position in dSHeuristics, from 0
	e.ownersBlocked = map[twin.NodeID]bool{}
	for _, domain := range e.domains {
		if flags, _ := e.node(domain).Prop("dsheuristics"); len(flags) > blockOwnerImplicitRights && flags[blockOwnerImplicitRights] == '1' {
			e.ownersBlocked[e.forestOf(domain)] = true
		}
	}
}
