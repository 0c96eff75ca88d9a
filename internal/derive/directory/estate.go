package directory

import (
	"slices"
	"strconv"
	"strings"

	"glacis/internal/twin"
)

// Relative identifiers of built-in accounts and groups.
const (
	ridEnterpriseReadOnly  = 498
	ridAdministrator       = 500
	ridGuest               = 501
	ridKerberos            = 502
	ridDomainAdmins        = 512
	ridDomainUsers         = 513
	ridDomainGuests        = 514
	ridDomainComputers     = 515
	ridControllers         = 516
	ridCertPublishers      = 517
	ridEnterpriseAdmins    = 519
	ridReadOnlyControllers = 521
	ridProtectedUsers      = 525
	ridAdministrators      = 544
	firstOwnRID            = 1000 // identifiers below it are Windows' own
)

// Well-known identities, as collectors write them after a domain's name.
const (
	sidEveryone              = "S-1-1-0"
	sidInteractive           = "S-1-5-4"
	sidAuthenticatedUsers    = "S-1-5-11"
	sidOwnerRights           = "S-1-3-4"
	sidEnterpriseControllers = "S-1-5-9"
)

// identity is what a node's id says about it.
type identity struct {
	rid         uint32 // of a domain account or built-in group; else 0
	wellKnown   bool   // an identity such as Everyone, which no domain issued
	ownerRights bool   // the identity that stands for an object's owner
}

// estate is the twin with the indexes that the directory's rules need.
type estate struct {
	t *twin.Twin

	identity  []identity
	domains   []twin.NodeID
	domain    []twin.NodeID // of each node, or twin.None
	parent    []twin.NodeID // container of each node, or twin.None; the containers form a forest
	depth     []int32
	children  map[twin.NodeID][]twin.NodeID
	builtIn   map[builtInKey]twin.NodeID
	hasRights map[twin.NodeID]bool // by domain
	byKind    [][]int32            // positions of the edges of each word

	trusts      trusts
	controllers []twin.NodeID            // the writable ones that are enabled
	pki         map[string][]twin.NodeID // the CAs and their stores, by kind
	hostsCA     map[twin.NodeID]bool
	dollarUsers map[string]twin.NodeID // the users that may be the accounts of trusts, by name

	hasOwnerRights bool
	ownersBlocked  map[twin.NodeID]bool // by forest

	hasUsers  []bool // see withoutUsers
	hostParts map[twin.NodeID][]twin.NodeID

	*membership
	own map[twin.NodeID][]twin.NodeID // see ownAccounts
}

type builtInKey struct {
	domain twin.NodeID
	sid    string // a well-known identifier, or a relative one in decimal
}

func newEstate(t *twin.Twin) *estate {
	e := &estate{t: t, hasRights: map[twin.NodeID]bool{}, hostParts: map[twin.NodeID][]twin.NodeID{}}
	e.identify()
	e.byKind = make([][]int32, len(t.Words))
	counts := make([]int, len(t.Words))
	for i := range t.Edges {
		counts[t.Edges[i].Kind]++
	}
	for w, n := range counts {
		if n > 0 && !isRight(t.Words[w]) { // rights are the bulk, and are walked object by object
			e.byKind[w] = make([]int32, 0, n)
		}
	}
	for i := range t.Edges {
		if edge := &t.Edges[i]; e.byKind[edge.Kind] != nil && !edge.Is(twin.NotTraversable) {
			e.byKind[edge.Kind] = append(e.byKind[edge.Kind], int32(i))
		}
	}
	e.findContainers()
	e.findTrusts()
	e.findBlockedOwners()
	e.membership = e.newMembership()
	e.findRoles()
	return e
}

// findRoles lists the few nodes that have a part in authentication.
func (e *estate) findRoles() {
	e.pki, e.hostsCA, e.dollarUsers = map[string][]twin.NodeID{}, map[twin.NodeID]bool{}, map[string]twin.NodeID{}
	for i := range e.t.Nodes {
		n, node := twin.NodeID(i), &e.t.Nodes[i]
		if node.Is(twin.Deleted) {
			continue
		}
		switch node.Kind {
		case twin.User:
			if strings.Contains(node.Name, "$@") {
				e.dollarUsers[strings.ToUpper(node.Name)] = n
			}
		case twin.Computer:
			if e.isController(n) && !node.Is(twin.Disabled) {
				e.controllers = append(e.controllers, n)
			}
		case twin.EnterpriseCA, twin.RootCA, twin.AIACA, twin.NTAuthStore, twin.CertTemplate:
			e.pki[node.Kind] = append(e.pki[node.Kind], n)
		}
	}
	for _, edge := range e.edges("HostsCAService") {
		e.hostsCA[edge.From] = true
	}
}

// domainOr returns a node's domain, or another node if it has none.
func (e *estate) domainOr(n, other twin.NodeID) twin.NodeID {
	if e.domain[n] == twin.None {
		return other
	}
	return e.domain[n]
}

func (e *estate) node(n twin.NodeID) *twin.Node { return &e.t.Nodes[n] }

// edges yields the edges of a kind that is not a right of control, with their positions, in the order of their To.
func (e *estate) edges(kind string) func(yield func(int, *twin.Edge) bool) {
	return func(yield func(int, *twin.Edge) bool) {
		w := e.t.Lookup(kind)
		if w < 0 {
			return
		}
		for _, i := range e.byKind[w] {
			if !yield(int(i), &e.t.Edges[i]) {
				return
			}
		}
	}
}

// count returns the number of edges of a kind that is not a right of control.
func (e *estate) count(kind string) int {
	if w := e.t.Lookup(kind); w >= 0 {
		return len(e.byKind[w])
	}
	return 0
}

// into yields the edges of any one kind that point to a node, with their positions.
func (e *estate) into(n twin.NodeID, kind string) func(yield func(int, *twin.Edge) bool) {
	return func(yield func(int, *twin.Edge) bool) {
		in, first := e.t.In(n)
		for i := range in {
			if e.t.Words[in[i].Kind] == kind && !yield(first+i, &in[i]) {
				return
			}
		}
	}
}

// identify reads each node's domain and relative identifier from its id.
func (e *estate) identify() {
	nodes := e.t.Nodes
	bySID, byName := map[string]twin.NodeID{}, map[string]twin.NodeID{}
	for i := range nodes {
		if n := &nodes[i]; n.Kind == twin.Domain && !n.Is(twin.Deleted) {
			e.domains, bySID[n.ID] = append(e.domains, twin.NodeID(i)), twin.NodeID(i)
			if _, taken := byName[strings.ToUpper(n.Name)]; n.Name != "" && (!taken || n.Is(twin.Described)) {
				byName[strings.ToUpper(n.Name)] = twin.NodeID(i)
			}
		}
	}
	e.identity, e.domain, e.builtIn = make([]identity, len(nodes)), make([]twin.NodeID, len(nodes)), map[builtInKey]twin.NodeID{}
	for i := range nodes {
		n, id := &nodes[i], &e.identity[i]
		prefix, last := n.ID, ""
		if dash := strings.LastIndexByte(n.ID, '-'); dash > 0 {
			prefix, last = n.ID[:dash], n.ID[dash+1:]
		}
		domain, found := bySID[n.ID]
		at := strings.Index(n.ID, "S-1-")
		switch {
		case found:
		case at < 0 || n.Kind == twin.LocalGroup:
		case strings.HasPrefix(n.ID[at:], "S-1-5-21-") || strings.HasPrefix(n.ID[at:], "S-1-5-32-"):
			if rid, err := strconv.ParseUint(last, 10, 32); err == nil {
				id.rid = uint32(rid)
			}
			domain, found = bySID[prefix]
		default:
			id.wellKnown, last = true, n.ID[at:]
			id.ownerRights = last == sidOwnerRights
			e.hasOwnerRights = e.hasOwnerRights || id.ownerRights
		}
		if !found && at > 0 {
			domain, found = byName[n.ID[:at-1]]
		}
		if !found {
			domain, found = byName[n.Domain]
		}
		if e.domain[i] = domain; !found {
			e.domain[i] = twin.None
			continue
		}
		if id.wellKnown || id.rid > 0 && id.rid < firstOwnRID {
			e.builtIn[builtInKey{domain, last}] = twin.NodeID(i)
		}
		if n.Seen&twin.ACL != 0 && !e.hasRights[domain] {
			e.hasRights[domain] = true
		}
	}
}

// builtInOf returns a domain's built-in account or group with this relative identifier.
func (e *estate) builtInOf(domain twin.NodeID, rid int) (twin.NodeID, bool) {
	return e.wellKnownOf(domain, strconv.Itoa(rid))
}

func (e *estate) wellKnownOf(domain twin.NodeID, sid string) (twin.NodeID, bool) {
	n, ok := e.builtIn[builtInKey{domain, sid}]
	return n, ok
}

func (e *estate) isAccount(n twin.NodeID) bool {
	kind := e.node(n).Kind
	return kind == twin.User || kind == twin.Computer
}

func (e *estate) isContainer(n twin.NodeID) bool {
	kind := e.node(n).Kind
	return kind == twin.OU || kind == twin.Container || kind == twin.Domain || kind == twin.ADSite
}

// findContainers takes each node's container from its edges, else from its distinguished name.
func (e *estate) findContainers() {
	nodes := e.t.Nodes
	e.parent = slices.Repeat([]twin.NodeID{twin.None}, len(nodes))
	for _, edge := range e.edges("Contains") {
		if e.isContainer(edge.From) || nodes[edge.From].Kind == twin.Unknown {
			e.parent[edge.To] = edge.From
		}
	}
	byDN := map[string]twin.NodeID{}
	for i := range nodes {
		if dn, ok := nodes[i].Prop("distinguishedname"); ok && e.isContainer(twin.NodeID(i)) {
			byDN[strings.ToUpper(dn)] = twin.NodeID(i)
		}
	}
	for i := range nodes {
		if nodes[i].Kind == twin.Domain {
			e.parent[i] = twin.None
			continue
		}
		dn, ok := "", e.parent[i] != twin.None
		if !ok {
			if dn, ok = nodes[i].Prop(twin.ParentProp); !ok {
				dn, _ = nodes[i].Prop("distinguishedname")
				dn = twin.ParentDN(dn)
			}
		}
		for ; dn != "" && e.parent[i] == twin.None; dn = twin.ParentDN(dn) {
			if p, ok := byDN[dn]; ok {
				e.parent[i] = p
			}
		}
	}
	// A container that was not collected lies somewhere in the domain of its contents.
	for n, p := range e.parent {
		if p != twin.None && e.parent[p] == twin.None && nodes[p].Kind != twin.Domain && !nodes[p].Is(twin.Described) {
			e.parent[p] = e.domain[n]
		}
	}
	e.measureDepths()
	e.children = map[twin.NodeID][]twin.NodeID{}
	for n, p := range e.parent {
		if p != twin.None {
			e.children[p] = append(e.children[p], twin.NodeID(n))
		}
	}
}

// measureDepths also cuts any loop, which collections of different dates can make by a moved container.
func (e *estate) measureDepths() {
	const unknown, climbing = 0, -1
	e.depth = make([]int32, len(e.parent))
	var way []twin.NodeID
	for i := range e.parent {
		n := twin.NodeID(i)
		for way = way[:0]; n != twin.None && e.depth[n] == unknown; n = e.parent[n] {
			e.depth[n], way = climbing, append(way, n)
		}
		depth := int32(0)
		if n != twin.None && e.depth[n] == climbing {
			e.parent[way[len(way)-1]] = twin.None
		} else if n != twin.None {
			depth = e.depth[n]
		}
		for _, n := range slices.Backward(way) {
			depth++
			e.depth[n] = depth
		}
	}
}

// commonContainer returns the nearest container that is, or holds, both. It is twin.None if they share none.
func (e *estate) commonContainer(a, b twin.NodeID) twin.NodeID {
	for a != b && a != twin.None && b != twin.None {
		if e.depth[a] < e.depth[b] {
			a, b = b, a
		}
		a = e.parent[a]
	}
	return min(a, b)
}
