package tap

import (
	"testing"

	"glacis/internal/testkit"
	"glacis/internal/traffic"
)

func TestPublishedCounts(t *testing.T) {
	functions := map[uint16]int{}
	counts, err := ReadFiles(t.Context(), []string{testkit.Data(t, "ics/iti/ModbusTCP.pcap")}, func(e *traffic.Event) error {
		if e.Protocol == traffic.Modbus {
			functions[e.Function]++
		}
		return nil
	})
	if err != nil || counts.Packets != 15387 || counts.Messages != 15976 || functions[4] != 5536 || functions[15] != 4228 {
		t.Errorf("%+v, %v, %v", counts, functions, err)
	}
}
