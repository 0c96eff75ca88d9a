package zeek

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"glacis/internal/table"
	"glacis/internal/traffic"
)

// log is one kind of Zeek's logs.
type log struct {
	name   string
	fields []string // of which a row has one, and no earlier kind's row any
	events func(*reader)
}

func (l log) is(r *row) bool { return slices.ContainsFunc(l.fields, r.has) }

var logs = []log{
	{"", []string{"and_mask", "write_start_address", "read_registers", "conformity_level_code", "szl_id", "block_number", "block_length", "object_type"}, func(*reader) {}},
	{"modbus_detailed", []string{"quantity", "request_values", "response_values", "matched"}, (*reader).modbusDetailed},
	{"modbus", []string{"func"}, (*reader).modbus},
	{"cip", []string{"cip_service_code"}, (*reader).cip},
	{"enip", []string{"enip_command_code"}, (*reader).enip},
	{"dnp3_control", []string{"index_number"}, (*reader).dnp3Control},
	{"dnp3", []string{"fc_request", "fc_reply"}, (*reader).dnp3},
	{"s7comm", []string{"rosctr_code"}, (*reader).s7},
	{"iec104", []string{"info_obj_type", "asdu_type", "type_id"}, (*reader).iec104},
	{"dns", []string{"query"}, (*reader).dns},
	{"conn", []string{"conn_state"}, (*reader).conn},
}

// codes are the functions by their names without case or punctuation.
var codes = sync.OnceValue(func() (all [traffic.Protocols]map[string]uint16) {
	for _, p := range []traffic.Protocol{traffic.Modbus, traffic.DNP3} {
		all[p] = map[string]uint16{}
		for code, name := range traffic.Functions(p) {
			all[p][table.Key(name)] = code
		}
	}
	all[traffic.Modbus]["encapinterfacetransport"] = 43
	return all
})

// code finds a function by Zeek's name for it. One that Zeek does not know is "unknown-65".
func code(p traffic.Protocol, name string) uint16 {
	const undefined = 127
	if code, ok := codes()[p][table.Key(name)]; ok {
		return code
	}
	if n, err := strconv.ParseUint(strings.TrimPrefix(name, "unknown-"), 10, 8); err == nil {
		return uint16(n)
	}
	return undefined
}

func (r *reader) modbusEvent(response bool) *traffic.Event {
	name, refused := strings.CutSuffix(r.text("func"), "_EXCEPTION")
	function, sub := code(traffic.Modbus, name), uint16(0)
	switch detail := strings.ToLower(r.text("request_subfunction_code") + r.text("mei_type")); {
	case function == 43 && !strings.Contains(detail, "canopen"):
		sub = traffic.ModbusDeviceIdentification
	case strings.HasPrefix(detail, "restart"):
		sub = 1
	case strings.HasPrefix(detail, "force listen"):
		sub = 4
	}
	e := r.begin(traffic.Modbus, response, function, sub)
	e.Sequence, e.Unit = r.number("tid"), uint16(max(r.number("unit"), r.number("unit_id")))
	if response && (refused || r.text("exception")+r.text("exception_code") != "") {
		e.Exception = traffic.UnnamedException
	}
	return e
}

// directions returns whether each message in a row is a response. Some versions write a row for each, and some one for both.
func (r *reader) directions() []bool {
	switch said := strings.ToUpper(r.text("pdu_type") + r.text("request_response") + r.text("network_direction") + r.text("direction")); {
	case strings.HasPrefix(said, "REQ"), said == "" && r.text("is_orig") == "T":
		return []bool{false}
	case strings.HasPrefix(said, "RESP"), said == "" && r.text("is_orig") == "F":
		return []bool{true}
	}
	return []bool{false, true}
}

func (r *reader) modbus() {
	if slices.Contains(r.beside, "modbus_detailed") {
		return
	}
	for _, response := range r.directions() {
		r.modbusEvent(response)
		r.emit()
	}
}

func (r *reader) modbusDetailed() {
	for _, response := range r.directions() {
		e := r.modbusEvent(response)
		if r.text("address") != "" && (e.Op == traffic.Read || e.Op == traffic.Write) {
			field := map[bool]string{false: "request_values", true: "response_values"}[response]
			r.numbers = r.numbers[:0]
			for text := range strings.SplitSeq(cmp.Or(r.text(field), r.text("values")), ",") {
				if value, err := strconv.ParseFloat(strings.NewReplacer("T", "1", "F", "0").Replace(text), 64); err == nil {
					r.numbers = append(r.numbers, value)
				}
			}
			count := max(1, int(r.number("quantity")))
			e.Tags = append(e.Tags, traffic.Tag{Name: traffic.ModbusArea(e.Function), Address: r.number("address"), Count: count,
				Values: r.numbers[:min(count, len(r.numbers))], Written: e.Op == traffic.Write})
		}
		r.emit()
	}
}

func (r *reader) cip() {
	e := r.begin(traffic.CIP, r.directions()[0], uint16(r.number("cip_service_code")), uint16(r.number("class_id")))
	e.Sequence, e.Exception = r.number("cip_sequence_count"), uint16(r.number("cip_status_code"))
	if r.text("class_id") != "" && (e.Op == traffic.Read || e.Op == traffic.Write) {
		name := "class " + strconv.Itoa(int(e.Sub))
		for _, field := range []string{"instance_id", "attribute_id"} {
			if r.text(field) != "" {
				name += "/" + strconv.Itoa(int(r.number(field)))
			}
		}
		e.Tags = append(e.Tags, traffic.Tag{Name: name, Count: 1, Symbolic: true, Written: e.Op == traffic.Write})
	}
	r.emit()
}

func (r *reader) enip() {
	if command := uint16(r.number("enip_command_code")); command != 0x6f && command != 0x70 || !slices.Contains(r.beside, "cip") {
		r.begin(traffic.ENIP, r.directions()[0], command, 0)
		r.emit()
	}
}

func (r *reader) dnp3() {
	asked, reply := r.text("fc_request"), r.text("fc_reply")
	function := code(traffic.DNP3, cmp.Or(asked, reply))
	if asked != "" && (function < 3 || function > 6 || !slices.Contains(r.beside, "dnp3_control")) {
		r.begin(traffic.DNP3, false, function, 0)
		r.emit()
	}
	if reply != "" {
		r.begin(traffic.DNP3, true, function, 0).Exception = uint16(r.number("iin") & 7)
		r.emit()
	}
}

func (r *reader) dnp3Control() {
	if function := code(traffic.DNP3, r.text("function_code")); function < traffic.DNP3Response {
		e, on := r.begin(traffic.DNP3, false, function, 0), strings.HasSuffix(r.text("operation_type"), "On")
		if pair := r.text("trip_control_code"); pair == "Close" || pair == "Trip" {
			on = pair == "Close"
		}
		r.numbers = append(r.numbers[:0], map[bool]float64{true: 1}[on])
		e.Tags = append(e.Tags, traffic.Tag{Name: "binary_output", Address: r.number("index_number"), Count: 1, Values: r.numbers, Written: true})
		r.emit()
	}
}

func (r *reader) s7() {
	function, sub := uint16(r.number("function_code")), uint16(0)
	if r.number("rosctr_code") == 7 {
		function, sub = traffic.S7UserData+function&15, uint16(r.number("subfunction_code"))
	}
	e := r.begin(traffic.S7, r.directions()[0], function, sub)
	e.Sequence, e.Exception = r.number("pdu_reference"), uint16(r.number("error_code"))
	r.emit()
}

// iec104 reads the logs of either parser. They name the type of a data unit, or give its number.
func (r *reader) iec104() {
	text := r.text("info_obj_type") + r.text("asdu_type") + r.text("type_id")
	function, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		name := text[strings.LastIndexByte(text, ':')+1:]
		function = map[string]uint64{"C_SC": 45, "C_DC": 46, "C_RC": 47, "C_SE": 50, "C_BO": 51, "C_IC": 100, "C_CI": 101, "C_RD": 102, "C_CS": 103,
			"C_TS": 104, "C_RP": 105}[name[:min(4, len(name))]]
		function = cmp.Or(function, map[string]uint64{"M_": 1, "P_": 110, "F_": 120}[name[:min(2, len(name))]])
	}
	r.begin(traffic.IEC104, r.directions()[0] || function > 0 && function <= 40, uint16(function), 0)
	r.emit()
}

func (r *reader) dns() {
	e := r.begin(traffic.DNS, false, 0, 0)
	e.Op, e.UDP, e.Text = traffic.Data, true, traffic.Printable(strings.ToLower(r.text("query")))
	r.emit()
}

// conn gives how a connection began, from which scans and new flows show.
func (r *reader) conn() {
	p, op := traffic.TCP, traffic.Open
	switch r.text("proto") {
	case "udp":
		p, op = traffic.UDP, traffic.Data
	case "icmp":
		p, op = traffic.ICMP, traffic.Probe
	}
	send := func(response bool, op traffic.Op) {
		e := r.begin(p, response, 0, 0)
		e.Op, e.UDP = op, p == traffic.UDP
		r.emit()
	}
	send(false, op)
	if state := r.text("conn_state"); state == "REJ" {
		send(true, traffic.Reset)
	} else if state != "S0" && state != "SH" && state != "RSTOS0" && (state != "OTH" || r.number("resp_pkts") > 0) {
		send(true, op)
	}
}
