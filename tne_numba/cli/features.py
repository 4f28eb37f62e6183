"""Write features of pairs from strictly earlier events, for a model of your own.

By default there is a row for each event, in time order. Nothing is trained.

examples:
  tne features messages.csv -o features.csv
  tne features trades.csv --values amount --half-lives 1D 30D -o features.parquet
  tne features forecaster.npz --at pairs.csv -o features.csv
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tne_numba.cli import options
from tne_numba.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from tne_numba.graph.events import Events


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE|MODEL.npz", help="the events, or a saved model with them"
    )
    parser.add_argument(
        "--at",
        metavar="QUERIES",
        help="a file of source, target and time; its order is kept (default: every event)",
    )
    parser.add_argument(
        "--half-lives",
        nargs="+",
        metavar="SPAN",
        help="of the decayed columns: spans such as 7D, numbers in the unit of the times, or "
        "counts of events such as 1000ev (default: 1h to 365D; with no unit, 10ev to 100000ev)",
    )
    parser.add_argument(
        "--threads", type=int, default=-1, metavar="N", help="threads (default: one for each core)"
    )
    options.add_scheduler_option(parser)
    options.add_output_options(parser, save=None)
    options.add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.params import SHARED_RULES
    from tne_numba.io.export import write_table

    SHARED_RULES["n_jobs"].check("--threads", args.threads)
    options.check_outputs(args, [*args.files, *([args.at] if args.at else [])])
    write_table(_frames(args, _events(args)), args.output, args.threads)


def _events(args: argparse.Namespace) -> Events:
    from tne_numba.base.model import load

    if not any(map(options.is_model_file, args.files)):
        return options.read_input(args)
    if len(args.files) > 1:
        raise InputError("give one model, or files of events; tne update adds events to a model")
    options.refuse_options(args, "on a saved model", keep=options.QUERY_OPTIONS if args.at else ())
    return load(args.files[0]).events_


def _frames(args: argparse.Namespace, events: Events) -> Iterator[pd.DataFrame]:
    """The queries and their features. All input is checked before the first frame is asked for."""
    import pandas as pd

    from tne_numba.store.event_store import EventStore
    from tne_numba.store.feature_table import FeatureTable

    asked = options.read_queries(args, args.at, events) if args.at else None
    source, target, time = events.source, events.target, events.time
    if asked is not None:
        store = EventStore(events)
        source, target, _ = store.queries(asked["source"], asked["target"], None)
        time = store.times(asked["time"])

    def with_keys(frame: pd.DataFrame) -> pd.DataFrame:
        rows = frame.index.to_numpy()
        if asked is not None:
            return pd.concat([asked.iloc[rows], frame], axis=1)
        ends = {"source": events.nodes[source[rows]], "target": events.nodes[target[rows]]}
        keys = pd.DataFrame({**ends, "time": events.clock.show(time[rows])}, frame.index)
        return pd.concat([keys, frame], axis=1)

    table = FeatureTable(events, args.half_lives)
    return map(with_keys, table.frames((source, target, time), args.threads, args.scheduler))
