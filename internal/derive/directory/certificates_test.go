package directory

import "testing"

// withCA has a trusted CA and one harmless template for logon, t, in which team may enrol.
const withCA = office + `; Computer host; ann MemberOf team
	EnterpriseCA ca certthumbprint=B certchain=["B","A"]; RootCA root certthumbprint=a; NTAuthStore store certthumbprints=["B"]
	host HostsCAService ca; AuthenticatedUsers Enroll ca
	CertTemplate t schemaversion=2 effectiveekus=["` + usageClient + `"] subjectaltrequireupn; t PublishedTo ca; team Enroll t`

const (
	takesNames  = "set ca CARegistryData.IsUserSpecifiesSanEnabled.Value true;"
	weakBinding = "set dc DCRegistryData.StrongCertificateBindingEnforcement.Value 1;"
	nameMapping = "set dc DCRegistryData.CertificateMappingMethods.Value 31;"
	forHosts    = "CertTemplate t subjectaltrequireupn=false subjectaltrequiredns; DomainComputers Enroll t;"
	agentPair   = `CertTemplate a schemaversion=2 effectiveekus=["` + usageAgent + `"]; a PublishedTo ca; team Enroll a; CertTemplate t schemaversion=1;`
	webPage     = `set ca HttpEnrollmentEndpoints [{"Collected":true,"Result":{"ADCSWebEnrollmentHTTPS":true,"ADCSWebEnrollmentEPA":`
)

var certificateCases = []labCase{
	{"harmless", "", "no ann reaches corp; host GoldenCert corp :; gap registry of the CA; gap Certificate mapping; gap web enrolment"},
	{"ESC1", "CertTemplate t enrolleesuppliessubject", "team ADCSESC1 corp : build-subject(t) remove-enrolment(team,t,Enroll); no bob reaches corp"},
	{"ESC1 in a version 1 template", "CertTemplate t enrolleesuppliessubject schemaversion=1", "no ann reaches corp replace-template(t,ca)"},
	{"administrators need no template", "CertTemplate t enrolleesuppliessubject; DomainAdmins Enroll t", "no DomainAdmins ADCSESC1 corp; DomainAdmins reaches corp"},
	{"not for logon", `CertTemplate t enrolleesuppliessubject effectiveekus=["1.3.6.1.5.5.7.3.1"]`, "no ann reaches corp"},
	{"no usages are all usages", "CertTemplate t enrolleesuppliessubject effectiveekus=[]", "team ADCSESC1 corp"},
	{"not in NTAuth", "CertTemplate t enrolleesuppliessubject; NTAuthStore store certthumbprints=[]", "no ann reaches corp; no host reaches corp"},
	{"untrusted root", "CertTemplate t enrolleesuppliessubject; RootCA root certthumbprint=Z", "no ann reaches corp"},
	{"CA out of service", "CertTemplate t enrolleesuppliessubject; Computer host enabled=false", "no ann reaches corp"},
	{"the registry decides who may enrol", "CertTemplate t enrolleesuppliessubject; bob Enroll t; bob Enroll ca registry; ann ManageCA ca",
		"no ann reaches corp; bob ADCSESC1 corp : build-subject(t) remove-enrolment(bob,t,Enroll) remove-ca-right(bob,ca,Enroll)"},
	{"template not collected", `set ca EnabledCertTemplates ["AAAAAAAA-0000-4000-8000-000000000000"]`, "gap 1 published certificate templates"},
	{"ESC3", agentPair, "team ADCSESC3 corp : require-approval(a) restrict-agents(ca) remove-enrolment(team,a,Enroll) remove-enrolment(team,t,Enroll)"},
	{"ESC3 by an accepted agent", agentPair + "ann AgentAt ca for=t", "ann ADCSESC3 corp; no team ADCSESC3 corp"},
	{"ESC3 restricted", agentPair + "ann AgentAt ca for=a; bob AgentAt ca; team AgentAt ca denied", "no ann reaches corp"},
	{"ESC4", "bob WriteDacl t", "bob ADCSESC4 corp : remove-right(bob,t,WriteDacl)"},
	{"ESC4 and a limited owner", "bob Owns t; OwnerRights Enroll t", "no bob reaches corp"},
	{"extended rights on a template only enrol", "bob AllExtendedRights t", "no bob reaches t"},
	{"ESC6 stopped by the SID", takesNames + weakBinding, "no ann reaches corp"},
	{"ESC6a", takesNames + "CertTemplate t nosecurityextension", "team ADCSESC6a corp; no ann reaches corp refuse-requested-names(ca)"},
	{"ESC6a with binding off", takesNames + "set dc DCRegistryData.StrongCertificateBindingEnforcement.Value 0", "team ADCSESC6a corp"},
	{"ESC6b", takesNames + nameMapping, "team ADCSESC6b corp : refuse-requested-names(ca) end-name-mapping(corp) remove-enrolment(team,t,Enroll)"},
	{"a failed reading is no setting", takesNames + nameMapping + "set dc DCRegistryData.CertificateMappingMethods.Collected false", "no ann reaches corp; gap Certificate mapping"},
	{"users have no DNS name", takesNames + nameMapping + "CertTemplate t subjectaltrequiredns; AuthenticatedUsers Enroll t",
		"no ann reaches corp; DomainComputers ADCSESC6b corp"},
	{"ESC16", takesNames + `set ca CARegistryData.DisabledExtensions.Data ["` + securityExtension + `"]`, "team ADCSESC16 corp; no ann reaches corp restore-ca-extension(ca)"},
	{"ManageCA", "bob ManageCA ca", "bob ManageCA ca : remove-ca-right(bob,ca,ManageCA); ca ADCSESC7 corp; bob reaches corp"},
	{"ManageCertificates alone", "bob ManageCertificates ca", "bob ManageCertificates ca; no bob reaches corp"},
	{"approving one's own request", "CertTemplate t enrolleesuppliessubject requiresmanagerapproval; ann ManageCertificates ca", "ann ADCSESC7 corp; no team ADCSESC1 corp"},
	{"ESC9a", weakBinding + "CertTemplate t nosecurityextension; bob GenericWrite ann; pc ForceChangePassword ann", `no pc reaches corp
		bob ADCSESC9a corp : remove-right(bob,ann,GenericWrite) restore-extension(t) enforce-strong-binding(corp) remove-enrolment(team,t,Enroll)`},
	{"ESC9b", weakBinding + forHosts + "CertTemplate t nosecurityextension; bob Owns pc", "bob ADCSESC9b corp; no bob ADCSESC9a corp"},
	{"ESC10a", nameMapping + "OU staff in=corp; User ann in=staff; bob GenericAll staff; bob GenericAll ann inherited",
		"bob ADCSESC10a corp : remove-right(bob,staff,GenericAll) end-name-mapping(corp) remove-enrolment(team,t,Enroll)"},
	{"ESC10b", nameMapping + forHosts + "bob GenericWrite pc", "bob ADCSESC10b corp"},
	{"ESC13", `Group vault; IssuancePolicy high oid=1.2.3; high OIDGroupLink vault; CertTemplate t certificatepolicy=["1.2.3"]`,
		"team ADCSESC13 vault; no ann reaches vault unlink-issuance-policy(high,vault)"},
	{"relay to web enrolment", forHosts + webPage + "false}}]; host PrimaryGroup DomainComputers",
		"AuthenticatedUsers CoerceAndRelayNTLMToADCS pc : protect-web-enrolment(ca); no bob reaches host; no bob reaches dc; no gap web enrolment"},
	{"protected web enrolment", forHosts + webPage + "true}}]", "no bob reaches pc"},
	{"relay to RPC", forHosts + "set ca CARegistryData.RPCEncryptionEnforced.Value false", "AuthenticatedUsers CoerceAndRelayNTLMToADCSRPC pc : encrypt-ca-requests(ca)"},
}

func TestCertificates(t *testing.T) {
	runCases(t, withCA, certificateCases)
	runCases(t, office, []labCase{{"stores not collected", "EnterpriseCA ca certthumbprint=B; pc HostsCAService ca", "pc GoldenCert corp; gap taken to be"}})
}

const (
	unsigned  = `Computer srv; set srv SmbInfo.Result {"SigningEnabled":false};`
	webClient = "set pc IsWebClientRunning.Result true;"
)

var relayCases = []labCase{
	{"SMB", unsigned + "pc MemberOf team; team AdminTo srv",
		"anyone CoerceAndRelayNTLMToSMB srv : require-smb-signing(corp) leave-local-group(team,srv,Administrators) leave-group(pc,team)"},
	{"SMB signed", `Computer srv; set srv SmbInfo.Result {"SigningEnabled":true}; pc AdminTo srv`, "no ann reaches srv"},
	{"no computer administers it", unsigned + "bob AdminTo srv; srv AdminTo srv", "no ann reaches srv"},
	{"NTLM denied", unsigned + `pc AdminTo srv; set pc NTLMRegistryData.Result {"RestrictSendingNtlmTraffic":2}`, "no ann reaches srv"},
	{"NTLM audited", unsigned + `pc AdminTo srv; set pc NTLMRegistryData.Result {"RestrictSendingNtlmTraffic":1}`, "ann reaches srv"},
	{"a protected computer", unsigned + "pc AdminTo srv; pc MemberOf ProtectedUsers", "no ann reaches srv"},
	{"LDAP", webClient + "Computer dc ldapsigning=false ldapsepa", `no anyone CoerceAndRelayNTLMToLDAPS pc
		anyone CoerceAndRelayNTLMToLDAP pc : require-ldap-signing(corp) stop-webclient(pc)`},
	{"LDAPS", webClient + "Computer dc ldapsigning ldapsepa=false", "anyone CoerceAndRelayNTLMToLDAPS pc; no anyone CoerceAndRelayNTLMToLDAP pc"},
	{"LDAPS not offered", webClient + "Computer dc ldapsigning ldapsepa=false ldapsavailable=false", "no ann reaches pc"},
	{"no WebClient", "Computer dc ldapsigning=false", "no ann reaches pc"},
	{"not to itself", "Computer dc ldapsigning=false webclientrunning", "no ann reaches dc"},
}

func TestRelay(t *testing.T) { runCases(t, office, relayCases) }
