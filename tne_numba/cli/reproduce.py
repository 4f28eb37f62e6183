"""Run both papers' experiments and report which claims hold.

The data are downloaded once into $TNE_DATA. A run that is stopped goes on where it was. The exit
status is 1 if any cell failed; the report is written all the same.

examples:
  tne reproduce --quick
  tne reproduce --repeats 10 --scheduler tcp://127.0.0.1:8786
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from tne_numba.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--quick", action="store_true", help="every method, on three small networks; no verdicts")
    add("--out", default="results", metavar="DIR", help="where to write (default: results)")
    add("--docs", metavar="FILE", help="also write the tables and verdicts as Markdown")
    add("--repeats", type=int, metavar="N", help="seeds of every cell (default: 2 or 3)")
    add("--threads", type=int, metavar="N", help="cells to run at once (default: one a core)")
    add("--keep-stale", action="store_true", help="keep finished cells though the code has changed")
    add("--scheduler", metavar="ADDRESS", help="run the cells on this Dask scheduler's workers")


def run(args: argparse.Namespace) -> int:
    from tne_numba.reproduce import FULL, QUICK, reproduce

    if args.scheduler:
        options.refuse_options(args, "on a Dask cluster", "threads")
    scope = QUICK if args.quick else FULL
    report = reproduce(
        args.out,
        scope if args.repeats is None else replace(scope, repeats=args.repeats),
        docs=args.docs,
        scheduler=args.scheduler,
        n_jobs=-1 if args.threads is None else args.threads,
        keep_stale=args.keep_stale,
        verbose=not args.quiet,
    )
    for row in report.verdict_table().itertuples():
        print(f"{row.verdict:<24}{row.model:<15}{row.claim}")
    print(f"\nThe report is {Path(args.out, 'report.html')}")
    if report.failures:
        count, where = len(report.failures), Path(args.out, "failures.txt")
        options.log.error("%d cell(s) failed; see %s. A rerun tries only those", count, where)
    return 1 if report.failures else 0
