"""Times Glacis with and without as many CVEs as NVD has, made by repeating real records under new ids.

Usage: python3 bench/intel/scale.py GLACIS WORK prepare NVD_FOLDER
       python3 bench/intel/scale.py GLACIS WORK measure NMAP_FILE
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

COPIES = 8


def timed(*command: str | Path) -> tuple[float, int]:
    """Runs a program, and returns its seconds and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss >> 10


def prepare(glacis: str, work: Path, nvd: Path) -> None:
    """Writes the feeds, each copy a century after the last, and a network of 1,000 hosts."""
    (work / "nvd").mkdir(parents=True)
    for feed in nvd.glob("*.json.gz"):
        text = gzip.decompress(feed.read_bytes())
        for copy in range(COPIES):
            renamed = text.replace(b'"CVE-20', b'"CVE-%d' % (20 + copy))
            (work / "nvd" / f"{copy}-{feed.name}").write_bytes(gzip.compress(renamed, 1))
    timed(glacis, "generate", "network", work / "network", "--hosts", "1000")


def measure(glacis: str, work: Path, scan: Path) -> None:
    """Prints the time of the import, and the best of three for each question."""
    for name in ("without", "with"):
        shutil.rmtree(work / name, ignore_errors=True)
        timed(glacis, "-w", work / name, "import", work / "network")
    seconds, peak = timed(glacis, "-w", work / "with", "import", work / "nvd")
    size = (work / "with" / "glacis.db").stat().st_size >> 20
    print(f"import: {seconds:.1f} s, peak {peak} MB, workspace {size} MB")
    questions = {"paths": ["paths"], "analyze": ["analyze", str(scan)]}
    for title, question in questions.items():
        for name in ("without", "with"):
            print(f"{title} {name}: {min(timed(glacis, '-w', work / name, *question) for _ in range(3))[0]:.3f} s")
    for subject in ("CVE-2021-44228", "apache httpd 2.4.29", "CWE-79"):
        print(f"show {subject}: {timed(glacis, '-w', work / 'with', 'intel', 'show', subject)[0]:.3f} s")
    start = time.perf_counter()
    for feed in (work / "nvd").glob("0-*"):
        json.loads(gzip.decompress(feed.read_bytes()))
    print(f"Python's json.loads, one copy times {COPIES}: {COPIES * (time.perf_counter() - start):.1f} s")


if __name__ == "__main__":
    {"prepare": prepare, "measure": measure}[sys.argv[3]](sys.argv[1], Path(sys.argv[2]), Path(sys.argv[4]))
