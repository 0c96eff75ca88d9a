package rules

import (
	"strings"
	"testing"

	"glacis/internal/derive/network/reach/reachtest"
	"glacis/internal/format"
	"glacis/internal/twin"
)

func read(text string) ([]*twin.Facts, error) {
	return Reader{}.Read(&format.File{Reader: strings.NewReader(text), Name: "rules.csv"})
}

func TestFirstMatchDecides(t *testing.T) {
	const text = `Order;Action;Source zone;Source;Destination;Protocol;Port;Translate to;Application;Enabled;Name
30;Allow;office;;any;tcp;"22, 443, 5900-5910";;;;admin
10;Deny;;10.0.0.0/24,!10.0.0.5;plant;any;;;;;only the engineer
20;deny;any;any;any;tcp;443;;facebook;;
40;allow;;internet;203.0.113.1;tcp;8443;10.1.0.5:443;;;
50;allow;;web;not plant;;DNS;;;;
5;allow;;any;any;;;;;no;left over
`
	facts, err := read(text)
	if err != nil || !(Reader{}).Recognise("", []byte(text)) {
		t.Fatal(err)
	}
	e := reachtest.Build(t, &facts[0].Segmentation,
		"eng 10.0.0.5 Office", "pc 10.0.0.6 Office", "web 10.1.0.5", "mail 10.1.0.6", "plc 10.2.0.5 Plant", "far 10.9.0.1")
	e.Expect("eng plc 5905 open", "pc plc 5905 closed", "eng plc 502 closed", "pc web 443 open", "internet web 443 open",
		"internet web 8443 closed", "internet mail 443 closed", "web pc udp/53 open", "web plc udp/53 closed", "mail pc 53 closed",
		"web mail 25 open", "far pc 22 closed")
	e.Warns("rules.csv:4 (application)")
}

func TestInterfacesNamedAfterZones(t *testing.T) {
	facts, err := read("Interface,Action,Source,Destination,Port\nwan,pass,any,dmz,443\nlan,pass,any,any,\ndmz,pass,any,any,53\n")
	if err != nil {
		t.Fatal(err)
	}
	e := reachtest.Build(t, &facts[0].Segmentation, "pc 10.0.0.5 LAN", "web 10.1.0.5 DMZ")
	e.Expect("internet web 443 open", "internet web 22 closed", "internet pc 53 closed", "pc web 22 open", "web pc 22 closed", "web pc 53 open")
	if len(e.Warnings) > 0 {
		t.Errorf("got the warnings %q", e.Warnings)
	}
}

func TestBadRows(t *testing.T) {
	for row, want := range map[string]string{
		"maybe,any,any,80":        `rules.csv:2: column "action"`,
		"allow,10.0.0.300,any,80": `rules.csv:2: column "source"`,
		"allow,any,any,90-80":     `rules.csv:2: column "port"`,
		"":                        "no rules",
	} {
		if _, err := read("action,source,destination,port\n" + row); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", row, err)
		}
	}
}
