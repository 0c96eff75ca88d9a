package traffic

import "strconv"

// function is one of a protocol's codes.
type function struct {
	name string
	op   Op
}

// UnnamedException is the Exception of a refusal that gave no code, or none that is known.
const UnnamedException = 0xffff

// Codes that have a meaning of their own to those who read or write events.
const (
	ModbusDeviceIdentification = 14 // the Sub of function 43 that asks what a device is
	CIPMultipleService         = 0x0a
	CIPReadTag                 = 0x4c
	CIPWriteTag                = 0x4d
	CIPUnconnectedSend         = 0x52 // to the connection manager; to any other class it reads a tag in fragments
	CIPConnectionManager       = 6
	DNP3Response               = 129
	DNP3Unsolicited            = 130
	S7UserData                 = 0x40 // is added to the group of a user-data function, as Zeek does
)

var functions = [Protocols][]function{
	Modbus: {
		1: {"Read Coils", Read}, 2: {"Read Discrete Inputs", Read}, 3: {"Read Holding Registers", Read},
		4: {"Read Input Registers", Read}, 5: {"Write Single Coil", Write}, 6: {"Write Single Register", Write},
		7: {"Read Exception Status", Diagnose}, 8: {"Diagnostics", Diagnose}, 11: {"Get Comm Event Counter", Diagnose},
		12: {"Get Comm Event Log", Diagnose}, 15: {"Write Multiple Coils", Write}, 16: {"Write Multiple Registers", Write},
		17: {"Report Slave ID", Identify}, 20: {"Read File Record", Read}, 21: {"Write File Record", Write},
		22: {"Mask Write Register", Write}, 23: {"Read/Write Multiple Registers", Write}, 24: {"Read FIFO Queue", Read},
		43: {"Encapsulated Interface Transport", Identify},
	},
	ENIP: {
		0: {"NOP", Session}, 4: {"List Services", Identify}, 0x63: {"List Identity", Identify}, 0x64: {"List Interfaces", Identify},
		0x65: {"Register Session", Session}, 0x66: {"Unregister Session", Session}, 0x6f: {"Send RR Data", Session}, 0x70: {"Send Unit Data", Session},
	},
	CIP: {
		1: {"Get Attributes All", Read}, 2: {"Set Attributes All", Write}, 3: {"Get Attribute List", Read}, 4: {"Set Attribute List", Write},
		5: {"Reset", Control}, 6: {"Start", Control}, 7: {"Stop", Control}, 8: {"Create", Program}, 9: {"Delete", Program},
		CIPMultipleService: {"Multiple Service Packet", Session}, 0x0d: {"Apply Attributes", Write}, 0x0e: {"Get Attribute Single", Read},
		0x10: {"Set Attribute Single", Write}, 0x11: {"Find Next Object Instance", Identify}, 0x15: {"Restore", Program}, 0x16: {"Save", Program},
		0x17: {"No Operation", Session}, 0x18: {"Get Member", Read}, 0x19: {"Set Member", Write}, 0x4b: {"Execute PCCC", Read},
		CIPReadTag: {"Read Tag", Read}, CIPWriteTag: {"Write Tag", Write}, 0x4e: {"Read Modify Write Tag", Write},
		0x52: {"Read Tag Fragmented", Read}, 0x53: {"Write Tag Fragmented", Write}, 0x55: {"Get Instance Attribute List", Identify},
	},
	DNP3: {
		0: {"Confirm", Session}, 1: {"Read", Read}, 2: {"Write", Write}, 3: {"Select", Write}, 4: {"Operate", Write},
		5: {"Direct Operate", Write}, 6: {"Direct Operate NR", Write}, 7: {"Immed Freeze", Read}, 8: {"Immed Freeze NR", Read},
		9: {"Freeze Clear", Write}, 10: {"Freeze Clear NR", Write}, 11: {"Freeze At Time", Read}, 12: {"Freeze At Time NR", Read},
		13: {"Cold Restart", Control}, 14: {"Warm Restart", Control}, 15: {"Initialize Data", Control}, 16: {"Initialize Appl", Control},
		17: {"Start Appl", Control}, 18: {"Stop Appl", Control}, 19: {"Save Config", Program}, 20: {"Enable Unsolicited", Session},
		21: {"Disable Unsolicited", Control}, 22: {"Assign Class", Control}, 23: {"Delay Measure", Diagnose}, 24: {"Record Current Time", Diagnose},
		25: {"Open File", Program}, 26: {"Close File", Program}, 27: {"Delete File", Program}, 28: {"Get File Info", Identify},
		29: {"Authenticate File", Session}, 30: {"Abort File", Program}, 31: {"Activate Config", Program}, 32: {"Authenticate Req", Session},
		33: {"Authenticate Err", Session}, DNP3Response: {"Response", Read}, DNP3Unsolicited: {"Unsolicited Response", Read}, 131: {"Authenticate Resp", Session},
	},
	S7: {
		0: {"CPU Services", Session}, 4: {"Read Variable", Read}, 5: {"Write Variable", Write}, 0x1a: {"Request Download", Program},
		0x1b: {"Download Block", Program}, 0x1c: {"Download Ended", Program}, 0x1d: {"Start Upload", Program}, 0x1e: {"Upload", Program},
		0x1f: {"End Upload", Program}, 0x28: {"PLC Control", Control}, 0x29: {"PLC Stop", Control}, 0xf0: {"Setup Communication", Session},
		S7UserData: {"Mode Transition", Diagnose}, S7UserData + 1: {"Programmer Commands", Diagnose}, S7UserData + 2: {"Cyclic Data", Read},
		S7UserData + 3: {"Block Functions", Identify}, S7UserData + 4: {"CPU Functions", Identify}, S7UserData + 5: {"Security", Session},
		S7UserData + 6: {"Block Send", Write}, S7UserData + 7: {"Time Functions", Diagnose},
	},
	IEC104: {
		0: {"Link Control", Session}, 45: {"Single Command", Write}, 46: {"Double Command", Write}, 47: {"Regulating Step Command", Write},
		48: {"Set Point, Normalised", Write}, 49: {"Set Point, Scaled", Write}, 50: {"Set Point, Floating", Write}, 51: {"Bit String Command", Write},
		70: {"End of Initialisation", Session}, 100: {"Interrogation", Read}, 101: {"Counter Interrogation", Read}, 102: {"Read", Read},
		103: {"Clock Synchronisation", Control}, 104: {"Test", Diagnose}, 105: {"Reset Process", Control}, 106: {"Delay Acquisition", Diagnose}, 107: {"Test", Diagnose},
	},
}

func lookUp(p Protocol, code, sub uint16) function {
	switch {
	case p == Modbus && code == 8 && sub == 1:
		return function{"Restart Communications", Control}
	case p == Modbus && code == 8 && sub == 4:
		return function{"Force Listen Only Mode", Control}
	case p == Modbus && code == 43 && sub == ModbusDeviceIdentification:
		return function{"Read Device Identification", Identify}
	case p == CIP && sub == CIPConnectionManager && code >= 0x4e:
		return function{"Connection Management", Session}
	case p == CIP && sub == 1 && (code == 1 || code == 0x0e):
		return function{"Get Identity", Identify}
	case p == S7 && code == S7UserData+7 && (sub == 2 || sub == 4):
		return function{"Set Clock", Control}
	case p == IEC104 && code >= 1 && code <= 40:
		return function{"Monitored Value", Read}
	case p == IEC104 && code >= 58 && code <= 64: // the same commands with a time
		code -= 58 - 45
	case p == IEC104 && code >= 110 && code <= 113:
		return function{"Parameter", Write}
	case p == IEC104 && code >= 120 && code <= 127:
		return function{"File Transfer", Program}
	}
	if table := functions[p]; int(code) < len(table) && table[code].name != "" {
		return table[code]
	}
	return function{op: Unknown}
}

// OpOf returns what a function of an industrial protocol does.
func OpOf(p Protocol, code, sub uint16) Op { return lookUp(p, code, sub).op }

// Functions yields a protocol's codes with their names.
func Functions(p Protocol) func(yield func(uint16, string) bool) {
	return func(yield func(uint16, string) bool) {
		for code, f := range functions[p] {
			if f.name != "" && !yield(uint16(code), f.name) {
				return
			}
		}
	}
}

// FunctionName is the function as the protocol's standard names it, or for a bare packet its operation.
func (e *Event) FunctionName() string {
	if !e.Protocol.Industrial() {
		return e.Op.String()
	}
	if name := lookUp(e.Protocol, e.Function, e.Sub).name; name != "" {
		return name
	}
	return "function " + strconv.Itoa(int(e.Function))
}

// ModbusArea names the table that a Modbus function reads or writes.
func ModbusArea(code uint16) string {
	switch code {
	case 1, 5, 15:
		return "coil"
	case 2:
		return "discrete"
	case 4:
		return "input"
	}
	return "holding"
}

// ICMPOp returns what an ICMP type does, and whether it answers something.
func ICMPOp(v6 bool, kind uint16) (op Op, response bool) {
	switch {
	case v6 && kind == 128, !v6 && (kind == 8 || kind == 13 || kind == 17):
		return Probe, false
	case v6 && kind == 129, !v6 && (kind == 0 || kind == 14 || kind == 18):
		return Probe, true
	case v6 && kind < 128, !v6 && (kind == 3 || kind == 11 || kind == 12):
		return Unreachable, true
	}
	return Data, false
}

// Stops reports whether the event tells a device to stop or to fall silent.
func (e *Event) Stops() bool {
	return e.Op == Control && (e.Protocol == Modbus && e.Sub == 4 || e.Protocol == CIP && e.Function == 7 ||
		e.Protocol == DNP3 && (e.Function == 18 || e.Function == 21) || e.Protocol == S7 && e.Function == 0x29)
}
