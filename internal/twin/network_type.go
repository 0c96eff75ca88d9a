package twin

import (
	"slices"
	"strings"
)

// AssetType is the id of one of the assets of ATT&CK for ICS, such as A0003. It is finer than a HostRole.
type AssetType string

// assetTypes is searched in order. Words count only for a host of one of the roles, or of none, so that a "PLC
// programming station" is no PLC.
var assetTypes = []struct {
	id      AssetType
	name    string
	roles   []HostRole
	phrases []string
}{
	{"A0010", "Safety Controller", []HostRole{RoleController}, []string{"safety", "sis", "esd", "triconex", "guardlogix"}},
	{"A0004", "Remote Terminal Unit (RTU)", []HostRole{RoleController}, []string{"rtu", "remote terminal"}},
	{"A0005", "Intelligent Electronic Device (IED)", []HostRole{RoleController}, []string{"ied", "intelligent electronic", "relay", "siprotec"}},
	{"A0017", "Distributed Control System (DCS) Controller", []HostRole{RoleController}, []string{"dcs"}},
	{"A0018", "Programmable Automation Controller (PAC)", []HostRole{RoleController}, []string{"pac", "automation controller"}},
	{"A0003", "Programmable Logic Controller (PLC)", []HostRole{RoleController}, []string{"plc"}},
	{"A0013", "Field I/O", []HostRole{RoleController}, []string{"field i o", "remote i o", "field io", "remote io", "sensor", "actuator", "transmitter"}},
	{"A0016", "Firewall", []HostRole{RoleNetwork}, []string{"firewall"}},
	{"A0011", "Virtual Private Network (VPN) Server", []HostRole{RoleNetwork, RoleServer}, []string{"vpn"}},
	{"A0015", "Switch", []HostRole{RoleNetwork}, []string{"switch", "switches"}},
	{"A0014", "Routers", []HostRole{RoleNetwork}, []string{"router"}},
	{"A0009", "Data Gateway", []HostRole{RoleNetwork, RoleServer, RoleController}, []string{"gateway", "protocol converter", "opc", "data concentrator"}},
	{"A0002", "Human-Machine Interface (HMI)", []HostRole{RoleHMI}, []string{"hmi", "human machine"}},
	{"A0007", "Control Server", []HostRole{RoleHMI}, []string{"server", "mtu"}},
	{"A0006", "Data Historian", nil, nil},
	{"A0012", "Jump Host", nil, nil},
	{"A0001", "Workstation", nil, nil},
	{"A0008", "Application Server", nil, nil},
}

var typeOfRole = map[HostRole]AssetType{RoleController: "A0003", RoleHMI: "A0002", RoleEngineering: "A0001", RoleHistorian: "A0006",
	RoleJumpHost: "A0012", RoleNetwork: "A0014", RoleWorkstation: "A0001", RoleServer: "A0008"}

// ParseAssetType finds the type of a host of some role in free text, such as "Safety PLC". It returns "" if none is named.
func ParseAssetType(text string, role HostRole) AssetType {
	words := spacedWords(text)
	for _, t := range assetTypes {
		if slices.Contains(t.roles, role) && hasPhrase(words, t.phrases) ||
			role == "" && !slices.Contains(t.roles, RoleHMI) && hasPhrase(words, t.phrases) {
			return t.id
		}
	}
	return ""
}

// Name is ATT&CK's name for the type.
func (a AssetType) Name() string {
	for _, t := range assetTypes {
		if t.id == a {
			return t.name
		}
	}
	return string(a)
}

// AssetType returns the stated type, or else the likeliest by the host's product, role, services and system.
func (h *Host) AssetType() AssetType {
	role := h.Role
	if h.IsController() {
		role = RoleController
	}
	if h.Type != "" {
		return h.Type
	}
	if t := ParseAssetType(h.Product, role); t != "" {
		return t
	}
	if role == "" {
		role = RoleServer
		if strings.Contains(h.OS, "Windows") && !strings.Contains(h.OS, "Server") || strings.HasPrefix(strings.ToLower(h.OS), "mac") {
			role = RoleWorkstation
		}
	}
	return typeOfRole[role]
}
