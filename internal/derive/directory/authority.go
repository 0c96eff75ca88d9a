package directory

import (
	"slices"
	"strings"

	"glacis/internal/twin"
)

// Object identifiers of key usages and extensions.
const (
	usageAny          = "2.5.29.37.0"
	usageClient       = "1.3.6.1.5.5.7.3.2"
	usageKerberos     = "1.3.6.1.5.2.3.4"
	usageSmartCard    = "1.3.6.1.4.1.311.20.2.2"
	usageAgent        = "1.3.6.1.4.1.311.20.2.1"
	securityExtension = "1.3.6.1.4.1.311.25.2" // carries the SID of the account that enrolled
)

// authority is an enterprise CA.
type authority struct {
	id, host  twin.NodeID
	domains   []twin.NodeID // those whose stores accept its certificates for logon: the roots of their forests
	enrollers []grant
	offers    []*offer
}

// offer is a template as one CA publishes it.
type offer struct {
	*template
	ca      *authority
	note    string
	holders []grant // who may enrol, with the template and with the CA
}

// template is the settings of a certificate template that decide what its certificates can be used for.
type template struct {
	id              twin.NodeID
	first           bool // of schema version 1, whose settings cannot be changed
	kerberos        bool // its certificates serve for logon by Kerberos
	schannel        bool // or by TLS
	approval        bool
	signatures      int64
	suppliesSubject bool
	noExtension     bool
	byUserName      bool // it names the subject by a principal name
	byHostName      bool
	needsHostName   bool
	anyUse, agent   bool
	takesAgent      bool // a request signed by an enrolment agent is enough
}

// unattended reports whether the CA issues on a request alone.
func (t *template) unattended() bool { return !t.approval && t.signatures == 0 }

func (e *estate) readTemplate(n twin.NodeID) (t *template, known bool) {
	node := e.node(n)
	is := func(key string) bool {
		value, _ := node.Bool(key)
		return value
	}
	t = &template{id: n, approval: is("requiresmanagerapproval"), suppliesSubject: is("enrolleesuppliessubject"),
		noExtension: is("nosecurityextension"), byUserName: is("subjectaltrequireupn") || is("subjectaltrequirespn"),
		byHostName: is("subjectaltrequiredns"), needsHostName: is("subjectaltrequiredns") || is("subjectaltrequiredomaindns")}
	if version, _ := node.Int("schemaversion"); version == 1 {
		t.first = true
	} else {
		t.signatures, _ = node.Int("authorizedsignatures")
	}
	policies, _ := node.Prop("applicationpolicies") // from schema version 3 on, the identifier stands among other settings
	t.takesAgent = t.first || t.signatures == 1 && strings.Contains(policies, usageAgent)

	usages := node.List("effectiveekus")
	_, hasUsages := node.Prop("effectiveekus")
	t.anyUse = hasUsages && len(usages) == 0 || slices.Contains(usages, usageAny)
	t.agent = slices.Contains(usages, usageAgent)
	var saysKerberos, saysSchannel bool
	if t.kerberos, saysKerberos = node.Bool("authenticationenabled"); !saysKerberos {
		t.kerberos = t.anyUse || slices.ContainsFunc(usages, func(u string) bool { return u == usageClient || u == usageKerberos || u == usageSmartCard })
	}
	if t.schannel, saysSchannel = node.Bool("schannelauthenticationenabled"); !saysSchannel {
		t.schannel = t.anyUse || slices.Contains(usages, usageClient) || !hasUsages && t.kerberos
	}
	return t, hasUsages || saysKerberos || saysSchannel
}

// authorities returns the CAs that are in service, with what they publish and who may enrol.
func (d *deriver) authorities() []*authority {
	var all []*authority
	var unread, assumed []string
	for _, n := range d.pki[twin.EnterpriseCA] {
		ca := &authority{id: n, host: twin.None}
		for _, e := range d.into(n, "HostsCAService") {
			ca.host = e.From
		}
		if ca.host != twin.None && d.node(ca.host).Is(twin.Disabled) {
			continue
		}
		var known bool
		if ca.domains, known = d.trustingDomains(n); !known {
			assumed = append(assumed, d.node(n).ShortName())
		}
		ca.enrollers = d.authorityGrants(ca, "Enroll")
		for _, e := range d.into(n, "PublishedTo") {
			t, known := d.readTemplate(e.From)
			if !known || d.node(e.From).Seen&twin.ACL == 0 && len(d.enrollers(e.From)) == 0 {
				unread = append(unread, d.node(e.From).ID)
			}
			ca.offers = append(ca.offers, &offer{t, ca, "template " + d.node(e.From).ShortName() + " of " + d.node(n).ShortName(),
				d.together(d.enrollers(e.From), ca.enrollers)})
		}
		all = append(all, ca)
	}
	slices.Sort(unread)
	d.gap(len(unread) > 0, "Settings or permissions were not collected for %d published certificate templates.", len(slices.Compact(unread)))
	d.gap(len(assumed) > 0, "The certificate stores that decide whether %s is trusted for logon were not collected; it is taken to be.", few(assumed))
	return all
}

func (d *deriver) enrollers(template twin.NodeID) []grant {
	return d.grants(template, "Enroll", "AllExtendedRights", "GenericAll")
}

// authorityGrants returns who has a right on a CA. The CA goes by the permissions in its registry; those of its
// object in the directory are a rough copy, used where the registry was not collected.
func (d *deriver) authorityGrants(ca *authority, right string) []grant {
	in, first := d.t.In(ca.id)
	inRegistry := func(e twin.Edge) bool { return d.t.Words[e.Detail] == twin.InRegistry }
	hasRegistry := slices.ContainsFunc(in, inRegistry)
	var all []grant
	for i, e := range in {
		if kind := d.t.Words[e.Kind]; inRegistry(e) != hasRegistry || kind != right && (kind != "GenericAll" || right != "Enroll") {
			continue
		}
		g := grant{who: e.From, fact: fact(first + i)}
		if ca.host != twin.None && d.node(e.From).ID == d.node(ca.host).ID+"-544" { // the local Administrators
			g.who = ca.host
		}
		// To stop everybody's requests is to switch the CA off.
		if !d.places.needed[g.who] && (right != "Enroll" || !d.isBroad(g.who)) {
			g.fixes = d.fix("remove-ca-right", g.who, ca.id, right)
		}
		all = append(all, g)
	}
	return all
}

// trustingDomains returns the domains that accept a CA's certificates for logon: the CA is in their NTAuth store and
// chains up to one of their roots. An enterprise CA does both from its installation, which is assumed where its own
// forest's stores were not collected.
func (e *estate) trustingDomains(ca twin.NodeID) (domains []twin.NodeID, known bool) {
	own, chain := e.thumbprints(ca, "certthumbprint"), e.chainOf(ca)
	lists := func(kind, key string, wanted []string, domain twin.NodeID) (found, collected bool) {
		for _, store := range e.pki[kind] {
			if listed := e.thumbprints(store, key); e.sameForest(e.domain[store], domain) && len(wanted) > 0 {
				collected = true
				found = found || slices.ContainsFunc(wanted, func(w string) bool { return slices.Contains(listed, w) })
			}
		}
		return found, collected
	}
	candidates := []twin.NodeID{e.domain[ca]}
	for _, store := range e.pki[twin.NTAuthStore] {
		candidates = append(candidates, e.domain[store])
	}
	known = true
	for _, domain := range slices.Backward(candidates) {
		if domain == twin.None || slices.ContainsFunc(domains, func(other twin.NodeID) bool { return e.sameForest(other, domain) }) {
			continue
		}
		forLogon, hasStore := lists(twin.NTAuthStore, "certthumbprints", own, domain)
		rooted, hasRoots := lists(twin.RootCA, "certthumbprint", chain, domain)
		home := e.sameForest(domain, e.domain[ca])
		if (forLogon || home && !hasStore) && (rooted || home && !hasRoots) {
			domains, known = append(domains, domain), known && hasStore && hasRoots
		}
	}
	return domains, known
}

func (e *estate) thumbprints(n twin.NodeID, key string) []string {
	text, _ := e.node(n).Prop(key)
	return strings.Fields(strings.ToUpper(text))
}

// chainOf returns the thumbprints of a CA's certificate and of all above it. A collector may get only part of a chain,
// so the chains of the issuers are followed too.
func (e *estate) chainOf(ca twin.NodeID) []string {
	var chain []string
	add := func(n twin.NodeID) {
		for _, print := range slices.Concat(e.thumbprints(n, "certthumbprint"), e.thumbprints(n, "certchain")) {
			if !slices.Contains(chain, print) {
				chain = append(chain, print)
			}
		}
	}
	add(ca)
	for i := 0; i < len(chain); i++ {
		for _, issuer := range slices.Concat(e.pki[twin.EnterpriseCA], e.pki[twin.AIACA]) {
			if slices.Contains(e.thumbprints(issuer, "certthumbprint"), chain[i]) {
				add(issuer)
			}
		}
	}
	return chain
}

// binding is how loosely the controllers of a forest match a certificate to an account. One controller is enough.
type binding struct {
	ignoresSID answer // Kerberos does not check the security extension
	byName     answer // Kerberos accepts a certificate without one
	tlsByName  answer // Schannel matches by principal name
}

func (e *estate) bindingOf(domain twin.NodeID) binding {
	const (
		unset, disabled, compatible = -1, 0, 1 // StrongCertificateBindingEnforcement
		byPrincipalName             = 0x4      // CertificateMappingMethods
	)
	var b binding
	found := false
	for _, dc := range e.controllers {
		if !e.sameForest(e.domain[dc], domain) {
			continue
		}
		found = true
		level, known := e.node(dc).Int("strongcertificatebindingenforcementraw")
		b.ignoresSID = max(b.ignoresSID, answerOf(level == disabled, known))
		b.byName = max(b.byName, answerOf(level <= compatible, known))
		methods, known := e.node(dc).Int("certificatemappingmethodsraw")
		b.tlsByName = max(b.tlsByName, answerOf(methods != unset && methods&byPrincipalName != 0, known))
	}
	if !found {
		return binding{notCollected, notCollected, notCollected}
	}
	return b
}
