// Package traffic is what a plant's network says, whichever way it was recorded: a stream of events, each a message
// of an industrial protocol or a bare packet of the kind that scans consist of. A capture, a Zeek log and a SWaT
// table give the same events, so nothing above this package knows a byte layout. Events are pushed to a Sink and
// reused, so a stream of any length takes no more memory than a short one.
package traffic

import (
	"net/netip"
	"slices"
	"strconv"
	"time"
)

// Sink is given each event in the order of the input. The event, its Tags and their Values are overwritten by the
// next one; its strings may be kept. An error ends the reading, and is returned by it.
type Sink func(*Event) error

// Event is one message, or one packet that carries no message of a known protocol. A TCP segment that only
// acknowledges, or only repeats what was seen, is no event.
type Event struct {
	Time time.Time // in UTC: that of the packet which completed the message
	// Src sent this very message, so in a response it is the server. ARP and ICMP have port 0.
	Src, Dst netip.AddrPort
	Protocol Protocol
	UDP      bool // carried by UDP rather than TCP
	Op       Op
	// Response is set for whatever a server sends, asked or not. It has the Function and Op of its request.
	Response bool
	// Function is the protocol's own code, without the bit that marks a response or an exception: the Modbus or DNP3
	// function, the CIP service, the EtherNet/IP command, the S7 function, the IEC 104 type or the ICMP type.
	Function uint16
	// Sub refines Function: the Modbus diagnostic or MEI type, the CIP class, the S7 subfunction, the IEC 104 cause.
	Sub uint16
	// Exception is the protocol's code for a refusal, and 0 if there was none.
	Exception uint16
	Unit      uint16 // the Modbus unit, the DNP3 outstation or the IEC 104 common address
	Sequence  uint32 // what ties a response to its request, such as the Modbus transaction
	Size      int    // of the message in bytes; 0 where a log does not say
	Malformed bool   // the message was framed rightly, but its body contradicts its function
	Tags      []Tag
	// Text is the name asked for in DNS, or what a device says it is in a response to Identify.
	Text string
}

// Client is the end that asks.
func (e *Event) Client() netip.AddrPort {
	if e.Response {
		return e.Dst
	}
	return e.Src
}

// Server is the end that is asked, and that holds the tags.
func (e *Event) Server() netip.AddrPort {
	if e.Response {
		return e.Src
	}
	return e.Dst
}

// Clone returns a copy that outlasts the call of a Sink.
func (e *Event) Clone() Event {
	c := *e
	c.Tags = nil
	for _, t := range e.Tags {
		t.Values = slices.Clone(t.Values)
		c.Tags = append(c.Tags, t)
	}
	return c
}

// Tag is a run of Count consecutive points in the server's memory. A response has the tags of its request.
type Tag struct {
	// Name is a symbolic tag ("HMI_LIT101") or an area of memory ("holding", "coil", "DB1", "analog_input").
	Name    string
	Address uint32 // of the first point within Name
	Count   int
	// Values are those that this message carries, from Address on: none in a request to read. They may be NaN.
	Values   []float64
	Symbolic bool // Name alone is the first point's name
	Written  bool // the request sets these points
}

// Point names the i-th point of the run: "holding[40]", "HMI_LIT101".
func (t *Tag) Point(i int) string {
	at := uint64(t.Address) + uint64(i)
	if t.Symbolic && at == 0 {
		return t.Name
	}
	return t.Name + "[" + strconv.FormatUint(at, 10) + "]"
}

// Protocol is the innermost protocol that was understood.
type Protocol uint8

// The protocols. Those from Modbus on are industrial.
const (
	ARP  Protocol = iota // and IPv6 neighbour discovery
	ICMP                 // of IPv4 or IPv6
	IP                   // neither TCP, UDP nor ICMP; Function is the IP protocol number
	TCP
	UDP
	DNS
	Modbus
	ENIP // an EtherNet/IP message that carries no CIP request or reply
	CIP
	DNP3
	S7
	IEC104
	Protocols // how many there are
)

var protocolNames = [Protocols]string{"ARP", "ICMP", "IP", "TCP", "UDP", "DNS", "Modbus", "EtherNet/IP", "CIP", "DNP3", "S7", "IEC 104"}

func (p Protocol) String() string { return protocolNames[p] }

// Industrial reports whether the protocol is one that controllers speak.
func (p Protocol) Industrial() bool { return p >= Modbus }

// Op is what an event does, in words that fit every protocol.
type Op uint8

// The operations. Those up to Data are bare packets.
const (
	Probe       Op = iota // an ARP request or a ping; as a Response, its answer
	Open                  // SYN; as a Response, SYN-ACK
	Close                 // FIN
	Reset                 // RST; as a Response to Open, a closed port
	Unreachable           // an ICMP error
	Data                  // the payload of a protocol that is not decoded
	Session               // setting up, keeping alive, confirming
	Read
	Write    // of a value or an output
	Control  // of the device itself: stop, start, restart, listen only, set the clock, silence reports
	Diagnose // counters, status and echoes
	Identify // what the device is, and what it holds
	Program  // its logic or files, in either direction
	Unknown  // a function that the protocol's standard does not define
	Ops      // how many there are
)

var opNames = [Ops]string{"probe", "open", "close", "reset", "unreachable", "data", "session", "read", "write", "control",
	"diagnose", "identify", "program", "unknown"}

func (o Op) String() string { return opNames[o] }

// Changes reports whether the operation can change what a controller does.
func (o Op) Changes() bool { return o == Write || o == Control || o == Program }
