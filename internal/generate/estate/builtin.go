package estate

import (
	"maps"
	"slices"
	"strconv"
)

// Well-known relative identifiers.
const (
	ridAdministrator       = 500
	ridGuest               = 501
	ridKrbtgt              = 502
	ridEnterpriseRODCs     = 498
	ridDomainAdmins        = 512
	ridDomainUsers         = 513
	ridDomainGuests        = 514
	ridDomainComputers     = 515
	ridDomainControllers   = 516
	ridCertPublishers      = 517
	ridSchemaAdmins        = 518
	ridEnterpriseAdmins    = 519
	ridPolicyCreators      = 520
	ridReadOnlyControllers = 521
	ridProtectedUsers      = 525
	ridKeyAdmins           = 526
	ridEnterpriseKeyAdmins = 527
	ridAdministrators      = 544
	ridUsers               = 545
	ridGuests              = 546
	ridAccountOperators    = 548
	ridPreWindows2000      = 554
	ridRemoteDesktop       = 555
	ridDCOM                = 562
	ridDeniedReplication   = 572
	ridRemoteManagement    = 580
)

// domainGroups live in CN=Users and have SIDs of their domain.
var domainGroups = map[int]string{
	498: "Enterprise Read-only Domain Controllers", 512: "Domain Admins", 513: "Domain Users", 514: "Domain Guests",
	515: "Domain Computers", 516: "Domain Controllers", 517: "Cert Publishers", 518: "Schema Admins",
	519: "Enterprise Admins", 520: "Group Policy Creator Owners", 521: "Read-only Domain Controllers",
	522: "Cloneable Domain Controllers", 525: "Protected Users", 526: "Key Admins", 527: "Enterprise Key Admins",
	553: "RAS and IAS Servers", 571: "Allowed RODC Password Replication Group",
	572: "Denied RODC Password Replication Group", 1101: "DnsAdmins", 1102: "DnsUpdateProxy",
}

// aliases have the same SID everywhere: in a domain's CN=Builtin, and as a host's local groups.
var aliases = map[int]string{
	544: "Administrators", 545: "Users", 546: "Guests", 547: "Power Users", 548: "Account Operators",
	549: "Server Operators", 550: "Print Operators", 551: "Backup Operators", 552: "Replicator",
	554: "Pre-Windows 2000 Compatible Access", 555: "Remote Desktop Users", 556: "Network Configuration Operators",
	557: "Incoming Forest Trust Builders", 558: "Performance Monitor Users", 559: "Performance Log Users",
	560: "Windows Authorization Access Group", 561: "Terminal Server License Servers", 562: "Distributed COM Users",
	568: "IIS_IUSRS", 569: "Cryptographic Operators", 573: "Event Log Readers", 574: "Certificate Service DCOM Access",
	575: "RDS Remote Access Servers", 576: "RDS Endpoint Servers", 577: "RDS Management Servers",
	578: "Hyper-V Administrators", 579: "Access Control Assistance Operators", 580: "Remote Management Users",
	581: "System Managed Accounts Group", 582: "Storage Replica Administrators", 583: "Device Owners",
}

var (
	workstationAliases = []int{544, 545, 546, 547, 551, 552, 555, 556, 558, 559, 562, 568, 569, 573, 578, 579, 580, 581, 583}
	serverAliases      = append([]int{550, 574, 575, 576, 577, 582}, workstationAliases...)
	controllerAliases  = []int{
		544, 545, 546, 548, 549, 550, 551, 552, 554, 555, 556, 557, 558, 559, 560, 561, 562, 568, 569, 573, 574, 575,
		576, 577, 578, 579, 580, 582,
	}
	forestWideGroups = []int{ridEnterpriseRODCs, ridSchemaAdmins, ridEnterpriseAdmins, ridEnterpriseKeyAdmins}
	protectedGroups  = []int{512, 516, 518, 519, 521, 526, 527, 544, 548, 549, 550, 551, 552}
)

// builtins are what a fresh domain comes with.
type builtins struct {
	known                                map[int]*group
	authenticated, enterpriseControllers *group
	administrator                        *user
	userContainer, managedAccounts       *folder
	adminSDHolder, controllerOU          *folder
}

func (d *domain) addBuiltins() {
	d.userContainer = d.addFolder(classContainer, "Users", d.root)
	d.managedAccounts = d.addFolder(classContainer, "Managed Service Accounts", d.root)
	for _, name := range []string{"Computers", "ForeignSecurityPrincipals", "Keys", "Program Data"} {
		d.addFolder(classContainer, name, d.root)
	}
	system := d.addFolder(classContainer, "System", d.root)
	for _, name := range []string{"ComPartitions", "ComPartitionSets", "Meetings", "Policies", "PSPs", "RpcServices", "WinsockServices"} {
		d.addFolder(classContainer, name, system)
	}
	d.adminSDHolder = d.addFolder(classContainer, "AdminSDHolder", system)
	d.adminSDHolder.makeAdmin()
	d.controllerOU = d.addOU("Domain Controllers", d.root)
	d.addPolicy("Default Domain Policy", d.root, false).folderName = "31B2F340-016D-11D2-945F-00C04FB984F9"
	d.addPolicy("Default Domain Controllers Policy", d.controllerOU, false).folderName = "6AC1786C-016F-11D2-945F-00C04FB984F9"
	d.addBuiltinGroups()
	d.addBuiltinUsers()
	d.addDomainACL()
}

func (d *domain) addBuiltinGroups() {
	d.known = map[int]*group{}
	add := func(id, name string, in *folder) *group {
		g := &group{object: object{class: classGroup, id: id, name: name, parent: in}}
		d.groups = append(d.groups, g)
		return g
	}
	for _, rid := range slices.Sorted(maps.Keys(domainGroups)) {
		if d.forest != d && slices.Contains(forestWideGroups, rid) {
			d.known[rid] = d.forest.known[rid]
			continue
		}
		d.known[rid] = add(d.sidOf(rid), domainGroups[rid], d.userContainer)
	}
	builtin := d.addFolder(classContainer, "Builtin", d.root)
	for _, rid := range controllerAliases {
		d.known[rid] = add(d.name+"-S-1-5-32-"+strconv.Itoa(rid), aliases[rid], builtin)
	}
	for _, rid := range protectedGroups {
		d.known[rid].makeAdmin()
	}
	// These have no entry in the directory; the collector writes a stub for each one that it meets.
	add(d.name+"-S-1-1-0", "Everyone", nil)
	d.authenticated = add(d.name+"-S-1-5-11", "Authenticated Users", nil)
	d.enterpriseControllers = d.forest.enterpriseControllers
	if d.forest == d {
		d.enterpriseControllers = add(d.name+"-S-1-5-9", "Enterprise Domain Controllers", nil)
	}

	d.nest(ridAdministrators, ridDomainAdmins, ridEnterpriseAdmins)
	d.nest(ridUsers, ridDomainUsers)
	d.nest(ridGuests, ridDomainGuests)
	d.nest(ridDeniedReplication, ridDomainAdmins, ridDomainControllers, ridCertPublishers, ridSchemaAdmins,
		ridEnterpriseAdmins, ridPolicyCreators, ridReadOnlyControllers)
	d.known[ridUsers].add(&d.authenticated.object)
	d.known[ridPreWindows2000].add(&d.authenticated.object)
}

func (d *domain) nest(outer int, inner ...int) {
	for _, rid := range inner {
		d.known[outer].add(&d.known[rid].object)
	}
}

func (d *domain) addBuiltinUsers() {
	add := func(rid int, name string, groups ...int) *user {
		u := d.addUser(name, d.userContainer)
		u.id, u.oldPassword, u.disabled = d.sidOf(rid), true, rid != ridAdministrator
		for _, g := range groups {
			if d.forest == d || !slices.Contains(forestWideGroups, g) {
				d.known[g].add(&u.object)
			}
		}
		return u
	}
	d.administrator = add(ridAdministrator, "Administrator",
		ridAdministrators, ridDomainAdmins, ridPolicyCreators, ridSchemaAdmins, ridEnterpriseAdmins)
	d.administrator.makeAdmin()
	add(ridGuest, "Guest", ridGuests)
	krbtgt := add(ridKrbtgt, "krbtgt", ridDeniedReplication)
	krbtgt.spns = []string{"kadmin/changepw"}
	krbtgt.makeAdmin()
}

func (d *domain) addDomainACL() {
	root, administrators := d.root, d.known[ridAdministrators]
	root.owner = &administrators.object
	root.delegate(d.known[ridKeyAdmins], "AddKeyCredentialLink", classUser, classComputer)
	root.delegate(d.known[ridEnterpriseKeyAdmins], "AddKeyCredentialLink", classUser, classComputer)
	root.delegate(d.known[ridEnterpriseAdmins], "GenericAll")
	root.delegate(administrators, "WriteDacl")
	root.delegate(administrators, "WriteOwner")
	root.delegate(administrators, "AllExtendedRights", classUser)
	root.delegate(administrators, "GenericWrite", classUser, classGroup, classComputer)
	root.grant(administrators, "AllExtendedRights", "GetChanges", "GetChangesAll", "GetChangesInFilteredSet")
	root.grant(d.known[ridDomainAdmins], "WriteDacl", "WriteOwner", "AllExtendedRights")
	root.grant(d.enterpriseControllers, "GetChanges", "GetChangesInFilteredSet")
	root.grant(d.known[ridEnterpriseRODCs], "GetChanges")
	root.grant(d.known[ridDomainControllers], "GetChangesAll")
}

// defaultACL appends the rights that an object gets from the schema, or from AdminSDHolder.
func (d *domain) defaultACL(acl []ace, o *object) []ace {
	grant := func(rid int, rights ...string) {
		for _, right := range rights {
			acl = append(acl, ace{&d.known[rid].object, right})
		}
	}
	switch {
	case o.admin:
		for _, rid := range []int{ridAdministrators, ridDomainAdmins, ridEnterpriseAdmins} {
			grant(rid, "WriteDacl", "WriteOwner")
			if o.class == classUser {
				grant(rid, "AllExtendedRights")
			}
			if o.class != classContainer {
				grant(rid, "GenericWrite")
			}
		}
		if o != &d.adminSDHolder.object {
			acl = append(acl, d.adminSDHolder.aces...)
		}
	case o.class == classGPO:
		grant(ridDomainAdmins, "WriteDacl", "WriteOwner", "GenericWrite")
		grant(ridEnterpriseAdmins, "WriteDacl", "WriteOwner", "GenericWrite")
	case o.parent == d.controllerOU:
		grant(ridDomainAdmins, "GenericAll")
	case o.class == classUser || o.class == classGroup || o.class == classComputer:
		grant(ridAccountOperators, "GenericAll")
		grant(ridDomainAdmins, "GenericAll")
	case o.class != classDomain:
		grant(ridDomainAdmins, "WriteDacl", "WriteOwner")
	}
	return acl
}
