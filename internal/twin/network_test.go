package twin

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
)

// hostsOf reads hosts written as "name,alias,address".
func hostsOf(list string) []Host {
	var hosts []Host
	for text := range strings.FieldsSeq(list) {
		var h Host
		for item := range strings.SplitSeq(text, ",") {
			if address, err := netip.ParseAddr(item); err == nil {
				h.Interfaces = append(h.Interfaces, Interface{Address: address})
			} else {
				h.Names = append(h.Names, item)
			}
		}
		hosts = append(hosts, h)
	}
	return hosts
}

func mergeInOrder(t *testing.T, sources ...Source) *Twin {
	t.Helper()
	for i := range sources {
		sources[i].Import, sources[i].Dated, sources[i].Collected = i, true, time.Unix(int64(1e9+i), 0)
	}
	merged, err := Merge(sources)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

// sourceOf reads "kind[@site]: hosts".
func sourceOf(text string) Source {
	head, list, _ := strings.Cut(text, ":")
	kind, site, _ := strings.Cut(head, "@")
	facts := &Facts{}
	switch kind {
	case "directory":
		for name := range strings.FieldsSeq(list) {
			n := &facts.Nodes[facts.Node("SID-"+name)]
			n.Name, n.Kind, n.Flags = name, Computer, Described
		}
	case "scan":
		facts.Network = Network{Scan: &Scan{}, Hosts: hostsOf(list)}
	default:
		facts.Network = Network{Hosts: hostsOf(list)}
	}
	return Source{Name: kind, Site: site, Facts: []*Facts{facts}}
}

func TestWhichHostsAreOne(t *testing.T) {
	for _, c := range []struct {
		name, sources, want string
		doubtful            bool
	}{
		{"DNS name", "directory: A.CORP.X | scan: a.corp.x,10.0.0.1", "SID-A.CORP.X", false},
		{"NetBIOS name", "directory: A.CORP.X | scan: A,10.0.0.1", "SID-A.CORP.X", false},
		{"address by way of the inventory", "scan: 10.0.0.1 | directory: A.CORP.X | list: a,10.0.0.1", "SID-A.CORP.X", false},
		{"name in two domains", "directory: A.CORP.X A.LAB.X | scan: a,10.0.0.1", "host:a", true},
		{"name in another domain", "directory: A.CORP.X | scan: a.dmz.x,10.0.0.1", "host:a.dmz.x", true},
		{"name in two sites", "directory: A.CORP.X | list@p: a,10.0.0.1 | list@q: a,10.0.0.1", "host:p/a host:q/a", true},
		{"address in two sites", "scan@p: 10.0.0.1 | scan@q: 10.0.0.1", "host:p/10.0.0.1 host:q/10.0.0.1", false},
		{"two interfaces", "list: r,10.0.0.1 r,10.0.1.1 | scan: 10.0.0.1 10.0.1.1", "host:r", false},
		{"label and name on the wire", "list: dmz-1,10.0.0.1 | scan: WEB,10.0.0.1", "host:dmz-1", false},
		{"virtual hosts", "scan: www.x,10.0.0.1 shop.x,10.0.0.1", "host:www.x", false},
		{"new lease", "scan: a.x,10.0.0.1 | scan: a.x,10.0.0.2", "host:a.x", true},
		{"reused address", "scan: a.x,10.0.0.1 | scan: b.x,10.0.0.1", "host:a.x host:b.x", true},
		{"bare address with two owners", "scan: a.x,10.0.0.1 | scan: b.x,10.0.0.1 | scan: 10.0.0.1", "host:10.0.0.1 host:a.x host:b.x", true},
		{"default name", "scan: ubuntu,10.0.0.1 ubuntu,10.0.0.2", "host:ubuntu host:ubuntu@10.0.0.2", true},
		{"name of one and address of another", "list: a,10.0.0.1 b,10.0.0.2 | scan: a,10.0.0.2", "host:a host:a@10.0.0.2 host:b", true},
	} {
		var sources []Source
		for text := range strings.SplitSeq(c.sources, " | ") {
			sources = append(sources, sourceOf(text))
		}
		merged := mergeInOrder(t, sources...)
		var ids []string
		for _, a := range merged.Assets {
			ids = append(ids, merged.Nodes[a.Node].ID)
		}
		slices.Sort(ids)
		if got := strings.Join(ids, " "); got != c.want || (len(merged.Warnings) > 0) != c.doubtful {
			t.Errorf("%s: got %s with warnings %q, want %s", c.name, got, merged.Warnings, c.want)
		}
	}
}

func TestANewerInventoryUnplugsAnInterface(t *testing.T) {
	merged := mergeInOrder(t, sourceOf("list: r,10.0.0.1 r,10.0.1.1"), sourceOf("list: r,10.0.0.1 r,10.0.2.1"))
	if aliases := merged.Nodes[merged.Assets[0].Node].List(AliasProp); fmt.Sprint(aliases) != "[r 10.0.0.1 10.0.2.1]" {
		t.Errorf("got %v", aliases)
	}
}

func TestARescanPatchesOnlyWhatItCouldSee(t *testing.T) {
	all, web := []Ports{{TCP, 1, 65535}}, Port{TCP, 8443}
	scanOf := func(s Scan, h Host) Source {
		h.Interfaces = hostsOf("10.0.0.1")[0].Interfaces
		return Source{Facts: []*Facts{{Extras: Extras{Network: Network{Scan: &s, Hosts: []Host{h}, Vulnerabilities: []Vulnerability{
			{Check: "web", Family: "Web"}, {Check: "kernel", Family: "Local"},
		}}}}}}
	}
	for _, c := range []struct {
		name string
		scan Scan
		host Host
		left string
	}{
		{"the same again", Scan{Scanner: "N", Probed: all}, Host{Credentialed: true}, ""},
		{"no login", Scan{Scanner: "N", Probed: all}, Host{}, "kernel"},
		{"fewer ports", Scan{Scanner: "N", Probed: []Ports{{TCP, 1, 1024}}}, Host{}, "kernel web"},
		{"ports not stated", Scan{Scanner: "N"}, Host{}, "kernel web"},
		{"port seen open", Scan{Scanner: "N"}, Host{Services: []Service{{Port: web}}}, "kernel"},
		{"from outside", Scan{Scanner: "N", From: "203.0.113.1", Probed: all}, Host{}, "kernel web"},
		{"family off", Scan{Scanner: "N", Probed: all, Skipped: []string{"Local"}}, Host{Credentialed: true}, "kernel"},
		{"other checks", Scan{Scanner: "N", Probed: all, Checks: []string{"kernel"}}, Host{Credentialed: true, Services: []Service{{Port: web}}}, "web"},
		{"cut short", Scan{Scanner: "N", Probed: all, Partial: true}, Host{Credentialed: true}, "kernel web"},
		{"other scanner", Scan{Scanner: "O", Probed: all}, Host{Credentialed: true}, "kernel web"},
		{"port closed", Scan{Scanner: "P", Probed: all, Partial: true, TellsClosed: true}, Host{}, "kernel"},
		{"port filtered", Scan{Scanner: "P", Probed: all, Partial: true, TellsClosed: true}, Host{Silent: all}, "kernel web"},
	} {
		first := scanOf(Scan{Scanner: "N", From: "10.0.0.9", Probed: all}, Host{
			Credentialed: true, Services: []Service{{Port: web}},
			Findings: []Finding{{Vulnerability: 0, Port: web}, {Vulnerability: 1, NeedsLogin: true}},
		})
		merged := mergeInOrder(t, first, scanOf(c.scan, c.host))
		var left []string
		for _, f := range merged.Assets[0].Findings {
			left = append(left, merged.Network.Vulnerabilities[f.Vulnerability].Check)
		}
		if got := strings.Join(left, " "); got != c.left {
			t.Errorf("%s: left %q, want %q", c.name, got, c.left)
		}
		if older := mergeInOrder(t, scanOf(c.scan, c.host), first); len(older.Assets[0].Findings) != 2 {
			t.Errorf("%s: an older scan patched something", c.name)
		}
	}
}

func TestRolesInFreeText(t *testing.T) {
	for text, want := range map[string]HostRole{
		"Safety PLC": RoleController, "Domain Controller": RoleServer, "PLC programming station": RoleEngineering,
		"SCADA server": RoleHMI, "Mail relay": RoleServer, "core-switch": RoleNetwork, "RTUs": RoleController, "printer": "",
	} {
		if got := ParseHostRole(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
