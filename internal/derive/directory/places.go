package directory

import (
	"cmp"
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// places knows where each inherited right is granted, so that a right on 5,000 objects is one fix.
type places struct {
	needed    []bool // by principal: its rights are ones that Active Directory relies on
	inherited map[inheritance]*place
	templates map[twin.NodeID]twin.NodeID // by domain, its AdminSDHolder
	service   []bool                      // by principal: it may be one that needs some right
	byRight   []attack.Fix                // by word, the fix that removes such a right from nobody in particular
	own       []attack.FixID              // by edge, the fix of an entry of an account or group, plus one
	single    [1]attack.FixID
}

// inheritance is an entry as the children of one container inherit it.
type inheritance struct {
	parent, who twin.NodeID
	kind, hash  twin.Word
}

type place struct {
	containers []twin.NodeID
	inferred   bool
	fixes      []attack.FixID
}

// findPlaces looks up the tree for the entries that inherited ones come from. Collectors leave out a container's entry
// when it applies only to the users or computers below; then the place is inferred, as the nearest container that holds
// all the objects on which the principal has inherited that right.
func (d *deriver) findPlaces() {
	p := &d.places
	p.needed, p.inherited, p.templates = make([]bool, len(d.t.Nodes)), map[inheritance]*place{}, map[twin.NodeID]twin.NodeID{}
	p.service, p.byRight, p.own = make([]bool, len(d.t.Nodes)), make([]attack.Fix, len(d.t.Words)), make([]attack.FixID, len(d.t.Edges))
	for i := range d.t.Nodes {
		n := twin.NodeID(i)
		p.service[n] = d.needsRight(n, "GetChanges")
		p.needed[n] = d.isBuiltInAuthority(n) || d.node(n).Is(twin.DomainController)
		if d.node(n).Kind == twin.Container && strings.EqualFold(d.node(n).ShortName(), "ADMINSDHOLDER") {
			p.templates[d.domain[n]] = n
		}
	}
	for _, n := range d.controllers {
		p.needed[n] = true
	}
	for n := range d.hostsCA {
		p.needed[n] = true
	}
	inferred := map[inheritance]*place{}
	for i := range d.t.Edges {
		e := &d.t.Edges[i]
		if !e.Is(twin.Inherited) || p.needed[e.From] {
			continue
		}
		key := d.inheritanceOf(e)
		if p.inherited[key] != nil {
			continue
		}
		if granting := d.granting(key); len(granting) > 0 {
			p.inherited[key] = &place{containers: granting}
			continue
		}
		group := key
		group.parent = d.domain[e.To]
		at := inferred[group]
		if at == nil {
			at = &place{containers: []twin.NodeID{key.parent}, inferred: true}
			inferred[group] = at
		}
		if at.containers[0] = d.commonContainer(at.containers[0], key.parent); at.containers[0] == twin.None {
			at.containers[0] = group.parent
		}
		if at.containers[0] == twin.None {
			at.containers[0] = e.To
		}
		p.inherited[key] = at
	}
}

func (d *deriver) inheritanceOf(e *twin.Edge) inheritance {
	key := inheritance{d.parent[e.To], e.From, e.Kind, e.Detail}
	if key.parent == twin.None {
		key.parent = d.domain[e.To]
	}
	return key
}

// granting returns the containers, from the parent up, that have the entry as their own.
func (d *deriver) granting(key inheritance) []twin.NodeID {
	var found []twin.NodeID
	for c := key.parent; c != twin.None; c = d.parent[c] {
		if hashes, _ := d.node(c).Prop("inheritancehashes"); key.hash != 0 && strings.Contains(hashes, d.t.Words[key.hash]) {
			return []twin.NodeID{c}
		}
		if d.hasOwnEntry(c, key.who, key.kind) {
			found = append(found, c)
		}
		if d.node(c).Is(twin.ACLProtected) {
			break
		}
	}
	return found
}

func (d *deriver) hasOwnEntry(n, who twin.NodeID, kind twin.Word) bool {
	in, _ := d.t.In(n)
	i, _ := slices.BinarySearchFunc(in, who, func(e twin.Edge, who twin.NodeID) int {
		return cmp.Or(cmp.Compare(e.Kind, kind), cmp.Compare(e.From, who))
	})
	for ; i < len(in) && in[i].Kind == kind && in[i].From == who; i++ {
		if !in[i].Is(twin.Inherited) {
			return true
		}
	}
	return false
}

// fixesOfRight returns the fix at each place that grants an access entry; the right holds until all are made. A right
// that Active Directory needs has the single fix -1. The result is valid until the next call.
func (d *deriver) fixesOfRight(position int) []attack.FixID {
	p, e := &d.places, &d.t.Edges[position]
	switch {
	case p.needed[e.From]:
		p.single[0] = -1
	case e.Is(twin.Inherited):
		at := p.inherited[d.inheritanceOf(e)]
		for _, c := range at.containers[len(at.fixes):] {
			at.fixes = append(at.fixes, d.rightFix(position, c, at.inferred))
		}
		return at.fixes
	default:
		// The permissions of protected accounts and groups are copied from AdminSDHolder every hour.
		where := e.To
		if d.node(e.To).Is(twin.AdminCount) {
			if template, ok := p.templates[d.domain[e.To]]; ok && d.hasOwnEntry(template, e.From, e.Kind) {
				where = template
			}
		}
		p.single[0] = d.rightFix(position, where, false)
	}
	return p.single[:]
}

func (d *deriver) rightFix(position int, where twin.NodeID, inferred bool) attack.FixID {
	p, e := &d.places, &d.t.Edges[position]
	f := p.byRight[e.Kind]
	if f.What == "" {
		f = d.fixOfKind(d.t.Words[e.Kind])
		p.byRight[e.Kind] = f
	}
	if f.Who, f.Where = e.From, where; inferred {
		f.Flags |= attack.Inferred
	}
	if p.service[e.From] && d.needsRight(e.From, d.t.Words[e.Kind]) {
		f.Flags |= attack.Needed
	}
	if where != e.To || e.Is(twin.Inherited) {
		return d.b.Fix(f)
	}
	// An object's own entries may be a million in all, too many to look up by value.
	if d.isAccount(where) || d.node(where).Kind == twin.Group {
		if p.own[position] == 0 {
			p.own[position] = d.b.NewFix(f) + 1
		}
		return p.own[position] - 1
	}
	return d.b.Fix(f)
}

func (d *deriver) fixOfKind(right string) attack.Fix {
	remedy := "remove-right"
	if right == "Enroll" {
		remedy = "remove-enrolment"
	}
	if kind, ok := d.b.Table.Lookup(right); ok && isRight(right) {
		remedy = d.b.Table.Kinds[kind].Remedy
	}
	if right == "GetChangesAll" {
		right = "GetChangesAll (DCSync)"
	}
	return attack.Fix{Remedy: d.b.Table.Remedy(remedy), What: right}
}

// needsRight recognises, by the names that their installers give them, the service accounts and groups that stop
// working without a right.
func (d *deriver) needsRight(who twin.NodeID, right string) bool {
	return d.nameStarts(who, entraAccounts...) &&
		(strings.HasPrefix(right, "GetChanges") || right == "ForceChangePassword" || right == "AddKeyCredentialLink") ||
		d.nameStarts(who, "EXCHANGE TRUSTED SUBSYSTEM", "EXCHANGE WINDOWS PERMISSIONS", "EXCHANGE SERVERS")
}

// entraAccounts begin the names of the accounts of Entra Connect and Cloud Sync.
var entraAccounts = []string{"MSOL_", "AAD_", "SYNC_", "ADSYNC", "PROVAGENTGMSA", "PGMSA_"}

func (e *estate) nameStarts(n twin.NodeID, prefixes ...string) bool {
	name := e.node(n).Name
	return slices.ContainsFunc(prefixes, func(p string) bool {
		return len(name) >= len(p) && name[0]&^0x20 == p[0] && strings.EqualFold(name[:len(p)], p)
	})
}
