package site

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glacis/internal/twin"
)

func segmentationOf(t *testing.T, text string) (map[string]*twin.Segmentation, error) {
	path := filepath.Join(t.TempDir(), "site.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Load(path)
	if err != nil {
		return nil, err
	}
	estate := &twin.Twin{Sources: []twin.Source{{Site: "north"}, {Site: "south"}}}
	estate.Assets = []twin.Asset{{Host: twin.Host{Names: []string{"HMI1.plant.example"}, Zone: "Cell"}}}
	return f.Segmentation(estate)
}

func TestZonesAndFlows(t *testing.T) {
	sites, err := segmentationOf(t, `zones:
  - {name: office, networks: [10.0.0.0/24, 10.0.1.0-10.0.1.255], users: true}
  - {name: dmz, networks: 10.1.0.0/24, site: North}
  - vpn
flows:
  - {from: [internet, vpn], to: dmz, protocol: tcp, ports: [443, 8000-8010], site: north}
  - {from: hmi1, to: cell, ports: "Modbus, udp/161", control: true}
`)
	if err != nil {
		t.Fatal(err)
	}
	north, south := sites["north"], sites["south"]
	got := fmt.Sprintln(south.Zones, len(north.Zones), north.Flows[0].Text, south.Flows[0].Text, south.Flows[0].Control, south.Flows[0].Place)
	if want := "[{office [10.0.0.0/24 10.0.1.0/24] true} {vpn [] false}] 3 internet, vpn → dmz on tcp/443, tcp/8000-8010 " +
		"hmi1 → cell on tcp/502, udp/161 true site.yaml:7\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadZonesAndFlows(t *testing.T) {
	for text, want := range map[string]string{
		"zones:\n  - {name: a, networks: 10.0.0/24}":    `site.yaml:2: "10.0.0/24" is not`,
		"zones:\n  - {name: a, site: west}":             "site.yaml:2: nothing was imported",
		"zones:\n  - {name: a, networks: {x: y}}":       "line 2",
		"flows:\n  - {from: any, to: cel}":              `site.yaml:2: no zone or host is named "cel"`,
		"flows:\n  - {from: any, to: cell, ports: opc}": `site.yaml:2: "opc" is not a port`,
		"flows:\n  - {from: any, to: cell, prots: 80}":  "unknown key",
		"flows:\n  - {to: cell}":                        "needs a source",
	} {
		if _, err := segmentationOf(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
