// Package capture reads pcap and pcapng. Reading never looks ahead, so a pipe from a running capture gives
// each event as soon as its packet has come.
package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/pcapgo"

	"glacis/internal/traffic"
	"glacis/internal/traffic/decode"
)

// MagicSize is how many bytes Recognise needs.
const MagicSize = 4

// maxPacket is libpcap's own limit, which a file's header cannot raise.
const maxPacket = 256 << 10

const pcapng = "\x0a\x0d\x0d\x0a"

// Recognise reports whether these are the first bytes of a capture.
func Recognise(head []byte) bool {
	return len(head) >= MagicSize && slices.Contains(
		[]string{pcapng, "\xa1\xb2\xc3\xd4", "\xd4\xc3\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x4d\x3c\xb2\xa1"}, string(head[:MagicSize]))
}

// Read decodes a capture. One that ends within a packet, as it does when its writer was killed, is read up to there.
func Read(r *bufio.Reader, sink traffic.Sink) (traffic.Counts, error) {
	d := decode.New(sink)
	err := feed(r, d)
	if err == nil {
		err = d.Flush()
	}
	return d.Counts, err
}

func feed(r *bufio.Reader, d *decode.Decoder) error {
	packets, link, err := open(r)
	if err != nil {
		return fmt.Errorf("the capture's header is damaged: %w", err)
	}
	understood := false
	for n := 1; ; n++ {
		data, info, err := packets.ZeroCopyReadPacketData()
		if err != nil {
			if errors.Is(err, io.ErrUnexpectedEOF) || len(data) > 0 && errors.Is(err, io.EOF) {
				d.Counts.Packets++
				d.Counts.Cut++
			} else if !errors.Is(err, io.EOF) {
				return fmt.Errorf("the capture is damaged at packet %d: %w", n, err)
			}
			if n > 1 && !understood {
				return unsupported(link)
			}
			return nil
		}
		if len(info.AncillaryData) > 0 {
			link = info.AncillaryData[0].(decode.Link)
		} else if n == 1 && !decode.Understands(link) {
			return unsupported(link)
		}
		understood = understood || decode.Understands(link)
		if info.Timestamp.IsZero() {
			return fmt.Errorf("packet %d was recorded without its time", n)
		}
		if err := d.Packet(info.Timestamp, link, data, info.Length); err != nil {
			return err
		}
	}
}

func unsupported(link decode.Link) error {
	return fmt.Errorf("the capture has link type %d; Glacis reads Ethernet, loopback, Linux cooked and raw IP", link)
}

// open reads the file's header. In pcapng each packet brings its own link type.
func open(r *bufio.Reader) (gopacket.ZeroCopyPacketDataSource, decode.Link, error) {
	if magic, _ := r.Peek(MagicSize); bytes.Equal(magic, []byte(pcapng)) {
		packets, err := pcapgo.NewNgReader(r, pcapgo.NgReaderOptions{WantMixedLinkType: true})
		return packets, 0, err
	}
	packets, err := pcapgo.NewReader(r)
	if err != nil {
		return nil, 0, err
	}
	packets.SetSnaplen(maxPacket)
	return packets, packets.LinkType(), nil
}
