package estate

import (
	"fmt"
	"strings"
)

// Extended key usages.
const (
	ekuServer    = "1.3.6.1.5.5.7.3.1"
	ekuClient    = "1.3.6.1.5.5.7.3.2"
	ekuCode      = "1.3.6.1.5.5.7.3.3"
	ekuEmail     = "1.3.6.1.5.5.7.3.4"
	ekuFiles     = "1.3.6.1.4.1.311.10.3.4"
	ekuAgent     = "1.3.6.1.4.1.311.20.2.1"
	ekuSmartCard = "1.3.6.1.4.1.311.20.2.2"
	ekuKDC       = "1.3.6.1.5.2.3.5"
)

// How a template names its subject.
const (
	byUserName  = "SUBJECT_ALT_REQUIRE_UPN, SUBJECT_REQUIRE_DIRECTORY_PATH"
	byMail      = "SUBJECT_ALT_REQUIRE_UPN, SUBJECT_ALT_REQUIRE_EMAIL, SUBJECT_REQUIRE_EMAIL, SUBJECT_REQUIRE_DIRECTORY_PATH"
	byHostName  = "SUBJECT_ALT_REQUIRE_DNS, SUBJECT_REQUIRE_DNS_AS_CN"
	byRequester = "ENROLLEE_SUPPLIES_SUBJECT"
)

type template struct {
	object
	version   int
	subject   string
	ekus      []string
	published bool
}

// certificateServices is one authority, which is its own root, with its templates.
type certificateServices struct {
	thumbprint                 string
	authority, root, aia, auth object
	templates                  []*template
}

func (d *domain) addCertificateServices() {
	admins := &d.known[ridEnterpriseAdmins].object
	container := func(name string, in *folder) *folder {
		f := d.addFolder(classContainer, name, in)
		f.owner = admins
		return f
	}
	configuration := container("Configuration", d.root)
	configuration.protected = true
	configuration.delegate(d.known[ridEnterpriseAdmins], "GenericAll")
	services := container("Public Key Services", container("Services", configuration))
	entry := func(name string, in *folder) object {
		return object{class: classAuthority, id: d.guid(), name: name, parent: in, owner: admins}
	}
	name := strings.Split(d.name, ".")[0] + "-CA"
	d.pki = &certificateServices{
		thumbprint: fmt.Sprintf("%016X%016X%08X", d.rand.Uint64(), d.rand.Uint64(), d.rand.Uint32()),
		authority:  entry(name, container("Enrollment Services", services)),
		root:       entry(name, container("Certification Authorities", services)),
		aia:        entry(name, container("AIA", services)),
		auth:       entry("NTAuthCertificates", services),
	}
	d.pki.authority.grant(d.authenticated, "Enroll")
	d.pki.authority.grantTo(&d.authority.object, "WriteDacl", "WriteOwner")
	d.known[ridCertPublishers].add(&d.authority.object)

	templates := container("Certificate Templates", services)
	add := func(name string, version int, subject string, enrolls *group, ekus ...string) *template {
		t := &template{object: entry(name, templates), version: version, subject: subject, ekus: ekus, published: true}
		t.class, t.protected = classTemplate, true
		t.grantTo(admins, "WriteDacl", "WriteOwner", "Enroll")
		t.grant(enrolls, "Enroll")
		d.pki.templates = append(d.pki.templates, t)
		return t
	}
	users, computers := d.known[ridDomainUsers], d.known[ridDomainComputers]
	controllers, domainAdmins := d.known[ridDomainControllers], d.known[ridDomainAdmins]
	add("User", 1, byMail, users, ekuFiles, ekuEmail, ekuClient)
	add("EFS", 1, byUserName, users, ekuFiles)
	add("Administrator", 1, byMail, domainAdmins, ekuFiles, ekuEmail, ekuClient)
	add("Machine", 1, byHostName, computers, ekuClient, ekuServer)
	add("DomainController", 1, byHostName, controllers, ekuClient, ekuServer)
	add("KerberosAuthentication", 2, byHostName, controllers, ekuClient, ekuServer, ekuSmartCard, ekuKDC)
	add("WebServer", 1, byRequester, domainAdmins, ekuServer)
	add("SubCA", 1, byRequester, domainAdmins)
	add("Workstation", 2, byHostName, computers, ekuClient).published = false
	add("CodeSigning", 1, byUserName, domainAdmins, ekuCode).published = false
	add("EnrollmentAgent", 1, byUserName, domainAdmins, ekuAgent).published = false
	add("SmartcardLogon", 1, byUserName, domainAdmins, ekuClient, ekuSmartCard).published = false
	if d.OpenTemplate && d.isFirst() {
		add("VPNUser", 2, byRequester, d.authenticated, ekuClient)
	}
}
