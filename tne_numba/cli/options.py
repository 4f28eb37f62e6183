"""The options that several commands share, and what they stand for: events, a model, outputs."""

from __future__ import annotations

import argparse
import logging
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tne_numba.cli.hyperparameters import SHORT, add_setting, option_name
from tne_numba.errors import InputError
from tne_numba.registry import MODELS, model_class

if TYPE_CHECKING:
    import pandas as pd

    from tne_numba.graph.events import Events
    from tne_numba.io.export import Tables

log = logging.getLogger("tne_numba")

QUERY_OPTIONS = ("columns", "encoding", "time_unit", "date_format")
_READING_OPTIONS = (*QUERY_OPTIONS, "values", "directed", "undirected", "bipartite", "stray_times")


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """How to read event files. The command adds its own positional `files`."""
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--columns",
        metavar="ROLES",
        help="roles in file order, as in source,target,_,time; "
        "or by the header's names, as in source=from,target=to,time=sent",
    )
    group.add_argument(
        "--values",
        nargs="+",
        metavar="NAME",
        help="numeric columns to keep with each event, such as a rating; "
        "without a header, also place them, as in --columns source,target,rating,time",
    )
    group.add_argument("--encoding", metavar="NAME", help="the text's encoding (default: UTF-8)")
    direction = group.add_mutually_exclusive_group()
    direction.add_argument("--undirected", action="store_true", help="a to b is the same as b to a")
    direction.add_argument(
        "--directed", action="store_true", help="keep the direction even if the lower id is first"
    )
    group.add_argument(
        "--bipartite",
        action=argparse.BooleanOptionalAction,
        help="sources and targets are different nodes, even where they share an id "
        "(default: as the header says)",
    )
    group.add_argument(
        "--time-unit",
        choices=("D", "h", "m", "s", "ms", "us", "ns"),
        help="the unit of times that are bare numbers; spans such as 30D need it",
    )
    group.add_argument(
        "--date-format",
        metavar="FORMAT",
        help="dayfirst, monthfirst or a pattern such as %%d/%%m/%%Y, where dates leave it open",
    )
    group.add_argument(
        "--stray-times",
        choices=("drop", "keep"),
        help="what to do with times far from all others, such as 1970 (default: refuse them)",
    )


def read_input(
    args: argparse.Namespace,
    files: Sequence[str] | None = None,
    like: Events | None = None,
    announce: bool = True,
) -> Events:
    """The events in `files` (default: `args.files`), with one line on what was read.

    With `like`, a fitted model's events, the files are read as those were, but for the options
    that are given, and come back as more of that network.
    """
    from tne_numba.io.reader import read_events
    from tne_numba.io.summary import summary

    events = read_events(
        args.files if files is None else files,
        columns=args.columns,
        encoding=args.encoding,
        directed=args.directed or (False if args.undirected else None),
        bipartite=args.bipartite,
        time_unit=args.time_unit,
        date_format=args.date_format,
        values=args.values,
        stray_times=args.stray_times,
        like=like,
    )
    if announce and log.isEnabledFor(logging.INFO):
        log.info("read %s", summary(events))
    return events


def read_queries(args: argparse.Namespace, path: str, like: Events) -> pd.DataFrame:
    """A file's source, target and time, in its order, read as the events `like` were.

    Beside a saved model, the reading options describe this file; else they describe the events.
    """
    from tne_numba.io import queries

    given = QUERY_OPTIONS if is_model_file(args.files[0]) else ()
    return queries.read_queries(path, like, **{name: getattr(args, name) for name in given})


def read_ids_or_pairs(args: argparse.Namespace, path: str, like: Events) -> Any:
    """A file's ids as an array, or its pairs as a frame of source and target, spelled as `like`."""
    from tne_numba.io import queries

    return queries.read_ids_or_pairs(path, like, encoding=args.encoding)


def read_labels(args: argparse.Namespace, like: Events) -> Any:
    """The labels in `--labels`, read as the events `like` were; None without that option."""
    from tne_numba.io import labels

    if args.labels is None:
        return None
    given = {"columns": args.label_columns, "encoding": args.encoding}
    return labels.read_labels(args.labels, like=like, **given)


def saved_model(args: argparse.Namespace, default_model: str, keep: Sequence[str] = ()) -> Any:
    """The model in `args.files`. Refuses reading and training options but --threads and `keep`."""
    from tne_numba.base.model import load

    if len(args.files) > 1:
        raise InputError("give one model, or files of events; tne update adds events to a model")
    if args.model != default_model:
        raise InputError("--model has no effect on a saved model")
    refuse_options(args, "on a saved model", keep=("n_jobs", *keep))
    return apply_settings(load(args.files[0]), args)


def is_model_file(path: str) -> bool:
    """Whether a path stands for a saved model rather than for events."""
    return path.lower().endswith(".npz")


def refuse_options(
    args: argparse.Namespace, reason: str, *names: str, keep: Sequence[str] = ()
) -> None:
    """Refuse options that would have no effect: by default, those of reading and training."""
    given = [] if names else list(getattr(args, "settings", ()))
    for name in names or (*_READING_OPTIONS, "preset"):
        value = getattr(args, name, None)
        if value or (name == "bipartite" and value is not None):
            given.append(name)
    given = [option_name(name) for name in given if name not in keep]
    if given:
        raise InputError(f"{given[0]} has no effect {reason}")


def add_model_options(
    parser: argparse.ArgumentParser, default: str | None = "mtne", many: bool = False
) -> None:
    """`--model` (a list, if `many`), `--preset`, and every hyper-parameter of the chosen model."""
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        type=str.lower,
        choices=list(MODELS),
        nargs="+" if many else None,
        default=[default] if many and default else default,
        metavar="NAME",
        help=f"{', '.join(MODELS)} (default: {default}); with --help, lists its hyper-parameters",
    )
    group.add_argument("--preset", choices=["paper"], help="the published model and settings")
    parser.set_defaults(settings={})
    for parameter, (option, metavar, about) in SHORT.items():
        add_setting(group, option, parameter, metavar, about)


def build_model(args: argparse.Namespace, name: str | None = None) -> Any:
    """The unfitted, checked estimator `name` (default: `args.model`) as the options set it."""
    from tne_numba.base.capabilities import Published

    name = name or args.model
    cls: Any = model_class(name)
    if args.preset and not issubclass(cls, Published):
        raise InputError(f"{name} has no --preset {args.preset}")
    return apply_settings(getattr(cls, args.preset)() if args.preset else cls(), args)


def apply_settings(model: Any, args: argparse.Namespace) -> Any:
    """Set the hyper-parameters given as options, all cores, and a progress bar unless quiet."""
    known, settings = model.get_params(deep=False), getattr(args, "settings", {})
    for parameter in settings:
        if parameter not in known:
            raise InputError(f"{type(model).__name__} has no option {option_name(parameter)}")
    usual = {"n_jobs": -1, "verbose": not args.quiet}
    model.set_params(**{key: value for key, value in usual.items() if key in known} | settings)
    try:
        model.check_params()
    except InputError as error:  # it starts with the parameter's name, and the user typed an option
        name, _, rest = str(error).partition(" ")
        raise InputError(f"{option_name(name) if name in known else name} {rest}") from error
    return model


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="share the work among the workers of this Dask scheduler",
    )


def add_output_options(
    parser: argparse.ArgumentParser, save: str | None = "also save the model"
) -> None:
    """`-o`, and `--save` with that help text unless it is None."""
    group = parser.add_argument_group("writing")
    group.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a .csv, .tsv or .parquet file, or .emb for vectors (default: CSV on standard output)",
    )
    if save:
        group.add_argument("--save", metavar="MODEL.npz", help=save)


def check_outputs(args: argparse.Namespace, inputs: Iterable[str], vectors: bool = False) -> None:
    """Before any work: `-o` and `--save` can be written, and are no input and not one file."""
    from tne_numba.io.atomic import is_stream
    from tne_numba.io.export import check_output, table_format

    inputs, save = list(inputs), getattr(args, "save", None)
    check_output(args.output, inputs)
    if save is not None:
        check_output(save, inputs)
        if args.output and os.path.realpath(save) == os.path.realpath(args.output):
            raise InputError(f"-o and --save are the same file, {save}")
        if not is_model_file(save) and (save == "-" or not is_stream(save)):
            raise InputError(f"--save needs a name that ends in .npz, not {save!r}")
    if table_format(args.output) == "emb" and not vectors:
        raise InputError(".emb holds only vectors: write a .csv, .tsv or .parquet file")


def write_outputs(args: argparse.Namespace, table: Tables, model: Any = None) -> None:
    """Write the table to `-o` and the model to `--save`. If either fails, no file changes."""
    from tne_numba.io.atomic import fsync, is_stream, replacing
    from tne_numba.io.export import dump_table, table_format, write_table

    save, n_jobs = getattr(args, "save", None), 1 if model is None else model.n_jobs
    if save and not is_stream(args.output):
        with replacing(args.output) as file:
            dump_table(table, file, table_format(args.output), n_jobs)
            fsync(file)
            model.save(save)
        return
    if save:  # first, for the reader of a pipe may leave early
        model.save(save)
    write_table(table, args.output, n_jobs)
