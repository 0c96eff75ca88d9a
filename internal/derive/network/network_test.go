package network

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

const (
	takeover = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
	raise    = "CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H"
	opened   = "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:U/C:H/I:H/A:H"
	partial  = "AV:N/AC:L/Au:N/C:P/I:P/A:P"
)

// lab builds a small site. Zone zN is 10.0.N.0/24, and people log on in z1.
type lab struct {
	t         *testing.T
	inventory twin.Facts
	scan      twin.Facts
	declared  twin.Segmentation
	options   Options

	twin  *twin.Twin
	net   *Network
	b     *attack.Builder
	graph *attack.Graph
}

func newLab(t *testing.T) *lab {
	l := &lab{t: t}
	l.scan.Network.Scan = &twin.Scan{Scanner: "test"}
	for z := 1; z <= 6; z++ {
		network := netip.MustParsePrefix(fmt.Sprintf("10.0.%d.0/24", z))
		l.declared.Zones = append(l.declared.Zones, twin.Zone{Name: fmt.Sprint("z", z), Networks: []netip.Prefix{network}, Users: z == 1})
	}
	return l
}

func (l *lab) host(name string, role twin.HostRole, zones ...int) *twin.Host {
	hosts := &l.inventory.Network.Hosts
	h := twin.Host{Names: []string{name}, Role: role}
	for _, z := range zones {
		h.Interfaces = append(h.Interfaces, twin.Interface{Address: netip.AddrFrom4([4]byte{10, 0, byte(z), byte(len(*hosts) + 1)})})
	}
	*hosts = append(*hosts, h)
	return &(*hosts)[len(*hosts)-1]
}

func tcp(number uint16) twin.Port { return twin.Port{Transport: twin.TCP, Number: number} }

func (l *lab) flaw(name string, port uint16, vector string) {
	n := &l.scan.Network
	id := fmt.Sprintf("CVE-2000-%04d", len(n.Vulnerabilities))
	n.Hosts = append(n.Hosts, twin.Host{
		Names: []string{name}, Credentialed: true, Services: []twin.Service{{Port: tcp(port)}},
		Findings: []twin.Finding{{Vulnerability: int32(len(n.Vulnerabilities)), Port: tcp(port)}},
	})
	n.Vulnerabilities = append(n.Vulnerabilities, twin.Vulnerability{Check: id, CVEs: []string{id}, Vector: vector})
}

func (l *lab) allow(from, to string, ports ...string) {
	f, err := twin.ParseFlow([]string{from}, []string{to}, "tcp", ports)
	if err != nil {
		l.t.Fatal(err)
	}
	l.declared.Flows = append(l.declared.Flows, f)
}

func (l *lab) derive() (err error) {
	if l.twin, err = twin.Merge([]twin.Source{{Facts: []*twin.Facts{&l.inventory}}, {Facts: []*twin.Facts{&l.scan}}}); err != nil {
		return err
	}
	l.b, l.options.Declared = attack.NewBuilder(attack.NewTable(), len(l.twin.Nodes)), map[string]*twin.Segmentation{"": &l.declared}
	l.net, err = Derive(l.b, l.twin, l.options)
	return err
}

func (l *lab) built() *attack.Graph {
	if l.b == nil {
		if err := l.derive(); err != nil {
			l.t.Fatal(err)
		}
	}
	if l.graph == nil {
		l.graph = l.b.Graph()
	}
	return l.graph
}

func (l *lab) node(name string) twin.NodeID {
	n, err := l.twin.Find(name)
	if err != nil {
		l.t.Fatal(err)
	}
	return n
}

func (l *lab) likelihood(from, to string, fixes ...attack.FixID) float64 {
	g := l.built()
	return g.Likelihoods(g.Start(l.node(from)), g.With(nil, fixes...))[l.node(to)]
}

func (l *lab) expect(from, to string, want float64, fixes ...attack.FixID) {
	l.t.Helper()
	if got := l.likelihood(from, to, fixes...); math.Abs(got-want) > 1e-6 {
		l.t.Errorf("%s to %s: likelihood %v, want %v", from, to, got, want)
	}
}

// fixes returns those of one remedy.
func (l *lab) fixes(remedy string) (ids []attack.FixID, whats string) {
	g := l.built()
	for i, f := range g.Fixes {
		if g.Table.Remedies[f.Remedy].Name == remedy {
			ids, whats = append(ids, attack.FixID(i)), whats+f.What+"\n"
		}
	}
	return ids, whats
}

func TestWhatAVectorGives(t *testing.T) {
	type meaning struct {
		way
		gain
	}
	for vector, want := range map[string]meaning{
		takeover: {remote, root}, raise: {local, root}, opened: {client, root}, partial: {remote, user},
		"CVSS2#AV:N/AC:M/Au:N/C:C/I:C/A:C":                                {remote, root},
		"(AV:A/AC:L/Au:N/C:C/I:C/A:C)":                                    {adjacent, root},
		"AV:N/AC:L/Au:N/C:N/I:N/A:C":                                      {remote, nothing},
		"AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N":                             {remote, nothing},
		"AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:H/A:N/E:P/RL:O":                    {remote, nothing},
		"CVSS:3.1/AV:L/AC:L/PR:N/UI:R/S:U/C:H/I:H/A:H":                    {client, root},
		"CVSS:3.1/AV:P/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H":                    {remote, nothing},
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N": {remote, root},
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:P/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N": {client, root},
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N": {remote, nothing},
	} {
		if e, ok := readVector(vector); !ok || (meaning{e.way, e.gain}) != want {
			t.Errorf("%s: got %+v, want %+v", vector, e, want)
		}
	}
}

func TestWithoutAVector(t *testing.T) {
	for vector, want := range map[string]float64{"": 0.3, takeover: 0.6, "AV:N/AC:L/Au:N/C:N/I:N/A:C": 0} {
		l := newLab(t)
		l.host("web", "", 2)
		l.flaw("web", 443, "")
		l.options.Knowledge = func(string) CVE { return CVE{Vector: vector} }
		l.expect("internet", "web", want)
		gaps := strings.Join(l.net.Gaps, " ")
		if strings.Contains(gaps, "effect unknown") != (vector == "") || !strings.Contains(gaps, "flat") {
			t.Errorf("%q: gaps %s", vector, gaps)
		}
	}
}

func TestLocalAndClientFlaws(t *testing.T) {
	l := newLab(t)
	for name, zone := range map[string]int{"only-local": 2, "both": 2, "only-user": 2, "browser": 3, "walled": 4} {
		l.host(name, "", zone)
	}
	l.allow("internet", "z2")
	l.allow("z3", "internet", "443")
	l.flaw("only-local", 80, raise)
	l.flaw("both", 80, partial)
	l.flaw("both", 22, raise)
	l.flaw("only-user", 80, partial)
	l.flaw("browser", 445, opened)
	l.flaw("walled", 445, opened)
	for name, want := range map[string]float64{"only-local": 0, "both": 0.36, "only-user": 0, "browser": 0.18, "walled": 0} {
		l.expect("internet", name, want)
	}
}

func TestRightsNeedReachAndAccountsStartWhereTheyLogOn(t *testing.T) {
	l := newLab(t)
	f := &l.inventory
	for _, name := range []string{"JUMP.X", "FILE.X", "DB.X", "LOST.X", "ROAMER", "OPERATOR"} {
		n := &f.Nodes[f.Node(name)]
		if n.Name, n.Kind, n.Flags = name, twin.Computer, twin.Described; !strings.Contains(name, ".") {
			n.Kind = twin.User
		}
	}
	f.Edges = []twin.Edge{{From: f.Node("JUMP.X"), To: f.Node("OPERATOR"), Kind: f.Word("HasSession")}}
	l.host("jump.x", "", 2)
	l.host("file.x", "", 3)
	l.host("db.x", "", 4)
	l.allow("z1", "z3", "445")
	l.allow("z2", "z4", "3389")
	if err := l.derive(); err != nil {
		t.Fatal(err)
	}
	for _, account := range []string{"roamer", "operator"} {
		for _, host := range []string{"file", "db", "lost"} {
			step := attack.Step{From: attack.Holds(l.node(account)), To: attack.Holds(l.node(host))}
			if state, needed := l.net.Reach(l.node(host), 445, 3389); needed {
				step.Also = []attack.State{state}
			}
			if host != "lost" || account == "roamer" {
				l.b.Add(step)
			}
		}
	}
	for pair, want := range map[[2]string]float64{
		{"roamer", "file"}: 1, {"roamer", "db"}: 0, {"roamer", "lost"}: 1, {"operator", "db"}: 1, {"operator", "file"}: 0,
	} {
		l.expect(pair[0], pair[1], want)
	}
	if stolen := l.built().Likelihoods(attack.Holds(l.node("operator")), nil); stolen[l.node("db")] != 0 {
		t.Error("stolen credentials took the thief into their owner's zone")
	}
}

func TestPlantSteps(t *testing.T) {
	l := newLab(t)
	l.host("office", "", 1)
	l.host("hmi", twin.RoleHMI, 2)
	l.host("ews", twin.RoleEngineering, 5).Controls = []string{"LOCKED"}
	l.host("neighbour", "", 3)
	l.host("modbus", twin.RoleController, 2).Services = []twin.Service{{Port: tcp(502), Name: "modbus"}}
	l.host("silent", twin.RoleController, 3)
	l.host("locked", twin.RoleController, 3)
	l.flaw("locked", 443, "AV:N/AC:L/Au:N/C:N/I:N/A:C")
	l.allow("z1", "z2", "502")
	l.allow("z1", "z3", "80")
	for pair, want := range map[[2]string]float64{
		{"office", "modbus"}: 0.9, {"office", "hmi"}: 0, {"office", "silent"}: 0, {"hmi", "modbus"}: 0.9, {"hmi", "locked"}: 0,
		{"neighbour", "silent"}: 0.9, {"neighbour", "locked"}: 0, {"ews", "locked"}: 0.95, {"ews", "modbus"}: 0,
	} {
		l.expect(pair[0], pair[1], want)
	}
	if len(l.net.Targets) != 3 {
		t.Errorf("targets: %+v", l.net.Targets)
	}
}

func TestNoFixStopsThePlant(t *testing.T) {
	l := newLab(t)
	l.host("office", "", 1)
	l.host("scada", "", 2).Controls = []string{"plc"}
	l.host("plc", twin.RoleController, 3)
	l.host("poller", "", 4)
	l.host("lone", twin.RoleController, 5)
	l.host("rtu", twin.RoleController, 6)
	l.flaw("plc", 80, takeover)
	l.allow("10.0.0.0/22", "z3") // the office and the SCADA server
	l.allow("z4", "z5")          // the only way to a controller
	l.allow("z4", "z6", "20000")
	l.allow("z1", "z6")
	l.expect("office", "plc", 0.6)
	l.expect("office", "rtu", 0.9)

	closes, closed := l.fixes("close-flow")
	narrows, _ := l.fixes("narrow-flow")
	if len(closes) != 1 || !strings.Contains(closed, "z6") || len(narrows) != 1 {
		t.Errorf("%d narrowed, and closed: %s", len(narrows), closed)
	}
	all := slices.Concat(closes, narrows)
	l.expect("office", "plc", 0, all...)
	l.expect("office", "rtu", 0, all...)
	l.expect("poller", "lone", 0.9, all...)
	l.expect("poller", "rtu", 0.9, all...)
	if patches, _ := l.fixes("patch-controller"); len(patches) != 1 || l.graph.Fixes[patches[0]].Flags&attack.Outage == 0 {
		t.Errorf("controller patches: %v", patches)
	}
}

func TestASitesOwnRules(t *testing.T) {
	l := newLab(t)
	l.host("backup.corp.x", "", 2)
	l.host("db", twin.RoleServer, 3)
	l.host("pc", twin.RoleWorkstation, 3)
	l.host("old", "", 2).Services = []twin.Service{{Port: tcp(23), Name: "Telnet"}}
	l.allow("internet", "z2", "23")
	l.options.Rules = []RuleFile{{"own.P", `
interaction_rule((execCode(H, root) :- execCode('Backup', root), role(H, server)), rule_desc('backup agent', 0.7)).
execCode(H, root) :- netAccess(H, P, N), service(H, telnet, P, N).`}}
	l.expect("backup", "db", 0.7)
	l.expect("backup", "pc", 0)
	l.expect("internet", "old", 1)

	for text, want := range map[string]string{
		"\nexecCode(H, root) :- role(H, server).": "own.P:2: this rule gives",
		"\n\nexecCode(H, root) :- role(G, server": "own.P:3",
		"execCode(H, root) :- inZone(_).":         "own.P:1",
	} {
		l.options.Rules = []RuleFile{{"own.P", text}}
		if err := l.derive(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
