package traffic

import "strconv"

// function is one of a protocol's codes.
type function struct {
	name string
	op   Op
}

// UnnamedException is the Exception of a refusal that gave no code, or none that is known.
const UnnamedException = 0xffff

// ModbusDeviceIdentification is the Sub of function 43 that asks what a device is.
const ModbusDeviceIdentification = 14

var modbusFunctions = [...]function{
	1: {"Read Coils", Read}, 2: {"Read Discrete Inputs", Read}, 3: {"Read Holding Registers", Read},
	4: {"Read Input Registers", Read}, 5: {"Write Single Coil", Write}, 6: {"Write Single Register", Write},
	7: {"Read Exception Status", Diagnose}, 8: {"Diagnostics", Diagnose}, 11: {"Get Comm Event Counter", Diagnose},
	12: {"Get Comm Event Log", Diagnose}, 15: {"Write Multiple Coils", Write}, 16: {"Write Multiple Registers", Write},
	17: {"Report Slave ID", Identify}, 20: {"Read File Record", Read}, 21: {"Write File Record", Write},
	22: {"Mask Write Register", Write}, 23: {"Read/Write Multiple Registers", Write}, 24: {"Read FIFO Queue", Read},
	43: {"Encapsulated Interface Transport", Identify},
}

func functionsOf(p Protocol) []function {
	if p == Modbus {
		return modbusFunctions[:]
	}
	return nil
}

func lookUp(p Protocol, code, sub uint16) function {
	switch {
	case p == Modbus && code == 8 && sub == 1:
		return function{"Restart Communications", Control}
	case p == Modbus && code == 8 && sub == 4:
		return function{"Force Listen Only Mode", Control}
	case p == Modbus && code == 43 && sub == ModbusDeviceIdentification:
		return function{"Read Device Identification", Identify}
	}
	if table := functionsOf(p); int(code) < len(table) && table[code].name != "" {
		return table[code]
	}
	return function{op: Unknown}
}

// OpOf returns what a function of an industrial protocol does.
func OpOf(p Protocol, code, sub uint16) Op { return lookUp(p, code, sub).op }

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
