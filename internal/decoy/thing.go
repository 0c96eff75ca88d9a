package decoy

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// modules are OpenCanary's services that need no other program, by their usual TCP port. Its plain listener for
// other ports is left out, because that ignores the address to listen on.
var modules = map[uint16]string{21: "ftp", 22: "ssh", 23: "telnet", 80: "http", 443: "https",
	1433: "mssql", 3306: "mysql", 3389: "rdp", 5900: "vnc", 6379: "redis"}

// Action says in a sentence what to set up at the node with this name.
func (t Thing) Action(place string) string {
	switch t.Type {
	case Account:
		return fmt.Sprintf("Create the honey account %s, a look-alike of %s", t.Label, place)
	case Credential:
		return fmt.Sprintf("Plant a credential of the honey account %s on %s", t.Label, place)
	}
	var names []string
	for _, port := range t.Ports {
		names = append(names, modules[port])
	}
	text := fmt.Sprintf("Run the decoy host %s (%s) beside %s", t.Label, strings.Join(names, ", "), place)
	if t.Zone != "" {
		text += " in " + t.Zone
	}
	if t.Address.IsValid() {
		text += " at " + t.Address.String()
	}
	return text
}

// Checklist says how to set the decoy up.
func (t Thing) Checklist(place string) []string {
	if t.Type == Service {
		address := "Choose a free address in the network of " + place + "."
		if t.Address.IsValid() {
			address = fmt.Sprintf("Reserve %s. No imported file has it in use, but check your address plan and DHCP ranges.", t.Address)
		}
		return []string{address,
			fmt.Sprintf("Run OpenCanary on a machine of its own named %s, outside the domain and with no real credentials on it.", t.Label),
			fmt.Sprintf("Let those who can reach %s reach it too, and let it reach nothing but your log collector.", place),
			"Forward its log to your alerts, visit it once to test that, and exempt your own scanners."}
	}
	steps := []string{
		fmt.Sprintf("Create the account %s with a long random password that is used nowhere else.", strings.TrimSuffix(t.Label+"@"+t.Domain, "@")),
		"Give it no rights and no groups, and deny it all logon hours."}
	if t.Type == Account {
		steps = append(steps, fmt.Sprintf("Keep it beside %s, with a like description, and use its name wherever that account's is on show.", place))
	} else {
		steps = append(steps, fmt.Sprintf("On %s, store its name with a wrong password where administrators' logons are kept, such as Credential Manager.", place))
	}
	return append(steps, "Alert on every use of its name (in Windows, events 4625, 4768, 4771 and 4776), and try it once to test that.")
}

// OpenCanary returns a service's configuration. A valid address replaces its own, and the offset is added to each port.
func (t Thing) OpenCanary(address netip.Addr, offset int) ([]byte, error) {
	type object = map[string]any
	config := object{"device.node_id": t.Label, "logger": object{"class": "PyLogger", "kwargs": object{
		"formatters": object{"plain": object{"format": "%(message)s"}},
		"handlers": object{
			"console": object{"class": "logging.StreamHandler", "stream": "ext://sys.stdout"},
			"file":    object{"class": "logging.FileHandler", "filename": "opencanary.log"}}}}}
	for _, a := range []netip.Addr{t.Address, address} {
		if a.IsValid() {
			config["device.listen_addr"] = a.String()
		}
	}
	settings := map[string]object{
		"ftp": {"banner": "FTP server ready"}, "ssh": {"version": "SSH-2.0-OpenSSH_8.9p1", "key_path": "."}, "telnet": {"banner": ""},
		"http": {"banner": "Apache/2.4.52", "skin": "basicLogin"}, "mssql": {"version": "2014"}, "mysql": {"banner": "5.7.42-log"},
		"https": {"skin": "basicLogin", "domain_name": t.Label, "certificate": "https.pem", "key": "https.key"}} // it makes both files
	for _, port := range t.Ports {
		module := modules[port]
		config[module+".enabled"], config[module+".port"] = true, int(port)+offset
		for key, value := range settings[module] {
			config[module+"."+key] = value
		}
	}
	text, err := json.MarshalIndent(config, "", "  ")
	return append(text, '\n'), err
}

// Hide takes deployed decoys out of a twin that a later scan or collection has found them in, so that they count in
// neither risk nor fixes. One that has more than a decoy should is real as far as an intruder cares: it stays, with
// a warning.
func Hide(t *twin.Twin, deployed []Thing) {
	for _, thing := range deployed {
		if thing.Type == Service {
			hideService(t, thing)
		} else {
			hideAccount(t, thing)
		}
	}
}

func hideService(t *twin.Twin, thing Thing) {
	const ssh = 22 // by which the machine itself is run
	i := slices.IndexFunc(t.Assets, func(a twin.Asset) bool {
		return a.Site == thing.Site && (strings.EqualFold(t.Nodes[a.Node].ShortName(), thing.Label) ||
			thing.Address.IsValid() && slices.ContainsFunc(a.Interfaces, func(f twin.Interface) bool { return f.Address == thing.Address }))
	})
	if i < 0 {
		return
	}
	a := &t.Assets[i]
	if t.Nodes[a.Node].Kind != twin.HostKind || len(a.Interfaces) > 1 || slices.ContainsFunc(a.Services, func(s twin.Service) bool {
		return s.Port.Number != ssh && !slices.Contains(thing.Ports, s.Port.Number)
	}) {
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s has the name or address of the decoy %s, but also other services, networks or "+
			"a place in the directory, so it counts as a real host.", t.Nodes[a.Node].Label(), thing.Label))
		return
	}
	t.Nodes[a.Node].Set(twin.Deleted, true)
	t.Assets = slices.Concat(t.Assets[:i], t.Assets[i+1:]) // others point into the old list
}

func hideAccount(t *twin.Twin, thing Thing) {
	for i := range t.Nodes {
		node := &t.Nodes[i]
		if node.Kind != twin.User || node.Domain != thing.Domain || !strings.EqualFold(node.ShortName(), thing.Label) {
			continue
		}
		// Every account is in Domain Users.
		if right := slices.IndexFunc(t.Edges, func(e twin.Edge) bool {
			return e.From == twin.NodeID(i) && (t.Words[e.Kind] != "MemberOf" || !strings.HasSuffix(t.Nodes[e.To].ID, "-513"))
		}); right >= 0 {
			e := t.Edges[right]
			t.Warnings = append(t.Warnings, fmt.Sprintf("The honey account %s has a real right (%s %s), so it counts as a real account. Take that away.",
				node.Label(), t.Words[e.Kind], t.Nodes[e.To].Label()))
			continue
		}
		node.Set(twin.Deleted|twin.Disabled, true)
	}
}
