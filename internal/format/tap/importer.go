package tap

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"glacis/internal/format"
	"glacis/internal/format/capture"
	"glacis/internal/format/swat"
	"glacis/internal/format/zeek"
	"glacis/internal/table"
	"glacis/internal/traffic"
	"glacis/internal/twin"
)

// maxFlows is how many pairs of client and service one file may show. A plant has some thousands.
const maxFlows = 1_000_000

// Reader adds the devices and flows that recorded traffic shows to the twin.
type Reader struct{}

// Name implements format.Reader.
func (Reader) Name() string { return "capture" }

// Recognise implements format.Reader.
func (Reader) Recognise(_ string, head []byte) bool {
	return capture.Recognise(head) || zeek.Recognise(head) || !table.IsWorkbook(head) && table.Sniff(head, swat.Matches)
}

type flowKey struct {
	from, to netip.Addr
	port     twin.Port
}

// survey notes only what was answered, so that a scan of empty addresses and closed ports adds nothing.
type survey struct {
	flows    map[flowKey]*twin.DataFlow
	products map[netip.Addr]string
	last     time.Time
}

func (s *survey) Reading(*traffic.Reading) error { return nil }

func (s *survey) Event(e *traffic.Event) error {
	if s.last = e.Time; e.Protocol < traffic.TCP || e.Op == traffic.Reset || e.Op == traffic.Close {
		return nil
	}
	key := flowKey{e.Client().Addr(), e.Server().Addr(), twin.Port{Transport: twin.TCP, Number: e.Server().Port()}}
	if e.UDP {
		key.port.Transport = twin.UDP
	}
	flow := s.flows[key]
	if flow == nil {
		if !e.Response || !key.from.IsGlobalUnicast() || !key.to.IsGlobalUnicast() {
			return nil
		}
		if len(s.flows) == maxFlows {
			return fmt.Errorf("the recording has more than %d flows; filter it to the plant's networks", maxFlows)
		}
		flow = &twin.DataFlow{From: key.from, To: key.to, Port: key.port, First: e.Time}
		s.flows[key] = flow
	}
	if flow.Last, flow.Messages = e.Time, flow.Messages+1; e.Protocol.Industrial() {
		flow.Protocol, flow.Writes = e.Protocol.String(), flow.Writes || e.Op.Changes()
		if e.Protocol == traffic.CIP {
			flow.Protocol = traffic.ENIP.String()
		}
		if e.Response && e.Text != "" {
			s.products[key.to] = e.Text
		}
	}
	return nil
}

// Read implements format.Reader.
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	s := &survey{flows: map[flowKey]*twin.DataFlow{}, products: map[netip.Addr]string{}}
	summary, err := Options{}.read(bufio.NewReaderSize(f, format.HeadSize), f.Name, nil, s)
	if errors.Is(err, zeek.ErrOtherLog) {
		return nil, fmt.Errorf("%w: %w", format.ErrOther, zeek.ErrOtherLog)
	} else if err != nil {
		return nil, err
	}
	// A capture shows only what spoke while it ran, so its silence says nothing.
	facts := &twin.Facts{Collected: s.last}
	facts.Network.Scan = &twin.Scan{Scanner: "capture", Partial: true}
	if warning := summary.Warning(); warning != "" {
		facts.Warnings = append(facts.Warnings, warning)
	}
	hosts := map[netip.Addr]*twin.Host{}
	for _, key := range slices.SortedFunc(maps.Keys(s.flows), func(a, b flowKey) int {
		return cmp.Or(a.from.Compare(b.from), a.to.Compare(b.to), twin.ComparePorts(a.port, b.port))
	}) {
		flow := s.flows[key]
		for _, address := range []netip.Addr{key.from, key.to} {
			// A public address is the internet's, unless it speaks as a plant does.
			if hosts[address] == nil && (address.IsPrivate() || flow.Protocol != "") {
				hosts[address] = &twin.Host{Interfaces: []twin.Interface{{Address: address}}, Product: s.products[address]}
			}
		}
		if server := hosts[key.to]; server != nil {
			server.Services = append(server.Services, twin.Service{Port: key.port, Name: flow.Protocol})
		}
		facts.Network.Traffic = append(facts.Network.Traffic, *flow)
	}
	for _, address := range slices.SortedFunc(maps.Keys(hosts), netip.Addr.Compare) {
		facts.Network.Hosts = append(facts.Network.Hosts, *hosts[address])
	}
	if len(hosts) == 0 {
		facts.Warnings = append(facts.Warnings, "it shows no connection that was answered, so it adds no host")
	}
	return []*twin.Facts{facts}, nil
}
