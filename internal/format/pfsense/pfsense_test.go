package pfsense

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glacis/internal/derive/network/reach/reachtest"
	"glacis/internal/format"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

func read(t *testing.T, text string) *twin.Segmentation {
	t.Helper()
	facts, err := Reader{}.Read(&format.File{Reader: strings.NewReader(text), Name: "config.xml"})
	if err != nil || !(Reader{}).Recognise("config.xml", []byte(text)) {
		t.Fatalf("not read: %v", err)
	}
	return &facts[0].Segmentation
}

func readFile(t *testing.T, path ...string) *twin.Segmentation {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return read(t, string(text))
}

func TestOrderAliasesAndNAT(t *testing.T) {
	e := reachtest.Build(t, readFile(t, "testdata", "config.xml"),
		"admin 10.0.0.6", "pc 10.0.0.7", "web 10.1.0.5", "mail 10.1.0.6", "hmi 10.2.0.5", "plc 10.3.4.5", "gate 10.0.0.1")
	e.Expect("internet web 80 open", "internet web 81 open", "internet web 8080 closed", "internet web 22 closed",
		"internet mail 25 open", "internet mail 80 closed", "internet gate 443 closed",
		"admin plc 22 open", "admin plc 5900 open", "admin plc 5901 closed", "pc plc 22 closed", "pc hmi 22 closed", "pc web 22 open",
		"web pc 22 closed", "web pc 7000 open", "web pc 7001 closed", "pc web 7001 open", "hmi plc 502 open", "hmi pc 445 closed",
		"pc gate 443 open", "web gate 443 closed")
	e.Warns(`config.xml, rule 3 (unknown name "Feed")`)
}

func TestNewerSectionOfOPNsense(t *testing.T) {
	reachtest.Build(t, read(t, `<opnsense><interfaces>
	<lan><ipaddr>10.0.0.1</ipaddr><subnet>24</subnet></lan><opt1><enable>1</enable><ipaddr>10.1.0.1</ipaddr><subnet>24</subnet></opt1>
	</interfaces><OPNsense><Firewall>
	<Alias><aliases><alias><name>Web</name><type>port</type><content>80
443</content></alias></aliases></Alias><Filter><rules>
	<rule><enabled>1</enabled><sequence>20</sequence><action>pass</action><interface>lan</interface><protocol>TCP</protocol>
	  <source_net>lan</source_net><source_not>0</source_not><destination_net>opt1</destination_net><destination_port>Web</destination_port></rule>
	<rule><enabled>1</enabled><sequence>10</sequence><action>block</action><interface>lan</interface><protocol>any</protocol>
	  <source_net>10.0.0.5</source_net><source_not>1</source_not><destination_net>any</destination_net></rule>
	<rule><enabled>0</enabled><sequence>1</sequence><action>pass</action><interface>opt1</interface></rule>
	</rules></Filter></Firewall></OPNsense></opnsense>`), "a 10.0.0.5", "b 10.0.0.6", "web 10.1.0.5").
		Expect("a web 443 open", "a web 22 closed", "a web udp/443 closed", "b web 443 closed", "web a 22 closed")
}

func TestPublishedConfigurations(t *testing.T) {
	dir := testkit.Data(t, "network/pfsense-opnsense")
	reachtest.Build(t, readFile(t, dir, "config-pfSense.xml"), "pc 192.168.1.50", "web 10.0.2.2", "dmz 10.0.0.9", "gate 10.0.0.1").
		Expect("internet web 443 open", "internet web 22 closed", "internet pc 443 closed", "web pc 445 open", "dmz gate udp/53 closed")
	reachtest.Build(t, readFile(t, dir, "sample.config.2.xml"), "pc 172.16.0.9", "server 172.17.0.9", "dmz 172.18.0.9", "gate 192.0.2.10").
		Expect("pc server 445 open", "dmz server 445 closed", "server pc 445 closed", "internet gate udp/51821 open", "internet dmz 80 closed")
	reachtest.Build(t, readFile(t, dir, "sample.config.6.xml"), "a 10.12.75.9", "b 172.19.22.9", "lan 10.1.1.99").
		Expect("a b 22 open", "b lan 22 open", "lan a 22 closed", "internet a 22 closed")
	reachtest.Build(t, readFile(t, dir, "opnsense-aliases.xml"), "pc 192.168.1.9").Expect("pc internet 443 open", "internet pc 443 closed")
	reachtest.Build(t, readFile(t, dir, "pfsense-aliases.xml"), "web 10.20.30.40", "pc 192.168.1.9 lan").
		Expect("web pc 443 open", "web pc 22 closed")
}

func TestCutShort(t *testing.T) {
	_, err := Reader{}.Read(&format.File{Reader: strings.NewReader("<pfsense>\n<filter><rule>")})
	if err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}
