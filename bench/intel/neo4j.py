"""Loads both forms of "glacis export neo4j" into a real Neo4j 5.26, and checks what it then answers.

Usage: python3 bench/intel/neo4j.py GLACIS FILE...

The files are threat knowledge that includes a CVE of Apache 2.4.29. It needs Java 17 and Maven.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Text that a careless export would let out of its quotes.
AWKWARD = "a'b\"c\\d\\u0027}) \\\\u0027 `e`,f;é\\"
SCAN = """<nmaprun scanner="nmap" start="1772000000"><host><status state="up"/><address addr="10.0.0.5" addrtype="ipv4"/>
<ports><port protocol="tcp" portid="80"><state state="open"/><service name="http" product="Apache httpd" version="2.4.29"/>
</port></ports></host><runstats><finished time="1772000100" exit="success"/></runstats></nmaprun>"""
APACHE = "MATCH (n:Software) WHERE n.name = 'Apache' AND n.version = '2.4.29' "
QUERIES = {
    "nodes": "MATCH (n) RETURN count(n)",
    "relationships": "MATCH ()-[r]->() RETURN count(r)",
    "apache": APACHE + "RETURN count(n)",
    "hosts": APACHE + "MATCH (h:Host)-[:Runs]->(n) RETURN count(h)",
    "cves": APACHE + "MATCH (n)-[:AffectedBy]->(v:CVE) RETURN count(v)",
    "chains": APACHE
    + "MATCH p = (n)-[:AffectedBy]->(:CVE)-[:BelongsTo]->(:CWE)-[:AttackOf]->(:CAPEC)-[:CorrespondsTo]->(:Technique) "
    + "RETURN count(p)",
    "letters": "MATCH (n) RETURN sum(size(n.description))",
    "severe": "MATCH (n:CVE) WHERE n.cvss >= 9.0 RETURN count(n)",
    "awkward": "MATCH (n:CVE {id: 'CVE-2099-1000'}) RETURN n.description",
}


def run(*command: str | Path, home: Path | None = None) -> str:
    """Runs a program, and returns what it prints."""
    homes = {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home)} if home else {}
    done = subprocess.run(command, env=os.environ | homes, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def check(work: Path, program: str, files: list[str]) -> bool:
    """Prints what Glacis and the two databases say, and returns whether they agree."""
    (work / "scan.xml").write_text(SCAN, encoding="utf-8")
    (work / "awkward.json").write_text(json.dumps({"id": "CVE-2099-1000", "description": AWKWARD}), encoding="utf-8")
    (work / "queries").write_text("\n".join(QUERIES.values()), encoding="utf-8")
    glacis, graph = (program, "--json", "-w", str(work / "w")), work / "graph"
    run(*glacis, "import", work / "scan.xml", work / "awkward.json", *files)
    want = json.loads(run(*glacis, "export", "neo4j", graph)) | {"apache": 1, "hosts": 1, "awkward": AWKWARD}
    want["cves"] = json.loads(run(*glacis, "intel", "show", "apache httpd 2.4.29"))["totals"]["CVE"]

    pom = HERE.parent / "directory" / "neo4j" / "pom.xml"
    run("mvn", "-q", "-B", "-f", pom, "dependency:build-classpath", f"-Dmdep.outputFile={work / 'jars'}")
    jars = (work / "jars").read_text(encoding="utf-8").strip()
    run("javac", "-proc:none", "-cp", jars, "-d", work, HERE / "Check.java")
    java = ("java", "-Xmx2g", "-Dfile.encoding=UTF-8", "-cp", f"{jars}{os.pathsep}{work}")
    bulk = work / "bulk"
    bulk.mkdir()
    (bulk / "neo4j.conf").touch()
    tables = (f"--nodes={graph / 'nodes.csv'}", f"--relationships={graph / 'relationships.csv'}")
    report = f"--report-file={work / 'import.report'}"
    run(*java, "org.neo4j.cli.AdminTool", "database", "import", "full", *tables, report, "neo4j", home=bulk)
    imported = run(*java, "Check", bulk, work / "queries").splitlines()
    scripted = run(*java, "Check", work / "cypher", graph / "graph.cypher", work / "queries").splitlines()

    agree = True
    for name, a, b in zip(QUERIES, imported, scripted, strict=True):
        same = a == b == str(want.get(name, a)) and a != "0"
        agree &= same
        print(f"{name:14} neo4j-admin {a:>9}  Cypher {b:>9}  Glacis {want.get(name, ''):>9}  {'ok' if same else 'DIFFERS'}")
    return agree


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if check(Path(folder), sys.argv[1], sys.argv[2:]) else 1)
