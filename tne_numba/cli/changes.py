"""Write one HTML page on the communities, who moved, and when the network changed.

Without --snapshots, a length is chosen that suits the events.

examples:
  tne changes messages.csv -o report.html
  tne changes messages.csv --snapshots month --labels teams.csv -o report.html --tables tables
  tne changes steps.npz -o report.html
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from tne_numba.cli import options
from tne_numba.errors import InputError

_DEFAULT = "bidne"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE|MODEL.npz", help="events, or a saved model")
    add("--labels", metavar="FILE", help="ids and their labels, to describe the communities by")
    add("--label-columns", metavar="ROLES", help="the label file's columns, as in node,_,label")
    add = parser.add_argument_group("writing").add_argument
    add("-o", "--output", metavar="PAGE.html", help="the page (default: standard output)")
    add("--tables", metavar="DIR", help="write the same as CSV files into this folder")
    add("--title", metavar="TEXT", help="the page's heading")
    options.add_input_options(parser)
    options.add_model_options(parser, default=_DEFAULT)


def run(args: argparse.Namespace) -> None:
    from tne_numba.report import ChangeReport

    _check(args)
    data, model = _data_and_model(args)
    labels = options.read_labels(args, getattr(data, "events_", data))
    title = args.title or f"What changed in {_source(args.files)}"
    report = ChangeReport(data, labels, model=model, title=title)
    to_stdout = args.output == "-" or not (args.output or args.tables)
    report.save(None if to_stdout else args.output, tables=args.tables)
    if to_stdout:
        sys.stdout.write(report.to_html().encode("ascii", "xmlcharrefreplace").decode())


def _check(args: argparse.Namespace) -> None:
    from tne_numba.io.atomic import is_stream
    from tne_numba.io.export import check_output
    from tne_numba.report.report import table_paths

    inputs = [*args.files, *filter(None, [args.labels])]
    if not is_stream(args.output) and Path(args.output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {args.output!r}: end its name in .html; --tables gives CSV")
    folder = None if args.tables is None else Path(args.tables)
    if not (folder and not folder.exists() and Path(args.output or "").parent == folder):
        check_output(args.output, inputs)
    if args.labels is None:
        options.refuse_options(args, "without --labels", "label_columns")
    if folder:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--tables needs a folder, and {args.tables} is a file")
        for path in table_paths(folder) if folder.exists() else [folder]:
            check_output(path, inputs)


def _data_and_model(args: argparse.Namespace) -> tuple[Any, Any]:
    """Events or a saved model, and the model to fit unless the saved one has snapshots."""
    from tne_numba.base.model import load
    from tne_numba.base.snapshot import SnapshotModel

    if not any(map(options.is_model_file, args.files)):
        model = options.build_model(args)
        return options.read_input(args), model
    if len(args.files) > 1:
        raise InputError("give one model, or files of events; tne update adds events to a model")
    saved, keep = load(args.files[0]), ["n_jobs", *["encoding"] * bool(args.labels)]
    if not isinstance(saved, SnapshotModel):
        options.refuse_options(args, "on a saved model", keep=[*keep, *args.settings, "preset"])
        return saved, options.build_model(args)
    if args.model != _DEFAULT:
        raise InputError("--model has no effect on a saved model with snapshots")
    options.refuse_options(args, "on a saved model with snapshots", keep=keep)
    return saved, None


def _source(files: list[str]) -> str:
    name = "the network" if files[0] == "-" else Path(files[0]).name
    return name if len(files) == 1 else f"{name} and {len(files) - 1} more"
