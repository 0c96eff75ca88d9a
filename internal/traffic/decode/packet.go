package decode

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/ip4defrag"
	"github.com/gopacket/gopacket/layers"

	"glacis/internal/traffic"
)

// Link is the kind of header that a recorded packet starts with.
type Link = layers.LinkType

// rawIP is the number that files use for layers.LinkTypeRaw, whose own differs between systems.
const rawIP Link = 101

// Understands reports whether packets of this link type can be decoded.
func Understands(link Link) bool {
	return slices.Contains([]Link{layers.LinkTypeEthernet, layers.LinkTypeNull, layers.LinkTypeLoop, layers.LinkTypeLinuxSLL,
		layers.LinkTypeLinuxSLL2, rawIP, 12, 14, layers.LinkTypeIPv4, layers.LinkTypeIPv6}, link)
}

// headers are those of the packet at hand. Checksums are not checked: a recording host leaves its own to its card.
type headers struct {
	ethernet layers.Ethernet
	arp      layers.ARP
	ip4      layers.IPv4
	ip6      layers.IPv6
	gre      layers.GRE
	tcp      layers.TCP
	udp      layers.UDP
	dns      layers.DNS

	cut     bool // the recording lacks the packet's end
	tunnels int  // how many the packet has been taken out of

	fragments     *ip4defrag.IPv4Defragmenter
	fragmentBytes int
}

const (
	maxTunnels       = 4
	maxFragmentBytes = 8 << 20
)

var (
	big    = binary.BigEndian
	little = binary.LittleEndian
	silent = gopacket.NilDecodeFeedback
)

// link decodes a packet from its first byte. It and those it calls report whether the headers made sense.
func (d *Decoder) link(link Link, data []byte) bool {
	d.tunnels = 0
	switch link {
	case layers.LinkTypeEthernet:
		return d.network(layers.EthernetTypeTransparentEthernetBridging, data)
	case layers.LinkTypeNull, layers.LinkTypeLoop:
		return len(data) >= 4 && d.ip(data[4:])
	case layers.LinkTypeLinuxSLL:
		return len(data) >= 16 && d.network(layers.EthernetType(big.Uint16(data[14:])), data[16:])
	case layers.LinkTypeLinuxSLL2:
		return len(data) >= 20 && d.network(layers.EthernetType(big.Uint16(data)), data[20:])
	}
	return Understands(link) && d.ip(data)
}

func (d *Decoder) network(kind layers.EthernetType, data []byte) bool {
	for {
		switch kind {
		case layers.EthernetTypeTransparentEthernetBridging:
			if d.ethernet.DecodeFromBytes(data, silent) != nil {
				return false
			}
			kind, data = d.ethernet.EthernetType, d.ethernet.Payload
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, 0x9100:
			if len(data) < 4 {
				return false
			}
			kind, data = layers.EthernetType(big.Uint16(data[2:])), data[4:]
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
			return d.ip(data)
		case layers.EthernetTypeARP:
			return d.resolution(data)
		default:
			return true
		}
	}
}

func (d *Decoder) resolution(data []byte) bool {
	if d.arp.DecodeFromBytes(data, silent) != nil {
		return false
	}
	src, ok := netip.AddrFromSlice(d.arp.SourceProtAddress)
	dst, _ := netip.AddrFromSlice(d.arp.DstProtAddress)
	if ok {
		e := d.begin(traffic.ARP, bare(src), bare(dst), d.arp.Operation == layers.ARPReply, len(data))
		e.Op, e.Function = traffic.Probe, layers.ARPRequest
		d.emit()
	}
	return ok
}

func bare(a netip.Addr) netip.AddrPort { return netip.AddrPortFrom(a, 0) }

func (d *Decoder) ip(data []byte) bool {
	switch {
	case len(data) == 0:
		return false
	case data[0]>>4 == 4:
		return d.ipv4(data)
	}
	return data[0]>>4 == 6 && d.ipv6(data)
}

func (d *Decoder) ipv4(data []byte) bool {
	ip := &d.ip4
	if ip.DecodeFromBytes(data, silent) != nil {
		return false
	}
	missing := max(0, int(ip.Length)-len(data))
	if missing > 0 && !d.cut {
		return false
	}
	if ip.Flags&layers.IPv4MoreFragments != 0 || ip.FragOffset != 0 {
		var err error
		if ip, err = d.defragment(); ip == nil {
			return err == nil
		}
	}
	return d.transport(ip.Protocol, netip.AddrFrom4([4]byte(ip.SrcIP)), netip.AddrFrom4([4]byte(ip.DstIP)), ip.Payload, missing)
}

// defragment returns the whole packet once its last fragment has come.
func (d *Decoder) defragment() (*layers.IPv4, error) {
	if d.cut {
		return nil, nil
	}
	const overhead = 512
	if d.fragmentBytes += len(d.ip4.Payload) + overhead; d.fragments == nil || d.fragmentBytes > maxFragmentBytes {
		d.fragments, d.fragmentBytes = ip4defrag.NewIPv4Defragmenter(), 0
	}
	kept := d.ip4
	kept.SrcIP, kept.DstIP, kept.Payload = slices.Clone(kept.SrcIP), slices.Clone(kept.DstIP), slices.Clone(kept.Payload)
	kept.Flags &^= layers.IPv4DontFragment
	return d.fragments.DefragIPv4WithTimestamp(&kept, d.now)
}

func (d *Decoder) ipv6(data []byte) bool {
	const header = 40
	if d.ip6.DecodeFromBytes(data, silent) != nil {
		return false
	}
	length := header + int(d.ip6.Length)
	missing := max(0, length-len(data))
	if missing > 0 && !d.cut {
		return false
	}
	next, payload := layers.IPProtocol(data[6]), data[header:length-missing]
	for next == layers.IPProtocolIPv6HopByHop || next == layers.IPProtocolIPv6Routing || next == layers.IPProtocolIPv6Destination {
		if len(payload) < 2 || len(payload) < 8+8*int(payload[1]) {
			return false
		}
		next, payload = layers.IPProtocol(payload[0]), payload[8+8*int(payload[1]):]
	}
	return d.transport(next, netip.AddrFrom16([16]byte(d.ip6.SrcIP)), netip.AddrFrom16([16]byte(d.ip6.DstIP)), payload, missing)
}

// transport decodes an IP packet's payload, whose last missing bytes were not recorded.
func (d *Decoder) transport(protocol layers.IPProtocol, src, dst netip.Addr, data []byte, missing int) bool {
	switch protocol {
	case layers.IPProtocolTCP:
		// Options are of no use here, so it is no fault if they alone are cut off or not understood.
		d.tcp.DataOffset = 0
		_ = d.tcp.DecodeFromBytes(data, silent)
		header := 4 * int(d.tcp.DataOffset)
		if header < 20 || header > len(data)+missing {
			return false
		}
		payload := data[min(header, len(data)):]
		d.segment(netip.AddrPortFrom(src, uint16(d.tcp.SrcPort)), netip.AddrPortFrom(dst, uint16(d.tcp.DstPort)),
			segment{d.tcp.Seq, len(data) + missing - header, payload})
		return true
	case layers.IPProtocolUDP:
		if d.udp.DecodeFromBytes(data, silent) != nil {
			return false
		}
		d.datagram(netip.AddrPortFrom(src, uint16(d.udp.SrcPort)), netip.AddrPortFrom(dst, uint16(d.udp.DstPort)), d.udp.Payload)
		return true
	case layers.IPProtocolICMPv4, layers.IPProtocolICMPv6:
		return d.icmp(protocol == layers.IPProtocolICMPv6, src, dst, data)
	case layers.IPProtocolGRE:
		if frame, ok := d.mirrored(data); ok {
			return d.network(layers.EthernetTypeTransparentEthernetBridging, frame)
		}
	}
	e := d.begin(traffic.IP, bare(src), bare(dst), false, len(data))
	e.Op, e.Function = traffic.Data, uint16(protocol)
	d.emit()
	return true
}

// mirrored returns the frame that a switch's remote mirror port (ERSPAN I or II, or plain bridging) wrapped in GRE.
func (d *Decoder) mirrored(data []byte) ([]byte, bool) {
	const erspanHeader = 8
	if d.tunnels++; d.tunnels > maxTunnels || d.gre.DecodeFromBytes(data, silent) != nil {
		return nil, false
	}
	if d.gre.Protocol == layers.EthernetTypeERSPAN && d.gre.SeqPresent {
		return d.gre.Payload[min(erspanHeader, len(d.gre.Payload)):], true
	}
	return d.gre.Payload, d.gre.Protocol == layers.EthernetTypeERSPAN || d.gre.Protocol == layers.EthernetTypeTransparentEthernetBridging
}

func (d *Decoder) icmp(v6 bool, src, dst netip.Addr, data []byte) bool {
	if len(data) < 4 {
		return false
	}
	e := d.begin(traffic.ICMP, bare(src), bare(dst), false, len(data))
	e.Function, e.Sub = uint16(data[0]), uint16(data[1])
	e.Op, e.Response = traffic.ICMPOp(v6, e.Function)
	if solicits := data[0] == layers.ICMPv6TypeNeighborSolicitation; v6 && len(data) >= 24 &&
		(solicits || data[0] == layers.ICMPv6TypeNeighborAdvertisement) {
		e.Protocol, e.Op, e.Response, e.Function = traffic.ARP, traffic.Probe, !solicits, layers.ARPRequest
		if target := bare(netip.AddrFrom16([16]byte(data[8:24]))); solicits {
			e.Dst = target
		} else {
			e.Src = target
		}
	}
	d.emit()
	return true
}
