"""Time an epoch on the paper's setting: Glacis beside the paper's dense formulation in PyTorch.

    python bench/path/epoch.py GLACIS [--batches N]

Both get the same 1,033 generated estates with one path each, train on four fifths of them, and use every core.
Glacis is timed with its three physics losses and its validation pass. PyTorch is timed without either, and its
tensors are built and normalised before the clock starts, all of which favours it.
"""

import argparse
import gzip
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

NODES, KINDS, FEATURES, BATCH, ESTATES, EPOCHS = 361, 16, 20, 64, 1033, 10
TRAINING = ESTATES * 4 // 5


class DenseSAGE(nn.Module):
    """Equation 1 of the paper: a batched product with the adjacency matrix of each kind of edge."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.kinds = nn.Parameter(torch.ones(KINDS, 1, 1))
        self.linear = nn.Linear(2 * inputs, outputs)

    def forward(self, adjacency: Tensor, x: Tensor) -> Tensor:
        around = torch.stack([w * torch.bmm(a, x) for w, a in zip(self.kinds, adjacency, strict=True)]).mean(0)
        return nn.functional.dropout(self.linear(torch.cat([x, around], -1)).relu(), 0.2)


class DenseNetwork(nn.Module):
    def __init__(self, width: int, hidden: list[int]) -> None:
        super().__init__()
        self.first, self.second = DenseSAGE(FEATURES, width), DenseSAGE(width, width)
        layers: list[nn.Module] = []
        for inputs, outputs in zip([width, *hidden], hidden, strict=False):
            layers += [nn.Linear(inputs, outputs), nn.ReLU()]
        self.head = nn.Sequential(*layers, nn.Linear(hidden[-1], NODES))

    def forward(self, adjacency: Tensor, x: Tensor) -> Tensor:
        return self.head(self.second(adjacency, self.first(adjacency, x)))


def tensors(folder: Path, examples: list[dict[str, Any]]) -> tuple[Tensor, Tensor, Tensor]:
    adjacency = torch.zeros(KINDS, len(examples), NODES, NODES)
    features, labels = torch.zeros(len(examples), NODES, FEATURES), torch.zeros(len(examples), NODES, NODES)
    edge_kinds: dict[str, int] = {}
    node_kinds: dict[str, int] = {}
    for i, example in enumerate(examples):
        graph = json.loads(gzip.decompress((folder / example["estate"]).read_bytes()))["graph"]
        by_id = {node["id"]: n for n, node in enumerate(graph["nodes"])}
        by_name = {node["properties"]["name"]: n for n, node in enumerate(graph["nodes"])}
        kinds = [edge_kinds.setdefault(e["kind"], len(edge_kinds)) for e in graph["edges"]]
        starts, ends = ([by_id[e[end]["value"]] for e in graph["edges"]] for end in ("start", "end"))
        adjacency[kinds, i, starts, ends] = 1
        columns = [2 + node_kinds.setdefault(n["kinds"][0], len(node_kinds)) for n in graph["nodes"]]
        features[i, list(range(NODES)), columns] = 1
        path = [by_name[name] for name in example["path"]]
        features[i, [path[0], path[-1]], [0, 1]] = 1
        labels[i, path[:-1], path[1:]] = 1
    return adjacency.div_(adjacency.sum(-1, keepdim=True).clamp(min=1)), features, labels


def dense_epochs(folder: Path, batches: int, networks: list[DenseNetwork]) -> list[float]:
    """Returns each network's seconds for an epoch, scaled up if fewer batches are run. The first batch warms up."""
    examples = [json.loads(line) for line in (folder / "examples.jsonl").read_text().splitlines()]
    optimisers = [torch.optim.Adam(network.parameters()) for network in networks]
    seconds = [0.0] * len(networks)
    for batch in range(batches + 1):
        adjacency, features, labels = tensors(folder, examples[batch * BATCH :][:BATCH])
        mask = ((labels > 0) | (torch.rand_like(labels) < 1e-3)).float()
        for i, (network, optimiser) in enumerate(zip(networks, optimisers, strict=True)):
            began = time.perf_counter()
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(network(adjacency, features), labels, mask).backward()
            optimiser.step()
            seconds[i] += (time.perf_counter() - began) * (batch > 0)
    return [s * TRAINING / (batches * BATCH) for s in seconds]


def glacis_epoch(glacis: str, folder: Path) -> float:
    """Times the paper's network between the lines of progress that begin and end its training."""
    command = [glacis, "train", "path", "-w", str(folder / "workspace"), "--examples", str(folder / "examples.jsonl")]
    command += ["--method", "paper", "--epochs", str(EPOCHS)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        stages = [(line, time.perf_counter()) for line in run.stderr or []]
    if run.returncode != 0:
        raise SystemExit(stages[-1][0])
    at = next(i for i, (line, _) in enumerate(stages) if line.startswith("Training: Paper"))
    return (stages[at + 1][1] - stages[at][1]) / EPOCHS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glacis")
    parser.add_argument("--batches", type=int, default=13, choices=range(1, 14), help="to time in PyTorch; 13 is all")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([args.glacis, "generate", "intrusions", name, "--paths", "1"], check=True)
        ours = glacis_epoch(args.glacis, Path(name))
        peers = dense_epochs(Path(name), args.batches, [DenseNetwork(128, [512] * 4), DenseNetwork(32, [64, 32])])
    print(f"Glacis: {ours:.3f} s an epoch")
    for title, seconds in zip(["the paper's widths", "Glacis's widths"], peers, strict=True):
        print(f"PyTorch, dense, {title}: {seconds:.1f} s, {seconds / ours:.0f} times as long")


if __name__ == "__main__":
    main()
