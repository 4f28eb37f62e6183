"""List each node's likeliest partners, from files of events or a saved model.

examples:
  tne recommend messages.csv --node ana bo -k 5 --new-only
  tne recommend messages.csv --save forecaster.npz -o partners.csv
  tne recommend forecaster.npz --node ana
  tne recommend forecaster.npz --candidates in-stock.txt --exclude seen.csv --within 7D
"""

from __future__ import annotations

import argparse

from tne_numba.cli import options
from tne_numba.cli.hyperparameters import parse_value

_DEFAULT = "forecaster"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE|MODEL.npz", help="events to learn from, or a saved model"
    )
    parser.add_argument(
        "--node", nargs="+", action="extend", metavar="ID", help="whom to ask about (default: all)"
    )
    parser.add_argument("-k", type=int, default=10, help="partners for each node (default: 10)")
    parser.add_argument(
        "--new-only", action="store_true", help="leave out nodes that were ever linked to the node"
    )
    parser.add_argument(
        "--candidates", metavar="FILE", help="the only ids that may be recommended, one a line"
    )
    parser.add_argument(
        "--exclude", metavar="FILE", help="ids that nobody is given, or node,candidate pairs"
    )
    parser.add_argument(
        "--within",
        type=parse_value,
        metavar="SPAN",
        help="add the probability of an event within a span, such as 7D (forecaster only)",
    )
    parser.add_argument(
        "--given-active",
        action="store_true",
        help="with --within: take it as known that each source has some event in that span",
    )
    parser.add_argument(
        "--exact", action="store_true", help="score every candidate, however large the network"
    )
    options.add_scheduler_option(parser)
    options.add_output_options(parser)
    options.add_input_options(parser)
    options.add_model_options(parser, default=_DEFAULT)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.params import whole

    whole(1).check("-k", args.k)
    lists = {"candidates": args.candidates, "exclude": args.exclude}
    lists = {name: path for name, path in lists.items() if path}
    options.check_outputs(args, [*args.files, *lists.values()])
    saved = any(map(options.is_model_file, args.files))
    if saved:
        keep = ("n_candidates", *(("encoding",) if lists else ()))
        model = options.saved_model(args, _DEFAULT, keep)
        events = model.events_
    else:
        model, events = options.build_model(args), options.read_input(args)
    filters = {name: options.read_ids_or_pairs(args, path, events) for name, path in lists.items()}
    if not saved:
        model.fit(events)
    settings = {name: vars(args)[name] for name in ("within", "given_active", "exact", "scheduler")}
    tables = model.recommend_chunks(args.node, args.k, args.new_only, **filters, **settings)
    options.write_outputs(args, tables, model)
