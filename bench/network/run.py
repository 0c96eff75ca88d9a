"""Time `glacis analyze` on generated networks of 10,000 and 100,000 hosts. Usage: run.py PATH-TO-GLACIS."""

import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "directory"))

from measure import heading, median, row, run

RUNS = 3


def main(glacis: str) -> None:
    """Generate both sizes, analyse them, and print the ratios."""
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        for folder, hosts in ((small, 10_000), (large, 100_000)):
            run(glacis, "generate", "network", folder, "--hosts", hosts, "--findings", 11, "--seed", 7)
        few, many = (median(RUNS, glacis, "analyze", folder, "--json") for folder in (small, large))
        peer = run(sys.executable, HERE / "parse_nessus.py", large / "scan.nessus")

    heading(f"analyze, up to {peer.figures()['findings']:,.0f} findings", "10,000", "100,000")
    row("time", few.seconds, many.seconds, "s", at_most=12)
    row("memory (under 2,000 MB)", few.megabytes, many.megabytes, "MB", at_most=12)
    heading("100,000 hosts", "Glacis", "lxml")
    row("the whole of analyze, beside only reading the scan", many.seconds, peer.seconds, "s")


if __name__ == "__main__":
    main(sys.argv[1])
