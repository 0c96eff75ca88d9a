"""Names PyTorch's weights, and lays them out, as package nn does."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, RGCNConv, SAGEConv


class TypedSAGE(nn.Module):
    """A SAGEConv for each kind of edge, summed, with one weight on the node itself."""

    def __init__(self, inputs: int, outputs: int, kinds: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(SAGEConv(inputs, outputs, root_weight=k == 0, bias=k == 0) for k in range(kinds))

    def forward(self, x: Tensor, edges: list[Tensor]) -> Tensor:
        out: Tensor = self.convs[0](x, edges[0])
        for conv, of_kind in zip(self.convs[1:], edges[1:], strict=True):
            out = out + conv(x, of_kind)
        return out


def values(weight: Tensor) -> Tensor:
    return weight.detach()


def gradients(weight: Tensor) -> Tensor:
    assert weight.grad is not None
    return weight.grad


def weights_of(layer: nn.Module, read: Callable[[Tensor], Tensor] = values) -> dict[str, Tensor]:
    """Return what `read` finds in each of the layer's weights, under the suffix that nn gives that weight."""
    match layer:
        case nn.Linear():
            return {".weight": read(layer.weight).T, ".bias": read(layer.bias)}
        case nn.Embedding():
            return {"": read(layer.weight)}
        case nn.Conv1d():
            return {".weight": read(layer.weight).permute(2, 1, 0), ".bias": read(layer.bias)}
        case nn.LSTM():
            return {
                ".input.weight": read(layer.weight_ih_l0).T,
                ".input.bias": read(layer.bias_ih_l0),
                ".recurrent": read(layer.weight_hh_l0).T,
            }
        case SAGEConv():
            return {
                ".weight": read(layer.lin_l.weight).T,
                ".root": read(layer.lin_r.weight).T,
                ".bias": read(layer.lin_l.bias),
            }
        case TypedSAGE():
            stacked = torch.cat([read(conv.lin_l.weight).T for conv in layer.convs])
            return weights_of(layer.convs[0], read) | {".weight": stacked}
        case RGCNConv():
            mix = {} if layer.comp is None else {".mix": read(layer.comp)}
            return {".weight": read(layer.weight), ".root": read(layer.root), ".bias": read(layer.bias)} | mix
        case GCNConv():
            return {".weight": read(layer.lin.weight).T, ".bias": read(layer.bias)}
        case GATConv():
            return {
                ".weight": read(layer.lin.weight).T,
                ".bias": read(layer.bias),
                ".source": read(layer.att_src),
                ".target": read(layer.att_dst),
            }
    raise TypeError(f"no layout for {layer}")


def single_bias_lstm(inputs: int, size: int) -> nn.LSTM:
    """Return an LSTM whose second bias, which nn does without, stays zero."""
    lstm = nn.LSTM(inputs, size)
    lstm.bias_hh_l0.requires_grad_(False).zero_()
    return lstm
