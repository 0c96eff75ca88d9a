package tap_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/klauspost/compress/zstd"

	"glacis/internal/format/capture"
	"glacis/internal/format/tap"
	"glacis/internal/testkit"
	"glacis/internal/traffic"
)

type kept struct {
	events   []traffic.Event
	readings []string
}

func (k *kept) Event(e *traffic.Event) error {
	if e.Protocol.Industrial() {
		k.events = append(k.events, e.Clone())
	}
	return nil
}

func (k *kept) Reading(r *traffic.Reading) error {
	k.readings = append(k.readings, fmt.Sprint(r.Time.Format(time.RFC3339), r.Tags, r.Values, r.Label))
	return nil
}

func play(t *testing.T, o tap.Options, path string) (k kept, read tap.Summary, err error) {
	r, err := o.Open([]string{path})
	if err == nil {
		read, err = r.Play(t.Context(), &k)
	}
	return k, read, err
}

func events(t *testing.T, path string) ([]traffic.Event, tap.Summary) {
	t.Helper()
	k, read, err := play(t, tap.Options{}, path)
	if err != nil || len(k.events) == 0 {
		t.Fatalf("%s: %d events, %v", path, len(k.events), err)
	}
	return k.events, read
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func save(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rows(t *testing.T, name string) (all [][]string) {
	content := must(os.ReadFile(testkit.Data(t, "ics/"+name)))
	if strings.HasSuffix(name, ".gz") {
		content = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(content)))))
	}
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "frame") {
			all = append(all, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		}
	}
	return all
}

// column returns a column's numbers in order, of the rows that pass.
func column(all [][]string, at int, passes func([]string) bool) (numbers []float64) {
	for _, row := range all {
		for text := range strings.SplitSeq(row[at], ",") {
			if text == "" || text == "-" || passes != nil && !passes(row) {
				continue
			} else if n, err := strconv.ParseInt(text, 0, 64); err == nil {
				numbers = append(numbers, float64(n))
			} else {
				numbers = append(numbers, must(strconv.ParseFloat(text, 64)))
			}
		}
	}
	return numbers
}

type fields map[int][]float64

func (f fields) add(at int, values ...float64) { f[at] = append(f[at], values...) }

func (f fields) check(t *testing.T, expected [][]string) {
	t.Helper()
	for at, got := range f {
		if want := column(expected, at, nil); !slices.Equal(got, want) {
			i := 0
			for i < min(len(got), len(want)) && got[i] == want[i] {
				i++
			}
			t.Errorf("column %d: %d values, want %d; from the %dth on %v, want %v", at, len(got), len(want), i, got[i:min(i+8, len(got))], want[i:min(i+8, len(want))])
		}
	}
}

func TestModbusIsDecodedAsByWireshark(t *testing.T) {
	all, read := events(t, testkit.Data(t, "ics/iti/ModbusTCP.pcap"))
	if read.Packets != 15387 || read.Messages != 15976 {
		t.Errorf("%+v", read.Counts)
	}
	got := fields{}
	for _, e := range all {
		got.add(4, float64(e.Sequence))
		got.add(5, float64(e.Unit))
		got.add(6, float64(e.Function))
		for _, tag := range e.Tags {
			if !e.Response || tag.Written {
				got.add(7, float64(tag.Address))
			}
			if e.Function == 4 || e.Function == 16 {
				got.add(10, tag.Values...)
			}
		}
	}
	expected := rows(t, "iti/ModbusTCP.expected.tsv.gz")
	expected[1][10] = "" // these answer requests from before the capture, so their values have no address
	got.check(t, expected)
}

func TestRegistersAreJoinedToTheirValuesAsByZeek(t *testing.T) {
	all, _ := events(t, testkit.Data(t, "ics/icsnpp/modbus/modbus_example.pcap"))
	checked := 0
	for _, row := range rows(t, "icsnpp/modbus/modbus_detailed.log") {
		if !strings.HasPrefix(row[8], "READ_") || row[9] == "-" || row[12] == "-" || strings.Contains(row[8], "FIFO") {
			continue
		}
		at := slices.IndexFunc(all, func(e traffic.Event) bool { return e.Response && strconv.Itoa(int(e.Sequence)) == row[6] })
		if tag := all[at].Tags[0]; strconv.Itoa(int(tag.Address)) != row[9] || !slices.Equal(tag.Values, column([][]string{row}, 12, nil)) {
			t.Errorf("%+v, want %v", tag, row[6:13])
		}
		checked++
	}
	if checked < 8 {
		t.Errorf("only %d rows were compared", checked)
	}
}

func TestCIPIsDecodedAsByWireshark(t *testing.T) {
	all, _ := events(t, testkit.Data(t, "ics/iti/EthernetIP-CIP.pcap"))
	got, want := map[int]int{}, map[int]int{}
	for _, e := range all {
		if e.Protocol == traffic.CIP {
			got[int(e.Function)]++
		}
	}
	for _, service := range column(rows(t, "iti/EthernetIP-CIP.expected.tsv.gz"), 6, nil) {
		want[int(service)&0x7f]++
	}
	for _, service := range []int{0x01, 0x4c, 0x4d, 0x4e} { // envelopes are opened, and are no events
		if got[service] != want[service] {
			t.Errorf("service %#x: %d, want %d", service, got[service], want[service])
		}
	}
}

func TestIEC104IsDecodedAsByWireshark(t *testing.T) {
	all, _ := events(t, testkit.Data(t, "ics/iti/iec104_090813_diverse.pcap"))
	got := fields{}
	for _, e := range all {
		if e.Op != traffic.Session || e.Sub != 0 {
			got.add(4, float64(e.Function))
			got.add(5, float64(e.Sub))
			got.add(6, float64(e.Unit))
		}
	}
	got.check(t, rows(t, "iti/iec104_090813_diverse.expected.tsv"))
}

func TestCapturesAndZeeksLogsOfThemHoldTheSameRequests(t *testing.T) {
	for pcap, log := range map[string]string{"icsnpp/dnp3/dnp3_example.pcap": "dnp3.log", "icsnpp/s7-snap7/snap7.pcap": "s7comm.log",
		"icsnpp/s7-ident/s7ident.pcap":                              "s7comm.log",
		"zeek/dnp3_udp_select_operate/dnp3_udp_select_operate.pcap": "dnp3.log"} {
		requests := func(path string) (list []string) {
			all, _ := events(t, path)
			for _, e := range all {
				if !e.Response && e.Op != traffic.Session {
					list = append(list, fmt.Sprint(e.Protocol, e.Function, e.Op))
				}
			}
			return slices.Compact(slices.Sorted(slices.Values(list)))
		}
		path := testkit.Data(t, "ics/"+pcap)
		timed := bytes.ReplaceAll(must(os.ReadFile(filepath.Join(filepath.Dir(path), log))), []byte("XXXXXXXXXX.XXXXXX"), []byte("1700000000.000001"))
		if got, want := requests(path), requests(save(t, log, timed)); !slices.Equal(got, want) {
			t.Errorf("%s has\n%q, and its log\n%q", pcap, got, want)
		}
	}
}

type packet struct {
	info gopacket.CaptureInfo
	data []byte
}

func rewritten(t *testing.T, name string, change func([]packet) []packet) []byte {
	r := must(pcapgo.NewReader(bytes.NewReader(must(os.ReadFile(testkit.Data(t, name))))))
	var packets []packet
	for data, info, err := r.ReadPacketData(); err == nil; data, info, err = r.ReadPacketData() {
		packets = append(packets, packet{info, data})
	}
	var out bytes.Buffer
	w := pcapgo.NewWriter(&out)
	must(0, w.WriteFileHeader(65535, r.LinkType()))
	for _, p := range change(packets) {
		p.info.CaptureLength = len(p.data)
		must(0, w.WritePacket(p.info, p.data))
	}
	return out.Bytes()
}

func TestFaultsOfACaptureAreCountedAndSurvived(t *testing.T) {
	const name = "ics/iti/ModbusTCP.pcap"
	_, clean := events(t, testkit.Data(t, name))
	for fault, c := range map[string]struct {
		change func(all []packet, i int) []packet
		count  func(traffic.Counts) int64
		share  float64
	}{
		"repeated": {func(all []packet, i int) []packet { return slices.Insert(all, i, all[i]) }, func(c traffic.Counts) int64 { return c.Repeated }, 1},
		"lost":     {func(all []packet, i int) []packet { return slices.Delete(all, i, i+1) }, func(c traffic.Counts) int64 { return c.Lost }, 0.97},
		"cut":      {func(all []packet, i int) []packet { all[i].data = all[i].data[:min(58, len(all[i].data))]; return all }, func(c traffic.Counts) int64 { return c.Cut }, 0.97},
		"reordered": {func(all []packet, i int) []packet {
			all[i].data, all[i+3].data, all[i].info.Length, all[i+3].info.Length = all[i+3].data, all[i].data, all[i+3].info.Length, all[i].info.Length
			return all
		}, func(c traffic.Counts) int64 { return c.Reordered }, 0.99},
	} {
		_, read := events(t, save(t, "x.pcap", rewritten(t, name, func(all []packet) []packet {
			for i := 200; i < len(all)-200; i += 101 {
				all = c.change(all, i)
			}
			return all
		})))
		if c.count(read.Counts) <= c.count(clean.Counts) || read.Messages > clean.Messages || float64(read.Messages) < c.share*float64(clean.Messages) {
			t.Errorf("%s: %+v, and without faults %+v", fault, read.Counts, clean.Counts)
		}
	}
	packed := must(zstd.NewWriter(nil)).EncodeAll(must(os.ReadFile(testkit.Data(t, name))), nil)
	if _, read := events(t, save(t, "x.pcap.zst", packed)); read.Counts != clean.Counts {
		t.Errorf("compressed: %+v", read.Counts)
	}
}

func TestGarbledPacketsNeverEndAReading(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"icsnpp/modbus/modbus_example.pcap", "icsnpp/dnp3/dnp3_example.pcap", "icsnpp/s7-snap7/snap7.pcap",
		"icsnpp/enip/enip_cip_example.pcap", "iti/iec104_090813_diverse.pcap"} {
		for range 60 {
			packets := 0
			garbled := rewritten(t, "ics/"+name, func(all []packet) []packet {
				for _, p := range all {
					if len(p.data) > 54 && random.IntN(2) == 0 {
						p.data[54+random.IntN(len(p.data)-54)] = byte(random.IntN(256))
					}
				}
				packets = len(all)
				return all
			})
			if read, err := capture.Read(bufio.NewReader(bytes.NewReader(garbled)), func(*traffic.Event) error { return nil }); err != nil || read.Packets != int64(packets) {
				t.Fatalf("%s: %+v, %v", name, read, err)
			}
		}
	}
}
