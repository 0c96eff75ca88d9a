package alerts

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"glacis/internal/alert"
)

func suricata(e event, a *alert.Alert) bool {
	if a.Sensor = e.text("host"); e.text("event_type") != "alert" {
		return e.text("event_type") == "stats"
	}
	rule := e.get("alert")
	a.Time, a.Rule = e.time("timestamp"), rule.text("signature_id")
	a.Title = cmp.Or(rule.text("signature"), "Signature "+a.Rule)
	a.Severity = cmp.Or(map[int]alert.Severity{1: alert.High, 2: alert.Medium}[rule.number("severity")], alert.Low)
	source, target := host(e.text("src_ip"), e.number("src_port")), host(e.text("dest_ip"), e.number("dest_port"))
	// A rule may match the victim's answer. It then names the target, or the packet goes to the client.
	if named := rule.text("target", "ip"); named != "" && named == e.text("src_ip") || named == "" && e.text("direction") == "to_client" {
		source, target = target, source
	}
	a.Source, a.Targets = source, []alert.Party{target}
	a.Techniques, a.CVEs = rule.ids("T", "metadata", "mitre_technique_id"), rule.ids("CVE", "metadata", "cve")
	if strings.HasPrefix(rule.text("category"), "Successful") {
		a.Breach, a.Severity = true, alert.Critical
	}
	a.Details = details("category", rule.text("category"), "action", rule.text("action"), "flow", e.text("flow_id"), "transaction", e.text("tx_id"))
	return false
}

func wazuh(e event, a *alert.Alert) bool {
	rule, data, windows := e.get("rule"), e.get("data"), e.get("data", "win", "eventdata")
	a.Sensor, a.Rule, a.Time = e.text("manager", "name"), rule.text("id"), cmp.Or(e.time("timestamp"), e.time("@timestamp"))
	if a.Rule == "501" || a.Rule == "502" || a.Rule == "503" { // an agent or the manager has started
		return false
	}
	a.Title, a.Severity = cmp.Or(rule.text("description"), "Rule "+a.Rule), alert.Info
	for i, least := range []int{5, 7, 10, 13} {
		if rule.number("level") >= least {
			a.Severity = []alert.Severity{alert.Low, alert.Medium, alert.High, alert.Critical}[i]
		}
	}
	agent := host(e.text("agent", "ip"), data.number("dstport"))
	agent.Name = e.text("agent", "name")
	a.Source, a.Targets = host(cmp.Or(data.text("srcip"), windows.text("ipAddress")), data.number("srcport")), []alert.Party{agent}
	if a.Source.Addr().IsLoopback() {
		a.Source = alert.Party{}
	}
	inGroup := func(part string) bool {
		return slices.ContainsFunc(rule.list("groups"), func(group event) bool { return strings.Contains(group.text(), part) })
	}
	user := cmp.Or(data.text("dstuser"), strings.ReplaceAll(windows.text("user"), `\\`, `\`))
	if name := windows.text("targetUserName"); name != "" {
		user = strings.TrimPrefix(windows.text("targetDomainName")+`\`+name, `\`)
	}
	if user != "" && !inGroup("invalid_login") { // a name that does not exist is often a password
		a.Account = alert.Party{Name: user, Account: true}
	}
	// What is grave and happens on the host itself, with nobody knocking, is done by someone who is in.
	a.Breach = inGroup("authentication_success") || a.Source.Label() == "" && a.Severity.Rank() >= alert.High.Rank() && !inGroup("fail") && !inGroup("vulnerability")
	a.Techniques, a.CVEs = rule.ids("T", "mitre", "id"), data.ids("CVE", "vulnerability", "cve")
	a.Details = details("id", e.text("id"), "log", e.text("location"))
	return false
}

// largestEvidence is well above what a detection has.
const largestEvidence = 512 << 10

func detection(e event, a *alert.Alert) bool {
	heartbeat(e, a)
	a.ID, a.Rule, a.Time, a.End, a.Ongoing = e.text("id"), e.text("class"), e.time("start"), e.time("end"), e.get("open").value == true
	a.Title, a.Severity = cmp.Or(e.text("technique_name"), a.Rule)+" in the plant", alert.High
	a.Source, a.Techniques = host(e.text("source"), 0), e.ids("T", "technique")
	for _, target := range e.list("targets") {
		a.Targets = append(a.Targets, host(target.text(), 0))
	}
	if a.Source.Label() != "" && strings.HasPrefix(e.text("technique"), "T083") { // someone is changing the process
		a.Severity = alert.Critical
	}
	a.Details = details("class", a.Rule, "basis", e.text("basis"), "score", e.text("score"))
	if evidence, err := json.Marshal(e.get("evidence").value); err == nil && len(evidence) <= largestEvidence {
		a.Evidence = evidence
	}
	return false
}

func heartbeat(e event, a *alert.Alert) bool {
	a.Site, a.Sensor = cmp.Or(a.Site, alert.SiteKey(e.text("site"))), cmp.Or(e.text("sensor"), "detect")
	return true
}
