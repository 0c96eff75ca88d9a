"""Times Glacis's engine beside PyTorch Geometric, on the same data, weights and number of threads.

Run it on Linux from the repository's root: python bench/nn/compare.py [--nodes N...] [--only CASE...]
It needs torch, torch-geometric, numpy, Go, and a C++ compiler for torch.compile.
"""

import argparse
import json
import multiprocessing
import re
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import models
import numpy as np
import torch
import torch._dynamo
import torch.nn.functional as F
from layout import weights_of

T = TypeVar("T")

WARM_UP = 2
PRODUCTS = [(256, 256, 256), (1024, 1024, 1024), (2048, 2048, 2048), (100_000, 64, 64)]


@dataclass
class Run:
    seconds: float  # the median step
    loss: float  # in the last step of the warm-up, so after an update
    status: tuple[str, str]  # /proc/self/status before the data was made, and at the end

    def peak(self) -> float:
        return megabytes(self.status[1], "VmHWM")

    def added(self) -> float:
        """Return the peak without program code and without what merely loading the libraries takes."""
        return self.peak() - megabytes(self.status[1], "RssFile") - megabytes(self.status[0], "RssAnon")


def megabytes(status: str, field: str) -> float:
    return int(re.findall(field + r":\s*(\d+)", status)[0]) / 1024


def measure(prepare: Callable[[], Callable[[], float]], seconds: float) -> Run:
    before = Path("/proc/self/status").read_text()
    step = prepare()
    loss = [step() for _ in range(WARM_UP)][-1]
    times: list[float] = []
    while seconds > 0 and (len(times) < 3 or sum(times) < seconds):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return Run(statistics.median(times or [float("nan")]), loss, (before, Path("/proc/self/status").read_text()))


def train_peer(model: str, nodes: int, mode: str, folder: Path, seconds: float) -> Run:
    def prepare() -> Callable[[], float]:
        data, network = load(folder, nodes), models.build(model)
        inputs = models.arguments(model, data, csr=mode == "csr")
        optimiser = torch.optim.Adam([w for w in network.parameters() if w.requires_grad], lr=0.01, fused=True)

        def forward() -> torch.Tensor:
            return F.cross_entropy(network(*inputs), data.labels)

        if mode == "compiled":
            with torch.no_grad():
                forward()  # fills GCNConv's cache, so that the graph is compiled once
        run = torch.compile(forward, dynamic=False) if mode == "compiled" else forward

        def step() -> float:
            optimiser.zero_grad()
            loss = run()
            loss.backward()
            optimiser.step()
            return float(loss.item())

        return step

    return measure(prepare, seconds)


def multiply_peer(m: int, k: int, n: int, seconds: float) -> Run:
    def prepare() -> Callable[[], float]:
        a, b, c = torch.rand(m, k), torch.rand(k, n), torch.empty(m, n)
        return lambda: float(torch.mm(a, b, out=c)[0, 0])

    return measure(prepare, seconds)


def save(model: str, nodes: int, folder: Path) -> None:
    data = models.generate(model, nodes)
    arrays = {"x": data.x, "from": data.edges[0], "to": data.edges[1], "kind": data.kind, "labels": data.labels}
    for name, layer in models.build(model).named_children():
        arrays |= {name + suffix: weight for suffix, weight in weights_of(layer).items()}
    for name, array in arrays.items():
        array.numpy().astype("<f4" if array.is_floating_point() else "<i4").tofile(folder / name)


def load(folder: Path, nodes: int) -> models.Data:
    def numbers(name: str) -> torch.Tensor:
        return torch.from_numpy(np.fromfile(folder / name, "<i4")).long()

    x = torch.from_numpy(np.fromfile(folder / "x", "<f4")).view(nodes, -1)
    return models.Data(x, torch.stack([numbers("from"), numbers("to")]), numbers("kind"), numbers("labels"))


def apart(function: Callable[..., T], *args: object) -> T:
    """Call a function in a process of its own, so that it has its own peak of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *args).result()


def glacis(program: Path, seconds: float, *args: object) -> Run:
    command = [str(arg) for arg in (program, f"-time={seconds}s", *args)]
    return Run(**json.loads(subprocess.check_output(command)))


def compare_training(program: Path, model: str, nodes: int, folder: Path, seconds: float) -> None:
    apart(save, model, nodes, folder)
    ours = glacis(program, seconds, model, folder)
    print(f"{model}, {nodes:,} nodes")
    print(
        f"  glacis   {ours.seconds * 1e3:8.2f} ms        {ours.added():6.0f} MB added       {ours.peak():6.0f} MB peak"
    )
    for mode in ["default", "compiled"] + ["csr"] * (model in models.WITH_CSR):
        peer = apart(train_peer, model, nodes, mode, folder, seconds)
        if abs(peer.loss - ours.loss) > 2e-4 * peer.loss:
            raise SystemExit(f"{mode} computes a different model: loss {peer.loss}, against {ours.loss}")
        print(
            f"  {mode:8} {peer.seconds * 1e3:8.2f} ms {peer.seconds / ours.seconds:5.1f}x"
            f" {peer.added():6.0f} MB added {peer.added() / ours.added():4.1f}x"
            f" {peer.peak():6.0f} MB peak {peer.peak() / ours.peak():4.1f}x",
            flush=True,
        )


def compare_products(program: Path, seconds: float) -> None:
    for m, k, n in PRODUCTS:
        ours, peer = glacis(program, seconds, "gemm", f"{m}x{k}x{n}"), apart(multiply_peer, m, k, n, seconds)
        work = 2e-9 * m * k * n
        print(
            f"gemm {m}x{k}x{n}: glacis {work / ours.seconds:.0f} GFLOP/s, torch {work / peer.seconds:.0f},"
            f" {peer.seconds / ours.seconds:.2f}x",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["gemm", *models.MODELS]
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--nodes", nargs="+", type=int, default=[2000, 100_000])
    parser.add_argument("--seconds", type=float, default=0.7, help="for each timing; 0 only fills the compiler's cache")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = folder / "step"
        subprocess.run(["go", "build", "-o", program, "./bench/nn/step"], check=True)
        for case in args.only:
            if case == "gemm":
                compare_products(program, args.seconds)
                continue
            for nodes in args.nodes:
                compare_training(program, case, nodes, folder, args.seconds)


if __name__ == "__main__":
    main()
