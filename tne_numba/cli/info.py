"""Describe files of events, or a saved model.

examples:
  tne info messages.csv
  tne info model.npz
"""

from __future__ import annotations

import argparse

from tne_numba.cli import options
from tne_numba.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE|MODEL.npz")
    options.add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    from tne_numba.io.summary import details

    if not any(map(options.is_model_file, args.files)):
        facts = details(options.read_input(args, announce=False))
    elif len(args.files) > 1:
        raise InputError("give one model, or files of events")
    else:
        from tne_numba.base.model import load

        options.refuse_options(args, "on a saved model")
        model = load(args.files[0])
        facts = {"model": type(model).__name__, **details(model.events_), **model.describe()}
    width = max(map(len, facts)) + 2
    for name, fact in facts.items():
        print(f"{name:<{width}}" + fact.replace("\n", "\n" + " " * width))
