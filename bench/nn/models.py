"""The models that are timed, in PyTorch Geometric. step/models.go has the same ones in Glacis."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from layout import TypedSAGE, single_bias_lstm
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, RGCNConv, SAGEConv, global_mean_pool
from torch_geometric.utils import to_torch_csr_tensor

MODELS = ["sage", "typed-sage", "rgcn", "gcn", "gat", "gcn-lstm"]
# Those that PyTorch Geometric can also run as a sparse matrix product.
WITH_CSR = ["sage", "typed-sage", "gcn", "gcn-lstm"]
FEATURES, HIDDEN, CLASSES, KINDS, BASES, DEGREE = 32, 64, 8, 8, 4, 8
# The GCN-LSTM reads sequences of STEPS graphs of PLANT nodes.
STEPS, PLANT = 10, 50


@dataclass
class Data:
    x: Tensor
    edges: Tensor
    kind: Tensor
    labels: Tensor


def generate(model: str, nodes: int) -> Data:
    """Return a random graph in which a few nodes are hubs and a few kinds of edge are common."""
    torch.manual_seed(nodes)
    count = DEGREE * nodes
    size = PLANT if model == "gcn-lstm" else nodes
    first = torch.arange(count) // (DEGREE * size) * size
    hubs_first = torch.randperm(size)
    edges = first + torch.stack([torch.randint(size, (count,)), hubs_first[(torch.rand(count) ** 2 * size).long()]])
    # A sparse matrix cannot hold an edge twice, and its loops are normalised differently.
    edges = edges[:, edges[0] != edges[1]].unique(dim=1)
    labelled = nodes // (PLANT * STEPS) if model == "gcn-lstm" else nodes
    kind = (torch.rand(edges.shape[1]) ** 2 * KINDS).long()
    return Data(torch.randn(nodes, FEATURES), edges, kind, torch.randint(CLASSES, (labelled,)))


def convolution(model: str, inputs: int) -> nn.Module:
    match model:
        case "sage":
            return SAGEConv(inputs, HIDDEN)
        case "typed-sage":
            return TypedSAGE(inputs, HIDDEN, KINDS)
        case "rgcn":
            return RGCNConv(inputs, HIDDEN, KINDS, num_bases=BASES)
        case "gcn":
            return GCNConv(inputs, HIDDEN, cached=True)
    return GATConv(inputs, HIDDEN // 4, heads=4)


class NodeClassifier(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.first, self.second = convolution(model, FEATURES), convolution(model, HIDDEN)
        self.head = nn.Linear(HIDDEN, CLASSES)

    def forward(self, x: Tensor, *graph: object) -> Tensor:
        return self.head(self.second(self.first(x, *graph).relu(), *graph).relu())


class SequenceClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = GCNConv(FEATURES, 123, cached=True), single_bias_lstm(123, 69)
        self.head = nn.Linear(69, CLASSES)

    def forward(self, x: Tensor, edges: Tensor, graph_of: Tensor) -> Tensor:
        pooled = global_mean_pool(F.leaky_relu(self.first(x, edges), 0.1), graph_of, len(x) // PLANT)
        return self.head(self.second(pooled.view(STEPS, -1, 123))[0][-1])


def build(model: str) -> nn.Module:
    torch.manual_seed(1)
    return SequenceClassifier() if model == "gcn-lstm" else NodeClassifier(model)


def arguments(model: str, data: Data, csr: bool) -> tuple[object, ...]:
    """Return the model's inputs, with everything that can be prepared ahead prepared."""
    nodes = len(data.x)

    def form(edges: Tensor) -> Tensor:
        return to_torch_csr_tensor(edges.flip(0), size=nodes) if csr else edges

    match model:
        case "typed-sage":
            return data.x, [form(data.edges[:, data.kind == k]) for k in range(KINDS)]
        case "rgcn":
            return data.x, data.edges, data.kind
        case "gcn-lstm":
            return data.x, form(data.edges), torch.arange(nodes) // PLANT
    return data.x, form(data.edges)
