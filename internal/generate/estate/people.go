package estate

import (
	"fmt"
	"strings"
)

// departments are dealt out to the staff by weight. Their order is the order of the constants below.
var departments = []struct {
	name, code, title string
	weight            int
}{
	{"Engineering", "eng", "Engineer", 3},
	{"Sales", "sales", "Account Manager", 4},
	{"Operations", "ops", "Operator", 5},
	{"Finance", "fin", "Accountant", 2},
	{"Customer Service", "support", "Support Agent", 3},
	{"Logistics", "logistics", "Planner", 2},
	{"Human Resources", "hr", "Recruiter", 1},
}

const (
	engineering = iota
	sales
	operations
	finance
	customerService
)

const (
	usersPerSite = 1500
	teamSize     = 20
)

// layout is the tree of OUs with the groups that are delegated to run it.
type layout struct {
	tierZero, tierOne, tierTwo       *folder
	serverOU, groupOU, serviceOU     *folder
	disabledOU                       *folder
	serverPolicy                     *policy
	helpdesk, desktopSupport         *group
	serverAdmins, allStaff, plantOps *group
	departmentGroups                 []*group
	sites                            []*site
}

type site struct {
	name         string
	userOUs      []*folder // by department
	roles        []*group  // by department
	workstations *folder
	support      *group
	technicians  []*user
}

// employee is an ordinary account with its place in the company.
type employee struct {
	*user
	site       *site
	department int
}

type people struct {
	domainAdmins, serverOperators   []*user
	staff                           []employee
	teams, resources                []*group
	plantEngineer                   *user
	syncAccount                     *user
	sqlAccount, backupAccount       *user
	legacyAccount, migrationAccount *user
	applicationAccounts             []*user
}

func (d *domain) addLayout(users int) {
	admin := d.addOU("Admin", d.root)
	d.tierZero, d.tierOne, d.tierTwo = d.addOU("Tier 0", admin), d.addOU("Tier 1", admin), d.addOU("Tier 2", admin)
	d.tierZero.blocksGPOs = true
	d.serverOU, d.groupOU = d.addOU("Servers", d.root), d.addOU("Groups", d.root)
	d.serviceOU, d.disabledOU = d.addOU("Service Accounts", d.root), d.addOU("Disabled Accounts", d.root)
	d.addPolicy("Security Baseline", d.root, true)
	d.addPolicy("Tier 0 Hardening", d.tierZero, false)
	d.serverPolicy = d.addPolicy("Server Baseline", d.serverOU, false)

	d.helpdesk, d.desktopSupport = d.addGroup("Helpdesk", d.tierTwo), d.addGroup("Desktop Support", d.tierTwo)
	d.serverAdmins = d.addGroup("Server Admins", d.tierOne)
	d.allStaff, d.plantOps = d.addGroup("All Staff", d.groupOU), d.addGroup("Plant Engineers", d.groupOU)
	d.serverOU.delegate(d.serverAdmins, "ReadLAPSPassword", classComputer)
	d.disabledOU.delegate(d.helpdesk, "ForceChangePassword", classUser)
	for _, department := range departments {
		g := d.addGroup("Dept "+department.name, d.groupOU)
		d.allStaff.add(&g.object)
		d.departmentGroups = append(d.departmentGroups, g)
	}

	sites := d.addOU("Sites", d.root)
	sites.delegate(d.helpdesk, "ForceChangePassword", classUser)
	sites.delegate(d.desktopSupport, "ReadLAPSPassword", classComputer)
	for i := range 1 + users/usersPerSite {
		d.addSite(fmt.Sprintf("S%02d", i+1), sites)
	}
}

func (d *domain) addSite(name string, in *folder) {
	ou := d.addOU("Site "+name, in)
	s := &site{name: name, workstations: d.addOU("Workstations", ou), support: d.addGroup(name+" Local Support", d.tierTwo)}
	people := d.addOU("Users", ou)
	people.delegate(s.support, "ForceChangePassword", classUser)
	s.workstations.delegate(s.support, "ReadLAPSPassword", classComputer)
	d.addPolicy(name+" Drive Mappings", people, false)
	d.addPolicy(name+" Workstation Settings", s.workstations, false).grant(s.support, "GenericWrite")
	for i, department := range departments {
		role := d.addGroup(name+" "+department.name, d.groupOU)
		d.departmentGroups[i].add(&role.object)
		s.userOUs, s.roles = append(s.userOUs, d.addOU(department.name, people)), append(s.roles, role)
	}
	d.sites = append(d.sites, s)
}

func (d *domain) addAdmins(users int) {
	for i := range min(2+users/5000, 12) {
		u := d.addUser(fmt.Sprintf("adm_domain%02d", i+1), d.tierZero)
		u.makeAdmin()
		d.known[ridDomainAdmins].add(&u.object)
		if i > 0 { // the first is the old hand who never moved to the hardened way of working
			u.sensitive = true
			d.known[ridProtectedUsers].add(&u.object)
		}
		d.domainAdmins = append(d.domainAdmins, u)
	}
	for i := range 1 + users/1000 {
		u := d.addUser(fmt.Sprintf("adm_server%02d", i+1), d.tierOne)
		d.serverAdmins.add(&u.object)
		d.serverOperators = append(d.serverOperators, u)
	}
	for i := range max(1+users/250, len(d.sites)) {
		u, s := d.addUser(fmt.Sprintf("helpdesk%02d", i+1), d.tierTwo), d.sites[i%len(d.sites)]
		for _, g := range []*group{d.helpdesk, d.desktopSupport, s.support} {
			g.add(&u.object)
		}
		s.technicians = append(s.technicians, u)
	}
	d.noteAccount(DomainAdmin, d.domainAdmins[0])
	d.noteAccount(ServerAdmin, d.serverOperators[0])
	d.noteAccount(Helpdesk, d.sites[0].technicians[0])
}

func (d *domain) addServices(users int) {
	service := func(name, description string) *user {
		u := d.addUser(name, d.serviceOU)
		u.description, u.oldPassword = description, true
		return u
	}
	d.sqlAccount = d.noteAccount(ServiceAccount, service("svc_sql", "Runs SQL Server"))
	d.sqlAccount.spns, d.sqlAccount.database = []string{"MSSQLSvc/" + d.hostName(d.database) + ":1433"}, d.database
	d.database.logOn(d.sqlAccount)
	d.backupAccount = d.noteAccount(ServiceAccount, service("svc_backup", "Nightly backup jobs"))

	web := d.addUser("gmsa_web$", d.managedAccounts)
	web.managed, web.spns = true, []string{"HTTP/" + d.hostName(d.web)}
	web.grant(d.addGroup("Web Servers", d.tierOne, &d.web.object), "ReadGMSAPassword")
	d.web.logOn(web)
	d.database.addLocal(ridRemoteManagement, &web.object)

	if d.isFirst() {
		d.syncAccount = d.noteAccount(SyncAccount, d.addUser(fmt.Sprintf("MSOL_%012x", d.rand.Uint64()>>16), d.userContainer))
		d.syncAccount.description = "Used by Microsoft Entra Connect on " + d.sync.name + " to synchronize to the tenant"
		d.root.grantTo(&d.syncAccount.object, "GetChanges", "GetChangesAll")
		d.sync.logOn(d.syncAccount)
		d.legacyAccount, d.migrationAccount = service("svc_erp", "ERP integration"), service("svc_migration", "Directory migration")
		d.legacyAccount.spns = []string{"HTTP/erp." + strings.ToLower(d.name)}
	}
	for i := range users / 100 {
		d.applicationAccounts = append(d.applicationAccounts, service(fmt.Sprintf("svc_app%03d", i+1), "Application service"))
	}
}

func (d *domain) addStaff(count int) {
	var deck []int
	for i, department := range departments {
		for range department.weight {
			deck = append(deck, i)
		}
	}
	teams := map[*group]*group{} // the team that each role group is filling
	for i := range count {
		// The first few fill every department and stay enabled, so that the smallest company has every chain.
		e := employee{site: pick(d.company, d.sites), department: i}
		founder := i < len(departments)
		if !founder {
			e.department = pick(d.company, deck)
		}
		department := departments[e.department]
		e.user = d.addUser(fmt.Sprintf("%s%04d", department.code, i+1), e.site.userOUs[e.department])
		e.title = department.title
		if !founder && d.chance(8) {
			e.disabled, e.parent = true, d.disabledOU
		}
		role := e.site.roles[e.department]
		role.add(&e.object)
		if team := teams[role]; team == nil || len(team.members) == teamSize {
			teams[role] = d.addGroup(fmt.Sprintf("Team %s %03d", strings.ToUpper(department.code), len(d.teams)+1), d.groupOU)
			d.teams = append(d.teams, teams[role])
		}
		teams[role].add(&e.object)
		d.staff = append(d.staff, e)
	}
	d.plantEngineer = d.noteAccount(PlantEngineer, d.staff[engineering].user)
	d.plantOps.add(&d.plantEngineer.object)
	d.engineeringStation.logOn(d.plantEngineer)
}

// addResourceGroups adds the groups that guard shares and applications: most of a directory's memberships.
func (d *domain) addResourceGroups() {
	kinds := []string{"Share %04d Read", "Share %04d Write", "App %04d Users", "Project %04d", "Mailbox %04d Access"}
	for i := range 2 + len(d.staff)/20 {
		g := d.addGroup(fmt.Sprintf(kinds[i%len(kinds)], i/len(kinds)+1), d.groupOU, &pick(d.company, d.teams).object)
		d.resources = append(d.resources, g)
	}
	for _, e := range d.staff {
		// Rising indices keep an account's groups distinct, and make the first groups the popular ones.
		at := -1
		for range d.rand.IntN(6) {
			at += 1 + d.rand.IntN(1+d.rand.IntN(1+len(d.resources)/2))
			if at < len(d.resources) {
				d.resources[at].add(&e.object)
			}
		}
	}
}

// addDeepNesting threads the resource groups into chains a hundred deep, closes every other chain into a cycle and
// joins each chain to an earlier one, so that most accounts belong to hundreds of groups. Each chain ends in a right.
func (d *domain) addDeepNesting() {
	const depth = 100
	for start := 0; start < len(d.resources); start += depth {
		chain := d.resources[start:min(start+depth, len(d.resources))]
		for i := 1; i < len(chain); i++ {
			chain[i].add(&chain[i-1].object)
		}
		last := chain[len(chain)-1]
		if start/depth%2 == 0 && len(chain) > 1 {
			chain[0].add(&last.object)
		}
		if start > 0 {
			d.resources[d.rand.IntN(start)].add(&last.object)
		}
		pick(d.company, d.memberServers).addLocal(ridRemoteDesktop, &last.object)
	}
}
