"""The way in: from events or a fitted model to the page and the tables."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.model import Model
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.bidne.estimator import BiDNE
from tne_numba.changes.dates import calendar_clock
from tne_numba.changes.length import suitable_snapshots
from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.atomic import StrPath, replacing
from tne_numba.io.export import dump_table
from tne_numba.io.frames import as_events
from tne_numba.plots.colours import labels_by_row
from tne_numba.report.page import page
from tne_numba.report.tables import Findings, Tables

_LOG = logging.getLogger("tne_numba")


class ChangeReport:
    """Communities, moves and change points, for a reader who doesn't code.

    Args:
        data: A fitted snapshot model. Or events, or another fitted model, whose events are then
            embedded by `model`.
        labels: A Series or dict by id, such as each person's team, to describe communities by.
        model: An unfitted snapshot model; by default `BiDNE()`. Unless it sets `snapshots`, a
            length is chosen that suits the events.
        title: The page's heading.

    Attributes:
        model: The fitted snapshot model.
        tables: DataFrames by name; see docs/changes.md.

    Example:
        >>> from tne_numba.datasets import make_network
        >>> report = ChangeReport(make_network(60, 3000, 3, n_switching=2).events)
        >>> len(report.tables["moves"])
        2
    """

    def __init__(
        self,
        data: Any,
        labels: Any = None,
        *,
        model: SnapshotModel | None = None,
        title: str = "What changed in the network",
    ) -> None:
        if isinstance(data, Model):
            check_is_fitted(data)
        events = data.events_ if isinstance(data, Model) else as_events(data)
        if labels is not None:  # a mistake in them should not wait for training
            labels_by_row(events, labels)
        if not isinstance(data, SnapshotModel):
            data = _fit(BiDNE() if model is None else model, events)
        elif model is not None:
            raise InputError("model has no effect on a snapshot model that is fitted already")
        self.model, self.title = data, title
        self._findings = Findings(
            data, None if labels is None else labels_by_row(data.events_, labels)
        )
        self.tables = self._findings.tables._asdict()

    def to_html(self) -> str:
        """The page. It needs no other file and no network, and holds no script."""
        return page(self._findings, self.title)

    def save(self, path: StrPath | None = None, *, tables: StrPath | None = None) -> None:
        """Write the page to `path` and a CSV file for each table into the folder `tables`.

        If one cannot be written, no file changes.
        """
        if tables is not None:
            Path(tables).mkdir(exist_ok=True)
        with ExitStack() as stack:
            if path is not None:
                file = stack.enter_context(replacing(path))
                file.write(self.to_html().encode(errors="replace"))
                file.flush()
            if tables is not None:
                for table, target in zip(self.tables.values(), table_paths(tables), strict=True):
                    file = stack.enter_context(replacing(target))
                    dump_table(table, file, "csv")
                    file.flush()


def table_paths(folder: StrPath) -> list[Path]:
    """The files that the tables are written to."""
    return [Path(folder, f"{name}.csv") for name in Tables._fields]


def _fit(model: SnapshotModel, events: Events) -> SnapshotModel:
    if not isinstance(model, SnapshotModel):
        raise InputError(f"{type(model).__name__} has no snapshots: use a model such as bidne")
    model, clock, notes = clone(model), calendar_clock(events), list(events.notes)
    if clock != events.clock:
        notes.append(f"times taken as {'milli' * (clock.unit == 'ms')}seconds since 1970")
    if loops := np.count_nonzero(events.source == events.target):
        notes.append(f"left out {loops:,} of {len(events):,} events, from a member to itself")
    events = replace(events, clock=clock, notes=tuple(notes))
    if model.snapshots is None and model.stride is None:
        model.set_params(snapshots=suitable_snapshots(events))
        if model.snapshots:
            hint = "" if clock.unit else "; with --time-unit, they could be days or months"
            _LOG.info("chose --snapshots %s%s", model.snapshots, hint)
    return model.fit(events)
