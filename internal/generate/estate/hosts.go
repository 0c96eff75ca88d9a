package estate

import "fmt"

const (
	server2016 = "Windows Server 2016 Standard"
	server2019 = "Windows Server 2019 Standard"
	server2022 = "Windows Server 2022 Standard"
	windows10  = "Windows 10 Enterprise"
	windows11  = "Windows 11 Enterprise"
)

// Why the collector passed over a computer, in its words.
const (
	retired     = "PwdLastSetOutOfRange"
	unreachable = "PortNotOpen"
)

type servers struct {
	controller, authority, sync *computer
	database, files, web, jump  *computer
	engineeringStation          *computer
	memberServers, workstations []*computer
}

func (d *domain) addServer(name, os string, in *folder) *computer {
	h := d.addComputer(name, os, in)
	h.server = true
	if in == d.serverOU {
		h.laps = true
		h.addLocal(ridAdministrators, &d.serverAdmins.object)
		d.memberServers = append(d.memberServers, h)
	}
	return h
}

// addCoreServers adds the hosts that have a role. The collector reaches all of them.
func (d *domain) addCoreServers(computers int) {
	for i := range min(1+(computers+4950)/5000, 40) {
		h := d.noteHost(DomainController, d.addServer(fmt.Sprintf("DC%02d", i+1), server2022, d.controllerOU))
		h.controller, h.unconstrained = true, true
		h.logOn(pick(d.company, d.domainAdmins))
		d.enterpriseControllers.add(&h.object)
		if i == 0 {
			d.controller = h
		}
	}
	d.database = d.noteHost(DatabaseServer, d.addServer("SQL01", server2019, d.serverOU))
	d.files = d.noteHost(FileServer, d.addServer("FILE01", server2016, d.serverOU))
	d.web = d.noteHost(WebServer, d.addServer("WEB01", server2019, d.serverOU))
	d.web.logOn(d.serverOperators[0])
	d.jump = d.noteHost(JumpHost, d.addServer("JUMP01", server2019, d.serverOU))
	d.jump.addLocal(ridRemoteDesktop, &d.plantOps.object)
	d.jump.logOn(d.serverOperators[0])
	d.engineeringStation = d.noteHost(EngineeringWorkstation, d.addComputer("ENGWS01", windows10, d.sites[0].workstations))
	d.engineeringStation.addLocal(ridAdministrators, &d.plantOps.object)
	if d.forest == d {
		d.authority = d.noteHost(CertificateAuthority, d.addServer("CA01", server2022, d.tierZero))
	}
	if d.isFirst() {
		d.sync = d.noteHost(SyncServer, d.addServer("SYNC01", server2022, d.tierZero))
		d.noteHost(Historian, d.addServer("HIST01", server2016, d.serverOU)).addLocal(ridRemoteDesktop, &d.plantOps.object)
	}
}

func (d *domain) addServers(count int) {
	for i := range count {
		h := d.addServer(fmt.Sprintf("APP%03d", i+1), pick(d.company, []string{server2016, server2019, server2022}), d.serverOU)
		owners := pick(d.company, d.teams)
		h.addLocal(pick(d.company, []int{ridRemoteDesktop, ridRemoteDesktop, ridRemoteManagement, ridDCOM}), &owners.object)
		if d.chance(10) {
			h.logOn(pick(d.company, d.serverOperators))
		}
		if i < len(d.applicationAccounts) {
			account := d.applicationAccounts[i]
			h.logOn(account)
			if d.chance(40) {
				account.spns = []string{"HTTP/" + d.hostName(h)}
			}
			if d.chance(30) {
				h.addLocal(ridAdministrators, &account.object)
			}
		}
		if d.chance(8) {
			h.failure = unreachable
		}
	}
}

func (d *domain) addWorkstations(count int) {
	for i := range count {
		e := d.staff[i%len(d.staff)]
		h := d.addComputer(fmt.Sprintf("%s-WS%04d", e.site.name, i+1), pick(d.company, []string{windows10, windows11, windows11}), e.site.workstations)
		h.laps = d.chance(85)
		h.addLocal(ridAdministrators, &e.site.support.object)
		if e.department == engineering || d.chance(3) {
			h.addLocal(ridAdministrators, &e.object)
		}
		if d.chance(15) {
			h.addLocal(ridRemoteDesktop, &e.object)
		}
		if d.chance(75) {
			h.logOn(e.user)
		}
		if d.chance(4) {
			h.logOn(pick(d.company, e.site.technicians))
		}
		// Laptops are away or asleep, and some computer accounts have outlived their machines.
		switch roll := d.rand.IntN(100); {
		case roll < 7:
			h.failure, h.disabled = retired, roll < 3
		case roll < 40:
			h.failure = unreachable
		}
		d.workstations = append(d.workstations, h)
	}
}
