package directory

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

const office = `Domain corp; User ann; User bob; Computer pc; Group team; Computer dc
	ann PrimaryGroup DomainUsers; bob PrimaryGroup DomainUsers; pc PrimaryGroup DomainComputers; dc PrimaryGroup DomainControllers`

func crowd(n int) (script string) {
	for i := range n {
		script += fmt.Sprintf("User u%d; u%d MemberOf team;", i, i)
	}
	return script
}

var stepCases = []labCase{
	{"membership", "ann MemberOf team; AuthenticatedUsers GenericAll bob; Everyone AdminTo pc", `
		ann MemberOf team : leave-group(ann,team); ann MemberOf DomainUsers :
		DomainUsers MemberOf AuthenticatedUsers :; AuthenticatedUsers MemberOf Everyone :; dc reaches Everyone; ann reaches pc`},
	{"cyclic groups", "Group other; team MemberOf other; other MemberOf team; ann MemberOf other; team AdminTo pc", "ann reaches pc; no bob reaches pc"},
	{"local group", `set pc LocalGroups [{"ObjectIdentifier":"S-1-5-21-1-2-1-1104-1001","Name":"own","Collected":true,"Results":["S-1-5-21-1-2-1-1102"]}]`,
		"ann MemberOfLocalGroup own"},
	{"special identities", "Network GenericAll bob; KeyTrust AdminTo pc; Everyone AddSelf team",
		"Everyone ClaimSpecialIdentity Network :; Everyone ClaimSpecialIdentity KeyTrust; ann reaches bob; ann reaches pc"},
	{"special identity alone", "Network GenericAll bob", "DomainUsers ClaimSpecialIdentity Network"},
	{"guest", "Guest AdminTo pc", "anyone ClaimSpecialIdentity Guest : disable-guest(Guest); ann reaches pc"},
	{"disabled guest", "Guest AdminTo pc; User Guest enabled=false", "no ann reaches pc"},
	{"computer quota", "Domain corp machineaccountquota=10; DomainComputers GenericAll bob",
		"anyone CreateComputer DomainComputers : end-computer-quota(corp); ann reaches bob"},
	{"no computer quota", "Domain corp machineaccountquota=0; DomainComputers GenericAll bob", "no ann reaches bob"},
	{"DCSync after joining", "ann GetChanges corp; team GetChangesAll corp; ann AddSelf team; bob AddSelf team", "ann DCSync corp; no bob reaches corp"},
	{"whoever logs on", "Interactive AdminTo pc; pc HasSession ann", "ann AdminTo pc; no bob reaches pc"},
	{"built-in Users", "Users GenericAll bob", "ann reaches bob"},
	{"a bare well-known id", `set bob Aces [{"PrincipalSID":"S-1-1-0","PrincipalType":"Group","RightName":"GenericAll"}]`, "ann reaches bob"},
	{"service names of a computer", "ann WriteSPN pc", "no ann reaches pc"},
	{"most accounts in Domain Admins", "team MemberOf DomainAdmins; bob MemberOf DomainAdmins;" + crowd(20), "entry u0; no entry bob; u0 reaches corp"},
	{"SID history", "ann HasSIDHistory DomainAdmins", "ann HasSIDHistory DomainAdmins : clear-sid-history(ann,DomainAdmins); entry ann"},
	{"rights on a user", `ann GenericAll bob; ann GenericWrite bob; ann WriteDacl bob; ann WriteOwner bob; ann Owns bob
		ann AllExtendedRights bob; ann ForceChangePassword bob; ann AddKeyCredentialLink bob; ann WriteSPN bob; ann ReadGMSAPassword bob
		ann WriteAltSecurityIdentities bob; ann WritePublicInformation bob`, `
		ann GenericAll bob : remove-right(ann,bob,GenericAll); ann GenericWrite bob; ann WriteDacl bob; ann WriteOwner bob
		ann Owns bob : change-owner(ann,bob,Owns); ann AllExtendedRights bob; ann ForceChangePassword bob; ann AddKeyCredentialLink bob
		ann WriteSPN bob; ann ReadGMSAPassword bob : remove-password-reader(ann,bob,ReadGMSAPassword)
		ann WriteAltSecurityIdentities bob; ann WritePublicInformation bob; no bob reaches ann`},
	{"rights on groups and hosts", "ann AddMember team; bob AddSelf team; ann AddAllowedToAct pc; ann WriteAccountRestrictions pc; ann ReadLAPSPassword pc",
		"ann AddMember team; bob AddSelf team; ann AddAllowedToAct pc; ann WriteAccountRestrictions pc; ann ReadLAPSPassword pc"},
	{"local access", "ann AdminTo pc; ann CanRDP pc; ann CanPSRemote pc; ann ExecuteDCOM pc; ann SQLAdmin pc; pc HasSession bob; pc DumpSMSAPassword ann", `
		ann AdminTo pc : leave-local-group(ann,pc,Administrators); ann CanRDP pc; ann CanPSRemote pc; ann ExecuteDCOM pc
		ann SQLAdmin pc : replace-sql-account(ann,pc); pc HasSession bob x1 : end-logons(bob,pc); pc DumpSMSAPassword ann`},
	{"SQL Server by name", `User ann hasspn serviceprincipalnames=["HTTP/dc","MSSQLSvc/pc:1433"]`, "ann SQLAdmin pc; no ann SQLAdmin dc"},
	{"remote logon right", "ann MemberOf team; bob MemberOf team; team CanRDP pc; ann MayLogOnRemotely pc", "ann CanRDP pc; no bob reaches pc"},
	{"a controller's built-in group", "RemoteDesktopUsers CanRDP dc; ann MemberOf RemoteDesktopUsers", "RemoteDesktopUsers CanRDP dc : empty-group(RemoteDesktopUsers)"},
	{"the same group empty", "RemoteDesktopUsers CanRDP dc; DomainAdmins GenericAll RemoteDesktopUsers", "no RemoteDesktopUsers CanRDP dc"},
	{"container not collected", `set bob ContainedBy {"ObjectIdentifier":"AB","ObjectType":"OU"}; GPO g; g GPLink corp`, "corp reaches bob; g reaches bob"},
	{"DCSync through two groups", "Group other; ann MemberOf team; ann MemberOf other; bob MemberOf team; team GetChanges corp; other GetChangesAll corp", `
		ann DCSync corp : leave-group(ann,team) leave-group(ann,other) remove-right(team,corp,GetChanges) remove-right(other,corp,GetChangesAll)
		no bob reaches corp`},
	{"DCSync needs one account", "ann GetChanges corp; bob GetChangesAll corp; ann GenericAll bob", "no ann reaches corp"},
	{"joining a group keeps Domain Users", "DomainUsers GetChanges corp; team GetChangesAll corp; ann AddSelf team", "ann reaches corp; no bob reaches corp"},
	{"LAPS by replication", "Computer pc haslaps; ann GetChanges corp; ann GetChangesInFilteredSet corp; bob GetChangesInFilteredSet corp",
		"ann SyncLAPSPassword pc; no ann SyncLAPSPassword dc; no bob reaches pc"},
	{"roasting", `User bob hasspn dontreqpreauth description=Password:Winter2026!; User krbtgt hasspn; User svc hasspn gmsa`, `
		anyone Kerberoast bob : manage-service-password(bob); anyone ASREPRoast bob x1; anyone ExposedPassword bob
		no ann reaches krbtgt; no ann reaches svc`},
	{"delegation", "ann AllowedToDelegate pc; User bob trustedtoauth=false; bob AllowedToDelegate pc; team AllowedToAct pc; Computer pc unconstraineddelegation; Computer dc unconstraineddelegation", `
		ann AllowedToDelegate pc x1 : remove-delegation(ann,pc); bob AllowedToDelegate pc x0.7; team AllowedToAct pc
		pc CoerceToTGT corp : end-unconstrained-delegation(pc); no dc CoerceToTGT corp; dc DCFor corp :`},
	{"read-only controller", "Computer branch isdc; branch PrimaryGroup ReadOnlyControllers",
		"no branch reaches corp; zero branch; branch MemberOf ReadOnlyControllers :; no zero ReadOnlyControllers"},
	{"built-in control", "ann MemberOf BackupOperators; bob MemberOf DomainAdmins", "BackupOperators OperatesDC corp :; DomainAdmins Administers corp :"},
	{"containers", "OU staff in=corp; User bob in=staff; Group team in=staff; ann GenericAll staff", "staff Contains bob :; ann reaches team"},
	{"linking a policy", "OU staff in=corp; User bob in=staff; Group team in=staff; ann WriteGPLink staff; pc GenericWrite staff",
		"ann WriteGPLink staff; ann reaches bob; pc reaches bob; no ann reaches team; no pc reaches team"},
	{"sites", "Site main; Container servers in=main; SiteServer one in=servers; one ServerIs dc; GPO g; g GPLink main; ann GenericWrite g; bob GenericAll main",
		"servers ServerIs dc; ann reaches corp; bob reaches corp"},
	{"AdminSDHolder", "Container AdminSDHolder in=corp; ann GenericAll AdminSDHolder; User bob admincount isaclprotected; ann GenericAll bob",
		"AdminSDHolder ProtectAdminGroups bob; ann GenericAll bob : remove-right(ann,AdminSDHolder,GenericAll); zero AdminSDHolder"},
}

func TestSteps(t *testing.T) { runCases(t, office, stepCases) }

var falsePathCases = []labCase{
	{"disabled account", `User bob enabled=false hasspn dontreqpreauth; bob AdminTo dc; ann ForceChangePassword bob; ann AddKeyCredentialLink bob
		ann AllExtendedRights bob; pc HasSession bob; team GenericWrite bob`, "no entry bob; entry ann; no ann reaches bob; no pc reaches bob; team reaches corp"},
	{"disabled host", "Computer pc enabled=false unconstraineddelegation; ann AdminTo pc; ann ReadLAPSPassword pc; ann AllowedToDelegate pc", "no ann reaches pc"},
	{"protected permissions", "OU staff in=corp; User bob in=staff isaclprotected; ann GenericAll staff", "no ann reaches bob; corp reaches bob"},
	{"a policy passes protected permissions", "OU staff in=corp; User bob in=staff isaclprotected; GPO g; g GPLink staff",
		"g GPLink staff : unlink-policy(g,staff); g reaches bob"},
	{"blocked inheritance", "OU staff in=corp blocksinheritance; User bob in=staff; GPO g; GPO forced; GPO own; g GPLink corp; forced GPLink corp IsEnforced; own GPLink staff",
		"no g reaches bob; forced reaches bob; own reaches bob"},
	{"disabled link", "OU staff in=corp; User bob in=staff; GPO g; g GPLink staff IsDisabled", "no g reaches bob"},
	{"policy switched off", "OU staff in=corp; GPO g gpostatus=3; g GPLink staff", "g GPLink staff x0.5"},
	{"a policy skips disabled accounts", "OU staff in=corp; User bob in=staff enabled=false; GPO g; g GPLink staff", "no g reaches bob"},
	{"Protected Users", "bob MemberOf ProtectedUsers; User bob dontreqpreauth; pc HasSession bob",
		"pc HasSession bob x0.4; anyone ASREPRoast bob x0.4; bob MemberOf ProtectedUsers :"},
	{"sensitive administrators", "User bob sensitive; bob AdminTo pc; ann AllowedToDelegate pc; ann AllowedToAct pc", "no ann reaches pc"},
	{"protected administrators", "bob MemberOf ProtectedUsers; bob MemberOf team; team AdminTo pc; ann AllowedToDelegate pc", "no ann reaches pc"},
	{"one delegable administrator", "User bob sensitive; User eve; bob AdminTo pc; eve AdminTo pc; ann AllowedToDelegate pc", "ann reaches pc"},
	{"Administrator is delegable though protected", "Administrator MemberOf ProtectedUsers; Administrator AdminTo pc; ann AllowedToDelegate pc", "ann reaches pc"},
	{"sensitive controllers", "Computer dc sensitive; Computer pc unconstraineddelegation", "no pc reaches corp"},
	{"owner without rights", "User bob doesanyacegrantownerrights; ann Owns bob; pc WriteOwner bob", "no ann reaches bob; pc WriteOwner bob"},
	{"new owner without rights", "User bob doesanyacegrantownerrights doesanyinheritedacegrantownerrights; pc WriteOwner bob", "no pc reaches bob"},
	{"owner with some rights", "OwnerRights ForceChangePassword bob inherited; ann Owns bob; pc WriteOwner bob", `
		ann OwnsLimitedRights bob : change-owner(ann,bob,Owns); pc WriteOwnerLimitedRights bob; no ann Owns bob; no pc WriteOwner bob
		no OwnerRights reaches bob`},
	{"a limited owner cannot enable", "User bob enabled=false; OwnerRights ForceChangePassword bob; ann Owns bob", "no ann reaches bob"},
	{"owners of computers blocked", `Domain corp dsheuristics="00000000010000000002000000011"; ann Owns pc; ann WriteOwner pc; ann Owns bob`,
		"no ann reaches pc; ann Owns bob"},
}

func TestFewerFalsePaths(t *testing.T) { runCases(t, office, falsePathCases) }

func TestOldLogonsWeighLess(t *testing.T) {
	old, fresh := newLab(office+"; pc HasSession ann"), newLab(office+"; pc HasSession bob")
	for stamp, share := range map[string]string{"20260101120000": "x0.25", "20200101120000": "x0.1"} {
		fresh.named(deriveFiles(t, Options{}, old.write(t, stamp), fresh.write(t, "20260302120000"))).
			check(t, "pc HasSession bob x1; pc HasSession ann "+share)
	}
}

func TestFixes(t *testing.T) {
	var hosts string
	for i := range fewestForPolicy {
		hosts += fmt.Sprintf("Computer pc%[1]d in=east; team AdminTo pc%[1]d;", i)
	}
	runCases(t, office+"; OU staff in=corp; OU east in=staff; OU west in=staff; User eve in=east; User wes in=west", []labCase{
		{"inherited right", "team GenericAll staff; team GenericAll east inherited; team GenericAll eve inherited; team GenericAll wes inherited", `
			team GenericAll eve : remove-right(team,staff,GenericAll); team GenericAll wes : remove-right(team,staff,GenericAll)
			no team reaches eve remove-right(team,staff,GenericAll)`},
		{"granted twice", "team GenericAll staff; team GenericAll east; team GenericAll eve inherited", `
			team reaches eve remove-right(team,staff,GenericAll); team reaches eve remove-right(team,east,GenericAll)
			no team reaches eve remove-right(team,staff,GenericAll) remove-right(team,east,GenericAll)`},
		{"inferred place", "team ForceChangePassword eve inherited; team ForceChangePassword wes inherited", `
			team ForceChangePassword eve : remove-right(team,staff,ForceChangePassword)?
			team ForceChangePassword wes : remove-right(team,staff,ForceChangePassword)?`},
		{"place by hash", `set staff InheritanceHashes ["AB12"]; team WriteSPN eve inherited InheritanceHash=AB12`,
			"team WriteSPN eve : remove-right(team,staff,WriteSPN)"},
		{"what Active Directory needs", `DomainAdmins GenericAll eve; Administrators WriteDacl corp; DomainControllers GetChangesAll corp
			DomainControllers GetChanges corp; DomainAdmins MemberOf Administrators; Administrator MemberOf DomainAdmins; DomainAdmins AdminTo pc
			dc HasSession Administrator; GPO Default name="DEFAULT\u0020DOMAIN\u0020POLICY@CORP.EXAMPLE"; Default GPLink corp; ann MemberOf DomainAdmins`, `
			DomainAdmins GenericAll eve :; Administrators WriteDacl corp :; DomainControllers DCSync corp :; DomainAdmins MemberOf Administrators :
			Administrator MemberOf DomainAdmins :; dc MemberOf DomainControllers :; DomainAdmins AdminTo pc :; dc HasSession Administrator :
			Default GPLink corp :; ann MemberOf DomainAdmins : leave-group(ann,DomainAdmins)`},
		{"Entra Connect", "User MSOL_1; MSOL_1 GetChanges corp; MSOL_1 GetChangesAll corp",
			"MSOL_1 DCSync corp : remove-right(MSOL_1,corp,GetChanges)! remove-right(MSOL_1,corp,GetChangesAll)!; gap Entra ID"},
		{"local group set by policy", "team PolicyAdminTo east; pc AffectedBy east; team AdminTo pc",
			"team AdminTo pc : leave-local-groups(team,east,Administrators); no team reaches pc leave-local-groups(team,east,Administrators)"},
		{"local group on many hosts", hosts, "team AdminTo pc0 : leave-local-groups(team,east,Administrators)?"},
		{"a straying administrator", "Computer other; ann MemberOf DomainAdmins; pc HasSession ann; other HasSession ann",
			"pc HasSession ann : confine-admin(ann) end-logons(ann,pc)"},
	})
}

func TestTierZero(t *testing.T) {
	runCases(t, office, []labCase{
		{"members, containers and policies", `OU admins in=corp; OU staff in=corp; User ann in=admins; User bob in=staff; ann MemberOf team
			team MemberOf DomainAdmins; GPO g; GPO other; g GPLink admins; other GPLink staff; bob GenericAll ann`, `
			zero corp; zero dc; zero team; zero ann; zero admins; zero g; no zero bob; no zero staff; no zero other; no zero pc
			no entry ann; entry bob; no entry pc`},
		{"everyone an administrator", "DomainUsers MemberOf DomainAdmins",
			"entry ann; no zero DomainUsers; DomainUsers MemberOf DomainAdmins : leave-group(DomainUsers,DomainAdmins)"},
		{"certificate services", "EnterpriseCA ca; CertTemplate web; pc HostsCAService ca; pc MemberOf CertPublishers",
			"zero ca; zero web; zero pc; pc MemberOf CertPublishers :"},
	})
	l := newLab(office + "; OU servers in=corp; Computer pc in=servers; ann MemberOf team")
	dir := l.write(t, "20260101120000")
	first := l.named(deriveFiles(t, Options{}, dir))
	d := l.named(deriveFiles(t, Options{Tiers: [][]twin.NodeID{{first.find(t, "team")}, {first.find(t, "servers")}}}, dir))
	if d.check(t, "zero ann; no entry ann"); d.Tier[d.find(t, "pc")] != 1 || d.Tier[d.find(t, "bob")] != NoTier {
		t.Errorf("tiers %v of %v", d.Tier, d.names)
	}
}

func TestGaps(t *testing.T) {
	runCases(t, office, []labCase{{"hosts", "pc HasSession ann", `gap Logons were not collected on 1 of 2 hosts
		gap Local groups were not collected on 2 of 2 hosts; gap No certificate services; gap SMB signing on 2 hosts; no gap Entra`}})
}

// A step that needs a connection waits for the network's state.
func TestRemoteStepsNeedReach(t *testing.T) {
	l := newLab(office + "; ann AdminTo pc; bob GenericAll pc")
	d := deriveFiles(t, Options{}, l.write(t, "20260101120000"))
	gate := holds(l.named(d).find(t, "team"))
	reach := func(_ twin.NodeID, ports ...uint16) (attack.State, bool) { return gate, slices.Contains(ports, 445) }
	for extra, claims := range map[string]string{"": "no ann reaches pc; bob reaches pc", "ann MemberOf team": "ann reaches pc"} {
		l := newLab(office + "; ann AdminTo pc; bob GenericAll pc;" + extra)
		l.named(deriveFiles(t, Options{Reach: reach}, l.write(t, "20260101120000"))).check(t, strings.TrimSpace(claims))
	}
}

// A setting that a newer collection shows as put right no longer gives its step.
func TestFixedSettingsAreForgotten(t *testing.T) {
	old := newLab(withCA + ";" + takesNames + agentPair + `CertTemplate t nosecurityextension
		User bob hasspn description=Password:Winter2026! serviceprincipalnames=["MSSQLSvc/pc","HTTP/pc"]`)
	fresh := newLab(withCA + ";" + agentPair + `CertTemplate t nosecurityextension; bob AgentAt ca
		set ca CARegistryData.IsUserSpecifiesSanEnabled.Value false; User bob hasspn description=null serviceprincipalnames=["HTTP/pc"]`)
	steps := []string{"team ADCSESC6a corp", "team ADCSESC3 corp", "bob SQLAdmin pc", "AuthenticatedUsers ExposedPassword bob"}
	before := old.write(t, "20260101120000")
	old.named(deriveFiles(t, Options{}, before)).check(t, strings.Join(steps, ";"))
	fresh.named(deriveFiles(t, Options{}, before, fresh.write(t, "20260201120000"))).check(t, "no "+strings.Join(steps, "; no "))
}
