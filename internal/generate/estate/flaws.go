package estate

import "fmt"

// plantChains adds the mistakes that lead into Tier Zero. They are few at any size, as in a real estate, where
// thousands of paths pass through a handful of places. Other domains than the first get only the first chain.
func (d *domain) plantChains() {
	department := func(i int) *object { return &d.departmentGroups[i].object }

	// A service account with a guessable ticket runs a server on which a domain admin works.
	d.database.addLocal(ridAdministrators, &d.sqlAccount.object)
	d.database.logOn(d.domainAdmins[0])
	if !d.isFirst() {
		d.joinToFirstDomain()
		return
	}

	// Two groups with the same members may each take over the account that replicates the directory. That account
	// needs its rights, and there are many ways to the helpdesk, so nothing helps until both rights are gone.
	d.syncAccount.grant(d.helpdesk, "ForceChangePassword")
	d.syncAccount.grant(d.desktopSupport, "GenericAll")
	for i, shared := range d.sharedDesktops() {
		shared.addLocal(ridAdministrators, department([]int{sales, customerService}[i%2]))
		for range 3 {
			shared.logOn(pick(d.company, pick(d.company, d.sites).technicians))
		}
	}

	// Finance may edit the group that administers its file server, where a backup job runs as a domain admin.
	fileAdmins := d.addGroup("File Server Admins", d.groupOU)
	fileAdmins.grantTo(department(finance), "AddMember")
	d.files.addLocal(ridAdministrators, &fileAdmins.object)
	d.files.logOn(d.backupAccount)
	d.backupAccount.makeAdmin()
	d.known[ridDomainAdmins].add(&d.backupAccount.object)

	// The plant's engineers may edit the policy of every member server.
	d.serverPolicy.grant(d.plantOps, "GenericWrite")
	for _, e := range d.staff[1:] {
		if e.department == engineering && d.chance(20) {
			d.plantOps.add(&e.object)
		}
	}

	// An old integration account needs no preauthentication and may delegate to a domain controller.
	d.legacyAccount.noPreauth, d.legacyAccount.delegateTo = true, d.controller

	// A migration tool kept its right over every protected account. No other account leads to it.
	d.adminSDHolder.grantTo(&d.migrationAccount.object, "WriteDacl")
}

// sharedDesktops returns the workstations that whole departments use: a few, whatever else happens to them.
func (d *domain) sharedDesktops() []*computer {
	shared := d.workstations[:min(len(d.workstations), 4+len(d.workstations)/2000)]
	for _, h := range shared {
		h.description, h.failure, h.disabled = "Shared desktop", "", false
	}
	return shared
}

// joinToFirstDomain lets head office run this domain's servers, and gives this domain's staff a share there.
func (d *domain) joinToFirstDomain() {
	first := d.domains[0]
	d.files.addLocal(ridAdministrators, &first.serverAdmins.object)
	d.files.logOn(d.serverOperators[0])
	first.resources[0].add(&d.allStaff.object)
	if d.forest == d {
		// Accounts that moved to head office kept their old identity.
		for i := range 1 + len(d.staff)/100 {
			pick(d.company, first.staff).formerSID = &d.staff[i].object
		}
	}
}

// scatterMistakes adds the small errors that pile up over the years: one for every 150 accounts.
func (d *domain) scatterMistakes() {
	someone := func() *user { return pick(d.company, d.staff).user }
	host := func() *computer { return pick(d.company, d.workstations) }
	mistakes := []func(){
		func() { someone().description = fmt.Sprintf("Temporary password: Welcome%d!", 1000+d.rand.IntN(9000)) },
		func() { someone().grantTo(&someone().object, "GenericAll") },
		func() { pick(d.company, d.resources).grantTo(&someone().object, "AddMember") },
		func() { host().owner = &someone().object }, // whoever joined it to the domain
		func() { host().addLocal(ridAdministrators, &pick(d.company, d.teams).object) },
		func() { someone().grant(pick(d.company, d.teams), "ForceChangePassword") },
		func() { pick(d.company, d.teams).grantTo(&someone().object, "WriteDacl", "WriteOwner") },
		func() { h := host(); h.actors = append(h.actors, &host().object) },
		func() { pick(d.company, d.resources).grant(pick(d.company, d.teams), "AddSelf") },
		func() { host().grantTo(&someone().object, "WriteAccountRestrictions") },
		func() { someone().noPreauth = true },
		func() { someone().grantTo(&someone().object, "WriteSPN") },
		func() { host().grant(pick(d.company, d.teams), "GenericWrite") },
		func() { someone().protected = true }, // once an admin, and never set to inherit again
	}
	for i := range 1 + len(d.staff)/150 {
		mistakes[i%len(mistakes)]()
	}
}
