package estate

import (
	"strconv"
	"strings"
)

const (
	collected    = `"Collected":true,"FailureReason":null`
	notCollected = `{"Results":[],"Collected":false,"FailureReason":null}`
)

func (w *writer) computer(h *computer) {
	logon, primary := w.daysAgo(0, 20), ridDomainComputers
	if h.failure == retired {
		logon = w.daysAgo(90, 900)
	}
	if h.controller {
		primary = ridDomainControllers
	}
	w.properties(&h.object, pathOf(&h.object), h.name+"$")
	w.printf(`,"haslaps":%t,"enabled":%t,"unconstraineddelegation":%t,"trustedtoauth":false,"isdc":%t,"lastlogon":%d,`+
		`"lastlogontimestamp":%[5]d,"pwdlastset":%d,"serviceprincipalnames":%s,"email":null,"operatingsystem":"%s","sidhistory":[]},`+
		`"PrimaryGroupSID":"%s","AllowedToDelegate":[]`,
		h.laps, !h.disabled, h.unconstrained, h.controller, logon, logon-9*day, texts(w.services(h)), h.os, w.known[primary].id)
	w.refs("AllowedToAct", h.actors...)
	w.put(`,"HasSIDHistory":[],"DumpSMSAPassword":[]`)
	status := "null"
	if h.failure == "" {
		w.logons(h)
		w.localGroups(h)
	} else {
		status = `{"Connectable":false,"Error":"` + h.failure + `"}`
		w.put(`,"Sessions":`, notCollected, `,"PrivilegedSessions":`, notCollected, `,"RegistrySessions":`, notCollected,
			`,"LocalGroups":[],"UserRights":[]`)
	}
	mapping, binding := "null", "null"
	if h.controller { // strong certificate mapping only, and fully enforced
		mapping, binding = `{"Value":24,`+collected+`}`, `{"Value":2,`+collected+`}`
	}
	w.put(`,"DCRegistryData":{"CertificateMappingMethods":`, mapping, `,"StrongCertificateBindingEnforcement":`, binding,
		`},"Status":`, status, `,"IsDC":`, strconv.FormatBool(h.controller), `,"DomainSID":"`, w.sid, `"`)
	w.finish(&h.object, h.laps)
}

// services returns the service principal names that Windows registers for a host.
func (w *writer) services(h *computer) []string {
	kinds := []string{"RestrictedKrbHost/", "HOST/"}
	if h.server {
		kinds = append(kinds, "TERMSRV/", "WSMAN/")
	}
	if h.controller {
		kinds = append(kinds, "ldap/", "GC/", "DNS/")
	}
	host := w.hostName(h)
	names := make([]string, 0, 2*len(kinds))
	for _, kind := range kinds {
		names = append(names, kind+h.name, kind+host)
	}
	return names
}

// logons writes each logon twice, as the two privileged methods both see it.
func (w *writer) logons(h *computer) {
	w.put(`,"Sessions":{"Results":[],`, collected, "}")
	for _, key := range []string{"PrivilegedSessions", "RegistrySessions"} {
		w.put(`,"`, key, `":{"Results":`)
		list(w, h.logons, func(u *user) { w.put(`{"UserSID":"`, u.id, `","ComputerSID":"`, h.id, `"}`) })
		w.put(",", collected, "}")
	}
}

// localGroups writes every local group, empty or not, as the collector does. A domain controller's are the domain's.
func (w *writer) localGroups(h *computer) {
	rids, host := workstationAliases, "@"+w.fullName(&h.object)
	remote := []*object{{id: h.id + "-555", class: "LocalGroup"}, {id: h.id + "-544", class: "LocalGroup"}}
	switch {
	case h.controller:
		rids, remote = controllerAliases, []*object{&w.known[ridAdministrators].object}
	case h.server:
		rids = serverAliases
	}
	w.put(`,"LocalGroups":`)
	list(w, rids, func(rid int) {
		if h.controller {
			w.put(`{"ObjectIdentifier":"`, w.known[rid].id, `","Name":"IGNOREME"`)
			w.results(w.known[rid].members)
			return
		}
		w.put(`{"ObjectIdentifier":"`, h.id, "-", strconv.Itoa(rid), `","Name":"`, strings.ToUpper(aliases[rid]), host, `"`)
		switch rid {
		case ridAdministrators:
			w.results(append([]*object{&w.known[ridDomainAdmins].object}, h.local[rid]...))
		case ridUsers:
			w.results([]*object{&w.authenticated.object, &w.known[ridDomainUsers].object})
		default:
			w.results(h.local[rid])
		}
	})
	w.put(`,"UserRights":[{"Privilege":"SeRemoteInteractiveLogonRight"`)
	w.results(remote)
	w.put("]")
}

func (w *writer) results(members []*object) {
	w.refs("Results", members...)
	w.put(`,"LocalNames":[],`, collected, "}")
}
