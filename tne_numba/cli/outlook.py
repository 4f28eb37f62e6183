"""Say which open triads will close next, and how many new edges to expect.

It fits Bi-DNE, or opens a saved one, and looks one snapshot ahead. An open pair is two unlinked
nodes with a common neighbour in the last snapshot.

examples:
  tne outlook messages.csv --snapshots month -k 20
  tne outlook bidne.npz --node ana
  tne outlook bidne.npz --growth
"""

from __future__ import annotations

import argparse

from tne_numba.cli import options
from tne_numba.errors import InputError

_DEFAULT = "bidne"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE|MODEL.npz", help="events to learn from, or a saved Bi-DNE"
    )
    question = parser.add_mutually_exclusive_group()
    question.add_argument(
        "--node", nargs="+", action="extend", metavar="ID", help="list only these nodes' pairs"
    )
    question.add_argument(
        "--growth", action="store_true", help="write the expected number of new edges instead"
    )
    parser.add_argument("-k", type=int, default=10, help="pairs to list (default: 10)")
    parser.add_argument(
        "--after",
        default="-1",
        metavar="SNAPSHOT",
        help="look ahead from this snapshot, a number or a date (default: the last)",
    )
    parser.add_argument("--raw", action="store_true", help="use the published formulas alone")
    options.add_output_options(parser)
    options.add_input_options(parser)
    options.add_model_options(parser, default=_DEFAULT)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from tne_numba.base.params import whole
    from tne_numba.bidne.estimator import BiDNE

    whole(1).check("-k", args.k)
    options.check_outputs(args, args.files)
    saved = any(map(options.is_model_file, args.files))
    model = options.saved_model(args, _DEFAULT) if saved else options.build_model(args)
    if not isinstance(model, BiDNE):
        raise InputError(f"tne outlook needs the model bidne, not {type(model).__name__}")
    if not saved:
        model.fit(options.read_input(args))
    after = int(args.after) if args.after.removeprefix("-").isdecimal() else args.after
    new_edges = model.forecast_growth(after, args.raw)
    if args.growth:
        table = pd.DataFrame({"new_edges": [round(new_edges, 1)]})
    else:
        table = model.closing_triads(args.node, args.k, after, args.raw)
        options.log.info("the next snapshot should bring about %s new edges", f"{new_edges:,.0f}")
    options.write_outputs(args, table, model)
