"""Measures decoy placement. Needs Go, Debian's coinor-cbc, and highspy; docs/decoys.md has the results.

agree    the optimum beside CBC's and HiGHS's on small seeded programs
speed    the time beside theirs on large ones
capture  capture rates on the tiered MulVAL cases and on generated estates; further flags go to "glacis simulate"
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import highspy  # type: ignore[import-untyped,import-not-found,unused-ignore]

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Result:
    objective: float
    seconds: float
    proved: bool

    def __str__(self) -> str:
        return f"{self.objective:.5f} in {1000 * self.seconds:.1f} ms{'' if self.proved else ' (stopped)'}"


def run(*command: object) -> str:
    return subprocess.run([str(part) for part in command], cwd=ROOT, check=True, capture_output=True, text=True).stdout


def ours(*command: object) -> Result:
    answer = json.loads(run(*command))
    return Result(answer["objective"], answer["solve_seconds"], answer["gap"] == 0)


def cbc(lp: Path, limit: float) -> Result:
    """The time is CBC's own for the solve, without starting and reading."""
    out = run("cbc", lp, "seconds", limit, "increment", 1e-8, "solve")
    value, seconds = re.search(r"Objective value:\s+(\S+)", out), re.search(r"Time \(Wallclock seconds\):\s+(\S+)", out)
    return Result(float(value[1]) if value else 0, float(seconds[1]) if seconds else limit, "Optimal solution found" in out)


def highs(lp: Path, limit: float, gap: float) -> Result:
    solver = highspy.Highs()  # type: ignore[no-untyped-call,unused-ignore]
    for option, value in {"output_flag": False, "time_limit": float(limit), "mip_rel_gap": gap}.items():
        solver.setOptionValue(option, value)
    solver.readModel(str(lp))
    began = time.perf_counter()
    solver.run()
    seconds = time.perf_counter() - began
    return Result(solver.getInfo().objective_function_value, seconds, solver.getModelStatus() == highspy.HighsModelStatus.kOptimal)


def agree(args: argparse.Namespace, work: Path) -> None:
    lp, differing = work / "p.lp", 0
    for seed in range(args.count):
        shape = {"places": 30 + seed % 5 * 15, "paths": 50 + seed % 7 * 15, "length": 3 + seed % 3, "budget": 1 + seed % 13,
                 "required": seed % 8, "skew": 1 + seed % 4 / 2, "cost": [0, 0.001, 0.03][seed // 3 % 3], "seed": seed}
        results = [ours(args.bin / "solve", f"-lp={lp}", *(f"-{k}={v}" for k, v in shape.items())), cbc(lp, 60), highs(lp, 60, 0.0)]
        if not all(r.proved and abs(r.objective - results[0].objective) < 1e-6 for r in results):
            differing += 1
            print(shape, *results)
    print(f"{args.count - differing} of {args.count} programs have the same proved optimum in all three")


def speed(args: argparse.Namespace, work: Path) -> None:
    lp, limit = work / "p.lp", f"{args.limit / 10}s"

    def compare(name: str, result: Result) -> None:
        peers = [cbc(lp, args.limit), highs(lp, args.limit, 1e-4)]  # HiGHS's own default gap
        print(f"| {name} | {result} | {peers[0]} | {peers[1]} | {min(p.seconds for p in peers) / result.seconds:.0f}x |", flush=True)

    print("| Program | Glacis | CBC | HiGHS | Faster peer / Glacis |")
    for budget in (4, 20):
        for name, shape in {"2,000 paths, a few hubs": "-places=2000 -paths=2000 -skew=3", "5,000 paths, a few hubs": "-places=2000 -paths=5000 -skew=3",
                            "2,000 paths, 200 even hubs": "-places=200 -paths=2000"}.items():
            compare(f"{name}, budget {budget}",
                    ours(args.bin / "solve", *shape.split(), f"-budget={budget}", f"-limit={limit}", f"-lp={lp}", f"-seed={args.seed}"))
        compare(f"tiered-1000, budget {budget}",
                ours(*imported(args, work, "tiered-1000"), "decoys", "--json", f"--budget={budget}", f"--time-limit={limit}", f"--lp={lp}"))


def imported(args: argparse.Namespace, work: Path, case: str) -> list[object]:
    """Returns the command for a workspace that holds a MulVAL case, or the generated "estate-USERS-SEED"."""
    glacis: list[object] = [args.bin / "glacis", "-w", work / case]
    if case.startswith("estate"):
        _, users, seed = case.split("-")
        source = work / f"{case}-files"
        run(*glacis, "generate", "estate", source, "--users", users, "--seed", seed)
    else:
        source = next((args.data.resolve() / "network/mulval" / case).glob("input.P*"))
    run(*glacis, "import", source)
    return glacis


def capture(args: argparse.Namespace, work: Path) -> None:
    methods = ["dynamic", "static", "betweenness", "betweenness_fixed", "shortest_path", "shortest_path_fixed", "random", "hindsight"]
    print("| Case | Intruder |", " | ".join(methods), "|")
    for case in ("tiered-240", "tiered-1000", "estate-1000-101", "estate-5000-102", "estate-20000-103"):
        glacis = imported(args, work, case)
        trials: list[dict[str, Any]] = json.loads(run(*glacis, "simulate", "--json", "--no-sweeps", "--episodes=2000", *args.flags))["trials"]
        for trial in trials:
            rates = {m["method"]: f"{100 * m['capture_rate']:.1f}" for m in trial["methods"]}
            print(f"| {case} | {trial['intruder']} |", " | ".join(rates.get(m, "") for m in methods), "|", flush=True)


def main() -> None:
    tasks = {"agree": agree, "speed": speed, "capture": capture}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="folder of the published data sets")
    parser.add_argument("--bin", type=Path, help="folder with glacis and solve already built")
    parser.add_argument("--count", type=int, default=300, help="programs for agree")
    parser.add_argument("--limit", type=float, default=5, help="seconds for each peer; Glacis gets a tenth")
    parser.add_argument("--seed", type=int, default=7, help="of the programs for speed")
    args, args_left = parser.parse_known_args()
    args.flags = args_left
    with tempfile.TemporaryDirectory() as folder:
        if args.bin is None:
            args.bin = Path(folder) / "bin"
            run("go", "build", "-o", f"{args.bin}/", "./cmd/glacis", "./bench/decoy/solve")
        tasks[args.task](args, Path(folder))


if __name__ == "__main__":
    main()
