package flows

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"glacis/internal/format"
	"glacis/internal/twin"
)

func read(text string) (*twin.Facts, error) {
	if !(Reader{}).Recognise("", []byte(text)) {
		return nil, fmt.Errorf("not recognised")
	}
	facts, err := Reader{}.Read(&format.File{Reader: strings.NewReader(text), Head: []byte(text), Name: "f.csv"})
	if err != nil {
		return nil, err
	}
	return facts[0], nil
}

func TestListsAndGridsAgree(t *testing.T) {
	want := []string{"dmz → plant on tcp/502 true", "office → dmz on tcp/22, tcp/443 false", "plant → dmz on any port false"}
	for name, text := range map[string]string{
		"list":        "Source,Destination,Protocol,Destination port,Control\noffice,dmz,TCP,\"443,22\"\ndmz,plant,Modbus,,yes\nplant,dmz,any,any\n",
		"services":    "Flows\n\nFrom zone;To zone;Service;Allowed;Control\noffice;dmz;ssh, HTTPS;yes\ndmz;plant;502/tcp;;x\nplant;dmz\ndmz;office;any;no",
		"grid":        "From \\ To,office,dmz,plant,Notes\noffice,any,\"tcp/22, https\",deny,see ticket\ndmz,-,,modbus (control)\nplant,no,yes,\n",
		"bare grid":   "Matrix\n;;office;dmz;plant\n;office;;tcp 22 443;\n;dmz;;;Modbus/TCP (control)\n;plant;;X;\n",
		"labels last": "plant,dmz,from/to\n,ssh https,office\nmodbus (control),,dmz\n,any,plant\n",
		"transposed":  "to/from,office,dmz,plant\ndmz,\"22/tcp\n443/tcp\",,allow\nplant,,tcp/502 (control),\n",
	} {
		facts, err := read(text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var got []string
		for _, f := range facts.Segmentation.Flows {
			got = append(got, fmt.Sprint(f.Text, " ", f.Control))
		}
		if slices.Sort(got); !slices.Equal(got, want) || len(facts.Warnings) > 0 {
			t.Errorf("%s: got %q, %q", name, got, facts.Warnings)
		}
	}
}

func TestZones(t *testing.T) {
	for text, want := range map[string]string{
		"Zone,Network,Users\noffice,\"10.0.0.0/24, 10.1.0.0/24\",yes\n,10.2.0.0-10.2.1.255\n":           "[{office [10.0.0.0/24 10.1.0.0/24] true} {office [10.2.0.0/23] false}]",
		"name;subnet;mask\ndmz;10.0.0.0;255.255.255.128":                                                "[{dmz [10.0.0.0/25] false}]",
		"Prefix,Status,Site,VLAN,Role\n10.0.0.0/8,Container,,,\n10.1.0.0/24,Active,A,Data (100),Access": "[{Data (100) 10.1.0.0/24 [10.1.0.0/24] false}]",
	} {
		if facts, err := read(text); err != nil || fmt.Sprint(facts.Segmentation.Zones) != want {
			t.Errorf("%q: got %+v, %v", text, facts, err)
		}
	}
}

func TestUnknownServiceOpensEverything(t *testing.T) {
	facts, err := read("source,destination,service\na,b,OPC DA\n")
	if err != nil || !slices.Equal(facts.Segmentation.Flows[0].Ports, twin.AllPorts()) || !strings.Contains(facts.Warnings[0], "line 2") {
		t.Errorf("got %+v, %v", facts, err)
	}
}

func TestBadTables(t *testing.T) {
	for text, want := range map[string]string{
		"source,destination,port\n,b,80":              "f.csv:2: a flow needs a source",
		"source,destination,port\n10.0.0/24,b,80":     "f.csv:2: \"10.0.0/24\" is not an address",
		"source,destination,port\na,b,65536":          "within 0 to 65535",
		"zone,network\ndmz,somewhere":                 `f.csv:2: column "network"`,
		"time,source,destination,protocol\n1,a,b,tcp": "not recognised",
		"name,role,zone\nplc,,\nrole,x,y\nzone,x,y\n": "not recognised",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
