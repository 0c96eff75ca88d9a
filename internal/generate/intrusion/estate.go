package intrusion

import (
	"fmt"
	"math/rand/v2"

	"glacis/internal/twin"
)

// An estate of one site has the paper's counts. A larger one has more sites, joined by their routes, logons and rights.
const (
	siteUsers     = 100
	siteComputers = 100
	siteGroups    = 113
	siteUnits     = 21
	sitePolicies  = 21
	siteNodes     = siteUsers + siteComputers + siteGroups + siteUnits + sitePolicies
	sharedNodes   = 6 // the domain, its controller and four built-in groups

	subnets         = 4
	vulnerableShare = 0.15
	awayShare       = 0.2 // of a site's facts, those that point into any site

	domainName = "SIMULATED.EXAMPLE"
	domainSID  = "S-1-5-21-1000-2000-3000"
)

func sitesFor(nodes int) int { return max(1, (nodes-sharedNodes+siteNodes/2)/siteNodes) }

// systems are drawn evenly, so one that stands twice is twice as common.
var systems = []string{"Windows 7", "Windows 7", "Windows 10", "Windows 10", "Windows 11", "Windows Server 2008", "Windows Server 2012", "Windows Server 2022"}

type site struct{ users, computers, groups, units, policies []twin.NodeID }

type estate struct {
	*twin.Facts
	*rand.Rand
	sites      []site
	vulnerable map[twin.NodeID]bool

	domain, admins, everyUser, everyComputer twin.NodeID
}

func newEstate(r *rand.Rand, sites int) *twin.Facts {
	e := &estate{Facts: &twin.Facts{}, Rand: r, vulnerable: map[twin.NodeID]bool{}}
	e.domain = e.add(twin.Domain, domainSID, domainName)
	builtIn := func(rid int, name string) twin.NodeID {
		return e.add(twin.Group, fmt.Sprint(domainSID, "-", rid), name+"@"+domainName)
	}
	e.admins, e.everyUser, e.everyComputer = builtIn(512, "DOMAIN ADMINS"), builtIn(513, "DOMAIN USERS"), builtIn(515, "DOMAIN COMPUTERS")
	controller := e.add(twin.Computer, domainSID+"-1000", "DC01."+domainName)
	e.Nodes[controller].Set(twin.DomainController, true)
	e.link(controller, "MemberOf", builtIn(516, "DOMAIN CONTROLLERS"))
	e.link(e.admins, "AdminTo", controller)
	e.link(e.admins, "GenericAll", e.domain)
	for range sites {
		e.sites = append(e.sites, e.newSite())
	}
	for i := range e.sites {
		e.organise(&e.sites[i])
		e.grant(&e.sites[i])
		e.route(&e.sites[i])
	}
	return e.Facts
}

func (e *estate) add(kind, id, name string) twin.NodeID {
	n := e.Node(id)
	node := &e.Nodes[n]
	node.Kind, node.Name, node.Domain, node.Seen = kind, name, domainName, twin.ACL|twin.Members|twin.Logons
	node.Set(twin.Described, true)
	return n
}

func (e *estate) link(from twin.NodeID, kind string, to twin.NodeID) {
	if from != to {
		e.Edges = append(e.Edges, twin.Edge{From: from, To: to, Kind: e.Word(kind)})
	}
}

func (e *estate) chance(share float64) bool { return e.Float64() < share }

func (e *estate) one(of []twin.NodeID) twin.NodeID { return of[e.IntN(len(of))] }

// near returns the site that one of this site's facts points into.
func (e *estate) near(s *site) *site {
	if e.chance(awayShare) {
		return &e.sites[e.IntN(len(e.sites))]
	}
	return s
}

func (e *estate) newSite() site {
	many := func(count int, kind, name string) (nodes []twin.NodeID) {
		for range count {
			number := 1000 + len(e.Nodes)
			nodes = append(nodes, e.add(kind, fmt.Sprint(domainSID, "-", number), fmt.Sprintf(name, number)+domainName))
		}
		return nodes
	}
	s := site{many(siteUsers, twin.User, "USER%d@"), many(siteComputers, twin.Computer, "HOST%d."),
		many(siteGroups, twin.Group, "GROUP%d@"), many(siteUnits, twin.OU, "UNIT%d@"), many(sitePolicies, twin.GPO, "POLICY%d@")}
	for _, n := range s.users {
		user := &e.Nodes[n]
		user.Set(twin.PasswordNotRequired, e.chance(0.12))
		user.Set(twin.HasEmail, e.chance(0.7))
		user.Set(twin.PasswordNeverExpires, e.chance(0.25))
		user.Set(twin.Sensitive, e.chance(0.2))
	}
	for _, n := range s.computers {
		host, system := &e.Nodes[n], systems[e.IntN(len(systems))]
		host.SetProp("operatingsystem", system)
		host.Set(twin.HasLAPS, e.chance(0.35))
		host.Set(twin.HasSPN, isServer(system) && e.chance(0.15)) // it runs a database
		e.vulnerable[n] = e.chance(vulnerableShare)
	}
	return s
}

// The first groups of a site are its IT groups, and the first of those its help desks.
const (
	itGroups  = 20
	helpDesks = 4
)

// organise puts a site's objects into units and groups.
func (e *estate) organise(s *site) {
	for i, unit := range s.units {
		e.link(e.domain, "Contains", unit)
		e.link(s.policies[i], "GPLink", unit)
		e.link(e.one(s.policies), "GPLink", unit)
	}
	for _, host := range s.computers {
		e.link(e.one(s.units), "Contains", host)
		e.link(host, "MemberOf", e.everyComputer)
		e.link(e.admins, "AdminTo", host)
		e.link(e.admins, "GenericAll", host)
	}
	for _, group := range s.groups {
		if e.link(e.admins, "GenericAll", group); e.chance(0.13) {
			e.link(group, "MemberOf", e.one(e.near(s).groups))
		}
	}
	const administrators = 4
	for i, user := range s.users {
		e.link(e.one(s.units), "Contains", user)
		e.link(user, "MemberOf", e.everyUser)
		e.link(e.admins, "GenericAll", user)
		for range 1 + e.IntN(2) {
			e.link(user, "MemberOf", e.one(e.near(s).groups))
		}
		logons := e.IntN(2)
		if i < administrators {
			e.link(user, "MemberOf", e.admins)
			logons++
		}
		for range logons {
			e.link(e.one(e.near(s).computers), "HasSession", user)
		}
	}
}

// grant gives out the rights that an intruder can use.
func (e *estate) grant(s *site) {
	for i, group := range s.groups[:itGroups] {
		hosts := 1 + e.IntN(4)
		if i < helpDesks {
			hosts = 40
		}
		for range hosts {
			e.link(group, "AdminTo", e.one(e.near(s).computers))
		}
	}
	for range 10 {
		for _, kind := range []string{"CanRDP", "ExecuteDCOM"} {
			e.link(e.one(s.users), kind, e.one(e.near(s).computers))
			e.link(e.one(s.groups), kind, e.one(e.near(s).computers))
		}
		e.link(e.one(s.users), "AllowedToDelegate", e.one(e.near(s).computers))
		e.link(e.one(s.computers), "AllowedToDelegate", e.one(e.near(s).computers))
	}
	e.link(e.one(s.users), "ReadLAPSPassword", e.one(s.computers))
}

// route opens about 15 routes from each computer, mostly within its subnet. Only a route into a vulnerable computer
// is a step, so only those are written.
func (e *estate) route(s *site) {
	const size = siteComputers / subnets
	for i, from := range s.computers {
		for range e.IntN(31) {
			to := e.one(s.computers[i/size*size:][:size])
			if e.chance(awayShare) {
				to = e.one(e.near(s).computers)
			}
			if e.vulnerable[to] {
				e.link(from, "RemoteExploit", to)
			}
		}
	}
}
