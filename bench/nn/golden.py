"""Writes what PyTorch and PyTorch Geometric compute for each layer and loss, for the tests of package nn.

Run it from the repository's root: python bench/nn/golden.py
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
import torch_geometric
from layout import TypedSAGE, gradients, single_bias_lstm, weights_of
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, RGCNConv, SAGEConv
from torch_geometric.utils import scatter, softmax

NODES, FEATURES, EDGES, KINDS = 12, 5, 40, 3
SIZES = [6, 1, 5]  # of the groups of rows, or sequences

torch.manual_seed(1)
X = torch.randn(NODES, FEATURES)
# The last node is alone; there is a double loop, and so a repeated edge.
EDGE = torch.cat([torch.randint(NODES - 1, (2, EDGES - 2)), torch.full((2, 2), 3)], dim=1)
KIND = torch.randint(KINDS, (EDGES,))
GROUP = torch.repeat_interleave(torch.tensor(SIZES))
LABELS = torch.randint(-1, FEATURES, (NODES,))

Forward = Callable[[nn.Module, Tensor], Tensor]


def flat(tensor: Tensor) -> list[float]:
    return [float(f"{v:.7g}") for v in tensor.flatten().tolist()]


def named(tensors: dict[str, Tensor]) -> dict[str, list[float]]:
    return {"l" + suffix: flat(tensor) for suffix, tensor in tensors.items()}


def k_max(x: Tensor, k: int) -> Tensor:
    kept = x.gather(0, x.topk(min(k, len(x)), dim=0).indices.sort(dim=0).values)
    return F.pad(kept, (0, 0, 0, k - len(kept)))


def binary(x: Tensor) -> Tensor:
    place = torch.arange(x.numel()).view_as(x)
    weight = (place % 3).float()
    return F.binary_cross_entropy_with_logits(x, (place % 2).float(), weight, reduction="sum") / weight.sum()


def cases() -> dict[str, tuple[nn.Module | None, Forward]]:
    by_kind = [EDGE[:, KIND == k] for k in range(KINDS)]
    class_weights = torch.arange(1.0, FEATURES + 1)
    return {
        "Linear": (nn.Linear(FEATURES, 4), lambda m, x: F.leaky_relu(m(x), 0.1)),
        "Embedding": (nn.Embedding(NODES, 3), lambda m, _: m(EDGE[0])),
        "SAGE": (SAGEConv(FEATURES, 4), lambda m, x: m(x, EDGE).relu()),
        "typed SAGE": (TypedSAGE(FEATURES, 4, KINDS), lambda m, x: m(x, by_kind).tanh()),
        "RGCN": (RGCNConv(FEATURES, 4, KINDS), lambda m, x: m(x, EDGE, KIND)),
        "RGCN with bases": (RGCNConv(FEATURES, 4, KINDS, num_bases=2), lambda m, x: m(x, EDGE, KIND).sigmoid()),
        "widening GCN": (GCNConv(FEATURES, 9), lambda m, x: m(x, EDGE).relu()),
        "narrowing GCN": (GCNConv(FEATURES, 3), lambda m, x: m(x, EDGE).relu()),
        "GAT": (GATConv(FEATURES, 3, heads=2), lambda m, x: F.elu(m(x, EDGE))),
        "LSTM": (single_bias_lstm(FEATURES, 3), lambda m, x: m(x.view(4, -1, FEATURES))[0]),
        "Conv1D": (
            nn.Conv1d(FEATURES, 3, 4, padding="same"),
            lambda m, x: torch.cat([k_max(m(text.T).T.tanh(), 2) for text in x.split(SIZES)]),
        ),
        "pools": (None, lambda _, x: torch.cat([scatter(x, GROUP, reduce=how) for how in ("sum", "mean", "max")])),
        "SoftmaxBy": (None, lambda _, x: softmax(x, GROUP)),
        "Softmax": (None, lambda _, x: x.softmax(dim=1)),
        "Normalize": (None, lambda _, x: F.normalize(x)),
        "edges": (
            None,
            lambda _, x: scatter(
                (x[EDGE[0]] * x.tanh()[EDGE[1]]).sum(dim=1, keepdim=True) * x[EDGE[0]], EDGE[1], dim_size=NODES
            ),
        ),
        "CrossEntropy": (None, lambda _, x: F.cross_entropy(30 * x, LABELS, class_weights, ignore_index=-1)),
        "BinaryCrossEntropy": (None, lambda _, x: binary(30 * x)),
        "MeanSquaredError": (None, lambda _, x: F.mse_loss(x[:6], x[6:])),
        "MarginLoss": (None, lambda _, x: F.margin_ranking_loss(x[:6], x[6:], torch.ones(6, FEATURES), margin=0.5)),
    }


def probe(out: Tensor) -> Tensor:
    """Reduce out to a loss in which every element counts differently, as the Go tests do."""
    return (out.flatten() * torch.sin(3 * torch.arange(out.numel()) + 1)).sum() / out.numel() ** 0.5


def record(layer: nn.Module | None, forward: Forward) -> dict[str, object]:
    for weight in layer.parameters() if layer else []:
        if weight.requires_grad:
            nn.init.uniform_(weight, -1, 1)  # biases start as zeros, which would hide a fault
    x = X.clone().requires_grad_()
    out = forward(layer or nn.Identity(), x)
    probe(out).backward()
    grads = {} if x.grad is None else {"x": flat(x.grad)}
    return {
        "weights": named(weights_of(layer)) if layer else {},
        "output": flat(out),
        "gradients": grads | (named(weights_of(layer, gradients)) if layer else {}),
    }


def adam() -> list[float]:
    """Return X after five clipped steps of AdamW."""
    x = X.clone().requires_grad_()
    optimiser = torch.optim.AdamW([x], lr=0.1, weight_decay=0.2)
    for _ in range(5):
        optimiser.zero_grad()
        probe(x * x).backward()
        nn.utils.clip_grad_norm_([x], 1.2)
        optimiser.step()
    return flat(x)


def main() -> None:
    document = {
        "versions": f"torch {torch.__version__}, torch-geometric {torch_geometric.__version__}",
        "x": flat(X),
        "from": EDGE[0].tolist(),
        "to": EDGE[1].tolist(),
        "kind": KIND.tolist(),
        "sizes": SIZES,
        "labels": LABELS.tolist(),
        "adam": adam(),
        "cases": {name: record(*case) for name, case in cases().items()},
    }
    text = json.dumps(document, separators=(",", ":")).replace('],"', '],\n"').replace('},"', '},\n"')
    Path("internal/nn/testdata/pytorch.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
