package network

import (
	"fmt"
	"strings"

	"glacis/internal/generate/estate"
	"glacis/internal/twin"
)

const (
	windowsServer = "Windows Server 2019 Standard"
	windowsClient = "Windows 10 Enterprise"

	controllersInCell = 4
	hostsInCell       = controllersInCell + 2
	hostsPerCell      = 400 // of the whole company
)

// core is the hosts that every generated company has.
type core struct{ web, jump, historian, engineering host }

func (c *company) layOut() {
	k := core{
		web:         host{name: "web01.corp.example", os: windowsServer, role: twin.RoleServer, planted: &catalogue[publicFlaw]},
		jump:        host{name: "jump01.corp.example", os: windowsServer, role: twin.RoleJumpHost},
		historian:   host{name: "hist01.corp.example", os: windowsServer, role: twin.RoleHistorian},
		engineering: host{name: "engws01.corp.example", os: windowsClient, role: twin.RoleEngineering},
	}
	dmz, servers, offices := &tier{"dmz", "5", 32, nil}, &tier{"servers", "4", 64, nil}, &tier{"office", "4", 96, nil}
	cells := 2
	if c.Estate == nil {
		cells = max(1, c.Hosts/hostsPerCell)
		k.jump.planted = &catalogue[windowsFlaw] // with no directory to pass through, the way in must be a flaw
		c.inventOffice(c.Hosts-cells*hostsInCell-4, k.web, dmz, servers, offices)
	} else {
		c.adoptOffice(&k, dmz, servers, offices)
	}

	remote, access, records := c.addZone("remote-access", "5", 1, 0), c.addZone("plant-access", "3.5", 1, 1), c.addZone("plant-records", "3.5", 1, 2)
	c.add(remote, host{name: "vpn01", os: "Linux", role: twin.RoleNetwork, remoteAccess: true})
	c.add(access, k.jump)
	c.add(records, k.historian)
	plant := c.addCells(cells, k.engineering, records)

	c.allow("internet", dmz.all(), "443")
	c.allow(offices.all(), "internet", "80,443")
	c.allow(offices.all(), dmz.all(), "443")
	c.allow(offices.all(), servers.all(), "88,135,389,443,445,1433,3389")
	c.allow(offices.all(), records.name, "443")
	c.allow(servers.all(), servers.all(), "any")
	c.allow(servers.all(), offices.all(), "135,445")
	c.allow(remote.name, servers.all(), "443,445,3389")
	c.allow(dmz.all(), servers.all(), "88,389,1433")
	c.allow(servers.all(), access.name, "3389")
	// The two mistakes.
	c.allow(dmz.all(), access.name, "445,3389")
	c.allow(access.name, plant.all(), "any")
}

func (c *company) inventOffice(hosts int, web host, dmz, servers, offices *tier) {
	c.addTo(dmz, web)
	for i := range hosts {
		switch name := fmt.Sprintf("%05d.corp.example", i+1); {
		case i%100 == 99:
			c.addTo(dmz, host{name: "web" + name, os: windowsServer, role: twin.RoleServer})
		case i%8 == 0:
			c.addTo(servers, host{name: "app" + name, os: windowsServer, role: twin.RoleServer})
		default:
			c.addTo(offices, host{name: "ws" + name, os: windowsClient, role: twin.RoleWorkstation})
		}
	}
}

func (c *company) adoptOffice(k *core, dmz, servers, offices *tier) {
	taken := map[string]bool{}
	for role, h := range map[estate.Role]*host{
		estate.WebServer: &k.web, estate.JumpHost: &k.jump, estate.Historian: &k.historian, estate.EngineeringWorkstation: &k.engineering,
	} {
		n := c.Estate.Find(role)
		h.name, h.os, taken[n.Name] = strings.ToLower(n.Name), n.OS, true
	}
	c.addTo(dmz, k.web)
	for _, m := range c.Estate.Machines {
		h := host{name: strings.ToLower(m.Name), os: m.OS, role: twin.RoleWorkstation}
		switch {
		case taken[m.Name]:
		case m.Server:
			h.role = twin.RoleServer
			c.addTo(servers, h)
		default:
			c.addTo(offices, h)
		}
	}
}

const plantSecond = 128

var cellProtocols = []struct{ name, port string }{
	{"Modbus", "502"}, {"S7", "102"}, {"EtherNet/IP", "44818"}, {"DNP3", "20000"}, {"IEC 104", "2404"},
}

func (c *company) addCells(count int, firstStation host, records *zone) *tier {
	plant := &tier{second: plantSecond}
	for i := range count {
		name, protocol := fmt.Sprintf("line%d", i+1), cellProtocols[i%len(cellProtocols)]
		stations := c.addZone(name+"-stations", "2", plantSecond, 2*i)
		control := c.addZone(name+"-control", "1", plantSecond, 2*i+1)
		engineering := host{name: name + "-ews", os: windowsClient, role: twin.RoleEngineering}
		if i == 0 {
			engineering = firstStation
		}
		c.add(stations, engineering)
		c.add(stations, host{name: name + "-hmi", os: windowsClient, role: twin.RoleHMI, criticality: "high"})
		for j := range controllersInCell {
			plc := host{name: fmt.Sprintf("%s-plc%d", name, j+1), role: twin.RoleController, protocol: protocol.name, criticality: "high"}
			if j == 0 {
				plc.criticality = "critical"
			}
			c.add(control, plc)
		}
		c.flows = append(c.flows, flow{stations.name, control.name, protocol.port, true}, flow{stations.name, records.name, "4840", true})
		plant.zones = append(plant.zones, control)
	}
	return plant
}
