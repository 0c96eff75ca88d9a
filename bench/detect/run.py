"""Time capture to alerts beside tshark only decoding. Usage: run.py PATH-TO-GLACIS CAPTURE.pcap."""

import struct
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "directory"))

from measure import heading, median, row, run

PACKETS = 1_000_000
FIELDS = ("frame.time_epoch", "ip.src", "ip.dst", "modbus.func_code", "modbus.reference_num", "cip.service")


def lengthen(capture: Path, longer: Path) -> None:
    """Repeat a little-endian pcap of Ethernet, each time later and from other client ports, so that no segment is a repeat."""
    data, at = capture.read_bytes(), 24
    packets: list[tuple[int, bytes]] = []
    while at < len(data):
        second, _, size = struct.unpack_from("<III", data, at)
        packets.append((second, data[at + 4 : at + 16 + size]))
        at += 16 + size
    span = packets[-1][0] - packets[0][0] + 1
    with longer.open("wb") as out:
        out.write(data[:24])
        for n in range(PACKETS):
            lap, (second, rest) = n // len(packets), packets[n % len(packets)]
            record = bytearray(struct.pack("<I", second + lap * span) + rest)
            if record[28:31] == b"\x08\x00\x45" and record[39] == 6:
                ports = struct.unpack_from(">HH", record, 50)
                struct.pack_into(">HH", record, 50, *(p if p in (502, 44818) else 1024 + (p + 97 * lap) % 40000 for p in ports))
            out.write(record)


def main(glacis: str, capture: str) -> None:
    """Learn the capture as normal, and watch a million packets of it."""
    with tempfile.TemporaryDirectory() as scratch:
        longer = Path(scratch, "long.pcap")
        lengthen(Path(capture), longer)
        run(glacis, "train", "detect", capture, "-w", scratch)
        ours = median(3, glacis, "detect", longer, "-w", scratch, "--json")
        peer = run("tshark", "-n", "-r", longer, "-T", "fields", *(word for field in FIELDS for word in ("-e", field)))
    heading(f"{PACKETS:,} packets", "Glacis", "tshark")
    row("capture to alerts, beside only decoding", ours.seconds, peer.seconds, "s", at_least=10)
    row("memory (under 200 MB)", ours.megabytes, peer.megabytes, "MB")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
