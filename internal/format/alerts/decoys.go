package alerts

import (
	"cmp"
	"strconv"
	"strings"

	"glacis/internal/alert"
)

// The techniques given to what happens on a decoy are our own reading of it: model-labelled.
var (
	visit = []string{"T1046"}
	logon = []string{"T1110"}
)

// openCanaryServices are by the thousands of a log type.
var openCanaryServices = map[int]string{2: "FTP", 3: "HTTP", 4: "SSH", 5: "SMB", 6: "Telnet", 7: "HTTP proxy", 8: "MySQL", 9: "SQL", 10: "TFTP",
	11: "NTP", 12: "VNC", 13: "SNMP", 14: "RDP", 15: "SIP", 16: "Git", 17: "Redis", 18: "TCP", 19: "LLMNR", 20: "MongoDB"}

// onDecoy fills in an alert about a decoy, which goes by its sensor's name. Nobody has a reason to touch one.
func onDecoy(a *alert.Alert, service, user string, source, target alert.Party) {
	a.Title, a.Severity, a.Techniques = "Visit by "+service, alert.High, visit
	if user != "" {
		a.Title, a.Severity, a.Techniques = "Logon attempt by "+service, alert.Critical, logon
		a.Account = alert.Party{Name: user, Account: true}
	}
	target.Decoy = cmp.Or(a.Sensor, target.Label(), a.Format)
	a.Source, a.Targets = source, []alert.Party{target}
}

func openCanary(e event, a *alert.Alert) bool {
	const ping, firstEvent = 1004, 2000
	kind, data := e.number("logtype"), e.get("logdata")
	if a.Sensor = e.text("node_id"); kind < firstEvent {
		return kind == ping
	}
	a.Time, a.Rule = cmp.Or(e.time("utc_time"), e.time("local_time")), strconv.Itoa(kind)
	service := cmp.Or(openCanaryServices[kind/1000], "a service")
	if kind > 5000 && kind < 6000 {
		service = "a port scanner"
	}
	onDecoy(a, service, cmp.Or(data.text("USERNAME"), data.text("USER")), host(e.text("src_host"), e.number("src_port")), host(e.text("dst_host"), e.number("dst_port")))
	path, _, _ := strings.Cut(data.text("PATH"), "?")
	a.Details = details("path", path, "client", cmp.Or(data.text("USERAGENT"), data.text("REMOTEVERSION")), "file", data.text("FILENAME"))
	return false
}

// commands are the only words that are kept of what is typed into Cowrie's shell. Any other may be a password.
var commands = map[string]string{"uname": "T1082", "hostname": "T1082", "whoami": "T1033", "id": "T1033", "w": "T1033", "ps": "T1057", "ls": "T1083",
	"find": "T1083", "cat": "T1005", "ifconfig": "T1016", "ip": "T1016", "netstat": "T1049", "wget": "T1105", "curl": "T1105", "scp": "T1105",
	"tftp": "T1105", "crontab": "T1053.003", "chmod": "T1222.002", "passwd": "T1098", "useradd": "T1136.001", "ssh": "T1021.004", "nmap": "T1046"}

func cowrie(e event, a *alert.Alert) bool {
	a.Sensor, a.Rule, a.Time = e.text("sensor"), e.text("eventid"), e.time("timestamp")
	onDecoy(a, strings.ToUpper(cmp.Or(e.text("protocol"), "ssh")), e.text("username"), host(e.text("src_ip"), e.number("src_port")), host(e.text("dst_ip"), e.number("dst_port")))
	switch a.Details = details("session", e.text("session")); strings.TrimPrefix(a.Rule, "cowrie.") {
	case "session.connect", "login.failed":
	case "login.success":
		a.Title, a.Techniques = "Logon", []string{"T1078"}
	case "command.input":
		a.Title, a.Severity, a.Techniques = "Command", alert.Critical, []string{"T1059.004"}
		if word, _, _ := strings.Cut(e.text("input"), " "); commands[word] != "" {
			a.Title, a.Techniques = "Command "+word, append(a.Techniques, commands[word])
		}
	case "session.file_download", "session.file_upload":
		a.Title, a.Severity, a.Techniques = "File written", alert.Critical, []string{"T1105"}
		a.Details["sha256"] = e.text("shasum")
	case "direct-tcpip.request":
		a.Title, a.Severity, a.Techniques = "Tunnel requested", alert.Critical, []string{"T1572"}
	default:
		a.Title = ""
	}
	return false
}

func canarytoken(e event, a *alert.Alert) bool {
	if memo := e.text("memo"); !strings.HasPrefix(memo, "Congrats! The newly saved webhook works") && !strings.Contains(e.text("manage_url"), "/test/url/for/webhook") {
		a.Title, a.Severity, a.Time, a.Rule = "Token used by "+e.text("channel"), alert.High, e.time("time"), e.text("channel")
		a.Source = host(cmp.Or(e.text("src_ip"), e.text("additional_data", "src_ip")), 0)
		a.Targets, a.Details = []alert.Party{{Decoy: cmp.Or(memo, "a token")}}, details("client", e.text("additional_data", "useragent"))
	}
	return false
}

func canary(e event, a *alert.Alert) bool {
	a.Sensor, a.Rule, a.Time = cmp.Or(e.text("CanaryName"), e.text("Reminder")), e.text("Description"), e.time("Timestamp")
	if strings.Contains(a.Rule, "Dummy") || strings.Contains(a.Rule, "connected") || strings.Contains(a.Rule, "Settings Changed") {
		return false
	}
	user := ""
	for _, pair := range e.list("AdditionalDetails") {
		if parts := pair.list(); len(parts) == 2 && parts[0].text() == "Username" {
			user = parts[1].text()
		}
	}
	onDecoy(a, "a client", user, host(e.text("SourceIP"), 0), host(e.text("CanaryIP"), e.number("CanaryPort")))
	a.Title, a.Details = cmp.Or(a.Rule, a.Title), details("incident", e.text("IncidentHash"))
	return false
}
