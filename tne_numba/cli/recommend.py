"""List each node's likeliest partners, from files of events or a saved model.

examples:
  tne recommend messages.csv --node ana bo -k 5 --new-only
  tne recommend messages.csv --save forecaster.npz -o partners.csv
  tne recommend forecaster.npz --node ana
"""

from __future__ import annotations

import argparse
from typing import Any

from tne_numba.cli import options
from tne_numba.errors import InputError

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
    options.add_output_options(parser)
    options.add_input_options(parser)
    options.add_model_options(parser, default=_DEFAULT)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.params import whole

    whole(1).check("-k", args.k)
    options.check_outputs(args, args.files)
    model = _saved(args) if any(map(options.is_model_file, args.files)) else _fitted(args)
    table = model.recommend(args.node, k=args.k, new_only=args.new_only)
    options.write_outputs(args, table, model)


def _fitted(args: argparse.Namespace) -> Any:
    model = options.build_model(args)
    events = options.read_input(args)
    if args.node and events.is_target is None:  # a misspelt id should not wait for training
        events.index.rows(args.node)
    return model.fit(events)


def _saved(args: argparse.Namespace) -> Any:
    from tne_numba.base.model import load

    if len(args.files) > 1:
        raise InputError("give one model, or files of events; tne update adds events to a model")
    if args.model != _DEFAULT:
        raise InputError("--model has no effect on a saved model")
    settings = args.settings
    args.settings = {key: settings[key] for key in settings.keys() - {"n_jobs", "n_candidates"}}
    options.refuse_options(args, "on a saved model")
    args.settings = settings
    return options.apply_settings(load(args.files[0]), args)
