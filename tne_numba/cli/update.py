"""Teach a saved model new events.

The files are read as the model's own were. Events that it holds already are skipped, and updates
of one file take turns. The updated model takes the place of MODEL.npz once it is whole, unless
--save names another file.

examples:
  tne update model.npz today.csv -o vectors.csv
  tne update forecaster.npz today.csv --no-train
"""

from __future__ import annotations

import argparse
from typing import Any

from tne_numba.cli import options
from tne_numba.cli.embed import vector_table
from tne_numba.cli.hyperparameters import SHORT, add_setting
from tne_numba.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="MODEL.npz", help="a model written by --save")
    parser.add_argument("files", nargs="+", metavar="FILE", help="the new events")
    parser.add_argument(
        "--no-train", action="store_true", help="only add the events to a forecaster's history"
    )
    parser.add_argument(
        "--overlap",
        choices=("auto", "skip", "keep"),
        default="auto",
        help="for events equal to some that the model holds: skip them, or keep them as true "
        "repeats (default: skip a retried or overlapping export, and ask if it is unclear)",
    )
    options.add_output_options(
        parser, save="put the updated model here, and leave MODEL.npz as it is"
    )
    options.add_input_options(parser)
    parser.set_defaults(settings={})
    for parameter in ("n_epochs", "random_state", "n_jobs"):
        option, metavar, about = SHORT[parameter]
        about = about if parameter == "n_jobs" else "for this update only (default: as in the fit)"
        add_setting(parser, option, parameter, metavar, about)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.embedding import EmbeddingModel
    from tne_numba.base.model import load
    from tne_numba.io.export import check_output
    from tne_numba.io.locking import locked

    args.save = args.save or args.saved
    check_output(args.output, [args.saved])
    options.check_outputs(args, args.files, vectors=True)
    with locked(args.saved):
        model = load(args.saved)
        count = len(model.events_)
        _update(model, args)
        if isinstance(model, EmbeddingModel):
            options.write_outputs(args, vector_table(model, args.output), model)
        else:
            model.save(args.save)
    added = len(model.events_) - count
    options.log.info("saved the model with %s more events to %s", f"{added:,}", args.save)


def _update(model: Any, args: argparse.Namespace) -> None:
    from tne_numba.base.embedding import EmbeddingModel
    from tne_numba.base.link import LinkModel
    from tne_numba.base.model import Updatable
    from tne_numba.io.export import check_ids

    name = type(model).__name__
    if not isinstance(model, Updatable):
        raise InputError(f"a {name} model cannot be updated: run tne embed on all the events")
    if args.output and not isinstance(model, EmbeddingModel):
        raise InputError(f"a {name} writes no vectors: leave out -o")
    if args.no_train and not isinstance(model, LinkModel):
        raise InputError(f"a {name} model trains its vectors on every event: leave out --no-train")
    if args.no_train and (unused := sorted(args.settings.keys() - {"n_jobs"})):
        raise InputError(f"{SHORT[unused[0]][0]} has no effect with --no-train")
    own = model.get_params(deep=False)
    options.apply_settings(model, args)
    events = options.read_input(args, like=model.events_)
    check_ids(args.output, model.nodes_)
    check_ids(args.output, events.nodes)
    if args.no_train and isinstance(model, LinkModel):
        model.observe(events, overlap=args.overlap)
    else:
        model.partial_fit(events, overlap=args.overlap)
    model.set_params(**own)
