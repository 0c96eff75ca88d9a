package estate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// class is SharpHound's name for a kind of object.
type class string

const (
	classUser      class = "User"
	classComputer  class = "Computer"
	classGroup     class = "Group"
	classOU        class = "OU"
	classContainer class = "Container"
	classGPO       class = "GPO"
	classDomain    class = "Domain"
	classTemplate  class = "CertTemplate"
	classAuthority class = "EnterpriseCA"
)

// object is what every entry of the directory has.
type object struct {
	class       class
	id          string
	name        string
	description string
	parent      *folder
	owner       *object
	aces        []ace // set on the object itself, beyond its class's defaults
	protected   bool  // inherits nothing
	admin       bool  // has AdminSDHolder's ACL in place of its own
}

type ace struct {
	holder *object
	right  string
}

func (o *object) grant(holder *group, rights ...string) { o.grantTo(&holder.object, rights...) }

func (o *object) grantTo(holder *object, rights ...string) {
	for _, right := range rights {
		o.aces = append(o.aces, ace{holder, right})
	}
}

func (o *object) makeAdmin() { o.admin, o.protected = true, true }

// folder is a domain, an OU or a container.
type folder struct {
	object
	path        string // distinguished name
	delegations []delegation
	links       []link
	blocksGPOs  bool
}

// delegation is a right that the objects below a folder inherit: those of the given classes, or all.
type delegation struct {
	ace
	classes []class
}

// delegate passes a right down. SharpHound shows it on the folder itself only if it is not limited to a class.
func (f *folder) delegate(holder *group, right string, classes ...class) {
	f.delegations = append(f.delegations, delegation{ace{&holder.object, right}, classes})
	if len(classes) == 0 {
		f.grant(holder, right)
	}
}

func (g delegation) reaches(c class) bool {
	return len(g.classes) == 0 || slices.Contains(g.classes, c)
}

type link struct {
	policy   *policy
	enforced bool
}

type policy struct {
	object
	folderName string // the GUID that names it in SYSVOL, which is not its id
}

type group struct {
	object
	members []*object
}

func (g *group) add(members ...*object) { g.members = append(g.members, members...) }

type user struct {
	object
	title      string
	spns       []string
	database   *computer // the SQL Server that runs as this account
	delegateTo *computer
	formerSID  *object

	disabled, sensitive, noPreauth, oldPassword, managed bool
}

type computer struct {
	object
	os      string
	local   map[int][]*object // members of local groups by RID, beyond the defaults
	logons  []*user
	actors  []*object // may act on behalf of others here (resource-based delegation)
	failure string    // why the collector could not reach it

	server, controller, laps, unconstrained, disabled bool
}

func (h *computer) addLocal(rid int, member *object) {
	if h.local == nil {
		h.local = map[int][]*object{}
	}
	if !slices.Contains(h.local[rid], member) {
		h.local[rid] = append(h.local[rid], member)
	}
}

func (h *computer) logOn(u *user) {
	if !u.disabled && !slices.Contains(h.logons, u) {
		h.logons = append(h.logons, u)
	}
}

type trust struct {
	with        *domain
	crossForest bool
}

// domain holds its objects in the order they are written, and the landmarks that later stages build on.
type domain struct {
	*company
	name, sid string
	root      *folder
	forest    *domain
	trusts    []trust
	nextRID   int

	users     []*user
	computers []*computer
	groups    []*group
	folders   []*folder
	policies  []*policy
	pki       *certificateServices

	builtins
	layout
	people
	servers
}

var regions = []string{"EMEA", "AMER", "APAC", "LAB", "RETAIL", "PLANTS", "NORDIC", "LATAM"}

func (c *company) addDomain(index int) *domain {
	d := &domain{company: c, nextRID: 1103}
	d.forest = d
	switch {
	case index == 0:
		d.name = "CORP.EXAMPLE"
	case index >= 2 && index == c.Domains-1:
		d.name = "ACQUIRED.TEST"
	case index <= len(regions):
		d.name, d.forest = regions[index-1]+".CORP.EXAMPLE", c.domains[0]
	default:
		d.name, d.forest = fmt.Sprintf("UNIT%02d.CORP.EXAMPLE", index), c.domains[0]
	}
	if index > 0 {
		first := c.domains[0]
		first.trusts = append(first.trusts, trust{d, d.forest == d})
		d.trusts = append(d.trusts, trust{first, d.forest == d})
	}
	d.sid = fmt.Sprintf("S-1-5-21-%d-%d-%d", c.rand.Uint32(), c.rand.Uint32(), c.rand.Uint32())
	d.root = &folder{
		object: object{class: classDomain, id: d.sid, name: d.name},
		path:   "DC=" + strings.ReplaceAll(d.name, ".", ",DC="),
	}
	c.domains = append(c.domains, d)
	c.summary.Domains = append(c.summary.Domains, Domain{Name: d.name, SID: d.sid, Forest: d.forest.name})
	return d
}

func (d *domain) isFirst() bool { return d == d.domains[0] }

func (d *domain) sidOf(rid int) string { return d.sid + "-" + strconv.Itoa(rid) }

func (d *domain) principal(c class, name string, in *folder) object {
	d.nextRID++
	return object{class: c, id: d.sidOf(d.nextRID), name: name, parent: in}
}

func (d *domain) addUser(name string, in *folder) *user {
	u := &user{object: d.principal(classUser, name, in)}
	d.users = append(d.users, u)
	return u
}

func (d *domain) addGroup(name string, in *folder, members ...*object) *group {
	g := &group{object: d.principal(classGroup, name, in), members: members}
	d.groups = append(d.groups, g)
	return g
}

func (d *domain) addComputer(name, os string, in *folder) *computer {
	h := &computer{object: d.principal(classComputer, name, in), os: os}
	d.computers = append(d.computers, h)
	return h
}

func (d *domain) addFolder(c class, name string, in *folder) *folder {
	prefix := "CN="
	if c == classOU {
		prefix = "OU="
	}
	f := &folder{object: object{class: c, id: d.guid(), name: name, parent: in}}
	f.path = prefix + strings.ToUpper(name) + "," + in.path
	d.folders = append(d.folders, f)
	return f
}

func (d *domain) addOU(name string, in *folder) *folder { return d.addFolder(classOU, name, in) }

func (d *domain) addPolicy(name string, linkedTo *folder, enforced bool) *policy {
	p := &policy{object: object{class: classGPO, id: d.guid(), name: name, protected: true}, folderName: d.guid()}
	d.policies = append(d.policies, p)
	linkedTo.links = append(linkedTo.links, link{p, enforced})
	return p
}

// fullName is the name that SharpHound gives an object of this domain.
func (d *domain) fullName(o *object) string {
	switch o.class {
	case classDomain:
		return d.name
	case classComputer:
		return o.name + "." + d.name
	default:
		return strings.ToUpper(o.name) + "@" + d.name
	}
}

func (d *domain) hostName(h *computer) string { return strings.ToLower(d.fullName(&h.object)) }

func (d *domain) noteAccount(role Role, u *user) *user {
	d.summary.Accounts = append(d.summary.Accounts, Notable{Role: role, ID: u.id, Name: d.fullName(&u.object), Domain: d.name})
	return u
}

func (d *domain) noteHost(role Role, h *computer) *computer {
	d.summary.Hosts = append(d.summary.Hosts, Notable{Role: role, ID: h.id, Name: d.fullName(&h.object), Domain: d.name, OS: h.os})
	return h
}

func (d *domain) summarize() {
	s := &d.summary
	s.Users += len(d.users)
	s.Computers += len(d.computers)
	s.Groups += len(d.groups)
	for _, h := range d.computers {
		if h.failure != retired {
			s.Machines = append(s.Machines, Machine{d.fullName(&h.object), h.os, h.server, h.controller})
		}
	}
}
