"""Glacis beside Python, Neo4j and rustworkx on generated directories. README.md gives the method."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from functools import cached_property
from pathlib import Path

from measure import Run, heading, median, row, run

HERE = Path(__file__).resolve().parent
HARD = ("--domains", "20", "--deep-nesting", "--open-template")


class Bench:
    """The programs and inputs, each made when it is first needed. Inputs are kept in the work folder."""

    def __init__(self, work: Path, users: int, runs: int) -> None:
        """Build Glacis and the program that runs its search alone."""
        self.work, self.users, self.runs = work, users, runs
        self.glacis, self.searcher = work / "glacis", work / "graph"
        run(
            "go",
            "build",
            "-o",
            f"{work}{os.sep}",
            "./cmd/glacis",
            "./bench/directory/graph",
            cwd=HERE.parents[1],
        )

    def estate(self, users: int, *shape: str) -> Path:
        """Return the folder of a generated company."""
        folder = self.work / f"estate-{users}{'-hard' if shape else ''}"
        if not folder.exists():
            run(
                self.glacis,
                "generate",
                "estate",
                folder,
                "--users",
                users,
                "--seed",
                1,
                *shape,
            )
        return folder

    @cached_property
    def graph(self) -> Path:
        """The folder with the estate's graph as nodes.csv and edges.csv, and the id of Domain Admins in target."""
        folder = self.work / f"graph-{self.users}"
        if not folder.exists():
            run(self.searcher, "export", folder, self.estate(self.users))
        return folder

    @cached_property
    def target(self) -> str:
        """The id of Domain Admins."""
        return (self.graph / "target").read_text(encoding="utf-8")

    @cached_property
    def java(self) -> tuple[str, ...]:
        """The command that starts Java with Neo4j and Peer.java on its class path."""
        jars, classes = self.work / "classpath", self.work / "classes"
        if not jars.exists():
            run(
                "mvn",
                "-q",
                "-B",
                "dependency:build-classpath",
                f"-Dmdep.outputFile={jars}",
                cwd=HERE / "neo4j",
            )
        path = jars.read_text(encoding="utf-8").strip()
        run(
            "javac",
            "-proc:none",
            "-cp",
            path,
            "-d",
            classes,
            HERE / "neo4j" / "Peer.java",
        )
        return (
            "java",
            "-Xms4g",
            "-Xmx4g",
            "-XX:+UseParallelGC",
            "-cp",
            f"{classes}{os.pathsep}{path}",
        )

    def fresh(self, name: str) -> Path:
        """Return a path in the work folder with nothing at it."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def analyze(self, estate: Path) -> Run:
        """Time the whole analysis, and make sure that it had something to find."""
        result = median(
            self.runs,
            self.glacis,
            "analyze",
            estate,
            "--top",
            10,
            "--budget",
            10,
            "--json",
        )
        answer = json.loads(result.output)
        if not (answer["risk"] > 0 and len(answer["paths"]) == 10 and answer["fixes"]):
            raise SystemExit(f"analyze found no risk, paths or fixes in {estate}")
        return result

    def imported(self, estate: Path) -> Run:
        """Time the import into a new workspace."""
        results = [
            run(self.glacis, "import", estate, "-w", self.fresh("workspace"))
            for _ in range(self.runs)
        ]
        return sorted(results, key=lambda result: result.seconds)[self.runs // 2]

    def beside_python(self, title: str, estate: Path) -> None:
        """Print analyze and paths beside json.load."""
        size = sum(path.stat().st_size for path in estate.iterdir()) / 1e6
        heading(
            f"{title}: {self.users:,} users, {size:,.0f} MB of SharpHound files",
            "Glacis",
            "json.load",
        )
        ours = self.analyze(estate)
        python = run(sys.executable, HERE / "parse_json.py", estate)
        row("analyze, time", ours.seconds, python.seconds, "s", at_least=2)
        row("analyze, peak memory", ours.megabytes, python.megabytes, "MB", at_least=2)
        run(self.glacis, "import", estate, "-w", self.fresh("workspace"))
        paths = median(
            self.runs, self.glacis, "paths", "--json", "-w", self.work / "workspace"
        )
        if json.loads(paths.output)["paths"][0] != json.loads(ours.output)["paths"][0]:
            raise SystemExit("the workspace and analyze disagree on the likeliest path")
        row(
            "paths from a workspace, time",
            paths.seconds,
            python.seconds,
            "s",
            at_least=10,
        )
        holding = run(sys.executable, HERE / "parse_json.py", estate, "--hold")
        row(
            "analyze, time; Python with its cycle collector off",
            ours.seconds,
            holding.seconds,
            "s",
        )
        row(
            "analyze, peak memory; Python holding all the files",
            ours.megabytes,
            holding.megabytes,
            "MB",
        )

    def growth(self, small: int) -> None:
        """Print the cost of ten times the users."""
        heading("Ten times the users", f"{small:,}", f"{10 * small:,}")
        few, many = (
            self.analyze(self.estate(small)),
            self.analyze(self.estate(10 * small)),
        )
        row("analyze, time", few.seconds, many.seconds, "s", at_most=12)
        row("analyze, peak memory", few.megabytes, many.megabytes, "MB", at_most=12)

    def bulk_import(self) -> float:
        """Fill a new Neo4j store with its offline importer, and return the seconds that took, index included."""
        home = self.fresh(f"neo4j-{self.users}")
        (home / "conf").mkdir(parents=True)
        (home / "conf" / "neo4j.conf").touch()
        command = ("org.neo4j.cli.AdminTool", "database", "import", "full", "neo4j")
        files = (
            f"--nodes={self.graph / 'nodes.csv'}",
            f"--relationships={self.graph / 'edges.csv'}",
        )
        env = {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
        seconds = run(*self.java, *command, *files, cwd=home, env=env).seconds
        return (
            seconds
            + run(*self.java, "Peer", home, self.graph, "index").figures()["index"]
        )

    def graph_heading(self, title: str, peer: str) -> None:
        """Start a table about the shared graph."""
        heading(
            f"{title}: {self.count('nodes'):,} nodes, {self.count('edges'):,} edges",
            "Glacis",
            peer,
        )

    def count(self, table: str) -> int:
        """Count the shared graph's nodes or edges."""
        return (self.graph / f"{table}.csv").read_bytes().count(b"\n") - 1

    def hops(self, name: str) -> set[str]:
        """Read one search's answer."""
        return set((self.graph / f"{name}.hops").read_text(encoding="utf-8").split())

    def searches(
        self,
        peer: str,
        figures: dict[str, float],
        labels: dict[str, str],
        target: float,
    ) -> float:
        """Print a peer's searches beside ours, once their answers agree. The target is set against its fastest."""
        ours = run(self.searcher, "search", self.graph).figures()["glacis"]
        self.graph_heading(
            f"Shortest paths of {len(self.hops('glacis')):,} users to Domain Admins",
            peer,
        )
        fastest = min(labels, key=lambda name: figures[name])
        for name, label in labels.items():
            if self.hops(name) != self.hops("glacis"):
                raise SystemExit(f"{peer} ({label}) and Glacis give different answers")
            row(
                label,
                ours,
                figures[name],
                "s",
                at_least=target if name == fastest else 0,
            )
        return ours


def prepare(b: Bench) -> None:
    """Make every input, and measure nothing."""
    b.estate(b.users // 10)
    b.estate(b.users, *HARD)
    b.bulk_import()


def search_rustworkx(b: Bench) -> None:
    """Compare the search with rustworkx."""
    figures = run(
        sys.executable, HERE / "search_rustworkx.py", b.graph, b.target
    ).figures()
    labels = {
        "dijkstra": "digraph_dijkstra_shortest_paths",
        "layers": "bfs_layers (lengths only, no paths)",
    }
    b.searches("rustworkx", figures, labels, 2)


def search_neo4j(b: Bench) -> None:
    """Compare the search with Neo4j."""
    home = b.work / f"neo4j-{b.users}"
    if not home.exists():
        b.bulk_import()
    figures = run(*b.java, "Peer", home, b.graph, "search", b.target).figures()
    labels = {
        "java": "breadth first through the Java API",
        "lengths": "Cypher, min(length(p)) (lengths only, no paths)",
    }
    ours = b.searches("Neo4j", figures, labels, 20)
    some, everyone = b.hops("usual"), b.hops("glacis")
    if not some or not some <= everyone:
        raise SystemExit("Neo4j's shortestPath and Glacis give different answers")
    note = "" if some == everyone else f", scaled up from {len(some):,} users"
    row(
        f"Cypher, shortestPath{note}",
        ours,
        figures["usual"] * len(everyone) / len(some),
        "s",
    )


def load_bulk(b: Bench) -> None:
    """Compare loading with Neo4j's offline importer."""
    b.graph_heading("Loading", "Neo4j")
    ours = b.imported(b.estate(b.users))
    row(
        "SharpHound files / offline import of ready CSV",
        ours.seconds,
        b.bulk_import(),
        "s",
        at_least=20,
    )


def load_cypher(b: Bench) -> None:
    """Compare loading with batches of Cypher."""
    b.graph_heading("Loading", "Neo4j")
    figures = run(*b.java, "Peer", b.fresh("neo4j-cypher"), b.graph, "load").figures()
    if figures["edges"] != b.count("edges"):
        raise SystemExit(f"Neo4j loaded {figures['edges']:.0f} edges")
    ours = b.imported(b.estate(b.users))
    row(
        "SharpHound files / Cypher batches of ready rows",
        ours.seconds,
        figures["load"],
        "s",
        at_least=20,
    )


def main() -> None:
    """Run the chosen parts."""
    usual = {
        "analyze": lambda b: b.beside_python("One domain", b.estate(b.users)),
        "hard": lambda b: b.beside_python(
            "20 domains, deep nesting, an open template", b.estate(b.users, *HARD)
        ),
        "growth": lambda b: b.growth(b.users // 10),
        "rustworkx": search_rustworkx,
        "neo4j-search": search_neo4j,
        "neo4j-bulk": load_bulk,
        "neo4j-cypher": load_cypher,
    }
    parts = {**usual, "growth-large": lambda b: b.growth(b.users), "prepare": prepare}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"{', '.join(parts)} (default: all but the last two)",
    )
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument(
        "--runs",
        type=int,
        default=3,
        help="runs of each Glacis command; the median counts",
    )
    parser.add_argument(
        "--work", type=Path, help="keep the generated inputs here, for later runs"
    )
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(work, args.users, args.runs)
        for part in args.parts or usual:
            parts[part](bench)


if __name__ == "__main__":
    main()
