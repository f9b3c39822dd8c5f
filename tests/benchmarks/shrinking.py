"""Compacts every session in a folder with default settings, in both templates, and says how far the large ones shrink.

python -m tests.benchmarks.shrinking FOLDER
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.cli import run

LARGE = 100_000


def measure(folder):
    paths = sorted(folder.rglob("*.jsonl"))
    for template in ("nine", "brief"):
        factors, kinds = {}, Counter()
        for path in paths:
            draft = run("compact", path, "--template", template)
            kinds.update(finding["kind"] for finding in draft["findings"])
            if draft["before"]["tokens"] >= LARGE:
                factors[path.stem] = draft["before"]["tokens"] / draft["after"]["tokens"]
        ranked = sorted(factors.values())
        print(f"{template}: {len(paths)} sessions compacted; findings: {dict(kinds) or 'none'}")
        if ranked:
            print(
                f"  {len(ranked)} large ones shrink {ranked[0]:.2f}x at worst, {ranked[len(ranked) // 2]:.1f}x median"
            )
            print(f"  under tenfold: {[name for name, factor in factors.items() if factor < 10] or 'none'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    with tempfile.TemporaryDirectory() as os.environ["NINEFOLD_HOME"]:
        measure(parser.parse_args().folder)
