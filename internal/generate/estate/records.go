package estate

import (
	"slices"
	"strings"
)

// part is the content of one file.
type part struct {
	kind  string
	write func(*writer)
}

func each[T any](kind string, items []T, write func(*writer, T)) part {
	return part{kind, func(w *writer) {
		for _, item := range items {
			w.open()
			write(w, item)
		}
	}}
}

func (d *domain) parts() []part {
	folders := func(c class) []*folder {
		return slices.DeleteFunc(slices.Clone(d.folders), func(f *folder) bool { return f.class != c })
	}
	parts := []part{
		each("users", d.users, (*writer).user),
		each("computers", d.computers, (*writer).computer),
		each("groups", d.groups, (*writer).group),
		each("domains", []*folder{d.root}, (*writer).domainRoot),
		each("ous", folders(classOU), (*writer).ou),
		each("containers", folders(classContainer), (*writer).container),
		each("gpos", d.policies, (*writer).policy),
	}
	if d.pki == nil {
		return parts
	}
	return append(parts,
		each("certtemplates", d.pki.templates, (*writer).template),
		each("enterprisecas", []*object{&d.pki.authority}, (*writer).enterpriseCA),
		each("rootcas", []*object{&d.pki.root}, (*writer).rootCA),
		each("aiacas", []*object{&d.pki.aia}, (*writer).aiaCA),
		each("ntauthstores", []*object{&d.pki.auth}, (*writer).ntAuthStore))
}

func (w *writer) user(u *user) {
	logon, password, primary := w.daysAgo(0, 10), w.daysAgo(0, 180), ridDomainUsers
	if u.disabled {
		logon, password = w.daysAgo(90, 900), w.daysAgo(900, 1100)
	}
	if u.oldPassword {
		password = w.daysAgo(1100, 2000)
	}
	w.properties(&u.object, pathOf(&u.object), u.name)
	if u.managed {
		password, primary = w.daysAgo(0, 30), ridDomainComputers
		w.put(`,"gmsa":true`)
	}
	w.printf(`,"sensitive":%t,"dontreqpreauth":%t,"passwordnotreqd":false,"unconstraineddelegation":false,"pwdneverexpires":%t,`+
		`"enabled":%t,"trustedtoauth":%t`, u.sensitive, u.noPreauth, u.oldPassword, !u.disabled, u.delegateTo != nil)
	var delegates, former []*object
	if u.delegateTo != nil {
		delegates = append(delegates, &u.delegateTo.object)
		w.put(`,"allowedtodelegate":["cifs/`, w.hostName(u.delegateTo), `"]`)
	}
	var display, mail string
	if u.title != "" {
		display, mail = u.title+" "+u.name, u.name+"@"+strings.ToLower(w.forest.name)
	}
	var history []string
	if u.formerSID != nil {
		former, history = append(former, u.formerSID), append(history, u.formerSID.id)
	}
	w.printf(`,"lastlogon":%d,"lastlogontimestamp":%[1]d,"pwdlastset":%d,"serviceprincipalnames":%s,"hasspn":%t,"displayname":%s,`+
		`"email":%s,"title":%s,"homedirectory":null,"userpassword":null,"unixpassword":null,"unicodepassword":null,`+
		`"sfupassword":null,"logonscript":null,"admincount":%t,"sidhistory":%s}`,
		logon, password, texts(u.spns), len(u.spns) > 0, text(display), text(mail), text(u.title), u.protected, texts(history))
	w.refs("AllowedToDelegate", delegates...)
	w.put(`,"PrimaryGroupSID":"`, w.known[primary].id, `"`)
	w.refs("HasSIDHistory", former...)
	w.put(`,"SPNTargets":[`)
	if u.database != nil {
		w.put(`{"ComputerSID":"`, u.database.id, `","Port":1433,"Service":"SQLAdmin"}`)
	}
	w.put("]")
	w.finish(&u.object, false)
}

func (w *writer) group(g *group) {
	if g.parent == nil {
		w.put(`"Properties":{"name":"`, w.fullName(&g.object), `","domainsid":"`, w.sid, `","domain":"`, w.name, `","reconcile":false}`)
		w.refs("Members", g.members...)
		w.put(`,"Aces":[]`)
		w.identity(&g.object)
		return
	}
	w.properties(&g.object, pathOf(&g.object), g.name)
	w.printf(`,"admincount":%t}`, g.admin)
	w.refs("Members", g.members...)
	w.finish(&g.object, false)
}

const noPolicyChanges = `"GPOChanges":{"LocalAdmins":[],"RemoteDesktopUsers":[],"DcomUsers":[],"PSRemoteUsers":[],"AffectedComputers":[]},`

func (w *writer) links(f *folder) {
	w.put(`,"Links":`)
	list(w, f.links, func(l link) { w.printf(`{"IsEnforced":%t,"GUID":"%s"}`, l.enforced, l.policy.id) })
}

func (w *writer) domainRoot(f *folder) {
	w.put(noPolicyChanges)
	w.properties(&f.object, f.path, "")
	w.put(`,"functionallevel":"2016","collected":true},"ChildObjects":[],"Trusts":`)
	list(w, w.trusts, func(t trust) {
		kind := "ParentChild"
		if t.crossForest {
			kind = "Forest"
		}
		w.printf(`{"TargetDomainSid":"%s","TargetDomainName":"%s","IsTransitive":true,"SidFilteringEnabled":%t,`+
			`"TrustDirection":"Bidirectional","TrustType":"%s"}`, t.with.sid, t.with.name, t.crossForest, kind)
	})
	w.links(f)
	w.finish(&f.object, false)
}

func (w *writer) ou(f *folder) {
	w.put(noPolicyChanges)
	w.properties(&f.object, f.path, "")
	w.printf(`,"blocksinheritance":%t}`, f.blocksGPOs)
	w.links(f)
	w.put(`,"ChildObjects":[]`)
	w.finish(&f.object, false)
}

func (w *writer) container(f *folder) {
	w.properties(&f.object, f.path, "")
	w.put(`},"ChildObjects":[]`)
	w.finish(&f.object, false)
}

func (w *writer) policy(p *policy) {
	w.properties(&p.object, "CN={"+p.folderName+"},CN=POLICIES,CN=SYSTEM,"+w.root.path, "")
	w.printf(`,"gpcpath":"\\\\%s\\SYSVOL\\%[1]s\\POLICIES\\{%s}"}`, w.name, p.folderName)
	w.finish(&p.object, false)
}

func (w *writer) template(t *template) {
	w.properties(&t.object, pathOf(&t.object), "")
	w.printf(`,"validityperiod":"1 year","renewalperiod":"6 weeks","schemaversion":%d,"displayname":"%s",`+
		`"oid":"1.3.6.1.4.1.311.21.8.1.%d","enrollmentflag":"AUTO_ENROLLMENT","requiresmanagerapproval":false,`+
		`"nosecurityextension":false,"certificatenameflag":"%s"`, t.version, t.name, w.records, t.subject)
	for _, flag := range []string{
		byRequester, "SUBJECT_ALT_REQUIRE_UPN", "SUBJECT_ALT_REQUIRE_DNS", "SUBJECT_ALT_REQUIRE_DOMAIN_DNS",
		"SUBJECT_ALT_REQUIRE_EMAIL", "SUBJECT_ALT_REQUIRE_SPN", "SUBJECT_REQUIRE_EMAIL",
	} {
		w.printf(`,"%s":%t`, strings.ToLower(strings.ReplaceAll(flag, "_", "")), strings.Contains(t.subject, flag))
	}
	w.printf(`,"ekus":%s,"certificateapplicationpolicy":[],"authorizedsignatures":0,"applicationpolicies":[],"issuancepolicies":[],`+
		`"effectiveekus":%[1]s,"authenticationenabled":%t}`, texts(t.ekus), len(t.ekus) == 0 || slices.Contains(t.ekus, ekuClient))
	w.finish(&t.object, false)
}

func (w *writer) certificate(o *object) {
	w.properties(o, pathOf(o), "")
	w.printf(`,"certthumbprint":"%s","certname":"%[1]s","certchain":["%[1]s"],"hasbasicconstraints":false,`+
		`"basicconstraintpathlength":0`, w.pki.thumbprint)
}

func (w *writer) enterpriseCA(o *object) {
	w.certificate(o)
	w.printf(`,"flags":"SUPPORTS_NT_AUTHENTICATION, CA_SERVERTYPE_ADVANCED","caname":"%s","dnshostname":"%s",`+
		`"casecuritycollected":true,"enrollmentagentrestrictionscollected":true,"isuserspecifiessanenabledcollected":true},`+
		`"HostingComputer":"%s","CARegistryData":{"CASecurity":{"Data":`, o.name, w.hostName(w.authority), w.authority.id)
	var security object
	security.grant(w.authenticated, "Enroll")
	security.grant(w.known[ridDomainAdmins], "ManageCA", "ManageCertificates")
	security.grant(w.known[ridEnterpriseAdmins], "ManageCA", "ManageCertificates")
	list(w, security.aces, func(a ace) { w.ace(a, false) })
	w.put(`,`, collected, `},"EnrollmentAgentRestrictions":{"Restrictions":[],`, collected,
		`},"IsUserSpecifiesSanEnabled":{"Value":false,`, collected, `}}`)
	var published []*object
	for _, t := range w.pki.templates {
		if t.published {
			published = append(published, &t.object)
		}
	}
	w.refs("EnabledCertTemplates", published...)
	w.finish(o, false)
}

func (w *writer) rootCA(o *object) {
	w.certificate(o)
	w.put(`},"DomainSID":"`, w.sid, `"`)
	w.finish(o, false)
}

func (w *writer) aiaCA(o *object) {
	w.certificate(o)
	w.put(`,"crosscertificatepair":[],"hascrosscertificatepair":false}`)
	w.finish(o, false)
}

func (w *writer) ntAuthStore(o *object) {
	w.properties(o, pathOf(o), "")
	w.put(`,"certthumbprints":["`, w.pki.thumbprint, `"]},"DomainSID":"`, w.sid, `"`)
	w.finish(o, false)
}
