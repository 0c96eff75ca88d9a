// Package swat reads the network CSV of the SWaT data set. Despite the names of its columns, it is a log of CIP.
package swat

import (
	"encoding/binary"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"glacis/internal/table"
	"glacis/internal/traffic"
)

// Header is that of the published files.
const Header = "num,date,time,orig,type,i/f_name,i/f_dir,src,dst,proto,appi_name,proxy_src_ip,Modbus_Function_Code," +
	"Modbus_Function_Description,Modbus_Transaction_ID,SCADA_Tag,Modbus_Value,service,s_port,Tag"

// Matches tells its header.
var Matches = table.Need([]string{"src"}, []string{"dst"}, []string{"date"}, []string{"time"}, []string{"Modbus_Function_Code"}, []string{"SCADA_Tag"})

const cipPort = 44818

// Read gives the rows to a sink. The published files have corrupt cells, so a row without a time or an address is
// counted and passed over.
func Read(t *table.Table, sink traffic.Sink) (counts traffic.Counts, err error) {
	date, clock, src, dst, proto := t.Column("date"), t.Column("time"), t.Column("src"), t.Column("dst"), t.Column("proto")
	code, description, id := t.Column("Modbus_Function_Code"), t.Column("Modbus_Function_Description"), t.Column("Modbus_Transaction_ID")
	tag, value, service, port := t.Column("SCADA_Tag"), t.Column("Modbus_Value"), t.Column("service"), t.Column("s_port")
	t.AllowExtraCell()
	number := func(column int) uint32 {
		n, _ := strconv.ParseFloat(t.Text(column), 64)
		return uint32(n)
	}
	var e traffic.Event
	var lastDate, lastClock string
	var now time.Time
	var one [1]float64
	names := map[string]string{}
	for err == nil && t.Next() {
		counts.Packets++
		var bad error
		if t.Raw(clock) != lastClock || t.Raw(date) != lastDate || now.IsZero() {
			lastDate, lastClock = t.Raw(date), t.Raw(clock)
			now, bad = t.ParseTime(t.Text(date) + " " + t.Text(clock))
		}
		from, badFrom := netip.ParseAddr(t.Text(src))
		to, badTo := netip.ParseAddr(t.Text(dst))
		if bad != nil && counts.Packets == 1 {
			return counts, t.Errorf("%w", bad)
		} else if bad != nil || badFrom != nil || badTo != nil {
			counts.Damaged++
			continue
		}
		clientPort := number(port)
		if t.Text(port) == "" { // some files have an empty column before it
			clientPort = number(port + 1)
		}
		// A row has its connection's direction, whichever way the message went.
		client, server := netip.AddrPortFrom(from, uint16(clientPort)), netip.AddrPortFrom(to, uint16(number(service)))
		if client.Port() == cipPort && server.Port() != cipPort {
			client, server = server, client
		}
		e = traffic.Event{Time: now.UTC(), Src: client, Dst: server, Protocol: traffic.TCP, Op: traffic.Data, Tags: e.Tags[:0]}
		if e.UDP = strings.EqualFold(t.Text(proto), "udp"); e.UDP {
			e.Protocol = traffic.UDP
		}
		if e.Function = uint16(number(code)); e.Function != 0 {
			counts.Messages++
			e.Protocol, e.Op, e.Sequence = traffic.CIP, traffic.OpOf(traffic.CIP, e.Function, 0), number(id)
			if _, rest, _ := strings.Cut(t.Raw(description), "-"); strings.HasPrefix(table.Key(rest), "resp") {
				e.Response, e.Src, e.Dst = true, server, client
			}
		}
		if name := t.Text(tag); name != "" && e.Protocol == traffic.CIP {
			if names[name] == "" {
				if len(names) > 1<<16 {
					clear(names)
				}
				names[strings.Clone(name)] = strings.Clone(traffic.Printable(name))
			}
			e.Tags = append(e.Tags, traffic.Tag{Name: names[name], Count: 1, Symbolic: true, Written: e.Op == traffic.Write, Values: firstValue(t.Raw(value), one[:])})
		}
		err = sink(&e)
	}
	return counts, err
}

// firstValue reads the first group of bytes, such as "0x00 0x00 0xfa 0x43; ...", which is a little-endian float.
func firstValue(text string, into []float64) []float64 {
	group, _, _ := strings.Cut(text, ";")
	b := make([]byte, 0, 4)
	for field := range strings.FieldsSeq(group) {
		n, err := strconv.ParseUint(field, 0, 8)
		if err != nil {
			return nil
		}
		b = append(b, byte(n))
	}
	if len(b) != 4 {
		return nil
	}
	into[0] = float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	return into
}
