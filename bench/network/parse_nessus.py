"""Read a .nessus file's findings with lxml, the fastest way that Python has, and do nothing with them."""

import sys

from lxml import etree  # type: ignore[import-untyped]


def main(path: str) -> None:
    """Print the number of findings."""
    findings = []
    for _, host in etree.iterparse(path, tag="ReportHost"):
        for item in host.iterfind("ReportItem"):
            findings.append((host.get("name"), item.get("port"), item.get("pluginID"), item.findtext("cvss3_vector")))
        host.clear()
    print(f"findings\t{len(findings)}")


if __name__ == "__main__":
    main(sys.argv[1])
