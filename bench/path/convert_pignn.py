"""Convert the demonstration graph of the path-prediction paper into an estate and a file of examples.

    python3 bench/path/convert_pignn.py graph_0I9E8nlQ.json.gz FOLDER

Edges of type "optimal" are the answer: they become the examples, and never enter the estate. An "Open" edge is a
network route, and is a step only into a vulnerable computer.
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any


def convert(source: Path, folder: Path) -> None:
    graph: dict[str, Any] = json.loads(gzip.decompress(source.read_bytes()))
    properties = {node["id"]: node["properties"] for node in graph["nodes"]}
    ids = {n: p.get("objectid", p["name"]) for n, p in properties.items()}
    nodes = [{"id": ids[n["id"]], "kinds": n["labels"], "properties": n["properties"]} for n in graph["nodes"]]
    edges = []
    onward: dict[str, dict[int, int]] = defaultdict(dict)
    for edge in graph["edges"]:
        start, end, kind = edge["source"], edge["target"], edge["type"]
        if kind == "optimal":
            onward[edge["properties"]["pathId"]][start] = end
        elif kind != "Open" or properties[end].get("is_vulnerable"):
            kind = {"Open": "RemoteExploit", "GpLink": "GPLink"}.get(kind, kind)
            edges.append({"kind": kind, "start": {"value": ids[start]}, "end": {"value": ids[end]}})

    examples = []
    for steps in onward.values():
        (first,) = set(steps) - set(steps.values())
        path = [first]
        while path[-1] in steps:
            path.append(steps[path[-1]])
        examples.append(json.dumps({"estate": "estate.json", "path": [properties[n]["name"] for n in path]}) + "\n")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "estate.json").write_text(json.dumps({"graph": {"nodes": nodes, "edges": edges}}))
    (folder / "examples.jsonl").write_text("".join(examples))


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
