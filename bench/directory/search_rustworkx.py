"""rustworkx's side of the search benchmark. Usage: search_rustworkx.py GRAPH TARGET.

It prints "name TAB seconds" for each formulation and writes its answer, "node,hops" a line, to GRAPH/name.hops.
Only the call into rustworkx is timed, not the reading of its result.
"""

import csv
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import rustworkx as rx

RUNS = 15
T = TypeVar("T")


def rows(path: Path) -> list[list[str]]:
    """Read a CSV file without its header."""
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def main() -> None:
    """Search backwards from the target, over a graph that is stored reversed for the purpose."""
    folder, nodes = Path(sys.argv[1]), rows(Path(sys.argv[1]) / "nodes.csv")
    index = {node[0]: i for i, node in enumerate(nodes)}
    graph: rx.PyDiGraph[int, None] = rx.PyDiGraph()
    graph.add_nodes_from(range(len(nodes)))
    graph.add_edges_from_no_data(
        [(index[end], index[start]) for start, end, _ in rows(folder / "edges.csv")]
    )
    target = index[sys.argv[2]]

    def best(
        name: str, search: Callable[[], T], hops: Callable[[T], Mapping[int, int]]
    ) -> None:
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            result = search()
            times.append(time.perf_counter() - start)
        print(f"{name}\t{min(times)}")
        lines = (
            f"{nodes[n][0]},{count}\n"
            for n, count in hops(result).items()
            if nodes[n][2].endswith(";User")
        )
        (folder / f"{name}.hops").write_text("".join(lines), encoding="utf-8")

    best(
        "dijkstra",
        lambda: rx.digraph_dijkstra_shortest_paths(
            graph, target, None, default_weight=1.0
        ),
        lambda paths: {n: len(path) - 1 for n, path in paths.items()},
    )
    best(
        "layers",
        lambda: rx.bfs_layers(graph, [target]),
        lambda layers: {n: depth for depth, layer in enumerate(layers) for n in layer},
    )


if __name__ == "__main__":
    main()
