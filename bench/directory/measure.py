"""Timing of whole programs, and the table that the benchmark prints."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    """What one run of a program cost, and what it printed."""

    seconds: float
    megabytes: float
    output: str

    def figures(self) -> dict[str, float]:
        """Parse output made of "name TAB number" lines."""
        rows = (line.split("\t") for line in self.output.splitlines() if "\t" in line)
        return {name: float(value) for name, value in rows}


def run(
    *command: object, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> Run:
    """Run a program to its end, and measure its wall time and peak resident memory."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            words,
            stdout=output,
            stderr=errors,
            cwd=cwd,
            env={**os.environ, **(env or {})},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise SystemExit(
                f"{Path(words[0]).name} failed:\n{output.read()[-2000:]}{errors.read()[-4000:]}"
            )
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def median(runs: int, *command: object) -> Run:
    """Run a program several times, and keep the median time and the largest memory."""
    results = sorted(
        (run(*command) for _ in range(runs)), key=lambda result: result.seconds
    )
    middle = results[len(results) // 2]
    return Run(
        middle.seconds, max(result.megabytes for result in results), middle.output
    )


def heading(title: str, left: str, right: str) -> None:
    """Start a table."""
    print(
        f"\n{title}\n  {'':<58}{left:>13}{right:>13}{'ratio':>10}  target", flush=True
    )


def row(
    label: str,
    left: float,
    right: float,
    unit: str,
    at_least: float = 0,
    at_most: float = 0,
) -> None:
    """Print two figures and right / left, with the verdict if the ratio has a target."""
    ratio = right / left
    verdict = ""
    if at_least:
        verdict = f"at least {at_least:g}x: {'met' if ratio >= at_least else 'MISSED'}"
    elif at_most:
        verdict = f"at most {at_most:g}x: {'met' if ratio <= at_most else 'MISSED'}"
    digits = 0 if unit == "MB" else 3
    print(
        f"  {label:<58}{left:>10.{digits}f} {unit:<2}{right:>10.{digits}f} {unit:<2}{ratio:>9.1f}x  {verdict}",
        flush=True,
    )
