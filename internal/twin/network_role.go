package twin

import (
	"slices"
	"strings"
	"unicode"
)

// HostRole is what a host is for.
type HostRole string

// The roles that change an answer. The empty role is an unknown one.
const (
	RoleController  HostRole = "controller" // PLC, RTU, IED, DCS or safety controller
	RoleHMI         HostRole = "hmi"        // an operator's station or a SCADA server
	RoleEngineering HostRole = "engineering-workstation"
	RoleHistorian   HostRole = "historian"
	RoleJumpHost    HostRole = "jump-host"
	RoleNetwork     HostRole = "network-device" // router, switch or firewall
	RoleWorkstation HostRole = "workstation"
	RoleServer      HostRole = "server"
)

// roleWords is searched in order, so "domain controller" is a server and "PLC programming station" no controller.
var roleWords = []struct {
	role    HostRole
	phrases []string
}{
	{RoleServer, []string{"domain controller", "dc", "management controller", "storage controller"}},
	{RoleNetwork, []string{"wireless controller", "wlan controller", "lan controller", "wifi controller", "delivery controller"}},
	{RoleEngineering, []string{"engineering", "engineer", "ews", "eng", "programming"}},
	{RoleHistorian, []string{"historian"}},
	{RoleNetwork, []string{"router", "switch", "firewall", "network device", "access point"}},
	{RoleHMI, []string{"hmi", "human machine", "scada", "operator", "control server", "mtu"}},
	{RoleController, []string{"controller", "plc", "rtu", "ied", "dcs", "sis", "pac", "relay", "remote terminal", "intelligent electronic"}},
	{RoleJumpHost, []string{"jump", "jumphost", "jumpbox", "bastion"}},
	{RoleWorkstation, []string{"workstation", "desktop", "laptop", "pc", "client"}},
	{RoleServer, []string{"server"}},
}

// ParseHostRole finds the role in an inventory's free text, such as "Safety PLC". It returns "" if none is named.
func ParseHostRole(text string) HostRole {
	for _, r := range roleWords {
		if text == string(r.role) {
			return r.role
		}
	}
	words := spacedWords(text)
	if strings.Contains(words, " mail ") || strings.Contains(words, " smtp ") {
		return RoleServer // a mail relay protects no feeder
	}
	for _, r := range roleWords {
		if hasPhrase(words, r.phrases) {
			return r.role
		}
	}
	return ""
}

// spacedWords returns the words of a text in lower case, with a space before and after each.
func spacedWords(text string) string {
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), isNotLetter), " ") + " "
}

func hasPhrase(words string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool {
		return strings.Contains(words, p) && (strings.Contains(words, " "+p+" ") || strings.Contains(words, " "+p+"s "))
	})
}

func isNotLetter(r rune) bool { return !unicode.IsLetter(r) }

// Protocol is an application protocol with its registered port.
type Protocol struct {
	Name    string
	Port    Port
	Control bool     // it commands a controller and asks for no authentication
	aliases []string // in lower case, letters and digits only
}

// Protocols lists those that an inventory may name without a port.
var Protocols = []Protocol{
	{"Modbus", Port{TCP, 502}, true, []string{"modbus", "modbustcp", "mbap", "asaapplproto"}},
	{"EtherNet/IP", Port{TCP, 44818}, true, []string{"ethernetip", "ethernetip2", "enip", "eip", "cip"}},
	{"S7", Port{TCP, 102}, true, []string{"s7", "s7comm", "siemenss7", "isotsap"}},
	{"DNP3", Port{TCP, 20000}, true, []string{"dnp3", "dnp"}},
	{"IEC 104", Port{TCP, 2404}, true, []string{"iec104", "iec608705104", "104"}},
	{"OPC UA", Port{TCP, 4840}, false, []string{"opcua"}},
	{"SSH", Port{TCP, 22}, false, []string{"ssh"}},
	{"Telnet", Port{TCP, 23}, false, []string{"telnet"}},
	{"FTP", Port{TCP, 21}, false, []string{"ftp"}},
	{"HTTP", Port{TCP, 80}, false, []string{"http"}},
	{"HTTPS", Port{TCP, 443}, false, []string{"https"}},
	{"SMB", Port{TCP, 445}, false, []string{"smb", "cifs"}},
	{"RDP", Port{TCP, 3389}, false, []string{"rdp"}},
	{"VNC", Port{TCP, 5900}, false, []string{"vnc"}},
	{"WinRM", Port{TCP, 5985}, false, []string{"winrm"}},
	{"SNMP", Port{UDP, 161}, false, []string{"snmp"}},
}

// ProtocolNamed finds a protocol however it is spelled: "Modbus/TCP", "ethernet-ip", "IEC 60870-5-104".
func ProtocolNamed(name string) (Protocol, bool) {
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	for i := range Protocols {
		if slices.Contains(Protocols[i].aliases, key) {
			return Protocols[i], true
		}
	}
	return Protocol{}, false
}

// ControlProtocol returns the unauthenticated control protocol that the service speaks, if it speaks one. The port
// decides only where nothing better is known, since other programs use these ports too.
func (s Service) ControlProtocol() (Protocol, bool) {
	if s.Name != "" && s.Name != "unknown" {
		p, _ := ProtocolNamed(s.Name)
		return p, p.Control
	}
	for i := range Protocols {
		if p := &Protocols[i]; p.Control && p.Port.Number == s.Port.Number {
			return *p, true
		}
	}
	return Protocol{}, false
}
