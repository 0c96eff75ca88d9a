package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glacis/internal/derive/network/reach/reachtest"
	"glacis/internal/format"
	"glacis/internal/format/flows"
	"glacis/internal/format/rules"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

// read takes files the way that an import does, with every reader of tables competing for them.
func read(t *testing.T, site string, paths ...string) (all twin.Facts, err error) {
	tables := []format.Reader{rules.Reader{}, flows.Reader{}, Reader{}}
	sources, _, err := format.Read(t.Context(), paths, format.Options{Site: site, Readers: append([]format.Reader{format.Workbook{Tables: tables}}, tables...)})
	for _, s := range sources {
		for _, f := range s.Facts {
			all.Network.Hosts, all.Warnings = append(all.Network.Hosts, f.Network.Hosts...), append(all.Warnings, f.Warnings...)
			all.Segmentation.Add(&f.Segmentation)
		}
	}
	return all, err
}

func save(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func describe(hosts []twin.Host) (lines []string) {
	for _, h := range hosts {
		words := slices.Concat(h.Names, []string{string(h.Role), h.Product, h.Purdue}, h.Controls)
		for _, i := range h.Interfaces {
			words = append(words, i.Name, strings.TrimPrefix(i.Address.String(), "invalid IP"), i.Zone)
		}
		for _, s := range h.Services {
			words = append(words, s.Name, s.Port.String())
		}
		if h.Criticality != 0 {
			words = append(words, fmt.Sprint("×", h.Criticality))
		}
		if h.RemoteAccess {
			words = append(words, "remote")
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func TestTables(t *testing.T) {
	for _, c := range []struct{ site, text, want, warning string }{
		{"", `Hostname,IP address,Role,Zone,Purdue level,Protocols,Criticality,Remote access,Controls
plc1,10.2.0.5,Safety PLC,"Cell A, north",L1,"Modbus/TCP, S7 (1102), PROFINET",Critical,no
jump,10.0.0.9; 10.2.0.9,Jump host,Office; Cell B,"3,5",RDP/SSH,2,VPN
hmi,DHCP,HMI,,Level 2,tcp/8080,high,,plc1
`, `plc1 controller 1 10.2.0.5 Cell A, north modbus tcp/502 s7 tcp/1102 ×4
jump jump-host 3.5 10.0.0.9 Office 10.2.0.9 Cell B rdp tcp/3389 ssh tcp/22 ×2 remote
hmi hmi 2 plc1 Level 2 tcp/8080 ×2`, "no known port is left out; write it like tcp/502 (line 2)"},
		{"", `Name,Status,Tenant,Site,Location,Rack,Role,Manufacturer,Type,IP Address,ID,IPv4 Address,IPv6 Address
plc1,Active,,North,,,PLC,Siemens,S7-1500,10.2.0.5/24,1,10.2.0.5/24,
plc1,Active,,South,,,PLC,Siemens,S7-1500,10.2.0.5/24,2,10.2.0.5/24,
,Active,,North,,,Patch Panel,Generic,48-port,,3,,
new,Planned,,North,,,Router,Cisco,ISR,,4,,
`, "plc1 (North) controller Siemens S7-1500 10.2.0.5\nplc1 (South) controller Siemens S7-1500 10.2.0.5", "--site"},
		{"", "Host,Zone,Purdue\na,x,#DIV/0!", "a x", "Purdue level"},
		{"south", "Name,Site,Role,IP Address\na,North,PLC,10.0.0.1\nb,South,PLC,10.0.0.1", "b controller 10.0.0.1", "other sites are left out: 1"},
		{"", "IP Address,VRF,Status,Role,Assigned,DNS name,Parent,Interface\n10.0.0.1/24,,Active,VIP,True,gw.example.com,gw,eth0",
			"gw gw.example.com eth0 10.0.0.1", ""},
		{"", "Name,Device,Label,Enabled,Type,IP Addresses\neth1,gw,,True,1000BASE-T,10.1.0.1/24", "gw eth1 10.1.0.1", ""},
		{"", "Name,Status,Site,Cluster,Device,Role,VCPUs,IP Address\nvm1,Active,,c,esx1,Web server,2,10.0.0.7/24", "vm1 server 10.0.0.7", ""},
		{"", "Name,Parent,Protocol,Ports\nweb,vm1,TCP,\"80, 443\"", "vm1 tcp/80 tcp/443", ""},
	} {
		facts, err := read(t, c.site, save(t, "hosts.csv", c.text))
		if got := strings.Join(describe(facts.Network.Hosts), "\n"); err != nil || got != c.want {
			t.Errorf("got %v\n%s\nwant\n%s", err, got, c.want)
		}
		if got := strings.Join(facts.Warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("got the warnings %q, want %q", got, c.warning)
		}
	}
}

func TestErrorNamesTheFileOnce(t *testing.T) {
	path := save(t, "hosts.csv", "host,ip\na,10.0.0.1\nb,10.0.0.256\n")
	if _, err := read(t, "", path); err == nil || !strings.HasPrefix(err.Error(), path+`:3: column "ip"`) {
		t.Errorf("got %v", err)
	}
}

func TestWorkbookOfSeveralTables(t *testing.T) {
	book := excelize.NewFile()
	other, _ := book.WriteToBuffer()
	var err error
	for sheet, rows := range map[string][]string{
		"Hosts": {"Host,IP", "pc,10.0.0.5"}, "Zones": {"Zone,Subnet", "office,10.0.0.0/24", "plant,10.2.0.0/24"},
		"Matrix": {",office,plant", "office,,rdp", "plant"},
	} {
		_, made := book.NewSheet(sheet)
		for i, row := range rows {
			cells := strings.Split(row, ",")
			err = errors.Join(err, made, book.SetSheetRow(sheet, fmt.Sprint("A", i+2), &cells))
		}
	}
	var data bytes.Buffer
	path := save(t, "budget.xlsx", other.String())
	if err := errors.Join(err, book.Write(&data), os.WriteFile(filepath.Join(filepath.Dir(path), "plant.xlsx"), data.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	facts, err := read(t, "", filepath.Dir(path))
	if err != nil || len(facts.Network.Hosts) != 1 {
		t.Fatalf("got %+v, %v", facts.Network.Hosts, err)
	}
	reachtest.Build(t, &facts.Segmentation, "pc 10.0.0.5", "hmi 10.2.0.5").Expect("pc hmi 3389 open", "pc hmi 22 closed", "hmi pc 3389 closed")
	if _, err := read(t, "", path); err == nil || !strings.Contains(err.Error(), "no sheet has") {
		t.Errorf("a workbook about something else gave %v", err)
	}
}

func TestTestbed(t *testing.T) {
	facts, err := read(t, "", testkit.Data(t, "network/testbed"))
	s := facts.Segmentation
	if got := fmt.Sprint(len(facts.Network.Hosts), len(s.Zones), len(s.Flows), len(s.Routes), facts.Warnings); err != nil || got != "7 2 7 3 []" {
		t.Fatalf("got %s, %v", got, err)
	}
	reachtest.Build(t, &s, "pc1 192.168.1.111", "pc2 192.168.1.112", "dmz1 10.15.10.11", "dmz2 10.15.10.14").Expect(
		"internet dmz2 22 open", "internet pc1 80 closed", "dmz2 pc1 80 open", "dmz1 pc2 5353 open", "dmz2 pc2 5353 closed", "pc1 dmz1 22 open")
}

func TestCICAT(t *testing.T) {
	dir := testkit.Data(t, "flows/inventory/cicat")
	facts, err := read(t, "", filepath.Join(dir, "TB_infrastructure.xlsx"))
	if err != nil || len(facts.Network.Hosts) != 101 || len(facts.Segmentation.Zones) != 28 {
		t.Errorf("got %d hosts, %d zones, %v", len(facts.Network.Hosts), len(facts.Segmentation.Zones), err)
	}
	facts, err = read(t, "", filepath.Join(dir, "INFRASTRUCTURE.ap1000.xlsx"))
	hosts := describe(facts.Network.Hosts)
	if err != nil || len(hosts) != 86 || !slices.Contains(hosts, "RCS-MP-02B RCS04 controller Ovation OCR1100 2 ×4") || len(facts.Warnings) > 0 {
		t.Errorf("got %q, %q, %v", hosts, facts.Warnings, err)
	}
	reachtest.Build(t, &facts.Segmentation, "remote - XA", "pump - AC").Expect("remote pump 502 open", "internet pump 502 closed")
}
