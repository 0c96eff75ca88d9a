"""Python's side of the reading benchmark: json.load of each file in a folder."""

import gc
import json
import os
import sys
from pathlib import Path


def main() -> None:
    """Parse the folder named first, dropping each file before the next, which takes the least memory.

    With --hold it keeps them all, as an analysis would have to, and turns the cycle collector off, which takes the
    least time.
    """
    hold, held = "--hold" in sys.argv, []
    if hold:
        gc.disable()
    for path in sorted(Path(sys.argv[1]).glob("*.json")):
        with path.open(encoding="utf-8") as file:
            held.append(json.load(file))
        if not hold:
            held.clear()
    if hold:
        os._exit(0)  # freeing it all again is not parsing


if __name__ == "__main__":
    main()
