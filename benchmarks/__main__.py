"""python -m benchmarks [NAME ...]: run benchmarks and rewrite their part of docs/benchmarks.md."""

from __future__ import annotations

import argparse
import re
from importlib import import_module

from benchmarks.tools import ROOT, machine

NAMES = (
    *("release", "peers", "training", "startup", "scale", "largest"),
    *("labels", "changes", "width"),
)
PAGE = ROOT / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is called {unknown.pop()}")
    rewrite("machine", machine())
    for name in names:
        print(f"== {name}", flush=True)
        rewrite(name, import_module(f"benchmarks.{name}").run())


def rewrite(name: str, text: str) -> None:
    print(text, flush=True)
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, after = re.split(f"{start}.*{end}", PAGE.read_text("utf-8"), flags=re.DOTALL)
    PAGE.write_text(f"{before}{start}\n{text}\n{end}{after}", "utf-8")


if __name__ == "__main__":
    main()
