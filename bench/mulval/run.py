"""Times `glacis mulval` beside SWI-Prolog's tabling on the same rules, and checks that both draw the same graph.

    python3 bench/mulval/run.py GLACIS [CASE ...]

A case is flat-N or tiered-N, for N hosts. Inputs are generated; nothing is kept.
"""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
RULES = HERE.parent.parent / "internal/derive/logic/base.P"
SERVICES = [("httpd", 80, "apache"), ("dbd", 5432, "dbuser"), ("smbd", 445, "root"), ("sshd", 22, "root")]


def flat(hosts: int) -> Iterator[str]:
    """Every host reaches every other, and has two remote vulnerabilities and a local one: 8n² + 15n + 3 vertices."""
    yield "attackGoal(execCode(_,_)). attackerLocated(internet). hacl(internet,h0,tcp,80)."
    yield "vulProperty(remote,remoteExploit,privEscalation). vulProperty(local,localExploit,privEscalation)."
    for h in range(hosts):
        yield f"hacl(h{h},_,_,_). vulExists(h{h},local,kernel)."
        for program, port, account in SERVICES[:2]:
            yield f"networkServiceInfo(h{h},{program},tcp,{port},{account}). vulExists(h{h},remote,{program})."


def tiered(hosts: int) -> Iterator[str]:
    """Four tiers, three links from each host, and accounts shared between hosts. The last tier is the goal."""
    draw, size = random.Random(hosts), hosts // 4
    services = [draw.sample(SERVICES, draw.randint(1, 2)) for _ in range(hosts)]
    yield "attackerLocated(internet)."
    for h in range(hosts):
        tier = min(h // size, 3)
        if tier == 0:
            yield f"hacl(internet,h{h},tcp,{services[h][0][1]})."
        if tier == 3:
            yield f"attackGoal(execCode(h{h},_))."
        for other in draw.sample(range(tier * size, min(hosts, (tier + 2) * size)), 3):
            yield f"hacl(h{h},h{other},tcp,{draw.choice(services[other])[1]})."
        flaws = [("kernel", "localExploit")] if draw.random() < 0.3 else []
        for program, port, account in services[h]:
            yield f"networkServiceInfo(h{h},{program},tcp,{port},{account})."
            if draw.random() < (0.25 if program == "sshd" else 0.7):
                flaws.append((program, "remoteExploit"))
        for program, reach in flaws:
            flaw = f"'V-{h}-{program}'"
            yield f"vulExists(h{h},{flaw},{program}). vulProperty({flaw},{reach},privEscalation)."
        if draw.random() < 0.4:
            yield f"hasAccount(u{draw.randrange(hosts // 6)},h{h},{draw.choice(['root', 'user'])})."


@dataclass
class Run:
    cpu: float
    wall: float
    megabytes: float
    finished: bool


def measure(command: list[str], folder: Path, timeout: float) -> Run:
    """Runs a command in a folder that holds only its input."""
    for old in folder.iterdir():
        if old.name != "input.P":
            old.unlink()
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    watch = threading.Timer(timeout, child.kill)
    watch.start()
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    watch.cancel()
    if status != 0 and wall < timeout:
        raise SystemExit(f"{command[0]} failed")
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, status == 0)


def census(folder: Path) -> Counter[bytes]:
    """Counts a graph's arcs, its facts by type and its steps by rule."""
    counts: Counter[bytes] = Counter()
    with (folder / "VERTICES.CSV").open("rb") as vertices, (folder / "ARCS.CSV").open("rb") as arcs:
        counts.update(line.split(b" ")[1] if b'"RULE ' in line else line[-7:] for line in vertices)
        counts[b"arcs"] = sum(1 for _ in arcs)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glacis", type=Path)
    parser.add_argument("cases", nargs="*", default=["flat-100", "flat-500", "tiered-3000", "tiered-10000"])
    parser.add_argument("--flag", default="l", choices=["l", "v"], help="the flag given to glacis mulval")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for Prolog; 0 leaves it out")
    args = parser.parse_args()
    print("| Case | Vertices | Glacis: CPU s | wall s | MB | SWI-Prolog: CPU s | MB | CPU ratio |")
    print("| --- |" + " ---: |" * 7)
    for case in args.cases:
        shape, hosts = case.split("-")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            with (folder / "input.P").open("w") as text:
                text.writelines(line + "\n" for line in {"flat": flat, "tiered": tiered}[shape](int(hosts)))
            runs = [
                measure([str(args.glacis.resolve()), "mulval", f"-{args.flag}", "input.P"], folder, 600)
                for _ in range(3)
            ]
            cpu, ours = statistics.median(r.cpu for r in runs), census(folder)
            row = f"| {case} | {ours.total() - ours[b'arcs']:,} | {cpu:.2f} | {statistics.median(r.wall for r in runs):.2f} "
            row += f"| {max(r.megabytes for r in runs):.0f} |"
            if args.timeout:
                peer = measure(
                    ["swipl", "-O", str(HERE / "peer.pl"), "--", str(RULES), "input.P"], folder, args.timeout
                )
                if peer.finished and census(folder) != ours:
                    raise SystemExit(f"{case}: the graphs differ")
                over = "" if peer.finished else "over "
                row += f" {over}{peer.cpu:.1f} | {over}{peer.megabytes:.0f} | {over}{peer.cpu / cpu:.0f}× |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
