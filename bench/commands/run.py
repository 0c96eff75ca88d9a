"""Time every command, with its peak memory, on small, usual and ten-times inputs. Usage: run.py PATH-TO-GLACIS."""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "directory"))

from measure import Run, run

SIZES = (50, 5_000, 50_000)  # users; as many hosts and alerts, and half as many seconds of a plant
QUESTIONS = (
    "status",
    "paths",
    "paths --from NODE",
    "fixes",
    "whatif FIX",
    "findings",
    "impact NODE",
    "origin NODE",
    "assets",
    "mitigations",
    "next T1078 --asset NODE",
    "decoys",
    "simulate fixes",
    "diff",
    "incidents",
    "incidents show 1",
    "export opengraph graph.json",
    "export attack-flow flow.json",
    "export neo4j neo4j",
    "backup all.zip",
)


def huge_group(folder: Path, users: int) -> None:
    """Write a directory in which one group holds everyone, and has a right on every tenth of them."""
    sid, everyone = "S-1-5-21-7-7-7", "S-1-5-21-7-7-7-1000"

    def thing(rid: str, name: str, holder: str, **more: object) -> dict[str, object]:
        aces = [{"PrincipalSID": holder, "PrincipalType": "Group", "RightName": "GenericAll", "IsInherited": False}]
        properties = {"name": name, "domain": "FLAT.TEST", "enabled": True}
        return {"ObjectIdentifier": sid + rid, "Properties": properties, "Aces": aces, **more}

    people = [thing(f"-{2000 + n}", f"U{n}@FLAT.TEST", everyone if n % 10 == 0 else sid + "-512") for n in range(users)]
    members = [{"ObjectIdentifier": person["ObjectIdentifier"], "ObjectType": "User"} for person in people]
    groups = [
        thing("-1000", "ALL@FLAT.TEST", sid + "-512", Members=members),
        thing("-512", "DOMAIN ADMINS@FLAT.TEST", sid + "-512", Members=members[:1]),
    ]
    folder.mkdir()
    for kind, data in (("users", people), ("groups", groups), ("domains", [thing("", "FLAT.TEST", sid + "-512")])):
        (folder / f"{kind}.json").write_text(json.dumps({"data": data, "meta": {"type": kind, "version": 6}}))


def measure(glacis: str, size: int, scratch: Path) -> dict[str, Run]:
    """Run each command once on inputs of one size."""
    results: dict[str, Run] = {}

    def do(command: str, name: str = "") -> Run:
        print(size, command, file=sys.stderr)
        results[name or command] = run(glacis, *command.split(), "--json", cwd=scratch)
        return results[name or command]

    shape = f"--users {size} --domains {min(8, size // 25)} --deep-nesting --seed 31"
    do(f"generate estate nested {shape}", "generate estate")
    do(f"generate network dense --hosts {size} --findings 25 --seed 31", "generate network")
    do(f"generate plant quiet --no-attacks --length {max(size // 2, 600)}s", "generate plant")
    huge_group(scratch / "group", size)
    for folder in ("nested", "dense", "group"):
        do(f"analyze {folder}")
    do("import nested")
    do("import dense")
    node = json.loads(run(glacis, "paths", "--json", cwd=scratch).output)["paths"][-1]["from"]["id"]
    fix = json.loads(run(glacis, "fixes", "--json", cwd=scratch).output)["fixes"][0]["id"]
    event = {"timestamp": "2027-01-05T10:00:00Z", "event_type": "alert", "src_ip": node, "alert": {"signature": "A sweep"}}
    lines = (json.dumps({**event, "dest_ip": f"10.{n >> 16}.{n >> 8 & 255}.{n & 255}"}) for n in range(size))
    (scratch / "eve.json").write_text("\n".join(lines))
    do("import eve.json")
    for question in QUESTIONS:
        words = [{"NODE": node, "FIX": fix}.get(word, word) for word in question.split()]
        do(" ".join(words), question)
    do("train detect quiet")
    do("detect quiet")
    return results


def main(glacis: str) -> None:
    """Print a table in Markdown."""
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(measure(str(Path(glacis).resolve()), size, Path(scratch)))
    print("| Command | " + " | ".join(f"{size:,}" for size in SIZES) + " | Growth in time |\n" + "| --- " * 5 + "|")
    for name in columns[0]:
        cells = " | ".join(f"{column[name].seconds:.2f} s, {column[name].megabytes:.0f} MB" for column in columns)
        print(f"| `{name}` | {cells} | {columns[2][name].seconds / columns[1][name].seconds:.1f}× |")


if __name__ == "__main__":
    main(sys.argv[1])
