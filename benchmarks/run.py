"""Prints every figure as Markdown: a table for each size, and how the figures grow from one size to the next."""

import argparse
import importlib
import itertools
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import print_table

SIZES = (10_000, 100_000, 1_000_000)
PARTS = ("data", "command", "window", "launch", "search", "reload")
CLAUDE_CODE = "claude-code"
MAX_GROWTH = 1.2
"""Ten times the items may cost twelve times as much."""


def print_growth(by_size):
    steps = list(itertools.pairwise(by_size))
    print("| Figure |", *(f"{small:,} to {large:,} |" for small, large in steps))
    print("|---" * (len(steps) + 1) + "|")
    for name in dict.fromkeys(itertools.chain(*by_size.values())):
        cells = [_growth(by_size[small].get(name), by_size[large].get(name)) for small, large in steps]
        if any(cells):
            print("|", " | ".join([name, *cells]), "|")


def _growth(small, large):
    if not small or not large or large.size == small.size or not small.measured > 0 or math.isnan(large.measured):
        return ""
    growth = large.measured / small.measured
    return f"**{growth:.1f}×**" if growth > MAX_GROWTH * large.size / small.size else f"{growth:.1f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="ITEMS", type=int, nargs="*", default=SIZES)
    parser.add_argument("--folder", type=Path, help="keep the generated stores there, for the next run")
    parser.add_argument("--only", choices=(*PARTS, CLAUDE_CODE))
    arguments = parser.parse_args()
    parts = [importlib.import_module(f"{name}_figures") for name in PARTS if arguments.only in (None, name)]
    by_size = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EBBSCOPE_HOME"] = f"{scratch}/home"
        for size in sorted(set(arguments.sizes)) if parts else ():
            print(f"\n## {size:,} items\n")
            taken = (figure for part in parts for figure in part.figures(arguments.folder or Path(scratch), size))
            printed, kept = itertools.tee(taken)
            print_table(printed)
            by_size[size] = {figure.name: figure for figure in kept}
    if arguments.only in (None, CLAUDE_CODE):
        print("\n## A home of Claude Code\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name("claude_code_home.py")], check=True)
    if len(by_size) > 1:
        print("\n## Growth\n\nIn bold where ten times the items cost more than twelve times as much.\n")
        print_growth(by_size)


if __name__ == "__main__":
    main()
