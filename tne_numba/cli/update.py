"""Teach a saved model new events.

The files are read with the model's direction, sides and time unit. The updated model takes the
place of MODEL.npz once it is whole, unless --save names another file.

examples:
  tne update model.npz today.csv -o vectors.csv
"""

from __future__ import annotations

import argparse

from tne_numba.cli import options
from tne_numba.cli.embed import vector_table
from tne_numba.cli.hyperparameters import SHORT, add_setting
from tne_numba.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="MODEL.npz", help="a model written by --save")
    parser.add_argument("files", nargs="+", metavar="FILE", help="the new events")
    options.add_output_options(
        parser, save="put the updated model here, and leave MODEL.npz as it is"
    )
    options.add_input_options(parser)
    parser.set_defaults(settings={})
    for parameter in ("n_epochs", "random_state", "n_jobs"):
        option, metavar, about = SHORT[parameter]
        about = about if parameter == "n_jobs" else "default: as the model was fitted"
        add_setting(parser, option, parameter, metavar, about)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.model import load
    from tne_numba.io.export import check_ids, check_output

    args.save = args.save or args.saved
    check_output(args.output, [args.saved])
    options.check_outputs(args, args.files, vectors=True)
    model = options.apply_settings(load(args.saved), args)
    name, has_vectors = type(model).__name__, hasattr(model, "to_frame")
    if not hasattr(model, "partial_fit"):
        raise InputError(f"a {name} model cannot be updated: run tne embed on all the events")
    if not has_vectors and args.output:
        raise InputError(f"a {name} writes no vectors: leave out -o")
    events = options.read_input(args, like=model.events_)
    check_ids(args.output, model.nodes_)
    check_ids(args.output, events.nodes)
    model.partial_fit(events)
    if has_vectors:
        options.write_outputs(args, vector_table(model, args.output), model)
    else:
        model.save(args.save)
    options.log.info("saved the updated model to %s", args.save)
